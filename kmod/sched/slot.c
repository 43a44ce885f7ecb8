// SPDX-License-Identifier: GPL-2.0
/*
 * Slots for scratch memory. A primary's or a guest's is its id. A pool can have far more extras
 * than a client should allocate for, so an extra borrows one from the job's queue, when a body
 * first asks, and keeps it until it leaves the job. An annex's workers borrow from its origin.
 */
#include <linux/export.h>

#include "sched.h"

/* Return: the bit that was free, or @count if none was. */
static unsigned int take_bit(unsigned long *map, unsigned int count, unsigned int preferred)
{
	unsigned int i;

	for (i = 0; i < count; i++) {
		unsigned int bit = (preferred + i) % count;

		/* Pairs with kws_slot_release(): we see the scratch memory as it was left. */
		if (!test_bit(bit, map) && !test_and_set_bit(bit, map))
			return bit;
	}
	return count;
}

unsigned int __kws_slot(const struct kws_ctx *ctx)
{
	struct kws_worker *worker = kws_worker_of((struct kws_ctx *)ctx);
	struct kws_queue *queue = ctx->run->epoch->queue->origin;
	unsigned int first = 2 * worker->pool->capacity, bit;
	/* The last is kept for the queue's rescuer. */
	unsigned int count = worker->pool->nr_slots - first - 1;

	might_sleep();
	/* Ids are dense, so until the pool has more extras than slots, each gets its id. */
	while ((bit = take_bit(queue->slots, count, worker->id - first)) == count &&
	       worker != queue->account.rescuer) {
		pr_notice_once("kws: queue \"%s\" has more threads than slots; kws_slot() must wait\n",
			       queue->label);
		schedule_timeout_uninterruptible(1);
	}
	worker->ctx.slot = first + bit;
	return ctx->slot;
}
EXPORT_SYMBOL_GPL(__kws_slot);

/* The worker with @ctx has borrowed a slot, and is leaving the job. */
void kws_slot_release(struct kws_ctx *ctx)
{
	struct kws_queue *queue = ctx->run->epoch->queue->origin;

	/* Pairs with take_bit(). */
	clear_bit_unlock(ctx->slot - 2 * queue->pool->capacity, queue->slots);
	ctx->slot = __KWS_NO_SLOT;
}
