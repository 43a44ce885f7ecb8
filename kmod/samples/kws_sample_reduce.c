// SPDX-License-Identifier: GPL-2.0
/* A polynomial hash of a range. The order of its pieces matters. */
#include <linux/module.h>
#include <kws.h>

#define COUNT 100000
#define BASE 1000003

struct hash {
	u64 value;
	u64 weight;	/* BASE to the power of its length */
};

static void hash_init(void *acc, void *arg)
{
	*(struct hash *)acc = (struct hash){ .weight = 1 };
}

static int hash_fold(struct kws_ctx *ctx, u64 begin, u64 end, void *acc, void *arg)
{
	struct hash *hash = acc;

	for (; begin < end; begin++) {
		hash->value = hash->value * BASE + begin;
		hash->weight *= BASE;
	}
	return 0;
}

static void hash_combine(void *left, void *right, void *arg)
{
	struct hash *head = left, *tail = right;

	head->value = head->value * tail->weight + tail->value;
	head->weight *= tail->weight;
}

static const struct kws_reduce_ops hash_ops = {
	.size = sizeof(struct hash),
	.init = hash_init,
	.fold = hash_fold,
	.combine = hash_combine,
};

static int __init sample_init(void)
{
	struct hash parallel = { .weight = 1 }, serial = parallel;
	int err = kws_reduce(NULL, 0, COUNT, &hash_ops, &parallel, NULL, NULL);

	hash_fold(NULL, 0, COUNT, &serial, NULL);
	return err ?: parallel.value == serial.value ? 0 : -EBADMSG;
}
module_init(sample_init);

static void __exit sample_exit(void)
{
}
module_exit(sample_exit);

MODULE_DESCRIPTION("kws sample: an ordered reduction");
MODULE_LICENSE("GPL");
