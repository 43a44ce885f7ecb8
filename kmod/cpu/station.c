// SPDX-License-Identifier: GPL-2.0
/*
 * Who serves a CPU. This file alone decides that.
 *
 * Many of a station's workers can be awake, but only one, its server, takes new work. The server
 * loses that post when it parks, when it sleeps, and when the tick finds it still in the same
 * piece of work. In the last case it becomes a hog: it goes on, but nobody waits for it. It does
 * not matter whether the work is long or the thread is preempted or throttled.
 *
 *   server   awake workers     the station is   a job that arrives
 *   one      any               served           waits for its turn in the rota
 *   none     none              idle             wakes a server here or nearby
 *   none     only hogs         hogged           wakes a server, unless another station is idle
 *   none     others            taken            waits until one of those ends or sleeps, or a tick
 *
 * A worker that has finished its work becomes the server if there is none, and otherwise parks.
 * A guest never serves, since it must return to its caller.
 */
#include <linux/nodemask.h>
#include <linux/topology.h>

#include "cpu.h"

/* A queue's first hog at a station holds off its second so long; each further one, 4 times that. */
#define BACKOFF_TICKS	4U
#define BACKOFF_STEPS	12U

struct kws_pool *kws_default_pool __read_mostly;

/* Waking a station for which a spare is on order achieves nothing, so that one is not idle. */
static void update_idle(struct kws_station *station)
{
	bool vacant = station->open && !station->nr_awake;
	bool ready = vacant && !list_empty(&station->parked);
	bool idle = ready || (vacant && !station->spare_ordered);
	unsigned int bit = kws_place_of(station);

	lockdep_assert_held(&station->lock);
	if (ready != station->ready) {
		station->ready = ready;
		assign_bit(bit, &station->district->ready, ready);
	}
	if (idle != station->idle) {
		WRITE_ONCE(station->idle, idle);
		assign_bit(bit, &station->district->idle, idle);
	}
}

static void set_hog(struct kws_worker *worker, bool hog)
{
	struct kws_station *station = worker->station;

	if (worker->hog == hog)
		return;
	WRITE_ONCE(worker->hog, hog);
	WRITE_ONCE(station->nr_hogs, station->nr_hogs + (hog ? 1 : -1));
}

static void depose(struct kws_worker *worker)
{
	if (worker->station->server == worker)
		WRITE_ONCE(worker->station->server, NULL);
}

static void begin_waking(struct kws_worker *worker)
{
	struct kws_station *station = worker->station;

	if (!station->nr_awake)
		station->busy_since = local_clock();
	WRITE_ONCE(station->nr_awake, station->nr_awake + 1);
	worker->pace.seen = false;
	list_add(&worker->link, &station->awake);
}

static void end_waking(struct kws_worker *worker)
{
	struct kws_station *station = worker->station;

	depose(worker);
	set_hog(worker, false);
	WRITE_ONCE(station->nr_awake, station->nr_awake - 1);
	if (!station->nr_awake)
		station->busy_ns += kws_stretch_ns(station);
}

/* The primary is woken first, so that spares run out of work and retire. */
static struct list_head *parking_spot(struct kws_worker *worker)
{
	struct kws_worker *primary = worker->station->primary;

	return primary->state == KWS_PARKED ? &primary->link : &worker->station->parked;
}

/* Return: whether the station is now idle or hogged, so that the caller owes a kws_recheck(). */
bool kws_set_state_locked(struct kws_worker *worker, enum kws_state state)
{
	struct kws_station *station = worker->station;

	lockdep_assert_held(&station->lock);
	if (worker->state == state || worker->role == KWS_RESCUER)
		return false;
	if (worker->state != KWS_ABSENT)
		list_del(&worker->link);
	if (worker->state == KWS_AWAKE)
		end_waking(worker);

	if (state == KWS_AWAKE)
		begin_waking(worker);
	else if (state == KWS_ASLEEP)
		list_add(&worker->link, &station->asleep);
	else if (state == KWS_PARKED)
		list_add(&worker->link, parking_spot(worker));
	/* Pairs with the acquires in sleep_parked() and may_be_pushing(). */
	smp_store_release(&worker->state, state);
	update_idle(station);
	return station->idle || (station->nr_hogs && station->nr_hogs == station->nr_awake);
}

bool kws_set_state(struct kws_worker *worker, enum kws_state state)
{
	struct kws_station *station = worker->station;
	unsigned long flags;
	bool vacated;

	raw_spin_lock_irqsave(&station->lock, flags);
	vacated = kws_set_state_locked(worker, state);
	raw_spin_unlock_irqrestore(&station->lock, flags);
	return vacated;
}

/* @worker's thread, which has slept in its work, is running again. Return: as kws_set_state(). */
bool kws_resume(struct kws_worker *worker, unsigned int cpu)
{
	/* Only a guest's work leaves its station when its thread does. */
	bool away = worker->role == KWS_GUEST && cpu != worker->station->cpu;
	enum kws_state state = away ? KWS_ABSENT : KWS_AWAKE;
	bool vacated = READ_ONCE(worker->state) != state && kws_set_state(worker, state);

	/* WAKE: pairs with the tick, which sees us awake or else has been disarmed. */
	smp_mb();
	kws_tick_arm(worker->pool);
	return vacated;
}

/* @worker has no work. Count it as awake, and make it the server if that post is free. */
void kws_appoint_locked(struct kws_worker *worker)
{
	struct kws_station *station = worker->station;

	/* The release in kws_set_state_locked() lets a parked worker go, so that comes last. */
	if (!station->server && station->open)
		WRITE_ONCE(station->server, worker);
	set_hog(worker, false);
	kws_set_state_locked(worker, KWS_AWAKE);
}

/* Called by a worker between two pieces of work. Return: as kws_is_server(). */
bool kws_try_to_serve(struct kws_worker *worker)
{
	raw_spin_lock_irq(&worker->station->lock);
	kws_appoint_locked(worker);
	raw_spin_unlock_irq(&worker->station->lock);
	return kws_is_server(worker);
}

/* @worker is awake, and has been in one piece of work since the last tick. */
void kws_mark_hog_locked(struct kws_worker *worker)
{
	lockdep_assert_held(&worker->station->lock);
	depose(worker);
	set_hog(worker, true);
}

void kws_station_order_spare(struct kws_station *station, bool ordered)
{
	WRITE_ONCE(station->spare_ordered, ordered);
	update_idle(station);
}

/* Only an open station has a server. The caller owes a kws_recheck(). */
void kws_station_open(struct kws_station *station, bool open)
{
	raw_spin_lock_irq(&station->lock);
	WRITE_ONCE(station->open, open);
	if (!open)
		WRITE_ONCE(station->server, NULL);
	/* A new primary may not have run yet, and the tick would order a spare in its place. */
	else if (station->primary->state == KWS_AWAKE && !READ_ONCE(station->primary->busy))
		kws_appoint_locked(station->primary);
	update_idle(station);
	raw_spin_unlock_irq(&station->lock);
}

/* Return: for how many ticks @worker has been in one task. */
static unsigned int task_age(const struct kws_worker *worker, unsigned int now)
{
	if (!worker->hog || READ_ONCE(worker->ctx.tasks) != worker->pace.tasks)
		return 0;
	return now - worker->pace.task_since;
}

/*
 * May another of @station's threads take a job of the queue with @account, or a task of its job
 * @root? If that queue has hogs here it has its share of the CPU, and more threads would only
 * compete with them. But a hog may be spinning for the very work that waits, so we admit one more
 * after a while, and each further one after longer. A thread that gets from task to task
 * will come to its job's other tasks, so for those the wait begins anew with each.
 */
bool kws_station_admits(struct kws_station *station, const struct kws_account *account,
			const struct kws_run *root)
{
	unsigned int youngest = UINT_MAX, rivals = 0, now;
	const struct kws_worker *worker;
	unsigned long flags;

	if (!account)
		return true;
	raw_spin_lock_irqsave(&station->lock, flags);
	now = READ_ONCE(station->pool->ticks);
	list_for_each_entry(worker, &station->awake, link) {
		if (READ_ONCE(worker->account) != account)
			continue;
		if (root && READ_ONCE(worker->root) == root)
			youngest = min(youngest, task_age(worker, now));
		else if (worker->hog)
			youngest = min(youngest, now - worker->pace.hog_since);
		else
			continue;
		rivals++;
	}
	raw_spin_unlock_irqrestore(&station->lock, flags);
	return !rivals || youngest >= BACKOFF_TICKS << 2 * min(rivals - 1, BACKOFF_STEPS);
}

bool kws_near_valid(kws_near_t near)
{
	if (near > 0)
		return kws_named_cpu(near) < nr_cpu_ids && cpu_possible(kws_named_cpu(near));
	return !near || (-1 - near < nr_node_ids && node_possible(-1 - near));
}

/* Return: an open station, on @node if there is one. @seed spreads the choice. */
static struct kws_station *station_on_node(struct kws_pool *pool, int node, unsigned int seed)
{
	unsigned int count = kws_nr_stations(pool), cpu, i;
	struct kws_station *station;

	for_each_cpu_wrap(cpu, cpumask_of_node(node), seed) {
		station = kws_open_station(pool, cpu);
		if (station)
			return station;
	}
	for (i = 0; i < count; i++) {
		station = pool->stations[(seed + i) % count];
		if (READ_ONCE(station->open))
			return station;
	}
	/* Hotplug can hide them all for an instant. Thieves empty a closed station's rota. */
	return pool->stations[0];
}

struct kws_station *kws_pool_station_slow(struct kws_pool *pool, kws_near_t near)
{
	unsigned int cpu = near > 0 ? kws_named_cpu(near) : raw_smp_processor_id();

	if (near < 0 && -1 - near != cpu_to_node(cpu))
		return station_on_node(pool, -1 - near, cpu);
	return kws_open_station(pool, cpu) ?: station_on_node(pool, cpu_to_node(cpu), cpu);
}
