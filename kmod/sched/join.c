// SPDX-License-Identifier: GPL-2.0
/*
 * Waiting for a stolen child, by leapfrogging.
 *
 * A worker steals a fork only when its own fork deque is empty. So until the
 * child is done, all that its thief's deque holds descends from the child, and
 * the joiner may run it. If the thief is waiting too, it shows its own thief as
 * its "lead", and the joiner follows:
 *
 *     child->state         T->lead          U->lead
 *   J -------------> T -------------> U -------------> V
 *
 * The joiner looks at V's oldest element, checks that no link has changed, and
 * only then takes it. A worker that finishes a stolen task breaks both links to
 * itself, the task's state and the forker's lead, before it pushes anything else.
 * So if the element is unrelated, the check fails.
 *
 * Leads are in the workers because another thread's tasks may vanish with its
 * stack. A lead is a worker's id plus one, or zero, under a version.
 *
 * Barrier partners:
 * STOLEN   the thief clears its lead, then releases child->state; the joiner
 *          acquires it. The joiner sees no lead or element from before the steal.
 * DONE     the thief releases child->state; the joiner acquires it, and sees the
 *          result and all that the child did.
 * UNLINK   the thief's CAS on the forker's lead, before its next push; the
 *          joiner's smp_rmb() between reading an element and checking the links.
 */
#include <linux/export.h>

#include "job/trace.h"
#include "sched.h"

#define LEAD_ID_MASK	0xffffULL
#define MAX_HOPS	4
/* A thief marks its task within a few instructions, unless its whole CPU is held up. */
#define MARK_POLLS	1000000
#define JOIN_SPIN_NS	(50 * NSEC_PER_USEC)

/* What a waiting body waits for: a stolen child, or else the end of a job's spawns. */
struct wait {
	struct kws_task *child;
	struct kws_worker *thief;
	struct kws_run *run;
};

static s64 next_lead(s64 lead, unsigned int id_plus_one)
{
	return (((u64)lead | LEAD_ID_MASK) + 1) | id_plus_one;
}

static void clear_lead(struct kws_worker *worker)
{
	s64 lead = atomic64_read(&worker->lead);

	/* A new version even if it was clear, in case its owner is about to set it. */
	while (!atomic64_try_cmpxchg(&worker->lead, &lead, next_lead(lead, 0)))
		;
}

void kws_fork_stolen(struct kws_worker *thief, struct kws_task *task)
{
	if (atomic64_read(&thief->lead) & LEAD_ID_MASK)
		clear_lead(thief);
	kws_racy();
	/* STOLEN: pairs with the acquire in await_thief(). */
	smp_store_release(&task->state, (unsigned long)thief + 1);
}

void kws_fork_complete(struct kws_worker *forker, struct kws_task *task, int result)
{
	task->result = result;
	/* DONE: pairs with the acquire in is_over(). The task may be gone after this. */
	smp_store_release(&task->state, KWS_FORK_DONE);
	kws_racy();
	/* UNLINK: pairs with the smp_rmb() in leapfrog(). */
	clear_lead(forker);
	kws_racy();
	rcuwait_wake_up(&forker->wait);
}

static bool is_over(const struct wait *wait)
{
	if (wait->child)
		/* DONE: pairs with the release in kws_fork_complete(). */
		return smp_load_acquire(&wait->child->state) == KWS_FORK_DONE;
	/* Pairs with the subtractions in settle(). */
	return !atomic_long_read_acquire(&wait->run->live);
}

static void show_lead(struct kws_worker *worker, const struct wait *wait)
{
	/* If this is the thief's clear_lead(), then is_over() sees the child done. */
	s64 lead = atomic64_read_acquire(&worker->lead);
	s64 shown = next_lead(lead, wait->thief->id + 1);

	if (lead & LEAD_ID_MASK || is_over(wait))
		return;
	kws_racy();
	/* Success is a full barrier, which pairs with the smp_mb() in sleep(). */
	if (atomic64_try_cmpxchg(&worker->lead, &lead, shown) && !hlist_empty(&worker->watchers))
		kws_poke_watchers(worker);
}

/* The leads that a joiner has followed. */
struct trail {
	unsigned int hops;
	struct kws_worker *via[MAX_HOPS];
	s64 leads[MAX_HOPS];
};

/* Return: whether all that we have seen at the end of @trail descends from the child. */
static bool trail_holds(const struct trail *trail, const struct wait *wait)
{
	unsigned int hop = trail->hops;

	/* The last link first: each one holds only while the one before it does. */
	for (;;) {
		/* UNLINK: pairs with the CAS in kws_fork_complete(). */
		smp_rmb();
		if (!hop--)
			return !is_over(wait) || kws_flawed(SKIPPED_RECHECK);
		if (atomic64_read(&trail->via[hop]->lead) != trail->leads[hop])
			return false;
	}
}

static bool leapfrog(struct kws_worker *worker, const struct wait *wait, struct kws_work *work)
{
	struct kws_worker *victim = wait->thief;
	struct kws_deque_view view;
	struct trail trail;

	kws_racy();
	for (trail.hops = 0; !kws_has_forks(victim); trail.hops++) {
		/* Pairs with show_lead(), and so passes STOLEN on to us. */
		s64 lead = atomic64_read_acquire(&victim->lead);

		if (trail.hops == MAX_HOPS || !(lead & LEAD_ID_MASK))
			return false;
		kws_racy();
		trail.via[trail.hops] = victim;
		trail.leads[trail.hops] = lead;
		victim = xa_load(&worker->pool->workers, (lead & LEAD_ID_MASK) - 1);
	}
	if (kws_deque_size(&victim->forks) <= 0 && trail_holds(&trail, wait))
		kws_demand_forks(victim, NULL);
	if (!kws_deque_peek(&victim->forks, &view))
		return false;
	kws_racy();
	return trail_holds(&trail, wait) && kws_steal_fork(worker, victim, &view, work);
}

/*
 * Return: the slack that a task would have if this wait ran it, or a negative
 * number if it may run none.
 *
 * A descendant needs no more stack here than it would have needed had nothing
 * been stolen, apart from our own frames. Any other task needs the full budget.
 * The wait of kws_run()'s caller adds nothing: it is as deep as the root was.
 */
static __always_inline long slack_to_help(const struct kws_worker *worker, const struct wait *wait)
{
	if (!wait->child)
		return max(worker->slack - KWS_NEST_COST, 0L);
	if (wait->run->traits & __KWS_HELP)
		return kws_stack_slack(worker->ctx.stack_limit);
	return worker->slack - KWS_NEST_COST;
}

static bool find_help(struct kws_worker *worker, const struct wait *wait, struct kws_work *work)
{
	unsigned int kinds = KWS_STEAL_SPAWNS;

	if (wait->child)
		return leapfrog(worker, wait, work) ||
		       (wait->run->traits & __KWS_HELP &&
			kws_steal(worker, KWS_STEAL_FORKS, wait->run, work));
	if (kws_deque_size(&worker->forks) <= 0 && worker->slack >= KWS_NEST_COST)
		kinds |= KWS_STEAL_FORKS;
	return kws_steal(worker, kinds, wait->run, work);
}

static bool has_news(const struct kws_worker *worker, const struct wait *wait)
{
	return is_over(wait) || READ_ONCE(worker->poked);
}

/* Sleep until the wait is over or the thief has news. Return: whether we found work instead. */
static bool sleep(struct kws_worker *worker, const struct wait *wait, struct kws_work *work,
		  bool may_help)
{
	struct kws_worker *thief = may_help ? wait->thief : NULL;
	bool found = false;

	WRITE_ONCE(worker->poked, false);
	WRITE_ONCE(worker->busy, false);
	kws_racy();
	if (kws_set_state(worker, KWS_ASLEEP))
		kws_recheck(worker->station, false);
	if (thief) {
		raw_spin_lock(&thief->lock);
		hlist_add_head(&worker->watching, &thief->watchers);
		raw_spin_unlock(&thief->lock);
		/* Pairs with advertise() and show_lead(). */
		smp_mb();
		found = find_help(worker, wait, work);
	}
	if (!found) {
		kws_racy();
		kws_count(&worker->stats.sleeps);
		trace_kws_sleep(worker, true);
		rcuwait_wait_event(&worker->wait, has_news(worker, wait), TASK_IDLE);
		trace_kws_wake(worker, true);
	}
	if (thief) {
		raw_spin_lock(&thief->lock);
		hlist_del(&worker->watching);
		raw_spin_unlock(&thief->lock);
	}
	WRITE_ONCE(worker->busy, true);
	if (kws_resume(worker, raw_smp_processor_id()))
		kws_recheck(worker->station, false);
	return found;
}

/*
 * Return: true with something to help with, or false when the wait is over.
 * Not inlined, so that its frame is gone while the help runs.
 */
static noinline bool next_help(struct kws_worker *worker, const struct wait *wait,
			       struct kws_work *work)
{
	u32 spin_ns = min_t(u32, JOIN_SPIN_NS, READ_ONCE(worker->pool->spin_ns));
	long slack = slack_to_help(worker, wait);
	struct kws_spin spin;

	kws_spin_start(&spin, spin_ns);
	for (;;) {
		if (is_over(wait))
			return false;
		if (slack >= 0 && find_help(worker, wait, work))
			break;
		if (wait->child)
			show_lead(worker, wait);
		if (kws_spin_more(&spin))
			continue;
		if (sleep(worker, wait, work, slack >= 0))
			break;
		cond_resched();
		kws_spin_start(&spin, spin_ns);
	}
	kws_count(&worker->stats.leapfrogs);
	worker->slack = slack;
	return true;
}

static __always_inline void help_until(struct kws_worker *worker, const struct wait *wait)
{
	long slack = worker->slack;
	struct kws_work work;

	while (!is_over(wait) && next_help(worker, wait, &work)) {
		kws_execute_nested(worker, &work);
		worker->slack = slack;
	}
}

/* Return: false if no thief has @task, although it is not in the deque. */
static __always_inline bool await_thief(struct kws_ctx *ctx, struct kws_task *task)
{
	struct wait wait = { .child = task, .run = ctx->run };
	struct kws_worker *worker = kws_worker_of(ctx);
	unsigned int polls = 0;
	unsigned long state;

	/* STOLEN and DONE: pairs with kws_fork_stolen() and kws_fork_complete(). */
	while ((state = smp_load_acquire(&task->state)) == KWS_FORK_QUEUED) {
		if (++polls > MARK_POLLS)
			return false;
		/* The thief has preemption off, so after this it has marked the task. */
		if (polls == MARK_POLLS)
			synchronize_rcu();
		cpu_relax();
	}
	if (state != KWS_FORK_DONE) {
		wait.thief = (struct kws_worker *)(state - 1);
		help_until(worker, &wait);
		/* The thief may be slow to clear it, and our next wait must not inherit it. */
		if (atomic64_read(&worker->lead) & LEAD_ID_MASK)
			clear_lead(worker);
	}
	return true;
}

/* Return: whether @task, which is @state, is not the fork that the worker should join next. */
static bool is_misordered(struct kws_worker *worker, const struct kws_task *task,
			  unsigned long state)
{
	if (worker->ctx.newest || !(state & 1))
		return true;
	return state != KWS_FORK_UNQUEUED && kws_deque_size(&worker->forks) > 0 &&
	       kws_deque_newest(&worker->forks)->item != task;
}

static __always_inline bool may_run(struct kws_ctx *ctx, struct kws_task *task)
{
	task->result = __kws_trouble(ctx) ? __kws_check(ctx) : 0;
	return !task->result;
}

/*
 * The slow sides of kws_join(). @task is not in the worker's list; or it was, and the join has seen
 * the alert. Return: true if the caller should run it; otherwise task->result is the join's.
 */
bool __kws_join_offered(struct kws_ctx *ctx, struct kws_task *task)
{
	struct kws_worker *worker = kws_worker_of(ctx);
	unsigned long state = READ_ONCE(task->state);
	bool won;

	if (likely(!READ_ONCE(ctx->run->botched) && !is_misordered(worker, task, state))) {
		worker->unjoined--;
		won = state == KWS_FORK_UNQUEUED || kws_deque_pop(&worker->forks);
		if (kws_offers_few(worker))
			kws_alert(worker);
		if (won)
			return may_run(ctx, task);
		if (await_thief(ctx, task))
			return false;
	}
	kws_join_astray(worker, task, (void *)_RET_IP_);
	return false;
}
EXPORT_SYMBOL_GPL(__kws_join_offered);

bool __kws_join_alerted(struct kws_ctx *ctx, struct kws_task *task)
{
	if (kws_answer_alert(kws_worker_of(ctx), task))
		return __kws_join_offered(ctx, task);
	return may_run(ctx, task);
}
EXPORT_SYMBOL_GPL(__kws_join_alerted);

/* @worker is @run's caller, and the root has returned. Help with it until it is over. */
void kws_await_spawns(struct kws_worker *worker, struct kws_run *run)
{
	struct wait wait = { .run = run };

	help_until(worker, &wait);
}
