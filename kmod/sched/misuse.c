// SPDX-License-Identifier: GPL-2.0
/*
 * Missing and misordered joins, on any kernel. A join compares its task with the worker's newest
 * fork, and a worker looks for unjoined forks when a body that it took has returned.
 *
 * The run is then botched: it fails, and each of its threads takes its remaining forks away from
 * the thieves and waits for those that are gone. The tasks' memory may be dead, so this touches
 * none but that of the join in hand, and finds the thieves by their own lists of loans. What a
 * thief has already done to such memory stays done.
 */
#define pr_fmt(fmt) "kws: " fmt

#include <linux/rcupdate.h>

#include "compat.h"
#include "sched.h"

/* @thief has just stolen the fork @work, and has preemption off. */
void kws_loan_begin(struct kws_worker *thief, struct kws_work *work)
{
	raw_spin_lock(&thief->lock);
	work->older = thief->loans;
	thief->loans = work;
	raw_spin_unlock(&thief->lock);
}

void kws_loan_end(struct kws_worker *thief)
{
	raw_spin_lock(&thief->lock);
	thief->loans = thief->loans->older;
	raw_spin_unlock(&thief->lock);
}

/* Fail the caller's run, because @fn @did something. */
void kws_botch(struct kws_ctx *ctx, const void *fn, const char *did)
{
	struct kws_run *run = ctx->run;

	kws_run_fail(run, -EPROTO);
	if (READ_ONCE(run->botched))
		return;
	WRITE_ONCE(run->botched, true);
	pr_err_ratelimited("%ps %s, in job %ps of queue \"%s\"\n", fn, did, run->fn,
			   run->epoch->queue->label);
}

/* Return: whether @task was among them. */
static bool drop_forks(struct kws_worker *worker, const struct kws_task *task)
{
	struct kws_deque *forks = &worker->forks;
	bool found = false;

	kws_drop_kept_forks(worker);
	kws_alert(worker);
	while (kws_deque_size(forks) > 0 && kws_deque_newest(forks)->tag == worker->ctx.run) {
		const void *item = kws_deque_newest(forks)->item;

		found |= kws_deque_pop(forks) && item == task;
	}
	return found;
}

/* Return: whether a thief has @forker's @task; or if that is NULL, any of its forks from @index. */
static bool is_lent(struct kws_worker *forker, const struct kws_task *task, unsigned long index)
{
	const struct kws_work *loan = NULL;
	struct kws_worker *thief;
	unsigned int cursor = 0;

	while (!loan && (thief = kws_pool_next_worker(forker->pool, &cursor))) {
		raw_spin_lock(&thief->lock);
		for (loan = thief->loans; loan; loan = loan->older)
			if (loan->forker == forker &&
			    (task ? loan->task == task : (long)(loan->index - index) >= 0))
				break;
		raw_spin_unlock(&thief->lock);
	}
	return loan;
}

/* None of those is in the deque any more. */
static void await_thieves(struct kws_worker *forker, const struct kws_task *task,
			  unsigned long index)
{
	unsigned long top = READ_ONCE(forker->forks.top);

	/* For a thief that has taken one, and is about to list it. */
	if (top != forker->top_listed)
		synchronize_rcu();
	forker->top_listed = top;
	while (is_lent(forker, task, index))
		schedule_timeout_uninterruptible(1);
}

/* The join of @task, called from @joiner, has no fork to match; or its run is botched already. */
void kws_join_astray(struct kws_worker *worker, struct kws_task *task, const void *joiner)
{
	kws_botch(&worker->ctx, joiner, "joined a task out of order, or after a missing join");
	if (!drop_forks(worker, task) && READ_ONCE(task->state) != KWS_FORK_UNQUEUED)
		await_thieves(worker, task, 0);
	task->result = READ_ONCE(worker->ctx.run->error);
}

static noinline void settle(struct kws_worker *worker, struct kws_forks_mark mark, const void *fn)
{
	drop_forks(worker, NULL);
	worker->unjoined = mark.unjoined;
	kws_botch(&worker->ctx, fn, "returned with a fork that was not joined");
	if ((long)(READ_ONCE(worker->forks.top) - mark.bottom) > 0)
		await_thieves(worker, NULL, mark.bottom);
}

/* The body @fn has returned with other forks than at @mark, or in a run that is botched. */
noinline void kws_joins_settle(struct kws_worker *worker, struct kws_forks_mark mark,
			       const void *fn)
{
	/* A thief may be writing to what was @fn's frame. Keep our own frames below that. */
	char gap[512] kws_uninitialized;

	barrier_data(gap);
	settle(worker, mark, fn);
	barrier_data(gap);
}
