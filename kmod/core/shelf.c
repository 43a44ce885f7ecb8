// SPDX-License-Identifier: GPL-2.0
/*
 * A worker that breaks off a job to let others in puts the job's spawns on the
 * pool's shelf. Left in its deque they would be buried under the next job, and
 * might starve there, or be out of reach of a thread that holds a lock and waits
 * for them. So a worker in its main loop never holds a spawn.
 */
#include "spawn.h"

/* Shelve all of @worker's spawns, which are all of the job that it is in. */
void kws_shelve(struct kws_worker *worker)
{
	struct kws_chain chain = kws_spawn_unload(worker);
	struct kws_job *job = worker->ctx.job;
	struct kws_pool *pool = worker->pool;

	if (!chain.first)
		return;
	kws_racy();
	raw_spin_lock(&pool->shelf_lock);
	if (!job->shelved.first) {
		list_add_tail(&job->shelf_link, &pool->shelf);
		WRITE_ONCE(pool->nr_shelved, pool->nr_shelved + 1);
	}
	kws_chain_prepend(&job->shelved, &chain);
	raw_spin_unlock(&pool->shelf_lock);

	/* The caller's credit keeps the job alive. */
	if (job->runner)
		rcuwait_wake_up(&kws_worker_of(job->runner)->wait);
	kws_notify(worker->station, true);
}

static struct kws_task *take_locked(struct kws_pool *pool, struct kws_job *job,
				    struct kws_chain *rest)
{
	struct kws_task *task = kws_chain_pop(&job->shelved);

	if (task && rest) {
		*rest = job->shelved;
		WRITE_ONCE(job->shelved.first, NULL);
	}
	if (task && !job->shelved.first) {
		list_del(&job->shelf_link);
		WRITE_ONCE(pool->nr_shelved, pool->nr_shelved - 1);
	}
	return task;
}

/* For a worker in its main loop: take over all the spawns of the job shelved longest. */
bool kws_unshelve(struct kws_worker *worker, struct kws_work *work)
{
	struct kws_pool *pool = worker->pool;
	struct kws_task *task = NULL;
	struct kws_chain rest = {};

	if (!READ_ONCE(pool->nr_shelved))
		return false;
	raw_spin_lock(&pool->shelf_lock);
	if (pool->nr_shelved)
		task = take_locked(pool, list_first_entry(&pool->shelf, struct kws_job, shelf_link),
				   &rest);
	raw_spin_unlock(&pool->shelf_lock);
	kws_racy();
	kws_spawn_load(worker, &rest);
	return kws_spawn_work(task, work);
}

/* For the runner of @job, whose deque may hold an outer job's spawns: take just one. */
bool kws_unshelve_one(struct kws_pool *pool, struct kws_job *job, struct kws_work *work)
{
	struct kws_task *task;

	if (!READ_ONCE(job->shelved.first))
		return false;
	raw_spin_lock(&pool->shelf_lock);
	task = take_locked(pool, job, NULL);
	raw_spin_unlock(&pool->shelf_lock);
	return kws_spawn_work(task, work);
}
