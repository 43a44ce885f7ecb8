// SPDX-License-Identifier: GPL-2.0
/* Every accepted run is called or withdrawn: withdrawing, rearming, flushing and batches. */
#include "compat.h"
#include "rig.h"

#define ITEMS 1000

static void a_run_that_is_not_withdrawn_is_called(struct kunit *test)
{
	struct rig_job *job = rig_jobs(test, 1);
	int rounds = rig_rounds(20000), withdrawn = 0, round;
	struct rnd_state random;

	prandom_seed_state(&random, 1);
	for (round = 0; round < rounds; round++) {
		u32 polls = rig_random(&random, 1 << rig_random(&random, 12));

		KUNIT_ASSERT_EQ(test, kws_submit(NULL, &job->job), 0);
		while (polls-- && kws_pending(&job->job))
			cpu_relax();
		withdrawn += kws_cancel_sync(&job->job);
	}
	KUNIT_EXPECT_EQ(test, atomic_read(&job->ended) + withdrawn, rounds);
}

struct twice {
	struct kws_job job;
	struct kws_queue *queue;
	int runs, results[2];
};

static int twice_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct twice *twice = container_of(task, struct twice, job.task);

	if (!twice->runs)
		kws_submit(twice->queue, &twice->job);
	return twice->results[twice->runs++];
}

static void ignore(struct kws_job *job, int error)
{
}

static void run_returns_the_error_of_its_own_run(struct kunit *test)
{
	struct kws_queue *ordered = rig_queue(test, &(struct kws_queue_attr) { .max_active = 1 });
	int way;

	for (way = 0; way < 8; way++) {
		struct twice twice = { .queue = way & 2 ? ordered : NULL };
		struct kws_job_attr attr = { .done = way & 4 ? ignore : NULL };

		twice.results[way & 1] = -EIO;
		kws_job_init(&twice.job, twice_body, &attr);
		KUNIT_EXPECT_EQ(test, kws_run(twice.queue, &twice.job), twice.results[0]);
		KUNIT_EXPECT_EQ(test, twice.runs, 2);
		KUNIT_EXPECT_EQ(test, kws_wait(&twice.job), twice.results[1]);
	}
}

/* A job whose loop goes on only after something has been done to it. */
struct scan {
	struct kws_job job;
	atomic_t items, begun;
	bool disturbed;
	int answers[3];
};

static int scan_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct scan *scan = container_of(task, struct scan, job.task);

	atomic_inc(&scan->begun);
	if (!rig_sleep_until(READ_ONCE(scan->disturbed)))
		return -ETIME;
	return kws_for(NULL, 0, ITEMS, rig_count_chunk, &scan->items, NULL);
}

static void disturb(void *arg)
{
	struct scan *scan = arg;

	scan->answers[0] = kws_rearm(NULL, &scan->job, KTIME_MAX);
	scan->answers[1] = kws_rearm(NULL, &scan->job, KTIME_MAX);
	scan->answers[2] = kws_withdraw(&scan->job) + kws_withdraw(&scan->job);
	WRITE_ONCE(scan->disturbed, true);
}

static void rearming_and_withdrawing_leave_a_running_job_alone(struct kunit *test)
{
	struct scan scan = {};

	kws_job_init(&scan.job, scan_body, NULL);
	KUNIT_ASSERT_EQ(test, kws_submit(NULL, &scan.job), 0);
	KUNIT_EXPECT_TRUE(test, rig_sleep_until(atomic_read(&scan.begun)));
	rig_in_softirq(disturb, &scan);
	KUNIT_EXPECT_FALSE(test, kws_withdraw_sync(&scan.job));
	KUNIT_EXPECT_EQ(test, kws_wait(&scan.job), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&scan.items), ITEMS);
	KUNIT_EXPECT_EQ(test, scan.answers[0], 0);
	KUNIT_EXPECT_EQ(test, scan.answers[1], -EALREADY);
	KUNIT_EXPECT_EQ(test, scan.answers[2], 1);
}

static void rearm_and_look(void *arg)
{
	struct rig_job *job = arg;

	if (kws_rearm(NULL, &job->job, KTIME_MAX) != -EALREADY || !kws_pending(&job->job))
		WRITE_ONCE(job->result, -EPROTO);
}

static void a_job_never_looks_idle_while_it_is_rearmed(struct kunit *test)
{
	struct rig_job *job = rig_jobs(test, 1);
	struct rig_thieves rivals;
	int round;

	KUNIT_ASSERT_EQ(test, kws_submit_delayed(NULL, &job->job, KTIME_MAX), 0);
	rig_thieves_start(test, &rivals, rearm_and_look, job);
	for (round = 0; round < rig_rounds(20000); round++) {
		rearm_and_look(job);
		cond_resched();
	}
	rig_thieves_stop(&rivals);
	KUNIT_EXPECT_EQ(test, kws_rearm(NULL, &job->job, NSEC_PER_MSEC), -EALREADY);
	KUNIT_EXPECT_EQ(test, kws_wait(&job->job), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&job->ended), 1);
}

static void a_rearmed_run_takes_its_room_along(struct kunit *test)
{
	struct rig_job *jobs = rig_jobs(test, 2);
	struct kws_queue *first = rig_queue(test, &(struct kws_queue_attr) { .bound = 1 });
	struct kws_queue *second = rig_queue(test, &(struct kws_queue_attr) { .bound = 1 });
	struct kws_job *job = &jobs[0].job, *other = &jobs[1].job;

	KUNIT_EXPECT_EQ(test, kws_rearm(first, job, KTIME_MAX), 0);
	KUNIT_EXPECT_EQ(test, kws_rearm(first, job, KTIME_MAX), -EALREADY);
	KUNIT_EXPECT_EQ(test, kws_rearm(first, other, KTIME_MAX), -EAGAIN);
	KUNIT_EXPECT_EQ(test, kws_rearm(second, job, KTIME_MAX), -EALREADY);
	KUNIT_EXPECT_EQ(test, kws_rearm(first, other, KTIME_MAX), 0);
	KUNIT_EXPECT_EQ(test, kws_rearm(first, job, 0), -EAGAIN);
	KUNIT_EXPECT_TRUE(test, kws_pending(job));
	KUNIT_EXPECT_EQ(test, kws_rearm(second, job, 0), -EALREADY);
	kws_queue_flush(second);
	KUNIT_EXPECT_EQ(test, atomic_read(&jobs[0].ended), 1);
	KUNIT_EXPECT_EQ(test, kws_rearm(second, other, KTIME_MAX), -EALREADY);
	KUNIT_EXPECT_EQ(test, kws_submit(second, job), -EAGAIN);
}

static atomic_t polls;

static void poll_for_ever(struct kws_ctx *ctx, struct kws_job *job)
{
	atomic_inc(&polls);
	kws_submit_delayed(NULL, job, KTIME_MAX);
}

static struct kws_job poller = KWS_JOB_INITIALIZER(poller, poll_for_ever);

static void a_flush_skips_the_delay_and_no_later_run_holds_it_up(struct kunit *test)
{
	int round;

	atomic_set(&polls, 0);
	KUNIT_EXPECT_FALSE(test, kws_flush(&poller));
	KUNIT_EXPECT_EQ(test, kws_submit_delayed(NULL, &poller, KTIME_MAX), 0);
	for (round = 1; round <= 100; round++) {
		KUNIT_EXPECT_TRUE(test, kws_flush(&poller));
		KUNIT_EXPECT_EQ(test, atomic_read(&polls), round);
		KUNIT_EXPECT_TRUE(test, kws_pending(&poller));
	}
	/* Its last run cannot arm it again. */
	kws_module_drain();
	KUNIT_EXPECT_EQ(test, atomic_read(&polls), round);
	KUNIT_EXPECT_FALSE(test, kws_pending(&poller));
}

#define BATCH 32

struct parcel {
	struct kws_job job;
	struct parcel *last;
	int runs;
	bool early;
};

/* A batch reaches its inbox in one step, so no job of it starts before the last is submitted. */
static int parcel_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct parcel *parcel = container_of(task, struct parcel, job.task);
	int runs = parcel->runs + 1;

	WRITE_ONCE(parcel->runs, runs);
	parcel->early |= !kws_pending(&parcel->last->job) && READ_ONCE(parcel->last->runs) < runs;
	return 0;
}

static void jobs_with_callbacks_stay_batched(struct kunit *test)
{
	struct parcel *parcels = rig_alloc(test, BATCH * sizeof(*parcels));
	/* One worker, and not on our CPU, where it could not overtake us. */
	struct kws_queue *queue = rig_private(test, 1, -1);
	struct kws_job_attr attr = { .done = ignore };
	int rounds = rig_rounds(1000), round, i;
	struct kws_job *jobs[BATCH];

	rig_pin(num_online_cpus() - 1);
	for (i = 0; i < BATCH; i++) {
		parcels[i].last = &parcels[BATCH - 1];
		jobs[i] = &parcels[i].job;
		kws_job_init(jobs[i], parcel_body, &attr);
	}
	for (round = 0; round < rounds; round++) {
		KUNIT_ASSERT_EQ(test, kws_submit_batch(queue, jobs, BATCH), BATCH);
		kws_wait(jobs[BATCH - 1]);
	}
	for (i = 0; i < BATCH; i++) {
		KUNIT_EXPECT_EQ(test, parcels[i].runs, rounds);
		KUNIT_EXPECT_FALSE(test, parcels[i].early);
	}
}

struct chase {
	struct kws_job job;
	struct kws_queue *queue;
	struct hrtimer timer;
	atomic_t owed, ticks;	/* owed: runs accepted, and neither called nor withdrawn */
};

static int chase_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct chase *chase = container_of(task, struct chase, job.task);

	atomic_add(!kws_submit(chase->queue, &chase->job) - 1, &chase->owed);
	return 0;
}

static enum hrtimer_restart chase_tick(struct hrtimer *timer)
{
	struct chase *chase = container_of(timer, struct chase, timer);

	atomic_sub(kws_cancel(&chase->job), &chase->owed);
	atomic_add(!kws_submit(chase->queue, &chase->job), &chase->owed);
	hrtimer_forward_now(timer, 200 * NSEC_PER_USEC);
	return atomic_dec_return(&chase->ticks) ? HRTIMER_RESTART : HRTIMER_NORESTART;
}

/* The timer interrupts the worker itself, so this needs no two CPUs to run at once. */
static void a_run_cancelled_as_it_starts_is_called(struct kunit *test)
{
	struct chase *chase = rig_alloc(test, sizeof(*chase));

	chase->queue = rig_private(test, 1, -1);
	atomic_set(&chase->ticks, 2000);
	kws_job_init(&chase->job, chase_body, NULL);
	kws_hrtimer_setup(&chase->timer, chase_tick, HRTIMER_MODE_REL_PINNED_HARD);
	rig_pin(0);
	hrtimer_start(&chase->timer, 0, HRTIMER_MODE_REL_PINNED_HARD);
	while (atomic_read(&chase->ticks))
		msleep(20);
	hrtimer_cancel(&chase->timer);
	atomic_sub(kws_cancel_sync(&chase->job), &chase->owed);
	KUNIT_EXPECT_EQ(test, atomic_read(&chase->owed), 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_run_cancelled_as_it_starts_is_called),
	KUNIT_CASE(a_run_that_is_not_withdrawn_is_called),
	KUNIT_CASE(run_returns_the_error_of_its_own_run),
	KUNIT_CASE(rearming_and_withdrawing_leave_a_running_job_alone),
	KUNIT_CASE(a_job_never_looks_idle_while_it_is_rearmed),
	KUNIT_CASE(a_rearmed_run_takes_its_room_along),
	KUNIT_CASE(a_flush_skips_the_delay_and_no_later_run_holds_it_up),
	KUNIT_CASE(jobs_with_callbacks_stay_batched),
	{}
};

static struct kunit_suite suite = { .name = "kws_rearm", .test_cases = cases };

kunit_test_suite(suite);
