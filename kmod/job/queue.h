/* SPDX-License-Identifier: GPL-2.0 */
/* A queue, and the epochs by which it is flushed. */
#ifndef KWS_JOB_QUEUE_H
#define KWS_JOB_QUEUE_H

#include <linux/completion.h>
#include <linux/hrtimer.h>
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/semaphore.h>

#include <kws/pool.h>
#include <kws/queue.h>

#include "cpu/cpu.h"
#include "state.h"

/*
 * The runs submitted from one CPU between two flushes. Each subtracts one from
 * the balance as it ends, and the flush that closes the epoch adds how many
 * there were. So the balance returns to zero only when the epoch is closed and
 * its last run is over.
 */
struct kws_epoch {
	atomic64_t balance;
	struct kws_queue *queue;	/* constant */
};

struct kws_epoch_pair {
	atomic64_t entered;		/* twice the open epoch's runs, plus its index */
	struct kws_epoch epochs[2] ____cacheline_aligned_in_smp;
};

/* While it is on its queue's list, that refuses delayed jobs. */
struct kws_drain {
	struct list_head link;		/* the queue's lock */
	const struct module *module;	/* constant: only this one's, unless it is NULL */
};

/*
 * Locking codes:
 * I: constant after creation.
 * L: lock.
 * F: flush_mutex.
 * Z: the freezer's mutex.
 * X: kws_annex_mutex.
 * S: synchronises itself.
 * +: also read without the lock, by READ_ONCE().
 */
struct kws_queue {
	struct kws_pool *pool;			/* I */
	struct kws_queue *origin;		/* I: itself, unless it is an annex's branch */
	struct kws_epoch_pair __percpu *pairs;	/* I */
	struct kws_meter __percpu *meters;	/* I: its origin's, as is account.cpu_ns */
	unsigned int flags;			/* I: as the client gave them */
	unsigned int ceiling;			/* I: the client's max_active */
	unsigned int max_active;		/* L+: that, or a lower one; 0 for no limit */
	bool gated;				/* L+: runs must pass the gate */
	bool short_staffed;			/* L+: unstaffed is not empty */
	unsigned int bound;			/* I */
	kws_near_t near;			/* I */
	char name[KWS_NAME_SIZE];		/* I */
	char label[4 * KWS_NAME_SIZE];		/* I: the name in printable ASCII */
	u64 id;					/* I: never used again */
	struct kobject *kobj;			/* I */
	struct kws_account account;

	raw_spinlock_t lock ____cacheline_aligned_in_smp;
	unsigned int active;			/* L: runs past the gate */
	bool frozen;				/* L */
	int reported;				/* S: the log says that its budget was spent */
	struct list_head line;			/* L: runs waiting at the gate */
	struct list_head unstaffed;		/* L: runs waiting for a thread */
	atomic_t references;			/* S: its creator's, and those of spares */
	struct timerqueue_head delayed;		/* L */
	struct hrtimer timer;			/* L: set for the first of delayed */
	struct list_head drains;		/* L: those in progress */
	struct semaphore room;			/* S: if bounded, how many more may be pending */

	struct mutex flush_mutex;		/* one flush at a time */
	unsigned int open_epoch;		/* F */
	atomic_t flushing;			/* S: closed epochs with runs left */
	struct completion flushed;		/* S */
	u64 cpu_ns_shown;			/* the pool's mutex: see observe/activity.c */
	struct list_head freezer_link;		/* Z */
	struct list_head annexes;		/* X: see pool/annex.h */
	int lifted;				/* X: their threads are outside their cgroups */
	atomic_t nr_annexes;			/* S: with those that are ending */
	struct rcu_head rcu;
#ifdef CONFIG_LOCKDEP
	struct lock_class_key key;		/* I */
	struct lockdep_map lockdep_map;		/* I */
#endif
	unsigned long slots[];			/* S: those that extras hold: see sched/slot.c */
};

extern struct kws_queue *kws_default_queue;

static inline struct kws_queue *kws_queue_of(const struct kws_account *account)
{
	return container_of((struct kws_account *)account, struct kws_queue, account);
}

/* @job's pending run is due. */
static __always_inline struct kws_queue *kws_pending_queue(const struct kws_job *job)
{
	return job->pending_epoch->queue;
}

/* Return: the hint that holds for a run of @job on @queue. */
static __always_inline kws_near_t kws_near_of(const struct kws_queue *queue,
					      const struct kws_job *job)
{
	return kws_job_near(job) ?: queue->near;
}

/* Return: the tenant that @job's pending run on @queue counts in, or 0. */
static __always_inline u8 kws_pending_tenant(const struct kws_queue *queue,
					     const struct kws_job *job)
{
	return queue == kws_default_queue ? job->tenant : 0;
}

/* The allocation scope that the caller passes on to a job on @queue. */
static __always_inline u8 kws_queue_scope(const struct kws_queue *queue)
{
	unsigned int flags = current->flags & (PF_MEMALLOC_NOIO | PF_MEMALLOC_NOFS);

	if (unlikely(flags) && !in_task())
		flags = 0;
	if (queue->flags & KWS_QUEUE_RECLAIM)
		flags |= PF_MEMALLOC_NOIO;
	return (flags & PF_MEMALLOC_NOIO ? KWS_SCOPE_NOIO : 0) |
	       (flags & PF_MEMALLOC_NOFS ? KWS_SCOPE_NOFS : 0);
}

static __always_inline struct kws_epoch *kws_epoch_enter(struct kws_queue *queue, int runs)
{
	/* Any pair would be correct, so migrating here is harmless. */
	struct kws_epoch_pair *pair = raw_cpu_ptr(queue->pairs);

	return &pair->epochs[atomic64_add_return(2 * runs, &pair->entered) & 1];
}

/* The queue may be destroyed as soon as this is called. */
static __always_inline void kws_epoch_leave(struct kws_epoch *epoch, int runs)
{
	/* Pairs with the addition in kws_epoch_flush(): the flusher sees all that the runs did. */
	if (unlikely(atomic64_sub_and_test(runs, &epoch->balance)) &&
	    atomic_dec_and_test(&epoch->queue->flushing))
		complete(&epoch->queue->flushed);
}

/* Whatever the administrator says. The freezer works by closing the gate. */
static inline bool kws_queue_needs_gate(const struct kws_queue *queue)
{
	return queue->ceiling || queue->flags & KWS_QUEUE_FREEZABLE;
}

/* A run with @scope is no longer pending. */
static inline void kws_queue_free_room(struct kws_queue *queue, u8 scope)
{
	if (unlikely(queue->bound) && !(scope & KWS_SCOPE_NESTED))
		up(&queue->room);
}

/* Tell the debug checks of a wait for @queue's jobs, whether or not it will have to sleep. */
static inline void kws_queue_might_wait(struct kws_queue *queue)
{
	might_sleep();
	lock_map_acquire(&queue->lockdep_map);
	lock_map_release(&queue->lockdep_map);
}

#endif
