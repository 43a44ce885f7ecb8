// SPDX-License-Identifier: GPL-2.0
#include "inbox.h"

void kws_inbox_init(struct kws_inbox *inbox, atomic_t *tally)
{
	raw_spin_lock_init(&inbox->in_lock);
	raw_spin_lock_init(&inbox->out_lock);
	INIT_LIST_HEAD(&inbox->incoming);
	INIT_LIST_HEAD(&inbox->ready);
	inbox->tally = tally;
}

/* out_lock is held. */
void kws_inbox_refill(struct kws_inbox *inbox)
{
	kws_inbox_lock(&inbox->in_lock);
	list_splice_tail(&inbox->incoming, &inbox->ready);
	/* Pairs with the smp_rmb() in kws_inbox_busy(). */
	smp_wmb();
	INIT_LIST_HEAD(&inbox->incoming);
	kws_inbox_unlock(&inbox->in_lock);
}

/* Interrupts are off. Return: false if @job is not in @inbox. */
bool kws_inbox_remove(struct kws_inbox *inbox, struct kws_job *job)
{
	bool found;

	kws_inbox_lock(&inbox->out_lock);
	kws_inbox_lock(&inbox->in_lock);
	found = kws_job_is_in(job, inbox, KWS_PLACE_INBOX);
	if (found)
		kws_inbox_unlink(inbox, job);
	kws_inbox_unlock(&inbox->in_lock);
	kws_inbox_unlock(&inbox->out_lock);
	return found;
}
