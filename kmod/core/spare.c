// SPDX-License-Identifier: GPL-2.0
/*
 * Making and reaping spares. Those who need one are in interrupt context or about
 * to sleep, so a workqueue item does it for them.
 */
#include "worker.h"

static void reap(struct kws_station *station)
{
	struct kws_pool *pool = station->pool;
	struct kws_worker *worker;
	unsigned int cursor = 0;

	while ((worker = kws_next_worker(station, &cursor))) {
		if (worker->role == KWS_SPARE && READ_ONCE(worker->retired)) {
			kws_extra_destroy(worker);
			WRITE_ONCE(pool->nr_spares, pool->nr_spares - 1);
		}
	}
}

static void fill_order(struct kws_station *station)
{
	struct kws_worker *spare = ERR_PTR(-EAGAIN);
	struct kws_pool *pool = station->pool;

	if (pool->nr_spares < pool->max_spares)
		spare = kws_extra_create(station, KWS_SPARE, pool->name);

	raw_spin_lock_irq(&station->lock);
	if (!IS_ERR(spare)) {
		kws_count_locked(spare, true);
		kws_search_begin(spare);
	}
	WRITE_ONCE(station->spare_ordered, false);
	WRITE_ONCE(station->running, station->running - 1);
	kws_station_update(station);
	raw_spin_unlock_irq(&station->lock);

	if (!IS_ERR(spare)) {
		WRITE_ONCE(pool->nr_spares, pool->nr_spares + 1);
		wake_up_process(spare->task);
	}
	/* If it failed, the tick tries again; doing so at once would spin. */
	kws_tick_arm(pool);
}

void kws_spare_work(struct work_struct *work)
{
	struct kws_pool *pool = container_of(work, struct kws_pool, spare_work);
	unsigned int i;

	mutex_lock(&pool->mutex);
	for (i = 0; i < pool->nr_stations && !pool->dying; i++)
		reap(pool->stations[i]);
	for (i = 0; i < pool->nr_stations && !pool->dying; i++)
		if (READ_ONCE(pool->stations[i]->spare_ordered))
			fill_order(pool->stations[i]);
	mutex_unlock(&pool->mutex);
}
