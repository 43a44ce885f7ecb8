/* SPDX-License-Identifier: GPL-2.0 */
/* A FIFO of pending jobs that any context can add to and any worker can take from. */
#ifndef KWS_CORE_INBOX_H
#define KWS_CORE_INBOX_H

#include <linux/cache.h>
#include <linux/spinlock.h>

#include <kws/types.h>

/*
 * Submitters and workers have a list and a lock each, and meet only when the
 * workers' list has run dry. Lock order: out_lock, then in_lock.
 */
struct kws_inbox {
	raw_spinlock_t in_lock ____cacheline_aligned_in_smp;
	struct list_head incoming;	/* in_lock */
	atomic_t *tally;		/* constant; if set, counts the jobs in here */

	raw_spinlock_t out_lock ____cacheline_aligned_in_smp;
	struct list_head ready;		/* out_lock; older than all of incoming */
	unsigned long taken;		/* out_lock */
};

/* Lockless. Never misses a job that was in the inbox throughout the call. */
static inline bool kws_inbox_busy(const struct kws_inbox *inbox)
{
	/* Try the workers' own cache line first. */
	if (!list_empty(&inbox->ready) || !list_empty(&inbox->incoming))
		return true;
	/* Pairs with the smp_wmb() in refill(): a job that has left incoming is in ready. */
	smp_rmb();
	return !list_empty(&inbox->ready);
}

void kws_inbox_init(struct kws_inbox *inbox, atomic_t *tally);
bool kws_inbox_push(struct kws_inbox *inbox, struct kws_job *job);
struct kws_job *kws_inbox_take(struct kws_inbox *inbox);
bool kws_inbox_remove(struct kws_inbox *inbox, struct kws_job *job);

#endif
