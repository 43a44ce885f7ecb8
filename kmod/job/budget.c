// SPDX-License-Identifier: GPL-2.0
/*
 * A queue's budget of spares. A spare is charged to the queue that it works for. If that queue
 * has all that it may have, the spare puts the job on the queue's unstaffed list and goes on to
 * other queues' jobs. A job for which a thread waits is exempt, because the waiter
 * may be one of the queue's own spares. Each such job adds one thread to the one that waits.
 *
 * One unstaffed job is posted again whenever a spare leaves the queue, and whenever another of
 * its jobs leaves an inbox for anywhere but that list. So while the list is not empty, either the
 * budget is spent or a job is in an inbox.
 */
#define pr_fmt(fmt) "kws: " fmt

#include <linux/slab.h>

#include "job.h"

static void free_queue(struct rcu_head *rcu)
{
	struct kws_queue *queue = container_of(rcu, struct kws_queue, rcu);

	if (queue->origin == queue) {
		free_percpu(queue->account.cpu_ns);
		free_percpu(queue->meters);
	}
	free_percpu(queue->account.shares);
	free_percpu(queue->pairs);
	kfree(queue);
}

/* A spare stays charged a little past its last job's end, and so holds a reference. */
void kws_queue_put(struct kws_queue *queue)
{
	/* Submitters and cancellers may still be on their way out: see state.h. */
	if (atomic_dec_and_test(&queue->references))
		call_rcu(&queue->rcu, free_queue);
}

static struct kws_job *unlist(struct kws_queue *queue, struct kws_job *job)
{
	lockdep_assert_held(&queue->lock);
	if (job) {
		list_del(&job->link);
		kws_job_clear_holder(job);
		WRITE_ONCE(queue->short_staffed, !list_empty(&queue->unstaffed));
	}
	return job;
}

/* Interrupts are off. Return: the oldest unstaffed job, now in transit; or NULL. */
struct kws_job *kws_budget_oldest(struct kws_queue *queue)
{
	struct kws_job *job;

	if (!READ_ONCE(queue->short_staffed))
		return NULL;
	raw_spin_lock(&queue->lock);
	job = unlist(queue, list_first_entry_or_null(&queue->unstaffed, struct kws_job, link));
	raw_spin_unlock(&queue->lock);
	return job;
}

/* Interrupts are off. */
void kws_budget_recall(struct kws_queue *queue)
{
	struct kws_job *job = kws_budget_oldest(queue);

	if (job)
		kws_job_post(queue, job, false);
}

/* Interrupts are off. Return: false if @job is not on @queue's unstaffed list. */
bool kws_budget_remove(struct kws_queue *queue, struct kws_job *job)
{
	bool found;

	raw_spin_lock(&queue->lock);
	found = kws_job_is_in(job, queue, KWS_UNSTAFFED) && unlist(queue, job);
	raw_spin_unlock(&queue->lock);
	return found;
}

/* @spare is charged to some queue. */
void kws_budget_discharge(struct kws_worker *spare)
{
	struct kws_queue *queue = spare->charged;
	unsigned long flags;

	spare->charged = NULL;
	raw_spin_lock_irqsave(&queue->lock, flags);
	WRITE_ONCE(queue->account.spares, queue->account.spares - 1);
	raw_spin_unlock(&queue->lock);
	kws_budget_recall(queue);
	local_irq_restore(flags);
	kws_queue_put(queue);
}

static bool is_spent(const struct kws_queue *queue)
{
	return READ_ONCE(queue->account.spares) >= queue->account.budget;
}

/* The caller is charged to @queue. Interrupts are on, for a console can be slow. */
void kws_budget_report(struct kws_queue *queue)
{
	/* If the pool has no more for anyone, it says so itself. */
	if (is_spent(queue) && queue->account.budget < queue->pool->max_spares &&
	    !READ_ONCE(queue->reported) && !xchg(&queue->reported, 1))
		pr_notice("queue \"%s\" on pool %s has all of its %u spare threads; more work must wait\n",
			  queue->label, queue->pool->name, queue->account.budget);
}

static void charge(struct kws_worker *spare, struct kws_queue *queue)
{
	lockdep_assert_held(&queue->lock);
	WRITE_ONCE(queue->account.spares, queue->account.spares + 1);
	atomic_inc(&queue->references);
	spare->charged = queue;
}

/* @spare, which is charged to no queue, has stolen a task. That cannot be given back. */
void kws_budget_charge(struct kws_worker *spare, struct kws_queue *queue)
{
	raw_spin_lock_irq(&queue->lock);
	charge(spare, queue);
	raw_spin_unlock_irq(&queue->lock);
}

static bool leave_unstaffed(struct kws_queue *queue, struct kws_job *job)
{
	kws_job_set_holder(job, queue, KWS_UNSTAFFED);
	kws_racy();
	/* Pairs with the smp_mb() in hurry(): we see the waiter, or it sees the job here. */
	smp_mb();
	if (atomic_read(&job->state) & KWS_JOB_WATCHED) {
		kws_job_clear_holder(job);
		return false;
	}
	list_add_tail(&job->link, &queue->unstaffed);
	WRITE_ONCE(queue->short_staffed, true);
	if (queue->account.rescuer)
		kws_call_rescuer(queue->account.rescuer);
	return true;
}

/* @spare has taken @job, which is in transit. Return: false if it has been left unstaffed. */
bool kws_budget_pass(struct kws_worker *spare, struct kws_job *job)
{
	struct kws_queue *queue = kws_pending_queue(job);
	bool pass;

	if (spare->charged == queue)
		return true;
	if (spare->charged)
		kws_budget_discharge(spare);
	raw_spin_lock(&queue->lock);
	pass = !is_spent(queue) || !leave_unstaffed(queue, job);
	if (pass)
		charge(spare, queue);
	raw_spin_unlock(&queue->lock);
	return pass;
}
