// SPDX-License-Identifier: GPL-2.0
/* Workers' memory and threads. */
#include <linux/kthread.h>
#include <linux/random.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "pool.h"

/* The worker is vacant. */
struct kws_worker *kws_worker_alloc(struct kws_station *station, unsigned int id)
{
	struct kws_pool *pool = station->pool;
	int node = cpu_to_node(station->cpu);
	struct kws_worker *worker;

	worker = kvzalloc_node(sizeof(*worker), GFP_KERNEL, node);
	if (!worker)
		return NULL;
	worker->pool = pool;
	worker->station = station;
	worker->id = id;
	worker->borrows_slots = id >= 2 * pool->capacity || pool->annex;
	worker->ctx.slot = worker->borrows_slots ? __KWS_NO_SLOT : id;
	kws_alert(worker);
	worker->crew = &worker->own_crew;
	worker->bound = -1;
	prandom_seed_state(&worker->random, get_random_u64());
	rcuwait_init(&worker->wait);
	raw_spin_lock_init(&worker->lock);
	worker->stolen_from = kcalloc_node(pool->capacity, sizeof(long), GFP_KERNEL, node);
	worker->upcall = kws_upcall_get(node);
	if (!worker->stolen_from || !worker->upcall ||
	    !zalloc_cpumask_var_node(&worker->scratch, GFP_KERNEL, node) ||
	    xa_insert(&pool->workers, id, worker, GFP_KERNEL)) {
		kws_worker_free(worker);
		return NULL;
	}
	WRITE_ONCE(pool->nr_workers, max(pool->nr_workers, id + 1));
	return worker;
}

/* No thread but ours knows @worker, which may be NULL. */
void kws_worker_free(struct kws_worker *worker)
{
	if (!worker)
		return;
	xa_erase(&worker->pool->workers, worker->id);
	free_cpumask_var(worker->scratch);
	kws_upcall_put(worker->upcall);
	kfree(worker->run);
	kfree(worker->stolen_from);
	kvfree(worker);
}

/* Give a vacant worker a thread, which starts when it is first woken. */
int kws_thread_create(struct kws_worker *worker, enum kws_role role, const char *name)
{
	unsigned int cpu = worker->station->cpu;
	struct kws_pool *pool = worker->pool;
	struct task_struct *task;

	lockdep_assert_held(&pool->mutex);
	if (role == KWS_RESCUER)
		task = kthread_create(kws_thread_main, worker, "kws-rescue/%s", name);
	else
		task = kthread_create_on_node(kws_thread_main, worker, cpu_to_node(cpu),
					      "kws/%s/%u%s", name, cpu,
					      role == KWS_SPARE ? "+" : "");
	if (IS_ERR(task))
		return PTR_ERR(task);
	/* This bars user space from moving it. The thread pins itself anyway. */
	kthread_bind(task, cpu);
	set_user_nice(task, pool->nice);
	WRITE_ONCE(worker->task, task);
	WRITE_ONCE(worker->role, role);
	WRITE_ONCE(worker->retired, false);
	worker->haunt = NULL;
	worker->affinity = pool->affinity - 1;
	return 0;
}

void kws_thread_stop(struct kws_worker *worker)
{
	struct task_struct *task = worker->task;

	/* First, so that no thief finds a thread that is gone: see sched/interrupt.c. */
	WRITE_ONCE(worker->task, NULL);
	if (task)
		kthread_stop(task);
}

/* Return: @worker's thread, unless that is a guest or has retired; else NULL. */
static struct task_struct *own_thread(const struct kws_worker *worker)
{
	lockdep_assert_held(&worker->pool->mutex);
	return worker->role == KWS_GUEST || READ_ONCE(worker->retired) ? NULL : worker->task;
}

void kws_pool_set_nice(struct kws_pool *pool, int nice)
{
	struct kws_worker *worker;
	struct task_struct *task;
	unsigned long id;

	WRITE_ONCE(pool->nice, nice);
	xa_for_each(&pool->workers, id, worker) {
		task = own_thread(worker);
		if (task)
			set_user_nice(task, nice);
	}
}

/* Moving a thread can mean waiting until it gets its CPU, so the mutex is dropped meanwhile. */
static void move_threads(struct kws_pool *pool, bool only_loose)
{
	struct kws_worker *worker;
	struct task_struct *task;
	cpumask_var_t scratch;
	unsigned long id;

	if (!zalloc_cpumask_var(&scratch, GFP_KERNEL | __GFP_NOFAIL))
		return;
	mutex_lock(&pool->mutex);
	xa_for_each(&pool->workers, id, worker) {
		task = pool->dying ? NULL : own_thread(worker);
		if (!task || (only_loose && !READ_ONCE(worker->loose)))
			continue;
		get_task_struct(task);
		mutex_unlock(&pool->mutex);
		kws_set_affinity(worker, task, scratch);
		put_task_struct(task);
		mutex_lock(&pool->mutex);
	}
	mutex_unlock(&pool->mutex);
	free_cpumask_var(scratch);
}

/* The pool has lost a CPU. A body may run for long, so do not leave it to the workers. */
void kws_pool_move_threads(struct kws_pool *pool)
{
	move_threads(pool, false);
}

void kws_float_work(struct work_struct *work)
{
	move_threads(container_of(work, struct kws_pool, float_work), true);
}

/* Add a spare or a rescuer to @station. The caller keeps within its limit, so an id is free. */
struct kws_worker *kws_extra_create(struct kws_station *station, enum kws_role role,
				    const char *name)
{
	struct kws_pool *pool = station->pool;
	struct kws_worker *worker;
	unsigned int id;
	int err;

	id = find_next_zero_bit(pool->taken_ids, pool->max_workers, 2 * pool->capacity);
	worker = xa_load(&pool->workers, id) ?: kws_worker_alloc(station, id);
	if (!worker)
		return ERR_PTR(-ENOMEM);
	WRITE_ONCE(worker->station, station);
	err = kws_thread_create(worker, role, name);
	if (err)
		return ERR_PTR(err);
	assign_bit(id, pool->taken_ids, true);
	list_add(&worker->extra_link, &station->extras);
	return worker;
}

/*
 * @worker has no work, and is not parked. Drops the pool's mutex while it waits
 * for the thread, since hotplug needs that.
 */
void kws_extra_destroy(struct kws_worker *worker)
{
	struct task_struct *task = worker->task;

	/* First, so that own_thread() gives out no thread that may be gone. */
	WRITE_ONCE(worker->task, NULL);
	mutex_unlock(&worker->pool->mutex);
	kthread_stop(task);
	mutex_lock(&worker->pool->mutex);
	WARN_ON_ONCE(kws_has_spawns(worker));
	kws_stats_retire(worker);
	list_del(&worker->extra_link);
	assign_bit(worker->id, worker->pool->taken_ids, false);
	WRITE_ONCE(worker->role, KWS_VACANT);
}
