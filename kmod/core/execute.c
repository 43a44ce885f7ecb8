// SPDX-License-Identifier: GPL-2.0
/*
 * Running work that has been taken: entering its job, calling its body, and
 * leaving the job again.
 *
 * A worker that leaves a job first runs the spawns that it holds for it, for
 * they could be buried under whatever it does next. If it came from its main
 * loop, it may shelve them instead, to let other jobs in.
 */
#include <linux/export.h>
#include <linux/sched/mm.h>

#include "job.h"
#include "queue.h"
#include "spawn.h"
#include "trace.h"

/* What a worker has to put back when it leaves a job. */
struct visit {
	struct kws_job *job;
	long credit;
	unsigned int noio, nofs;
	u8 scope;
};

static __always_inline void enter(struct kws_worker *worker, struct kws_job *job,
				  struct visit *visit)
{
	visit->job = worker->ctx.job;
	visit->credit = worker->ctx.credit;
	visit->scope = job->scope;
	visit->noio = job->scope & KWS_SCOPE_NOIO ? memalloc_noio_save() : 0;
	visit->nofs = job->scope & KWS_SCOPE_NOFS ? memalloc_nofs_save() : 0;
	worker->ctx.job = job;
	worker->ctx.credit = 0;
}

static __always_inline void leave(struct kws_worker *worker, const struct visit *visit)
{
	if (visit->scope & KWS_SCOPE_NOFS)
		memalloc_nofs_restore(visit->nofs);
	if (visit->scope & KWS_SCOPE_NOIO)
		memalloc_noio_restore(visit->noio);
	worker->ctx.job = visit->job;
	worker->ctx.credit = visit->credit;
}

/*
 * Return the worker's credit. Return: whether the job is over and the caller
 * must finish it. Otherwise the job may be gone.
 */
static __always_inline bool settle(struct kws_worker *worker, struct kws_job *job)
{
	struct kws_ctx *runner = job->runner;

	if (!worker->ctx.credit)
		return false;
	/* Both pair with the other workers' subtractions: we see all that their tasks did. */
	if (!runner && atomic_long_read_acquire(&job->live) == worker->ctx.credit)
		return true;
	kws_racy();
	if (!atomic_long_sub_and_test(worker->ctx.credit, &job->live))
		return false;
	kws_racy();
	if (runner && runner != &worker->ctx)
		rcuwait_wake_up(&kws_worker_of(runner)->wait);
	return !runner;
}

/*
 * Tell the watchdog what we run, and lockdep that those who wait for @job or its
 * queue wait for us. Only while we hold the job, for both may be gone afterwards.
 * Nested work needs none of this: it is part of what the thread is known to do.
 */
static __always_inline void announce(struct kws_worker *worker, struct kws_job *job, bool from_loop)
{
	if (from_loop) {
		kws_watch(worker, job);
		lock_map_acquire(&job->epoch->queue->lockdep_map);
		lock_map_acquire(&job->lockdep_map);
	}
}

static __always_inline void retract(struct kws_worker *worker, struct kws_job *job, bool from_loop)
{
	if (from_loop) {
		lock_map_release(&job->lockdep_map);
		lock_map_release(&job->epoch->queue->lockdep_map);
		kws_unwatch(worker);
	}
}

/* Run a root or a spawn, and then the job's spawns that the worker holds. */
static __always_inline void run_tasks(struct kws_worker *worker, const struct kws_work *work,
				      bool from_loop)
{
	struct kws_ctx *ctx = &worker->ctx;
	struct kws_task *task = work->task;
	struct kws_job *job = work->job;
	unsigned int streak = 0;
	int err;

	err = work->kind == KWS_WORK_ROOT ? __kws_run_checked(ctx, task, task->fn) :
					    __kws_invoke(ctx, task, task->fn);
	for (;;) {
		if (unlikely(err))
			kws_job_fail(job, err);
		kws_count(&ctx->tasks);
		ctx->credit++;
		/* Rescuers do not look on the shelf, so a reclaim job is never put there. */
		if (from_loop && unlikely(!(++streak % KWS_TURN_LENGTH)) &&
		    !job->epoch->queue->rescuer && kws_worker_wanted(worker, streak)) {
			kws_shelve(worker);
			return;
		}
		task = kws_spawn_pop(worker, job);
		if (!task)
			return;
		if (should_resched(0))
			cond_resched();
		err = __kws_invoke(ctx, task, task->fn);
	}
}

/* Return: a spawn that the task left behind for its job, or NULL. */
static __always_inline struct kws_task *run_fork(struct kws_worker *worker,
						 const struct kws_work *work, bool from_loop)
{
	bool same_job = worker->ctx.job == work->job;
	struct visit visit;
	int result;

	enter(worker, work->job, &visit);
	kws_count(&worker->ctx.tasks);
	announce(worker, work->job, from_loop);
	trace_kws_start(worker, work->job, work->task, KWS_WORK_FORK);
	result = __kws_run_checked(&worker->ctx, work->task, work->task->fn);
	trace_kws_end(worker, work->job);
	retract(worker, work->job, from_loop);
	/* The forker still holds the job, so this cannot end it. */
	settle(worker, work->job);
	leave(worker, &visit);
	kws_fork_complete(work->forker, work->task, result);
	kws_racy();
	/* The job may be gone now, unless we hold a spawn of it. */
	return same_job ? NULL : kws_spawn_pop(worker, work->job);
}

/* Return: the epoch that the caller must leave, if it has finished the job. */
static __always_inline struct kws_epoch *execute(struct kws_worker *worker, struct kws_work work,
						 bool from_loop)
{
	struct kws_epoch *epoch = NULL;
	struct visit visit;

	if (work.kind == KWS_WORK_FORK) {
		work.task = run_fork(worker, &work, from_loop);
		if (!work.task)
			return NULL;
		work.kind = KWS_WORK_SPAWN;
	}
	enter(worker, work.job, &visit);
	announce(worker, work.job, from_loop);
	trace_kws_start(worker, work.job, work.task, work.kind);
	run_tasks(worker, &work, from_loop);
	trace_kws_end(worker, work.job);
	retract(worker, work.job, from_loop);
	if (settle(worker, work.job)) {
		epoch = work.job->epoch;
		/* The callback may free the job, and is no body to nest a run in. */
		worker->ctx.job = NULL;
		if (work.job->done)
			kws_watch(worker, work.job);
		kws_job_finish(work.job);
		kws_unwatch(worker);
		kws_racy();
		kws_gate_leave(epoch->queue, visit.scope);
	}
	leave(worker, &visit);
	return epoch;
}

/* Return: whether the main loop would do nothing but take the next job of the worker's inbox. */
static __always_inline bool may_go_on(struct kws_worker *worker)
{
	return (worker->turn + 1) % KWS_TURN_LENGTH && worker->role != KWS_RESCUER &&
	       READ_ONCE(worker->counted) && !kws_is_surplus(worker) && !need_resched() &&
	       !atomic_read(&worker->pool->side_jobs) &&
	       worker->placement == READ_ONCE(worker->pool->placement);
}

/*
 * Run @first from a thread's main loop, and perhaps some jobs of its inbox. A flush that
 * waits for one job of an epoch waits for the next too, so a row of them leaves it together.
 */
kws_hot kws_page_start void kws_execute(struct kws_worker *worker, const struct kws_work *first)
{
	struct kws_epoch *epoch, *owed = NULL;
	struct kws_work work = *first;
	int runs = 0;

	for (;;) {
		if (work.kind == KWS_WORK_ROOT)
			kws_queue_free_room(work.job->epoch->queue);
		WRITE_ONCE(worker->busy, true);
		epoch = execute(worker, work, true);
		WRITE_ONCE(worker->busy, false);
		if (!epoch)
			break;
		owed = epoch;
		runs++;
		if (!may_go_on(worker) || !kws_take_job(&worker->station->inbox, &work))
			break;
		worker->turn++;
		if (work.job->epoch != owed) {
			kws_epoch_leave(owed, runs);
			runs = 0;
		}
	}
	if (runs)
		kws_epoch_leave(owed, runs);
}

/*
 * Run @work while a body of this thread waits. The job cannot end here: it is
 * the waiting body's, or has a runner who finishes it.
 */
noinline void kws_execute_nested(struct kws_worker *worker, const struct kws_work *work)
{
	WARN_ON_ONCE(execute(worker, *work, false));
}

/* Run @job, whose runner is @worker, until its last task has returned. */
void kws_execute_root(struct kws_worker *worker, struct kws_job *job)
{
	struct kws_work work = { KWS_WORK_ROOT, job, &job->task };

	kws_execute_nested(worker, &work);
	kws_await_spawns(worker, job);
}

int __kws_overflow(struct kws_ctx *ctx)
{
	kws_job_fail(ctx->job, -EOVERFLOW);
	return READ_ONCE(ctx->job->error);
}
EXPORT_SYMBOL_GPL(__kws_overflow);

/* The slow side of __kws_run_checked(). Return: the error that keeps the body from running. */
int __kws_check(struct kws_ctx *ctx)
{
	cond_resched();
	return __kws_stack_pointer() < ctx->stack_limit ? __kws_overflow(ctx) : kws_error(ctx);
}
EXPORT_SYMBOL_GPL(__kws_check);

int __kws_outer_error(struct kws_job *job)
{
	const struct kws_job *outer;

	for (outer = job->outer; outer; outer = outer->outer) {
		if (READ_ONCE(outer->error)) {
			kws_job_fail(job, -ECANCELED);
			break;
		}
	}
	return READ_ONCE(job->error);
}
EXPORT_SYMBOL_GPL(__kws_outer_error);

/**
 * kws_fail() - fail the job, unless it has failed already
 * @ctx: the calling body's context
 * @error: a negative errno; 0 does nothing
 *
 * For steps, which cannot return an error, and for forked tasks that want to
 * stop the rest of the job at once.
 *
 * Context: A body. Does not sleep.
 */
void kws_fail(struct kws_ctx *ctx, int error)
{
	kws_job_fail(ctx->job, error);
}
EXPORT_SYMBOL_GPL(kws_fail);
