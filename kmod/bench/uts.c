// SPDX-License-Identifier: GPL-2.0
/*
 * uts: count the nodes of a tree too deep and too lopsided to divide in advance.
 * In every engine a node's task makes its children and counts them.
 */
#include <linux/percpu.h>
#include <linux/slab.h>

#include "bench.h"
#include "node.h"
#include "work/uts.h"

struct slot {
	struct uts_tally tally;
	struct stash stash;	/* a kws slot is private, so this needs no protection */
} ____cacheline_aligned;

/* The round's tallies: one for each kws slot, or for each CPU. */
static struct slot *slots __read_mostly;

static void report_slots(unsigned int count)
{
	while (count--) {
		uts_report(bench.round, &slots[count].tally);
		node_stash_drain(&slots[count].stash);
	}
	kvfree(slots);
}

static int uts_serial(void)
{
	const struct uts_tree *tree = &bench.params.tree;
	struct uts_node *path = bench_alloc_array(tree->depth + 1, sizeof(*path));
	struct uts_walk walk;
	int err = 0;

	if (!path)
		return -ENOMEM;
	bench_start();
	uts_walk_begin(&walk, tree, path);
	while (walk.length && !err)
		err = uts_walk_on(&walk) ? bench_poll() : -EOVERFLOW;
	bench_stop();
	uts_report(bench.round, &walk.tally);
	kvfree(path);
	return err;
}

/*
 * Make and count @parent's children, until one needs a task. It is counted off
 * @parent->children. Returns false if none is left.
 */
static __always_inline bool next_child(struct uts_node *parent, struct uts_node *child,
				       struct uts_tally *tally)
{
	while (parent->children) {
		uts_child(&bench.params.tree, parent, --parent->children, child);
		uts_count(tally, child);
		if (child->children || !bench.params.inner_only)
			return true;
	}
	return false;
}

static struct uts_node make_root(struct uts_tally *tally)
{
	struct uts_node root;

	uts_root(&bench.params.tree, &root);
	uts_count(tally, &root);
	return root;
}

static struct uts_tally *slot_tally(struct kws_ctx *ctx)
{
	return &slots[kws_slot(ctx)].tally;
}

static __always_inline struct stash *slot_stash(struct kws_ctx *ctx)
{
	return &slots[kws_slot(ctx)].stash;
}

static int run_job(kws_fn root)
{
	unsigned int count = kws_queue_slots(bench.queue), i;
	struct kws_job job;
	int err;

	slots = bench_alloc_array(count, sizeof(*slots));
	if (!slots)
		return -ENOMEM;
	for (i = 0; i < count; i++)
		node_stash_init(&slots[i].stash);
	kws_job_init(&job, root, NULL);
	err = bench_run_job(&job);
	report_slots(count);
	return err;
}

struct uts_task {
	struct kws_task task;
	struct uts_node node;
};

static int task_body(struct kws_ctx *ctx, struct kws_task *task);

static noinline int spawn_children(struct kws_ctx *ctx, struct uts_node *parent)
{
	struct uts_tally *tally = slot_tally(ctx);
	struct stash *stash = slot_stash(ctx);

	while (parent->children) {
		struct uts_task *child = node_alloc_from(stash);
		bool made;
		int err;

		if (!child)
			return -ENOMEM;
		made = next_child(parent, &child->node, tally);
		err = made ? kws_spawn(ctx, &child->task, task_body) : 0;
		if (unlikely(!made || err)) {
			node_free_to(stash, child);
			return err;
		}
	}
	return 0;
}

static bench_hot int task_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct uts_task *self = container_of(task, struct uts_task, task);
	int err = self->node.children ? spawn_children(ctx, &self->node) : 0;

	node_free_to(slot_stash(ctx), self);
	return err;
}

static int task_root(struct kws_ctx *ctx, struct kws_task *task)
{
	struct uts_node root = make_root(slot_tally(ctx));

	return spawn_children(ctx, &root);
}

static int uts_kws(void)
{
	return run_job(task_root);
}

struct uts_frame {
	struct kws_frame frame;
	struct uts_node node;
	bool must_join;
};

static struct kws_frame *frame_step(struct kws_ctx *ctx, struct kws_frame *frame)
{
	struct uts_frame *child, *self = container_of(frame, struct uts_frame, frame);
	struct uts_node next;

	if (next_child(&self->node, &next, slot_tally(ctx))) {
		child = node_alloc_from(slot_stash(ctx));
		if (child) {
			child->node = next;
			child->must_join = false;
			self->must_join = true;
			return kws_frame_init(&child->frame, frame_step);
		}
	}
	if (self->must_join) {
		self->must_join = false;
		return KWS_FRAME_JOIN;
	}
	node_free_to(slot_stash(ctx), self);
	return KWS_FRAME_DONE;
}

static int frame_root(struct kws_ctx *ctx, struct kws_task *task)
{
	struct uts_frame *root = node_alloc();
	int err;

	if (!root)
		return -ENOMEM;
	root->node = make_root(slot_tally(ctx));
	root->must_join = false;
	err = kws_spawn_frame(ctx, kws_frame_init(&root->frame, frame_step));
	if (err)
		node_free(root);
	return err;
}

static int uts_frames(void)
{
	return run_job(frame_root);
}

struct uts_work {
	struct work_struct work;
	struct uts_node node;
};

static void work_body(struct work_struct *work);

/* A work item has no slot, and may be preempted, so it adds to its CPU's tally at the end. */
static noinline void queue_children(struct uts_node *parent, struct uts_tally tally)
{
	struct uts_tally *total;
	struct uts_work *child;

	while (parent->children && (child = node_alloc())) {
		if (!next_child(parent, &child->node, &tally)) {
			node_free(child);
			break;
		}
		INIT_WORK(&child->work, work_body);
		twin_spawn(&child->work);
	}
	total = &slots[get_cpu()].tally;
	total->nodes += tally.nodes;
	total->leaves += tally.leaves;
	total->depth = max(total->depth, tally.depth);
	put_cpu();
}

static bench_hot void work_body(struct work_struct *work)
{
	struct uts_work *self = container_of(work, struct uts_work, work);

	if (self->node.children)
		queue_children(&self->node, (struct uts_tally){});
	node_free(self);
	twin_finished();
}

static int uts_wq(void)
{
	struct uts_tally tally = {};
	struct uts_node root;

	slots = bench_alloc_array(nr_cpu_ids, sizeof(*slots));
	if (!slots)
		return -ENOMEM;
	bench_start();
	root = make_root(&tally);
	queue_children(&root, tally);
	twin_drain();
	bench_stop();
	report_slots(nr_cpu_ids);
	return 0;
}

static int uts_setup(const struct bench_params *params)
{
	const struct uts_tree *tree = &params->tree;

	if (tree->b0 > BENCH_MAX_CHILDREN || tree->m > BENCH_MAX_CHILDREN || tree->q > 1U << 31 ||
	    tree->depth > BENCH_MAX_DEPTH)
		return -ERANGE;
	return 0;
}

static const struct bench_engine uts_engines[BENCH_MAX_ENGINES] = {
	{ "serial", BENCH_PLAIN, uts_serial },
	{ "kws", BENCH_KWS, uts_kws, sizeof(struct uts_task) },
	{ "kws-1", BENCH_KWS_SOLO, uts_kws, sizeof(struct uts_task) },
	{ "kws-frames", BENCH_KWS, uts_frames, sizeof(struct uts_frame) },
	{ "wq-unbound", BENCH_WQ_UNBOUND, uts_wq, sizeof(struct uts_work) },
	{ "wq-local", BENCH_WQ_LOCAL, uts_wq, sizeof(struct uts_work) },
	{ "wq-rr", BENCH_WQ_RR, uts_wq, sizeof(struct uts_work) },
};

const struct bench_workload bench_uts = {
	.name = "uts",
	.setup = uts_setup,
	.engines = uts_engines,
};
