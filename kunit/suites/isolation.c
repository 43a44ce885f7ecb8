// SPDX-License-Identifier: GPL-2.0
/* A client that keeps every CPU busy does not keep other queues' jobs from starting. */
#include "client_test.h"

/*
 * Items take 100 us. Where a shape needs no memory for each there are more of them, which costs
 * nothing: the client is stopped once its neighbour has run.
 */
static const struct client_param busy[] = {
	{ "for", 80000 },
	{ "loop", 80000 },
	{ "reduce", 80000 },
	{ "tree", 80000 },
	{ "long", 400000 },
	{ "worklist", 80000 },
	{ "nested-for", 80000 },
	{ "nested-tree", 80000 },
	{ "nested-worklist", 80000 },
	{ "for-from-other-pool", 80000 },
	{ "for-on-other-pool", 80000 },
	{ "twin-long", 80000 },

	{ "flood", 50000 },
	{ "stream", 50000 },
	{ "spawns", 80000 },
	{ "frames", 80000 },
	{ "twin-flood", 50000 },

	{ "resubmit", 400000 },
	{ "twin-resubmit", 400000 },
};

KUNIT_ARRAY_PARAM_DESC(busy, busy, shape);

/* Wait until @client has used this much CPU time. */
static void let_it_work(struct kunit *test, struct client *client, unsigned int ms)
{
	unsigned int items = ms * USEC_PER_MSEC / client->item_us;

	KUNIT_ASSERT_TRUE(test, rig_poll(atomic_read(&client->done) >= items, msleep(20)));
}

static struct client *start_busy(struct kunit *test, const char *shape, unsigned int total)
{
	struct client *client = rig_alloc(test, sizeof(*client));

	client->shape = client_shape(shape);
	client->item = client_spin;
	client->total = RIG_CHECKED ? total / 5 : total;
	client->item_us = RIG_CHECKED ? 1000 : 100;
	client_test_prepare(test, client);
	client_test_init(test, client);
	KUNIT_ASSERT_EQ(test, client_start(client, 0), 0);
	let_it_work(test, client, 60);
	return client;
}

static void expect_neighbour_runs(struct kunit *test, struct client *client)
{
	int passed = client_neighbour_wait(client);

	KUNIT_EXPECT_GE(test, passed, 0);
	KUNIT_EXPECT_LT(test, passed, (int)client->total / 10);
	/* Otherwise the neighbour had the pool to itself. */
	KUNIT_EXPECT_LT(test, atomic_read(&client->begun), client->total);
	KUNIT_EXPECT_EQ(test, atomic_read(&client->error), 0);
	client_test_few_threads(test, client);
}

static void a_neighbour_runs_beside(struct kunit *test)
{
	const struct client_param *param = test->param_value;

	expect_neighbour_runs(test, start_busy(test, param->shape, param->total));
}

/* A thread for each slice would have given every job one by now. */
static void long_jobs_get_few_threads_which_then_end(struct kunit *test)
{
	struct client *client = start_busy(test, "long", 400000);

	let_it_work(test, client, 1000);
	expect_neighbour_runs(test, client);
	client_stop(client);
	KUNIT_EXPECT_TRUE(test, rig_poll(!client_test_spares(test), msleep(20)));
}

#define LONG_QUEUES 32

static void release_long_jobs(void *jobs)
{
	int i;

	for (i = 0; i < LONG_QUEUES; i++)
		rig_release((struct rig_job *)jobs + i);
}

/* Each of those jobs needs a new thread, which gets slower to make with each that runs. */
static void pass_long_jobs(struct kunit *test, bool had_last_turn)
{
	struct rig_job *jobs = rig_jobs(test, LONG_QUEUES + 1), *neighbour = &jobs[LONG_QUEUES];
	struct kws_queue_attr attr = { .pool = rig_pool(test, 1, 0) };
	atomic_t *clock = rig_alloc(test, sizeof(*clock));
	struct kws_queue *queues[LONG_QUEUES + 1];
	int before, err = 0, i;

	for (i = 0; i <= LONG_QUEUES; i++) {
		queues[i] = rig_queue(test, &attr);
		jobs[i].clock = clock;
		jobs[i].hold = i < LONG_QUEUES ? RIG_SPIN : RIG_PASS;
	}
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, release_long_jobs, jobs), 0);
	if (had_last_turn)
		KUNIT_ASSERT_EQ(test, rig_on_worker(queues[LONG_QUEUES], &neighbour->job), 0);
	/* The pool's worker finds them all at once. */
	rig_pin(0);
	preempt_disable();
	for (i = 0; i <= LONG_QUEUES; i++)
		err = err ?: kws_submit(queues[i], &jobs[i].job);
	before = atomic_read(clock);
	preempt_enable();
	KUNIT_ASSERT_EQ(test, err, 0);
	/* Pairs with the increment in rig_job_body(), which follows the stamp. */
	KUNIT_ASSERT_TRUE(test, rig_sleep_until(atomic_read_acquire(&neighbour->started) >
						had_last_turn));
	KUNIT_EXPECT_LE(test, neighbour->stamp - before, LONG_QUEUES / 4);
}

static void a_new_neighbour_passes_many_long_jobs(struct kunit *test)
{
	pass_long_jobs(test, false);
}

static void the_last_queue_to_run_passes_many_long_jobs(struct kunit *test)
{
	pass_long_jobs(test, true);
}

#define RELAY_MS	20
#define RELAY_TRIALS	20

/* A long job that submits itself again. */
struct relay {
	struct kws_job job;
	struct kws_queue *queue;
	atomic_t *clock;
};

static int relay_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct relay *relay = container_of(task, struct relay, job.task);
	unsigned long end = jiffies + msecs_to_jiffies(RELAY_MS);

	atomic_inc(relay->clock);
	while (time_before(jiffies, end))
		cond_resched();
	kws_submit(relay->queue, &relay->job);
	return 0;
}

/* Those jobs keep arriving after the neighbours', and one neighbour's after the other's. */
static void neighbours_pass_long_jobs_that_come_back(struct kunit *test)
{
	struct relay *relays = rig_alloc(test, LONG_QUEUES * sizeof(*relays));
	struct kws_queue_attr attr = { .pool = rig_pool(test, 2, 0) };
	struct kws_queue *queues[] = { rig_queue(test, &attr), rig_queue(test, &attr) };
	atomic_t *clock = rig_alloc(test, sizeof(*clock));
	struct rig_job *jobs = rig_jobs(test, 2);
	int passed = 0, before, i;

	for (i = 0; i < LONG_QUEUES; i++) {
		relays[i] = (struct relay) { .queue = rig_queue(test, &attr), .clock = clock };
		kws_job_init(&relays[i].job, relay_body, NULL);
	}
	for (i = 0; i < LONG_QUEUES; i++)
		KUNIT_EXPECT_EQ(test, kws_submit(relays[i].queue, &relays[i].job), 0);
	KUNIT_EXPECT_TRUE(test, rig_poll(atomic_read(clock) > 2 * LONG_QUEUES, msleep(20)));
	jobs[0].clock = clock;
	for (i = 0; i < RELAY_TRIALS; i++) {
		preempt_disable();
		kws_submit(queues[0], &jobs[0].job);
		before = atomic_read(clock);
		preempt_enable();
		do {
			kws_submit(queues[1], &jobs[1].job);
			usleep_range(1000, 2000);
		} while (kws_pending(&jobs[0].job));
		kws_wait(&jobs[0].job);
		passed += jobs[0].stamp - before;
	}
	for (i = 0; i < LONG_QUEUES; i++)
		kws_cancel_sync(&relays[i].job);
	pr_info("%d long jobs passed %d short ones\n", passed, RELAY_TRIALS);
	/* Waiting its turn, it is passed by all. Some start while its thread waits for a CPU. */
	KUNIT_EXPECT_LE(test, passed, RELAY_TRIALS * LONG_QUEUES / 2);
}

#define SEED_US 500

/* A job that sleeps, and keeps @count spawns waiting for a thread until it is cancelled. */
struct sower {
	struct kws_job job;
	unsigned int count;
	atomic_t runs;
	struct seed {
		struct kws_task task;
		struct sower *sower;
		atomic_t sown;
	} seeds[64];
};

static int seed_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct seed *seed = container_of(task, struct seed, task);

	udelay(SEED_US);
	atomic_inc(&seed->sower->runs);
	/* Pairs with the exchange in sower_body(), which then reuses the task. */
	atomic_set_release(&seed->sown, 0);
	return 0;
}

static int sower_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct sower *sower = container_of(task, struct sower, job.task);
	struct seed *seed;
	int err = 0;

	while (!err) {
		for (seed = sower->seeds; !err && seed < sower->seeds + sower->count; seed++) {
			if (atomic_xchg(&seed->sown, 1))
				continue;
			seed->sower = sower;
			err = kws_spawn(ctx, &seed->task, seed_body);
		}
		usleep_range(2000, 3000);
		err = err ?: kws_error(ctx);
	}
	return err;
}

/* Thieves try the primary first, and it never runs out. */
static void a_sleepers_spawns_pass_those_of_another(struct kunit *test)
{
	struct sower *greedy = rig_alloc(test, sizeof(*greedy));
	struct sower *modest = rig_alloc(test, sizeof(*modest));
	struct kws_queue_attr attr = { .pool = rig_pool(test, 1, 0) };
	struct kws_queue *queues[] = { rig_queue(test, &attr), rig_queue(test, &attr) };

	greedy->count = ARRAY_SIZE(greedy->seeds);
	modest->count = 1;
	kws_job_init(&greedy->job, sower_body, NULL);
	kws_job_init(&modest->job, sower_body, NULL);
	KUNIT_EXPECT_EQ(test, kws_submit(queues[0], &greedy->job), 0);
	KUNIT_EXPECT_TRUE(test, rig_sleep_until(atomic_read(&greedy->runs)));
	KUNIT_EXPECT_EQ(test, kws_submit(queues[1], &modest->job), 0);
	KUNIT_EXPECT_TRUE(test, rig_sleep_until(atomic_read(&modest->runs) >= 20));
	kws_cancel_sync(&greedy->job);
	kws_cancel_sync(&modest->job);
}

/* Two floods of equal jobs, of which one has high priority. */
static void high_priority_is_a_larger_share(struct kunit *test)
{
	struct client *high = start_busy(test, "resubmit", 400000);
	struct client *low = rig_alloc(test, sizeof(*low));
	int before;

	*low = (struct client) {
		.shape = client_shape("flood"),
		.item = client_spin,
		.total = 50 * USEC_PER_MSEC / high->item_us,
		.item_us = high->item_us,
		.pool = high->pool,
	};
	client_test_init(test, low);
	before = atomic_read(&high->begun);
	KUNIT_ASSERT_EQ(test, client_start(low, 0), 0);
	rig_poll(atomic_read(&low->done) == low->total ||
		 atomic_read(&high->begun) - before > high->total / 10, msleep(20));
	KUNIT_EXPECT_EQ(test, atomic_read(&low->done), low->total);
	KUNIT_EXPECT_GT(test, atomic_read(&high->begun) - before, low->total);
	/* If the flood is starved, it cannot be destroyed until this stops. */
	client_stop(high);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(a_neighbour_runs_beside, busy_gen_params),
	KUNIT_CASE(long_jobs_get_few_threads_which_then_end),
	KUNIT_CASE(a_new_neighbour_passes_many_long_jobs),
	KUNIT_CASE(the_last_queue_to_run_passes_many_long_jobs),
	KUNIT_CASE(neighbours_pass_long_jobs_that_come_back),
	KUNIT_CASE(a_sleepers_spawns_pass_those_of_another),
	KUNIT_CASE(high_priority_is_a_larger_share),
	{}
};

static struct kunit_suite suite = { .name = "kws_isolation", .test_cases = cases };

kunit_test_suite(suite);
