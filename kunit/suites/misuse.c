// SPDX-License-Identifier: GPL-2.0
/* Missing and misordered joins fail their job on a production kernel, and harm no other. */
#include "../common/fib.h"
#include "rig.h"

#define CHILDREN 300

struct child {
	struct kws_task task;
	struct botch *botch;
};

struct botch {
	struct kws_job job;
	int (*mistake)(struct kws_ctx *ctx, struct botch *botch);
	struct kws_queue *queue;
	int count;
	bool stolen;		/* the forker waits for a thief */
	atomic_t forked, begun, ended;
	struct child children[CHILDREN];
	struct kws_frame frames[2];
};

static int child_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct botch *botch = container_of(task, struct child, task)->botch;

	atomic_inc(&botch->begun);
	if (botch->stolen)
		msleep(20);
	atomic_inc(&botch->ended);
	return 0;
}

static int fork_all(struct kws_ctx *ctx, struct botch *botch)
{
	int i;

	for (i = 0; i < botch->count; i++) {
		botch->children[i].botch = botch;
		kws_fork(ctx, &botch->children[i].task, child_body);
	}
	atomic_inc(&botch->forked);
	return !botch->stolen || rig_sleep_until(atomic_read(&botch->begun)) ? 0 : -ETIME;
}

static int join_oldest_first(struct kws_ctx *ctx, struct botch *botch)
{
	int err = fork_all(ctx, botch), i;

	for (i = 0; i < botch->count; i++)
		err = kws_join(ctx, &botch->children[i].task, child_body) ?: err;
	return err;
}

static int swap_the_newest(struct kws_ctx *ctx, struct botch *botch)
{
	int err = fork_all(ctx, botch), i;

	for (i = botch->count - 1; i >= 0; i--)
		err = kws_join(ctx, &botch->children[i < botch->count - 2 ? i : i ^ 1].task,
			       child_body) ?: err;
	return err;
}

static int forgetful_body(struct kws_ctx *ctx, struct kws_task *task)
{
	return fork_all(ctx, container_of(task, struct child, task)->botch);
}

static int forget_in_a_call(struct kws_ctx *ctx, struct botch *botch)
{
	struct child left = { .botch = botch }, right = { .botch = botch };
	int err;

	kws_fork(ctx, &left.task, child_body);
	err = kws_call(ctx, &right.task, forgetful_body);
	return kws_join(ctx, &left.task, child_body) ?: err;
}

static int forget_in_a_spawn(struct kws_ctx *ctx, struct botch *botch)
{
	botch->children[CHILDREN - 1].botch = botch;
	return kws_spawn(ctx, &botch->children[CHILDREN - 1].task, forgetful_body);
}

static int forget_in_a_fork(struct kws_ctx *ctx, struct botch *botch)
{
	struct child child = { .botch = botch };

	kws_fork(ctx, &child.task, forgetful_body);
	rig_sleep_until(atomic_read(&botch->forked));
	return kws_join(ctx, &child.task, forgetful_body);
}

static int fork_again_and_nest(struct kws_ctx *ctx, struct botch *botch)
{
	int err = fork_all(ctx, botch), i = botch->count;
	atomic_t chunks = ATOMIC_INIT(0);

	kws_fork(ctx, &botch->children[i - 1].task, child_body);
	err = kws_for(botch->queue, 0, 1, rig_count_chunk, &chunks, NULL) ?: err;
	while (i--)
		err = kws_join(ctx, &botch->children[i].task, child_body) ?: err;
	return err;
}

static int join_twice(struct kws_ctx *ctx, struct botch *botch)
{
	return join_oldest_first(ctx, botch) ?: kws_join(ctx, &botch->children[0].task, child_body);
}

static struct kws_frame *leaf_step(struct kws_ctx *ctx, struct kws_frame *frame)
{
	return KWS_FRAME_DONE;
}

static struct kws_frame *hasty_step(struct kws_ctx *ctx, struct kws_frame *frame)
{
	struct botch *botch = container_of(frame, struct botch, frames[0]);

	return botch->count-- > 0 ? kws_frame_init(&botch->frames[1], leaf_step) : KWS_FRAME_DONE;
}

static int end_a_frame_early(struct kws_ctx *ctx, struct botch *botch)
{
	return kws_spawn_frame(ctx, kws_frame_init(&botch->frames[0], hasty_step));
}

static const struct mistake {
	const char *name;
	int (*make)(struct kws_ctx *ctx, struct botch *botch);
	int count;
	bool stolen;
} mistakes[] = {
	{ "a missing join", fork_all, 1 },
	{ "a missing join, stolen", fork_all, 1, true },
	{ "missing joins past a full deque", fork_all, CHILDREN },
	{ "a join missing in a call", forget_in_a_call, 1 },
	{ "a join missing in a call, stolen", forget_in_a_call, 3, true },
	{ "a join missing in a spawn", forget_in_a_spawn, 2 },
	{ "a join missing in a stolen fork", forget_in_a_fork, 2, true },
	{ "two joins swapped", join_oldest_first, 2 },
	{ "two joins swapped, above many forks", swap_the_newest, 20 },
	{ "joins oldest first", join_oldest_first, 20 },
	{ "joins oldest first, stolen", join_oldest_first, 100, true },
	{ "a task forked again before its join", fork_again_and_nest, 5 },
	{ "a join too many", join_twice, 1 },
	{ "a frame that does not join", end_a_frame_early, 1 },
};

KUNIT_ARRAY_PARAM_DESC(mistake, mistakes, name);

static int botch_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct botch *botch = container_of(task, struct botch, job.task);

	return botch->mistake(ctx, botch);
}

static void the_job_fails_and_the_pool_goes_on(struct kunit *test)
{
	const struct mistake *mistake = test->param_value;
	struct botch *botch = rig_alloc(test, sizeof(*botch));
	struct kws_queue *queue;
	u64 result;

	if (IS_ENABLED(CONFIG_DEBUG_ATOMIC_SLEEP))
		kunit_skip(test, "this kernel warns, which the suite fault_misuse tests");
	queue = rig_private(test, 1, mistake->stolen ? 0 : -1);
	botch->queue = queue;
	botch->mistake = mistake->make;
	botch->count = mistake->count;
	botch->stolen = mistake->stolen;
	kws_job_init(&botch->job, botch_body, NULL);
	KUNIT_EXPECT_EQ(test, rig_on_worker(queue, &botch->job), -EPROTO);
	KUNIT_EXPECT_EQ(test, atomic_read(&botch->ended), atomic_read(&botch->begun));
	/* Nothing of it is left for anyone to run. */
	memset(botch, 0x5a, sizeof(*botch));
	KUNIT_EXPECT_EQ(test, rig_fib(queue, 15, false, &result), 0);
	KUNIT_EXPECT_EQ(test, result, 610);
	KUNIT_EXPECT_PTR_EQ(test, memchr_inv(botch, 0x5a, sizeof(*botch)), NULL);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(the_job_fails_and_the_pool_goes_on, mistake_gen_params),
	{}
};

static struct kunit_suite suite = { .name = "kws_misuse", .test_cases = cases };

kunit_test_suite(suite);
