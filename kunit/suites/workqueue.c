// SPDX-License-Identifier: GPL-2.0
/*
 * The same random calls, on a workqueue and on kws, must give the same answers.
 *
 * So that there is one right answer, a body stays in its run until the script lets it go, and the
 * script waits after each call until nothing more can start. A call that sleeps lets every body go.
 */
#include <linux/workqueue.h>

#include "rig.h"

#define ITEMS	4
#define STEPS	150
#define SEEDS	4
#define NEVER	(3600UL * HZ)
#define SOON	2UL

enum call { QUEUE, DELAY, REARM, CANCEL, CANCEL_SYNC, FLUSH, FLUSH_QUEUE, DRAIN, LET_GO, ENCORE };

/* Each is written by the item's body, or by the script while that cannot run; or is atomic. */
struct item {
	struct kws_job job;
	struct delayed_work work;
	struct side *side;
	atomic_t owed, started, ended;	/* owed: runs accepted and not taken back */
	bool timed;			/* the pending run is for NEVER */
	bool let_go, encore;
	unsigned long began;
};

struct side {
	struct kunit *test;
	struct task_struct *script;
	struct workqueue_struct *wq;	/* or else */
	struct kws_queue *queue;
	bool ordered;
	bool calling, open;		/* the script is in a call that may sleep; has left it */
	u32 order;			/* if ordered, a hash of who started when */
	struct item items[ITEMS];
};

/* What a client can see after a call. */
struct sight {
	int answer;
	u32 order;
	int started[ITEMS];
	bool pending[ITEMS];
};

/* Return: whether it was not pending. Here and below, the two halves are the table of migration. */
static bool delay(struct item *item, unsigned long ticks)
{
	const struct side *side = item->side;

	if (side->wq)
		return queue_delayed_work(side->wq, &item->work, ticks);
	return !(ticks ? kws_submit_delayed(side->queue, &item->job, jiffies_to_nsecs(ticks)) :
			 kws_submit(side->queue, &item->job));
}

static bool rearm(struct item *item, unsigned long ticks)
{
	const struct side *side = item->side;

	if (side->wq)
		return !mod_delayed_work(side->wq, &item->work, ticks);
	return !kws_rearm(side->queue, &item->job, jiffies_to_nsecs(ticks));
}

static bool cancel(struct item *item, bool sync)
{
	if (item->side->wq)
		return sync ? cancel_delayed_work_sync(&item->work) :
			      cancel_delayed_work(&item->work);
	return sync ? kws_withdraw_sync(&item->job) : kws_withdraw(&item->job);
}

static bool flush(struct item *item)
{
	return item->side->wq ? flush_delayed_work(&item->work) : kws_flush(&item->job);
}

static void flush_queue(const struct side *side, bool drain)
{
	if (side->wq && drain)
		drain_workqueue(side->wq);
	else if (side->wq)
		flush_workqueue(side->wq);
	else
		(drain ? kws_queue_drain : kws_queue_flush)(side->queue);
}

static bool is_pending(struct item *item)
{
	return item->side->wq ? delayed_work_pending(&item->work) : kws_pending(&item->job);
}

static bool is_current(struct item *item)
{
	return item->side->wq ? current_work() == &item->work.work :
				kws_current_job() == &item->job;
}

static int inside(const struct item *item)
{
	int ended = atomic_read_acquire(&item->ended);

	return atomic_read_acquire(&item->started) - ended;
}

static bool may_end(const struct item *item)
{
	const struct side *side = item->side;

	/* Pairs with the release in call_sleeping(): the script's last nap is over. */
	if (smp_load_acquire(&side->calling))
		return READ_ONCE(side->script->__state) == TASK_UNINTERRUPTIBLE;
	return READ_ONCE(item->let_go) || READ_ONCE(side->open);
}

static void run_item(struct item *item)
{
	struct side *side = item->side;

	KUNIT_EXPECT_TRUE(side->test, is_current(item));
	KUNIT_EXPECT_EQ(side->test, inside(item), 0);
	if (side->ordered)
		WRITE_ONCE(side->order, side->order * 31 + (item - side->items) + 1);
	WRITE_ONCE(item->began, jiffies);
	atomic_inc_return(&item->started);
	KUNIT_EXPECT_TRUE(side->test, rig_sleep_until(may_end(item)));
	WRITE_ONCE(item->let_go, false);
	if (READ_ONCE(item->encore)) {
		WRITE_ONCE(item->encore, false);
		atomic_add(delay(item, 0), &item->owed);
	}
	atomic_inc_return(&item->ended);
}

static void work_fn(struct work_struct *work)
{
	run_item(container_of(work, struct item, work.work));
}

static void handler(struct kws_ctx *ctx, struct kws_job *job)
{
	run_item(container_of(job, struct item, job));
}

static bool is_blocked(const struct item *item)
{
	const struct side *side = item->side;
	int i;

	for (i = 0; side->ordered && i < ITEMS; i++)
		if (inside(&side->items[i]))
			return true;
	return inside(item);
}

/* Return: how many of its runs are due, or in progress. */
static int unfinished(const struct item *item)
{
	int ended = atomic_read_acquire(&item->ended);

	return atomic_read(&item->owed) - item->timed - ended;
}

static bool has_settled(const struct side *side)
{
	int i;

	for (i = 0; i < ITEMS; i++) {
		const struct item *item = &side->items[i];

		if (unfinished(item) && (side->open || !is_blocked(item)))
			return false;
	}
	return true;
}

/* Make a call that may sleep, and check what it promises at the instant of its return. */
static int call_sleeping(struct side *side, struct item *item, enum call call)
{
	bool busy = is_pending(item) || inside(item);
	int covered[ITEMS], answer = 0, i;

	if (call == FLUSH || call == CANCEL_SYNC)
		item->timed = false;
	for (i = 0; i < ITEMS; i++)
		covered[i] = atomic_read(&side->items[i].owed) - side->items[i].timed;
	/* Pairs with the acquire in may_end(). */
	smp_store_release(&side->calling, true);
	if (call == FLUSH) {
		/* Just after a run either answer is right. */
		answer = flush(item) && busy;
		KUNIT_EXPECT_GE(side->test, atomic_read(&item->ended), covered[item - side->items]);
	} else if (call == CANCEL_SYNC) {
		answer = cancel(item, true);
		atomic_sub(answer, &item->owed);
		KUNIT_EXPECT_FALSE(side->test, unfinished(item) || is_pending(item));
	} else {
		flush_queue(side, call == DRAIN);
		for (i = 0; i < ITEMS; i++) {
			KUNIT_EXPECT_GE(side->test, atomic_read(&side->items[i].ended), covered[i]);
			if (call == DRAIN)
				KUNIT_EXPECT_EQ(side->test, unfinished(&side->items[i]), 0);
		}
	}
	WRITE_ONCE(side->open, true);
	WRITE_ONCE(side->calling, false);
	KUNIT_EXPECT_TRUE(side->test, rig_sleep_until(has_settled(side)));
	WRITE_ONCE(side->open, false);
	return answer;
}

static int call_arming(struct item *item, enum call call, u32 dice)
{
	unsigned long ticks = call == QUEUE || dice % 8 < 3 ? 0 : NEVER, now = jiffies;
	bool fresh;

	/* Behind another run, nobody could tell when the timer has fired. */
	if (call != QUEUE && dice % 8 == 3 && !is_blocked(item))
		ticks = SOON;
	fresh = call == REARM ? rearm(item, ticks) : delay(item, ticks);
	atomic_add(fresh, &item->owed);
	if (!fresh && call != REARM)
		return false;
	item->timed = ticks == NEVER;
	if (ticks == SOON) {
		KUNIT_EXPECT_TRUE(item->side->test, rig_sleep_until(inside(item)));
		KUNIT_EXPECT_TRUE(item->side->test, time_after(READ_ONCE(item->began), now));
	}
	return fresh;
}

static int make_call(struct side *side, struct item *item, enum call call, u32 dice)
{
	int ended = atomic_read(&item->ended);
	bool withdrawn;

	switch (call) {
	case QUEUE:
	case DELAY:
	case REARM:
		return call_arming(item, call, dice);
	case CANCEL:
		withdrawn = cancel(item, false);
		atomic_sub(withdrawn, &item->owed);
		item->timed = false;
		return withdrawn;
	case ENCORE:
		WRITE_ONCE(item->encore, true);
		return 0;
	case LET_GO:
		if (!inside(item))
			return 0;
		WRITE_ONCE(item->let_go, true);
		return rig_sleep_until(atomic_read(&item->ended) > ended);
	default:
		return call_sleeping(side, item, call);
	}
}

static void play(struct side *side, u64 seed, struct sight *sights)
{
	static const enum call calls[] = {
		QUEUE, QUEUE, QUEUE, QUEUE, QUEUE, DELAY, DELAY, REARM, REARM, REARM,
		CANCEL, CANCEL, LET_GO, LET_GO, LET_GO, ENCORE, ENCORE,
		CANCEL_SYNC, FLUSH, FLUSH, FLUSH_QUEUE, DRAIN,
	};
	struct rnd_state random;
	int step, i;

	prandom_seed_state(&random, seed);
	for (i = 0; i < ITEMS; i++) {
		side->items[i].side = side;
		kws_job_init(&side->items[i].job, handler, NULL);
		INIT_DELAYED_WORK(&side->items[i].work, work_fn);
	}
	for (step = 0; step < STEPS; step++) {
		struct item *item = &side->items[rig_random(&random, ITEMS)];
		enum call call = calls[rig_random(&random, ARRAY_SIZE(calls))];

		sights[step].answer = make_call(side, item, call, rig_random(&random, U32_MAX));
		if (!rig_sleep_until(has_settled(side))) {
			KUNIT_EXPECT_EQ_MSG(side->test, step, STEPS, "seed %llu is stuck", seed);
			break;
		}
		sights[step].order = READ_ONCE(side->order);
		for (i = 0; i < ITEMS; i++) {
			sights[step].started[i] = atomic_read(&side->items[i].started);
			sights[step].pending[i] = is_pending(&side->items[i]);
		}
	}
	WRITE_ONCE(side->open, true);
	for (i = 0; i < ITEMS; i++)
		cancel(&side->items[i], true);
}

static void compare(struct kunit *test, bool ordered)
{
	struct kws_queue_attr attr = { .max_active = ordered };
	struct kws_queue *queue = rig_queue(test, &attr);
	struct sight *ours = rig_alloc(test, 2 * STEPS * sizeof(*ours)), *theirs = ours + STEPS;
	struct side *side = rig_alloc(test, sizeof(*side));
	struct workqueue_struct *wq;
	int seed, step;

	wq = ordered ? alloc_ordered_workqueue("kws_twin", 0) :
		       alloc_workqueue("kws_twin", WQ_UNBOUND, 0);
	KUNIT_ASSERT_NOT_NULL(test, wq);
	for (seed = 1; seed <= (RIG_CHECKED ? 1 : SEEDS); seed++) {
		*side = (struct side) { test, current, .wq = wq, .ordered = ordered };
		play(side, seed, theirs);
		*side = (struct side) { test, current, .queue = queue, .ordered = ordered };
		play(side, seed, ours);
		for (step = 0; step < STEPS && !memcmp(&ours[step], &theirs[step], sizeof(*ours));)
			step++;
		KUNIT_EXPECT_EQ_MSG(test, step, STEPS, "seed %d", seed);
		KUNIT_EXPECT_GT(test, ours[STEPS - 1].started[0], 2);
	}
	destroy_workqueue(wq);
}

static void an_unordered_queue_answers_as_a_workqueue_does(struct kunit *test)
{
	compare(test, false);
}

static void an_ordered_queue_answers_as_a_workqueue_does(struct kunit *test)
{
	compare(test, true);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(an_unordered_queue_answers_as_a_workqueue_does),
	KUNIT_CASE(an_ordered_queue_answers_as_a_workqueue_does),
	{}
};

static struct kunit_suite suite = { .name = "kws_workqueue", .test_cases = cases };

kunit_test_suite(suite);
