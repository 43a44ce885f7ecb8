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
#include "cpu.h"

/* A searcher that steals a task wakes this many more, until a third of its district search. */
#define FAN_OUT 3

/* No station could be woken for @quarry. Leave word for those that become idle. */
static void plead(struct kws_station *quarry, enum kws_effort effort)
{
	if (test_bit(kws_district_of(quarry), quarry->pool->needy))
		return;
	set_bit(kws_district_of(quarry), quarry->pool->needy);
	kws_racy();
	/* WAKE: pairs with begin_recheck(). */
	smp_mb__after_atomic();
	/* These have become idle since we looked, and may have missed the mark. */
	kws_wake_from(0, (struct kws_summons) { quarry, effort }, NULL, true);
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
	if (test_bit(kws_district_of(quarry), quarry->pool->needy))
		return false;
	if (kws_pool_has_idle(quarry->pool))
		return true;
	plead(quarry, KWS_WAKE_ANY);
	return false;
}

/* Wake one of @takers for @quarry, as near to @station as can be. A new thread comes last. */
static void wake_one(struct kws_station *station, bool cpu_taken, struct kws_station *quarry,
		     enum kws_takers takers)
{
	enum kws_effort effort = takers == KWS_PRIMARIES ? KWS_WAKE_PRIMARY : KWS_WAKE_ANY;
	struct kws_pool *pool = station->pool;

	if (kws_wake_nearest(station, cpu_taken, (struct kws_summons) { quarry, effort }))
		return;
	if (takers == KWS_ANY_THREAD && READ_ONCE(pool->nr_spares) < pool->max_spares &&
	    kws_wake_nearest(station, cpu_taken, (struct kws_summons) { quarry, KWS_ORDER_SPARE }))
		return;
	plead(quarry, effort);
}

/* A searcher has stolen a task, which is likely to make more. The rule needs none of this. */
void kws_wake_more(struct kws_station *station)
{
	unsigned int size = min(READ_ONCE(station->pool->nr_online), KWS_DISTRICT_SIZE);
	struct kws_summons call = { station, KWS_WAKE_ANY };
	int woken = 0;

	preempt_disable();
	while (woken++ < FAN_OUT && atomic_read(&station->district->searching) < (int)size / 3 &&
	       may_wake_for(station) && kws_wake_nearest(station, true, call))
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
	if (kws_is_searched(station))
		return;
	preempt_disable();
	if (may_wake_for(station))
		wake_one(station, cpu_taken, station, KWS_ANY_THREAD);
	preempt_enable();
}

/* Restore the rule for the district of @member. Wake near @station, if that is given. */
static void look_after(struct kws_station *member, struct kws_station *station, bool cpu_taken)
{
	struct kws_pool *pool = member->pool;
	enum kws_takers takers = KWS_NOBODY;
	struct kws_station *source;
	/* A searcher will do this when it stops, or else the tick will. */
	bool active = kws_is_searched(member);

	preempt_disable();
	if (!active && may_wake_for(member))
		takers = kws_survey(pool, kws_district_of(member), &active, &source);
	if (takers || active)
		kws_tick_arm(pool);
	kws_racy();
	if (takers && !kws_is_searched(member))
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
			   i == kws_district_of(station) ? station : NULL, cpu_taken);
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
	if (is_hogged(station) && !kws_is_searched(station) &&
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
		unsigned int other = (kws_district_of(station) + i) % count;

		if (take_mark(pool, other))
			look_after(pool->stations[other * KWS_DISTRICT_SIZE], station, cpu_taken);
	}
}

/* @station has become idle or hogged, or has opened or closed. Any context. */
void kws_recheck(struct kws_station *station, bool cpu_taken)
{
	begin_recheck(station);
	if (READ_ONCE(station->idle))
		take_mark(station->pool, kws_district_of(station));
	look_after(station, station, cpu_taken);
	answer_pleas(station, cpu_taken);
}

/*
 * As kws_recheck(), when a guest has left. It was no searcher and leaves no work behind, so only
 * the marks matter. Its caller is waiting, so those of other districts are left to a worker.
 */
void kws_recheck_after_guest(struct kws_station *station)
{
	struct kws_pool *pool = station->pool;
	unsigned int count = kws_nr_districts(pool);

	begin_recheck(station);
	if (READ_ONCE(station->idle) && take_mark(pool, kws_district_of(station)))
		look_after(station, station, true);
	/* Whoever takes a mark tests it again. */
	if (count == 1 || data_race(find_next_bit(pool->needy, count, 0)) >= count)
		return;
	preempt_disable();
	if (!kws_start_server(station, (struct kws_summons) { station, KWS_WAKE_ANY }, true))
		answer_pleas(station, true);
	preempt_enable();
}
