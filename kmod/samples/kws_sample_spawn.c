// SPDX-License-Identifier: GPL-2.0
/* Visit a tree whose nodes are found on the way. Nothing joins: the job ends with the last. */
#include <linux/module.h>
#include <linux/slab.h>
#include <kws.h>

#define NODES 2000

struct visit {
	struct kws_task task;
	unsigned int node;	/* its children are 2 * node and 2 * node + 1 */
};

static atomic_t sum;

static int visit_node(struct kws_ctx *ctx, struct kws_task *task);

static int spawn_visit(struct kws_ctx *ctx, unsigned int node)
{
	struct visit *visit;
	int err;

	if (node > NODES)
		return 0;
	visit = kmalloc(sizeof(*visit), GFP_KERNEL);
	if (!visit)
		return -ENOMEM;
	visit->node = node;
	err = kws_spawn(ctx, &visit->task, visit_node);
	if (err)
		kfree(visit);
	return err;
}

/* Called even if the job has failed, so that it can free its task. */
static int visit_node(struct kws_ctx *ctx, struct kws_task *task)
{
	struct visit *visit = container_of(task, struct visit, task);
	unsigned int node = visit->node;

	kfree(visit);
	if (kws_error(ctx))
		return 0;
	atomic_add(node, &sum);
	return spawn_visit(ctx, 2 * node) ?: spawn_visit(ctx, 2 * node + 1);
}

static int root(struct kws_ctx *ctx, struct kws_task *task)
{
	return spawn_visit(ctx, 1);
}

static int __init sample_init(void)
{
	struct kws_job job;

	kws_job_init(&job, root, NULL);
	return kws_run(NULL, &job) ?: atomic_read(&sum) == NODES * (NODES + 1) / 2 ? 0 : -EBADMSG;
}
module_init(sample_init);

static void __exit sample_exit(void)
{
}
module_exit(sample_exit);

MODULE_DESCRIPTION("kws sample: spawned tasks");
MODULE_LICENSE("GPL");
