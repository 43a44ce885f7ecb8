// SPDX-License-Identifier: GPL-2.0
/*
 * Offering forks to thieves.
 *
 * A fork only links its task into the worker's own list, and a join unlinks it. Each then tests
 * ctx->alert, and comes here if that is raised. It stays raised while the worker's deque holds
 * fewer than KWS_FORKS_ON_OFFER tasks, and the worker answers by moving its whole list there.
 *
 *       deque                          list
 *     [ oldest | ... ]   older <- ... <- ctx->newest
 *
 * A worker that neither forks nor joins does not answer, so a thief may seize its list. The thief
 * raises the alert, bars the worker from lowering it, and makes sure that the worker runs a
 * barrier. From then on the worker takes its lock after each change to its list. So the list that
 * the thief reads under that lock is made of live tasks, and whatever one change it misses, the
 * worker can tell from worker->seized. The thief does not hold the lock while it waits for the
 * barrier, for a body may fork with interrupts off.
 *
 * Barrier partners:
 * SEIZE    the barrier that the thief forces; the compiler barrier in a fork or a join. The thief
 *          sees the change to the list, or the worker sees the alert.
 * LINK     a fork's release of ctx->newest; the thief's acquire. It sees the task's fields.
 * CALM     the barrier after the alert is lowered; the CAS of a steal, or of a run's first error.
 *          The worker sees the reason to raise it again, or the other thread raises it afterwards.
 */
#include <linux/export.h>

#include "sched.h"

/* A worker that is about to fork or join answers within this time. An interrupt costs more. */
#define ANSWER_NS	1000

void kws_poke_watchers(struct kws_worker *worker)
{
	struct kws_worker *watcher;

	raw_spin_lock(&worker->lock);
	hlist_for_each_entry(watcher, &worker->watchers, watching) {
		/* Say so now, or its station would look idle and be given a spare. */
		kws_set_state(watcher, KWS_AWAKE);
		WRITE_ONCE(watcher->poked, true);
		rcuwait_wake_up(&watcher->wait);
	}
	raw_spin_unlock(&worker->lock);
}

/* Move @newest and all older unseized tasks to the deque. Return: whether that was empty. */
static bool offer(struct kws_worker *worker, struct kws_task *newest)
{
	struct kws_task *task, *next, *oldest = NULL;
	bool was_empty = false;

	lockdep_assert_held(&worker->lock);
	/* A join may be reading the first link. It then finds its task seized, and ignores that. */
	for (task = newest; task != worker->seized; task = next) {
		next = task->link;
		WRITE_ONCE(task->link, oldest);
		oldest = task;
	}
	for (task = oldest; task; task = next) {
		bool room = kws_deque_has_room(&worker->forks);

		next = task->link;
		worker->unjoined++;
		/* Forking a task again without a join makes a circle. The count will show that. */
		if (unlikely((unsigned long)next & 1))
			break;
		WRITE_ONCE(task->state, room ? KWS_FORK_QUEUED : KWS_FORK_UNQUEUED);
		if (room)
			was_empty |= kws_deque_push(&worker->forks, task, worker->ctx.run) <= 0;
	}
	return was_empty;
}

static bool needs_alert(const struct kws_worker *worker)
{
	/* A fork may not sleep, so it leaves rescheduling to the next join. */
	return kws_offers_few(worker) || READ_ONCE(worker->ctx.run->error) || need_resched();
}

static void calm_down(struct kws_worker *worker)
{
	struct kws_run *run = worker->ctx.run;

	lockdep_assert_held(&worker->lock);
	if (worker->demanded || needs_alert(worker))
		return;
	if (!READ_ONCE(run->unchecked))
		WRITE_ONCE(run->unchecked, true);
	kws_racy();
	/* CALM: pairs with the CASes in kws_deque_take() and kws_run_fail(). */
	smp_store_mb(worker->ctx.alert, worker->ctx.stack_limit);
	if (needs_alert(worker))
		kws_alert(worker);
}

/* The worker's deque has stopped being empty. */
static void advertise(struct kws_worker *worker)
{
	kws_set_offering(worker, true);
	kws_racy();
	/* Pairs with the smp_mb() in sleep(): we see the watcher, or it sees our task. */
	smp_mb();
	if (!hlist_empty(&worker->watchers))
		kws_poke_watchers(worker);
	kws_notify(worker->station, true);
}

static void empty_list(struct kws_worker *worker)
{
	/* Pairs with the acquires in kws_keeps_forks(), whose callers go on to the deque. */
	smp_store_release(&worker->ctx.newest, NULL);
	WRITE_ONCE(worker->seized, NULL);
}

/*
 * Offer all of the caller's forks, but for @joined, which it has unlinked. Since the tick raises
 * the alert too, those are never more than it could make between two ticks.
 *
 * Return: whether a thief had seized @joined.
 */
bool kws_answer_alert(struct kws_worker *worker, const struct kws_task *joined)
{
	bool seized, is_news;

	kws_racy();
	raw_spin_lock(&worker->lock);
	seized = joined && worker->seized == joined;
	/* What a thief has offered may not have been advertised either. */
	is_news = (!seized && offer(worker, worker->ctx.newest)) || worker->seized;
	empty_list(worker);
	calm_down(worker);
	raw_spin_unlock(&worker->lock);
	if (is_news)
		advertise(worker);
	return seized;
}

/* The slow side of kws_fork(). */
void __kws_forked(struct kws_ctx *ctx)
{
	kws_answer_alert(kws_worker_of(ctx), NULL);
}
EXPORT_SYMBOL_GPL(__kws_forked);

/* Forget the caller's list, without touching its tasks. */
void kws_drop_kept_forks(struct kws_worker *worker)
{
	raw_spin_lock(&worker->lock);
	empty_list(worker);
	raw_spin_unlock(&worker->lock);
}

/* Return: whether @victim has forks, all in its list, and of @run unless that is NULL. */
static bool withholds(const struct kws_worker *victim, const struct kws_run *run)
{
	return kws_keeps_forks(victim) && kws_deque_size(&victim->forks) <= 0 &&
	       (!run || READ_ONCE(victim->ctx.run) == run);
}

static void seize(struct kws_worker *victim)
{
	/* LINK: pairs with the release in kws_fork(). */
	struct kws_task *newest = smp_load_acquire(&victim->ctx.newest);

	kws_racy();
	offer(victim, newest);
	/* Pairs with the acquires in kws_keeps_forks(), whose callers go on to the deque. */
	smp_store_release(&victim->seized, newest);
}

/* One thief at a time does this. The others move on, and are poked if they have gone to sleep. */
static void insist(struct kws_worker *victim, const struct kws_run *run)
{
	bool first, interrupted, watched;

	raw_spin_lock(&victim->lock);
	first = !victim->demanded && withholds(victim, run);
	if (first) {
		victim->demanded = true;
		kws_alert(victim);
	}
	raw_spin_unlock(&victim->lock);
	if (!first)
		return;

	kws_racy();
	interrupted = kws_force_barrier(victim);
	raw_spin_lock(&victim->lock);
	if (withholds(victim, NULL))
		seize(victim);
	victim->demanded = false;
	if (interrupted)
		kws_count(&victim->interrupts);
	watched = !hlist_empty(&victim->watchers);
	raw_spin_unlock(&victim->lock);
	if (watched)
		kws_poke_watchers(victim);
}

/* If @victim withholds forks of @run, or of any if that is NULL, get them offered. May spin. */
void kws_demand_forks(struct kws_worker *victim, const struct kws_run *run)
{
	struct kws_spin spin;

	if (!withholds(victim, run))
		return;
	kws_spin_start(&spin, kws_may_be_running(victim) ? ANSWER_NS : 0);
	while (kws_spin_more(&spin))
		if (!withholds(victim, run))
			return;
	preempt_disable();
	insist(victim, run);
	preempt_enable();
}
