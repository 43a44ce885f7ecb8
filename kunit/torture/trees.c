// SPDX-License-Identifier: GPL-2.0
/* Acts with trees of tasks: forks, spawns, nested runs and frames. */
#include <linux/mm.h>

#include "../common/fib.h"
#include "../common/program.h"
#include "torture.h"

/* Return: Fibonacci's number @n + 1, which is one more than the forks that number @n takes. */
static u64 fib_after(unsigned int n)
{
	u64 low = 0, high = 1;

	while (n--) {
		high += low;
		low = high - low;
	}
	return high;
}

/* A task that is lost, or that two threads run at once, spoils the sum. */
void act_fib(struct actor *actor)
{
	unsigned int n = 2 + roll(actor, IS_ENABLED(CONFIG_KASAN) ? 16 : 22);
	u64 result = 0;

	torture_check(!rig_fib(actor->queue, n, roll(actor, 2), &result));
	torture_check(result == fib_after(n - 1));
	actor->tasks += fib_after(n);
}

static void cancel_job(void *job)
{
	kws_cancel(job);
}

void act_program(struct actor *actor)
{
	struct program *program = kvzalloc(sizeof(*program), GFP_KERNEL | __GFP_NOWARN);
	u32 seed = roll(actor, U32_MAX);
	const char *problem;
	struct kws_job *job;

	if (!program)
		return;
	program->queue = actor->queue;
	program->awaited = actor->awaited;
	job = program_compose(program, seed);
	if (roll(actor, 2)) {
		torture_check(kws_run(actor->queue, job) != -EBUSY);
	} else {
		torture_check(!kws_submit_wait(actor->queue, job));
		udelay(roll(actor, 1000));
		if (program->fate == CANCEL)
			torture_in_some_context(actor, cancel_job, job);
	}
	problem = program_judge(program);
	if (problem) {
		torture_fail("program %u: %s", seed, problem);
		return;
	}
	actor->tasks += program->tasks;
	kvfree(program);
}

/* A complete binary tree: node i has the children 2i + 1 and 2i + 2. */
struct frame_tree {
	struct kws_job job;
	unsigned int count, doomed;
	struct tree_frame {
		struct kws_frame frame;
		struct frame_tree *tree;
		unsigned int steps, size;
	} nodes[];
};

static struct kws_frame *tree_step(struct kws_ctx *ctx, struct kws_frame *frame)
{
	struct tree_frame *node = container_of(frame, struct tree_frame, frame);
	struct frame_tree *tree = node->tree;
	unsigned int index = node - tree->nodes, step = node->steps++;
	struct tree_frame *children = node + index + 1;

	torture_linger(4 * index + step);
	if (index == tree->doomed)
		kws_fail(ctx, -EILSEQ);
	if (2 * index + 2 >= tree->count) {
		node->size++;
		return KWS_FRAME_DONE;
	}
	if (step < 2) {
		children[step].tree = tree;
		return kws_frame_init(&children[step].frame, tree_step);
	}
	if (step == 2)
		return KWS_FRAME_JOIN;
	node->size += 1 + children[0].size + children[1].size;
	return KWS_FRAME_DONE;
}

static int tree_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct frame_tree *tree = container_of(task, struct frame_tree, job.task);

	tree->nodes->tree = tree;
	return kws_spawn_frame(ctx, kws_frame_init(&tree->nodes->frame, tree_step));
}

void act_frames(struct actor *actor)
{
	unsigned int count = 2 * roll(actor, 500) + 1;
	struct frame_tree *tree;

	tree = kvzalloc(struct_size(tree, nodes, count), GFP_KERNEL | __GFP_NOWARN);
	if (!tree)
		return;
	tree->count = count;
	tree->doomed = roll(actor, 4 * count);
	kws_job_init(&tree->job, tree_body, NULL);
	torture_check(kws_run(actor->queue, &tree->job) == (tree->doomed < count ? -EILSEQ : 0));
	/* Steps are taken even after a failure. */
	torture_check(tree->nodes->size == count);
	actor->tasks += count;
	kvfree(tree);
}
