// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>
#include <kws.h>

struct fib {
	struct kws_task task;
	int n;
};

/* Replaces n with the nth Fibonacci number. */
static inline int fib(struct kws_ctx *ctx, struct kws_task *task)
{
	struct fib *f = container_of(task, struct fib, task);
	struct fib half = { .n = f->n - 1 };
	int err;

	if (f->n < 2)
		return 0;
	f->n -= 2;
	kws_fork(ctx, &half.task, fib);		/* an idle CPU may take this half */
	err = kws_call(ctx, task, fib);
	err = kws_join(ctx, &half.task, fib) ?: err;	/* join even after an error */
	f->n += half.n;
	return err;
}

static int root(struct kws_ctx *ctx, struct kws_task *task)
{
	struct fib f = { .n = 20 };

	return kws_call(ctx, &f.task, fib) ?: f.n == 6765 ? 0 : -EBADMSG;
}

static int __init sample_init(void)
{
	struct kws_job job;

	kws_job_init(&job, root, NULL);
	return kws_run(NULL, &job);
}
module_init(sample_init);

static void __exit sample_exit(void)
{
}
module_exit(sample_exit);

MODULE_DESCRIPTION("kws sample: fork and join");
MODULE_LICENSE("GPL");
