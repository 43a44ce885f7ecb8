// SPDX-License-Identifier: GPL-2.0
/* Counting searchers, and finding a station to wake one at. wake.c decides when. */
#include "compat.h"
#include "cpu.h"

/* A waker tries so many stations in the order of their distance. */
#define NEIGHBOURS	15U

void kws_search_begin(struct kws_worker *worker, struct kws_station *quarry)
{
	if (!READ_ONCE(worker->quarry) && !cmpxchg(&worker->quarry, NULL, quarry))
		atomic_inc(&quarry->district->searching);
}

/*
 * Stop counting @worker as a searcher. Return: its quarry, if it was that district's last; or
 * NULL. The count can dip below zero, if this overtakes the second half of kws_search_begin().
 */
struct kws_station *kws_search_end(struct kws_worker *worker)
{
	struct kws_station *quarry = READ_ONCE(worker->quarry) ? xchg(&worker->quarry, NULL) : NULL;

	return quarry && atomic_dec_return(&quarry->district->searching) <= 0 ? quarry : NULL;
}

bool kws_pool_has_idle(const struct kws_pool *pool)
{
	unsigned int i;

	for (i = 0; i < kws_nr_districts(pool); i++)
		if (READ_ONCE(pool->districts[i].idle))
			return true;
	return false;
}

/*
 * Give @station a server, unless it has one or @only_idle forbids it. Return: whether we woke a
 * worker or ordered a spare. A server that has to share its CPU does not count as a searcher,
 * because it would keep idle stations asleep.
 */
bool kws_start_server(struct kws_station *station, struct kws_summons call, bool only_idle)
{
	struct kws_pool *pool = station->pool;
	struct kws_worker *worker = NULL;
	bool ordered = false, wanted;
	unsigned long flags;

	/* Once it is appointed, nobody else will wake the worker. So we must get as far as that. */
	lockdep_assert_preemption_disabled();
	if (kws_cpu_barred(station))
		return false;
	raw_spin_lock_irqsave(&station->lock, flags);
	wanted = only_idle ? station->idle : station->open && !station->server;
	if (wanted)
		worker = list_first_entry_or_null(&station->parked, struct kws_worker, link);
	if (worker && worker != station->primary && call.effort == KWS_WAKE_PRIMARY)
		worker = NULL;
	if (worker) {
		if (station->idle)
			kws_search_begin(worker, call.quarry);
		kws_appoint_locked(worker);
	} else if (wanted && call.effort == KWS_ORDER_SPARE && !station->spare_ordered &&
		   READ_ONCE(pool->nr_spares) < pool->max_spares) {
		ordered = true;
		station->ordered_for = call.quarry;
		kws_station_order_spare(station, true);
	}
	raw_spin_unlock_irqrestore(&station->lock, flags);

	kws_racy();
	if (worker)
		rcuwait_wake_up(&worker->wait);
	if (ordered)
		queue_work(kws_unbound_wq, &pool->spare_work);
	return worker || ordered;
}

/* Return: those of @district's stations that could answer @call. */
static unsigned long candidates(const struct kws_district *district, struct kws_summons call)
{
	if (call.effort == KWS_ORDER_SPARE)
		return READ_ONCE(district->idle);
	return READ_ONCE(district->ready);
}

/* Return: whether @station was idle and will get a searcher, or else the quarry has one. */
static bool wake_if_idle(struct kws_station *station, struct kws_summons call)
{
	if (!station || !(candidates(station->district, call) & BIT(kws_place_of(station))))
		return false;
	/* Many wakers would queue for one station's lock after another. Any searcher will do. */
	if (raw_spin_is_locked(&station->lock) && kws_is_searched(call.quarry))
		return true;
	return kws_start_server(station, call, true);
}

/* Wake a parked worker of @station if it is idle, without asking first who is searching. */
void kws_wake_here(struct kws_station *station)
{
	wake_if_idle(station, (struct kws_summons) { station, KWS_WAKE_ANY });
}

/* Give @station a server although some of its workers are awake. Preemption is off. */
void kws_relieve(struct kws_station *station)
{
	kws_start_server(station, (struct kws_summons) { station, KWS_ORDER_SPARE }, false);
}

/* Wake one idle station, or @all, but not @spared. Begin with the district @first. */
bool kws_wake_from(unsigned int first, struct kws_summons call, const struct kws_station *spared,
		   bool all)
{
	struct kws_pool *pool = call.quarry->pool;
	unsigned int count = kws_nr_districts(pool), i;

	for (i = 0; i < count; i++) {
		unsigned int district = (first + i) % count;
		unsigned long idle = candidates(&pool->districts[district], call);

		for (; idle; idle &= idle - 1) {
			struct kws_station *station =
				kws_station_at(pool, district * KWS_DISTRICT_SIZE + __ffs(idle));

			if (station != spared && wake_if_idle(station, call) && !all)
				return true;
		}
	}
	return false;
}

/* If the caller will go on using @station's CPU (@cpu_taken), that one is the last resort. */
bool kws_wake_nearest(struct kws_station *station, bool cpu_taken, struct kws_summons call)
{
	unsigned int count = min(kws_nr_victims(station), NEIGHBOURS), i;
	unsigned int first = kws_district_of(station);

	if (!cpu_taken && wake_if_idle(station, call))
		return true;
	for (i = 0; i < count; i++) {
		unsigned int index = READ_ONCE(station->victims[i].index);

		if (wake_if_idle(kws_station_at(station->pool, index), call))
			return true;
	}
	/*
	 * Further off, numbers that are close stand in for CPUs that are. But once a district is
	 * awake each of its stations goes to another, or all wakers would queue for the same locks.
	 */
	if (!candidates(station->district, call))
		first += kws_place_of(station) * kws_nr_districts(station->pool) /
			 KWS_DISTRICT_SIZE;
	return kws_wake_from(first, call, station, false) ||
	       (cpu_taken && wake_if_idle(station, call));
}
