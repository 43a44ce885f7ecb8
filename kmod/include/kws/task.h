/* SPDX-License-Identifier: GPL-2.0 */
/* What a body can do: fork, join, call, spawn, and look for errors. */
#ifndef KWS_TASK_H
#define KWS_TASK_H

#include <linux/preempt.h>
#include <linux/sched.h>

#include <kws/deque.h>
#include <kws/types.h>

/* Every body starts with at least this many bytes of stack. */
#define KWS_STACK_RESERVE (THREAD_SIZE / 8 * 3)
/*
 * Nested bodies whose frames add up to no more than this never get -EOVERFLOW.
 * Each nested kws_run() counts as a frame of THREAD_SIZE / 32 bytes. It moves to
 * another thread's stack if less than half of this is left.
 */
#define KWS_STACK_BUDGET (THREAD_SIZE / 8 * 3)

/* Private. Only the thread that runs under it writes it, apart from @alert and the deque's top. */
struct kws_ctx {
	struct kws_task *newest;	/* of the forks that thieves have not been offered */
	unsigned long alert;		/* @stack_limit, or raised: see sched/offer.c */
	unsigned long stack_limit;
	unsigned long tasks;
	struct kws_run *run;
	long credit;			/* its share of run->live */
	unsigned int slot;		/* or __KWS_NO_SLOT, until a body asks for it */
	unsigned int loop_slot;
#ifdef CONFIG_DEBUG_ATOMIC_SLEEP
	unsigned int unjoined;
#endif
	struct kws_deque spawns;	/* tagged with each task's run */
};

#define __KWS_NO_SLOT	UINT_MAX

unsigned int __kws_slot(const struct kws_ctx *ctx);
void __kws_forked(struct kws_ctx *ctx);
bool __kws_join_offered(struct kws_ctx *ctx, struct kws_task *task);
bool __kws_join_alerted(struct kws_ctx *ctx, struct kws_task *task);
void __kws_spawned(struct kws_ctx *ctx, long older);
int __kws_check(struct kws_ctx *ctx);
int __kws_overflow(struct kws_ctx *ctx);
int __kws_outer_error(struct kws_run *run);

#ifdef CONFIG_DEBUG_ATOMIC_SLEEP
void __kws_debug_fork(struct kws_ctx *ctx, struct kws_task *task);
void __kws_debug_join(struct kws_ctx *ctx, struct kws_task *task, kws_fn fn);
void __kws_debug_returned(struct kws_ctx *ctx, unsigned int unjoined, kws_fn fn);
#else
static inline void __kws_debug_fork(struct kws_ctx *ctx, struct kws_task *task) {}
static inline void __kws_debug_join(struct kws_ctx *ctx, struct kws_task *task, kws_fn fn) {}
#endif

static __always_inline unsigned long __kws_stack_pointer(void)
{
#if defined(CONFIG_ARCH_HAS_CURRENT_STACK_POINTER) || defined(CONFIG_UML_X86)
	return current_stack_pointer;
#else
	return (unsigned long)__builtin_frame_address(0);
#endif
}

static __always_inline int __kws_invoke(struct kws_ctx *ctx, struct kws_task *task, kws_fn fn)
{
#ifdef CONFIG_DEBUG_ATOMIC_SLEEP
	unsigned int unjoined = ctx->unjoined;
	int ret = fn(ctx, task);

	__kws_debug_returned(ctx, unjoined, fn);
	return ret;
#else
	return fn(ctx, task);
#endif
}

/* Not zero if the stack is short, the job has failed, or we should reschedule. Has no branch. */
static __always_inline unsigned long __kws_trouble(struct kws_ctx *ctx)
{
	return (__kws_stack_pointer() - ctx->stack_limit) >> (BITS_PER_LONG - 1) |
	       (unsigned int)READ_ONCE(ctx->run->error) | should_resched(0);
}

/* Run a body, unless the stack is short or the job has failed; and reschedule first if need be. */
static __always_inline int __kws_run_checked(struct kws_ctx *ctx, struct kws_task *task, kws_fn fn)
{
	if (unlikely(__kws_trouble(ctx))) {
		int err = __kws_check(ctx);

		if (err)
			return err;
	}
	return __kws_invoke(ctx, task, fn);
}

/* The worker has just changed its list of forks. Return: whether it must take the slow side. */
static __always_inline bool __kws_alerted(const struct kws_ctx *ctx)
{
	/* SEIZE: pairs with kws_force_barrier(). */
	barrier();
	kws_racy();
	/* The barrier makes this a fresh load. READ_ONCE() would add an instruction. */
	return __kws_stack_pointer() < data_race(ctx->alert);
}

/**
 * kws_call() - run a body here and now, behind the stack guard
 * @ctx: the calling body's context
 * @task: passed to @fn
 * @fn: the body
 *
 * Use this for the branch that is not forked: recursion through plain calls
 * has no guard.
 *
 * Context: A body.
 * Return: What @fn returns. If the stack is short, @fn is skipped, the job fails
 * with -EOVERFLOW, and the job's error is returned.
 */
static __always_inline int __must_check kws_call(struct kws_ctx *ctx, struct kws_task *task,
						 kws_fn fn)
{
	if (unlikely(__kws_stack_pointer() < ctx->stack_limit))
		return __kws_overflow(ctx);
	return __kws_invoke(ctx, task, fn);
}

/**
 * kws_fork() - let another CPU run a task until kws_join()
 * @ctx: the calling body's context
 * @task: must stay valid until the join; the stack will do
 * @fn: the task's body
 *
 * A body must join every task that it forks, newest first, on error paths too.
 * If it does not, the job fails with -EPROTO and the kernel's log names the culprit.
 * The task may not start before the join, so nothing else may wait for it.
 *
 * Context: A body. Does not sleep, allocate or fail.
 */
static __always_inline void kws_fork(struct kws_ctx *ctx, struct kws_task *task, kws_fn fn)
{
	task->fn = fn;
	task->link = ctx->newest;
	__kws_debug_fork(ctx, task);
	/* LINK: pairs with the acquire in seize(). */
	smp_store_release(&ctx->newest, task);
	if (unlikely(__kws_alerted(ctx)))
		__kws_forked(ctx);
}

/**
 * kws_join() - finish the newest forked task
 * @ctx: the calling body's context
 * @task: as given to kws_fork()
 * @fn: as given to kws_fork(); naming it again makes the usual case a direct call
 *
 * Runs the task here unless it was stolen. If it was, the caller works on the
 * task's descendants until it is done. Afterwards kws does not touch @task.
 *
 * Context: A body. May sleep.
 * Return: As kws_call(); a task that has not started is also skipped once the job
 * has failed or been cancelled. An error from @fn goes to the caller alone: it
 * fails the job only if it is passed up to the root.
 */
static __always_inline int __must_check kws_join(struct kws_ctx *ctx, struct kws_task *task,
						 kws_fn fn)
{
	__kws_debug_join(ctx, task, fn);
	if (likely(ctx->newest == task)) {
		WRITE_ONCE(ctx->newest, READ_ONCE(task->link));
		if (unlikely(__kws_alerted(ctx)) && !__kws_join_alerted(ctx, task))
			return task->result;
	} else if (!__kws_join_offered(ctx, task)) {
		return task->result;
	}
	/* Others only read it, for statistics. WRITE_ONCE() would take two more instructions. */
	data_race(ctx->tasks++);
	return __kws_invoke(ctx, task, fn);
}

void kws_fail(struct kws_ctx *ctx, int error);

/**
 * kws_error() - should this body give up?
 * @ctx: the calling body's context
 *
 * Context: A body. Does not sleep.
 * Return: The job's first error; -ECANCELED if it was cancelled, or if it is
 * nested in a job that has failed or was cancelled; else 0.
 */
static __always_inline int kws_error(struct kws_ctx *ctx)
{
	struct kws_run *run = ctx->run;
	int err = READ_ONCE(run->error);

	return err || !run->outer ? err : __kws_outer_error(run);
}

#define __KWS_CREDIT_BATCH 1024

/*
 * run->live counts unfinished spawns. To keep its cache line out of every task's
 * way, a worker adds to it in bulk and holds the excess as credit, which it
 * returns when it leaves the job.
 */
static __always_inline void __kws_spawn(struct kws_ctx *ctx, struct kws_task *task, kws_fn fn)
{
	struct kws_run *run = ctx->run;
	long older;

	if (unlikely(--ctx->credit < 0)) {
		atomic_long_add(__KWS_CREDIT_BATCH, &run->live);
		ctx->credit += __KWS_CREDIT_BATCH;
	}
	task->fn = fn;
	task->run = run;
	older = kws_deque_push(&ctx->spawns, task, run);
	if (unlikely(kws_deque_at_edge(older)))
		__kws_spawned(ctx, older);
}

/**
 * kws_spawn() - add a task to the job, without waiting for it
 * @ctx: the calling body's context
 * @task: must stay valid until @fn starts, so not on the stack; @fn may free it
 * @fn: the task's body; an error from it fails the job
 *
 * The job ends after its last spawned task. Spawns never nest on the stack, so
 * there can be any number, to any depth. An accepted task's body is called even
 * if the job fails meanwhile, so that it can release what it holds.
 *
 * Context: A body. Does not sleep or allocate.
 * Return: 0; or what kws_error() says, and then @task is still the caller's.
 */
static __always_inline int __must_check kws_spawn(struct kws_ctx *ctx, struct kws_task *task,
						  kws_fn fn)
{
	int err = kws_error(ctx);

	if (likely(!err))
		__kws_spawn(ctx, task, fn);
	return err;
}

/**
 * kws_slot() - an index for scratch memory
 * @ctx: the calling body's context
 *
 * No other thread has this slot in the job's queue while the body runs. The body's
 * own thread may run other tasks within a join or a nested run, so scratch memory
 * does not keep its contents across those.
 *
 * Context: A body. May sleep, though only while all of the queue's slots are in use.
 * Return: A number below kws_queue_slots().
 */
static inline unsigned int kws_slot(const struct kws_ctx *ctx)
{
	return likely(ctx->slot != __KWS_NO_SLOT) ? ctx->slot : __kws_slot(ctx);
}

/**
 * kws_loop_slot() - an index for one loop's scratch memory
 * @ctx: the context that the loop passed to the body of this chunk
 *
 * No other chunk of this kws_for(), kws_reduce() or asynchronous loop has the
 * slot until this one returns. Loops that run at the same time have the same
 * numbers, so each needs memory of its own.
 *
 * Context: A loop's body, and not the tasks that it forks or spawns. Does not sleep.
 * Return: A number below the loop's max_workers; or, if that is 0, no higher than
 * num_possible_cpus().
 */
static inline unsigned int kws_loop_slot(const struct kws_ctx *ctx)
{
	return ctx->loop_slot;
}

#endif
