// SPDX-License-Identifier: GPL-2.0
/* Taking work from other workers and stations. */
#include "spawn.h"
#include "trace.h"

#define BATCH 32

/* What comes from an inbox is taken from its station's primary. */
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

/*
 * An inbox that had a job probably has more. Move a batch of them to our own,
 * where others can still steal them, or we would fight for its lock over each.
 */
bool kws_steal_batch(struct kws_worker *thief, struct kws_work *work)
{
	struct kws_station *from = thief->haunt, *home = thief->station;
	unsigned int count = 0;
	bool found;

	if (!from)
		return false;
	if (kws_inbox_busy(&from->inbox))
		count = kws_inbox_move(&from->inbox, &home->inbox, BATCH);
	if (!count) {
		/* Its next job may come at once, and would wake a worker on the submitter's CPU. */
		kws_search_begin(thief);
		thief->haunt = NULL;
		return false;
	}
	count_steals(thief, from->primary, count);
	found = kws_take_job(&home->inbox, work);
	if (kws_inbox_busy(&home->inbox))
		kws_notify(home, true);
	return found;
}

/* Take the fork in @view. The thief's own fork deque must be empty: see join.c. */
bool kws_steal_fork(struct kws_worker *thief, struct kws_worker *victim,
		    const struct kws_deque_view *view, struct kws_work *work)
{
	bool won;

	/* The forker spins between these two steps, so do not be preempted there. */
	preempt_disable();
	won = kws_deque_take(&victim->ctx.forks, view);
	if (won)
		kws_fork_claim(thief, view->item);
	preempt_enable();
	if (!won)
		return false;
	*work = (struct kws_work) { KWS_WORK_FORK, view->tag, view->item, victim };
	count_steals(thief, victim, 1);
	return true;
}

static bool steal_task(struct kws_worker *thief, struct kws_worker *victim, unsigned int kinds,
		       const struct kws_job *job, struct kws_work *work)
{
	struct kws_deque_view view;

	/* A spawn first: nobody is going to wait for that one in particular. */
	if (kinds & KWS_STEAL_SPAWNS && kws_has_spawns(victim) &&
	    kws_spawn_work(kws_spawn_steal(victim, job), work)) {
		count_steals(thief, victim, 1);
		return true;
	}
	return kinds & KWS_STEAL_FORKS && kws_peek_fork(victim, &view) &&
	       (!job || view.tag == job) && kws_steal_fork(thief, victim, &view, work);
}

/* Take work of one of @kinds from @station; if @job is given, only a task of that job. */
bool kws_steal_at(struct kws_worker *thief, struct kws_station *station, unsigned int kinds,
		  const struct kws_job *job, struct kws_work *work)
{
	bool away = station != thief->station;
	struct kws_worker *victim;
	unsigned int cursor = 0;

	if (kinds & KWS_STEAL_JOBS && kws_take_job(&station->inbox, work)) {
		if (away) {
			thief->haunt = station;
			count_steals(thief, station->primary, 1);
		}
		return true;
	}
	while ((victim = kws_next_worker(station, &cursor)))
		if (victim != thief && steal_task(thief, victim, kinds, job, work))
			return true;
	if (away)
		kws_count(&thief->stats.failed_steals);
	return false;
}

static struct kws_tour tour_of(struct kws_worker *thief)
{
	return (struct kws_tour) {
		.order = thief->station->victims,
		.count = kws_nr_victims(thief->station),
		.random = &thief->random,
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

/* Try every station once: the thief's own, then the others as the policy says. */
bool kws_steal(struct kws_worker *thief, unsigned int kinds, const struct kws_job *job,
	       struct kws_work *work)
{
	unsigned int left = kinds & KWS_STEAL_NEARBY ? KWS_NEIGHBOURS : UINT_MAX;
	struct kws_station *station = thief->station;
	struct kws_tour tour = tour_of(thief);

	do {
		if (kws_steal_at(thief, station, kinds, job, work))
			return true;
	} while (left-- && (station = next_station(thief->pool, &tour)));
	return false;
}

bool kws_hunt(struct kws_ctx *ctx, bool (*steal)(unsigned int slot, void *arg), void *arg)
{
	struct kws_worker *thief = kws_worker_of(ctx), *victim;
	struct kws_tour tour = tour_of(thief);
	struct kws_station *station;
	unsigned int cursor;

	for (station = thief->station; station; station = next_station(thief->pool, &tour)) {
		for (cursor = 0; (victim = kws_next_worker(station, &cursor));) {
			if (victim != thief && steal(victim->ctx.slot, arg)) {
				count_steals(thief, victim, 1);
				return true;
			}
		}
		if (station != thief->station)
			kws_count(&thief->stats.failed_steals);
	}
	return false;
}

/* Guests and rescuers can run without being counted. */
static bool may_be_pushing(const struct kws_worker *worker)
{
	enum kws_role role = READ_ONCE(worker->role);

	/* Pairs with the barrier in schedule(): we see all that it pushed before it slept. */
	return (smp_load_acquire(&worker->counted) || role == KWS_GUEST || role == KWS_RESCUER) &&
	       READ_ONCE(worker->busy);
}

/*
 * Look at every source of work, taking nothing. Sets *@active if some worker is
 * running a task, and so may be adding to its deque. Any context.
 */
bool kws_work_visible(struct kws_pool *pool, bool *active)
{
	unsigned int count = kws_nr_stations(pool), cursor, i;
	struct kws_worker *worker;

	if (atomic_read(&pool->side_jobs) || READ_ONCE(pool->nr_shelved))
		return true;
	for (i = 0; i < count; i++) {
		if (kws_inbox_busy(&pool->stations[i]->inbox))
			return true;
		for (cursor = 0; (worker = kws_next_worker(pool->stations[i], &cursor));) {
			*active |= may_be_pushing(worker);
			if (kws_deque_busy(&worker->ctx.forks) ||
			    kws_deque_busy(&worker->ctx.spawns) ||
			    READ_ONCE(worker->overflow.first))
				return true;
		}
	}
	return false;
}
