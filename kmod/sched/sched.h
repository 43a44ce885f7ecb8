/* SPDX-License-Identifier: GPL-2.0 */
/* The sched layer runs bodies: it has the workers' main loop, stealing, joins and spawns. */
#ifndef KWS_SCHED_SCHED_H
#define KWS_SCHED_SCHED_H

#include <linux/sched/task_stack.h>

#include "job/job.h"

/* What kws's own frames may take between a waiting body and one that it helps with. */
#define KWS_NEST_COST ((long)THREAD_SIZE / 32)
/* For the frames between a check and the body, and between a root and its spawns. */
#define KWS_STACK_MARGIN (THREAD_SIZE / 64)

/* More would put locks and barriers into more forks; fewer would have thieves interrupt more. */
#define KWS_FORKS_ON_OFFER 2

/* An offered fork's state is one of these, or its thief's address plus one. A link is even. */
#define KWS_FORK_QUEUED		1UL	/* in the deque, or stolen an instant ago */
#define KWS_FORK_UNQUEUED	3UL	/* the deque was full: it runs at its join */
#define KWS_FORK_DONE		5UL	/* its thief has finished with it */

/* Something that a worker has taken, and must now run. */
struct kws_work {
	enum kws_work_kind kind;
	struct kws_run *run;
	struct kws_task *task;
	/* Only for a fork. These are constant while it is in its thief's list of loans. */
	struct kws_worker *forker;
	unsigned long index;		/* in the forker's deque */
	const struct kws_work *older;	/* the loan before it */
};

/* Return: whether there is a @run, whose root is now described by @work. */
static inline bool kws_root_work(struct kws_run *run, struct kws_work *work)
{
	if (run)
		*work = (struct kws_work) { KWS_WORK_ROOT, run, &run->job->task };
	return run;
}

static __always_inline bool kws_take_job(struct kws_worker *worker, struct kws_station *from,
					 struct kws_work *work)
{
	return (from == worker->station ? kws_rota_busy(&from->rota) : kws_station_shares(from)) &&
	       kws_root_work(kws_job_take(worker, from), work);
}

/* Return: the run that @run is nested in, however deeply; or else @run. The caller holds it. */
static __always_inline struct kws_run *kws_outermost(struct kws_run *run)
{
	while (unlikely(run->outer))
		run = run->outer;
	return run;
}

/* Show other threads what @worker works on. It calls kws_hide_run() while it still holds @run. */
static __always_inline void kws_show_run(struct kws_worker *worker, struct kws_run *run)
{
	struct kws_account *account;

	run = kws_outermost(run);
	account = &run->epoch->queue->account;
	WRITE_ONCE(worker->root, run);
	WRITE_ONCE(worker->fn, run->fn);
	/* Pairs with the acquires in the observe layer. */
	smp_store_release(&worker->account, account);
	if (unlikely(READ_ONCE(worker->payer) != account))
		kws_usage_switch(worker, account);
}

static __always_inline void kws_hide_run(struct kws_worker *worker)
{
	WRITE_ONCE(worker->account, NULL);
}

static __always_inline bool kws_offers_few(const struct kws_worker *worker)
{
	return kws_deque_size(&worker->forks) < KWS_FORKS_ON_OFFER;
}

static __always_inline bool kws_has_forks(const struct kws_worker *worker)
{
	return kws_keeps_forks(worker) || kws_deque_size(&worker->forks) > 0;
}

/* How a worker's forks stood when it took some work. It kept none then. */
struct kws_forks_mark {
	unsigned long bottom;
	unsigned long unjoined;
};

/* Return: the lowest address at which a body may start on this thread's stack. */
static inline unsigned long kws_stack_limit(void)
{
	return (unsigned long)end_of_stack(current) + KWS_STACK_RESERVE + KWS_STACK_MARGIN;
}

/* Stack to spare if the caller were to start a body with the full budget. May be negative. */
static __always_inline long kws_stack_slack(unsigned long stack_limit)
{
	return (long)(__kws_stack_pointer() - stack_limit - KWS_STACK_BUDGET) - KWS_NEST_COST;
}

/* Let @seats threads, or for a negative number that many fewer, into the caller's tree of forks. */
static inline void kws_crew_add_seats(struct kws_ctx *ctx, int seats)
{
	if (seats)
		atomic_add(seats, &kws_worker_of(ctx)->crew->seats);
}

/* worker.c */
int kws_thread_main(void *worker);

/* current.c */
struct kws_worker *kws_current_worker(void);

/* misuse.c */
void kws_loan_begin(struct kws_worker *thief, struct kws_work *work);
void kws_loan_end(struct kws_worker *thief);
void kws_botch(struct kws_ctx *ctx, const void *fn, const char *did);
void kws_join_astray(struct kws_worker *worker, struct kws_task *task, const void *joiner);
void kws_joins_settle(struct kws_worker *worker, struct kws_forks_mark mark, const void *fn);

/* park.c */
bool kws_park(struct kws_worker *worker);

/* execute.c */
void kws_execute(struct kws_worker *worker, const struct kws_work *work);
void kws_execute_nested(struct kws_worker *worker, const struct kws_work *work);

/* join.c */
void kws_fork_stolen(struct kws_worker *thief, struct kws_task *task);
void kws_fork_complete(struct kws_worker *forker, struct kws_task *task, int result);
void kws_await_spawns(struct kws_worker *worker, struct kws_run *run);

/* steal.c */
#define KWS_STEAL_JOBS		BIT(0)
#define KWS_STEAL_SPAWNS	BIT(1)
#define KWS_STEAL_FORKS		BIT(2)
#define KWS_STEAL_ANY		(KWS_STEAL_JOBS | KWS_STEAL_SPAWNS | KWS_STEAL_FORKS)
bool kws_steal(struct kws_worker *thief, unsigned int kinds, const struct kws_run *run,
	       struct kws_work *work);
bool kws_steal_batch(struct kws_worker *thief, struct kws_work *work);
bool kws_steal_overdue(struct kws_worker *thief, struct kws_work *work);
bool kws_steal_fork(struct kws_worker *thief, struct kws_worker *victim,
		    const struct kws_deque_view *view, struct kws_work *work);
bool kws_hunt(struct kws_ctx *ctx, bool (*steal)(unsigned int station, void *arg), void *arg);

/* spawn.c */
struct kws_task *kws_overflow_take(struct kws_worker *worker, const struct kws_run *run);
struct kws_task *kws_spawn_steal(struct kws_worker *victim, const struct kws_run *run);

/* slot.c */
void kws_slot_release(struct kws_ctx *ctx);

/* interrupt.c */
bool kws_may_be_running(const struct kws_worker *worker);
bool kws_force_barrier(struct kws_worker *worker);

/* offer.c */
void kws_poke_watchers(struct kws_worker *worker);
bool kws_answer_alert(struct kws_worker *worker, const struct kws_task *joined);
void kws_drop_kept_forks(struct kws_worker *worker);
void kws_demand_forks(struct kws_worker *victim, const struct kws_run *run);

/* Offer all of the caller's forks now. */
static __always_inline void kws_offer_forks(struct kws_ctx *ctx)
{
	if (ctx->newest)
		__kws_forked(ctx);
}

#endif
