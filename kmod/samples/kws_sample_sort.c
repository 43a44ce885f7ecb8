// SPDX-License-Identifier: GPL-2.0
/* Sort a shuffle of the numbers below a prime. */
#include <linux/module.h>
#include <linux/slab.h>
#include <kws.h>

#define COUNT 10007

static int compare(const void *a, const void *b, const void *priv)
{
	u32 x = *(const u32 *)a, y = *(const u32 *)b;

	return (x > y) - (x < y);
}

static int __init sample_init(void)
{
	u32 *keys = kvmalloc_array(COUNT, sizeof(*keys), GFP_KERNEL), i;
	int err;

	if (!keys)
		return -ENOMEM;
	for (i = 0; i < COUNT; i++)
		keys[i] = i * 6007 % COUNT;
	err = kws_sort(NULL, keys, COUNT, sizeof(*keys), compare, NULL);
	for (i = 0; !err && i < COUNT; i++)
		if (keys[i] != i)
			err = -EBADMSG;
	kvfree(keys);
	return err;
}
module_init(sample_init);

static void __exit sample_exit(void)
{
}
module_exit(sample_exit);

MODULE_DESCRIPTION("kws sample: a parallel sort");
MODULE_LICENSE("GPL");
