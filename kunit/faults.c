// SPDX-License-Identifier: GPL-2.0
/*
 * Suites that go wrong on purpose, to show that the test run notices, and that a
 * debug kernel names each misuse. scripts/test-plan.sh says what it expects.
 */
#include <kunit/test.h>
#include <linux/delay.h>

#include <kws.h>

static int nothing(struct kws_ctx *ctx, struct kws_task *task)
{
	return 0;
}

/* On one worker with no thief, so that a misuse does no harm beyond its warning. */
static void run_alone(struct kunit *test, kws_fn body)
{
	struct kws_pool_attr pool_attr = { .cpus = cpumask_of(0), .max_spares = -1 };
	struct kws_queue_attr attr = { .pool = kws_pool_create("faults", &pool_attr) };
	struct kws_queue *queue;
	struct kws_job job;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, attr.pool);
	queue = kws_queue_create("faults", &attr);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, queue);
	kws_job_init(&job, body, NULL);
	KUNIT_EXPECT_EQ(test, kws_submit(queue, &job) ?: kws_wait(&job), 0);
	kws_queue_destroy(queue);
	kws_pool_destroy(attr.pool);
}

static int fail_body(struct kws_ctx *ctx, struct kws_task *task)
{
	return -EIO;
}

static void failed_expectation(struct kunit *test)
{
	run_alone(test, fail_body);
}

/* In a worker, where KUnit itself does not see it. */
static int warn_body(struct kws_ctx *ctx, struct kws_task *task)
{
	WARN_ON(1);
	return 0;
}

static void warning(struct kunit *test)
{
	run_alone(test, warn_body);
}

static int hang_body(struct kws_ctx *ctx, struct kws_task *task)
{
	pr_info("kws_faults: hanging\n");
	while (!kws_error(ctx))
		msleep(1000);
	return 0;
}

static void hang(struct kunit *test)
{
	run_alone(test, hang_body);
}

static int forget_join(struct kws_ctx *ctx, struct kws_task *task)
{
	static struct kws_task child;

	kws_fork(ctx, &child, nothing);
	return 0;
}

static void missing_join(struct kunit *test)
{
	run_alone(test, forget_join);
}

static int swap_joins(struct kws_ctx *ctx, struct kws_task *task)
{
	struct kws_task first, second;
	int err;

	kws_fork(ctx, &first, nothing);
	kws_fork(ctx, &second, nothing);
	err = kws_join(ctx, &first, nothing);
	return kws_join(ctx, &second, nothing) ?: err;
}

static void join_out_of_order(struct kunit *test)
{
	run_alone(test, swap_joins);
}

static void wait_while_atomic(struct kunit *test)
{
	struct kws_job job;
	int err;

	kws_job_init(&job, nothing, NULL);
	preempt_disable();
	err = kws_wait(&job);
	preempt_enable();
	KUNIT_EXPECT_EQ(test, err, 0);
}

/* Last of all: the freed job stays on the queue's timer, so the queue is abandoned. */
static void free_while_pending(struct kunit *test)
{
	struct kws_queue *queue = kws_queue_create("abandoned", NULL);
	struct kws_job *job = kzalloc(sizeof(*job), GFP_KERNEL);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, queue);
	KUNIT_ASSERT_NOT_NULL(test, job);
	kws_job_init(job, nothing, NULL);
	KUNIT_EXPECT_EQ(test, kws_submit_delayed(queue, job, KTIME_MAX), 0);
	kfree(job);
}

static DEFINE_MUTEX(contested);

static int lock_body(struct kws_ctx *ctx, struct kws_task *task)
{
	mutex_lock(&contested);
	mutex_unlock(&contested);
	return 0;
}

/* The job has finished by the second wait, so only lockdep can see the deadlock. */
static void wait_under_the_jobs_lock(struct kunit *test)
{
	struct kws_job job;

	kws_job_init(&job, lock_body, NULL);
	KUNIT_EXPECT_EQ(test, kws_submit(NULL, &job) ?: kws_wait(&job), 0);
	mutex_lock(&contested);
	kws_wait(&job);
	mutex_unlock(&contested);
}

static unsigned long unguarded;

static int race_body(struct kws_ctx *ctx, u64 begin, u64 end, void *arg)
{
	for (; begin < end; begin++) {
		unguarded++;
		barrier();
	}
	return 0;
}

/* For KCSAN. */
static void race(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, kws_for(NULL, 0, 20000000, race_body, NULL, NULL), 0);
}

static struct kunit_case expectation_cases[] = { KUNIT_CASE(failed_expectation), {} };
static struct kunit_case warning_cases[] = { KUNIT_CASE(warning), {} };
static struct kunit_case hang_cases[] = { KUNIT_CASE(hang), {} };
static struct kunit_case race_cases[] = { KUNIT_CASE(race), {} };

/* Lockdep comes first, because the other warnings can turn it off. */
static struct kunit_case misuse_cases[] = {
	KUNIT_CASE(wait_under_the_jobs_lock),
	KUNIT_CASE(missing_join),
	KUNIT_CASE(join_out_of_order),
	KUNIT_CASE(wait_while_atomic),
	KUNIT_CASE(free_while_pending),
	{}
};

static struct kunit_suite expectation_suite = { .name = "fault_expectation",
						.test_cases = expectation_cases };
static struct kunit_suite warning_suite = { .name = "fault_warning", .test_cases = warning_cases };
static struct kunit_suite hang_suite = { .name = "fault_hang", .test_cases = hang_cases };
static struct kunit_suite misuse_suite = { .name = "fault_misuse", .test_cases = misuse_cases };
static struct kunit_suite race_suite = { .name = "fault_race", .test_cases = race_cases };

kunit_test_suites(&expectation_suite, &warning_suite, &misuse_suite, &race_suite, &hang_suite);

MODULE_DESCRIPTION("KUnit suites that go wrong on purpose");
MODULE_LICENSE("GPL");
