// SPDX-License-Identifier: GPL-2.0
/* The device's pool and its one queue, from which each cgroup gets a queue of its own. */
#include <linux/export.h>
#include <linux/init.h>

#include "dev.h"

static struct kws_pool *pool;
struct kws_queue *kws_dev_queue;

/**
 * kws_op_slots() - how many entries an operation's array indexed by kws_slot() needs
 *
 * Context: Any.
 * Return: As kws_queue_slots(), for the device's pool.
 */
unsigned int kws_op_slots(void)
{
	return kws_queue_slots(kws_dev_queue);
}
EXPORT_SYMBOL_GPL(kws_op_slots);

int __init kws_dev_pool_create(void)
{
	struct kws_queue_attr attr = {};

	pool = kws_pool_create("dev", NULL);
	if (IS_ERR(pool))
		return PTR_ERR(pool);
	attr.pool = pool;
	kws_dev_queue = kws_queue_create("dev", &attr);
	if (IS_ERR(kws_dev_queue))
		kws_pool_destroy(pool);
	return PTR_ERR_OR_ZERO(kws_dev_queue);
}

/* Waits for the runs that closing a descriptor did not. */
void kws_dev_pool_destroy(void)
{
	kws_queue_destroy(kws_dev_queue);
	kws_pool_destroy(pool);
}
