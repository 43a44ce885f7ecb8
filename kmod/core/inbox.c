// SPDX-License-Identifier: GPL-2.0
#include <linux/prefetch.h>

#include "inbox.h"

void kws_inbox_init(struct kws_inbox *inbox, atomic_t *tally)
{
	raw_spin_lock_init(&inbox->in_lock);
	raw_spin_lock_init(&inbox->out_lock);
	INIT_LIST_HEAD(&inbox->incoming);
	INIT_LIST_HEAD(&inbox->ready);
	inbox->tally = tally;
}

/* As list_splice_tail(), but with a marked store to what kws_inbox_busy() may be reading. */
static void append(const struct list_head *jobs, struct list_head *list)
{
	if (list_empty(jobs))
		return;
	jobs->next->prev = list->prev;
	jobs->prev->next = list;
	WRITE_ONCE(list->prev->next, jobs->next);
	list->prev = jobs->prev;
}

/* As kws_inbox_push(), for a short list of @count jobs. */
bool kws_inbox_push_all(struct kws_inbox *inbox, struct list_head *jobs, int count)
{
	struct kws_job *job;
	bool first;

	kws_inbox_lock(&inbox->in_lock);
	if (inbox->tally)
		atomic_add(count, inbox->tally);
	first = list_empty(&inbox->incoming);
	list_for_each_entry(job, jobs, link)
		kws_job_set_place(job, inbox, KWS_PLACE_INBOX);
	append(jobs, &inbox->incoming);
	inbox->pushed += count;
	kws_inbox_unlock(&inbox->in_lock);
	return first;
}

/* out_lock is held. */
void kws_inbox_refill(struct kws_inbox *inbox)
{
	kws_inbox_lock(&inbox->in_lock);
	append(&inbox->incoming, &inbox->ready);
	kws_racy();
	/* Pairs with the smp_rmb() in kws_inbox_busy(). */
	smp_wmb();
	INIT_LIST_HEAD(&inbox->incoming);
	kws_inbox_unlock(&inbox->in_lock);
}

/*
 * Move up to @most of the oldest jobs to @to. They are out of sight on the way,
 * so the caller must tell the pool. Neither inbox has a tally.
 *
 * Return: how many were moved.
 */
unsigned int kws_inbox_move(struct kws_inbox *from, struct kws_inbox *to, unsigned int most)
{
	unsigned int count = 0;
	struct kws_job *job;
	LIST_HEAD(batch);

	local_irq_disable();
	kws_inbox_lock(&from->out_lock);
	if (list_empty(&from->ready))
		kws_inbox_refill(from);
	list_for_each_entry(job, &from->ready, link) {
		if (count == most)
			break;
		count++;
		kws_job_clear_place(job);
		prefetchw(&job->state);
		prefetchw(&job->live);
	}
	list_cut_before(&batch, &from->ready, &job->link);
	from->diverted += count;
	kws_inbox_unlock(&from->out_lock);

	kws_racy();
	kws_inbox_lock(&to->out_lock);
	list_for_each_entry(job, &batch, link)
		kws_job_set_place(job, to, KWS_PLACE_INBOX);
	append(&batch, &to->ready);
	to->diverted -= count;
	kws_inbox_unlock(&to->out_lock);
	local_irq_enable();
	return count;
}

/* Interrupts are off. Return: false if @job is not in @inbox. */
bool kws_inbox_remove(struct kws_inbox *inbox, struct kws_job *job)
{
	bool found;

	kws_inbox_lock(&inbox->out_lock);
	kws_inbox_lock(&inbox->in_lock);
	found = kws_job_is_in(job, inbox, KWS_PLACE_INBOX);
	if (found) {
		kws_inbox_unlink(inbox, job);
		inbox->diverted++;
	}
	kws_inbox_unlock(&inbox->in_lock);
	kws_inbox_unlock(&inbox->out_lock);
	return found;
}

unsigned long kws_inbox_length(struct kws_inbox *inbox)
{
	unsigned long length;

	local_irq_disable();
	kws_inbox_lock(&inbox->out_lock);
	kws_inbox_lock(&inbox->in_lock);
	length = inbox->pushed - inbox->taken - inbox->diverted;
	kws_inbox_unlock(&inbox->in_lock);
	kws_inbox_unlock(&inbox->out_lock);
	local_irq_enable();
	return length;
}
