// SPDX-License-Identifier: GPL-2.0
/* Delayed submission. A queue has one timer for all its jobs, which keeps jobs small. */
#include <linux/export.h>

#include "compat.h"
#include "job.h"

static void set_timer(struct kws_queue *queue)
{
	struct timerqueue_node *first = timerqueue_getnext(&queue->delayed);

	lockdep_assert_held(&queue->lock);
	if (first)
		hrtimer_start(&queue->timer, first->expires, HRTIMER_MODE_ABS_SOFT);
	else
		hrtimer_try_to_cancel(&queue->timer);
}

/* Release the first job if it is due by @now. Return: whether there was one. */
static bool release_first(struct kws_queue *queue, ktime_t now)
{
	struct timerqueue_node *first;
	struct kws_job *job = NULL;
	unsigned long flags;

	raw_spin_lock_irqsave(&queue->lock, flags);
	first = timerqueue_getnext(&queue->delayed);
	if (first && first->expires <= now) {
		job = container_of(first, struct kws_job, timer);
		timerqueue_del(&queue->delayed, first);
		kws_job_clear_holder(job);
	} else {
		set_timer(queue);
	}
	raw_spin_unlock(&queue->lock);
	if (job)
		kws_job_release(queue, job);
	local_irq_restore(flags);
	return job;
}

static enum hrtimer_restart timer_fired(struct hrtimer *timer)
{
	struct kws_queue *queue = container_of(timer, struct kws_queue, timer);
	ktime_t now = ktime_get();

	while (release_first(queue, now))
		;
	return HRTIMER_NORESTART;
}

void kws_delay_init(struct kws_queue *queue)
{
	timerqueue_init_head(&queue->delayed);
	INIT_LIST_HEAD(&queue->drains);
	kws_hrtimer_setup(&queue->timer, timer_fired, HRTIMER_MODE_ABS_SOFT);
}

/* Return: whether @queue is being destroyed, or @job's module is draining its part of it. */
static bool refuses(const struct kws_queue *queue, const struct kws_job *job)
{
	const struct kws_drain *drain;

	lockdep_assert_held(&queue->lock);
	list_for_each_entry(drain, &queue->drains, link)
		if (!drain->module || drain->module == job->owner)
			return true;
	return false;
}

/* @job is in transit. Unlocks its queue, and leaves interrupts off. */
static void place(struct kws_queue *queue, struct kws_job *job, ktime_t delay)
	__releases(&queue->lock)
{
	if (delay > 0) {
		timerqueue_init(&job->timer);
		job->timer.expires = ktime_add_safe(ktime_get(), delay);
		kws_job_set_holder(job, queue, KWS_ON_TIMER);
		if (timerqueue_add(&queue->delayed, &job->timer))
			set_timer(queue);
	}
	raw_spin_unlock(&queue->lock);
	if (delay <= 0)
		kws_job_release(queue, job);
}

/* @job is in transit. It is too late to refuse it, so it runs at once if a drain has begun. */
void kws_delay_place(struct kws_queue *queue, struct kws_job *job, ktime_t delay)
{
	raw_spin_lock(&queue->lock);
	place(queue, job, refuses(queue, job) ? 0 : delay);
}

/**
 * kws_submit_delayed() - submit a job once some time has passed
 * @queue: the queue, or NULL for the default one
 * @job: the job, which is pending from now on
 * @delay: the least time to wait, in nanoseconds; zero or less for none
 *
 * A run that is pending already keeps its time; kws_rearm() changes it.
 *
 * Context: Any but NMI. Does not sleep or allocate.
 * Return: As kws_submit(); or -ESHUTDOWN during kws_queue_destroy() or
 * kws_module_drain(), which is what ends a job that keeps rearming itself.
 */
int kws_submit_delayed(struct kws_queue *queue, struct kws_job *job, ktime_t delay)
{
	unsigned long flags;
	int err;

	queue = queue ?: kws_default_queue;
	err = kws_job_reserve(queue, job);
	if (err)
		return err;

	raw_spin_lock_irqsave(&queue->lock, flags);
	err = refuses(queue, job) ? -ESHUTDOWN : kws_job_make_pending(queue, job, 0);
	if (err) {
		raw_spin_unlock(&queue->lock);
		kws_queue_free_room(queue, 0);
	} else {
		place(queue, job, delay);
	}
	local_irq_restore(flags);
	return err;
}
EXPORT_SYMBOL_GPL(kws_submit_delayed);

static void take_off(struct kws_queue *queue, struct kws_job *job)
{
	bool was_first = timerqueue_getnext(&queue->delayed) == &job->timer;

	timerqueue_del(&queue->delayed, &job->timer);
	kws_job_clear_holder(job);
	if (was_first)
		set_timer(queue);
}

/* Interrupts are off. Return: false if @job is not waiting for @queue's timer. */
bool kws_delay_remove(struct kws_queue *queue, struct kws_job *job)
{
	bool found;

	raw_spin_lock(&queue->lock);
	found = kws_job_is_in(job, queue, KWS_ON_TIMER);
	if (found)
		take_off(queue, job);
	raw_spin_unlock(&queue->lock);
	return found;
}

/* Interrupts are off. Return: a delayed job of @module, or of any, now in transit; or NULL. */
static struct kws_job *take_delayed(struct kws_queue *queue, const struct module *module)
{
	struct timerqueue_node *node;

	raw_spin_lock(&queue->lock);
	node = timerqueue_getnext(&queue->delayed);
	while (node && module && container_of(node, struct kws_job, timer)->owner != module)
		node = timerqueue_iterate_next(node);
	if (node)
		take_off(queue, container_of(node, struct kws_job, timer));
	raw_spin_unlock(&queue->lock);
	return node ? container_of(node, struct kws_job, timer) : NULL;
}

/* Refuse the delayed jobs that @drain is for, and release those that wait. */
void kws_delay_drain(struct kws_queue *queue, struct kws_drain *drain)
{
	struct kws_job *job;

	raw_spin_lock_irq(&queue->lock);
	list_add(&drain->link, &queue->drains);
	raw_spin_unlock_irq(&queue->lock);
	do {
		cond_resched();
		local_irq_disable();
		job = take_delayed(queue, drain->module);
		if (job)
			kws_job_release(queue, job);
		local_irq_enable();
	} while (job);
	/* The timer may have a job in transit, which no flush would see yet. */
	if (!drain->module)
		hrtimer_cancel(&queue->timer);
}

void kws_delay_resume(struct kws_queue *queue, struct kws_drain *drain)
{
	raw_spin_lock_irq(&queue->lock);
	list_del(&drain->link);
	raw_spin_unlock_irq(&queue->lock);
}
