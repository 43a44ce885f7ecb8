/* SPDX-License-Identifier: GPL-2.0 */
/* Workers. station.h has the locking codes; a vacant worker's O fields are under M. */
#ifndef KWS_CPU_WORKER_H
#define KWS_CPU_WORKER_H

#include <linux/preempt.h>
#include <linux/rcuwait.h>
#include <linux/sched/stat.h>
#include <linux/smp.h>

#include <kws/task.h>

#include "deque/chase_lev.h"
#include "station.h"

/* Spares and rescuers are the extras: their threads come and go. */
enum kws_role {
	KWS_VACANT,
	KWS_PRIMARY,
	KWS_SPARE,
	KWS_RESCUER,
	KWS_GUEST,
};

/* What a worker is to its station. */
enum kws_state {
	KWS_ABSENT,	/* it has no thread, is a rescuer, or is a guest on another CPU */
	KWS_PARKED,	/* it waits to be wanted */
	KWS_AWAKE,	/* it is runnable, or has been told to wake */
	KWS_ASLEEP,	/* it sleeps in a body or a join */
};

/* However many seats its loops ask for, one tree leaves room in its queue's budget. */
#define KWS_MAX_SEATS 256U

/*
 * The spares that work on one tree of forks. It lies in the worker that runs the tree's root,
 * so a thief can look at it before it knows whether the tree still exists.
 */
struct kws_crew {
	atomic_t spares;
	atomic_t seats;		/* of its loops whose max_workers is above the default */
};

/* Spawned tasks, linked newest first. */
struct kws_chain {
	struct kws_task *first;
	struct kws_task *last;		/* stale while first is NULL */
};

/* What the tick knows of a worker that is awake. All are S, and times are in ticks. */
struct kws_pace {
	unsigned long starts;		/* the worker's, at the last tick */
	unsigned long tasks;		/* likewise */
	unsigned int hog_since;
	unsigned int task_since;
	bool seen;			/* it has been awake since the last tick */
	bool off_cpu;			/* it was not running then */
};

/* What the watchdog knows of a worker. Only the watchdog uses it. */
struct kws_watch {
	unsigned long tasks;		/* ctx.tasks, */
	unsigned int seconds;		/* which has stood still for so long */
	bool late;
	call_single_data_t call;
};

struct kws_worker {
	struct kws_ctx ctx;
	struct kws_deque forks;			/* on offer; lock, to push: sched/offer.c */

	struct kws_pool *pool;			/* I */
	unsigned int id;			/* I */
	bool borrows_slots;			/* I: see sched/slot.c */
	struct kws_station *station;		/* M+: changes only while vacant */
	enum kws_role role;			/* M+: changes only while vacant */
	struct task_struct *task;		/* M+; for a guest, taken by CAS */

	/* The work that it took in its main loop, or came with as a guest. */
	bool busy;				/* O+: it has some, and is not asleep in a join */
	unsigned long starts;			/* O+: how often it took some */
	const struct kws_run *root;		/* O+: the outermost run; only for comparing */
	const void *fn;				/* O+: that job's function */
	struct kws_account *account;		/* O+: that job's queue, or NULL; freed by RCU */
	struct kws_crew *crew;			/* O+: own_crew, or that of a stolen fork */
	struct kws_queue *charged;		/* O: the queue whose budget this spare counts in */
	struct kws_queue *ward;			/* M: a rescuer's queue */
	bool offering;				/* O: kws_next_worker() finds it */
	int bound;				/* O+: the CPU that it must stay on, or -1 */

	struct kws_run *run;			/* O: its next job's, or NULL: sched/execute.c */
	struct kws_upcall *upcall;		/* I: see job/state.h */
	struct kws_account *payer;		/* A: see usage.c; freed by RCU */
	atomic64_t paid_until;			/* O+: likewise */
	bool hooked;				/* O+: the sleep hook follows its thread */
	const struct kws_run *shielded;		/* O: see kws_nocancel_save() */
	unsigned long unjoined;			/* O, or lock while it keeps forks: offered ones */
	unsigned long top_listed;		/* O: thieves have listed the forks below it */

	long slack;				/* O: stack that helping may still use */
	unsigned int tours;			/* O */
	unsigned int batch;			/* O: how many jobs it last moved from haunt */
	u64 batch_due;				/* O: when it may move more */
	struct kws_station *haunt;		/* O: where it last stole a job */
	unsigned int affinity;			/* O: the pool's, when it last pinned itself */
	cpumask_var_t scratch;			/* O */
	u32 spin_ns;				/* O */
	struct rnd_state random;		/* O */
	struct kws_stats stats;			/* O+: but tasks are counted in ctx */
	unsigned long *stolen_from;		/* O+: by station */
#ifdef CONFIG_PREEMPT_NOTIFIERS
	struct preempt_notifier notifier;	/* O */
#endif

	/* Other threads write from here on. */
	atomic64_t lead ____cacheline_aligned_in_smp;	/* A: see sched/join.c */
	struct rcuwait wait;			/* A */
	raw_spinlock_t lock;
	struct kws_chain overflow;		/* lock+: spawns older than the deque's */
	const struct kws_work *loans;		/* lock: stolen forks that it runs, newest first */
	struct hlist_head watchers;		/* lock+: joiners asleep until we fork */
	struct hlist_node watching;		/* the watched worker's lock */
	struct kws_task *seized;		/* lock+: the newest fork that a thief offered */
	unsigned long interrupts;		/* lock+: that thieves have sent it */
	bool demanded;				/* lock: a thief is about to seize its forks */
	bool poked;				/* A: the watched worker has news */
	bool called;				/* A: a rescuer is wanted */
	struct kws_crew own_crew;		/* A */

	enum kws_state state ____cacheline_aligned_in_smp;	/* S+ */
	bool hog;				/* S+: see station.c */
	bool loose;				/* A: its thread may leave its CPU: see tick.c */
	atomic_t setters;			/* A: threads in kws_set_affinity() for it */
	bool retired;				/* O+: a spare's thread awaits its reaper */
	struct kws_station *quarry;		/* A: it is a searcher, for this: see wake.c */
	struct list_head link;			/* S: in its station's list for its state */
	struct kws_pace pace;
	struct list_head extra_link;		/* M: in station->extras */
	struct kws_watch watch;
};

static inline struct kws_worker *kws_worker_of(struct kws_ctx *ctx)
{
	return container_of(ctx, struct kws_worker, ctx);
}

static inline bool kws_is_extra(const struct kws_worker *worker)
{
	return worker->role == KWS_SPARE || worker->role == KWS_RESCUER;
}

/* May @worker take new work? */
static __always_inline bool kws_is_server(const struct kws_worker *worker)
{
	return READ_ONCE(worker->station->server) == worker && !kws_cpu_barred(worker->station);
}

/* Should @worker call kws_repin() before it takes new work? */
static __always_inline bool kws_must_repin(const struct kws_worker *worker)
{
	return unlikely(worker->affinity != READ_ONCE(worker->pool->affinity) ||
			READ_ONCE(worker->loose));
}

static inline bool kws_cpu_wanted(void)
{
	return need_resched() || !single_task_running();
}

static inline bool kws_has_spawns(const struct kws_worker *worker)
{
	return kws_deque_size(&worker->ctx.spawns) > 0 || READ_ONCE(worker->overflow.first);
}

/* Return: whether @worker has forks that are not in its deque. If not, look there next. */
static inline bool kws_keeps_forks(const struct kws_worker *worker)
{
	/* Both pair with the releases in sched/offer.c. */
	return smp_load_acquire(&worker->ctx.newest) && !smp_load_acquire(&worker->seized);
}

/* Send @worker's next fork or join down its slow side. Any context. */
static __always_inline void kws_alert(struct kws_worker *worker)
{
	if (READ_ONCE(worker->ctx.alert) != ULONG_MAX)
		WRITE_ONCE(worker->ctx.alert, ULONG_MAX);
}

static inline void kws_call_rescuer(struct kws_worker *rescuer)
{
	/* Pairs with the barrier in rescue(), which then sees the jobs that we saw. */
	smp_store_release(&rescuer->called, true);
	rcuwait_wake_up(&rescuer->wait);
}

/* Add one to a counter that has one writer and other readers. */
static inline void kws_count(unsigned long *counter)
{
	WRITE_ONCE(*counter, *counter + 1);
}

/*
 * Say whether an extra may have tasks. Thieves visit only those that do, so that a thousand
 * sleeping jobs cost them nothing. The barrier in kws_notify() publishes this with the task.
 */
static inline void kws_set_offering(struct kws_worker *worker, bool offering)
{
	if (likely(!kws_is_extra(worker) || worker->offering == offering))
		return;
	worker->offering = offering;
	assign_bit(worker->id, worker->station->offering, offering);
	atomic_add(offering ? 1 : -1, &worker->station->nr_offering);
}

/* Return: @pool's next worker, which may be vacant; or NULL. *@cursor starts at 0. */
static inline struct kws_worker *kws_pool_next_worker(struct kws_pool *pool, unsigned int *cursor)
{
	struct kws_worker *worker = NULL;

	/* If making a station fails its two workers are freed, so go by the stations for those. */
	if (*cursor >= 2 * kws_nr_stations(pool))
		*cursor = max(*cursor, 2 * pool->capacity);
	while (!worker && *cursor < READ_ONCE(pool->nr_workers))
		worker = xa_load(&pool->workers, (*cursor)++);
	return worker;
}

/* Return: @station's next worker that may have tasks, or NULL. *@cursor starts at 0. */
static inline struct kws_worker *kws_next_worker(struct kws_station *station, unsigned int *cursor)
{
	struct kws_pool *pool = station->pool;
	struct kws_worker *worker = NULL;
	unsigned int id, end;

	if (*cursor < 2)
		return (*cursor)++ ? station->guest : station->primary;
	/* Extras have higher ids than any primary or guest, so the cursor can be an id. */
	while (!worker && atomic_read(&station->nr_offering)) {
		end = READ_ONCE(pool->nr_workers);
		/* Any bit may be stale: a worker that has left is still safe to look at. */
		id = data_race(find_next_bit(station->offering, end, *cursor));
		if (id >= end)
			break;
		*cursor = id + 1;
		worker = xa_load(&pool->workers, id);
	}
	return worker;
}

#endif
