// SPDX-License-Identifier: GPL-2.0
/* Bodies that sleep: spares and rescuers. */
#include "../common/fib.h"
#include "sched/sched.h"
#include "rig.h"

struct meeting {
	struct kws_job job;
	struct completion *signal;
	bool signals;
};

static int meeting_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct meeting *meeting = container_of(task, struct meeting, job.task);

	if (meeting->signals)
		complete_all(meeting->signal);
	return wait_for_completion_timeout(meeting->signal, RIG_PATIENCE) ? 0 : -ETIME;
}

static void sleepers_do_not_block_the_job_that_wakes_them(struct kunit *test)
{
	struct meeting *meetings = rig_alloc(test, 3 * sizeof(*meetings));
	struct kws_queue *queue = rig_private(test, 2, 0);
	DECLARE_COMPLETION_ONSTACK(signal);
	int i;

	for (i = 0; i < 3; i++) {
		meetings[i] = (struct meeting) { .signal = &signal, .signals = i == 2 };
		kws_job_init(&meetings[i].job, meeting_body, NULL);
		KUNIT_EXPECT_EQ(test, kws_submit(queue, &meetings[i].job), 0);
		msleep(20);
	}
	for (i = 0; i < 3; i++)
		KUNIT_EXPECT_EQ(test, kws_wait(&meetings[i].job), 0);
}

static void spares_are_capped_and_retire(struct kunit *test)
{
	struct rig_job *jobs = rig_jobs(test, 12);
	struct kws_queue_attr attr = { .pool = rig_pool(test, 1, 7) };
	struct kws_queue *queue = rig_queue(test, &attr);
	struct kws_stats stats;
	int round, i;

	/* The second round reuses the first one's slots. */
	for (round = 0; round < 2; round++) {
		for (i = 0; i < 12; i++) {
			jobs[i].hold = RIG_SLEEP;
			KUNIT_EXPECT_EQ(test, kws_submit(queue, &jobs[i].job), 0);
		}
		KUNIT_EXPECT_TRUE(test, rig_sleep_until(rig_started(jobs, 12) >= 12 * round + 8));
		msleep(50);
		KUNIT_EXPECT_EQ(test, rig_started(jobs, 12), 12 * round + 8);
		for (i = 0; i < 12; i++)
			rig_release(&jobs[i]);
		kws_queue_flush(queue);
		KUNIT_EXPECT_TRUE(test, rig_sleep_until(!READ_ONCE(attr.pool->nr_spares)));
	}
	kws_pool_stats(attr.pool, &stats);
	KUNIT_EXPECT_EQ(test, stats.tasks, 24);
}

/* Without the sleep hook, the tick has to go on looking at a sleeping body. */
static bool ticks_in_vain(const struct kws_pool *pool)
{
#ifdef CONFIG_PREEMPT_NOTIFIERS
	return READ_ONCE(pool->stations[0]->primary->notifier.ops) && READ_ONCE(pool->tick_armed);
#else
	return false;
#endif
}

static int sleep_soundly(struct kws_ctx *ctx, struct kws_task *task)
{
	struct meeting *meeting = container_of(task, struct meeting, job.task);

	WRITE_ONCE(meeting->signals, true);
	wait_for_completion(meeting->signal);
	return 0;
}

static void thieves_rest_while_the_only_task_sleeps(struct kunit *test)
{
	struct kws_queue_attr attr = { .pool = rig_pool(test, 2, 0) };
	struct kws_queue *queue = rig_queue(test, &attr);
	DECLARE_COMPLETION_ONSTACK(signal);
	struct meeting sleeper = { .signal = &signal };
	struct kws_stats before, after;

	kws_job_init(&sleeper.job, sleep_soundly, NULL);
	KUNIT_EXPECT_EQ(test, kws_submit(queue, &sleeper.job), 0);
	KUNIT_EXPECT_TRUE(test, rig_sleep_until(READ_ONCE(sleeper.signals) &&
						!atomic_read(&attr.pool->districts->searching) &&
						!ticks_in_vain(attr.pool)));
	msleep(100);
	kws_pool_stats(attr.pool, &before);
	msleep(100);
	kws_pool_stats(attr.pool, &after);
	KUNIT_EXPECT_EQ(test, after.failed_steals, before.failed_steals);
	KUNIT_EXPECT_FALSE(test, ticks_in_vain(attr.pool));
	complete(&signal);
	kws_wait(&sleeper.job);
}

static void a_trickle_lets_workers_sleep(struct kunit *test)
{
	struct rig_job *job = rig_jobs(test, 1);
	struct kws_queue_attr attr = { .pool = rig_pool(test, 1, -1) };
	struct kws_worker *worker = attr.pool->stations[0]->primary;
	struct kws_queue *queue = rig_queue(test, &attr);
	int round;

	for (round = 0; round < 10; round++) {
		KUNIT_ASSERT_TRUE(test, rig_sleep_until(READ_ONCE(attr.pool->districts->idle)));
		usleep_range(1000, 2000);
		/* As after a flood. */
		if (!round)
			WRITE_ONCE(worker->spin_ns, 128 * NSEC_PER_USEC);
		KUNIT_ASSERT_EQ(test, rig_on_worker(queue, &job->job), 0);
	}
	KUNIT_EXPECT_LE(test, READ_ONCE(worker->spin_ns), 2 * NSEC_PER_USEC);
}

static int noio_chunk(struct kws_ctx *ctx, u64 begin, u64 end, void *arg)
{
	atomic_add(end - begin, arg);
	return current->flags & PF_MEMALLOC_NOIO ? 0 : -EPERM;
}

/* A spare that is stuck in an allocation holds the pool's mutex, as we do here. */
static void a_reclaim_queue_needs_no_spare(struct kunit *test)
{
	struct rig_job *jobs = rig_jobs(test, 2);
	struct kws_queue_attr attr = { .pool = rig_pool(test, 1, 0) };
	struct kws_queue *usual = rig_queue(test, &attr), *reclaim;
	atomic_t items = ATOMIC_INIT(0);
	u64 result;

	attr.flags = KWS_QUEUE_RECLAIM;
	reclaim = rig_queue(test, &attr);
	rig_hold(test, usual, &jobs[0], RIG_SLEEP);
	KUNIT_ASSERT_TRUE(test, rig_sleep_until(!READ_ONCE(attr.pool->nr_spares)));
	/* Keep the caller from being a guest. */
	set_user_nice(current, 1);
	mutex_lock(&attr.pool->mutex);
	KUNIT_EXPECT_EQ(test, kws_submit(usual, &jobs[1].job), 0);
	KUNIT_EXPECT_EQ(test, kws_for(reclaim, 0, 1000, noio_chunk, &items, NULL), 0);
	KUNIT_EXPECT_EQ(test, rig_fib(reclaim, 12, false, &result), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&jobs[0].ended) + atomic_read(&jobs[1].started), 0);
	mutex_unlock(&attr.pool->mutex);
	KUNIT_EXPECT_EQ(test, atomic_read(&items), 1000);
	KUNIT_EXPECT_EQ(test, result, 144);
	KUNIT_EXPECT_EQ(test, kws_wait(&jobs[1].job), 0);
}

/* As above, the spare never comes. The worker must carry on once its body has woken. */
static void an_ordered_spare_does_not_shut_the_worker_out(struct kunit *test)
{
	struct rig_job *jobs = rig_jobs(test, 2);
	struct kws_queue_attr attr = { .pool = rig_pool(test, 1, 0) };
	struct kws_queue *queue = rig_queue(test, &attr);

	mutex_lock(&attr.pool->mutex);
	jobs[0].hold = RIG_SLEEP;
	KUNIT_EXPECT_EQ(test, kws_submit(queue, &jobs[0].job), 0);
	KUNIT_EXPECT_EQ(test, kws_submit(queue, &jobs[1].job), 0);
	KUNIT_EXPECT_TRUE(test, rig_sleep_until(READ_ONCE(attr.pool->stations[0]->spare_ordered)));
	rig_release(&jobs[0]);
	KUNIT_EXPECT_TRUE(test, rig_sleep_until(atomic_read(&jobs[1].ended)));
	mutex_unlock(&attr.pool->mutex);
}

#define CROWD 500

static void max_active_raises_the_budget(struct kunit *test)
{
	struct meeting *meetings = rig_alloc(test, CROWD * sizeof(*meetings));
	struct kws_queue_attr attr = { .pool = rig_pool(test, 1, 0), .max_active = CROWD };
	struct kws_queue *queue = rig_queue(test, &attr);
	DECLARE_COMPLETION_ONSTACK(signal);
	int i;

	for (i = 0; i < CROWD; i++) {
		meetings[i] = (struct meeting) { .signal = &signal, .signals = i == CROWD - 1 };
		kws_job_init(&meetings[i].job, meeting_body, NULL);
		KUNIT_EXPECT_EQ(test, kws_submit(queue, &meetings[i].job), 0);
	}
	/* Not kws_wait(), which would get the last job a thread anyway. */
	kws_queue_flush(queue);
	KUNIT_EXPECT_EQ(test, kws_wait(&meetings[0].job), 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(sleepers_do_not_block_the_job_that_wakes_them),
	KUNIT_CASE(spares_are_capped_and_retire),
	KUNIT_CASE(max_active_raises_the_budget),
	KUNIT_CASE(thieves_rest_while_the_only_task_sleeps),
	KUNIT_CASE(a_trickle_lets_workers_sleep),
	KUNIT_CASE(a_reclaim_queue_needs_no_spare),
	KUNIT_CASE(an_ordered_spare_does_not_shut_the_worker_out),
	{}
};

static struct kunit_suite suite = { .name = "kws_spare", .test_cases = cases };

kunit_test_suite(suite);
