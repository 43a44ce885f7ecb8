// SPDX-License-Identifier: GPL-2.0
/* Adding up the workers' counters. */
#include <linux/export.h>

#include "pool.h"

static void add_stats(struct kws_stats *sum, const struct kws_stats *stats)
{
	unsigned int tier;

	sum->tasks += READ_ONCE(stats->tasks);
	for (tier = 0; tier < KWS_NR_TIERS; tier++)
		sum->steals[tier] += READ_ONCE(stats->steals[tier]);
	sum->failed_steals += READ_ONCE(stats->failed_steals);
	sum->leapfrogs += READ_ONCE(stats->leapfrogs);
	sum->sleeps += READ_ONCE(stats->sleeps);
}

static void add_worker(struct kws_stats *sum, const struct kws_worker *worker)
{
	add_stats(sum, &worker->stats);
	sum->tasks += READ_ONCE(worker->ctx.tasks);
}

/*
 * Return: the station after @kin, of @station and those that its pool's children have at its CPU;
 * or NULL. Each child is locked in turn, so a loop over them must run to its end.
 */
static struct kws_station *next_kin(struct kws_station *station, struct kws_station *kin)
{
	struct kws_pool *parent = station->pool, *child = kin->pool;

	lockdep_assert_held(&parent->mutex);
	if (kin == station)
		child = list_entry(&parent->children, struct kws_pool, sibling);
	else
		mutex_unlock(&child->mutex);
	list_for_each_entry_continue(child, &parent->children, sibling) {
		kws_child_lock(child);
		if (child->by_cpu[station->cpu])
			return child->by_cpu[station->cpu];
		mutex_unlock(&child->mutex);
	}
	return NULL;
}

static void add_station(struct kws_stats *sum, const struct kws_station *station)
{
	struct kws_worker *worker;

	add_stats(sum, &station->retired);
	add_worker(sum, station->primary);
	add_worker(sum, station->guest);
	list_for_each_entry(worker, &station->extras, extra_link)
		add_worker(sum, worker);
}

/* Add all that @station's workers have done to @sum. */
void kws_station_stats(struct kws_station *station, struct kws_stats *sum)
{
	struct kws_station *kin;

	for (kin = station; kin; kin = next_kin(station, kin))
		add_station(sum, kin);
}

static unsigned long stolen_from(const struct kws_station *station, unsigned int cpu)
{
	const struct kws_station *victim = station->pool->by_cpu[cpu];
	struct kws_worker *worker;
	unsigned long sum;

	if (!victim)
		return 0;
	sum = station->retired_from[victim->index];
	sum += READ_ONCE(station->primary->stolen_from[victim->index]);
	sum += READ_ONCE(station->guest->stolen_from[victim->index]);
	list_for_each_entry(worker, &station->extras, extra_link)
		sum += READ_ONCE(worker->stolen_from[victim->index]);
	return sum;
}

unsigned long kws_station_stolen_from(struct kws_station *station, unsigned int cpu)
{
	struct kws_station *kin;
	unsigned long sum = 0;

	for (kin = station; kin; kin = next_kin(station, kin))
		sum += stolen_from(kin, cpu);
	return sum;
}

static u64 busy_ns(struct kws_station *station)
{
	u64 busy;

	raw_spin_lock_irq(&station->lock);
	busy = station->busy_ns + (station->nr_awake ? kws_stretch_ns(station) : 0);
	raw_spin_unlock_irq(&station->lock);
	return busy;
}

u64 kws_station_busy_ns(struct kws_station *station)
{
	u64 sum = station->bequeathed_ns;
	struct kws_station *kin;

	for (kin = station; kin; kin = next_kin(station, kin))
		sum += busy_ns(kin);
	return sum;
}

static long deque_depth(const struct kws_deque *deque)
{
	/* Its ends are read apart, and a pop may be half done. */
	return clamp_t(long, kws_deque_size(deque), 0, KWS_DEQUE_SLOTS);
}

/* Return: the jobs in @station's rota, and the tasks in its workers' deques. */
unsigned long kws_station_depth(struct kws_station *station)
{
	struct kws_worker *worker;
	struct kws_station *kin;
	unsigned long depth = 0;
	unsigned int cursor;

	for (kin = station; kin; kin = next_kin(station, kin)) {
		depth += kws_rota_length(&kin->rota);
		for (cursor = 0; (worker = kws_next_worker(kin, &cursor));)
			depth += deque_depth(&worker->forks) + deque_depth(&worker->ctx.spawns);
	}
	return depth;
}

unsigned int kws_pool_spares(struct kws_pool *pool)
{
	unsigned int spares = pool->nr_spares;
	struct kws_pool *child;

	list_for_each_entry(child, &pool->children, sibling)
		spares += READ_ONCE(child->nr_spares);
	return spares;
}

/* Add all that @child has done to its parent's stations. The parent's mutex is held. */
void kws_stats_bequeath(struct kws_pool *child)
{
	struct kws_pool *parent = child->parent;
	unsigned int i, victim;

	kws_child_lock(child);
	for (i = 0; i < child->nr_stations; i++) {
		struct kws_station *station = child->stations[i];
		struct kws_station *heir = parent->by_cpu[station->cpu];

		if (!heir)
			continue;
		add_station(&heir->retired, station);
		heir->bequeathed_ns += busy_ns(station);
		for (victim = 0; victim < parent->nr_stations; victim++)
			heir->retired_from[victim] +=
				stolen_from(station, parent->stations[victim]->cpu);
	}
	mutex_unlock(&child->mutex);
}

/* Move a stopped worker's counts to its station, since it may go to another. */
void kws_stats_retire(struct kws_worker *worker)
{
	struct kws_station *station = worker->station;
	unsigned int i;

	add_worker(&station->retired, worker);
	memset(&worker->stats, 0, sizeof(worker->stats));
	worker->ctx.tasks = 0;
	for (i = 0; i < worker->pool->nr_stations; i++) {
		station->retired_from[i] += worker->stolen_from[i];
		worker->stolen_from[i] = 0;
	}
}

/**
 * kws_pool_stats() - read a pool's counters
 * @pool: the pool, or NULL for the default one
 * @stats: receives the totals of all its workers
 *
 * Context: Process context. May sleep.
 */
void kws_pool_stats(struct kws_pool *pool, struct kws_stats *stats)
{
	unsigned int i;

	pool = pool ?: kws_default_pool;
	memset(stats, 0, sizeof(*stats));
	mutex_lock(&pool->mutex);
	for (i = 0; i < pool->nr_stations; i++)
		kws_station_stats(pool->stations[i], stats);
	mutex_unlock(&pool->mutex);
}
EXPORT_SYMBOL_GPL(kws_pool_stats);
