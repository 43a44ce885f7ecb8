/* SPDX-License-Identifier: GPL-2.0 */
/* Taking spawns out again; <kws/task.h> puts them in. */
#ifndef KWS_CORE_SPAWN_H
#define KWS_CORE_SPAWN_H

#include "worker.h"

/* spawn.c */
struct kws_task *kws_overflow_take(struct kws_worker *worker, const struct kws_job *job);
struct kws_task *kws_spawn_steal(struct kws_worker *victim, const struct kws_job *job);
struct kws_chain kws_spawn_unload(struct kws_worker *worker);
void kws_spawn_load(struct kws_worker *worker, const struct kws_chain *chain);

/* shelf.c */
void kws_shelve(struct kws_worker *worker);
bool kws_unshelve(struct kws_worker *worker, struct kws_work *work);
bool kws_unshelve_one(struct kws_pool *pool, struct kws_job *job, struct kws_work *work);

static inline bool kws_has_spawns(const struct kws_worker *worker)
{
	return kws_deque_size(&worker->ctx.spawns) > 0 || READ_ONCE(worker->overflow.first);
}

/* Put the tasks of @newer, which is not empty, in front of @chain's. */
static inline void kws_chain_prepend(struct kws_chain *chain, const struct kws_chain *newer)
{
	newer->last->next = chain->first;
	if (!chain->first)
		chain->last = newer->last;
	WRITE_ONCE(chain->first, newer->first);
}

static inline struct kws_task *kws_chain_pop(struct kws_chain *chain)
{
	struct kws_task *task = chain->first;

	if (task)
		WRITE_ONCE(chain->first, task->next);
	return task;
}

/* Return: whether there is a @task, which is a spawn and is now described by @work. */
static inline bool kws_spawn_work(struct kws_task *task, struct kws_work *work)
{
	if (task)
		*work = (struct kws_work) { KWS_WORK_SPAWN, task->job, task };
	return task;
}

/* The owner takes its newest spawn, provided that it is @job's. */
static __always_inline struct kws_task *kws_spawn_pop(struct kws_worker *worker,
						      const struct kws_job *job)
{
	struct kws_deque_slot *slot = kws_deque_newest(&worker->ctx.spawns);

	if (kws_deque_size(&worker->ctx.spawns) > 0) {
		if (slot->tag != job)
			return NULL;
		if (kws_deque_pop(&worker->ctx.spawns))
			return slot->item;
	}
	return READ_ONCE(worker->overflow.first) ? kws_overflow_take(worker, job) : NULL;
}

#endif
