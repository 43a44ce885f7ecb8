// SPDX-License-Identifier: GPL-2.0
/* Handlers, which may free their jobs in all the ways that work items do. */
#include <linux/kref.h>

#include "rig.h"

#define POISON	0x5a
#define SPAWNS	8

struct tally {
	atomic_t runs, freed, overlaps, spawns;
};

struct request {
	struct kws_job job;
	struct tally *tally;
	struct kref references;
	atomic_t inside;
	struct completion *done;
};

static struct request *new_request(struct tally *tally, kws_handler_fn fn)
{
	struct request *request = kzalloc(sizeof(*request), GFP_KERNEL | __GFP_NOFAIL);

	request->tally = tally;
	kref_init(&request->references);
	kws_job_init(&request->job, fn, NULL);
	return request;
}

/* The poison derails a late read, and KASAN sees any. */
static void free_request(struct kref *references)
{
	struct request *request = container_of(references, struct request, references);

	atomic_inc(&request->tally->freed);
	memset(request, POISON, sizeof(*request));
	barrier_data(request);
	kfree(request);
}

static void put_request(struct kws_ctx *ctx, struct kws_job *job)
{
	struct request *request = container_of(job, struct request, job);

	atomic_add(atomic_inc_return(&request->inside) != 1, &request->tally->overlaps);
	atomic_inc(&request->tally->runs);
	atomic_dec_return(&request->inside);
	kref_put(&request->references, free_request);
}

static void a_handler_can_free_its_job(struct kunit *test)
{
	struct kws_queue *queue = rig_queue(test, NULL);
	int count = rig_rounds(10000), i;
	struct tally tally = {};

	for (i = 0; i < count; i++)
		kws_submit(i % 2 ? queue : NULL, &new_request(&tally, put_request)->job);
	kws_queue_flush(queue);
	kws_module_drain();
	KUNIT_EXPECT_EQ(test, atomic_read(&tally.freed), count);
}

/* Each accepted run holds a reference, and either side may drop the last. */
static void references_balance_whatever_is_withdrawn(struct kunit *test)
{
	struct kws_queue *queue = rig_queue(test, NULL);
	int count = rig_rounds(2000), owed = 0, i, step;
	struct tally tally = {};
	struct rnd_state random;

	prandom_seed_state(&random, 2);
	for (i = 0; i < count; i++) {
		struct request *request = new_request(&tally, put_request);

		for (step = 0; step < 8; step++) {
			u32 dice = rig_random(&random, 8);
			bool unused;

			kref_get(&request->references);
			unused = dice % 2 ? kws_submit(queue, &request->job) :
					    kws_rearm(queue, &request->job, dice * NSEC_PER_USEC);
			if (unused)
				kref_put(&request->references, free_request);
			owed += !unused;
			ndelay(rig_random(&random, 4000));
			if (dice > 6 ? kws_withdraw_sync(&request->job) :
			    dice > 4 && kws_withdraw(&request->job)) {
				kref_put(&request->references, free_request);
				owed--;
			}
		}
		kref_put(&request->references, free_request);
	}
	KUNIT_EXPECT_TRUE(test, rig_sleep_until(atomic_read(&tally.freed) == count));
	kws_queue_drain(queue);
	KUNIT_EXPECT_EQ(test, atomic_read(&tally.runs), owed);
	KUNIT_EXPECT_EQ(test, atomic_read(&tally.overlaps), 0);
}

/* Goes on until its job's memory has been used for the next request, and that has run. */
static void complete_and_linger(struct kws_ctx *ctx, struct kws_job *job)
{
	struct request *request = container_of(job, struct request, job);
	struct tally *tally = request->tally;
	int serial = atomic_inc_return(&tally->runs);

	complete(request->done);
	if (serial % 2 && !rig_sleep_until(atomic_read(&tally->runs) > serial))
		atomic_inc(&tally->overlaps);
}

static void a_new_job_at_the_same_address_does_not_wait_for_the_old(struct kunit *test)
{
	struct request *request = rig_alloc(test, sizeof(*request));
	struct tally *tally = rig_alloc(test, sizeof(*tally));
	struct kws_queue *queue = rig_queue(test, NULL);
	DECLARE_COMPLETION_ONSTACK(done);
	int i;

	for (i = 0; i < 20; i++) {
		request->tally = tally;
		request->done = &done;
		kws_job_init(&request->job, complete_and_linger, NULL);
		KUNIT_EXPECT_EQ(test, kws_submit(queue, &request->job), 0);
		wait_for_completion(&done);
		memset(request, POISON, sizeof(*request));
	}
	kws_queue_flush(queue);
	KUNIT_EXPECT_EQ(test, atomic_read(&tally->overlaps), 0);
	KUNIT_EXPECT_PTR_EQ(test, memchr_inv(request, POISON, sizeof(*request)), NULL);
}

struct piece {
	struct kws_task task;
	struct tally *tally;
};

static int piece_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct piece *piece = container_of(task, struct piece, task);

	usleep_range(100, 200);
	atomic_inc(&piece->tally->spawns);
	kfree(piece);
	return -EIO;
}

static void free_and_go_on(struct kws_ctx *ctx, struct kws_job *job)
{
	struct request *request = container_of(job, struct request, job);
	struct tally *tally = request->tally;
	int i;

	free_request(&request->references);
	atomic_add(!!kws_for(NULL, 0, 1000, rig_count_chunk, &tally->runs, NULL), &tally->overlaps);
	for (i = 0; i < SPAWNS; i++) {
		struct piece *piece = kmalloc(sizeof(*piece), GFP_KERNEL | __GFP_NOFAIL);

		piece->tally = tally;
		if (kws_spawn(ctx, &piece->task, piece_body))
			piece_body(ctx, &piece->task);
	}
}

static void a_run_can_loop_spawn_and_fail_after_its_job_is_gone(struct kunit *test)
{
	struct kws_queue *queue = rig_queue(test, NULL);
	struct tally tally = {};
	int i;

	for (i = 0; i < 20; i++)
		kws_submit(queue, &new_request(&tally, free_and_go_on)->job);
	kws_queue_flush(queue);
	KUNIT_EXPECT_EQ(test, atomic_read(&tally.runs), 20 * 1000);
	KUNIT_EXPECT_EQ(test, atomic_read(&tally.spawns), 20 * SPAWNS);
	KUNIT_EXPECT_EQ(test, atomic_read(&tally.overlaps), 0);
}

static void await_cancel(struct kws_ctx *ctx, struct kws_job *job)
{
	struct request *request = container_of(job, struct request, job);

	atomic_inc(&request->inside);
	rig_sleep_until(kws_error(ctx));
	msleep(20);
}

static void note_error(struct kws_job *job, int error)
{
	struct request *request = container_of(job, struct request, job);

	atomic_set(&request->inside, kws_current_job() == job ? error : -ESRCH);
}

static void a_handler_can_be_cancelled_and_have_a_callback(struct kunit *test)
{
	struct kws_job_attr attr = { .done = note_error };
	struct request request = {};

	kws_job_init(&request.job, await_cancel, &attr);
	KUNIT_ASSERT_EQ(test, kws_submit(NULL, &request.job), 0);
	KUNIT_EXPECT_TRUE(test, rig_sleep_until(atomic_read(&request.inside)));
	KUNIT_EXPECT_EQ(test, kws_run(NULL, &request.job), -EBUSY);
	KUNIT_EXPECT_FALSE(test, kws_cancel_sync(&request.job));
	KUNIT_EXPECT_EQ(test, atomic_read(&request.inside), -ECANCELED);
}

static void look_from_interrupt(void *arg)
{
	atomic_add(!!kws_current_job(), arg);
}

static int look_from_chunk(struct kws_ctx *ctx, u64 begin, u64 end, void *arg)
{
	usleep_range(20, 40);
	return kws_current_job() == arg ? 0 : -ESRCH;
}

static void look_around(struct kws_ctx *ctx, struct kws_job *job)
{
	struct request *request = container_of(job, struct request, job);

	rig_in_hardirq(look_from_interrupt, &request->inside);
	kws_fail(ctx, kws_for(NULL, 0, 100, look_from_chunk, job, NULL));
}

static void the_current_job_is_the_clients(struct kunit *test)
{
	struct request request = {};

	kws_job_init(&request.job, look_around, NULL);
	KUNIT_EXPECT_EQ(test, kws_run(NULL, &request.job), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&request.inside), 0);
	KUNIT_EXPECT_EQ(test, kws_for(NULL, 0, 100, look_from_chunk, NULL, NULL), 0);
	KUNIT_EXPECT_PTR_EQ(test, kws_current_job(), NULL);
}

static void an_idle_job_outlives_the_pool_that_ran_it(struct kunit *test)
{
	struct kws_queue_attr attr = { .pool = kws_pool_create("brief", NULL) };
	struct request *request;
	struct kws_queue *queue;
	struct tally tally = {};

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, attr.pool);
	request = new_request(&tally, put_request);
	kref_get(&request->references);
	queue = kws_queue_create("brief", &attr);
	KUNIT_EXPECT_EQ(test, PTR_ERR_OR_ZERO(queue) ?: kws_run(queue, &request->job), 0);
	kws_queue_destroy(queue);
	kws_pool_destroy(attr.pool);
	KUNIT_EXPECT_FALSE(test, kws_flush(&request->job));
	KUNIT_EXPECT_EQ(test, kws_submit(NULL, &request->job), 0);
	kws_module_drain();
	KUNIT_EXPECT_EQ(test, atomic_read(&tally.freed), 1);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_handler_can_free_its_job),
	KUNIT_CASE(references_balance_whatever_is_withdrawn),
	KUNIT_CASE(a_new_job_at_the_same_address_does_not_wait_for_the_old),
	KUNIT_CASE(a_run_can_loop_spawn_and_fail_after_its_job_is_gone),
	KUNIT_CASE(a_handler_can_be_cancelled_and_have_a_callback),
	KUNIT_CASE(the_current_job_is_the_clients),
	KUNIT_CASE(an_idle_job_outlives_the_pool_that_ran_it),
	{}
};

static struct kunit_suite suite = { .name = "kws_handler", .test_cases = cases };

kunit_test_suite(suite);
