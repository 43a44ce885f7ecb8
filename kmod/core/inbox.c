// SPDX-License-Identifier: GPL-2.0
#include "inbox.h"
#include "job.h"

void kws_inbox_init(struct kws_inbox *inbox, atomic_t *tally)
{
	raw_spin_lock_init(&inbox->in_lock);
	raw_spin_lock_init(&inbox->out_lock);
	INIT_LIST_HEAD(&inbox->incoming);
	INIT_LIST_HEAD(&inbox->ready);
	inbox->tally = tally;
}

/*
 * Interrupts are off. Return: whether the caller must tell the pool. If incoming
 * held a job already, whoever added that one does so.
 */
bool kws_inbox_push(struct kws_inbox *inbox, struct kws_job *job)
{
	bool first;

	raw_spin_lock(&inbox->in_lock);
	if (inbox->tally)
		atomic_inc(inbox->tally);
	first = list_empty(&inbox->incoming);
	list_add_tail(&job->link, &inbox->incoming);
	kws_job_set_place(job, inbox, KWS_PLACE_INBOX);
	raw_spin_unlock(&inbox->in_lock);
	return first;
}

static void refill(struct kws_inbox *inbox)
{
	raw_spin_lock(&inbox->in_lock);
	list_splice_tail(&inbox->incoming, &inbox->ready);
	/* Pairs with the smp_rmb() in kws_inbox_busy(). */
	smp_wmb();
	INIT_LIST_HEAD(&inbox->incoming);
	raw_spin_unlock(&inbox->in_lock);
}

static void unlink_job(struct kws_inbox *inbox, struct kws_job *job)
{
	list_del(&job->link);
	kws_job_clear_place(job);
	if (inbox->tally)
		atomic_dec(inbox->tally);
}

/* Return: the oldest job, now marked as running; or NULL. */
struct kws_job *kws_inbox_take(struct kws_inbox *inbox)
{
	struct kws_job *job;

	if (!kws_inbox_busy(inbox))
		return NULL;
	raw_spin_lock_irq(&inbox->out_lock);
	if (list_empty(&inbox->ready))
		refill(inbox);
	job = list_first_entry_or_null(&inbox->ready, struct kws_job, link);
	if (job) {
		unlink_job(inbox, job);
		WRITE_ONCE(inbox->taken, inbox->taken + 1);
		kws_job_start(job);
	}
	raw_spin_unlock_irq(&inbox->out_lock);
	return job;
}

/* Interrupts are off. Return: false if @job is not in @inbox. */
bool kws_inbox_remove(struct kws_inbox *inbox, struct kws_job *job)
{
	bool found;

	raw_spin_lock(&inbox->out_lock);
	raw_spin_lock(&inbox->in_lock);
	found = kws_job_is_in(job, inbox, KWS_PLACE_INBOX);
	if (found)
		unlink_job(inbox, job);
	raw_spin_unlock(&inbox->in_lock);
	raw_spin_unlock(&inbox->out_lock);
	return found;
}
