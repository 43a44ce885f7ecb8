// SPDX-License-Identifier: GPL-2.0
/*
 * The gate holds a queue's runs back, in a line, past max_active or while the queue is frozen.
 *
 * Every run is tested when a worker takes it, so a limit or a freeze also stops the jobs that
 * wait in inboxes. If the client has set max_active, it is promised an order, which the inboxes
 * do not keep. Those runs therefore also go through the gate when they are submitted.
 */
#include "job.h"

/* A limit that the client does not know of must not make its threads wait for each other. */
static bool is_exempt(const struct kws_queue *queue, const struct kws_job *job)
{
	return job->pending_scope & KWS_SCOPE_FOR_WORKER && !queue->ceiling;
}

static bool is_open(const struct kws_queue *queue, const struct kws_job *job)
{
	lockdep_assert_held(&queue->lock);
	return !queue->frozen &&
	       (queue->active < (queue->max_active ?: UINT_MAX) || is_exempt(queue, job));
}

/* Return: whether a run went through. */
static bool admit_next(struct kws_queue *queue, bool caller_sleeps)
{
	struct kws_job *job;

	/* An unordered queue skips deferred runs: at most one for each job that is running. */
	list_for_each_entry(job, &queue->line, link) {
		if (!is_open(queue, job))
			break;
		/* Pairs with the clearing of DEFERRED in pass_on(): the previous run is over. */
		if (atomic_read_acquire(&job->state) & KWS_JOB_DEFERRED) {
			if (queue->ceiling == 1)
				break;
			continue;
		}
		list_del(&job->link);
		kws_job_clear_holder(job);
		queue->active++;
		kws_job_post(queue, job, caller_sleeps);
		return true;
	}
	return false;
}

static void join_line(struct kws_job *job, bool in_front, bool caller_sleeps)
{
	struct kws_queue *queue = kws_pending_queue(job);
	struct kws_job *next;

	/* Exempt runs stay in front, for admit_next() stops at the first that must wait. */
	list_for_each_entry(next, &queue->line, link)
		if (!in_front || !is_exempt(queue, next))
			break;
	list_add_tail(&job->link, in_front ? &next->link : &queue->line);
	kws_job_set_holder(job, queue, KWS_AT_GATE);
	admit_next(queue, caller_sleeps);
}

/* Put a run with KWS_SCOPE_GATED in line. It is in transit, or deferred with its bucket locked. */
void kws_gate_hold(struct kws_job *job, bool caller_sleeps)
{
	struct kws_queue *queue = kws_pending_queue(job);

	raw_spin_lock(&queue->lock);
	join_line(job, false, caller_sleeps);
	raw_spin_unlock(&queue->lock);
}

/* A worker has taken @job, which is in transit. Return: false if it has been put in line. */
bool kws_gate_pass(struct kws_job *job)
{
	struct kws_queue *queue = kws_pending_queue(job);
	bool again = job->pending_scope & KWS_SCOPE_GATED, first, pass;

	if (again && !(queue->flags & KWS_QUEUE_FREEZABLE) &&
	    READ_ONCE(queue->max_active) == queue->ceiling)
		return true;
	job->pending_scope |= KWS_SCOPE_GATED;
	raw_spin_lock(&queue->lock);
	queue->active -= again;
	first = again || is_exempt(queue, job);
	pass = is_open(queue, job) && (first || list_empty(&queue->line));
	if (pass)
		queue->active++;
	else
		join_line(job, first, false);
	raw_spin_unlock(&queue->lock);
	return pass;
}

/* A run in the line is no longer deferred. It may be through, and gone, already. */
void kws_gate_resume(struct kws_queue *queue)
{
	raw_spin_lock(&queue->lock);
	admit_next(queue, false);
	raw_spin_unlock(&queue->lock);
}

/* A run that went through has ended, or was cancelled. */
void kws_gate_leave(struct kws_queue *queue)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&queue->lock, flags);
	queue->active--;
	admit_next(queue, false);
	raw_spin_unlock_irqrestore(&queue->lock, flags);
}

/* Interrupts are off. Return: false if @job is not in line at @queue's gate. */
bool kws_gate_remove(struct kws_queue *queue, struct kws_job *job)
{
	bool found;

	raw_spin_lock(&queue->lock);
	found = kws_job_is_in(job, queue, KWS_AT_GATE);
	if (found) {
		list_del(&job->link);
		kws_job_clear_holder(job);
		admit_next(queue, false);
	}
	raw_spin_unlock(&queue->lock);
	return found;
}

/* Close the gate. Return: whether every run that went through has ended, or has come back. */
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
 * Runs that started while there was no gate are not counted.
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
