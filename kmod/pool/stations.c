// SPDX-License-Identifier: GPL-2.0
/* Making and freeing a pool's stations. */
#include <linux/slab.h>

#include "pool.h"

const struct kws_observer *kws_observer __read_mostly;

/* Its workers are freed with the pool's others. */
void kws_station_free(struct kws_station *station)
{
	kfree(station->retired_from);
	kfree(station->victims);
	bitmap_free(station->offering);
	kfree(station);
}

static struct kws_station *alloc_station(struct kws_pool *pool, unsigned int cpu)
{
	int node = cpu_to_node(cpu);
	struct kws_station *station = kzalloc_node(sizeof(*station), GFP_KERNEL, node);

	if (!station)
		return NULL;
	station->pool = pool;
	station->cpu = cpu;
	station->index = pool->nr_stations;
	station->district = &pool->districts[station->index / KWS_DISTRICT_SIZE];
	kws_rota_init(&station->rota);
	raw_spin_lock_init(&station->lock);
	INIT_LIST_HEAD(&station->awake);
	INIT_LIST_HEAD(&station->asleep);
	INIT_LIST_HEAD(&station->parked);
	INIT_LIST_HEAD(&station->extras);
	station->vacated = IRQ_WORK_INIT_HARD(kws_sleep_hook_fired);
	station->offering = bitmap_zalloc_node(pool->max_workers, GFP_KERNEL, node);
	station->victims = kcalloc_node(pool->capacity, sizeof(*station->victims), GFP_KERNEL,
					node);
	station->retired_from = kcalloc(pool->capacity, sizeof(long), GFP_KERNEL);
	if (station->offering && station->victims && station->retired_from)
		return station;
	kws_station_free(station);
	return NULL;
}

/* Add a station for @cpu, not yet open and not yet in any victim order. The mutex is held. */
struct kws_station *kws_station_create(struct kws_pool *pool, unsigned int cpu)
{
	struct kws_station *station = alloc_station(pool, cpu);
	unsigned int index = pool->nr_stations;
	int err = -ENOMEM;

	if (!station)
		return ERR_PTR(-ENOMEM);
	station->primary = kws_worker_alloc(station, 2 * index);
	station->guest = kws_worker_alloc(station, 2 * index + 1);
	if (!station->primary || !station->guest)
		goto err_free;
	station->guest->role = KWS_GUEST;
	/* An annex has threads only while it has work, so its primaries stay vacant. */
	err = pool->annex ? 0 : kws_thread_create(station->primary, KWS_PRIMARY, pool->name);
	if (err)
		goto err_free;

	pool->sites[index] = (struct kws_site) { cpu, cpu, cpu, cpu_to_node(cpu) };
	if (!pool->annex)
		kws_set_state(station->primary, KWS_AWAKE);
	/* Pairs with the READ_ONCE() in kws_station_at(). */
	smp_store_release(&pool->stations[index], station);
	/* Pairs with kws_nr_stations(). */
	smp_store_release(&pool->nr_stations, index + 1);
	/* Pairs with the READ_ONCE() in kws_open_station(). */
	smp_store_release(&pool->by_cpu[cpu], station);
	if (pool->annex)
		return station;
	wake_up_process(station->primary->task);
	/* It may find work without ever having been woken for it. */
	kws_tick_arm(pool);
	return station;

err_free:
	kws_worker_free(station->guest);
	kws_worker_free(station->primary);
	kws_station_free(station);
	return ERR_PTR(err);
}
