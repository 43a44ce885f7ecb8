// SPDX-License-Identifier: GPL-2.0
/*
 * Spawned tasks wait in their worker's second deque. When that is full, its
 * older half moves to an overflow list, so the owner still works newest first
 * and a depth-first walk stays depth-first.
 */
#include <linux/export.h>

#include "spawn.h"

static struct kws_task *take_oldest(struct kws_deque *deque, const struct kws_job *job)
{
	struct kws_deque_view view;

	if (kws_deque_peek(deque, &view) && (!job || view.tag == job) &&
	    kws_deque_take(deque, &view))
		return view.item;
	return NULL;
}

struct kws_task *kws_overflow_take(struct kws_worker *worker, const struct kws_job *job)
{
	struct kws_task *task = NULL;

	if (!READ_ONCE(worker->overflow.first))
		return NULL;
	raw_spin_lock(&worker->lock);
	if (worker->overflow.first && (!job || worker->overflow.first->job == job))
		task = kws_chain_pop(&worker->overflow);
	raw_spin_unlock(&worker->lock);
	return task;
}

/* Put @chain in front of the owner's overflow list. */
void kws_spawn_load(struct kws_worker *worker, const struct kws_chain *chain)
{
	if (!chain->first)
		return;
	raw_spin_lock(&worker->lock);
	kws_chain_prepend(&worker->overflow, chain);
	raw_spin_unlock(&worker->lock);
	/* They were out of sight for a moment. */
	kws_notify(worker->station, true);
}

/* The owner takes its oldest spawns out of the deque, until at most @keep are left. */
static struct kws_chain take_older(struct kws_worker *worker, long keep)
{
	struct kws_chain chain = {};
	struct kws_task *task;

	while (kws_deque_size(&worker->ctx.spawns) > keep) {
		task = take_oldest(&worker->ctx.spawns, NULL);
		if (task)
			kws_chain_prepend(&chain, &(struct kws_chain) { task, task });
	}
	return chain;
}

/* The owner gives up all its spawns. */
struct kws_chain kws_spawn_unload(struct kws_worker *worker)
{
	struct kws_chain newer = take_older(worker, 0), all;

	raw_spin_lock(&worker->lock);
	all = worker->overflow;
	WRITE_ONCE(worker->overflow.first, NULL);
	raw_spin_unlock(&worker->lock);
	if (newer.first)
		kws_chain_prepend(&all, &newer);
	return all;
}

/* The slow side of __kws_spawn(): the deque was empty, or is full. */
void __kws_spawned(struct kws_ctx *ctx, long older)
{
	struct kws_worker *worker = kws_worker_of(ctx);
	struct kws_chain spilt;

	if (older <= 0) {
		kws_notify(worker->station, true);
		return;
	}
	spilt = take_older(worker, KWS_DEQUE_SLOTS / 2);
	/* REUSE: pairs with thieves' CASes, if it was they who made the room. */
	smp_mb();
	kws_spawn_load(worker, &spilt);
}
EXPORT_SYMBOL_GPL(__kws_spawned);

struct kws_task *kws_spawn_steal(struct kws_worker *victim, const struct kws_job *job)
{
	return take_oldest(&victim->ctx.spawns, job) ?: kws_overflow_take(victim, job);
}
