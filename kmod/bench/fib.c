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

static __always_inline struct fib_task *fib_task_of(struct kws_task *task)
{
	return container_of(task, struct fib_task, task);
}

/* One inner call, whose children run @body. As in the twins, it goes on as fib(n - 2) itself. */
static __always_inline int fib_fork(struct kws_ctx *ctx, struct fib_task *call, kws_fn body)
{
	struct fib_task child = { .value = call->value - 1 };
	int err;

	call->value -= 2;
	kws_fork(ctx, &child.task, body);
	err = kws_call(ctx, &call->task, body);
	err = kws_join(ctx, &child.task, body) ?: err;
	call->value += child.value;
	return err;
}

static __always_inline bool fib_stopped(const struct fib_task *call)
{
	return unlikely(call->value >= FIB_LARGE) && bench_poll();
}

/* As in the README. Being declared inline, it is the compiler that unrolls the recursion. */
static inline bench_hot int fib_plain(struct kws_ctx *ctx, struct kws_task *task)
{
	struct fib_task *call = fib_task_of(task);

	if (call->value < 2)
		return 0;
	return fib_stopped(call) ? -ECANCELED : fib_fork(ctx, call, fib_plain);
}

/* The same forks, joins and checks, with the base case and every second level inlined by hand. */
static int fib_two_levels(struct kws_ctx *ctx, struct fib_task *call);

static __always_inline int fib_even(struct kws_ctx *ctx, struct kws_task *task)
{
	return fib_task_of(task)->value < 2 ? 0 : fib_two_levels(ctx, fib_task_of(task));
}

static __always_inline int fib_odd(struct kws_ctx *ctx, struct kws_task *task)
{
	return fib_task_of(task)->value < 2 ? 0 : fib_fork(ctx, fib_task_of(task), fib_even);
}

static noinline bench_hot int fib_two_levels(struct kws_ctx *ctx, struct fib_task *call)
{
	return fib_stopped(call) ? -ECANCELED : fib_fork(ctx, call, fib_odd);
}

/* Tasks on the stack pass through no allocator, so they are counted here. */
static int fib_counted(struct kws_ctx *ctx, struct kws_task *task)
{
	struct fib_task *call = fib_task_of(task);
	int err;

	if (call->value < 2)
		return 0;
	node_count(1);
	err = fib_stopped(call) ? -ECANCELED : fib_fork(ctx, call, fib_counted);
	node_count(-1);
	return err;
}

struct fib_job {
	struct kws_job job;
	kws_fn body;
};

static int fib_root(struct kws_ctx *ctx, struct kws_task *task)
{
	struct fib_task root = { .value = bench.params.n };
	int err = kws_call(ctx, &root.task, container_of(task, struct fib_job, job.task)->body);

	bench.round->result = root.value;
	return err;
}

static int fib_run(kws_fn body)
{
	struct fib_job job = { .body = bench.count_space ? fib_counted : body };

	kws_job_init(&job.job, fib_root, NULL);
	return bench_run_job(&job.job);
}

static int fib_kws(void)
{
	return fib_run(fib_even);
}

static int fib_kws_plain(void)
{
	return fib_run(fib_plain);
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
	{ "kws-plain", BENCH_KWS, fib_kws_plain, sizeof(struct fib_task) },
	{ "kws-frames", BENCH_KWS, tree_frames, sizeof(struct tree_frame) },
	{ "wq-unbound", BENCH_WQ_UNBOUND, fib_wq, sizeof(struct tree_work) },
	{ "wq-local", BENCH_WQ_LOCAL, fib_wq, sizeof(struct tree_work) },
	{ "wq-rr", BENCH_WQ_RR, fib_wq, sizeof(struct tree_work) },
	{ BENCH_SCOPE(1, "wq-cpu"), BENCH_WQ_CPU, fib_wq, sizeof(struct tree_work) },
	{ BENCH_SCOPE(2, "wq-cache"), BENCH_WQ_CACHE, fib_wq, sizeof(struct tree_work) },
	{ BENCH_SCOPE(3, "wq-cache_shard"), BENCH_WQ_SHARD, fib_wq, sizeof(struct tree_work) },
};

const struct bench_workload bench_fib = {
	.name = "fib",
	.setup = fib_setup,
	.engines = fib_engines,
};
