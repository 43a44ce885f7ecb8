/* SPDX-License-Identifier: GPL-2.0 */
/* A FIFO of pending jobs that any context can add to and any worker can take from. */
#ifndef KWS_CORE_INBOX_H
#define KWS_CORE_INBOX_H

#include <linux/cache.h>
#include <linux/spinlock.h>

#include "job.h"
#include "meter.h"

/*
 * Submitters and workers have a list and a lock each, and meet only when the
 * workers' list has run dry. Lock order: out_lock, then in_lock.
 * A + marks what is also read without its lock.
 */
struct kws_inbox {
	raw_spinlock_t in_lock ____cacheline_aligned_in_smp;
	struct list_head incoming;	/* in_lock+ */
	unsigned long pushed;		/* in_lock */
	atomic_t *tally;		/* constant; if set, counts the jobs in here */

	raw_spinlock_t out_lock ____cacheline_aligned_in_smp;
	struct list_head ready;		/* out_lock+; taken before any of incoming */
	unsigned long taken;		/* out_lock+ */
	unsigned long diverted;		/* out_lock: cancelled or moved out, less moved in */
	bool late;			/* the watchdog's: it has reported the delay */
};

/*
 * Interrupts are off already, and most kernels make raw_spin_lock() a call that
 * costs more than these critical sections. Kernels that check locks get the call.
 */
static __always_inline void kws_inbox_lock(raw_spinlock_t *lock) __acquires(lock)
{
#if defined(CONFIG_SMP) && !defined(CONFIG_DEBUG_SPINLOCK)
	do_raw_spin_lock(lock);
#else
	raw_spin_lock(lock);
#endif
}

static __always_inline void kws_inbox_unlock(raw_spinlock_t *lock) __releases(lock)
{
#if defined(CONFIG_SMP) && !defined(CONFIG_DEBUG_SPINLOCK)
	do_raw_spin_unlock(lock);
#else
	raw_spin_unlock(lock);
#endif
}

/*
 * CONFIG_DEBUG_LIST, which distributions set, makes each list operation a call. These
 * test the links inline, and leave it to that call to report a corrupt list.
 */
static __always_inline void kws_link_job(struct kws_job *job, struct list_head *list)
{
	struct list_head *link = &job->link, *last = list->prev;

	if (unlikely(last->next != list || last == link)) {
		list_add_tail(link, list);
		return;
	}
	link->next = list;
	link->prev = last;
	list->prev = link;
	WRITE_ONCE(last->next, link);
}

static __always_inline void kws_unlink_job(struct kws_job *job)
{
	struct list_head *link = &job->link;

	if (unlikely(link->prev->next != link || link->next->prev != link))
		list_del(link);
	else
		__list_del(link->prev, link->next);
}

/* Lockless. Never misses a job that was in the inbox throughout the call. */
static __always_inline bool kws_inbox_busy(const struct kws_inbox *inbox)
{
	/* Try the workers' own cache line first. */
	if (!list_empty(&inbox->ready) || !list_empty(&inbox->incoming))
		return true;
	/* Pairs with the smp_wmb() in kws_inbox_refill(): what left incoming is in ready. */
	smp_rmb();
	return !list_empty(&inbox->ready);
}

/*
 * Interrupts are off. Return: whether the caller must tell the pool. If incoming
 * held a job already, whoever added that one does so.
 */
static __always_inline bool kws_inbox_push(struct kws_inbox *inbox, struct kws_job *job)
{
	bool first;

	kws_inbox_lock(&inbox->in_lock);
	if (inbox->tally)
		atomic_inc(inbox->tally);
	first = list_empty(&inbox->incoming);
	kws_link_job(job, &inbox->incoming);
	inbox->pushed++;
	kws_job_set_place(job, inbox, KWS_PLACE_INBOX);
	kws_inbox_unlock(&inbox->in_lock);
	return first;
}

void kws_inbox_init(struct kws_inbox *inbox, atomic_t *tally);
bool kws_inbox_push_all(struct kws_inbox *inbox, struct list_head *jobs, int count);
void kws_inbox_refill(struct kws_inbox *inbox);
unsigned int kws_inbox_move(struct kws_inbox *from, struct kws_inbox *to, unsigned int most);
bool kws_inbox_remove(struct kws_inbox *inbox, struct kws_job *job);
unsigned long kws_inbox_length(struct kws_inbox *inbox);

static __always_inline void kws_inbox_unlink(struct kws_inbox *inbox, struct kws_job *job)
{
	kws_unlink_job(job);
	kws_job_clear_place(job);
	if (inbox->tally)
		atomic_dec(inbox->tally);
}

/* Return: the oldest job, now marked as running; or NULL. */
static __always_inline struct kws_job *kws_inbox_take(struct kws_inbox *inbox)
{
	struct kws_job *job;

	local_irq_disable();
	kws_inbox_lock(&inbox->out_lock);
	if (list_empty(&inbox->ready))
		kws_inbox_refill(inbox);
	job = list_first_entry_or_null(&inbox->ready, struct kws_job, link);
	if (job) {
		kws_inbox_unlink(inbox, job);
		WRITE_ONCE(inbox->taken, inbox->taken + 1);
		kws_meter_start(job);
		kws_job_start(job);
	}
	kws_inbox_unlock(&inbox->out_lock);
	local_irq_enable();
	return job;
}

#endif
