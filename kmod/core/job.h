/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A job's life. It can have one run in progress and one more pending.
 *
 *           claim            start            finish
 *    idle --------> PENDING -------> RUNNING --------> idle, or CALLED if it
 *      ^               |                               has a callback
 *      +--- cancel ----+
 *
 * A pending run passes through some of these places, in this order:
 *
 *    the queue's timer -> DEFERRED behind the previous run and its callback
 *                      -> held at the queue's gate -> an inbox
 *
 * (A deferred run already stands in line at the gate, but does not go through.)
 * Between places it is in transit, always with interrupts off. So a canceller
 * in any context can spin until it lands, and the queue and the pool, which are
 * freed only after an RCU grace period, outlive whoever moves it.
 *
 * A job may be freed as soon as it is idle or its callback starts. Waiters and
 * running callbacks are therefore listed outside it, in buckets hashed by its
 * address.
 *
 * Lock order: bucket, queue, inbox or station.
 */
#ifndef KWS_CORE_JOB_H
#define KWS_CORE_JOB_H

#include <linux/sched.h>
#include <linux/spinlock.h>

#include <kws/chaos.h>
#include <kws/job.h>

/*
 * For a function that runs for every job, and is aligned to keep it within one page. That
 * saves hardware only a TLB entry, but an emulator pays as much for a branch between pages
 * as for a call. In a section of its own the linker pads it. The assembler would add a jump
 * over the padding, which objtool reports as unreachable.
 */
#define kws_hot __section(".text.hot")
#define kws_page_start __aligned(4096) /* Named, because kernel-doc takes it for a prototype. */

#define KWS_JOB_PENDING		0x01
#define KWS_JOB_RUNNING		0x02
#define KWS_JOB_CALLED		0x04	/* job->callback may still be running */
#define KWS_JOB_DEFERRED	0x08	/* changes under the bucket lock */
#define KWS_JOB_WATCHED		0x10	/* the finisher must take the bucket lock */
#define KWS_JOB_BARRED		0x20	/* and up: counts kws_cancel_sync() calls */
#define KWS_JOB_BUSY		(KWS_JOB_PENDING | KWS_JOB_RUNNING)

/* job->place is the address of an inbox or a queue, plus one of these. */
enum kws_place {
	KWS_PLACE_INBOX = 1,
	KWS_PLACE_GATE,
	KWS_PLACE_TIMER,
};

#define KWS_PLACE_MASK 3UL

/* A run's scope. A queue's gate can come and go, so each run says whether it passes one. */
#define KWS_SCOPE_NOIO	1
#define KWS_SCOPE_NOFS	2
#define KWS_SCOPE_GATED	4

struct kws_bucket {
	raw_spinlock_t lock;
	struct hlist_head callbacks;	/* lock */
	struct hlist_head waiters;	/* lock */
} ____cacheline_aligned_in_smp;

/* A callback in progress, on its thread's stack. All under the bucket lock. */
struct kws_callback {
	struct hlist_node node;
	struct kws_job *job;	/* may be freed, unless @again */
	bool again;		/* a run is deferred behind this callback */
};

static inline void kws_job_set_place(struct kws_job *job, void *holder, enum kws_place place)
{
	WRITE_ONCE(job->place, (unsigned long)holder | place);
}

static inline void kws_job_clear_place(struct kws_job *job)
{
	WRITE_ONCE(job->place, 0);
}

/* The answer holds for as long as the caller has @holder locked. */
static inline bool kws_job_is_in(struct kws_job *job, void *holder, enum kws_place place)
{
	return READ_ONCE(job->place) == ((unsigned long)holder | place);
}

static inline void kws_job_fail(struct kws_job *job, int error)
{
	if (error && !READ_ONCE(job->error))
		cmpxchg(&job->error, 0, error);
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
#define kws_pending_key(job) (&(job)->pending_epoch)
#define kws_running_key(job) (&(job)->epoch)

/* Set up the fields of a new run. */
static __always_inline void kws_job_begin(struct kws_job *job, struct kws_epoch *epoch, u8 scope)
{
	kws_debug_job_busy(kws_running_key(job));
	job->epoch = epoch;
	job->scope = scope;
	job->outer = NULL;
	job->runner = NULL;
	WRITE_ONCE(job->error, 0);
	atomic_long_set(&job->live, 1);
}

/* Turn a run in transit into the run in progress. */
static __always_inline void kws_job_start(struct kws_job *job)
{
	kws_job_begin(job, job->pending_epoch, job->pending_scope);
	kws_debug_job_idle(kws_pending_key(job));
	kws_racy();
	/* Pairs with claim() and submit_bunch(), which may overwrite the pending fields. */
	atomic_add_return(KWS_JOB_RUNNING - KWS_JOB_PENDING, &job->state);
}

void kws_job_finish_locking(struct kws_job *job);

/* The last task of the run has returned. The caller still has to leave the gate and the epoch. */
static __always_inline void kws_job_finish(struct kws_job *job)
{
	kws_debug_job_idle(kws_running_key(job));
	kws_racy();
	/* Has the partners of pass_on(). Any other flag asks for the bucket lock. */
	if (job->done || atomic_cmpxchg(&job->state, KWS_JOB_RUNNING, 0) != KWS_JOB_RUNNING)
		kws_job_finish_locking(job);
}

/* submit.c */
int kws_job_claim(struct kws_queue *queue, struct kws_job *job);
void kws_job_release(struct kws_job *job);
void kws_job_post(struct kws_job *job, bool caller_sleeps);
int kws_job_submit(struct kws_queue *queue, struct kws_job *job, bool caller_sleeps);
int kws_job_reserve(struct kws_queue *queue, struct kws_job *job);

/* finish.c */
void kws_buckets_init(void);
struct kws_bucket *kws_bucket_of(const struct kws_job *job);
struct kws_callback *kws_bucket_callback(struct kws_bucket *bucket, struct kws_job *job);
void kws_bucket_wake(struct kws_bucket *bucket, const struct kws_job *job);
bool kws_job_watch(struct kws_job *job);
bool kws_job_defer(struct kws_job *job);
void kws_job_might_wait(struct kws_job *job);

#endif
