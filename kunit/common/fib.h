/* SPDX-License-Identifier: GPL-2.0 */
/* Fibonacci numbers by fork and join. For the suites and the torture test. */
#ifndef KWS_COMMON_FIB_H
#define KWS_COMMON_FIB_H

#include <kws.h>

struct fib {
	struct kws_task task;
	unsigned int n;
	u64 result;
};

struct fib_job {
	struct kws_job job;
	struct fib root;
};

static inline int fib_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct fib *fib = container_of(task, struct fib, task);
	struct fib a = { .n = fib->n - 1 }, b = { .n = fib->n - 2 };
	int err;

	fib->result = fib->n;
	if (fib->n < 2)
		return 0;
	kws_fork(ctx, &a.task, fib_body);
	err = kws_call(ctx, &b.task, fib_body);
	err = kws_join(ctx, &a.task, fib_body) ?: err;
	fib->result = a.result + b.result;
	return err;
}

static inline int fib_root(struct kws_ctx *ctx, struct kws_task *task)
{
	return fib_body(ctx, &container_of(task, struct fib_job, job.task)->root.task);
}

static inline int rig_fib(struct kws_queue *queue, unsigned int n, bool help, u64 *result)
{
	struct kws_job_attr attr = { .help = help };
	struct fib_job job = { .root.n = n };
	int err;

	kws_job_init(&job.job, fib_root, &attr);
	err = kws_run(queue, &job.job);
	*result = job.root.result;
	return err;
}

#endif
