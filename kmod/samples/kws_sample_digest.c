// SPDX-License-Identifier: GPL-2.0
/* A driver that offers a digest on /dev/kws: the sum of the input's bytes, modulo 256. */
#include <linux/module.h>
#include <kws/op.h>

static int add_bytes(void *sum, const u8 *data, size_t len)
{
	while (len--)
		*(u8 *)sum += *data++;
	return 0;
}

static int sum8_update(struct kws_ctx *ctx, void *sum, const struct kws_window *window)
{
	return kws_window_read(window, 0, kws_window_len(window), add_bytes, sum);
}

static int sum8_final(struct kws_ctx *ctx, void *sum, u8 *out)
{
	*out = *(u8 *)sum;
	return 1;
}

static const struct kws_op sum8 = {
	.name = "sum8",
	.owner = THIS_MODULE,
	.state_size = 1,
	.max_output = 1,
	.update = sum8_update,
	.final = sum8_final,
};

static int __init sample_init(void)
{
	return kws_op_register(&sum8);
}
module_init(sample_init);

static void __exit sample_exit(void)
{
	kws_op_unregister(&sum8);
}
module_exit(sample_exit);

MODULE_DESCRIPTION("kws sample: a digest for user space");
MODULE_LICENSE("GPL");
