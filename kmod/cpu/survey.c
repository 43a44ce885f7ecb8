// SPDX-License-Identifier: GPL-2.0
/* Looking for work without taking it, to decide whether a thread is worth waking. Any context. */
#include <linux/rcupdate.h>

#include "cpu.h"

static bool crew_has_room(const struct kws_worker *victim)
{
	const struct kws_crew *crew = READ_ONCE(victim->crew);
	unsigned int seats = min_t(unsigned int, atomic_read(&crew->seats), KWS_MAX_SEATS);

	return atomic_read(&crew->spares) < max(READ_ONCE(victim->pool->nr_online), seats);
}

/*
 * May a spare steal a fork from @victim, or else a spawn? Only a hint: thieves that look at the
 * same time can all pass, which exceeds a limit by less than the number of CPUs.
 */
bool kws_spare_may_steal(const struct kws_worker *victim, bool fork)
{
	/* One job can have many crews, so forks also leave some of their queue's budget. */
	unsigned int for_forks = max(READ_ONCE(victim->pool->nr_online), KWS_MAX_SEATS);
	const struct kws_account *account;
	bool room;

	rcu_read_lock();
	account = READ_ONCE(victim->account);
	room = !account ||
	       READ_ONCE(account->spares) < min(account->budget, fork ? for_forks : UINT_MAX);
	rcu_read_unlock();
	return room && (!fork || crew_has_room(victim));
}

enum kws_takers kws_task_takers(const struct kws_worker *victim)
{
	bool spawns = kws_deque_busy(&victim->ctx.spawns) || READ_ONCE(victim->overflow.first);

	if (!spawns && !kws_keeps_forks(victim) && !kws_deque_busy(&victim->forks))
		return KWS_NOBODY;
	return kws_spare_may_steal(victim, !spawns) ? KWS_ANY_THREAD : KWS_PRIMARIES;
}

/* Return: whether @victim has tasks that it will not soon run, and that @thief_home admits. */
bool kws_tasks_overdue(const struct kws_worker *victim, struct kws_station *thief_home)
{
	return (READ_ONCE(victim->hog) || READ_ONCE(victim->state) != KWS_AWAKE) &&
	       kws_task_takers(victim) != KWS_NOBODY &&
	       kws_station_admits(thief_home, READ_ONCE(victim->account), READ_ONCE(victim->root));
}

/* Absent workers run too. Without the sleep hook, one that counts as asleep may have woken. */
static bool may_be_pushing(const struct kws_worker *worker)
{
	/* Pairs with the release in kws_set_state_locked(): we see all that it pushed before. */
	return (smp_load_acquire(&worker->state) != KWS_ASLEEP || !kws_sleep_hook) &&
	       READ_ONCE(worker->busy);
}

/*
 * Look at every source of work in one @district. Return: who could take some, at *@source. Unless
 * that is KWS_ANY_THREAD, sets *@active if some worker runs a task, and so may be adding to its
 * deque.
 */
enum kws_takers kws_survey(struct kws_pool *pool, unsigned int district, bool *active,
			   struct kws_station **source)
{
	unsigned int i = district * KWS_DISTRICT_SIZE, cursor;
	unsigned int end = min(i + KWS_DISTRICT_SIZE, kws_nr_stations(pool));
	enum kws_takers takers = KWS_NOBODY, here;
	struct kws_worker *worker;

	for (; i < end && takers != KWS_ANY_THREAD; i++) {
		struct kws_station *station = pool->stations[i];

		here = kws_station_shares(station) ? KWS_ANY_THREAD : KWS_NOBODY;
		cursor = 0;
		while (here != KWS_ANY_THREAD && (worker = kws_next_worker(station, &cursor))) {
			*active |= may_be_pushing(worker);
			here = max(here, kws_task_takers(worker));
		}
		if (here > takers) {
			takers = here;
			*source = station;
		}
	}
	return takers;
}

/* Alert the workers that have forks of @run, or of any if that is NULL. */
void kws_alert_all(struct kws_pool *pool, const struct kws_run *run)
{
	unsigned int count = kws_nr_stations(pool), cursor, i;
	struct kws_worker *worker;

	for (i = 0; i < count; i++)
		for (cursor = 0; (worker = kws_next_worker(pool->stations[i], &cursor));)
			if (!run || READ_ONCE(worker->ctx.run) == run)
				kws_alert(worker);
}
