// SPDX-License-Identifier: GPL-2.0
/*
 * Making and reaping spares. Those who need one are in interrupt context or about
 * to sleep, so workqueue items do it for them.
 */
#define pr_fmt(fmt) "kws: " fmt

#include <linux/kthread.h>

#include "pool.h"

static struct kws_worker *create_spare(struct kws_station *station)
{
	struct kws_pool *pool = station->pool;
	struct kws_worker *spare = kws_extra_create(station, KWS_SPARE, pool->name);
	int err;

	if (IS_ERR(spare) || !pool->annex)
		return spare;
	/* Attaching takes the hotplug lock. Nobody else knows the spare yet, or can add one. */
	mutex_unlock(&pool->mutex);
	err = kws_cgroup_admit(pool->annex, spare->task);
	mutex_lock(&pool->mutex);
	if (!err)
		return spare;
	kws_extra_destroy(spare);
	return ERR_PTR(err);
}

static void fill_order(struct kws_station *station)
{
	struct kws_worker *spare = ERR_PTR(-EAGAIN);
	struct kws_pool *pool = station->pool;

	if (pool->nr_spares < pool->max_spares)
		spare = create_spare(station);

	raw_spin_lock_irq(&station->lock);
	if (!IS_ERR(spare)) {
		kws_search_begin(spare, station->ordered_for);
		kws_appoint_locked(spare);
	}
	kws_station_order_spare(station, false);
	raw_spin_unlock_irq(&station->lock);

	if (!IS_ERR(spare)) {
		WRITE_ONCE(pool->nr_spares, pool->nr_spares + 1);
		if (pool->annex)
			kthread_unpark(spare->task);
		else
			wake_up_process(spare->task);
	}
	if (pool->nr_spares == pool->max_spares && !pool->reported) {
		pool->reported = true;
		pr_notice("pool %s has all of its %u spare threads; more work must wait\n",
			  pool->name, pool->max_spares);
	}
	/* If it failed, the tick tries again; doing so at once would spin. */
	kws_tick_arm(pool);
}

void kws_spare_work(struct work_struct *work)
{
	struct kws_pool *pool = container_of(work, struct kws_pool, spare_work);
	unsigned int i;

	if (pool->annex)
		mutex_lock(&kws_annex_mutex);
	mutex_lock(&pool->mutex);
	for (i = 0; i < pool->nr_stations && !pool->dying; i++)
		if (READ_ONCE(pool->stations[i]->spare_ordered))
			fill_order(pool->stations[i]);
	mutex_unlock(&pool->mutex);
	if (pool->annex)
		mutex_unlock(&kws_annex_mutex);
}

/* A work item of its own, because a retired spare may have to wait long for its CPU. */
void kws_reap_work(struct work_struct *work)
{
	struct kws_pool *pool = container_of(work, struct kws_pool, reap_work);
	struct kws_worker *worker;
	unsigned long id;

	mutex_lock(&pool->mutex);
	xa_for_each(&pool->workers, id, worker) {
		if (pool->dying || worker->role != KWS_SPARE || !READ_ONCE(worker->retired))
			continue;
		if (pool->annex) {
			mutex_unlock(&pool->mutex);
			kws_cgroup_dismiss(worker->task);
			mutex_lock(&pool->mutex);
		}
		kws_extra_destroy(worker);
		WRITE_ONCE(pool->nr_spares, pool->nr_spares - 1);
	}
	mutex_unlock(&pool->mutex);
}
