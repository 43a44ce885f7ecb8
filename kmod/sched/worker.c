// SPDX-License-Identifier: GPL-2.0
/* The life of a pool's threads: what to run next, and when to stop looking. */
#include <linux/kthread.h>
#include <linux/slab.h>

#include "compat.h"
#include "sched.h"

#define SPIN_MIN_NS	(2 * NSEC_PER_USEC)

static __always_inline bool find_work(struct kws_worker *worker, struct kws_work *work)
{
	return (unlikely(READ_ONCE(worker->station->nudged)) && kws_steal_overdue(worker, work)) ||
	       kws_take_job(worker, worker->station, work) || kws_steal_batch(worker, work) ||
	       kws_steal(worker, KWS_STEAL_ANY, NULL, work);
}

/* Spinning pays if work tends to arrive sooner than a sleep and a wake-up would take. */
static void adapt_spin(struct kws_worker *worker, u64 idle_since)
{
	u32 most = READ_ONCE(worker->pool->spin_ns);
	u32 next = kws_clock() - idle_since < most ? worker->spin_ns * 2 : worker->spin_ns / 4;

	worker->spin_ns = min(max_t(u32, next, SPIN_MIN_NS), most);
}

static void start_spin(const struct kws_worker *worker, struct kws_spin *spin)
{
	kws_spin_start(spin, min(worker->spin_ns, READ_ONCE(worker->pool->spin_ns)));
}

/* On some kernels, a change of cpuset partitions resets the affinity of bound kthreads. */
static bool has_strayed(const struct kws_worker *worker)
{
	return unlikely(raw_smp_processor_id() != worker->station->cpu) &&
	       READ_ONCE(worker->station->online);
}

/* Spin, and then sleep, until there is work. Return: false if the thread should end. */
static noinline bool wait_for_work(struct kws_worker *worker, struct kws_work *work)
{
	u64 idle_since = kws_clock();
	struct kws_spin spin;

	if (kws_is_server(worker)) {
		kws_search_begin(worker, worker->station);
		/* We do not spin on a CPU that others want, so there this is the only tour. */
		if (kws_cpu_wanted() && find_work(worker, work))
			return true;
	}
	start_spin(worker, &spin);
	do {
		if (kws_is_server(worker) && kws_spin_more(&spin))
			continue;
		if (!kws_park(worker))
			return false;
		/* Whoever woke us may have found it armed just before it stopped. */
		kws_tick_arm(worker->pool);
		if (kws_must_repin(worker) || has_strayed(worker))
			kws_repin(worker);
		cond_resched();
		start_spin(worker, &spin);
	} while (!kws_is_server(worker) || !find_work(worker, work));
	adapt_spin(worker, idle_since);
	return true;
}

/* The searcher has found @work, and hands its search on. */
static noinline void end_search(struct kws_worker *worker, const struct kws_work *work)
{
	struct kws_station *quarry = kws_search_end(worker);

	if (quarry)
		kws_search_hand_on(worker->station, quarry);
	if (work->kind != KWS_WORK_ROOT)
		kws_wake_more(worker->station);
}

/* A worker can do without, so this need not wait for memory. A line of its own keeps it fast. */
static __always_inline void provide_run(struct kws_worker *worker)
{
	if (unlikely(!worker->run))
		worker->run = kmalloc(L1_CACHE_ALIGN(sizeof(*worker->run)),
				      GFP_NOWAIT | __GFP_NOWARN);
}

/* The loop of primaries and spares. */
static void serve(struct kws_worker *worker)
{
	struct kws_work work;
	bool serving;

	for (;;) {
		if (kws_must_repin(worker) || has_strayed(worker))
			kws_repin(worker);
		if (need_resched())
			cond_resched();
		provide_run(worker);
		serving = kws_is_server(worker) || kws_try_to_serve(worker);
		if ((!serving || !find_work(worker, &work)) &&
		    !wait_for_work(worker, &work))
			return;
		if (READ_ONCE(worker->quarry))
			end_search(worker, &work);
		kws_execute(worker, &work);
	}
}

/*
 * A reclaim queue cannot count on a spare, because making one takes memory. When its jobs
 * are neglected or unstaffed, its rescuer runs them until none is left.
 */
static void rescue(struct kws_worker *worker)
{
	struct kws_work work;

	for (;;) {
		rcuwait_wait_event(&worker->wait,
				   READ_ONCE(worker->called) || kthread_should_stop(), TASK_IDLE);
		if (kthread_should_stop())
			return;
		/* Pairs with kws_call_rescuer(): we see the job, or a new call. */
		smp_store_mb(worker->called, false);
		for (;;) {
			if (kws_must_repin(worker))
				kws_repin(worker);
			provide_run(worker);
			if (!kws_root_work(kws_job_rescue(worker), &work))
				break;
			kws_execute(worker, &work);
		}
	}
}

static void await_stop(void)
{
	for (;;) {
		set_current_state(TASK_IDLE);
		if (kthread_should_stop())
			break;
		schedule();
	}
	__set_current_state(TASK_RUNNING);
}

static void retire(struct kws_worker *worker)
{
	WRITE_ONCE(worker->retired, true);
	kws_repin(worker);
	if (!READ_ONCE(worker->pool->dying))
		queue_work(kws_unbound_wq, &worker->pool->reap_work);
	/* Stay until kthread_stop(), which is what keeps the module's text under us. */
	await_stop();
}

int kws_thread_main(void *data)
{
	struct kws_worker *worker = data;

	worker->ctx.stack_limit = kws_stack_limit();
	worker->slack = kws_stack_slack(worker->ctx.stack_limit);
	if (worker->role == KWS_RESCUER) {
		kws_repin(worker);
		rescue(worker);
		kws_usage_switch(worker, NULL);
		return 0;
	}
	kws_sleep_hook_attach(worker);
	serve(worker);
	kws_usage_switch(worker, NULL);
	kws_sleep_hook_detach(worker);
	retire(worker);
	return 0;
}
