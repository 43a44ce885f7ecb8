// SPDX-License-Identifier: GPL-2.0
/* Worklists of every kind, on a graph whose answer a serial search gives. */
#include <linux/hash.h>
#include <linux/mm.h>
#include <linux/sizes.h>

#include "algo/protocol.h"
#include "algo_test.h"

#define FAN_OUT 64

struct kind {
	const char *name;
	enum kws_worklist_kind kind;
};

static const struct kind kinds[] = {
	{ "default", KWS_WORKLIST_DEFAULT },
	{ "LIFO", KWS_WORKLIST_LIFO },
	{ "FIFO", KWS_WORKLIST_FIFO },
	{ "double-ended", KWS_WORKLIST_DOUBLE_ENDED },
	{ "exact", KWS_WORKLIST_EXACT },
};

KUNIT_ARRAY_PARAM_DESC(kind, kinds, name);
KUNIT_DEFINE_ACTION_WRAPPER(destroy_action, kws_worklist_destroy, struct kws_worklist *);

struct walk {
	struct algo_outer outer;	/* runs the list from a body, or in the background */
	struct kws_queue *queue;
	struct kws_worklist *list;
	unsigned int vertices;
	atomic_t pushes, calls, rows;
};

static struct walk *new_walk(struct kunit *test, kws_worklist_fn fn, unsigned int vertices)
{
	const struct kind *kind = test->param_value;
	struct kws_worklist_attr attr = { .kind = kind ? kind->kind : 0, .claims = vertices };
	struct walk *walk = rig_alloc(test, sizeof(*walk));

	walk->vertices = vertices;
	walk->list = kws_worklist_create(fn, walk, &attr);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, walk->list);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, destroy_action, walk->list), 0);
	return walk;
}

static int run_from_zero(struct algo_outer *outer)
{
	struct walk *walk = container_of(outer, struct walk, outer);
	u64 seed = 0;

	return kws_worklist_run(walk->queue, walk->list, &seed, 1);
}

/* Two edges from each vertex, at random, which reach about 80% of them. */
static u32 neighbour(const struct walk *walk, u32 vertex, u32 edge)
{
	u32 mixed = __hash_32(2 * vertex + edge + 1);

	return reciprocal_scale(__hash_32(mixed ^ mixed >> 15), walk->vertices);
}

/* A function of its own, for scripts/owner-paths to read. */
static noinline int owner_push(struct kws_lane *lane, u64 item)
{
	return kws_worklist_push(lane, item);
}

static int visit(struct kws_ctx *ctx, struct kws_lane *lane, u64 item, void *arg)
{
	struct walk *walk = arg;
	unsigned int edge;
	int err = 0;

	atomic_inc(&walk->calls);
	for (edge = 0; edge < 2 && !err; edge++) {
		if (!kws_worklist_claim(lane, neighbour(walk, item, edge)))
			continue;
		atomic_inc(&walk->pushes);
		err = owner_push(lane, neighbour(walk, item, edge));
	}
	return err;
}

static int visit_many(struct kws_ctx *ctx, struct kws_lane *lane, u64 item, void *arg)
{
	struct walk *walk = arg;
	int err;

	atomic_inc(&walk->rows);
	do {
		err = visit(ctx, lane, item, arg);
	} while (!err && kws_worklist_next(lane, &item));
	return err;
}

/* The claims are the vertices that one or more edges lead to from vertex 0. */
static void check_closure(struct kunit *test, const struct walk *walk)
{
	u32 *stack = rig_alloc(test, (walk->vertices + 1) * sizeof(*stack));
	bool *reached = rig_alloc(test, walk->vertices);
	unsigned int depth = 1, count = 0, wrong = 0, i;

	while (depth) {
		u32 vertex = stack[--depth];

		for (i = 0; i < 2; i++) {
			u32 next = neighbour(walk, vertex, i);

			if (!reached[next])
				stack[depth++] = next;
			reached[next] = true;
		}
	}
	for (i = 0; i < walk->vertices; i++) {
		count += reached[i];
		wrong += reached[i] != kws_worklist_claimed(walk->list, i);
	}
	KUNIT_EXPECT_GT(test, count, walk->vertices / 2);
	KUNIT_EXPECT_LT(test, count, walk->vertices);
	KUNIT_EXPECT_EQ(test, wrong, 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&walk->pushes), count);
	KUNIT_EXPECT_GT(test, atomic_read(&walk->calls), count);
}

static struct walk *search(struct kunit *test, kws_worklist_fn fn)
{
	struct walk *walk = new_walk(test, fn, rig_rounds(200000));
	const struct kind *kind = test->param_value;

	KUNIT_EXPECT_EQ(test, run_from_zero(&walk->outer), 0);
	check_closure(test, walk);
	if (kind->kind == KWS_WORKLIST_EXACT || kind->kind == KWS_WORKLIST_DEFAULT)
		KUNIT_EXPECT_EQ(test, atomic_read(&walk->calls), atomic_read(&walk->pushes) + 1);
	return walk;
}

static void closure_equals_a_serial_search(struct kunit *test)
{
	search(test, visit);
}

static void a_body_can_take_items_in_a_row(struct kunit *test)
{
	struct walk *walk = search(test, visit_many);

	KUNIT_EXPECT_LT(test, atomic_read(&walk->rows), atomic_read(&walk->calls));
	/* It does come back, so that kws can reschedule and look for errors. */
	KUNIT_EXPECT_GE(test, atomic_read(&walk->rows), atomic_read(&walk->calls) / 256);
}

static void it_runs_from_a_body(struct kunit *test)
{
	struct walk *walk = new_walk(test, visit, rig_rounds(50000));

	walk->outer.call = run_from_zero;
	KUNIT_EXPECT_EQ(test, algo_outer_run(&walk->outer), 0);
	KUNIT_EXPECT_EQ(test, walk->outer.result, 0);
	check_closure(test, walk);
}

static atomic_t stalls_left;

static bool take_stalling(struct kws_bag *bag, u64 *item)
{
	struct kws_lane *lane = container_of(bag, struct kws_lane, bag);
	unsigned long head = READ_ONCE(bag->head);
	u64 anchor = atomic64_read(&bag->anchor);
	unsigned long size = lane->anchored ? kws_anchor_size(anchor) : bag->tail - head;

	if (size >= FAN_OUT && atomic_xchg(&stalls_left, 0)) {
		__kws_worklist_recruit(lane);
		rig_sleep_until(lane->anchored ? !kws_anchor_size(atomic64_read(&bag->anchor)) :
						 READ_ONCE(bag->head) == bag->tail);
	}
	return lane->anchored ? __kws_take_anchored(bag, anchor, item) :
				__kws_take_fifo(bag, head, item);
}

static bool drain_stalling(struct kws_lane *lane, kws_worklist_fn fn, void *arg)
{
	return kws_lane_drain(lane, fn, arg, take_stalling);
}

static bool steal_when_stalled(struct kws_bag *bag, u64 *item);

static const struct staller {
	struct kind kind;
	bool (*steal)(struct kws_bag *bag, u64 *item);
	struct kws_protocol protocol;
} stallers[] = {
	{ { "LIFO" }, kws_steal_lifo, { true, drain_stalling, steal_when_stalled } },
	{ { "FIFO" }, kws_steal_fifo, { false, drain_stalling, steal_when_stalled } },
	{ { "double-ended" }, kws_steal_double_ended,
	  { true, drain_stalling, steal_when_stalled } },
}, *staller;

KUNIT_ARRAY_PARAM_DESC(staller, stallers, kind.name);

/* Thieves hold back until the owner has enough to stall on. */
static bool steal_when_stalled(struct kws_bag *bag, u64 *item)
{
	if (!rig_sleep_until(!atomic_read(&stalls_left)))
		atomic_set(&stalls_left, 0);
	return staller->steal(bag, item);
}

/* The owner sleeps within a take until thieves have had all that its bag held. */
static void a_stalled_owner_changes_no_answer(struct kunit *test)
{
	struct walk *walk = new_walk(test, visit, 20000);

	staller = test->param_value;
	atomic_set(&stalls_left, 1);
	__kws_worklist_set_protocol(walk->list, &staller->protocol);
	KUNIT_EXPECT_EQ(test, run_from_zero(&walk->outer), 0);
	check_closure(test, walk);
	KUNIT_EXPECT_GT(test, atomic_read(&walk->calls), atomic_read(&walk->pushes) + FAN_OUT);
}

static int claim_item(struct kws_ctx *ctx, struct kws_lane *lane, u64 item, void *arg)
{
	struct walk *walk = arg;

	atomic_add(kws_worklist_claim(lane, item), &walk->calls);
	return 0;
}

static void every_seed_runs(struct kunit *test)
{
	static const unsigned int counts[] = { 0, 1, 2, 9, 1000, 5003 };
	struct walk *walk = new_walk(test, claim_item, 5003);
	u64 *seeds = rig_alloc(test, walk->vertices * sizeof(*seeds));
	unsigned int i;

	for (i = 0; i < walk->vertices; i++)
		seeds[i] = i;
	/* Claims last from run to run, so each seed counts once. */
	for (i = 0; i < ARRAY_SIZE(counts); i++) {
		KUNIT_EXPECT_EQ(test, kws_worklist_run(NULL, walk->list, seeds, counts[i]), 0);
		KUNIT_EXPECT_EQ(test, atomic_read(&walk->calls), counts[i]);
	}
	seeds[0] = walk->vertices;
	KUNIT_EXPECT_EQ(test, kws_worklist_run(NULL, walk->list, seeds, 1), -ERANGE);
	KUNIT_EXPECT_FALSE(test, kws_worklist_claimed(walk->list, U64_MAX));
}

static int meet(struct kws_ctx *ctx, struct kws_lane *lane, u64 item, void *arg)
{
	struct walk *walk = arg;

	if (!kws_worklist_claim(lane, item))
		return 0;
	atomic_inc(&walk->calls);
	if (item + 1 < walk->vertices && kws_worklist_push(lane, item + 1))
		return 0;
	return rig_spin_until(atomic_read(&walk->calls) == walk->vertices) ? 0 : -ETIME;
}

/* Each body pushes one item and stays until all have started, so each needs a CPU of its own. */
static void no_item_waits_while_a_cpu_idles(struct kunit *test)
{
	unsigned int cpus = min(num_online_cpus(), 4U);
	struct walk *walk = new_walk(test, meet, cpus);

	walk->queue = rig_private(test, cpus, -1);
	KUNIT_EXPECT_EQ(test, run_from_zero(&walk->outer), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&walk->calls), cpus);
}

/* Never runs out of items. Fails on call number @vertices, unless that is 0. */
static int endless(struct kws_ctx *ctx, struct kws_lane *lane, u64 item, void *arg)
{
	struct walk *walk = arg;
	int err = 0;

	if (atomic_inc_return(&walk->calls) == walk->vertices)
		return -EIO;
	if (atomic_read(&walk->pushes) < FAN_OUT && atomic_inc_return(&walk->pushes))
		err = kws_worklist_push(lane, item);
	return err ?: kws_worklist_push(lane, item);
}

static void an_error_ends_the_run(struct kunit *test)
{
	struct walk *walk = new_walk(test, endless, 3000);

	KUNIT_EXPECT_EQ(test, run_from_zero(&walk->outer), -EIO);
	/* Nothing of that run is left over for the next. */
	atomic_set(&walk->calls, 0);
	KUNIT_EXPECT_EQ(test, kws_worklist_run(NULL, walk->list, NULL, 0), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&walk->calls), 0);
}

static int background_body(struct kws_ctx *ctx, struct kws_task *task)
{
	return run_from_zero(container_of(task, struct algo_outer, job.task));
}

/* From the default pool, so that the run is a job of its own on @walk's. */
static void start_in_background(struct kunit *test, struct walk *walk, struct kws_queue *queue)
{
	walk->queue = queue;
	kws_job_init(&walk->outer.job, background_body, NULL);
	KUNIT_EXPECT_EQ(test, kws_submit(NULL, &walk->outer.job), 0);
}

static bool progresses(struct walk *walk)
{
	int before = atomic_read(&walk->calls);

	return rig_sleep_until(atomic_read(&walk->calls) - before > 2000);
}

static void cancel_list(void *list)
{
	kws_worklist_cancel(list);
}

static void endless_runs_share_the_pool_until_cancelled(struct kunit *test)
{
	struct walk *walks[] = { new_walk(test, endless, 0), new_walk(test, endless, 0) };
	struct rig_job *jobs = rig_jobs(test, 1);
	struct kws_queue *queue = rig_private(test, min(num_online_cpus(), 2U), 0);
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(walks); i++) {
		start_in_background(test, walks[i], queue);
		KUNIT_EXPECT_TRUE(test, progresses(walks[i]));
	}
	KUNIT_EXPECT_EQ(test, kws_submit(queue, &jobs->job), 0);
	KUNIT_EXPECT_TRUE(test, rig_sleep_until(atomic_read(&jobs->ended)));
	for (i = 0; i < ARRAY_SIZE(walks); i++) {
		KUNIT_EXPECT_TRUE(test, progresses(walks[i]));
		KUNIT_EXPECT_EQ(test, run_from_zero(&walks[i]->outer), -EBUSY);
	}
	for (i = 0; i < ARRAY_SIZE(walks); i++) {
		rig_in_hardirq(cancel_list, walks[i]->list);
		KUNIT_EXPECT_EQ(test, kws_wait(&walks[i]->outer.job), -ECANCELED);
		KUNIT_EXPECT_EQ(test, run_from_zero(&walks[i]->outer), -ECANCELED);
	}
}

static void cancel_races_with_the_start(struct kunit *test)
{
	struct kws_queue *queue = rig_private(test, 0, -1);
	unsigned int round;

	for (round = 0; round < rig_rounds(300); round++) {
		struct walk *walk = new_walk(test, endless, 0);

		start_in_background(test, walk, queue);
		udelay(round * 7 % 300);
		kws_worklist_cancel(walk->list);
		KUNIT_ASSERT_EQ(test, kws_wait(&walk->outer.job), -ECANCELED);
	}
}

static int flood(struct kws_ctx *ctx, struct kws_lane *lane, u64 item, void *arg)
{
	struct walk *walk = arg;
	int pushes = 0;

	for (; !kws_worklist_push(lane, item); pushes++)
		if (!(pushes & 0xffff))
			cond_resched();
	atomic_set(&walk->pushes, pushes);
	/* Even a body that ignores the error cannot hide it. */
	return 0;
}

static void a_full_lane_fails_the_run(struct kunit *test)
{
	struct walk *walk = new_walk(test, flood, 0);

	if (RIG_CHECKED || totalram_pages() < SZ_1G / PAGE_SIZE)
		kunit_skip(test, "too slow, or too little memory");
	/* On the pool's only thread, so that nobody steals. */
	walk->queue = rig_private(test, 1, -1);
	kws_job_init(&walk->outer.job, background_body, NULL);
	KUNIT_EXPECT_EQ(test, rig_on_worker(walk->queue, &walk->outer.job), -ENOMEM);
	KUNIT_EXPECT_EQ(test, atomic_read(&walk->pushes), KWS_LANE_MAX_ITEMS);
}

static void bad_arguments_are_refused(struct kunit *test)
{
	struct kws_worklist_attr kind = { .kind = KWS_WORKLIST_EXACT + 1 };
	struct kws_worklist_attr claims = { .claims = ULONG_MAX };

	KUNIT_EXPECT_EQ(test, PTR_ERR(kws_worklist_create(NULL, NULL, NULL)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(kws_worklist_create(visit, NULL, &kind)), -EINVAL);
	if (IS_ENABLED(CONFIG_64BIT))
		KUNIT_EXPECT_EQ(test, PTR_ERR(kws_worklist_create(visit, NULL, &claims)), -ENOMEM);
}

static int pass_on(struct kws_ctx *ctx, struct kws_lane *lane, u64 item, void *arg)
{
	struct walk *walk = arg;
	int err;

	atomic_inc(&walk->calls);
	if (item + 1 == walk->vertices || !kws_worklist_claim(lane, item + 1))
		return 0;
	err = kws_worklist_push(lane, item + 1);
	ndelay(item % 64 * 16);
	return err;
}

/* There is only ever one item, so every steal races with its owner's take. */
static void by_default_a_contested_item_runs_once(struct kunit *test)
{
	struct walk *walk = new_walk(test, pass_on, rig_rounds(200000));

	KUNIT_EXPECT_EQ(test, run_from_zero(&walk->outer), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&walk->calls), walk->vertices);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(by_default_a_contested_item_runs_once),
	KUNIT_CASE_PARAM(closure_equals_a_serial_search, kind_gen_params),
	KUNIT_CASE_PARAM(a_body_can_take_items_in_a_row, kind_gen_params),
	KUNIT_CASE_PARAM(it_runs_from_a_body, kind_gen_params),
	KUNIT_CASE_PARAM(a_stalled_owner_changes_no_answer, staller_gen_params),
	KUNIT_CASE_PARAM(every_seed_runs, kind_gen_params),
	KUNIT_CASE_PARAM(no_item_waits_while_a_cpu_idles, kind_gen_params),
	KUNIT_CASE_PARAM(an_error_ends_the_run, kind_gen_params),
	KUNIT_CASE_PARAM(endless_runs_share_the_pool_until_cancelled, kind_gen_params),
	KUNIT_CASE(cancel_races_with_the_start),
	KUNIT_CASE_PARAM(a_full_lane_fails_the_run, kind_gen_params),
	KUNIT_CASE(bad_arguments_are_refused),
	{}
};

static struct kunit_suite suite = { .name = "kws_worklist", .test_cases = cases };

kunit_test_suite(suite);
