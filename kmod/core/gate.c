// SPDX-License-Identifier: GPL-2.0
/* The gate holds a queue's runs back, in order, past max_active or while it is frozen. */
#include "job.h"
#include "queue.h"

static bool is_open(const struct kws_queue *queue)
{
	lockdep_assert_held(&queue->lock);
	return !queue->frozen && queue->active < (queue->max_active ?: UINT_MAX);
}

/* Return: whether a held run went through. */
static bool admit_next(struct kws_queue *queue, bool caller_sleeps)
{
	struct kws_job *job;

	if (!is_open(queue))
		return false;
	/* An unordered queue skips deferred runs: at most one for each job that is running. */
	list_for_each_entry(job, &queue->held, link) {
		/* Pairs with the clearing of DEFERRED in finish.c: the previous run is over. */
		if (atomic_read_acquire(&job->state) & KWS_JOB_DEFERRED) {
			if (queue->ceiling == 1)
				break;
			continue;
		}
		list_del(&job->link);
		kws_job_clear_place(job);
		queue->active++;
		kws_job_post(job, caller_sleeps);
		return true;
	}
	return false;
}

/* Put a run in line. It is in transit, or deferred with its bucket locked. */
void kws_gate_hold(struct kws_job *job, bool caller_sleeps)
{
	struct kws_queue *queue = job->pending_queue;

	raw_spin_lock(&queue->lock);
	list_add_tail(&job->link, &queue->held);
	kws_job_set_place(job, queue, KWS_PLACE_GATE);
	admit_next(queue, caller_sleeps);
	raw_spin_unlock(&queue->lock);
}

/* A held run is no longer deferred. It may be through, and gone, already. */
void kws_gate_resume(struct kws_queue *queue)
{
	raw_spin_lock(&queue->lock);
	admit_next(queue, false);
	raw_spin_unlock(&queue->lock);
}

void kws_gate_leave_locking(struct kws_queue *queue)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&queue->lock, flags);
	queue->active--;
	admit_next(queue, false);
	raw_spin_unlock_irqrestore(&queue->lock, flags);
}

/* Interrupts are off. Return: false if @job is not held at @queue's gate. */
bool kws_gate_remove(struct kws_queue *queue, struct kws_job *job)
{
	bool found;

	raw_spin_lock(&queue->lock);
	found = kws_job_is_in(job, queue, KWS_PLACE_GATE);
	if (found) {
		list_del(&job->link);
		kws_job_clear_place(job);
		admit_next(queue, false);
	}
	raw_spin_unlock(&queue->lock);
	return found;
}

/* Close the gate. Return: whether every run that went through has ended. */
bool kws_gate_freeze(struct kws_queue *queue)
{
	bool quiet;

	raw_spin_lock_irq(&queue->lock);
	queue->frozen = true;
	quiet = !queue->active;
	raw_spin_unlock_irq(&queue->lock);
	return quiet;
}

/* Unlocks the queue. */
static void admit_all(struct kws_queue *queue) __releases(&queue->lock)
{
	while (admit_next(queue, false)) {
		raw_spin_unlock_irq(&queue->lock);
		cond_resched();
		raw_spin_lock_irq(&queue->lock);
	}
	raw_spin_unlock_irq(&queue->lock);
}

void kws_gate_thaw(struct kws_queue *queue)
{
	raw_spin_lock_irq(&queue->lock);
	queue->frozen = false;
	admit_all(queue);
}

/*
 * The client may depend on its own limit, so that is the highest, and is what 0 asks for.
 * Runs that fell due while there was no gate are neither held nor counted.
 */
int kws_gate_set_limit(struct kws_queue *queue, unsigned int max_active)
{
	if (queue->ceiling && max_active > queue->ceiling)
		return -EINVAL;
	raw_spin_lock_irq(&queue->lock);
	WRITE_ONCE(queue->max_active, max_active ?: queue->ceiling);
	WRITE_ONCE(queue->gated, max_active || kws_queue_needs_gate(queue));
	admit_all(queue);
	return 0;
}
