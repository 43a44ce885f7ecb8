// SPDX-License-Identifier: GPL-2.0
/* Queues and their attributes. */
#include <linux/sched/signal.h>

#include "rig.h"

static void bad_attributes_are_refused(struct kunit *test)
{
	const struct kws_queue_attr bad[] = {
		{ .flags = BIT(20) }, { .bound = UINT_MAX }, { .near = kws_near_cpu(nr_cpu_ids) },
		{ .near = kws_near_node(nr_node_ids) }, { .near = INT_MIN }, { .near = INT_MAX },
	};
	struct kws_job_attr attr = { .near = kws_near_cpu(nr_cpu_ids) };
	struct rig_job job = {};
	int i;

	for (i = 0; i < ARRAY_SIZE(bad); i++)
		KUNIT_EXPECT_EQ(test, PTR_ERR(kws_queue_create("bad", &bad[i])), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(kws_queue_create("", NULL)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(kws_queue_create("a name of thirty-two characters.", NULL)),
			-EINVAL);
	kws_job_init(&job.job, rig_job_body, &attr);
	KUNIT_EXPECT_EQ(test, kws_submit(NULL, &job.job), -EINVAL);
	KUNIT_EXPECT_EQ(test, kws_run(NULL, &job.job), -EINVAL);
	KUNIT_EXPECT_EQ(test, atomic_read(&job.started), 0);
}

struct relay {
	struct kws_job job;
	struct kws_queue *queue;
	int left, runs, refusal;
	ktime_t delay;
};

static int relay_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct relay *relay = container_of(task, struct relay, job.task);

	WRITE_ONCE(relay->runs, relay->runs + 1);
	if (relay->delay)
		relay->refusal = kws_submit_delayed(relay->queue, &relay->job, relay->delay);
	else if (--relay->left)
		relay->refusal = kws_submit(relay->queue, &relay->job);
	return 0;
}

static void flush_waits_for_earlier_jobs_alone(struct kunit *test)
{
	struct rig_job *jobs = rig_jobs(test, 50);
	struct relay endless = { .queue = rig_queue(test, NULL), .left = INT_MAX };
	int round, i;

	kws_job_init(&endless.job, relay_body, NULL);
	KUNIT_EXPECT_EQ(test, kws_submit(endless.queue, &endless.job), 0);
	for (round = 1; round <= rig_rounds(200); round++) {
		rig_pin(round % num_online_cpus());
		for (i = 0; i < 50; i++)
			KUNIT_EXPECT_EQ(test, kws_submit(endless.queue, &jobs[i].job), 0);
		kws_queue_flush(endless.queue);
		for (i = 0; i < 50; i++)
			KUNIT_EXPECT_EQ(test, atomic_read(&jobs[i].ended), round);
	}
	kws_cancel_sync(&endless.job);
	KUNIT_EXPECT_GT(test, endless.runs, 0);
}

static void destroy_drains_chains_and_delayed_jobs(struct kunit *test)
{
	struct kws_queue *queue = kws_queue_create("drained", NULL);
	struct relay periodic = { .queue = queue, .delay = KTIME_MAX };
	struct relay chain = { .queue = queue, .left = 500 };

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, queue);
	kws_job_init(&chain.job, relay_body, NULL);
	kws_job_init(&periodic.job, relay_body, NULL);
	KUNIT_EXPECT_EQ(test, kws_submit_delayed(queue, &periodic.job, KTIME_MAX), 0);
	kws_queue_flush(queue);
	KUNIT_EXPECT_EQ(test, periodic.runs, 0);
	KUNIT_EXPECT_EQ(test, kws_submit(queue, &chain.job), 0);
	kws_queue_destroy(queue);
	KUNIT_EXPECT_EQ(test, chain.runs, 500);
	KUNIT_EXPECT_EQ(test, periodic.runs, 1);
	KUNIT_EXPECT_EQ(test, periodic.refusal, -ESHUTDOWN);
}

static void delayed_jobs_are_never_early(struct kunit *test)
{
	static const int delays_ms[] = { 60, 0, 30, -5, 10 };
	struct rig_job *jobs = rig_jobs(test, ARRAY_SIZE(delays_ms) + 1);
	struct kws_queue *queue = rig_queue(test, NULL);
	static const int by_time[] = { 3, 1, 4, 2, 0 };
	struct kws_job *never = &jobs[5].job;
	ktime_t start = ktime_get();
	int i;

	KUNIT_EXPECT_EQ(test, kws_submit_delayed(queue, never, KTIME_MAX), 0);
	for (i = 0; i < ARRAY_SIZE(delays_ms); i++)
		KUNIT_EXPECT_EQ(test, kws_submit_delayed(queue, &jobs[i].job,
							 delays_ms[i] * NSEC_PER_MSEC), 0);
	KUNIT_EXPECT_EQ(test, kws_submit(queue, never), -EALREADY);
	for (i = 0; i < ARRAY_SIZE(by_time); i++) {
		KUNIT_EXPECT_EQ(test, kws_wait(&jobs[by_time[i]].job), 0);
		KUNIT_EXPECT_GE(test, ktime_ms_delta(ktime_get(), start), delays_ms[by_time[i]]);
		KUNIT_EXPECT_EQ(test, atomic_read(&jobs[by_time[i]].ended), 1);
	}
	KUNIT_EXPECT_TRUE(test, kws_cancel(never));
}

static void max_active_limits_and_keeps_order(struct kunit *test)
{
	struct rig_job *jobs = rig_jobs(test, 40);
	struct kws_queue_attr attr = { .max_active = 3 };
	struct kws_queue *queue = rig_queue(test, &attr);
	atomic_t clock = ATOMIC_INIT(0);
	int i;

	for (i = 0; i < 3; i++)
		rig_hold(test, queue, &jobs[i], RIG_SLEEP);
	for (i = 3; i < 40; i++) {
		jobs[i].clock = &clock;
		KUNIT_EXPECT_EQ(test, kws_submit(queue, &jobs[i].job), 0);
	}
	msleep(30);
	KUNIT_EXPECT_EQ(test, atomic_read(&clock), 0);
	/* With one place free, the rest go through in single file. */
	rig_release(&jobs[0]);
	for (i = 3; i < 40; i++) {
		KUNIT_EXPECT_EQ(test, kws_wait(&jobs[i].job), 0);
		KUNIT_EXPECT_EQ(test, jobs[i].stamp, i - 2);
	}
}

static void a_resubmitted_job_keeps_its_place_in_the_order(struct kunit *test)
{
	struct rig_job *jobs = rig_jobs(test, 3);
	struct kws_queue_attr attr = { .max_active = 1 };
	struct kws_queue *queue = rig_queue(test, &attr);
	atomic_t clock = ATOMIC_INIT(0);
	int i;

	rig_hold(test, queue, &jobs[1], RIG_SLEEP);
	for (i = 0; i < 3; i++) {
		jobs[i].clock = &clock;
		KUNIT_EXPECT_EQ(test, kws_submit(queue, &jobs[i].job), 0);
	}
	rig_release(&jobs[1]);
	kws_queue_flush(queue);
	for (i = 0; i < 3; i++)
		KUNIT_EXPECT_EQ(test, jobs[i].stamp, i + 1);
}

static void an_ordered_queue_waits_for_a_job_that_runs_elsewhere(struct kunit *test)
{
	struct rig_job *jobs = rig_jobs(test, 2);
	struct kws_queue_attr attr = { .max_active = 1 };
	struct kws_queue *queue = rig_queue(test, &attr);

	rig_hold(test, rig_queue(test, NULL), &jobs[0], RIG_SLEEP);
	KUNIT_EXPECT_EQ(test, kws_submit(queue, &jobs[0].job), 0);
	KUNIT_EXPECT_EQ(test, kws_submit(queue, &jobs[1].job), 0);
	msleep(30);
	KUNIT_EXPECT_EQ(test, atomic_read(&jobs[1].started), 0);
	KUNIT_EXPECT_TRUE(test, kws_cancel(&jobs[0].job));
	KUNIT_EXPECT_TRUE(test, rig_sleep_until(atomic_read(&jobs[1].ended)));
}

/* Each level runs the next, on the ordered queue and the default one by turns. */
static int zigzag_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct relay *relay = container_of(task, struct relay, job.task);
	struct relay next = { .queue = relay->queue, .left = relay->left - 1 };

	kws_job_init(&next.job, zigzag_body, NULL);
	return relay->left ? kws_run(next.left % 2 ? NULL : next.queue, &next.job) : -EILSEQ;
}

static void a_nested_run_does_not_wait_at_its_own_gate(struct kunit *test)
{
	struct kws_queue_attr attr = { .max_active = 1 };
	struct relay relay = { .queue = rig_queue(test, &attr), .left = 2 };

	kws_job_init(&relay.job, zigzag_body, NULL);
	KUNIT_EXPECT_EQ(test, kws_run(relay.queue, &relay.job), -EILSEQ);
}

struct pusher {
	struct kws_job job;
	struct kws_queue *queue;
	struct rig_job *jobs;
	int count, pushed;
};

static int pusher_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct pusher *pusher = container_of(task, struct pusher, job.task);
	int err = 0;

	while (!err && pusher->pushed < pusher->count) {
		err = kws_submit_wait(pusher->queue, &pusher->jobs[pusher->pushed].job);
		WRITE_ONCE(pusher->pushed, pusher->pushed + 1);
	}
	return err;
}

static void a_full_queue_refuses_or_waits(struct kunit *test)
{
	struct rig_job *jobs = rig_jobs(test, 200);
	struct kws_queue_attr attr = { .max_active = 1, .bound = 3 };
	struct kws_queue *queue = rig_queue(test, &attr);
	struct pusher pusher = { .queue = queue, .jobs = &jobs[4], .count = 196 };
	struct kws_job *batch[] = { &jobs[1].job, &jobs[2].job, &jobs[3].job, &jobs[4].job };
	int i;

	rig_hold(test, queue, &jobs[0], RIG_SLEEP);
	KUNIT_EXPECT_EQ(test, kws_submit_batch(queue, batch, 4), 3);
	KUNIT_EXPECT_EQ(test, kws_submit_batch(queue, &batch[3], 1), -EAGAIN);
	KUNIT_EXPECT_EQ(test, kws_submit_batch(queue, batch, 0), 0);
	KUNIT_EXPECT_EQ(test, kws_submit_batch(queue, batch, -1), -EINVAL);
	KUNIT_EXPECT_EQ(test, kws_submit_delayed(queue, batch[3], 1), -EAGAIN);
	KUNIT_EXPECT_EQ(test, kws_submit(queue, batch[0]), -EALREADY);

	kws_job_init(&pusher.job, pusher_body, NULL);
	KUNIT_EXPECT_EQ(test, kws_submit(NULL, &pusher.job), 0);
	msleep(30);
	KUNIT_EXPECT_EQ(test, READ_ONCE(pusher.pushed), 0);
	rig_release(&jobs[0]);
	KUNIT_EXPECT_EQ(test, kws_wait(&pusher.job), 0);
	kws_queue_flush(queue);
	for (i = 0; i < 200; i++)
		KUNIT_EXPECT_EQ(test, atomic_read(&jobs[i].ended), 1);
}

static void a_fatal_signal_ends_a_wait_for_room(struct kunit *test)
{
	struct rig_job *jobs = rig_jobs(test, 2);
	struct kws_queue_attr attr = { .bound = 1 };
	struct kws_queue *queue = rig_queue(test, &attr);

	KUNIT_EXPECT_EQ(test, kws_submit_delayed(queue, &jobs[0].job, KTIME_MAX), 0);
	allow_signal(SIGKILL);
	send_sig(SIGKILL, current, 1);
	KUNIT_EXPECT_EQ(test, kws_submit_wait(queue, &jobs[1].job), -EINTR);
	flush_signals(current);
	KUNIT_EXPECT_TRUE(test, kws_cancel(&jobs[0].job));
	KUNIT_EXPECT_EQ(test, kws_run(queue, &jobs[1].job), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&jobs[1].ended), 1);
}

static void high_priority_jobs_start_first(struct kunit *test)
{
	struct rig_job *jobs = rig_jobs(test, 21);
	struct kws_queue_attr attr = { .pool = rig_pool(test, 1, -1) };
	struct kws_queue *usual = rig_queue(test, &attr), *high;
	atomic_t clock = ATOMIC_INIT(0);
	int i;

	attr.flags = KWS_QUEUE_HIGHPRI;
	high = rig_queue(test, &attr);
	rig_hold(test, usual, &jobs[20], RIG_SPIN);
	for (i = 0; i < 20; i++) {
		jobs[i].clock = &clock;
		KUNIT_EXPECT_EQ(test, kws_submit(i < 10 ? usual : high, &jobs[i].job), 0);
	}
	rig_release(&jobs[20]);
	for (i = 0; i < 20; i++) {
		KUNIT_EXPECT_EQ(test, kws_wait(&jobs[i].job), 0);
		if (i % 10)
			KUNIT_EXPECT_GT(test, jobs[i].stamp, jobs[i - 1].stamp);
	}
	/* How many follow it before the other queue's turn depends on the machine's speed. */
	KUNIT_EXPECT_EQ(test, jobs[10].stamp, 1);
}

#define DELAY_US 100

static int delay_body(struct kws_ctx *ctx, struct kws_task *task)
{
	udelay(DELAY_US);
	return rig_job_body(ctx, task);
}

/* Three hogs hold off their queue's backlog. The neighbour must not pay for that time. */
static void a_neighbour_runs_up_no_debt(struct kunit *test)
{
	struct rig_job *hogs = rig_jobs(test, 3), *backlog = rig_jobs(test, 1000);
	struct kws_queue_attr attr = { .pool = rig_pool(test, 1, 0) };
	struct kws_queue *busy = rig_queue(test, &attr), *quiet = rig_queue(test, &attr);
	atomic_t *clock = rig_alloc(test, sizeof(*clock));
	struct rig_job *ping = rig_jobs(test, 1);
	int worst = 0, before, i;

	for (i = 0; i < 3; i++)
		rig_hold(test, busy, &hogs[i], RIG_SPIN);
	for (i = 0; i < 1000; i++) {
		backlog[i].clock = clock;
		kws_job_init(&backlog[i].job, delay_body, NULL);
		KUNIT_EXPECT_EQ(test, kws_submit(busy, &backlog[i].job), 0);
	}
	ping->clock = clock;
	do {
		KUNIT_EXPECT_EQ(test, kws_submit(quiet, &ping->job), 0);
		before = atomic_read(clock);
		kws_wait(&ping->job);
		worst = max(worst, ping->stamp - before);
		/* Once the backlog flows, the hogs would only slow it down. */
		for (i = 0; i < 3 && atomic_read(&backlog->started); i++)
			rig_release(&hogs[i]);
		usleep_range(2000, 3000);
	} while (!atomic_read(&backlog[999].started));
	KUNIT_EXPECT_LT(test, worst, 300);
}

/* A hint only chooses who is woken first, so ask for most jobs and not for all. */
static void hints_choose_where_a_job_starts(struct kunit *test)
{
	struct rig_job *job = rig_jobs(test, 1);
	struct kws_queue_attr attr = { .pool = rig_pool(test, 0, -1) };
	int last = num_online_cpus() - 1, way, round;

	rig_pin(0);
	for (way = 0; way < 3; way++) {
		struct kws_job_attr job_attr = { .near = way == 1 ? kws_near_cpu(last) : 0 };
		struct kws_queue *queue;
		int hits = 0;

		attr.near = way == 2 ? kws_near_node(cpu_to_node(last)) :
				       kws_near_cpu(way ? 0 : last);
		queue = rig_queue(test, &attr);
		kws_job_init(&job->job, rig_job_body, &job_attr);
		for (round = 0; round < 20; round++) {
			usleep_range(5000, 6000);
			KUNIT_EXPECT_EQ(test, rig_on_worker(queue, &job->job), 0);
			hits += way == 2 ? cpu_to_node(job->cpu) == cpu_to_node(last) :
					   job->cpu == last;
		}
		KUNIT_EXPECT_GT(test, hits, 10);
	}
}

static void a_batch_keeps_its_order_around_odd_jobs(struct kunit *test)
{
	struct kws_job_attr hinted = { .near = kws_near_cpu(0) }, bad = { .near = INT_MAX };
	struct kws_job **batch = rig_alloc(test, 100 * sizeof(*batch));
	struct rig_job *jobs = rig_jobs(test, 101);
	struct kws_queue *queue = rig_private(test, 1, -1);
	atomic_t clock = ATOMIC_INIT(0);
	int last = 0, i;

	for (i = 0; i < 100; i++) {
		batch[i] = &jobs[i].job;
		jobs[i].clock = &clock;
	}
	kws_job_init(batch[40], rig_job_body, &hinted);
	kws_job_init(batch[90], rig_job_body, &bad);
	batch[50] = batch[49];
	rig_hold(test, queue, &jobs[100], RIG_SLEEP);
	KUNIT_EXPECT_EQ(test, kws_submit_batch(queue, batch, 100), 90);
	KUNIT_EXPECT_TRUE(test, kws_cancel(batch[10]));
	rig_release(&jobs[100]);
	kws_queue_flush(queue);
	for (i = 0; i < 100; i++) {
		bool runs = i != 10 && i != 50 && i < 90;

		KUNIT_EXPECT_EQ_MSG(test, atomic_read(&jobs[i].ended), runs, "job %d", i);
		if (runs)
			KUNIT_EXPECT_EQ(test, jobs[i].stamp, ++last);
	}
}

/* One worker runs them all in a row, so it must settle with one queue before the other's job. */
static void flush_does_not_wait_for_the_next_queues_job(struct kunit *test)
{
	struct rig_job *jobs = rig_jobs(test, 5);
	struct kws_queue_attr attr = { .pool = rig_pool(test, 1, -1) };
	struct kws_queue *queue = rig_queue(test, &attr), *other = rig_queue(test, &attr);
	int i;

	rig_hold(test, queue, &jobs[0], RIG_SLEEP);
	jobs[3].hold = RIG_SPIN;
	jobs[4].hold = RIG_SLEEP;
	for (i = 1; i < 4; i++)
		KUNIT_EXPECT_EQ(test, kws_submit(queue, &jobs[i].job), 0);
	rig_release(&jobs[0]);
	/* Any sooner, and it would get its turn before the others. */
	KUNIT_EXPECT_TRUE(test, rig_sleep_until(atomic_read(&jobs[3].started)));
	KUNIT_EXPECT_EQ(test, kws_submit(other, &jobs[4].job), 0);
	rig_release(&jobs[3]);
	kws_queue_flush(queue);
	KUNIT_EXPECT_EQ(test, atomic_read(&jobs[3].ended), 1);
	rig_release(&jobs[4]);
	KUNIT_EXPECT_EQ(test, kws_wait(&jobs[4].job), 0);
}

/* Tests run in the root cgroups. The case "device-cgroups" has the rest. */
static void the_root_cgroups_have_the_queue_itself(struct kunit *test)
{
	struct kws_queue_attr reclaim = { .flags = KWS_QUEUE_RECLAIM };
	struct kws_queue *queue = rig_queue(test, NULL);

	KUNIT_EXPECT_PTR_EQ(test, kws_queue_get_cgroup(queue), queue);
	kws_queue_put_cgroup(queue);
	KUNIT_EXPECT_EQ(test, PTR_ERR(kws_queue_get_cgroup(NULL)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(kws_queue_get_cgroup(rig_queue(test, &reclaim))), -EINVAL);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(bad_attributes_are_refused),
	KUNIT_CASE(flush_waits_for_earlier_jobs_alone),
	KUNIT_CASE(flush_does_not_wait_for_the_next_queues_job),
	KUNIT_CASE(a_batch_keeps_its_order_around_odd_jobs),
	KUNIT_CASE(destroy_drains_chains_and_delayed_jobs),
	KUNIT_CASE(delayed_jobs_are_never_early),
	KUNIT_CASE(max_active_limits_and_keeps_order),
	KUNIT_CASE(a_resubmitted_job_keeps_its_place_in_the_order),
	KUNIT_CASE(an_ordered_queue_waits_for_a_job_that_runs_elsewhere),
	KUNIT_CASE(a_nested_run_does_not_wait_at_its_own_gate),
	KUNIT_CASE(a_full_queue_refuses_or_waits),
	KUNIT_CASE(a_fatal_signal_ends_a_wait_for_room),
	KUNIT_CASE(high_priority_jobs_start_first),
	KUNIT_CASE(a_neighbour_runs_up_no_debt),
	KUNIT_CASE(hints_choose_where_a_job_starts),
	KUNIT_CASE(the_root_cgroups_have_the_queue_itself),
	{}
};

static struct kunit_suite suite = { .name = "kws_queue", .test_cases = cases };

kunit_test_suite(suite);
