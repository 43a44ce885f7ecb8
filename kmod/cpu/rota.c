// SPDX-License-Identifier: GPL-2.0
/*
 * Sharing a CPU among queues, by start-time fair queueing.
 *
 * Each inbox has a virtual time, which grows by the time from a take of one of its jobs to the
 * next take. The inbox with the lowest goes next. One that has been empty starts again from
 * virtual_now, so it has no credit for that, and waits for about one job of each other queue.
 *
 * A high-priority queue's time grows more slowly, and starts a little behind virtual_now.
 *
 * Beside hogs a turn can cost a new thread, and each hog makes that slower. So there newcomers go
 * first, the latest of them first, except that no two long turns in a row are theirs. A newcomer
 * is an inbox that arrived without a large debt, and has not had a turn since. Virtual time moves
 * on while a hog runs, so the tick marks its queue, which then arrives in debt.
 *
 * While only one inbox has jobs that may start, nothing is timed.
 */
#include <linux/prefetch.h>

#include "cpu.h"

#define HIGH_WEIGHT	8
/* Times HIGH_WEIGHT, this is how long a high-priority queue can run ahead of a newcomer. */
#define HEAD_START_NS	(250 * NSEC_PER_USEC)
/* How far ahead an inbox can be when it comes back. Its last job may merely have been preempted. */
#define MAX_DEBT_NS	(250 * NSEC_PER_USEC)
/* An inbox keeps its turn until it is this far ahead, so that small jobs run in rows. */
#define QUANTUM_NS	(50 * NSEC_PER_USEC)

void kws_rota_init(struct kws_rota *rota)
{
	raw_spin_lock_init(&rota->in_lock);
	raw_spin_lock_init(&rota->out_lock);
	INIT_LIST_HEAD(&rota->arrivals);
	timerqueue_init_head(&rota->waiting);
	INIT_LIST_HEAD(&rota->newcomers);
	/* A new inbox's time is 0, which must not deny it the head start. */
	rota->virtual_now = HEAD_START_NS;
}

static void init_inbox(struct kws_account *account, unsigned int cpu, bool bound)
{
	struct kws_inbox *inbox = kws_inbox_at(account, cpu, bound);

	INIT_LIST_HEAD(&inbox->incoming);
	INIT_LIST_HEAD(&inbox->arrival);
	INIT_LIST_HEAD(&inbox->ready);
	timerqueue_init(&inbox->node);
	INIT_LIST_HEAD(&inbox->newcomer);
	inbox->account = account;
	inbox->cpu = cpu;
	inbox->bound = bound;
}

void kws_inboxes_init(struct kws_account *account, unsigned int cpu)
{
	init_inbox(account, cpu, false);
	init_inbox(account, cpu, true);
}

static void set_enrolled(struct kws_rota *rota, struct kws_inbox *inbox, bool enrolled)
{
	unsigned int *count = &rota->nr_enrolled[inbox->bound];

	lockdep_assert_held(&rota->in_lock);
	WRITE_ONCE(inbox->enrolled, enrolled);
	WRITE_ONCE(*count, *count + (enrolled ? 1 : -1));
	if (unlikely(inbox->account->rescuer))
		WRITE_ONCE(rota->nr_rescuable, rota->nr_rescuable + (enrolled ? 1 : -1));
}

/* @inbox had no jobs, and has just been given some. */
void kws_rota_enrol(struct kws_rota *rota, struct kws_inbox *inbox)
{
	list_add_tail(&inbox->arrival, &rota->arrivals);
	set_enrolled(rota, inbox, true);
}

/* As kws_rota_push(), for a short list of @count jobs. */
bool kws_rota_push_all(struct kws_rota *rota, struct kws_inbox *inbox, struct list_head *jobs,
		       int count)
{
	struct kws_job *job;
	bool first;

	raw_spin_lock(&rota->in_lock);
	list_for_each_entry(job, jobs, link)
		kws_job_set_holder(job, inbox, KWS_IN_INBOX);
	list_splice_tail(jobs, &inbox->incoming);
	rota->pushed += count;
	first = !inbox->enrolled;
	if (first)
		kws_rota_enrol(rota, inbox);
	raw_spin_unlock(&rota->in_lock);
	return first;
}

static ktime_t head_start(const struct kws_inbox *inbox)
{
	return READ_ONCE(inbox->account->high_priority) ? HEAD_START_NS : 0;
}

static struct kws_inbox *inbox_of(struct timerqueue_node *node)
{
	return node ? container_of(node, struct kws_inbox, node) : NULL;
}

static struct kws_inbox *first_waiting(struct kws_rota *rota)
{
	return inbox_of(timerqueue_getnext(&rota->waiting));
}

static bool is_in_debt(const struct kws_rota *rota, const struct kws_inbox *inbox)
{
	return inbox->node.expires > rota->virtual_now + MAX_DEBT_NS;
}

/* Put the inboxes that have arrived in order. Both locks are held. */
static void collect_locked(struct kws_rota *rota)
{
	struct kws_inbox *inbox;

	while ((inbox = list_first_entry_or_null(&rota->arrivals, struct kws_inbox, arrival))) {
		list_del_init(&inbox->arrival);
		list_splice_tail_init(&inbox->incoming, &inbox->ready);
		if (unlikely(READ_ONCE(inbox->account->ran_long))) {
			WRITE_ONCE(inbox->account->ran_long, false);
			if (!is_in_debt(rota, inbox))
				inbox->node.expires = rota->virtual_now + MAX_DEBT_NS + 1;
		}
		if (inbox == rota->turn) {
			rota->turn_is_new = true;
			continue;
		}
		if (!is_in_debt(rota, inbox))
			list_add(&inbox->newcomer, &rota->newcomers);
		inbox->node.expires = clamp(inbox->node.expires,
					    rota->virtual_now - head_start(inbox),
					    rota->virtual_now + MAX_DEBT_NS);
		timerqueue_add(&rota->waiting, &inbox->node);
	}
}

static void stop_waiting(struct kws_rota *rota, struct kws_inbox *inbox)
{
	timerqueue_del(&rota->waiting, &inbox->node);
	list_del_init(&inbox->newcomer);
}

/* Return: whether any inbox had arrived. */
static __always_inline bool collect(struct kws_rota *rota)
{
	lockdep_assert_held(&rota->out_lock);
	/* One that we miss is still counted in nr_enrolled, so someone will come back for it. */
	if (data_race(list_empty(&rota->arrivals)))
		return false;
	raw_spin_lock(&rota->in_lock);
	collect_locked(rota);
	raw_spin_unlock(&rota->in_lock);
	return true;
}

/* Jobs have left @inbox, which is not on the arrivals list. Both locks are held. */
static void refill_locked(struct kws_rota *rota, struct kws_inbox *inbox)
{
	list_splice_tail_init(&inbox->incoming, &inbox->ready);
	if (!list_empty(&inbox->ready))
		return;
	if (inbox != rota->turn)
		stop_waiting(rota, inbox);
	set_enrolled(rota, inbox, false);
	/* The time until the next take would be idle time, and nobody's to pay. */
	if (!kws_rota_busy(rota))
		rota->turn_since = 0;
}

static __always_inline void refill_if_dry(struct kws_rota *rota, struct kws_inbox *inbox)
{
	if (!list_empty(&inbox->ready))
		return;
	kws_racy();
	raw_spin_lock(&rota->in_lock);
	refill_locked(rota, inbox);
	raw_spin_unlock(&rota->in_lock);
}

/* Return: the inbox whose turn it was, if it still has jobs. */
static __always_inline struct kws_inbox *live_turn(struct kws_rota *rota)
{
	return rota->turn && !list_empty(&rota->turn->ready) ? rota->turn : NULL;
}

static bool is_reserved(const struct kws_inbox *inbox, const struct kws_station *taker_home)
{
	/* Whoever filled the inbox saw its station here, and we have held a lock after it. */
	return inbox->cpu != taker_home->cpu &&
	       kws_station_works(READ_ONCE(taker_home->pool->by_cpu[inbox->cpu]));
}

static __always_inline bool admitted(struct kws_inbox *inbox, struct kws_station *taker_home)
{
	if (unlikely(inbox->bound) && is_reserved(inbox, taker_home))
		return false;
	return likely(!READ_ONCE(taker_home->nr_hogs)) ||
	       kws_station_admits(taker_home, inbox->account, NULL);
}

static __always_inline struct kws_inbox *first_admitted(struct kws_rota *rota,
							struct kws_station *taker_home)
{
	struct kws_inbox *inbox = first_waiting(rota);

	while (inbox && !admitted(inbox, taker_home))
		inbox = inbox_of(timerqueue_iterate_next(&inbox->node));
	return inbox;
}

/* Past a tick the job's thread is a hog, and the scheduler shares the CPU out instead. */
static void charge_turn(struct kws_rota *rota)
{
	u64 now = kws_clock();
	u32 used = QUANTUM_NS;

	if (rota->turn_since)
		used = clamp_t(s64, now - rota->turn_since, KWS_RELAX_NS, KWS_TICK_NS);
	rota->turn_since = now;
	if (rota->turn)
		rota->turn->node.expires += head_start(rota->turn) ? used / HIGH_WEIGHT : used;
	if (used <= MAX_DEBT_NS)
		rota->jumped = false;
	/* Or else a round of long jobs with equal times would leave newcomers no credit. */
	if (used == KWS_TICK_NS)
		rota->virtual_now += QUANTUM_NS;
}

/* Return: the newcomer that goes before @next, or NULL. */
static struct kws_inbox *jumper(struct kws_rota *rota, const struct kws_inbox *next,
				struct kws_station *taker_home)
{
	struct kws_inbox *inbox;

	if (rota->jumped || !READ_ONCE(taker_home->nr_hogs))
		return NULL;
	if (head_start(next) && !list_empty(&next->newcomer))
		return NULL;
	list_for_each_entry(inbox, &rota->newcomers, newcomer)
		if (admitted(inbox, taker_home))
			return inbox;
	return NULL;
}

/* As choose(), when @next could have the turn. */
static noinline struct kws_inbox *choose_fairly(struct kws_rota *rota, struct kws_inbox *next,
						struct kws_station *taker_home, bool arrivals)
{
	struct kws_station *home = container_of(rota, struct kws_station, rota);
	struct kws_inbox *turn = live_turn(rota), *newcomer;

	charge_turn(rota);
	/* The time until the next take is then the hogs', and says nothing of a stolen job. */
	if (home != taker_home && READ_ONCE(home->nr_hogs))
		rota->turn_since = 0;
	newcomer = jumper(rota, next, taker_home);
	rota->jumped = newcomer;
	if (newcomer)
		next = newcomer;
	else if (turn && admitted(turn, taker_home) &&
		 turn->node.expires < next->node.expires + (arrivals ? 0 : QUANTUM_NS))
		return turn;
	stop_waiting(rota, next);
	if (turn)
		timerqueue_add(&rota->waiting, &turn->node);
	if (turn && rota->turn_is_new && !is_in_debt(rota, turn))
		list_add(&turn->newcomer, &rota->newcomers);
	rota->turn = next;
	/* It may have been passed over for long, as not admitted. That earns it little. */
	next->node.expires = max_t(ktime_t, next->node.expires, rota->virtual_now - HEAD_START_NS);
	if (!newcomer)
		rota->virtual_now = max(rota->virtual_now, next->node.expires + head_start(next));
	return next;
}

/* Return: the inbox that a worker of @taker_home should take from, or NULL. */
static __always_inline struct kws_inbox *choose(struct kws_rota *rota,
						struct kws_station *taker_home)
{
	bool arrivals = collect(rota);
	struct kws_inbox *next = first_admitted(rota, taker_home), *turn;

	if (unlikely(next)) {
		turn = choose_fairly(rota, next, taker_home, arrivals);
	} else {
		rota->turn_since = 0;
		turn = live_turn(rota);
		if (!turn || !admitted(turn, taker_home))
			return NULL;
	}
	rota->turn_is_new = false;
	return turn;
}

static __always_inline struct kws_job *pop(struct kws_rota *rota, struct kws_inbox *inbox)
{
	struct kws_job *job = list_first_entry(&inbox->ready, struct kws_job, link);

	list_del(&job->link);
	kws_job_clear_holder(job);
	/* The next take will write to this one. */
	prefetchw(inbox->ready.next->next);
	refill_if_dry(rota, inbox);
	return job;
}

/* Return: the next job for a worker of the station @taker_home, or NULL. */
struct kws_job *kws_rota_take(struct kws_rota *rota, struct kws_station *taker_home)
{
	struct kws_job *job = NULL;
	struct kws_inbox *inbox;

	raw_spin_lock(&rota->out_lock);
	inbox = choose(rota, taker_home);
	if (inbox) {
		job = pop(rota, inbox);
		kws_count(&rota->taken);
		if (unlikely(inbox->bound))
			kws_count(&rota->taken_bound);
	}
	raw_spin_unlock(&rota->out_lock);
	return job;
}

/* For a rescuer. Return: @inbox's oldest job, whoever's turn it is; or NULL. */
struct kws_job *kws_rota_take_from(struct kws_rota *rota, struct kws_inbox *inbox)
{
	struct kws_job *job = NULL;

	raw_spin_lock(&rota->out_lock);
	collect(rota);
	if (!list_empty(&inbox->ready)) {
		job = pop(rota, inbox);
		rota->diverted++;
	}
	raw_spin_unlock(&rota->out_lock);
	return job;
}

/* Cut up to @most of @inbox's oldest jobs into @batch. Return: how many. */
static unsigned int cut(struct kws_inbox *inbox, struct list_head *batch, unsigned int most)
{
	unsigned int count = 0;
	struct kws_job *job;

	list_for_each_entry(job, &inbox->ready, link) {
		if (count == most)
			break;
		count++;
		kws_job_clear_holder(job);
	}
	list_cut_before(batch, &inbox->ready, &job->link);
	return count;
}

/*
 * Move up to @most jobs of the queue whose turn it is at @from to its inbox at @to. They are out
 * of sight on the way, so the caller must tell the pool. Return: how many were moved.
 */
unsigned int kws_rota_move(struct kws_station *from, struct kws_station *to, unsigned int most)
{
	struct kws_rota *rota = &from->rota;
	struct kws_inbox *inbox;
	unsigned int count = 0;
	unsigned long flags;
	LIST_HEAD(batch);

	raw_spin_lock_irqsave(&rota->out_lock, flags);
	inbox = choose(rota, to);
	if (inbox) {
		count = cut(inbox, &batch, most);
		rota->diverted += count;
		refill_if_dry(rota, inbox);
	}
	raw_spin_unlock(&rota->out_lock);
	kws_racy();
	if (inbox)
		kws_rota_push_all(&to->rota, kws_inbox_at(inbox->account, to->cpu, false), &batch,
				  count);
	local_irq_restore(flags);
	return count;
}

/* Return: false if @job is not in @inbox. */
bool kws_rota_remove(struct kws_rota *rota, struct kws_inbox *inbox, struct kws_job *job)
{
	bool found;

	raw_spin_lock(&rota->out_lock);
	raw_spin_lock(&rota->in_lock);
	found = kws_job_is_in(job, inbox, KWS_IN_INBOX);
	if (found) {
		collect_locked(rota);
		list_del(&job->link);
		kws_job_clear_holder(job);
		rota->diverted++;
		refill_locked(rota, inbox);
	}
	raw_spin_unlock(&rota->in_lock);
	raw_spin_unlock(&rota->out_lock);
	return found;
}

/* Return: whether kws_rota_take() would find a job. */
bool kws_rota_offers(struct kws_rota *rota, struct kws_station *taker_home)
{
	struct kws_inbox *turn;
	unsigned long flags;
	bool offers;

	if (!kws_rota_busy(rota))
		return false;
	raw_spin_lock_irqsave(&rota->out_lock, flags);
	collect(rota);
	turn = live_turn(rota);
	offers = (turn && admitted(turn, taker_home)) || first_admitted(rota, taker_home);
	raw_spin_unlock_irqrestore(&rota->out_lock, flags);
	return offers;
}

/* Call @visit, under out_lock, for each inbox with jobs. Its oldest is the first of ready. */
void kws_rota_for_each(struct kws_rota *rota, void (*visit)(struct kws_inbox *inbox, void *arg),
		       void *arg)
{
	struct kws_inbox *inbox;
	unsigned long flags;

	raw_spin_lock_irqsave(&rota->out_lock, flags);
	collect(rota);
	if (live_turn(rota))
		visit(rota->turn, arg);
	for (inbox = first_waiting(rota); inbox;
	     inbox = inbox_of(timerqueue_iterate_next(&inbox->node)))
		visit(inbox, arg);
	raw_spin_unlock_irqrestore(&rota->out_lock, flags);
}

/* @account's inboxes are empty for good, and are about to be freed. */
void kws_rota_forget(struct kws_rota *rota, const struct kws_account *account)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&rota->out_lock, flags);
	if (rota->turn && rota->turn->account == account)
		rota->turn = NULL;
	raw_spin_unlock_irqrestore(&rota->out_lock, flags);
}

unsigned long kws_rota_length(struct kws_rota *rota)
{
	unsigned long length, flags;

	raw_spin_lock_irqsave(&rota->out_lock, flags);
	raw_spin_lock(&rota->in_lock);
	length = rota->pushed - rota->taken - rota->diverted;
	raw_spin_unlock(&rota->in_lock);
	raw_spin_unlock_irqrestore(&rota->out_lock, flags);
	return length;
}
