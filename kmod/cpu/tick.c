// SPDX-License-Identifier: GPL-2.0
/*
 * The tick finds CPUs that are not being served, and steps in when a wake-up has not helped.
 * It runs while work is visible or a worker is awake, though a guest alone does not start it.
 * It is in hard interrupt context, where no real-time task can starve it.
 *
 * A server with jobs of its own does not steal. So that work cannot wait for ever at a station
 * that has no working server, each station gets another partner at every tick, and also looks
 * at what is overdue there.
 */
#include "compat.h"
#include "cpu.h"

/* Return: @station's partner for this tick. No two stations have the same one. */
struct kws_station *kws_partner(const struct kws_station *station)
{
	const struct kws_pool *pool = station->pool;
	unsigned int count = kws_nr_stations(pool), step = 0;

	if (count > 1)
		step = 1 + READ_ONCE(pool->ticks) % (count - 1);
	return pool->stations[(station->index + step) % count];
}

/* Return: whether @worker's thread has been let loose, and must now be moved. */
static bool check_pace(struct kws_worker *worker, unsigned int now)
{
	unsigned long starts = READ_ONCE(worker->starts), tasks = READ_ONCE(worker->ctx.tasks);
	/* A task is cleared before it is stopped, and freed a grace period after that. */
	struct task_struct *task = READ_ONCE(worker->task);
	struct kws_account *account = READ_ONCE(worker->account);
	struct kws_pace *pace = &worker->pace;
	bool off_cpu = task && !kws_task_on_cpu(task);
	bool same_work = pace->seen && starts == pace->starts && READ_ONCE(worker->busy);
	bool same_task = same_work && tasks == pace->tasks;
	bool stranded = (same_task && off_cpu && pace->off_cpu) || kws_cpu_unready(worker->station);

	if (!same_task)
		pace->task_since = now;
	if (same_work && !worker->hog) {
		pace->hog_since = now;
		kws_mark_hog_locked(worker);
	}
	/* A short job that was merely preempted is hardly ever seen running. */
	if (same_work && account && !(off_cpu && pace->off_cpu))
		WRITE_ONCE(account->ran_long, true);
	pace->starts = starts;
	pace->tasks = tasks;
	pace->off_cpu = off_cpu;
	pace->seen = true;

	/* Its body is stuck with its thread, but the thread need not be stuck with its CPU. */
	if (!stranded || worker->role == KWS_GUEST || READ_ONCE(worker->loose))
		return false;
	WRITE_ONCE(worker->loose, true);
	return true;
}

/* Return: whether some worker of @station is awake, or may wake unnoticed. */
static bool check_workers(struct kws_station *station, unsigned int now)
{
	struct kws_worker *worker;
	bool loose = false, awake;

	if (kws_sleep_hook && !READ_ONCE(station->nr_awake))
		return false;
	raw_spin_lock(&station->lock);
	if (!kws_sleep_hook)
		kws_sleep_poll(station);
	list_for_each_entry(worker, &station->awake, link)
		loose |= check_pace(worker, now);
	awake = station->nr_awake || (!kws_sleep_hook && !list_empty(&station->asleep));
	raw_spin_unlock(&station->lock);
	if (loose)
		queue_work(kws_unbound_wq, &station->pool->float_work);
	return awake;
}

static void call_rescuer(struct kws_inbox *inbox, void *unused)
{
	if (inbox->account->rescuer)
		kws_call_rescuer(inbox->account->rescuer);
}

/* Return: whether bound jobs wait, which no survey reports. */
static bool check_rota(struct kws_station *station)
{
	struct kws_rota *rota = &station->rota;
	unsigned long seen = kws_rota_busy(rota) ? READ_ONCE(rota->taken) + 1 : 0;
	unsigned long bound_seen = kws_rota_has(rota, true) ? READ_ONCE(rota->taken_bound) + 1 : 0;
	bool neglected = seen && seen == station->taken_seen;
	/* Thieves that take the other jobs do nothing for these. */
	bool bound_neglected = bound_seen && bound_seen == station->bound_seen;

	station->taken_seen = seen;
	station->bound_seen = bound_seen;
	if (station->neglected != neglected)
		WRITE_ONCE(station->neglected, neglected);
	if ((neglected || bound_neglected) && READ_ONCE(rota->nr_rescuable))
		kws_rota_for_each(rota, call_rescuer, NULL);
	if (!bound_seen)
		return false;
	if (!READ_ONCE(station->server) && kws_rota_offers(rota, station))
		kws_relieve(station);
	return true;
}

/* Return: whether @source has overdue work that a new server of @station could take. */
static bool has_work_for(struct kws_station *source, struct kws_station *station)
{
	enum kws_takers needed = KWS_ANY_THREAD;
	struct kws_worker *victim;
	unsigned int cursor = 0;

	if ((source == station || source->neglected) && kws_rota_offers(&source->rota, station))
		return true;
	if (READ_ONCE(station->primary->state) == KWS_PARKED)
		needed = KWS_PRIMARIES;
	while ((victim = kws_next_worker(source, &cursor)))
		if (kws_task_takers(victim) >= needed && kws_tasks_overdue(victim, station))
			return true;
	return false;
}

/* Work is visible somewhere in the pool. */
static void attend(struct kws_station *station)
{
	struct kws_worker *worker;

	/* Even if there is no server now: each one may take a single job and sleep. */
	if (!READ_ONCE(station->nudged))
		WRITE_ONCE(station->nudged, true);
	if (!READ_ONCE(station->nr_awake))
		return;
	raw_spin_lock(&station->lock);
	list_for_each_entry(worker, &station->awake, link)
		kws_search_end(worker);
	worker = station->server;
	raw_spin_unlock(&station->lock);
	if (!worker &&
	    (has_work_for(station, station) || has_work_for(kws_partner(station), station)))
		kws_relieve(station);
}

static bool isolation_changed(struct kws_pool *pool)
{
	if (!READ_ONCE(pool->derived))
		return false;
	if (kws_derive_cpus(pool, pool->tick_scratch) != READ_ONCE(pool->follows))
		return true;
	/* The pool's mask may be changing. If that fools us, the next tick looks again. */
	return !data_race(cpumask_equal(pool->tick_scratch, pool->cpus));
}

static enum hrtimer_restart tick(struct hrtimer *timer)
{
	struct kws_pool *pool = container_of(timer, struct kws_pool, tick);
	unsigned int now = pool->ticks + 1, cpu = smp_processor_id(), count, i;
	enum kws_takers takers = KWS_NOBODY;
	struct kws_station *source;
	bool active = false;

	/* WAKE: pairs with kws_notify() and kws_recheck(), whose callers may have seen us armed. */
	smp_store_mb(pool->tick_armed, 0);
	kws_racy();
	kws_watchdog_arm(pool);
	WRITE_ONCE(pool->ticks, now);
	if (isolation_changed(pool))
		queue_work(kws_unbound_wq, &pool->isolation_work);
	count = kws_nr_stations(pool);
	for (i = 0; i < count; i++) {
		active |= check_workers(pool->stations[i], now);
		active |= check_rota(pool->stations[i]);
	}
	/* Only a join that is alerted reschedules. */
	kws_alert_all(pool, NULL);
	for (i = 0; !takers && i < kws_nr_districts(pool); i++)
		takers = kws_survey(pool, i, &active, &source);
	for (i = 0; takers && i < count; i++)
		attend(pool->stations[i]);
	if (takers && !kws_flawed(LOST_WAKEUP))
		kws_wake_for_all(kws_pool_station(pool, 0), !is_idle_task(current));
	if (!takers && !active)
		return HRTIMER_NORESTART;
	kws_tick_arm(pool);
	if (!cpumask_test_cpu(cpu, &kws_kthreadd->cpus_mask) && !kws_open_station(pool, cpu))
		queue_work(kws_unbound_wq, &pool->tick_work);
	return HRTIMER_NORESTART;
}

/* A timer that restarts itself stays on its CPU. Started from here, it comes to ours. */
static void move_tick(struct work_struct *work)
{
	struct kws_pool *pool = container_of(work, struct kws_pool, tick_work);

	WRITE_ONCE(pool->tick_armed, 0);
	kws_tick_arm(pool);
}

void kws_tick_init(struct kws_pool *pool)
{
	kws_hrtimer_setup(&pool->tick, tick, HRTIMER_MODE_REL_HARD);
	INIT_WORK(&pool->tick_work, move_tick);
}
