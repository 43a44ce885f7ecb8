// SPDX-License-Identifier: GPL-2.0
/*
 * The tick steps in when a wake-up has not helped. It runs only while work
 * waits or may do, and in hard interrupt context, where no real-time task can starve it.
 */
#include "compat.h"
#include "worker.h"

/* The slack lets it share an interrupt with the scheduler's tick. */
#define TICK_NS		NSEC_PER_MSEC
#define TICK_SLACK_NS	(4 * NSEC_PER_MSEC)

void kws_tick_arm(struct kws_pool *pool)
{
	kws_pool_arm(pool, &pool->tick_armed, &pool->tick, TICK_NS, TICK_SLACK_NS,
		     HRTIMER_MODE_REL_HARD);
}

/* Have a tick come at least one period from now. */
void kws_tick_later(struct kws_pool *pool)
{
	/* Pairs with the exchange in tick(): it sees the request, or we see it disarmed. */
	smp_store_mb(pool->tick_again, 1);
	kws_tick_arm(pool);
}

static void revoke_claims(struct kws_station *station)
{
	struct kws_worker *worker;
	unsigned int cursor = 0;

	while ((worker = kws_next_worker(station, &cursor)))
		kws_search_end(worker);
}

static enum hrtimer_restart tick(struct hrtimer *timer)
{
	struct kws_pool *pool = container_of(timer, struct kws_pool, tick);
	unsigned int count = kws_nr_stations(pool), i;
	bool again, active = false;

	/* WAKE: pairs with kws_notify() and kws_recheck(), whose callers may have seen us armed. */
	smp_store_mb(pool->tick_armed, 0);
	kws_racy();
	kws_watchdog_arm(pool);
	again = xchg(&pool->tick_again, 0);
	again |= kws_rescuers_tick(pool);
	if (kws_work_visible(pool, &active)) {
		for (i = 0; i < count; i++) {
			if (!kws_sleep_hook)
				kws_sleep_poll(pool->stations[i]);
			revoke_claims(pool->stations[i]);
		}
		if (atomic_read(&pool->nr_idle)) {
			kws_wake_one(kws_pool_station(pool, 0), !is_idle_task(current));
			again = true;
		}
		again |= !kws_sleep_hook;
	}
	if (again)
		kws_tick_arm(pool);
	return HRTIMER_NORESTART;
}

void kws_tick_init(struct kws_pool *pool)
{
	kws_hrtimer_setup(&pool->tick, tick, HRTIMER_MODE_REL_HARD);
}
