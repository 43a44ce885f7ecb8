// SPDX-License-Identifier: GPL-2.0
/* kws_for() and kws_reduce(): a job that is one walk, and that the caller waits for. */
#include <linux/container_of.h>
#include <linux/export.h>

#include "algo.h"

/* Constant while the job runs. */
struct kws_for_job {
	struct kws_job job;
	struct kws_range range;
	struct kws_walker by;
};

static int kws_walk_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct kws_for_job *loop = container_of(task, struct kws_for_job, job.task);

	return kws_walk(ctx, &loop->range, &loop->by);
}

static int run_range(struct kws_queue *queue, struct kws_for_job *loop, u64 begin, u64 end,
		     const struct kws_for_attr *attr, struct lock_class_key *key)
{
	const void *fn = loop->by.ops ? (void *)loop->by.ops->fold : loop->by.fn;
	struct kws_job_attr job_attr = { .near = attr->near };

	if (!kws_range_valid(begin, end, attr))
		return -EINVAL;
	if (begin == end)
		return 0;
	kws_range_init(&loop->range, queue, begin, end, attr);
	__kws_job_init(&loop->job, kws_walk_body, fn, &job_attr, NULL, "(kws_for)", key);
	return kws_run(queue, &loop->job);
}

/* See kws_for(). */
int __kws_for(struct kws_queue *queue, u64 begin, u64 end, kws_for_fn fn, void *arg,
	      const struct kws_for_attr *attr, struct lock_class_key *key)
{
	struct kws_for_job loop = { .by = { .fn = fn, .arg = arg } };

	if (!fn)
		return -EINVAL;
	return run_range(queue, &loop, begin, end, kws_for_attr_or_default(attr), key);
}
EXPORT_SYMBOL_GPL(__kws_for);

/* See kws_reduce(). */
int __kws_reduce(struct kws_queue *queue, u64 begin, u64 end, const struct kws_reduce_ops *ops,
		 void *result, void *arg, const struct kws_for_attr *attr,
		 struct lock_class_key *key)
{
	struct kws_for_job loop = { .by = { .ops = ops, .result = result, .arg = arg } };

	if (!ops || !ops->fold || !ops->combine || !ops->size || ops->size > KWS_REDUCE_MAX_SIZE ||
	    !result)
		return -EINVAL;
	return run_range(queue, &loop, begin, end, kws_for_attr_or_default(attr), key);
}
EXPORT_SYMBOL_GPL(__kws_reduce);
