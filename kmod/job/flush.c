// SPDX-License-Identifier: GPL-2.0
/* Flushing a queue. queue.h explains the epochs. */
#include <linux/export.h>

#include "job.h"

/* Close the open epoch and wait for it. Return: whether it had any runs. */
static bool kws_epoch_flush(struct kws_queue *queue)
{
	unsigned int closing;
	bool any = false;
	int cpu;

	kws_queue_might_wait(queue);
	mutex_lock(&queue->flush_mutex);
	closing = queue->open_epoch;
	queue->open_epoch = !closing;
	atomic_set(&queue->flushing, 1);
	for_each_possible_cpu(cpu) {
		struct kws_epoch_pair *pair = per_cpu_ptr(queue->pairs, cpu);
		s64 runs = atomic64_xchg(&pair->entered, !closing) >> 1;

		if (!runs)
			continue;
		any = true;
		kws_racy();
		atomic_inc(&queue->flushing);
		/* Pairs with the subtraction in kws_epoch_leave(). */
		if (!atomic64_add_return(runs, &pair->epochs[closing].balance))
			atomic_dec(&queue->flushing);
	}
	if (!atomic_dec_and_test(&queue->flushing))
		wait_for_completion(&queue->flushed);
	mutex_unlock(&queue->flush_mutex);
	return any;
}

/**
 * kws_queue_flush() - wait for the jobs submitted so far, and their callbacks
 * @queue: the queue; not the default one
 *
 * Flushes of one queue take turns, and jobs submitted after this one's turn has
 * come do not hold it up. Nor do delayed jobs that are not yet due. After
 * -EALREADY the other submitter may still be at work, and only kws_flush() or
 * kws_wait() is sure to cover its run.
 *
 * Context: Process context, outside @queue's own jobs. Sleeps uninterruptibly.
 */
void kws_queue_flush(struct kws_queue *queue)
{
	if (!WARN_ONCE(!queue, "kws: the default queue is shared and cannot be flushed\n"))
		kws_epoch_flush(queue);
}
EXPORT_SYMBOL_GPL(kws_queue_flush);

/**
 * kws_queue_drain() - wait until a queue has no job that is due or in progress
 * @queue: the queue; for the default one, see kws_module_drain()
 *
 * Unlike a flush, it also waits for what those jobs submit to @queue. Delayed jobs
 * that are not yet due stay as they are.
 *
 * Context: As kws_queue_flush().
 */
void kws_queue_drain(struct kws_queue *queue)
{
	if (WARN_ONCE(!queue, "kws: the default queue is shared; use kws_module_drain()\n"))
		return;
	while (kws_epoch_flush(queue))
		cond_resched();
}
EXPORT_SYMBOL_GPL(kws_queue_drain);

/* See kws_module_drain(). Built-in code has no @module, and is never unloaded. */
void __kws_module_drain(struct module *module)
{
	struct kws_drain drain = { .module = module };

	might_sleep();
	if (!module || kws_tenant_is_idle(module))
		return;
	kws_delay_drain(kws_default_queue, &drain);
	while (!kws_tenant_is_idle(module))
		schedule_timeout_uninterruptible(1);
	kws_delay_resume(kws_default_queue, &drain);
}
EXPORT_SYMBOL_GPL(__kws_module_drain);
