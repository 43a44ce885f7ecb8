/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The cpu layer decides which thread works on which CPU, and when threads sleep and wake.
 * It runs no job. docs/architecture.md defines the terms.
 */
#ifndef KWS_CPU_CPU_H
#define KWS_CPU_CPU_H

#include "clock.h"
#include "rota.h"
#include "station.h"
#include "victims.h"
#include "worker.h"

/* Who could take some work. Each value includes those before it. */
enum kws_takers {
	KWS_NOBODY,
	KWS_PRIMARIES,		/* a limit bars spares from it */
	KWS_ANY_THREAD,
};

/* station.c: who serves a CPU */
bool kws_set_state_locked(struct kws_worker *worker, enum kws_state state);
bool kws_set_state(struct kws_worker *worker, enum kws_state state);
bool kws_resume(struct kws_worker *worker, unsigned int cpu);
void kws_appoint_locked(struct kws_worker *worker);
bool kws_try_to_serve(struct kws_worker *worker);
void kws_mark_hog_locked(struct kws_worker *worker);
void kws_station_order_spare(struct kws_station *station, bool ordered);
void kws_station_open(struct kws_station *station, bool open);
bool kws_station_admits(struct kws_station *station, const struct kws_account *account,
			const struct kws_run *root);
struct kws_station *kws_pool_station_slow(struct kws_pool *pool, kws_near_t near);
bool kws_near_valid(kws_near_t near);

/* @near is positive. */
static __always_inline unsigned int kws_named_cpu(kws_near_t near)
{
	return (near & ~__KWS_ON_CPU) - 1;
}

/* Return: the CPU that kws_on_cpu() has named in @near, or -1. */
static __always_inline int kws_bound_cpu(kws_near_t near)
{
	return likely(near <= __KWS_ON_CPU) ? -1 : (int)kws_named_cpu(near);
}

/* Return: the station where work with the hint @near should start. Any context. */
static __always_inline struct kws_station *kws_pool_station(struct kws_pool *pool, kws_near_t near)
{
	struct kws_station *here = near ? NULL : kws_open_station(pool, raw_smp_processor_id());

	return here ?: kws_pool_station_slow(pool, near);
}

/* survey.c: looking for work without taking it */
enum kws_takers kws_task_takers(const struct kws_worker *victim);
bool kws_spare_may_steal(const struct kws_worker *victim, bool fork);
bool kws_tasks_overdue(const struct kws_worker *victim, struct kws_station *thief_home);
enum kws_takers kws_survey(struct kws_pool *pool, unsigned int district, bool *active,
			   struct kws_station **source);

void kws_alert_all(struct kws_pool *pool, const struct kws_run *run);

/* summon.c */

/* How far a waker goes to give a station a server. Each value includes those before it. */
enum kws_effort {
	KWS_WAKE_PRIMARY,
	KWS_WAKE_ANY,
	KWS_ORDER_SPARE,
};

/* What a waker wants. */
struct kws_summons {
	struct kws_station *quarry;
	enum kws_effort effort;
};

static inline bool kws_is_searched(const struct kws_station *station)
{
	return atomic_read(&station->district->searching) > 0;
}

static inline unsigned int kws_district_of(const struct kws_station *station)
{
	return station->index / KWS_DISTRICT_SIZE;
}

void kws_search_begin(struct kws_worker *worker, struct kws_station *quarry);
struct kws_station *kws_search_end(struct kws_worker *worker);
bool kws_pool_has_idle(const struct kws_pool *pool);
bool kws_start_server(struct kws_station *station, struct kws_summons call, bool only_idle);
bool kws_wake_from(unsigned int first, struct kws_summons call, const struct kws_station *spared,
		   bool all);
bool kws_wake_nearest(struct kws_station *station, bool cpu_taken, struct kws_summons call);
void kws_wake_here(struct kws_station *station);
void kws_relieve(struct kws_station *station);

/* wake.c */
void kws_search_hand_on(struct kws_station *home, struct kws_station *quarry);
void kws_wake_more(struct kws_station *station);
void kws_wake_for_all(struct kws_station *station, bool cpu_taken);
void kws_notify(struct kws_station *station, bool cpu_taken);
void kws_notify_jobs(struct kws_station *station, const struct kws_inbox *inbox, bool cpu_taken);
void kws_recheck(struct kws_station *station, bool cpu_taken);
void kws_recheck_after_guest(struct kws_station *station);

/* tick.c */
void kws_tick_init(struct kws_pool *pool);
struct kws_station *kws_partner(const struct kws_station *station);

/* sleep_hook.c */
void kws_sleep_hook_init(void);
void kws_sleep_hook_exit(void);
void kws_sleep_hook_attach(struct kws_worker *worker);
void kws_sleep_hook_detach(struct kws_worker *worker);
struct kws_worker *kws_sleep_hook_worker(void);
void kws_sleep_hook_fired(struct irq_work *work);
void kws_sleep_poll(struct kws_station *station);

/* affinity.c */
int kws_affinity_init(void);
bool kws_derive_cpus(const struct kws_pool *pool, struct cpumask *mask);
void kws_affinity_changed(struct kws_pool *pool);
bool kws_set_affinity(struct kws_worker *worker, struct task_struct *task, struct cpumask *scratch);
void kws_repin(struct kws_worker *worker);
void kws_bind(struct kws_worker *worker, int cpu);

/* usage.c */
void kws_usage_switch(struct kws_worker *worker, struct kws_account *payer);
void kws_usage_pause(struct kws_worker *worker);
void kws_usage_resume(struct kws_worker *worker);
u64 kws_usage_paid(const struct kws_account *account);
u64 kws_usage_owed(struct kws_pool *pool, const struct kws_account *account);
void kws_usage_forget(struct kws_pool *pool, struct kws_account *account);

/* topology.c; the pool's mutex and the hotplug lock are held */
bool kws_topology_locate(struct kws_station *station);
void kws_topology_order(struct kws_pool *pool);

/* spin.c */
struct kws_spin {
	u64 now;	/* at the end of the last pause, by kws_relax() */
	u64 deadline;
	u32 pause_ns;
};

void kws_spin_start(struct kws_spin *spin, u32 budget_ns);
bool kws_spin_more(struct kws_spin *spin);

#endif
