/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A job's life. It can have one run in progress and one more pending.
 *
 *           submit           take             finish
 *    idle --------> PENDING -------> RUNNING --------> idle
 *      ^             |   |              |
 *      +-- withdraw -+   |              v callback
 *                        +----------> CALLED
 *                           handler
 *
 * A callback or a handler is an upcall. It may free the job, so CALLED is not cleared when it
 * ends. The job points to its thread's struct kws_upcall instead, and is idle once that no longer
 * points back.
 *
 * A pending run passes through some of these holders:
 *
 *    the queue's timer -> DEFERRED behind the previous run and its upcall
 *                      -> the line at the queue's gate <-> an inbox <-> the unstaffed list
 *
 * (A deferred run may already stand in line at the gate, but does not go through.)
 * Between holders it is in transit, always with interrupts off. So a canceller
 * in any context can spin until it lands, and the queue and the pool, which are
 * freed only after an RCU grace period, outlive whoever moves it.
 *
 * Each step is one CAS, unless a thread watches the job or its upcall. Then the step takes the
 * lock of the job's bucket, where the waiters are listed: see watch.c.
 *
 * Lock order: bucket, queue, rota, station.
 */
#ifndef KWS_JOB_STATE_H
#define KWS_JOB_STATE_H

#include <linux/sched.h>
#include <linux/spinlock.h>

#include <kws/chaos.h>
#include <kws/job.h>

#define KWS_JOB_PENDING		0x01
#define KWS_JOB_RUNNING		0x02
#define KWS_JOB_CALLED		0x04	/* its upcall may still be running */
#define KWS_JOB_DEFERRED	0x08	/* changes under the bucket lock */
#define KWS_JOB_WATCHED		0x10	/* likewise; by a waiter, or by the lock's holder */
#define KWS_JOB_BARRED		0x20	/* and up: counts the calls that refuse submissions */
#define KWS_JOB_BUSY		(KWS_JOB_PENDING | KWS_JOB_RUNNING)

/* What a run carries from its submission to its end. */
#define KWS_SCOPE_NOIO		0x01
#define KWS_SCOPE_NOFS		0x02
#define KWS_SCOPE_GATED		0x04	/* unless it is in line, it counts in queue->active */
#define KWS_SCOPE_FOR_CALLER	0x08	/* its submitter is about to wait for it */
#define KWS_SCOPE_FOR_WORKER	0x10	/* and is a worker */
#define KWS_SCOPE_NESTED	0x20	/* and has handed it over: no gate or bound applies */
#define KWS_SCOPE_NOCANCEL	0x40	/* the failure of an outer run does not reach it */
#define KWS_SCOPE_BOUND		0x80	/* by kws_on_cpu() */

struct kws_bucket {
	raw_spinlock_t lock;
	struct hlist_head waiters;	/* lock */
	struct list_head deferred;	/* lock: those that are in no line; only for the observer */
} ____cacheline_aligned_in_smp;

/*
 * A thread that waits for one run, on its stack. All under the bucket lock. @stage follows that
 * run: it is the job while the run is pending, then &job->run, then its upcall, and at last NULL.
 */
struct kws_waiter {
	struct hlist_node node;
	struct kws_job *job;
	struct task_struct *task;
	const void *stage;
	struct kws_run *outer;	/* for a run with KWS_SCOPE_NESTED */
	int error;		/* the run's, once it is over */
};

#define KWS_UPCALL_WATCHED 1L

/* A worker's upcall in progress. Idle jobs go on pointing here, so it outlives the worker. */
struct kws_upcall {
	atomic_long_t job;	/* its address, or 0; the bucket lock to add the flag */
	bool again;		/* the bucket lock: a run is deferred, so the job exists */
	kws_done_fn done;	/* its thread's */
	struct list_head link;	/* see upcall.c */
	struct kws_run run;	/* a handler's, or one for which the worker has no other */
} ____cacheline_aligned_in_smp;

static __always_inline bool kws_has_handler(const struct kws_job *job)
{
	return job->traits & __KWS_HANDLER;
}

/* Return: the client's function. */
static __always_inline const void *kws_job_fn(const struct kws_job *job)
{
	return unlikely(job->traits & __KWS_WRAPPED) ? job->task.fn : job->body;
}

static __always_inline kws_near_t kws_job_near(const struct kws_job *job)
{
	return unlikely(job->traits & (__KWS_NEAR | __KWS_WRAPPED)) ? job->near : 0;
}

/* For kws_wait(). Whoever next changes job->state publishes it. */
static __always_inline void kws_job_set_error(struct kws_job *job, int error)
{
	if (unlikely(error))
		WRITE_ONCE(job->error, error);
	WRITE_ONCE(job->failed, !!error);
}

static __always_inline int kws_job_error(const struct kws_job *job)
{
	return unlikely(READ_ONCE(job->failed)) ? READ_ONCE(job->error) : 0;
}

/*
 * job->run is the address of its run while that is in progress; and from just before an upcall,
 * that of the upcall plus one. Return: the run, or NULL if it is too late for that.
 */
static __always_inline struct kws_run *kws_job_run(const struct kws_job *job)
{
	unsigned long word = READ_ONCE(job->run);

	return word & 1 ? NULL : (struct kws_run *)word;
}

/* The caller has seen CALLED, by an acquire. Return: that upcall, if it is still running. */
static __always_inline struct kws_upcall *kws_running_upcall(const struct kws_job *job)
{
	/* Pairs with kws_job_set_run(): if a later run has begun, we see what the upcall did. */
	unsigned long word = smp_load_acquire(&job->run);
	struct kws_upcall *upcall = (struct kws_upcall *)(word - 1);

	if (!(word & 1))
		return NULL;
	/* Pairs with the stores in end_upcall(): likewise if it is over. */
	return (atomic_long_read_acquire(&upcall->job) & ~KWS_UPCALL_WATCHED) == (long)job ?
	       upcall : NULL;
}

static __always_inline void kws_job_set_run(struct kws_job *job, struct kws_run *run)
{
	/* Pairs with kws_running_upcall(). */
	smp_store_release(&job->run, (unsigned long)run);
}

/* Comes before the step that sets CALLED. */
static __always_inline void kws_upcall_begin(struct kws_upcall *upcall, struct kws_job *job)
{
#ifdef CONFIG_LOCKDEP
	lockdep_copy_map(&upcall->run.lockdep_map, &job->lockdep_map);
#endif
	upcall->done = job->traits & __KWS_CALLBACK ? job->done : NULL;
	/* Pairs with kws_running_upcall(), for a job whose upcall here ended before this one. */
	atomic_long_set_release(&upcall->job, (long)job);
	WRITE_ONCE(job->run, (unsigned long)upcall + 1);
}

/* debug_job.c: lets the kernel notice a busy job being freed or initialised. */
#if defined(CONFIG_DEBUG_OBJECTS) && !defined(CONFIG_PREEMPT_RT)
void kws_debug_job_busy(void *key);
void kws_debug_job_idle(void *key);
void kws_debug_job_init(struct kws_job *job);
#else
static inline void kws_debug_job_busy(void *key) {}
static inline void kws_debug_job_idle(void *key) {}
static inline void kws_debug_job_init(struct kws_job *job) {}
#endif

/* The two runs are tracked apart, each by the address of a field of its own. */
#define kws_pending_key(job) (&(job)->holder)
#define kws_running_key(job) (&(job)->run)

static __always_inline void kws_run_begin(struct kws_run *run, struct kws_job *job,
					  struct kws_epoch *epoch, u8 scope, u8 tenant)
{
	WRITE_ONCE(run->error, 0);
	run->scope = scope;
	run->tenant = tenant;
	run->traits = job->traits;
	run->botched = false;
	run->unchecked = false;
	run->outer = NULL;
	run->caller = NULL;
	run->epoch = epoch;
	atomic_long_set(&run->live, 1);
	run->job = job;
	run->fn = kws_job_fn(job);
#ifdef CONFIG_LOCKDEP
	lockdep_copy_map(&run->lockdep_map, &job->lockdep_map);
#endif
}

/* Return: @state, once the pending run has started. The upcall of the one before is over. */
static __always_inline int kws_state_started(int state, bool handler)
{
	return (state & ~(KWS_JOB_PENDING | KWS_JOB_CALLED)) |
	       (handler ? KWS_JOB_CALLED : KWS_JOB_RUNNING);
}

#endif
