// SPDX-License-Identifier: GPL-2.0
/* Fill a table in parallel. */
#include <linux/module.h>
#include <linux/slab.h>
#include <kws.h>

#define ENTRIES 50000

static int fill(struct kws_ctx *ctx, u64 begin, u64 end, void *arg)
{
	u64 *squares = arg, i;

	for (i = begin; i < end; i++)
		squares[i] = i * i;
	return 0;
}

static int __init sample_init(void)
{
	/* No two CPUs should write to one cache line. */
	struct kws_for_attr attr = { .align = L1_CACHE_BYTES / sizeof(u64) };
	u64 *squares = kvcalloc(ENTRIES, sizeof(*squares), GFP_KERNEL);
	int err, i;

	if (!squares)
		return -ENOMEM;
	err = kws_for(NULL, 0, ENTRIES, fill, squares, &attr);
	for (i = 1; !err && i < ENTRIES; i++)
		if (squares[i] - squares[i - 1] != 2 * i - 1)
			err = -EBADMSG;
	kvfree(squares);
	return err;
}
module_init(sample_init);

static void __exit sample_exit(void)
{
}
module_exit(sample_exit);

MODULE_DESCRIPTION("kws sample: a parallel loop");
MODULE_LICENSE("GPL");
