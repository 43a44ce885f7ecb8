// SPDX-License-Identifier: GPL-2.0
/* Jobs that must run on one CPU. */
#include <linux/cpu.h>

#include "rig.h"

#define JOBS 200

struct visit {
	struct kws_job job;
	unsigned int cpu;
	atomic_t *strays;
	bool sleeps;
};

/* On a debug kernel smp_processor_id() also checks that the thread cannot move. */
static void check_cpu(struct visit *visit)
{
	atomic_add(smp_processor_id() != visit->cpu, visit->strays);
}

static int visit_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct visit *visit = container_of(task, struct visit, job.task);

	check_cpu(visit);
	if (visit->sleeps)
		usleep_range(500, 1000);
	else
		udelay(9);
	check_cpu(visit);
	return 0;
}

static void visit_done(struct kws_job *job, int error)
{
	check_cpu(container_of(job, struct visit, job));
}

static void visit_cpus(struct kunit *test, struct kws_queue *queue, unsigned int cpus)
{
	struct visit *visits = rig_alloc(test, JOBS * sizeof(*visits));
	atomic_t strays = ATOMIC_INIT(0);
	int i;

	for (i = 0; i < JOBS; i++) {
		struct visit *visit = &visits[i];
		struct kws_job_attr attr = { .done = i % 3 ? NULL : visit_done };

		/* Long rows for one CPU, while the others have nothing to do. */
		visit->cpu = i / 25 % cpus;
		visit->strays = &strays;
		visit->sleeps = i % 7 == 0;
		attr.near = kws_on_cpu(visit->cpu);
		kws_job_init(&visit->job, visit_body, &attr);
		KUNIT_EXPECT_EQ(test, i % 50 == 49 ? kws_run(queue, &visit->job) :
				      kws_submit_delayed(queue, &visit->job, i % 2 * 1000), 0);
	}
	for (i = 0; i < JOBS; i++)
		KUNIT_EXPECT_EQ(test, kws_wait(&visits[i].job), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&strays), 0);
}

static void they_run_on_their_cpu_and_are_not_stolen(struct kunit *test)
{
	struct kws_queue_attr attr = { .pool = rig_pool(test, 0, 0) };
	struct kws_stats stats;
	int tier;

	visit_cpus(test, rig_queue(test, &attr), num_online_cpus());
	kws_pool_stats(attr.pool, &stats);
	for (tier = KWS_TIER_SMT; tier < KWS_NR_TIERS; tier++)
		KUNIT_EXPECT_EQ(test, stats.steals[tier], 0);
	attr.max_active = 2;
	attr.flags = KWS_QUEUE_RECLAIM;
	visit_cpus(test, rig_queue(test, &attr), num_online_cpus());
}

static void the_cpu_need_not_be_the_pools(struct kunit *test)
{
	struct rig_job *job = rig_jobs(test, 1);
	struct kws_queue *queue = rig_private(test, 1, -1);

	visit_cpus(test, queue, num_online_cpus());
	/* The worker is back where it belongs. */
	KUNIT_EXPECT_EQ(test, rig_on_worker(queue, &job->job), 0);
	KUNIT_EXPECT_EQ(test, job->cpu, 0);
	kws_job_init(&job->job, rig_job_body,
		     &(struct kws_job_attr) { .near = kws_on_cpu(nr_cpu_ids) });
	KUNIT_EXPECT_EQ(test, kws_submit(queue, &job->job), -EINVAL);
	kws_job_init(&job->job, rig_job_body,
		     &(struct kws_job_attr) { .near = kws_on_cpu(UINT_MAX) });
	KUNIT_EXPECT_EQ(test, kws_submit(queue, &job->job), -EINVAL);
}

static void a_long_job_or_a_sleeper_does_not_hold_them_up(struct kunit *test)
{
	struct rig_job *jobs = rig_jobs(test, 3);
	struct kws_queue_attr attr = { .pool = rig_pool(test, 0, 0), .near = kws_on_cpu(0) };
	struct kws_queue *queue = rig_queue(test, &attr);
	int i;

	rig_hold(test, queue, &jobs[0], RIG_SLEEP);
	rig_hold(test, rig_queue(test, &attr), &jobs[1], RIG_SPIN);
	KUNIT_EXPECT_EQ(test, kws_run(queue, &jobs[2].job), 0);
	for (i = 0; i < 3; i++)
		KUNIT_EXPECT_EQ(test, jobs[i].cpu, 0);
}

static void other_cpus_sleep_while_they_wait(struct kunit *test)
{
	struct rig_job *jobs = rig_jobs(test, 2);
	struct kws_queue_attr attr = { .pool = rig_pool(test, 2, -1), .near = kws_on_cpu(0) };
	struct kws_queue *queue = rig_queue(test, &attr);
	struct kws_stats before, after;

	rig_hold(test, queue, &jobs[0], RIG_SLEEP);
	msleep(50);
	kws_pool_stats(attr.pool, &before);
	KUNIT_EXPECT_EQ(test, kws_submit(queue, &jobs[1].job), 0);
	msleep(100);
	kws_pool_stats(attr.pool, &after);
	KUNIT_EXPECT_EQ(test, after.failed_steals, before.failed_steals);
	KUNIT_EXPECT_TRUE(test, kws_pending(&jobs[1].job));
	rig_release(&jobs[0]);
	KUNIT_EXPECT_EQ(test, kws_wait(&jobs[1].job), 0);
}

struct tour {
	struct kws_job job;
	struct kws_queue *queue;
	atomic_t strays;
};

static int tour_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct tour *tour = container_of(task, struct tour, job.task);
	struct visit visit = { .strays = &tour->strays };
	int err = 0;

	for_each_online_cpu(visit.cpu) {
		struct kws_job_attr attr = { .near = kws_on_cpu(visit.cpu) };

		kws_job_init(&visit.job, visit_body, &attr);
		err = kws_run(tour->queue, &visit.job) ?: err;
	}
	return err;
}

static void a_nested_run_needs_neither_a_spare_nor_the_gate(struct kunit *test)
{
	struct kws_queue_attr attr = { .pool = rig_pool(test, 0, -1), .max_active = 1 };
	struct tour tour = { .queue = rig_queue(test, &attr) };

	kws_job_init(&tour.job, tour_body, NULL);
	KUNIT_EXPECT_EQ(test, kws_run(tour.queue, &tour.job), 0);
	/* From a guest, which cannot be moved. */
	tour.queue = NULL;
	KUNIT_EXPECT_EQ(test, kws_run(NULL, &tour.job), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&tour.strays), 0);
}

static void they_outlive_their_cpu(struct kunit *test)
{
	struct rig_job *jobs = rig_jobs(test, 3);
	struct kws_queue_attr attr = { .near = kws_on_cpu(1) };
	struct kws_queue *queue;

	rig_need_hotplug(test, 2);
	attr.pool = rig_pool(test, 2, -1);
	queue = rig_queue(test, &attr);
	rig_hold(test, queue, &jobs[0], RIG_SLEEP);
	KUNIT_EXPECT_EQ(test, kws_submit(queue, &jobs[1].job), 0);
	KUNIT_ASSERT_EQ(test, remove_cpu(1), 0);
	KUNIT_EXPECT_EQ(test, kws_wait(&jobs[1].job), 0);
	KUNIT_EXPECT_EQ(test, kws_run(queue, &jobs[2].job), 0);
	rig_release(&jobs[0]);
	KUNIT_EXPECT_EQ(test, kws_wait(&jobs[0].job), 0);
	KUNIT_ASSERT_EQ(test, add_cpu(1), 0);
	KUNIT_EXPECT_EQ(test, kws_run(queue, &jobs[2].job), 0);
	KUNIT_EXPECT_EQ(test, jobs[2].cpu, 1);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(they_run_on_their_cpu_and_are_not_stolen),
	KUNIT_CASE(the_cpu_need_not_be_the_pools),
	KUNIT_CASE(a_long_job_or_a_sleeper_does_not_hold_them_up),
	KUNIT_CASE(other_cpus_sleep_while_they_wait),
	KUNIT_CASE(a_nested_run_needs_neither_a_spare_nor_the_gate),
	KUNIT_CASE(they_outlive_their_cpu),
	{}
};

static struct kunit_suite suite = { .name = "kws_bound", .test_cases = cases };

kunit_test_suite(suite);
