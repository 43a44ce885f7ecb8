/* SPDX-License-Identifier: GPL-2.0 */
/* The two structs that a client embeds, and the types of its callbacks. */
#ifndef KWS_TYPES_H
#define KWS_TYPES_H

#include <linux/atomic.h>
#include <linux/list.h>
#include <linux/lockdep.h>
#include <linux/minmax.h>
#include <linux/timerqueue.h>
#include <linux/types.h>

#include <kws/layout.h>

struct kws_ctx;
struct kws_job;
struct kws_pool;
struct kws_queue;
struct kws_task;
struct module;

/**
 * typedef kws_fn - the body of a job or a task
 * @ctx: valid until the body returns, and only on this thread
 * @task: the task; use container_of() to reach the struct around it
 *
 * A body runs in process context and may sleep. It can assume nothing about
 * current or the CPU.
 *
 * Return: 0, or a negative errno.
 */
typedef int (*kws_fn)(struct kws_ctx *ctx, struct kws_task *task);

/**
 * typedef kws_handler_fn - a job's body that has no result, and so may free the job
 * @ctx: as for a &kws_fn
 * @job: the job; use container_of() to reach the struct around it
 *
 * Like a work item's function: once it has been called, kws touches @job only
 * if someone passes it to kws again. It is a body in every other respect.
 */
typedef void (*kws_handler_fn)(struct kws_ctx *ctx, struct kws_job *job);

/**
 * typedef kws_done_fn - a job's completion callback
 * @job: the job, which the callback may free or resubmit
 * @error: the job's first error, or 0
 *
 * Runs in process context, after the job's last task has returned.
 */
typedef void (*kws_done_fn)(struct kws_job *job, int error);

/* A unit of work within a job. Private, and needs no initialisation. */
struct kws_task {
	kws_fn fn;
	union {
		struct {			/* forked */
			union {
				struct kws_task *link;	/* in its worker's list, to the older */
				unsigned long state;	/* once offered: see KWS_FORK_QUEUED */
			};
			int result;		/* the thief's; published by state */
		};
		struct {			/* spawned: belongs to whoever holds the task */
			struct kws_run *run;
			struct kws_task *next;
		};
	};
#ifdef CONFIG_DEBUG_ATOMIC_SLEEP
	unsigned int depth;		/* the forker's count of unjoined tasks */
#endif
};

/* Where work should start. Zero means near the submitter. Only kws_on_cpu() is more than a hint. */
typedef int kws_near_t;

#define __KWS_ON_CPU 0x40000000

static inline kws_near_t kws_near_cpu(unsigned int cpu)
{
	return (int)cpu + 1;
}

/* NUMA_NO_NODE gives the default. */
static inline kws_near_t kws_near_node(int node)
{
	return -1 - node;
}

/*
 * The job's body and its callback run on @cpu and nowhere else. It need not be one of the pool's.
 * If it is offline, or goes offline, that run ends on another CPU. Forks, spawns and a loop's
 * chunks may still be stolen.
 */
static inline kws_near_t kws_on_cpu(unsigned int cpu)
{
	return kws_near_cpu(min_t(unsigned int, cpu, __KWS_ON_CPU - 2)) | __KWS_ON_CPU;
}

/* Private. What a job has besides a plain body. */
#define __KWS_HANDLER	0x01
#define __KWS_CALLBACK	0x02
#define __KWS_HELP	0x04
#define __KWS_NEAR	0x08
#define __KWS_WRAPPED	0x10	/* the body is kws's own, and task.fn the client's function */

/*
 * Private. A run in progress. It belongs to the thread that started it, and never lies in the job.
 * The fields that are not marked A, for atomic, are set before its first body starts.
 */
struct kws_run {
	int error;			/* A: its first */
	bool botched;			/* A: see sched/misuse.c */
	bool unchecked;			/* A: some joins skip the test for an error */
	u8 scope;			/* KWS_SCOPE_* in job/state.h */
	u8 tenant;			/* see job/tenant.c */
	u8 traits;			/* the job's */
	struct kws_run *outer;		/* the run whose body called kws_run() for this one */
	struct kws_ctx *caller;		/* the thread that waits for its spawns, and ends it */
	struct kws_epoch *epoch;
	atomic_long_t live;		/* A: unfinished spawns, plus credit that workers hold */
	struct kws_job *job;		/* a handler may have freed it */
	const void *fn;			/* the client's function, as traces name it */
#ifdef CONFIG_LOCKDEP
	struct lockdep_map lockdep_map;	/* the job's */
#endif
};

/*
 * A root computation. Only @task is public: the job's body receives it.
 *
 * A plain run touches nothing from @task on. That is one without a hint or a callback, that
 * does not fail. On a 64-bit machine the fields before it fill one cache line.
 *
 * Locking codes:
 * I: set by kws_job_init().
 * P: belongs to the pending run; written by whoever holds that run.
 * R: belongs to the run in progress.
 * A: atomic.
 */
struct kws_job {
	atomic_t state;			/* A: KWS_JOB_* in job/state.h */
	u8 traits;			/* I */
	u8 tenant;			/* P: that of @owner, or 0 until it has been looked up */
	u8 pending_scope;		/* P: KWS_SCOPE_* in job/state.h */
	bool failed;			/* A: the latest run that ended has left an @error */
	const void *body;		/* I: a kws_fn, or a handler */
	unsigned long run;		/* R, and READ_ONCE(): see kws_job_run() in job/state.h */
	unsigned long holder;		/* P: the list that holds it, or 0; under its lock */
	union {				/* P: under the lock of that list */
		struct {
			struct list_head link;
			struct kws_epoch *pending_epoch;
			u64 due;	/* see job/meter.h */
		};
		struct timerqueue_node timer;
	};

	struct kws_task task;
	kws_near_t near;		/* I; a loop sets it again for each start */
	int error;			/* A */
	kws_done_fn done;		/* I */
	struct module *owner;		/* I; only for comparing */
#ifdef CONFIG_LOCKDEP
	struct lockdep_map lockdep_map;	/* I */
#endif
};

#endif
