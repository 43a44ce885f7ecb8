// SPDX-License-Identifier: GPL-2.0
/*
 * Waking workers. A searcher is a server that is looking for work, or has been woken to.
 *
 * The rule: while work is visible and a station is idle, there is a searcher. Three events can
 * break it. Whoever causes one issues a full barrier (WAKE) and then looks at the other side:
 *
 *   a source of work stops being empty   kws_notify(): is a station idle, and nobody searching?
 *   a station becomes idle               kws_recheck(): is work visible?
 *   the last searcher stops              kws_recheck(): the same
 *
 * Of two such events, at least one sees the other and wakes a searcher. Adding to a source that
 * is not empty breaks nothing, so it has no barrier. But a deque's last element can be stolen in
 * the very instant of such a push, and the thief's recheck may not see the new one yet. So a
 * recheck that finds a worker running a task arms the tick, which looks again.
 *
 * On a large pool one searcher is too few, for each takes a wake-up's time to find the next.
 * So there may be one for every two busy workers, and the pool wakes as a tree.
 *
 * Bound jobs are outside that rule, for only their own station can take them. They have the same
 * one in small: whoever fills a bound inbox, or leaves its station idle, looks at the other side.
 *
 * A searcher may never get its CPU. So whoever relies on one also arms the tick, which stops
 * counting the searchers that it finds and wakes another station.
 */
#include "compat.h"
#include "cpu.h"

#define FAN_OUT 2

/* How far a waker goes to give a station a server. Each value includes those before it. */
enum effort {
	WAKE_PRIMARY,
	WAKE_ANY,
	ORDER_SPARE,
};

void kws_search_begin(struct kws_worker *worker)
{
	if (!READ_ONCE(worker->searching) && !xchg(&worker->searching, 1))
		atomic_inc(&worker->pool->searching);
}

/*
 * Stop counting @worker as a searcher. Return: whether it was the last. The count can dip
 * below zero, if this overtakes the second half of kws_search_begin().
 */
bool kws_search_end(struct kws_worker *worker)
{
	return READ_ONCE(worker->searching) && xchg(&worker->searching, 0) &&
	       atomic_dec_return(&worker->pool->searching) <= 0;
}

/* Return: how many searchers the pool's busy workers can be expected to feed. */
static int searchers_fed(const struct kws_pool *pool, int searching)
{
	return ((int)READ_ONCE(pool->nr_online) - atomic_read(&pool->nr_idle) - searching) / 2;
}

/* Return: whether there are more searchers than that, and more than one. */
bool kws_search_crowded(const struct kws_pool *pool)
{
	int searching = atomic_read(&pool->searching);

	return searching > max(searchers_fed(pool, searching), 1);
}

/*
 * Give @station a server, unless it has one or @only_idle forbids it. Return: whether we woke a
 * worker or ordered a spare. A server that has to share its CPU does not count as a searcher,
 * because it would keep idle stations asleep.
 */
static bool start_server(struct kws_station *station, enum effort effort, bool only_idle)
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
	if (worker && worker != station->primary && effort == WAKE_PRIMARY)
		worker = NULL;
	if (worker) {
		if (station->idle)
			kws_search_begin(worker);
		kws_appoint_locked(worker);
	} else if (wanted && effort == ORDER_SPARE && !station->spare_ordered &&
		   READ_ONCE(pool->nr_spares) < pool->max_spares) {
		ordered = true;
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

/* Return: whether @station was idle and will get a searcher, or else the pool has one. */
static bool wake_if_idle(struct kws_station *station, enum effort effort)
{
	if (!station || !READ_ONCE(station->idle))
		return false;
	/* Many wakers would queue for one station's lock after another. Any searcher will do. */
	if (raw_spin_is_locked(&station->lock) && atomic_read(&station->pool->searching) > 0)
		return true;
	return start_server(station, effort, true);
}

/* Wake a parked worker of @station if it is idle, without asking first who is searching. */
void kws_wake_here(struct kws_station *station)
{
	wake_if_idle(station, WAKE_ANY);
}

/* Give @station a server although some of its workers are awake. Preemption is off. */
void kws_relieve(struct kws_station *station)
{
	start_server(station, ORDER_SPARE, false);
}

static bool wake_between(struct kws_pool *pool, unsigned int index, unsigned int end,
			 enum effort effort)
{
	/* The map is read as each station's flag is: without its lock, and checked under it. */
	for (; (index = data_race(find_next_bit(pool->idle_map, end, index))) < end; index++)
		if (wake_if_idle(kws_station_at(pool, index), effort))
			return true;
	return false;
}

static bool wake_nearest(struct kws_station *station, bool cpu_taken, enum effort effort)
{
	unsigned int count = min(kws_nr_victims(station), KWS_NEIGHBOURS), i;
	struct kws_pool *pool = station->pool;

	if (!cpu_taken && wake_if_idle(station, effort))
		return true;
	for (i = 0; i < count; i++) {
		unsigned int index = READ_ONCE(station->victims[i].index);

		if (wake_if_idle(kws_station_at(pool, index), effort))
			return true;
	}
	/* Further off, numbers that are close stand in for CPUs that are. */
	return wake_between(pool, station->index + 1, pool->capacity, effort) ||
	       wake_between(pool, 0, station->index, effort) ||
	       (cpu_taken && wake_if_idle(station, effort));
}

/*
 * Wake one of @takers at the idle station nearest to @station. If the caller will go on using
 * @station's CPU (@cpu_taken), that one is the last resort. So is a new thread.
 */
void kws_wake_one(struct kws_station *station, bool cpu_taken, enum kws_takers takers)
{
	struct kws_pool *pool = station->pool;

	if (takers == KWS_PRIMARIES)
		wake_nearest(station, cpu_taken, WAKE_PRIMARY);
	else if (!wake_nearest(station, cpu_taken, WAKE_ANY) &&
		 READ_ONCE(pool->nr_spares) < pool->max_spares)
		wake_nearest(station, cpu_taken, ORDER_SPARE);
}

/* A searcher has stolen a task, which is likely to make more. The rule needs none of this. */
void kws_wake_more(struct kws_station *station)
{
	struct kws_pool *pool = station->pool;
	int searching, woken = 0;

	preempt_disable();
	do {
		searching = atomic_read(&pool->searching);
	} while (atomic_read(&pool->nr_idle) && searching < searchers_fed(pool, searching) &&
		 wake_nearest(station, true, WAKE_ANY) && ++woken < FAN_OUT);
	preempt_enable();
}

static void find_searcher(struct kws_station *station, bool cpu_taken, enum kws_takers takers)
{
	kws_racy();
	preempt_disable();
	if (atomic_read(&station->pool->searching) <= 0)
		kws_wake_one(station, cpu_taken, takers);
	preempt_enable();
}

/* A source of work at @station has stopped being empty. Any context. */
void kws_notify(struct kws_station *station, bool cpu_taken)
{
	kws_racy();
	/* WAKE: pairs with kws_recheck() and the tick. */
	smp_mb();
	kws_tick_arm(station->pool);
	if (atomic_read(&station->pool->nr_idle))
		find_searcher(station, cpu_taken, KWS_ANY_THREAD);
}

static bool is_hogged(const struct kws_station *station)
{
	unsigned int hogs = READ_ONCE(station->nr_hogs);

	return unlikely(hogs) && hogs == READ_ONCE(station->nr_awake);
}

/* Give @station a server for jobs that no searcher will come for. */
static void serve_own_jobs(struct kws_station *station)
{
	bool deserted = unlikely(kws_rota_has(&station->rota, true)) &&
			!READ_ONCE(station->nr_awake);

	if ((deserted || is_hogged(station)) && kws_rota_offers(&station->rota, station)) {
		preempt_disable();
		kws_relieve(station);
		preempt_enable();
	}
}

static void notify_bound(struct kws_station *station, bool cpu_taken)
{
	kws_racy();
	/* WAKE: pairs with kws_recheck(), also that for a station that closes, and the tick. */
	smp_mb();
	kws_tick_arm(station->pool);
	if (kws_station_works(station))
		serve_own_jobs(station);
	else
		kws_notify(station, cpu_taken);
}

/* As kws_notify(), for @station's @inbox. Interrupts are off. */
void kws_notify_jobs(struct kws_station *station, const struct kws_inbox *inbox, bool cpu_taken)
{
	if (unlikely(inbox->bound)) {
		notify_bound(station, cpu_taken);
		return;
	}
	kws_notify(station, cpu_taken);
	/* Only a short cut: the tick would do the same. */
	if (is_hogged(station) && atomic_read(&station->pool->searching) <= 0 &&
	    kws_station_admits(station, inbox->account, NULL))
		kws_relieve(station);
}

/* @station has become idle or hogged, or its server was the last searcher. Any context. */
void kws_recheck(struct kws_station *station, bool cpu_taken)
{
	struct kws_pool *pool = station->pool;
	enum kws_takers takers = KWS_NOBODY;
	bool active = false;

	kws_racy();
	/* WAKE: pairs with kws_notify() and with itself. */
	smp_mb();
	serve_own_jobs(station);
	if (!atomic_read(&pool->nr_idle))
		return;
	/* If several still search, the last of them surveys the pool, or else the tick does. */
	if (atomic_read(&pool->searching) > 1)
		active = true;
	else
		takers = kws_survey(pool, &active);
	if (takers || active)
		kws_tick_arm(pool);
	if (takers)
		find_searcher(station, cpu_taken, takers);
}
