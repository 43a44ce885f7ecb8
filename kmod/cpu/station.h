/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Pools and their stations. A pool has a station for each of its CPUs. Stations and workers
 * stay allocated as long as the pool, so a stale pointer to one is safe to follow.
 *
 * Locking codes, here and in worker.h:
 * I: constant once the object is published.
 * M: the pool's mutex.
 * S: the station's lock. The scheduler takes it under its own, so never wake a thread
 *    while holding it.
 * O: only the worker's own thread.
 * T: only the pool's tick.
 * A: atomic, or synchronises itself.
 * +: also read without the lock, by READ_ONCE().
 */
#ifndef KWS_CPU_STATION_H
#define KWS_CPU_STATION_H

#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/mutex.h>
#include <linux/sched.h>
#include <linux/sched/clock.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

#include <kws/pool.h>

#include "rota.h"
#include "victims.h"

#define KWS_DISTRICT_SIZE	16U

/* The slack lets the tick share an interrupt with the scheduler's. */
#define KWS_TICK_NS		(2 * NSEC_PER_MSEC)
#define KWS_TICK_SLACK_NS	NSEC_PER_MSEC

struct kws_worker;

/* Stations with neighbouring indices share these, so that no line is written by all: see wake.c. */
struct kws_district {
	atomic_t searching;			/* A: the searchers that stand for it */
	/* Each bit is a station's: S+ */
	unsigned long idle ____cacheline_aligned_in_smp;
	unsigned long ready;			/* it is idle, and has a parked worker */
};

struct kws_station {
	struct kws_pool *pool;			/* I */
	unsigned int cpu;			/* I */
	unsigned int index;			/* I: in pool->stations */
	struct kws_district *district;		/* I */
	struct kws_worker *primary;		/* I */
	struct kws_worker *guest;		/* I */
	struct kws_victim *victims;		/* M+: every other station */
	unsigned int nr_victims;		/* M+ */
	bool online;				/* M+: its CPU is online, and in the pool's mask */
	bool open;				/* M and S, +: online, or the last that was */
	unsigned long *offering;		/* A: ids of extras that may have tasks to steal */
	atomic_t nr_offering;			/* A */

	struct kws_rota rota;

	/* Only station.c writes the S fields. It explains them. */
	raw_spinlock_t lock ____cacheline_aligned_in_smp;
	struct kws_worker *server;		/* S+ */
	unsigned int nr_awake;			/* S+ */
	unsigned int nr_hogs;			/* S+: of those */
	bool idle;				/* S+ */
	bool ready;				/* S */
	bool spare_ordered;			/* S+ */
	struct kws_station *ordered_for;	/* S: where that spare's work was seen */
	bool nudged;				/* A: the tick asks the server to look around */
	bool neglected;				/* T+: jobs wait, and none left in the last tick */
	struct list_head awake;			/* S */
	struct list_head asleep;		/* S */
	struct list_head parked;		/* S: the primary first, then the warmest */
	u64 busy_ns;				/* S: time with a worker awake, */
	u64 busy_since;				/* S: apart from the stretch that began then */

	unsigned long detour;			/* A: rota.taken + 1, when a nudge last stole */
	unsigned long taken_seen;		/* T: rota.taken + 1, or 0 if no job waited */
	unsigned long bound_seen;		/* T: likewise for rota.taken_bound */
	struct irq_work vacated;		/* A: see sleep_hook.c */
	struct list_head extras;		/* M: its spares and rescuers */
	struct kws_stats retired;		/* M: what its former extras did */
	unsigned long *retired_from;		/* M: their steals, by victim */
	u64 bequeathed_ns;			/* M: the busy time of its pool's former children */
	struct kobject *kobj;			/* M */
};

struct kws_pool {
	char name[KWS_NAME_SIZE];		/* I */
	cpumask_var_t cpus;			/* M, mask_mutex and the hotplug lock to write */
	enum kws_policy policy;			/* M+ */
	int nice;				/* M+ */
	u32 spin_ns;				/* M+: the longest that a worker spins */
	unsigned int capacity;			/* I: the most stations that it can have */
	unsigned int max_spares;		/* I */
	unsigned int budget;			/* I: the usual one of its queues */
	unsigned int nr_slots;			/* I */
	unsigned int max_workers;		/* I: every worker's id is lower */
	struct kws_district *districts;		/* I */
	unsigned long *needy;			/* I; a bit for each district: A */

	bool derived;				/* M+: nobody has named its CPUs */
	bool follows;				/* M+: and they lay within the fence */
	const struct cpumask *fence;		/* I: kthreadd's affinity, or a keeper's */
	cpumask_var_t tick_scratch;		/* T */

	/* These only grow. Each count is released after the entry that it covers. */
	struct kws_station **stations;		/* M+: in the order that they came online */
	struct kws_station **by_cpu;		/* M+ */
	struct kws_site *sites;			/* M+: by station */
	unsigned int nr_stations;		/* M+ */
	struct xarray workers;			/* M+: by id */
	unsigned int nr_workers;		/* M+: one more than the highest id */

	unsigned int nr_online;			/* M+ */
	unsigned int affinity;			/* M+: changes when threads should move */
	unsigned int nr_spares;			/* M+ */
	bool reported;				/* M: the log says that max_spares was reached */
	bool attached;				/* M: it follows hotplug */
	bool dying;				/* M+ */

	int tick_armed ____cacheline_aligned_in_smp;	/* A */
	int watchdog_armed;			/* A */

	unsigned int ticks ____cacheline_aligned_in_smp;	/* T+ */
	struct hrtimer tick;			/* A */
	struct work_struct tick_work;		/* A: takes the tick off an isolated CPU */
	struct hrtimer watchdog;		/* A: set up by the observer, if there is one */
	atomic_t stacks_due;			/* A: the watchdog's calls to other CPUs */

	struct mutex mask_mutex;		/* nests outside cpus_read_lock() */
	struct mutex mutex;			/* nests inside cpus_read_lock() */
	struct kws_victim *draft;		/* M: where a victim order is built */
	unsigned long *taken_ids;		/* M: of extras that have a thread */
	unsigned int nr_rescuers;		/* M */
	atomic_t nr_queues;			/* A */
	struct work_struct spare_work;		/* A: fills the stations' orders */
	struct work_struct reap_work;		/* A: stops spares that have retired */
	struct work_struct float_work;		/* A: moves workers that the tick has let loose */
	struct work_struct isolation_work;	/* A: derives cpus again */
	struct list_head hotplug;		/* see pool/hotplug.c */
	struct kobject *kobj;			/* I */

	/* See pool/child.c. All but the first are zero, unless it is an annex's pool. */
	struct list_head children;		/* M */
	struct kws_pool *parent;		/* I */
	struct list_head sibling;		/* the parent's mutex */
	struct kws_annex *annex;		/* I */
	struct kws_queue *queue;		/* I: its only one */
};

/* These are constant once the module is loaded. */
extern struct kws_pool *kws_default_pool;
extern bool kws_sleep_hook;	/* preempt notifiers report sleeping bodies */
extern struct task_struct *kws_kthreadd;

static inline unsigned int kws_nr_stations(const struct kws_pool *pool)
{
	/* Pairs with the release in kws_station_create(). */
	return smp_load_acquire(&pool->nr_stations);
}

static inline unsigned int kws_nr_districts(const struct kws_pool *pool)
{
	return DIV_ROUND_UP(kws_nr_stations(pool), KWS_DISTRICT_SIZE);
}

/* Return: @station's bit in its district's masks. */
static inline unsigned int kws_place_of(const struct kws_station *station)
{
	return station->index % KWS_DISTRICT_SIZE;
}

static inline unsigned int kws_nr_victims(const struct kws_station *station)
{
	/* Pairs with the release in kws_topology_order(). */
	return smp_load_acquire(&station->nr_victims);
}

/* Return: the station at @index, which an order or a mask names; NULL if we cannot see it yet. */
static inline struct kws_station *kws_station_at(const struct kws_pool *pool, unsigned int index)
{
	return READ_ONCE(pool->stations[index]);
}

static __always_inline struct kws_station *kws_open_station(const struct kws_pool *pool,
							    unsigned int cpu)
{
	struct kws_station *station = READ_ONCE(pool->by_cpu[cpu]);

	return station && READ_ONCE(station->open) ? station : NULL;
}

/* Hotplug tells us late that a CPU is going, and early that one is coming. */
static __always_inline bool kws_cpu_unready(const struct kws_station *station)
{
	return unlikely(!cpu_active(station->cpu)) && READ_ONCE(station->online);
}

/*
 * Must no work start at @station, although it may still be open? The kernel tells no module when
 * a cpuset partition takes a CPU, but it changes kthreadd's affinity. So whoever is about to
 * start work on a CPU looks there, and the tick then has the pool's mask derived again. An annex
 * follows its cpuset in the same way.
 *
 * A pool's only station works on while its CPU comes or goes, for a client's hotplug callback
 * may be waiting for a job.
 */
static __always_inline bool kws_cpu_barred(const struct kws_station *station)
{
	return (kws_cpu_unready(station) && READ_ONCE(station->pool->nr_online) > 1) ||
	       (unlikely(!cpumask_test_cpu(station->cpu, station->pool->fence)) &&
		READ_ONCE(station->pool->follows));
}

/* Can @station's own workers take its jobs? */
static __always_inline bool kws_station_works(const struct kws_station *station)
{
	return READ_ONCE(station->open) && !kws_cpu_barred(station);
}

/* Does @station have jobs that other stations' workers may take? Needs no lock. */
static __always_inline bool kws_station_shares(const struct kws_station *station)
{
	return kws_rota_has(&station->rota, false) ||
	       (unlikely(kws_rota_has(&station->rota, true)) && !kws_station_works(station));
}

/* For how long @station has been busy. Another CPU's clock may be a little ahead of ours. */
static inline u64 kws_stretch_ns(const struct kws_station *station)
{
	s64 stretch = local_clock() - station->busy_since;

	lockdep_assert_held(&station->lock);
	return max_t(s64, stretch, 0);
}

/* Start one of @pool's timers, unless *@armed says that someone has. */
static __always_inline void kws_pool_arm(struct kws_pool *pool, int *armed, struct hrtimer *timer,
					 u64 ns, u64 slack_ns, enum hrtimer_mode mode)
{
	if (READ_ONCE(*armed))
		return;
	/* Callers that see the flag assume that the timer runs, so allow no preemption between. */
	preempt_disable();
	if (!xchg(armed, 1) && !READ_ONCE(pool->dying))
		hrtimer_start_range_ns(timer, ns, slack_ns, mode);
	preempt_enable();
}

static __always_inline void kws_tick_arm(struct kws_pool *pool)
{
	kws_pool_arm(pool, &pool->tick_armed, &pool->tick, KWS_TICK_NS, KWS_TICK_SLACK_NS,
		     HRTIMER_MODE_REL_HARD);
}

static inline void kws_watchdog_arm(struct kws_pool *pool)
{
	if (pool->watchdog.function)
		kws_pool_arm(pool, &pool->watchdog_armed, &pool->watchdog, NSEC_PER_SEC,
			     50 * NSEC_PER_MSEC, HRTIMER_MODE_REL_SOFT);
}

#endif
