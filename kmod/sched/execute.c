// SPDX-License-Identifier: GPL-2.0
/*
 * Running work that has been taken: entering its job, calling its body, and
 * leaving the job again.
 *
 * A worker that leaves a job first runs the spawns that it holds for it, for
 * they could be buried under whatever it does next. If that takes long, its
 * station gets another server: see cpu/station.c.
 *
 * A job's run lies in memory of the worker that starts it. If spawns outlast the root, that worker
 * leaves the memory to whoever ends the run, and gets more when it can.
 */
#include <linux/export.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "job/trace.h"
#include "sched.h"

/* What a worker has to put back when it leaves a job. */
struct visit {
	struct kws_run *run;
	long credit;
	struct kws_forks_mark forks;
	unsigned int noio, nofs;
	unsigned int slot;
	bool borrows_slot;
	u8 scope;
};

/* In its main loop, a worker has no run to come back to. */
static __always_inline void enter(struct kws_worker *worker, struct kws_run *run,
				  struct visit *visit, bool from_loop)
{
	*visit = (struct visit) {
		.run = from_loop ? NULL : worker->ctx.run,
		.credit = from_loop ? 0 : worker->ctx.credit,
		.forks = { worker->forks.bottom, from_loop ? 0 : worker->unjoined },
		.scope = run->scope & (KWS_SCOPE_NOIO | KWS_SCOPE_NOFS),
	};
	/* A borrowed slot is one queue's: see slot.c. */
	if (unlikely(worker->borrows_slots)) {
		visit->slot = from_loop ? __KWS_NO_SLOT : worker->ctx.slot;
		visit->borrows_slot = visit->slot == __KWS_NO_SLOT ||
				      visit->run->epoch->queue != run->epoch->queue;
		if (visit->borrows_slot)
			worker->ctx.slot = __KWS_NO_SLOT;
	}
	if (unlikely(visit->scope)) {
		visit->noio = visit->scope & KWS_SCOPE_NOIO ? memalloc_noio_save() : 0;
		visit->nofs = visit->scope & KWS_SCOPE_NOFS ? memalloc_nofs_save() : 0;
	}
	WRITE_ONCE(worker->ctx.run, run);
	worker->ctx.credit = 0;
}

/* The last of the visit's bodies has returned, and the worker still holds the job. */
static __always_inline void return_slot(struct kws_worker *worker, const struct visit *visit)
{
	if (unlikely(visit->borrows_slot) && worker->ctx.slot != __KWS_NO_SLOT)
		kws_slot_release(&worker->ctx);
}

static __always_inline void leave(struct kws_worker *worker, const struct visit *visit)
{
	if (unlikely(visit->scope & KWS_SCOPE_NOFS))
		memalloc_nofs_restore(visit->nofs);
	if (unlikely(visit->scope & KWS_SCOPE_NOIO))
		memalloc_noio_restore(visit->noio);
	WRITE_ONCE(worker->ctx.run, visit->run);
	worker->ctx.credit = visit->credit;
	if (unlikely(visit->borrows_slot))
		worker->ctx.slot = visit->slot;
}

/*
 * Return the worker's credit. Return: whether the job is over and the caller
 * must finish it. Otherwise the job may be gone.
 */
static __always_inline bool settle(struct kws_worker *worker, struct kws_run *run)
{
	struct kws_ctx *caller = run->caller;

	if (!worker->ctx.credit)
		return false;
	/* Both pair with the other workers' subtractions: we see all that their tasks did. */
	if (likely((!caller || caller == &worker->ctx) &&
		   atomic_long_read_acquire(&run->live) == worker->ctx.credit)) {
		atomic_long_set(&run->live, 0);
		return !caller;
	}
	kws_racy();
	if (!atomic_long_sub_and_test(worker->ctx.credit, &run->live))
		return false;
	kws_racy();
	if (caller && caller != &worker->ctx)
		rcuwait_wake_up(&kws_worker_of(caller)->wait);
	return !caller;
}

/*
 * Tell the pool what we run, and lockdep that those who wait for @run or its
 * queue wait for us. Only while we hold the job, for both may be gone afterwards.
 * Nested work needs none of this: it is part of what the thread is known to do.
 */
static __always_inline void announce(struct kws_worker *worker, struct kws_run *run, bool from_loop)
{
	if (from_loop) {
		kws_show_run(worker, run);
		lock_map_acquire(&run->epoch->queue->lockdep_map);
		lock_map_acquire(&run->lockdep_map);
	}
}

static __always_inline void retract(struct kws_worker *worker, struct kws_run *run, bool from_loop)
{
	if (from_loop) {
		lock_map_release(&run->lockdep_map);
		lock_map_release(&run->epoch->queue->lockdep_map);
		kws_hide_run(worker);
	}
}

/* The owner takes its newest spawn, provided that it is @run's. */
static __always_inline struct kws_task *pop_spawn(struct kws_worker *worker,
						  const struct kws_run *run)
{
	if (kws_deque_size(&worker->ctx.spawns) > 0) {
		struct kws_deque_slot *slot = kws_deque_newest(&worker->ctx.spawns);

		if (slot->tag != run)
			return NULL;
		if (kws_deque_pop(&worker->ctx.spawns))
			return slot->item;
	}
	return unlikely(READ_ONCE(worker->overflow.first)) ? kws_overflow_take(worker, run) : NULL;
}

/* A body that the worker took has returned. */
static __always_inline void check_joins(struct kws_worker *worker, const struct visit *visit,
					const void *fn)
{
	struct kws_forks_mark mark = visit->forks;

	if (unlikely(worker->ctx.newest || worker->unjoined != mark.unjoined ||
		     READ_ONCE(worker->ctx.run->botched)))
		kws_joins_settle(worker, mark, fn);
}

static __always_inline int handler_body(struct kws_ctx *ctx, struct kws_task *task)
{
	((kws_handler_fn)ctx->run->fn)(ctx, ctx->run->job);
	return 0;
}

/* Run a root or a spawn, and then the job's spawns that the worker holds. */
static __always_inline void run_tasks(struct kws_worker *worker, const struct kws_work *work,
				      const struct visit *visit)
{
	struct kws_ctx *ctx = &worker->ctx;
	struct kws_task *task = work->task;
	struct kws_run *run = work->run;
	kws_fn fn = work->kind == KWS_WORK_ROOT ? run->job->body : task->fn;
	int err;

	/* Even if the run has failed already: a body that is not called cannot clean up. */
	if (work->kind == KWS_WORK_ROOT && run->traits & __KWS_HANDLER)
		err = __kws_invoke(ctx, task, handler_body);
	else
		err = __kws_invoke(ctx, task, fn);
	for (;;) {
		check_joins(worker, visit, fn);
		if (unlikely(err))
			kws_run_fail(run, err);
		kws_count(&ctx->tasks);
		ctx->credit++;
		task = pop_spawn(worker, run);
		if (likely(!task))
			return;
		if (should_resched(0))
			cond_resched();
		fn = task->fn;
		err = __kws_invoke(ctx, task, fn);
	}
}

/* The forker cannot change crews until we have finished its task. */
static void join_crew(struct kws_worker *worker, const struct kws_worker *forker)
{
	WRITE_ONCE(worker->crew, forker->crew);
	if (worker->role == KWS_SPARE)
		atomic_inc(&worker->crew->spares);
}

static void leave_crew(struct kws_worker *worker)
{
	if (worker->role == KWS_SPARE)
		atomic_dec(&worker->crew->spares);
	WRITE_ONCE(worker->crew, &worker->own_crew);
}

/* Return: a spawn that the task left behind for its job, or NULL. */
static __always_inline struct kws_task *run_fork(struct kws_worker *worker,
						 const struct kws_work *work, bool from_loop)
{
	bool same_run = worker->ctx.run == work->run;
	kws_fn fn = work->task->fn;
	struct visit visit;
	int result;

	enter(worker, work->run, &visit, from_loop);
	kws_count(&worker->ctx.tasks);
	if (from_loop)
		join_crew(worker, work->forker);
	announce(worker, work->run, from_loop);
	trace_kws_start(worker, work->run, work->task, KWS_WORK_FORK);
	result = __kws_run_checked(&worker->ctx, work->task, fn);
	check_joins(worker, &visit, fn);
	trace_kws_end(worker, work->run);
	retract(worker, work->run, from_loop);
	return_slot(worker, &visit);
	if (from_loop)
		leave_crew(worker);
	/* The forker still holds the job, so this cannot end it. */
	settle(worker, work->run);
	leave(worker, &visit);
	kws_fork_complete(work->forker, work->task, result);
	kws_loan_end(worker);
	kws_racy();
	/* The job may be gone now, unless we hold a spawn of it. */
	return same_run ? NULL : pop_spawn(worker, work->run);
}

/*
 * The worker that started a run stays until its last spawn has ended, if it is the run's caller:
 * a handler's run lies in that worker, and a bound job's callback needs its CPU.
 */
static __always_inline void outstay_spawns(struct kws_worker *worker, struct kws_run *run)
{
	/* As in is_over(). */
	if (likely(!atomic_long_read_acquire(&run->live)))
		return;
	WRITE_ONCE(worker->ctx.run, NULL);
	kws_show_run(worker, run);
	kws_await_spawns(worker, run);
	kws_hide_run(worker);
}

/* @run is over, and the worker that started it has left. */
static noinline void inherit(struct kws_worker *worker, struct kws_run *run)
{
	kfree(worker->run);
	worker->run = run;
}

/* @run is over. Return: the epoch that is still to be left. */
static __always_inline struct kws_epoch *finish(struct kws_worker *worker, struct kws_run *run)
{
	struct kws_epoch *epoch = run->epoch;
	u8 scope = run->scope, tenant = run->tenant;

	/* The callback may free the job, and is no body to nest a run in. */
	WRITE_ONCE(worker->ctx.run, NULL);
	if (run->traits & (__KWS_HANDLER | __KWS_CALLBACK)) {
		kws_show_run(worker, run);
		kws_job_finish_upcall(run, worker->upcall);
		kws_hide_run(worker);
	} else {
		kws_job_finish(run);
	}
	if (unlikely(!run->caller && run != worker->run))
		inherit(worker, run);
	kws_racy();
	if (unlikely(scope & KWS_SCOPE_GATED))
		kws_gate_leave(epoch->queue);
	if (unlikely(tenant))
		kws_tenant_leave(tenant);
	return epoch;
}

/* Return: the epoch that the caller must leave, if it has finished the job. */
static __always_inline struct kws_epoch *execute(struct kws_worker *worker, struct kws_work work,
						 bool from_loop)
{
	struct kws_epoch *epoch = NULL;
	struct visit visit;
	bool stays, over;

	if (work.kind == KWS_WORK_FORK) {
		work.task = run_fork(worker, &work, from_loop);
		if (!work.task)
			return NULL;
		work.kind = KWS_WORK_SPAWN;
	}
	stays = from_loop && work.run->caller == &worker->ctx;
	enter(worker, work.run, &visit, from_loop);
	announce(worker, work.run, from_loop);
	trace_kws_start(worker, work.run, work.task, work.kind);
	run_tasks(worker, &work, &visit);
	trace_kws_end(worker, work.run);
	retract(worker, work.run, from_loop);
	return_slot(worker, &visit);
	over = settle(worker, work.run);
	if (stays)
		outstay_spawns(worker, work.run);
	if (over || stays)
		epoch = finish(worker, work.run);
	else if (from_loop && work.run == worker->run)
		worker->run = NULL;
	leave(worker, &visit);
	return epoch;
}

/* Return: whether the main loop would do nothing but take its station's next job. */
static __always_inline bool may_go_on(const struct kws_worker *worker)
{
	return likely(kws_is_server(worker) && !READ_ONCE(worker->station->nudged) &&
		      !need_resched() && !kws_must_repin(worker) &&
		      kws_rota_busy(&worker->station->rota));
}

static __always_inline void prepare_root(struct kws_worker *worker, struct kws_run *run)
{
	struct kws_queue *queue = run->epoch->queue;

	kws_queue_free_room(queue, run->scope);
	if (unlikely(run->scope & KWS_SCOPE_BOUND)) {
		run->caller = &worker->ctx;
		kws_bind(worker, kws_bound_cpu(kws_near_of(queue, run->job)));
	}
}

/* Run one piece of work from a thread's main loop. Return: as execute(). */
static __always_inline struct kws_epoch *take_turn(struct kws_worker *worker, struct kws_work work)
{
	struct kws_epoch *epoch;

	if (unlikely(worker->charged))
		kws_budget_report(worker->charged);
	kws_count(&worker->starts);
	epoch = execute(worker, work, true);
	kws_set_offering(worker, false);
	return epoch;
}

/*
 * Start @run, and then perhaps more jobs of the worker's station. A flush that waits for one job of
 * an epoch waits for the next too, so a row of them leaves it together.
 */
static noinline void run_jobs(struct kws_worker *worker, struct kws_run *run)
{
	struct kws_epoch *owed = run->epoch;
	struct kws_work work;
	int runs = 0;

	while (kws_root_work(run, &work)) {
		bool over;

		if (unlikely(run->epoch != owed)) {
			kws_epoch_leave(owed, runs);
			owed = run->epoch;
			runs = 0;
		}
		prepare_root(worker, run);
		over = take_turn(worker, work);
		if (unlikely(worker->bound >= 0))
			kws_bind(worker, -1);
		runs += over;
		run = over && may_go_on(worker) ? kws_job_take(worker, worker->station) : NULL;
	}
	if (runs)
		kws_epoch_leave(owed, runs);
}

static noinline void run_stolen(struct kws_worker *worker, const struct kws_work *work)
{
	struct kws_epoch *epoch;

	if (unlikely(worker->role == KWS_SPARE))
		kws_budget_charge(worker, kws_outermost(work->run)->epoch->queue);
	epoch = take_turn(worker, *work);
	if (epoch)
		kws_epoch_leave(epoch, 1);
}

/* Run @work from a thread's main loop. */
void kws_execute(struct kws_worker *worker, const struct kws_work *work)
{
	WRITE_ONCE(worker->busy, true);
	if (work->kind == KWS_WORK_ROOT)
		run_jobs(worker, work->run);
	else
		run_stolen(worker, work);
	if (unlikely(worker->charged))
		kws_budget_discharge(worker);
	WRITE_ONCE(worker->busy, false);
}

/*
 * Run @work while a body of this thread waits. The job cannot end here: it is
 * the waiting body's, or has a caller who finishes it.
 */
noinline void kws_execute_nested(struct kws_worker *worker, const struct kws_work *work)
{
	/* A worker keeps only forks of its current run, and lowers its alert only for that. */
	kws_offer_forks(&worker->ctx);
	kws_alert(worker);
	WARN_ON_ONCE(execute(worker, *work, false));
	kws_alert(worker);
}

int __kws_overflow(struct kws_ctx *ctx)
{
	kws_run_fail(ctx->run, -EOVERFLOW);
	return READ_ONCE(ctx->run->error);
}
EXPORT_SYMBOL_GPL(__kws_overflow);

/* The slow side of __kws_run_checked(). Return: the error that keeps the body from running. */
int __kws_check(struct kws_ctx *ctx)
{
	cond_resched();
	return __kws_stack_pointer() < ctx->stack_limit ? __kws_overflow(ctx) : kws_error(ctx);
}
EXPORT_SYMBOL_GPL(__kws_check);

int __kws_outer_error(struct kws_run *run)
{
	const struct kws_run *in;

	for (in = run; in->outer && !(in->scope & KWS_SCOPE_NOCANCEL); in = in->outer) {
		if (READ_ONCE(in->outer->error)) {
			kws_run_fail(run, -ECANCELED);
			break;
		}
	}
	return READ_ONCE(run->error);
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
	kws_run_fail(ctx->run, error);
}
EXPORT_SYMBOL_GPL(kws_fail);
