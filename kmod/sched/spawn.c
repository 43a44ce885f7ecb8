// SPDX-License-Identifier: GPL-2.0
/*
 * Spawned tasks wait in their worker's second deque. When that is full, its
 * older half moves to an overflow list, so the owner still works newest first
 * and a depth-first walk stays depth-first.
 */
#include <linux/export.h>

#include "sched.h"

/* Put the tasks of @newer, which is not empty, in front of @chain's. */
static void prepend(struct kws_chain *chain, const struct kws_chain *newer)
{
	newer->last->next = chain->first;
	if (!chain->first)
		chain->last = newer->last;
	WRITE_ONCE(chain->first, newer->first);
}

static struct kws_task *take_oldest(struct kws_deque *deque, const struct kws_run *run)
{
	struct kws_deque_view view;

	if (kws_deque_peek(deque, &view) && (!run || view.tag == run) &&
	    kws_deque_take(deque, &view))
		return view.item;
	return NULL;
}

struct kws_task *kws_overflow_take(struct kws_worker *worker, const struct kws_run *run)
{
	struct kws_task *task = NULL;

	if (!READ_ONCE(worker->overflow.first))
		return NULL;
	raw_spin_lock(&worker->lock);
	if (worker->overflow.first && (!run || worker->overflow.first->run == run)) {
		task = worker->overflow.first;
		WRITE_ONCE(worker->overflow.first, task->next);
	}
	raw_spin_unlock(&worker->lock);
	return task;
}

/* The owner moves the older half of its full deque to its overflow list. */
static void spill(struct kws_worker *worker)
{
	struct kws_chain older = {};
	struct kws_task *task;

	while (kws_deque_size(&worker->ctx.spawns) > KWS_DEQUE_SLOTS / 2) {
		task = take_oldest(&worker->ctx.spawns, NULL);
		if (task)
			prepend(&older, &(struct kws_chain) { task, task });
	}
	/* REUSE: pairs with thieves' CASes, if it was they who made the room. */
	smp_mb();
	if (!older.first)
		return;
	raw_spin_lock(&worker->lock);
	prepend(&worker->overflow, &older);
	raw_spin_unlock(&worker->lock);
}

/* The slow side of __kws_spawn(): the deque was empty, or is full. */
void __kws_spawned(struct kws_ctx *ctx, long older)
{
	struct kws_worker *worker = kws_worker_of(ctx);

	if (older > 0)
		spill(worker);
	kws_set_offering(worker, true);
	/* Also after a spill, for those tasks were out of sight for a moment. */
	kws_notify(worker->station, true);
}
EXPORT_SYMBOL_GPL(__kws_spawned);

struct kws_task *kws_spawn_steal(struct kws_worker *victim, const struct kws_run *run)
{
	return take_oldest(&victim->ctx.spawns, run) ?: kws_overflow_take(victim, run);
}
