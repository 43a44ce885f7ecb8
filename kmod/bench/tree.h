/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Engines that add up a tree, with one fork for each node and a join in each
 * parent. This is a template, since an indirect call would cost more than a
 * node's work. Before including it, a workload includes a header that defines:
 *
 * struct tree		a node, and how far it has got through its children
 * tree_root(n)		the root of a tree of that size
 * tree_next(t, child)	makes t's next child, of under TREE_HOLDS; or returns false
 * tree_value(t)	what t itself adds, once it has no next child
 * tree_is_large(t)	is there enough below t to be worth a bench_poll()?
 */
#ifndef KWS_BENCH_TREE_H
#define KWS_BENCH_TREE_H

#include "bench.h"
#include "node.h"

static noinline u64 tree_sum(struct tree *tree)
{
	struct tree child;
	u64 sum = 0;

	if (unlikely(tree_is_large(tree)) && bench_poll())
		return 0;
	while (tree_next(tree, &child))
		sum += tree_sum(&child);
	return sum + tree_value(tree);
}

static int tree_serial(void)
{
	struct tree root = tree_root(bench.params.n);

	bench_start();
	bench.round->result = tree_sum(&root);
	bench_stop();
	return 0;
}

/* Child stealing. An array of children in each stack frame would overrun the budget. */
struct tree_task {
	struct kws_task task;
	struct tree_task *older;
	struct tree tree;
	u64 sum;
};

static int tree_task_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct tree_task *node = container_of(task, struct tree_task, task);
	struct tree_task *child, *newest = NULL;
	struct tree next;
	int err = 0;

	while (tree_next(&node->tree, &next) && (child = node_alloc())) {
		child->tree = next;
		child->sum = 0;
		child->older = newest;
		newest = child;
		kws_fork(ctx, &child->task, tree_task_body);
	}
	node->sum = tree_value(&node->tree);
	while ((child = newest)) {
		err = kws_join(ctx, &child->task, tree_task_body) ?: err;
		node->sum += child->sum;
		newest = child->older;
		node_free(child);
	}
	return err;
}

static int tree_task_root(struct kws_ctx *ctx, struct kws_task *task)
{
	struct tree_task root = { .tree = tree_root(bench.params.n) };
	int err = kws_call(ctx, &root.task, tree_task_body);

	bench.round->result = root.sum;
	return err;
}

static int tree_kws(void)
{
	struct kws_job job;

	kws_job_init(&job, tree_task_root, NULL);
	return bench_run_job(&job);
}

/* Continuation stealing. */
struct tree_frame {
	struct kws_frame frame;
	struct tree_frame *parent;
	atomic64_t sum;		/* of finished children; the join orders it */
	struct tree tree;
	bool must_join;
};

static struct kws_frame *tree_step(struct kws_ctx *ctx, struct kws_frame *frame);

static struct kws_frame *tree_frame_init(struct tree_frame *node, struct tree_frame *parent,
					 struct tree tree)
{
	node->parent = parent;
	atomic64_set(&node->sum, 0);
	node->tree = tree;
	node->must_join = false;
	return kws_frame_init(&node->frame, tree_step);
}

static struct kws_frame *tree_step(struct kws_ctx *ctx, struct kws_frame *frame)
{
	struct tree_frame *child, *node = container_of(frame, struct tree_frame, frame);
	struct tree next;
	u64 sum;

	child = tree_next(&node->tree, &next) ? node_alloc() : NULL;
	if (child) {
		node->must_join = true;
		return tree_frame_init(child, node, next);
	}
	if (node->must_join) {
		node->must_join = false;
		return KWS_FRAME_JOIN;
	}
	sum = atomic64_read(&node->sum) + tree_value(&node->tree);
	if (!node->parent)
		bench.round->result = sum;
	else if (sum)
		atomic64_add(sum, &node->parent->sum);
	node_free(node);
	return KWS_FRAME_DONE;
}

static int tree_frame_root(struct kws_ctx *ctx, struct kws_task *task)
{
	struct tree_frame *root = node_alloc();
	int err;

	if (!root)
		return -ENOMEM;
	err = kws_spawn_frame(ctx, tree_frame_init(root, NULL, tree_root(bench.params.n)));
	if (err)
		node_free(root);
	return err;
}

static int tree_frames(void)
{
	struct kws_job job;

	kws_job_init(&job, tree_frame_root, NULL);
	return bench_run_job(&job);
}

/*
 * The twin. A work item that waited for its children would hold a thread for
 * each unfinished node, and deadlock at max_active. So nothing waits: whoever
 * finishes last under a node carries its sum to the parent.
 *
 * The low bits of @join count holds and the rest add up values, so that a join
 * is one atomic operation. A node begins with every hold and lends one to each
 * child, so that a fork needs none.
 */
#define TREE_HOLD_BITS	8
#define TREE_HOLDS	((1 << TREE_HOLD_BITS) - 1)

struct tree_work {
	struct work_struct work;
	struct tree_work *parent;
	atomic64_t join;
	struct tree tree;
};

static DECLARE_COMPLETION(tree_done);

static void tree_work_body(struct work_struct *work);

static bool tree_work_fork(struct tree_work *parent, struct tree tree)
{
	struct tree_work *node = node_alloc();

	if (!node)
		return false;
	INIT_WORK(&node->work, tree_work_body);
	node->parent = parent;
	atomic64_set(&node->join, TREE_HOLDS);
	node->tree = tree;
	twin_queue(&node->work);
	return true;
}

static bench_hot void tree_work_body(struct work_struct *work)
{
	struct tree_work *parent, *node = container_of(work, struct tree_work, work);
	unsigned int holds = TREE_HOLDS;
	struct tree next;
	u64 join;

	while (tree_next(&node->tree, &next) && tree_work_fork(node, next))
		holds--;
	join = tree_value(&node->tree) << TREE_HOLD_BITS;
	if (holds != TREE_HOLDS)
		join = atomic64_add_return(join - holds, &node->join);

	while (!(join & TREE_HOLDS)) {
		parent = node->parent;
		node_free(node);
		if (!parent) {
			bench.round->result = join >> TREE_HOLD_BITS;
			complete(&tree_done);
			return;
		}
		node = parent;
		join = atomic64_add_return(join - 1, &node->join);
	}
}

static int tree_wq(void)
{
	bench_start();
	if (tree_work_fork(NULL, tree_root(bench.params.n)))
		twin_wait(&tree_done);
	bench_stop();
	flush_workqueue(bench.wq);
	return 0;
}

static const struct bench_engine tree_engines[BENCH_MAX_ENGINES] __maybe_unused = {
	{ "serial", BENCH_PLAIN, tree_serial },
	{ "kws", BENCH_KWS, tree_kws, sizeof(struct tree_task) },
	{ "kws-1", BENCH_KWS_SOLO, tree_kws, sizeof(struct tree_task) },
	{ "kws-frames", BENCH_KWS, tree_frames, sizeof(struct tree_frame) },
	{ "wq-unbound", BENCH_WQ_UNBOUND, tree_wq, sizeof(struct tree_work) },
	{ "wq-local", BENCH_WQ_LOCAL, tree_wq, sizeof(struct tree_work) },
	{ "wq-rr", BENCH_WQ_RR, tree_wq, sizeof(struct tree_work) },
};

#endif
