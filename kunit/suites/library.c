// SPDX-License-Identifier: GPL-2.0
/* A library that uses loops works wherever it is called from: a failed job, or a deep stack. */
#include "rig.h"

#define ITEMS	1000
#define DIVERS	500

struct caller {
	struct kws_job job;
	struct kws_queue *queue;
	atomic_t items;
	int results[3];
	atomic_t *waiting;	/* if set, it dives only once this has fallen to 0 */
	bool cancel;
};

static int call_library(struct caller *caller)
{
	return kws_for(caller->queue, 0, ITEMS, rig_count_chunk, &caller->items, NULL);
}

static int nesting_chunk(struct kws_ctx *ctx, u64 begin, u64 end, void *arg)
{
	return call_library(arg);
}

static int failing_chunk(struct kws_ctx *ctx, u64 begin, u64 end, void *arg)
{
	kws_fail(ctx, -EIO);
	return call_library(arg);
}

static int clean_up(struct kws_ctx *ctx, struct kws_task *task)
{
	struct caller *caller = container_of(task, struct caller, job.task);
	unsigned long outer, inner;

	kws_cancel(&caller->job);
	outer = kws_nocancel_save();
	inner = kws_nocancel_save();
	kws_nocancel_restore(inner);
	caller->results[0] = kws_for(NULL, 0, 1, nesting_chunk, caller, NULL);
	caller->results[1] = kws_for(NULL, 0, 1, failing_chunk, caller, NULL);
	kws_nocancel_restore(outer);
	caller->results[2] = call_library(caller);
	return 0;
}

static void a_cancelled_body_can_clean_up(struct kunit *test)
{
	struct caller caller = {};

	kws_job_init(&caller.job, clean_up, NULL);
	KUNIT_EXPECT_EQ(test, rig_on_worker(NULL, &caller.job), -ECANCELED);
	KUNIT_EXPECT_EQ(test, caller.results[0], 0);
	/* A loop's own failure still stops what is nested in it; afterwards the job's does too. */
	KUNIT_EXPECT_EQ(test, caller.results[1], -EIO);
	KUNIT_EXPECT_EQ(test, caller.results[2], -ECANCELED);
	KUNIT_EXPECT_EQ(test, atomic_read(&caller.items), ITEMS);
	kws_nocancel_restore(kws_nocancel_save());
}

/* Plain calls, which go on into the reserve. */
static noinline int call_from_below(struct caller *caller, unsigned long floor)
{
	char ballast[256];
	int err;

	barrier_data(ballast);
	err = __kws_stack_pointer() > floor ? call_from_below(caller, floor) : call_library(caller);
	barrier_data(ballast);
	return err;
}

static int dive(struct kws_ctx *ctx, struct kws_task *task)
{
	struct caller *caller = container_of(task, struct caller, job.task);

	if (caller->waiting) {
		atomic_dec(caller->waiting);
		while (atomic_read(caller->waiting) > 0)
			msleep(100);
	}
	if (caller->cancel)
		kws_cancel(&caller->job);
	caller->results[0] = call_from_below(caller, ctx->stack_limit);
	return 0;
}

static int dive_on(struct kws_queue *queue, bool cancel)
{
	struct caller caller = { .queue = queue, .cancel = cancel };

	kws_job_init(&caller.job, dive, NULL);
	rig_on_worker(queue, &caller.job);
	return caller.results[0] ?: atomic_read(&caller.items) - ITEMS;
}

static void a_short_stack_sends_a_loop_to_another_thread(struct kunit *test)
{
	struct kws_queue_attr strict = { .max_active = 1, .bound = 1, .flags = KWS_QUEUE_RECLAIM };
	struct kws_queue *ordered = rig_queue(test, &strict);

	KUNIT_EXPECT_EQ(test, dive_on(NULL, false), 0);
	KUNIT_EXPECT_EQ(test, dive_on(rig_private(test, 1, 0), false), 0);
	/* It is still nested: the outer job's turn covers it, and cancelling that reaches it. */
	KUNIT_EXPECT_EQ(test, dive_on(ordered, false), 0);
	KUNIT_EXPECT_EQ(test, dive_on(ordered, true), -ECANCELED);
	KUNIT_EXPECT_EQ(test, dive_on(ordered, false), 0);
}

static void without_another_thread_it_fails_and_does_not_hang(struct kunit *test)
{
	struct rig_job *sleeper = rig_jobs(test, 1);
	struct kws_queue *queue = rig_private(test, 1, 1);

	KUNIT_EXPECT_EQ(test, dive_on(rig_private(test, 1, -1), false), -EOVERFLOW);
	rig_hold(test, queue, sleeper, RIG_SLEEP);
	KUNIT_EXPECT_EQ(test, dive_on(queue, false), -EOVERFLOW);
}

static void a_spent_budget_does_not_hold_it_back(struct kunit *test)
{
	struct caller *callers = rig_alloc(test, DIVERS * sizeof(*callers));
	struct kws_queue *queue = rig_private(test, 1, 0);
	/* As many as the queue's budget and the primary can have asleep. */
	atomic_t waiting = ATOMIC_INIT(385);
	int i;

	if (RIG_CHECKED)
		kunit_skip(test, "making so many threads can take longer than a run waits for one");
	for (i = 0; i < DIVERS; i++) {
		callers[i] = (struct caller) { .queue = queue, .waiting = &waiting };
		kws_job_init(&callers[i].job, dive, NULL);
		kws_submit(queue, &callers[i].job);
	}
	kws_queue_flush(queue);
	for (i = 0; i < DIVERS; i++)
		KUNIT_ASSERT_EQ(test, callers[i].results[0] ?: atomic_read(&callers[i].items),
				ITEMS);
}

static int recurse(struct kws_ctx *ctx, u64 begin, u64 end, void *arg)
{
	atomic_inc(arg);
	return kws_for(NULL, 0, 1, recurse, arg, NULL);
}

static void endless_nesting_still_ends(struct kunit *test)
{
	atomic_t depth = ATOMIC_INIT(0);

	KUNIT_EXPECT_EQ(test, kws_for(NULL, 0, 1, recurse, &depth, NULL), -EOVERFLOW);
	KUNIT_EXPECT_GT(test, atomic_read(&depth), 32);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_cancelled_body_can_clean_up),
	KUNIT_CASE(a_short_stack_sends_a_loop_to_another_thread),
	KUNIT_CASE(without_another_thread_it_fails_and_does_not_hang),
	KUNIT_CASE(a_spent_budget_does_not_hold_it_back),
	KUNIT_CASE(endless_nesting_still_ends),
	{}
};

static struct kunit_suite suite = { .name = "kws_library", .test_cases = cases };

kunit_test_suite(suite);
