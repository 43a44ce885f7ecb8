// SPDX-License-Identifier: GPL-2.0
/* Taking work from other workers and stations. */
#include "job/trace.h"
#include "sched.h"

/* A thief that comes back for jobs takes so many, and then twice as many while it gets them all. */
#define FIRST_BATCH	16U
#define MAX_BATCH	256U
/* Each visit costs a submitter several cache misses, so a thief that has caught up waits. */
#define RESPITE_NS	(5 * NSEC_PER_USEC)
/* A thief tries so many victims of each group. A survey finds what it misses. */
#define SAMPLE		8
/*
 * Neighbours that have little left would go on dividing it, while large tasks wait further off.
 * So in a pool of several districts, one tour in so many begins with a few victims at random.
 */
#define ROAM_EVERY	4
#define ROAM_SAMPLE	2

/* What comes from a rota counts as taken from its station's primary. */
static void count_steals(struct kws_worker *thief, const struct kws_worker *victim,
			 unsigned int count)
{
	const struct kws_station *home = thief->station, *from = READ_ONCE(victim->station);
	const struct kws_site *sites = thief->pool->sites;
	enum kws_tier tier = KWS_TIER_CPU;

	if (from != home)
		tier = kws_tier_between(&sites[home->index], &sites[from->index]);
	WRITE_ONCE(thief->stats.steals[tier], thief->stats.steals[tier] + count);
	WRITE_ONCE(thief->stolen_from[from->index], thief->stolen_from[from->index] + count);
	trace_kws_steal(thief, victim, tier, count);
}

/* Move up to @most of @from's jobs to the thief's station. Return: how many. */
static unsigned int adopt_jobs(struct kws_worker *thief, struct kws_station *from,
			       unsigned int most)
{
	unsigned int count = 0;

	if (kws_station_shares(from))
		count = kws_rota_move(from, thief->station, most);
	if (count)
		count_steals(thief, from->primary, count);
	return count;
}

static void give_respite(struct kws_worker *thief)
{
	u64 now = kws_clock();

	if (now < thief->batch_due)
		kws_search_begin(thief, thief->haunt);
	while (now < thief->batch_due && !kws_rota_busy(&thief->station->rota))
		now = kws_relax(now);
	thief->batch_due = 0;
}

/*
 * A station that had a job probably has more. Move a batch of them to our own,
 * where others can still steal them, or we would fight for its lock over each.
 */
bool kws_steal_batch(struct kws_worker *thief, struct kws_work *work)
{
	struct kws_station *home = thief->station;
	unsigned int count;
	bool found;

	if (!thief->haunt)
		return false;
	if (thief->batch_due)
		give_respite(thief);
	count = adopt_jobs(thief, thief->haunt, thief->batch);
	if (!count) {
		/* Its next job may come at once, and would wake a worker on the submitter's CPU. */
		kws_search_begin(thief, thief->haunt);
		thief->haunt = NULL;
		return false;
	}
	if (count == thief->batch)
		thief->batch = min(2 * count, MAX_BATCH);
	else if (count > 1)
		thief->batch_due = kws_clock() + RESPITE_NS;
	found = kws_take_job(thief, home, work);
	if (kws_station_shares(home))
		kws_notify(home, true);
	return found;
}

/*
 * Take the fork in @view. The thief's own fork deque must be empty: see join.c. *@work must then
 * stay as it is until it has been run.
 */
bool kws_steal_fork(struct kws_worker *thief, struct kws_worker *victim,
		    const struct kws_deque_view *view, struct kws_work *work)
{
	bool won;

	/* The forker spins between these two steps, so do not be preempted there. */
	preempt_disable();
	won = kws_deque_take(&victim->forks, view);
	if (won) {
		/* CALM: that CAS pairs with the barrier in calm_down(). */
		if (kws_offers_few(victim))
			kws_alert(victim);
		*work = (struct kws_work) { KWS_WORK_FORK, view->tag, view->item, victim };
		work->index = view->top;
		kws_loan_begin(thief, work);
		kws_fork_stolen(thief, view->item);
	}
	preempt_enable();
	if (won)
		count_steals(thief, victim, 1);
	return won;
}

/* Return: those of @kinds that a server may take from @victim, which has some. */
static unsigned int allowed_kinds(struct kws_worker *thief, const struct kws_worker *victim,
				  unsigned int kinds)
{
	struct kws_station *home = thief->station;

	if (READ_ONCE(home->nr_awake) > 1 &&
	    !kws_station_admits(home, READ_ONCE(victim->account), READ_ONCE(victim->root)))
		return 0;
	if (thief->role != KWS_SPARE || kws_spare_may_steal(victim, true))
		return kinds;
	return kws_spare_may_steal(victim, false) ? kinds & KWS_STEAL_SPAWNS : 0;
}

static bool steal_task(struct kws_worker *thief, struct kws_worker *victim, unsigned int kinds,
		       const struct kws_run *run, struct kws_work *work)
{
	struct kws_deque_view view;
	struct kws_task *spawn;

	kinds &= (kws_has_spawns(victim) ? KWS_STEAL_SPAWNS : 0) |
		 (kws_has_forks(victim) ? KWS_STEAL_FORKS : 0);
	/* A thief that helps with its own job adds no thread to it. */
	if (kinds && !run)
		kinds = allowed_kinds(thief, victim, kinds);
	/* A spawn first: nobody is going to wait for that one in particular. */
	spawn = kinds & KWS_STEAL_SPAWNS ? kws_spawn_steal(victim, run) : NULL;
	if (spawn) {
		*work = (struct kws_work) { KWS_WORK_SPAWN, spawn->run, spawn };
		count_steals(thief, victim, 1);
		return true;
	}
	if (!(kinds & KWS_STEAL_FORKS))
		return false;
	kws_demand_forks(victim, run);
	return kws_deque_peek(&victim->forks, &view) && (!run || view.tag == run) &&
	       kws_steal_fork(thief, victim, &view, work);
}

/* Take work of one of @kinds from @station; if @run is given, only a task of that. */
static bool steal_at(struct kws_worker *thief, struct kws_station *station, unsigned int kinds,
		     const struct kws_run *run, struct kws_work *work)
{
	bool away = station != thief->station;
	struct kws_worker *victim;
	unsigned int cursor = 0;

	if (kinds & KWS_STEAL_JOBS && kws_take_job(thief, station, work)) {
		if (away) {
			thief->haunt = station;
			thief->batch = FIRST_BATCH;
			count_steals(thief, station->primary, 1);
		}
		return true;
	}
	while ((victim = kws_next_worker(station, &cursor)))
		if (victim != thief && steal_task(thief, victim, kinds, run, work))
			return true;
	if (away)
		kws_count(&thief->stats.failed_steals);
	return false;
}

/* Enter @station's workers with overdue tasks in a draw, which has had *@seen entries so far. */
static void draw_victim(struct kws_worker *thief, struct kws_station *station,
			struct kws_worker **chosen, unsigned int *seen)
{
	struct kws_worker *victim;
	unsigned int cursor = 0;

	while ((victim = kws_next_worker(station, &cursor)))
		if (kws_tasks_overdue(victim, thief->station) &&
		    !reciprocal_scale(prandom_u32_state(&thief->random), ++*seen))
			*chosen = victim;
}

/*
 * The tick has nudged the server. Before its own jobs, it sees to those that its partner
 * neglects, and to one task whose owner will not soon get to it.
 */
bool kws_steal_overdue(struct kws_worker *thief, struct kws_work *work)
{
	struct kws_station *home = thief->station, *partner = kws_partner(home);
	struct kws_worker *victim = NULL;
	unsigned int seen = 0;
	unsigned long taken;

	WRITE_ONCE(home->nudged, false);
	if (partner != home && READ_ONCE(partner->neglected) &&
	    adopt_jobs(thief, partner, FIRST_BATCH))
		kws_notify(home, true);
	/* The task may cost us our post. So that the jobs here get on too, they take turns. */
	taken = READ_ONCE(home->rota.taken);
	if (taken + 1 == READ_ONCE(home->detour) && kws_rota_offers(&home->rota, home))
		return false;
	draw_victim(thief, home, &victim, &seen);
	if (partner != home)
		draw_victim(thief, partner, &victim, &seen);
	if (!victim || !steal_task(thief, victim, KWS_STEAL_ANY, NULL, work))
		return false;
	WRITE_ONCE(home->detour, taken + 1);
	return true;
}

static struct kws_tour tour_of(struct kws_worker *thief, unsigned int sample)
{
	return (struct kws_tour) {
		.order = thief->station->victims,
		.count = kws_nr_victims(thief->station),
		.random = &thief->random,
		.sample = sample,
		.uniform = READ_ONCE(thief->pool->policy) == KWS_POLICY_RANDOM,
	};
}

static struct kws_station *next_station(const struct kws_pool *pool, struct kws_tour *tour)
{
	struct kws_station *station = NULL;
	int index;

	while (!station && (index = kws_tour_next(tour)) >= 0)
		station = kws_station_at(pool, index);
	return station;
}

static bool steal_on_tour(struct kws_worker *thief, struct kws_tour tour, unsigned int kinds,
			  const struct kws_run *run, struct kws_work *work)
{
	struct kws_station *station;

	while ((station = next_station(thief->pool, &tour)))
		if (station != READ_ONCE(thief->quarry) &&
		    steal_at(thief, station, kinds, run, work))
			return true;
	return false;
}

/* Try the thief's own station and its quarry, and then a sample of the others, by the policy. */
bool kws_steal(struct kws_worker *thief, unsigned int kinds, const struct kws_run *run,
	       struct kws_work *work)
{
	struct kws_station *quarry = READ_ONCE(thief->quarry);

	if (steal_at(thief, thief->station, kinds, run, work) ||
	    (quarry && quarry != thief->station && steal_at(thief, quarry, kinds, run, work)))
		return true;
	if (kws_nr_districts(thief->pool) > 1 && !(++thief->tours % ROAM_EVERY)) {
		struct kws_tour roam = tour_of(thief, ROAM_SAMPLE);

		roam.uniform = true;
		if (steal_on_tour(thief, roam, kinds, run, work))
			return true;
	}
	return steal_on_tour(thief, tour_of(thief, SAMPLE), kinds, run, work);
}

/* Offer @steal the index of each station, in victim order from our own, until it returns true. */
bool kws_hunt(struct kws_ctx *ctx, bool (*steal)(unsigned int station, void *arg), void *arg)
{
	struct kws_worker *thief = kws_worker_of(ctx);
	struct kws_tour tour = tour_of(thief, 0);
	struct kws_station *station;

	for (station = thief->station; station; station = next_station(thief->pool, &tour)) {
		if (steal(station->index, arg)) {
			count_steals(thief, station->primary, 1);
			return true;
		}
		if (station != thief->station)
			kws_count(&thief->stats.failed_steals);
	}
	return false;
}
