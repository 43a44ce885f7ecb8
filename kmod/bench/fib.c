// SPDX-License-Identifier: GPL-2.0
/* fib: the doubly recursive Fibonacci function, with one fork for each inner call. */
#include "work/fib.h"
#include "tree.h"

/* Each call is a real one: the compiler may neither merge calls nor make a loop of one. */
static noinline u64 fib(unsigned int n)
{
	u64 a, b;

	if (n < 2)
		return n;
	if (unlikely(n >= FIB_LARGE) && bench_poll())
		return 0;
	a = fib(n - 1);
	b = fib(n - 2);
	OPTIMIZER_HIDE_VAR(b);
	return a + b;
}

static int fib_serial(void)
{
	bench_start();
	bench.round->result = fib(bench.params.n);
	bench_stop();
	return 0;
}

struct fib_task {
	struct kws_task task;
	u64 value;		/* n going in, fib(n) coming out */
};

static __always_inline int fib_fork(struct kws_ctx *ctx, struct fib_task *call, kws_fn self)
{
	struct fib_task a = { .value = call->value - 1 }, b = { .value = call->value - 2 };
	int err;

	kws_fork(ctx, &a.task, self);
	err = kws_call(ctx, &b.task, self);
	err = kws_join(ctx, &a.task, self) ?: err;
	call->value = a.value + b.value;
	return err;
}

static int fib_inner(struct kws_ctx *ctx, struct fib_task *call);

/*
 * The base case stands apart, as docs/api.md advises, so that an unstolen leaf
 * does not pay for a frame with two tasks in it. Every leaf is still forked.
 */
static inline int fib_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct fib_task *call = container_of(task, struct fib_task, task);

	return call->value < 2 ? 0 : fib_inner(ctx, call);
}

static noinline int fib_inner(struct kws_ctx *ctx, struct fib_task *call)
{
	if (unlikely(call->value >= FIB_LARGE) && bench_poll())
		return -ECANCELED;
	return fib_fork(ctx, call, fib_body);
}

/* Tasks on the stack pass through no allocator, so they are counted here. */
static int fib_counted_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct fib_task *call = container_of(task, struct fib_task, task);
	int err;

	if (call->value < 2)
		return 0;
	if (call->value >= FIB_LARGE && bench_poll())
		return -ECANCELED;
	node_count(2);
	err = fib_fork(ctx, call, fib_counted_body);
	node_count(-2);
	return err;
}

static int fib_root(struct kws_ctx *ctx, struct kws_task *task)
{
	struct fib_task root = { .value = bench.params.n };
	int err = kws_call(ctx, &root.task, bench.count_space ? fib_counted_body : fib_body);

	bench.round->result = root.value;
	return err;
}

static int fib_kws(void)
{
	struct kws_job job;

	kws_job_init(&job, fib_root, NULL);
	return bench_run_job(&job);
}

/* A workqueue goes breadth first, so most of the tree can be in memory at once. */
static int fib_wq(void)
{
	if (!bench_fits(fib_forks(bench.params.n) * L1_CACHE_ALIGN(sizeof(struct tree_work))))
		return -E2BIG;
	return tree_wq();
}

static int fib_setup(const struct bench_params *params)
{
	return params->n > BENCH_MAX_FIB ? -ERANGE : 0;
}

static const struct bench_engine fib_engines[BENCH_MAX_ENGINES] = {
	{ "serial", BENCH_PLAIN, fib_serial },
	{ "kws", BENCH_KWS, fib_kws, sizeof(struct fib_task) },
	{ "kws-1", BENCH_KWS_SOLO, fib_kws, sizeof(struct fib_task) },
	{ "kws-frames", BENCH_KWS, tree_frames, sizeof(struct tree_frame) },
	{ "wq-unbound", BENCH_WQ_UNBOUND, fib_wq, sizeof(struct tree_work) },
	{ "wq-local", BENCH_WQ_LOCAL, fib_wq, sizeof(struct tree_work) },
	{ "wq-rr", BENCH_WQ_RR, fib_wq, sizeof(struct tree_work) },
};

const struct bench_workload bench_fib = {
	.name = "fib",
	.setup = fib_setup,
	.engines = fib_engines,
};
