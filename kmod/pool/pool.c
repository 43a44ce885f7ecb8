// SPDX-License-Identifier: GPL-2.0
/* Creating and destroying pools and their stations. */
#include <linux/ctype.h>
#include <linux/export.h>
#include <linux/slab.h>

#include "pool.h"

/* Unless max_spares is given: for each queue, at least; and for all of a pool's queues. */
#define QUEUE_SPARES	384U
#define POOL_SPARES	16384

struct kws_defaults kws_defaults = { .policy = KWS_POLICY_TOPOLOGY, .spin_us = 128 };

static void free_pool(struct kws_pool *pool)
{
	struct kws_worker *worker;
	unsigned long i;

	xa_for_each(&pool->workers, i, worker)
		kws_worker_free(worker);
	xa_destroy(&pool->workers);
	for (i = 0; i < pool->nr_stations; i++)
		kws_station_free(pool->stations[i]);
	kfree(pool->draft);
	bitmap_free(pool->taken_ids);
	bitmap_free(pool->needy);
	kfree(pool->districts);
	kfree(pool->sites);
	kfree(pool->by_cpu);
	kfree(pool->stations);
	free_cpumask_var(pool->tick_scratch);
	free_cpumask_var(pool->cpus);
	kfree(pool);
}

static void choose_cpus(struct kws_pool *pool, const struct cpumask *named)
{
	if (named) {
		cpumask_and(pool->cpus, named, cpu_possible_mask);
	} else if (!pool->parent && !cpumask_empty(&kws_defaults.cpus)) {
		cpumask_copy(pool->cpus, &kws_defaults.cpus);
	} else {
		pool->derived = true;
		pool->follows = kws_derive_cpus(pool, pool->cpus);
	}
}

static void choose_limits(struct kws_pool *pool, int max_spares)
{
	/* The administrator can give it any CPU later. */
	pool->capacity = num_possible_cpus();
	if (max_spares) {
		pool->max_spares = max(max_spares, 0);
		pool->budget = pool->max_spares;
		pool->nr_slots = 2 * pool->capacity + pool->budget + KWS_MAX_RESCUERS;
	} else {
		/* A tree of forks can have a spare for each CPU, and must leave some over. */
		pool->max_spares = POOL_SPARES;
		pool->budget = max(QUEUE_SPARES, cpumask_weight(pool->cpus) + QUEUE_SPARES / 3);
		/* One more for an awaited job, and one for the rescuer. */
		pool->nr_slots = 2 * pool->capacity + pool->budget + 2;
	}
	pool->max_workers = 2 * pool->capacity + pool->max_spares + KWS_MAX_RESCUERS;
}

/* The pool keeps to @keeper's affinity, unless its CPUs are named. */
static struct kws_pool *alloc_pool(const char *name, const struct kws_pool_attr *attr,
				   struct kws_pool *parent, const struct task_struct *keeper)
{
	struct kws_pool *pool = kzalloc(sizeof(*pool), GFP_KERNEL);
	unsigned int districts;

	if (!pool)
		return NULL;
	xa_init(&pool->workers);
	if (!zalloc_cpumask_var(&pool->cpus, GFP_KERNEL) ||
	    !zalloc_cpumask_var(&pool->tick_scratch, GFP_KERNEL))
		goto err_free;
	strscpy(pool->name, name, sizeof(pool->name));
	INIT_LIST_HEAD(&pool->children);
	pool->parent = parent;
	pool->fence = &keeper->cpus_mask;
	choose_cpus(pool, attr->cpus);
	choose_limits(pool, attr->max_spares);
	pool->policy = attr->policy ?: kws_defaults.policy;
	pool->nice = attr->nice ?: kws_defaults.nice;
	pool->spin_ns = kws_defaults.spin_us * NSEC_PER_USEC;
	mutex_init(&pool->mask_mutex);
	mutex_init(&pool->mutex);
	INIT_WORK(&pool->spare_work, kws_spare_work);
	INIT_WORK(&pool->reap_work, kws_reap_work);
	INIT_WORK(&pool->float_work, kws_float_work);
	INIT_WORK(&pool->isolation_work, kws_isolation_work);
	kws_tick_init(pool);

	pool->stations = kcalloc(pool->capacity, sizeof(*pool->stations), GFP_KERNEL);
	pool->by_cpu = kcalloc(nr_cpu_ids, sizeof(*pool->by_cpu), GFP_KERNEL);
	pool->sites = kcalloc(pool->capacity, sizeof(*pool->sites), GFP_KERNEL);
	pool->draft = kcalloc(pool->capacity, sizeof(*pool->draft), GFP_KERNEL);
	districts = DIV_ROUND_UP(pool->capacity, KWS_DISTRICT_SIZE);
	pool->districts = kcalloc(districts, sizeof(*pool->districts), GFP_KERNEL);
	pool->needy = bitmap_zalloc(round_up(districts, 8 * L1_CACHE_BYTES), GFP_KERNEL);
	pool->taken_ids = bitmap_zalloc(pool->max_workers, GFP_KERNEL);
	if (pool->stations && pool->by_cpu && pool->sites && pool->draft && pool->districts &&
	    pool->needy && pool->taken_ids)
		return pool;
err_free:
	free_pool(pool);
	return NULL;
}

/* The pool has no queue, and hotplug no longer knows it. */
static void stop_pool(struct kws_pool *pool)
{
	struct kws_worker *worker;
	unsigned long i;

	kws_observer->remove_pool(pool);
	mutex_lock(&pool->mutex);
	WRITE_ONCE(pool->dying, true);
	mutex_unlock(&pool->mutex);
	flush_work(&pool->spare_work);
	flush_work(&pool->reap_work);
	xa_for_each(&pool->workers, i, worker)
		if (worker->role != KWS_GUEST)
			kws_thread_stop(worker);
	/* Outlast submitters and cancellers (see job/state.h), and a timer that missed "dying". */
	synchronize_rcu();
	for (i = 0; i < pool->nr_stations; i++)
		irq_work_sync(&pool->stations[i]->vacated);
	hrtimer_cancel(&pool->tick);
	kws_observer->pool_stopped(pool);
	cancel_work_sync(&pool->tick_work);
	cancel_work_sync(&pool->spare_work);
	cancel_work_sync(&pool->reap_work);
	cancel_work_sync(&pool->float_work);
	cancel_work_sync(&pool->isolation_work);
}

static bool name_valid(const char *name)
{
	size_t length = name ? strlen(name) : 0, i;

	for (i = 0; i < length; i++)
		if (!(isascii(name[i]) && isalnum(name[i])) && !strchr("_.-", name[i]))
			return false;
	return length && length < KWS_NAME_SIZE && name[0] != '.';
}

/* Frees @pool if it fails. */
static struct kws_pool *start_pool(struct kws_pool *pool)
{
	int err = kws_observer->add_pool(pool);

	if (err)
		goto err_free;
	err = kws_hotplug_attach(pool);
	if (err)
		goto err_stop;
	return pool;

err_stop:
	stop_pool(pool);
err_free:
	free_pool(pool);
	return ERR_PTR(err);
}

struct kws_pool *kws_pool_create_child(const struct kws_queue *origin, struct kws_annex *annex,
				       const struct task_struct *keeper)
{
	struct kws_pool *parent = origin->pool, *pool;
	/* Where the parent allows no spares, these stand for its primaries. */
	struct kws_pool_attr attr = { .max_spares = max(origin->account.budget, parent->capacity) };

	pool = alloc_pool(parent->name, &attr, parent, keeper);
	if (!pool)
		return ERR_PTR(-ENOMEM);
	pool->annex = annex;
	pool->nr_slots = parent->nr_slots;
	return start_pool(pool);
}

/**
 * kws_pool_create() - make a private pool
 * @name: its folder in sysfs: letters, digits and "_.-", with no dot first, and
 *        shorter than %KWS_NAME_SIZE
 * @attr: options, or NULL
 *
 * A CPU of the mask gets its worker when it first comes online.
 *
 * Context: Process context, without cpus_read_lock(). Sleeps.
 * Return: The pool, or an ERR_PTR(): -EINVAL for a bad name or attribute, or a
 * mask with no online CPU; -EEXIST if the name is taken; -ENOMEM; or another
 * error from creating a thread.
 */
struct kws_pool *kws_pool_create(const char *name, const struct kws_pool_attr *attr)
{
	static const struct kws_pool_attr defaults;
	struct kws_pool *pool;

	attr = attr ?: &defaults;
	if (!name_valid(name) || (unsigned int)attr->policy > KWS_POLICY_RANDOM ||
	    attr->nice < MIN_NICE || attr->nice > MAX_NICE || attr->max_spares > KWS_MAX_SPARES)
		return ERR_PTR(-EINVAL);
	pool = alloc_pool(name, attr, NULL, kws_kthreadd);
	return pool ? start_pool(pool) : ERR_PTR(-ENOMEM);
}
EXPORT_SYMBOL_GPL(kws_pool_create);

/**
 * kws_pool_destroy() - stop a pool's threads and free it
 * @pool: the pool, whose queues have all been destroyed; NULL and error pointers
 *        are ignored
 *
 * Context: Process context, without cpus_read_lock(). Sleeps.
 */
void kws_pool_destroy(struct kws_pool *pool)
{
	if (IS_ERR_OR_NULL(pool) ||
	    WARN(atomic_read(&pool->nr_queues), "kws: pool %s still has queues\n", pool->name))
		return;
	kws_pool_disown(pool);
	kws_hotplug_detach(pool);
	stop_pool(pool);
	free_pool(pool);
}
EXPORT_SYMBOL_GPL(kws_pool_destroy);
