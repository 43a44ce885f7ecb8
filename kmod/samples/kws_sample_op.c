// SPDX-License-Identifier: GPL-2.0
/* A driver that offers one operation on /dev/kws: XOR with a repeating key. */
#include <linux/module.h>
#include <kws/op.h>

/* A real driver has this in a header for user space. */
struct xor_params {
	__u32 key_size;
	__u8 key[12];
};

struct xor_state {
	const struct xor_params *params;
};

/* Runs in the submitter, on a private copy of the parameters. Returns the most output. */
static int xor_init(void *data, const void *block)
{
	const struct xor_params *params = block;
	struct xor_state *state = data;

	if (!params->key_size || params->key_size > sizeof(params->key))
		return -EINVAL;
	state->params = params;
	return SZ_1M;
}

static size_t xor_bound(const void *data, size_t src_len)
{
	return src_len;
}

/* Runs on a worker. Returns the output's length. */
static int xor_transform(struct kws_ctx *ctx, void *data, const struct kws_chunk *chunk)
{
	const struct xor_state *state = data;
	const struct xor_params *params = state->params;
	size_t i;

	if (chunk->dst_len < chunk->src_len)
		return -ENOSPC;
	for (i = 0; i < chunk->src_len; i++)
		chunk->dst[i] = chunk->src[i] ^ params->key[i % params->key_size];
	return chunk->src_len;
}

static const struct kws_op xor_op = {
	.name = "sample-xor",
	.owner = THIS_MODULE,
	.params_size = sizeof(struct xor_params),
	.state_size = sizeof(struct xor_state),
	.max_input = SZ_1M,
	.max_output = SZ_1M,
	.init = xor_init,
	.bound = xor_bound,
	.transform = xor_transform,
};

static int __init sample_init(void)
{
	return kws_op_register(&xor_op);
}
module_init(sample_init);

static void __exit sample_exit(void)
{
	kws_op_unregister(&xor_op);
}
module_exit(sample_exit);

MODULE_DESCRIPTION("kws sample: an operation for user space");
MODULE_LICENSE("GPL");
