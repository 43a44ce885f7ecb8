// SPDX-License-Identifier: GPL-2.0
/*
 * Waking workers. A searcher is a server that is looking for work, or has been woken to. It stands
 * for one district: that of its quarry, which is the station where it looks first.
 *
 * The rule: while work is visible in a district and a station anywhere is idle, a searcher stands
 * for that district. Three events can break it. Whoever causes one issues a full barrier (WAKE)
 * and then looks at the other side:
 *
 *   a source of work stops being empty   kws_notify(): is a station idle, and nobody searching?
 *   a district's last searcher stops     kws_search_hand_on(): is work visible there?
 *   a station becomes idle               kws_recheck(): the same, here and in needy districts
 *
 * Of two such events, at least one sees the other and wakes a searcher. The first two mark their
 * district as needy if they can wake nobody. Until an idle station takes that mark away, they need
 * not look beyond their district again. So none of the three looks at the whole pool.
 *
 * Adding to a source that is not empty breaks nothing, so it has no barrier. But a deque's last
 * element can be stolen in the very instant of such a push, and the thief may not see the new one
 * yet. So a survey that finds a worker running a task arms the tick, which looks again.
 *
 * On a large pool one searcher is too few, for each takes a wake-up's time to find the next.
 * So those that find tasks wake more, and the pool wakes as a tree.
 *
 * Bound jobs are outside that rule, for only their own station can take them. They have the same
 * one in small: whoever fills a bound inbox, or leaves its station idle, looks at the other side.
 *
 * A searcher may never get its CPU. So whoever relies on one also arms the tick, which stops
 * counting the searchers that it finds and wakes another station.
 */
#include "compat.h"
#include "cpu.h"

/* A waker tries so many stations in the order of their distance. */
#define NEIGHBOURS	15U
/* A searcher that steals a task wakes this many more, until a third of its district search. */
#define FAN_OUT		3

/* How far a waker goes to give a station a server. Each value includes those before it. */
enum effort {
	WAKE_PRIMARY,
	WAKE_ANY,
	ORDER_SPARE,
};

/* What a waker wants. */
struct call {
	struct kws_station *quarry;
	enum effort effort;
};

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

static bool is_searched(const struct kws_station *station)
{
	return atomic_read(&station->district->searching) > 0;
}

static unsigned int district_of(const struct kws_station *station)
{
	return station->index / KWS_DISTRICT_SIZE;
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
static bool start_server(struct kws_station *station, struct call call, bool only_idle)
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
	if (worker && worker != station->primary && call.effort == WAKE_PRIMARY)
		worker = NULL;
	if (worker) {
		if (station->idle)
			kws_search_begin(worker, call.quarry);
		kws_appoint_locked(worker);
	} else if (wanted && call.effort == ORDER_SPARE && !station->spare_ordered &&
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
static unsigned long candidates(const struct kws_district *district, struct call call)
{
	return call.effort == ORDER_SPARE ? READ_ONCE(district->idle) : READ_ONCE(district->ready);
}

/* Return: whether @station was idle and will get a searcher, or else the quarry has one. */
static bool wake_if_idle(struct kws_station *station, struct call call)
{
	if (!station || !(candidates(station->district, call) & BIT(kws_place_of(station))))
		return false;
	/* Many wakers would queue for one station's lock after another. Any searcher will do. */
	if (raw_spin_is_locked(&station->lock) && is_searched(call.quarry))
		return true;
	return start_server(station, call, true);
}

/* Wake a parked worker of @station if it is idle, without asking first who is searching. */
void kws_wake_here(struct kws_station *station)
{
	wake_if_idle(station, (struct call) { station, WAKE_ANY });
}

/* Give @station a server although some of its workers are awake. Preemption is off. */
void kws_relieve(struct kws_station *station)
{
	start_server(station, (struct call) { station, ORDER_SPARE }, false);
}

/* Wake one idle station, or @all, but not @spared. Begin with the district @first. */
static bool wake_from(unsigned int first, struct call call, const struct kws_station *spared,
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
static bool wake_nearest(struct kws_station *station, bool cpu_taken, struct call call)
{
	unsigned int count = min(kws_nr_victims(station), NEIGHBOURS), i;
	unsigned int first = district_of(station);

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
		first += kws_place_of(station) * kws_nr_districts(station->pool) / KWS_DISTRICT_SIZE;
	return wake_from(first, call, station, false) ||
	       (cpu_taken && wake_if_idle(station, call));
}

/* No station could be woken for @quarry. Leave word for those that become idle. */
static void plead(struct kws_station *quarry, enum effort effort)
{
	if (test_bit(district_of(quarry), quarry->pool->needy))
		return;
	set_bit(district_of(quarry), quarry->pool->needy);
	kws_racy();
	/* WAKE: pairs with begin_recheck(). */
	smp_mb__after_atomic();
	/* These have become idle since we looked, and may have missed the mark. */
	wake_from(0, (struct call) { quarry, effort }, NULL, true);
}

/* Return: whether @district was needy. The caller must then look after it. */
static bool take_mark(struct kws_pool *pool, unsigned int district)
{
	/* WAKE: pairs with kws_notify(), which may have relied on the mark. */
	return test_bit(district, pool->needy) && test_and_clear_bit(district, pool->needy);
}

/* Return: whether a station may be idle. If none is, @quarry's district is now needy. */
static bool may_wake_for(struct kws_station *quarry)
{
	if (READ_ONCE(quarry->district->idle))
		return true;
	if (test_bit(district_of(quarry), quarry->pool->needy))
		return false;
	if (kws_pool_has_idle(quarry->pool))
		return true;
	plead(quarry, WAKE_ANY);
	return false;
}

/* Wake one of @takers for @quarry, as near to @station as can be. A new thread comes last. */
static void wake_one(struct kws_station *station, bool cpu_taken, struct kws_station *quarry,
		     enum kws_takers takers)
{
	struct call call = { quarry, takers == KWS_PRIMARIES ? WAKE_PRIMARY : WAKE_ANY };
	struct kws_pool *pool = station->pool;

	if (wake_nearest(station, cpu_taken, call))
		return;
	if (takers == KWS_ANY_THREAD && READ_ONCE(pool->nr_spares) < pool->max_spares &&
	    wake_nearest(station, cpu_taken, (struct call) { quarry, ORDER_SPARE }))
		return;
	plead(quarry, call.effort);
}

/* A searcher has stolen a task, which is likely to make more. The rule needs none of this. */
void kws_wake_more(struct kws_station *station)
{
	unsigned int size = min(READ_ONCE(station->pool->nr_online), KWS_DISTRICT_SIZE);
	struct call call = { station, WAKE_ANY };
	int woken = 0;

	preempt_disable();
	while (woken++ < FAN_OUT && atomic_read(&station->district->searching) < (int)size / 3 &&
	       may_wake_for(station) && wake_nearest(station, true, call))
		;
	preempt_enable();
}

/* A source of work at @station has stopped being empty. Any context. */
void kws_notify(struct kws_station *station, bool cpu_taken)
{
	kws_racy();
	/* WAKE: pairs with the rechecks and the tick. */
	smp_mb();
	kws_tick_arm(station->pool);
	kws_racy();
	if (is_searched(station))
		return;
	preempt_disable();
	if (may_wake_for(station))
		wake_one(station, cpu_taken, station, KWS_ANY_THREAD);
	preempt_enable();
}

/* Restore the rule for the district of @member. Prefer a searcher near @station, if that is given. */
static void look_after(struct kws_station *member, struct kws_station *station, bool cpu_taken)
{
	struct kws_pool *pool = member->pool;
	enum kws_takers takers = KWS_NOBODY;
	struct kws_station *source;
	/* A searcher will do this when it stops, or else the tick will. */
	bool active = is_searched(member);

	preempt_disable();
	if (!active && may_wake_for(member))
		takers = kws_survey(pool, district_of(member), &active, &source);
	if (takers || active)
		kws_tick_arm(pool);
	kws_racy();
	if (takers && !is_searched(member))
		wake_one(station ?: source, cpu_taken, source, takers);
	preempt_enable();
}

/* The last searcher for @quarry's district has stopped. Its own station is @home. */
void kws_search_hand_on(struct kws_station *home, struct kws_station *quarry)
{
	/* WAKE is the decrement in kws_search_end(). */
	look_after(quarry, home->district == quarry->district ? home : NULL, true);
}

/* For the tick, which is near @station. It does not rely on the marks. */
void kws_wake_for_all(struct kws_station *station, bool cpu_taken)
{
	struct kws_pool *pool = station->pool;
	bool idle = kws_pool_has_idle(pool);
	unsigned int i;

	for (i = 0; i < kws_nr_districts(pool); i++) {
		if (idle)
			take_mark(pool, i);
		look_after(pool->stations[i * KWS_DISTRICT_SIZE],
			   i == district_of(station) ? station : NULL, cpu_taken);
	}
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
	if (is_hogged(station) && !is_searched(station) &&
	    kws_station_admits(station, inbox->account, NULL))
		kws_relieve(station);
}

static void begin_recheck(struct kws_station *station)
{
	kws_racy();
	/* WAKE: pairs with kws_notify(), kws_search_end() and plead(). */
	smp_mb();
	serve_own_jobs(station);
}

/* @station is idle. Each begins after its own district, or all would fight for the same marks. */
static void answer_pleas(struct kws_station *station, bool cpu_taken)
{
	struct kws_pool *pool = station->pool;
	unsigned int count = kws_nr_districts(pool), i;

	for (i = 1; i < count && READ_ONCE(station->idle); i++) {
		unsigned int district = (district_of(station) + i) % count;

		if (take_mark(pool, district))
			look_after(pool->stations[district * KWS_DISTRICT_SIZE], station, cpu_taken);
	}
}

/* @station has become idle or hogged, or has opened or closed. Any context. */
void kws_recheck(struct kws_station *station, bool cpu_taken)
{
	begin_recheck(station);
	if (READ_ONCE(station->idle))
		take_mark(station->pool, district_of(station));
	look_after(station, station, cpu_taken);
	answer_pleas(station, cpu_taken);
}

/*
 * As kws_recheck(), when a guest has left. It was no searcher and leaves no work behind, so only the
 * marks matter. Its caller is waiting, so those of other districts are left to a worker.
 */
void kws_recheck_after_guest(struct kws_station *station)
{
	struct kws_pool *pool = station->pool;
	unsigned int count = kws_nr_districts(pool);

	begin_recheck(station);
	if (READ_ONCE(station->idle) && take_mark(pool, district_of(station)))
		look_after(station, station, true);
	/* Whoever takes a mark tests it again. */
	if (count == 1 || data_race(find_next_bit(pool->needy, count, 0)) >= count)
		return;
	preempt_disable();
	if (!start_server(station, (struct call) { station, WAKE_ANY }, true))
		answer_pleas(station, true);
	preempt_enable();
}
