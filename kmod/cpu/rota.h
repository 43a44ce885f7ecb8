/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where jobs wait. Each queue has an inbox at each CPU, and the station's rota goes round the
 * inboxes that have jobs. An inbox without jobs is on no list, and costs the station nothing.
 *
 * Jobs that must run on this CPU have a second, bound inbox. Only the station's own workers take
 * from that, for as long as they can, so the rest of the pool does not count it as work.
 *
 * Submitters use in_lock and an inbox's incoming list; workers use out_lock and its ready list.
 * They meet only when ready has run dry. Lock order: out_lock, then in_lock or a station's lock.
 * A + marks what is also read without its lock.
 */
#ifndef KWS_CPU_ROTA_H
#define KWS_CPU_ROTA_H

#include <linux/cache.h>
#include <linux/percpu.h>
#include <linux/spinlock.h>
#include <linux/timerqueue.h>

#include <kws/types.h>

struct kws_station;
struct kws_worker;

/* job->holder is the address of an inbox or a queue, plus one of these. It is 0 in transit. */
enum kws_holder {
	KWS_IN_INBOX,
	KWS_AT_GATE,
	KWS_ON_TIMER,
	KWS_UNSTAFFED,
};

#define KWS_HOLDER_MASK 3UL

/* What this layer knows of a queue. */
struct kws_account {
	struct kws_share __percpu *shares;	/* constant */
	atomic64_t __percpu *cpu_ns;		/* constant: see usage.c */
	struct kws_worker *rescuer;		/* constant; may be NULL */
	unsigned int budget;			/* constant: the most spares */
	bool high_priority;			/* only READ_ONCE() and WRITE_ONCE() */
	bool ran_long;				/* likewise: see rota.c */
	unsigned int spares;			/* the queue's lock+: see job/budget.c */
};

struct kws_inbox {
	struct list_head incoming;	/* in_lock */
	struct list_head arrival;	/* in_lock: in rota->arrivals, or else empty */
	bool enrolled;			/* in_lock+: it has jobs */
	bool bound;			/* constant */
	unsigned int cpu;		/* constant */
	struct kws_account *account;	/* constant */

	/* Unless the inbox is on the arrivals list, ready is empty only if incoming is too. */
	struct list_head ready ____cacheline_aligned_in_smp;	/* out_lock */
	struct timerqueue_node node;	/* out_lock: expires is its virtual time: see rota.c */
	struct list_head newcomer;	/* out_lock: in rota->newcomers, or else empty */
};

/* What a queue has at one CPU. */
struct kws_share {
	struct kws_inbox inboxes[2];	/* the second is bound */
};

struct kws_rota {
	raw_spinlock_t in_lock ____cacheline_aligned_in_smp;
	unsigned long pushed;		/* in_lock */

	raw_spinlock_t out_lock ____cacheline_aligned_in_smp;
	unsigned int nr_enrolled[2];	/* in_lock+: inboxes with jobs; the second are bound */
	unsigned int nr_rescuable;	/* in_lock+: those of them whose queue has a rescuer */
	struct list_head arrivals;	/* in_lock+: enrolled, and not yet seen by a worker */
	struct kws_inbox *turn;		/* out_lock: the last taken from; it may have no jobs */
	struct timerqueue_head waiting;	/* out_lock: the other enrolled inboxes */
	struct list_head newcomers;	/* out_lock: some of those, newest first: see rota.c */
	bool turn_is_new;		/* out_lock: turn has arrived again since its last take */
	bool jumped;			/* out_lock: the last turn went to a newcomer */
	unsigned long taken;		/* out_lock+: jobs that left in their turn, to run */
	unsigned long taken_bound;	/* out_lock+: those of them from bound inboxes */
	unsigned long diverted;		/* out_lock: those that left in any other way */
	ktime_t virtual_now;		/* out_lock */
	u64 turn_since;			/* out_lock: the last take, or 0 if it was not timed */
	unsigned int looks;		/* the watchdog's: those in a row that found a job */
	bool late;			/* likewise: it has reported the delay */
};

static inline void kws_job_set_holder(struct kws_job *job, void *holder, enum kws_holder kind)
{
	WRITE_ONCE(job->holder, (unsigned long)holder | kind);
}

static inline void kws_job_clear_holder(struct kws_job *job)
{
	WRITE_ONCE(job->holder, 0);
}

/* Return: the inbox or the queue that holds @job, which may change at once; or NULL. */
static inline void *kws_job_holder(const struct kws_job *job, enum kws_holder *kind)
{
	unsigned long word = READ_ONCE(job->holder);

	*kind = word & KWS_HOLDER_MASK;
	return (void *)(word & ~KWS_HOLDER_MASK);
}

/* The answer holds for as long as the caller has @holder locked. */
static inline bool kws_job_is_in(struct kws_job *job, void *holder, enum kws_holder kind)
{
	return READ_ONCE(job->holder) == ((unsigned long)holder | kind);
}

/* These need no lock, and never miss a job that was in the rota throughout the call. */
static __always_inline bool kws_rota_has(const struct kws_rota *rota, bool bound)
{
	return READ_ONCE(rota->nr_enrolled[bound]);
}

static __always_inline bool kws_rota_busy(const struct kws_rota *rota)
{
	return kws_rota_has(rota, false) || kws_rota_has(rota, true);
}

static __always_inline struct kws_inbox *kws_inbox_at(const struct kws_account *account,
						      unsigned int cpu, bool bound)
{
	return &per_cpu_ptr(account->shares, cpu)->inboxes[bound];
}

void kws_rota_init(struct kws_rota *rota);
void kws_inboxes_init(struct kws_account *account, unsigned int cpu);
void kws_rota_enrol(struct kws_rota *rota, struct kws_inbox *inbox);

/*
 * Interrupts are off. Return: whether the caller must tell the pool. If not, whoever added the
 * first job does so.
 */
static __always_inline bool kws_rota_push(struct kws_rota *rota, struct kws_inbox *inbox,
					  struct kws_job *job)
{
	bool first;

	raw_spin_lock(&rota->in_lock);
	list_add_tail(&job->link, &inbox->incoming);
	kws_job_set_holder(job, inbox, KWS_IN_INBOX);
	rota->pushed++;
	first = !inbox->enrolled;
	if (unlikely(first))
		kws_rota_enrol(rota, inbox);
	raw_spin_unlock(&rota->in_lock);
	return first;
}

/* Interrupts must be off for these. A job that they return or remove is in transit. */
bool kws_rota_push_all(struct kws_rota *rota, struct kws_inbox *inbox, struct list_head *jobs,
		       int count);
struct kws_job *kws_rota_take(struct kws_rota *rota, struct kws_station *taker_home);
struct kws_job *kws_rota_take_from(struct kws_rota *rota, struct kws_inbox *inbox);
bool kws_rota_remove(struct kws_rota *rota, struct kws_inbox *inbox, struct kws_job *job);

/* Any context but NMI. */
unsigned int kws_rota_move(struct kws_station *from, struct kws_station *to, unsigned int most);
bool kws_rota_offers(struct kws_rota *rota, struct kws_station *taker_home);
void kws_rota_for_each(struct kws_rota *rota, void (*visit)(struct kws_inbox *inbox, void *arg),
		       void *arg);
void kws_rota_forget(struct kws_rota *rota, const struct kws_account *account);
unsigned long kws_rota_length(struct kws_rota *rota);

#endif
