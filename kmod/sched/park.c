// SPDX-License-Identifier: GPL-2.0
/* A worker's sleep when it has no work, or is not its station's server. cpu/wake.c wakes it. */
#include <linux/kthread.h>

#include "job/trace.h"
#include "sched.h"

#define SPARE_LINGER (HZ / 4)

/* Return: false if a spare has waited in vain, and is no longer parked. */
static bool sleep_parked(struct kws_worker *worker)
{
	long timeout = worker->role == KWS_SPARE ? SPARE_LINGER : MAX_SCHEDULE_TIMEOUT;
	struct kws_station *station = worker->station;
	bool woken;

	prepare_to_rcuwait(&worker->wait);
	for (;;) {
		/* Pairs with the barrier in rcuwait_wake_up(), called by kws_start_server(). */
		set_current_state(TASK_IDLE);
		/* Pairs with the release in kws_set_state_locked(): we see our new post. */
		woken = smp_load_acquire(&worker->state) != KWS_PARKED;
		if (woken || !timeout || kthread_should_stop())
			break;
		kws_count(&worker->stats.sleeps);
		trace_kws_sleep(worker, false);
		timeout = schedule_timeout(timeout);
		trace_kws_wake(worker, false);
	}
	finish_rcuwait(&worker->wait);
	if (woken)
		return true;

	kws_racy();
	raw_spin_lock_irq(&station->lock);
	woken = worker->state != KWS_PARKED;
	if (!woken)
		kws_set_state_locked(worker, KWS_ABSENT);
	raw_spin_unlock_irq(&station->lock);
	return woken;
}

/* Sleep until wanted. Return: false if the thread should end instead. */
bool kws_park(struct kws_worker *worker)
{
	struct kws_station *home = worker->station, *quarry;

	/* Others may rely on our recheck, so do not lose the CPU before it. */
	preempt_disable();
	quarry = kws_search_end(worker);
	kws_racy();
	kws_set_state(worker, KWS_PARKED);
	if (!kws_flawed(LOST_WAKEUP))
		kws_recheck(home, false);
	if (quarry && quarry->district != home->district)
		kws_search_hand_on(home, quarry);
	preempt_enable();
	kws_racy();
	return sleep_parked(worker);
}
