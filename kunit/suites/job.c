// SPDX-License-Identifier: GPL-2.0
/* A job's life: double submits, callbacks, cancellation, and kws_run(). */
#include <linux/blkdev.h>
#include <linux/sched/mm.h>

#include "rig.h"

static void a_pending_job_runs_once(struct kunit *test)
{
	struct rig_job *jobs = rig_jobs(test, 2);
	struct kws_queue *queue = rig_private(test, 1, -1);

	rig_hold(test, queue, &jobs[0], RIG_SPIN);
	jobs[1].result = -EIO;
	KUNIT_EXPECT_EQ(test, kws_submit(queue, &jobs[1].job), 0);
	KUNIT_EXPECT_EQ(test, kws_submit(queue, &jobs[1].job), -EALREADY);
	KUNIT_EXPECT_EQ(test, kws_run(queue, &jobs[1].job), -EBUSY);
	KUNIT_EXPECT_EQ(test, kws_run(queue, &jobs[0].job), -EBUSY);
	rig_release(&jobs[0]);
	KUNIT_EXPECT_EQ(test, kws_wait(&jobs[1].job), -EIO);
	KUNIT_EXPECT_EQ(test, atomic_read(&jobs[1].ended), 1);
	jobs[1].result = 0;
	KUNIT_EXPECT_EQ(test, kws_run(queue, &jobs[1].job), 0);
}

static void a_running_job_runs_again_afterwards(struct kunit *test)
{
	struct rig_job *job = rig_jobs(test, 1);
	struct kws_queue *queue = rig_queue(test, NULL);

	rig_hold(test, queue, job, RIG_SLEEP);
	KUNIT_EXPECT_EQ(test, kws_submit(queue, &job->job), 0);
	KUNIT_EXPECT_EQ(test, kws_submit(queue, &job->job), -EALREADY);
	msleep(20);
	KUNIT_EXPECT_EQ(test, atomic_read(&job->started), 1);
	rig_release(job);
	kws_queue_flush(queue);
	KUNIT_EXPECT_EQ(test, atomic_read(&job->ended), 2);
}

struct looper {
	struct kws_job job;
	atomic_t inside;	/* bodies and callbacks in progress */
	int overlaps, runs, callbacks, left;
	atomic_t *freed;
};

static void looper_visit(struct looper *looper, int *count)
{
	looper->overlaps += atomic_inc_return(&looper->inside) != 1;
	(*count)++;
}

static int looper_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct looper *looper = container_of(task, struct looper, job.task);

	looper_visit(looper, &looper->runs);
	atomic_dec_return(&looper->inside);
	return 0;
}

static void looper_done(struct kws_job *job, int error)
{
	struct looper *looper = container_of(job, struct looper, job);

	looper_visit(looper, &looper->callbacks);
	if (looper->left && !kws_submit(NULL, job))
		looper->left--;
	/* Time for the next run, or the waiter, to come too early. */
	usleep_range(50, 100);
	atomic_dec_return(&looper->inside);
}

static void a_callback_can_resubmit(struct kunit *test)
{
	struct kws_job_attr attr = { .done = looper_done };
	struct looper looper = { .left = 99 };

	kws_job_init(&looper.job, looper_body, &attr);
	KUNIT_EXPECT_EQ(test, kws_run(NULL, &looper.job), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&looper.inside), 0);
	KUNIT_EXPECT_EQ(test, looper.runs, 100);
	KUNIT_EXPECT_EQ(test, looper.callbacks, 100);
	KUNIT_EXPECT_EQ(test, looper.overlaps, 0);
}

static void looper_free(struct kws_job *job, int error)
{
	struct looper *looper = container_of(job, struct looper, job);

	atomic_add(looper->runs, looper->freed);
	memset(looper, 0x5a, sizeof(*looper));
	kfree(looper);
}

static void a_callback_can_free(struct kunit *test)
{
	struct kws_job_attr attr = { .done = looper_free };
	struct kws_queue *queue = rig_queue(test, NULL);
	atomic_t freed = ATOMIC_INIT(0);
	int count = rig_rounds(10000), i;

	for (i = 0; i < count; i++) {
		struct looper *looper = kzalloc(sizeof(*looper), GFP_KERNEL);

		if (!looper)
			break;
		looper->freed = &freed;
		kws_job_init(&looper->job, looper_body, &attr);
		KUNIT_EXPECT_EQ(test, kws_submit(queue, &looper->job), 0);
	}
	kws_queue_flush(queue);
	KUNIT_EXPECT_EQ(test, atomic_read(&freed), count);
}

static void cancel_from_irq(void *arg)
{
	struct rig_job *job = arg;

	job->stamp = kws_cancel(&job->job);
}

static void cancel_withdraws_from_every_place(struct kunit *test)
{
	struct rig_job *jobs = rig_jobs(test, 4);
	struct kws_queue_attr attr = { .pool = rig_pool(test, 1, -1), .max_active = 2, .bound = 4 };
	struct kws_queue *queue = rig_queue(test, &attr);
	int round, i;

	/* Twice, to see that the first round gave back its places and its turn at the gate. */
	for (round = 1; round <= 2; round++) {
		rig_hold(test, queue, &jobs[0], RIG_SPIN);
		/* Behind its own run, in the inbox, at the gate, on the timer. */
		for (i = 0; i < 3; i++)
			KUNIT_EXPECT_EQ(test, kws_submit(queue, &jobs[i].job), 0);
		KUNIT_EXPECT_EQ(test, kws_submit_delayed(queue, &jobs[3].job, KTIME_MAX), 0);
		for (i = 3; i >= 0; i--) {
			rig_in_hardirq(cancel_from_irq, &jobs[i]);
			KUNIT_EXPECT_TRUE(test, jobs[i].stamp);
			KUNIT_EXPECT_FALSE(test, kws_cancel(&jobs[i].job));
		}
		rig_release(&jobs[0]);
		kws_queue_flush(queue);
		for (i = 0; i < 4; i++) {
			KUNIT_EXPECT_EQ(test, kws_wait(&jobs[i].job), -ECANCELED);
			KUNIT_EXPECT_EQ(test, atomic_read(&jobs[i].started), i ? 0 : round);
		}
	}
	KUNIT_EXPECT_EQ(test, kws_run(queue, &jobs[1].job), 0);
	KUNIT_EXPECT_FALSE(test, kws_cancel(&jobs[1].job));
	KUNIT_EXPECT_EQ(test, kws_wait(&jobs[1].job), 0);
}

/* Cancel against steal against free: KASAN and the poison catch a late touch. */
static void cancel_sync_hands_the_memory_back(struct kunit *test)
{
	struct kws_job_attr attr = { .done = looper_done };
	int round, withdrawn = 0, ran = 0;
	struct rnd_state random;

	prandom_seed_state(&random, 5);
	for (round = 0; round < rig_rounds(4000); round++) {
		struct looper *looper = kzalloc(sizeof(*looper), GFP_KERNEL);

		KUNIT_ASSERT_NOT_NULL(test, looper);
		looper->left = INT_MAX;
		kws_job_init(&looper->job, looper_body, round % 2 ? &attr : NULL);
		KUNIT_EXPECT_EQ(test, kws_submit_delayed(NULL, &looper->job, round % 3 * 20000), 0);
		if (round % 50 == 0)
			KUNIT_EXPECT_TRUE(test, rig_sleep_until(READ_ONCE(looper->runs)));
		udelay(rig_random(&random, 1 << rig_random(&random, 9)));
		withdrawn += kws_cancel_sync(&looper->job);
		ran += !!looper->runs;
		KUNIT_EXPECT_EQ(test, atomic_read(&looper->inside) + looper->overlaps, 0);
		memset(looper, 0x5a, sizeof(*looper));
		kfree(looper);
	}
	KUNIT_EXPECT_GT(test, withdrawn, 0);
	KUNIT_EXPECT_GT(test, ran, 0);
}

struct probe {
	struct kws_job job;
	struct probe *inner;	/* run this nested */
	struct task_struct *thread;
	unsigned int flags, slot;
	bool await_cancel;
};

static int probe_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct probe *probe = container_of(task, struct probe, job.task);

	probe->flags = current->flags & (PF_MEMALLOC_NOIO | PF_MEMALLOC_NOFS);
	probe->slot = kws_slot(ctx);
	WRITE_ONCE(probe->thread, current);
	if (probe->inner)
		return kws_run(NULL, &probe->inner->job);
	if (probe->await_cancel && !rig_sleep_until(kws_error(ctx)))
		return -ETIME;
	return 0;
}

static void a_nested_run_is_inline_and_sees_cancellation(struct kunit *test)
{
	struct probe inner = { .await_cancel = true }, outer = { .inner = &inner };

	kws_job_init(&inner.job, probe_body, NULL);
	kws_job_init(&outer.job, probe_body, NULL);
	KUNIT_EXPECT_EQ(test, kws_submit(NULL, &outer.job), 0);
	KUNIT_EXPECT_TRUE(test, rig_sleep_until(READ_ONCE(inner.thread)));
	KUNIT_EXPECT_FALSE(test, kws_cancel_sync(&outer.job));
	KUNIT_EXPECT_PTR_EQ(test, inner.thread, outer.thread);
	KUNIT_EXPECT_EQ(test, kws_wait(&inner.job), -ECANCELED);
	KUNIT_EXPECT_EQ(test, kws_wait(&outer.job), -ECANCELED);
}

static bool runs_as_guest(struct kunit *test, struct kws_queue *queue)
{
	struct probe probe = {};

	kws_job_init(&probe.job, probe_body, NULL);
	KUNIT_EXPECT_EQ(test, kws_run(queue, &probe.job), 0);
	KUNIT_EXPECT_LT(test, probe.slot, kws_queue_slots(queue));
	return probe.thread == current;
}

static noinline bool runs_as_guest_when_deep(struct kunit *test, int levels)
{
	char ballast[512];

	barrier_data(ballast);
	levels = levels ? runs_as_guest_when_deep(test, levels - 1) : runs_as_guest(test, NULL);
	barrier_data(ballast);
	return levels;
}

static void the_caller_is_a_guest_only_when_that_is_safe(struct kunit *test)
{
	struct blk_plug plug;
	unsigned int flags;

	rig_pin(num_online_cpus() - 1);
	KUNIT_EXPECT_TRUE(test, runs_as_guest(test, NULL));
	blk_start_plug(&plug);
	KUNIT_EXPECT_FALSE(test, runs_as_guest(test, NULL));
	blk_finish_plug(&plug);
	flags = memalloc_noreclaim_save();
	KUNIT_EXPECT_FALSE(test, runs_as_guest(test, NULL));
	memalloc_noreclaim_restore(flags);
	current->journal_info = test;
	KUNIT_EXPECT_FALSE(test, runs_as_guest(test, NULL));
	current->journal_info = NULL;
	KUNIT_EXPECT_FALSE(test, runs_as_guest_when_deep(test, THREAD_SIZE / 4 / 512));
	if (num_online_cpus() > 1)
		KUNIT_EXPECT_FALSE(test, runs_as_guest(test, rig_private(test, 1, 0)));
	sched_set_fifo_low(current);
	KUNIT_EXPECT_FALSE(test, runs_as_guest(test, NULL));
}

static void bodies_inherit_the_allocation_scope(struct kunit *test)
{
	struct kws_queue *queue = rig_private(test, 1, -1);
	struct probe probe = {};
	unsigned int flags;

	kws_job_init(&probe.job, probe_body, NULL);
	flags = memalloc_noio_save();
	KUNIT_EXPECT_EQ(test, rig_on_worker(queue, &probe.job), 0);
	memalloc_noio_restore(flags);
	KUNIT_EXPECT_EQ(test, probe.flags, PF_MEMALLOC_NOIO);
	flags = memalloc_nofs_save();
	KUNIT_EXPECT_EQ(test, rig_on_worker(queue, &probe.job), 0);
	memalloc_nofs_restore(flags);
	KUNIT_EXPECT_EQ(test, probe.flags, PF_MEMALLOC_NOFS);
	KUNIT_EXPECT_EQ(test, rig_on_worker(queue, &probe.job), 0);
	KUNIT_EXPECT_EQ(test, probe.flags, 0);
}

static void do_nothing(struct kws_ctx *ctx, struct kws_job *job)
{
}

/* A read of the rest would find nonsense, and a write would show. */
static void a_plain_run_keeps_to_one_line_of_its_job(struct kunit *test)
{
	const size_t hot = offsetof(struct kws_job, task);
	const size_t cold = offsetof(struct kws_job, owner) + sizeof(void *) - hot;
	struct kws_queue *queue = rig_queue(test, NULL);
	struct rig_job *jobs = rig_jobs(test, 2);
	int i;

	KUNIT_EXPECT_LE(test, hot, 64);
	kws_job_init(&jobs[1].job, do_nothing, NULL);
	for (i = 0; i < 2; i++) {
		void *rest = (void *)&jobs[i].job + hot;

		memset(rest, 0x5a, cold);
		KUNIT_EXPECT_EQ(test, rig_on_worker(queue, &jobs[i].job), 0);
		KUNIT_EXPECT_EQ(test, kws_run(queue, &jobs[i].job), 0);
		KUNIT_EXPECT_PTR_EQ(test, memchr_inv(rest, 0x5a, cold), NULL);
	}
	KUNIT_EXPECT_EQ(test, atomic_read(&jobs->ended), 2);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_plain_run_keeps_to_one_line_of_its_job),
	KUNIT_CASE(a_pending_job_runs_once),
	KUNIT_CASE(a_running_job_runs_again_afterwards),
	KUNIT_CASE(a_callback_can_resubmit),
	KUNIT_CASE(a_callback_can_free),
	KUNIT_CASE(cancel_withdraws_from_every_place),
	KUNIT_CASE(cancel_sync_hands_the_memory_back),
	KUNIT_CASE(a_nested_run_is_inline_and_sees_cancellation),
	KUNIT_CASE(the_caller_is_a_guest_only_when_that_is_safe),
	KUNIT_CASE(bodies_inherit_the_allocation_scope),
	{}
};

static struct kunit_suite suite = { .name = "kws_job", .test_cases = cases };

kunit_test_suite(suite);
