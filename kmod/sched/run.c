// SPDX-License-Identifier: GPL-2.0
/* kws_run(): nested in a body, with the caller as a guest, or by submitting and waiting. */
#include <linux/export.h>

#include "job/trace.h"
#include "sched.h"

/* So many threads can lend their stacks to one chain of nested runs. It ends endless recursion. */
#define MAX_HAND_OVERS	16
/* After this long no thread is to be had, as in reclaim, and the caller's own stack has to do. */
#define HAND_OVER_WAIT	HZ

/* Return: what a run's scope gains from being nested in the body on @worker. */
static u8 nested_scope(const struct kws_worker *worker)
{
	return worker->shielded == worker->ctx.run ? KWS_SCOPE_NOCANCEL : 0;
}

/* Start a run that was never pending. Return: false unless @job is wholly idle. */
static bool start_here(struct kws_queue *queue, struct kws_job *job, struct kws_run *run,
		       struct kws_worker *worker)
{
	struct kws_bucket *bucket = kws_bucket_of(job);
	unsigned long flags;
	bool idle;
	int state;

	/* The lock keeps a canceller away until job->run is set. */
	raw_spin_lock_irqsave(&bucket->lock, flags);
	state = atomic_read(&job->state);
	idle = !(state & ~KWS_JOB_WATCHED) &&
	       atomic_try_cmpxchg(&job->state, &state, state | KWS_JOB_RUNNING);
	if (idle) {
		kws_debug_job_busy(kws_running_key(job));
		kws_run_begin(run, job, kws_epoch_enter(queue, 1),
			      kws_queue_scope(queue) | nested_scope(worker), 0);
		run->outer = worker->ctx.run;
		run->caller = &worker->ctx;
		kws_job_set_run(job, run);
		kws_meter_at_once(queue);
		trace_kws_submit(queue, job);
	}
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
	return idle;
}

/* Our run of @job has ended with @error. It may have been submitted meanwhile. */
static int outlast(struct kws_job *job, int error)
{
	/* Our caller is about to free it. Has the partners of the acquire in kws_job_wait(). */
	if (unlikely(atomic_read_acquire(&job->state)))
		kws_job_wait(job);
	return error;
}

static int finish_here(struct kws_run *run)
{
	kws_job_finish(run);
	kws_racy();
	kws_epoch_leave(run->epoch, 1);
	return outlast(run->job, READ_ONCE(run->error));
}

/* Return: whether a run on @queue may skip its gate and its bound. */
static bool may_bypass(const struct kws_queue *queue, const struct kws_worker *caller)
{
	const struct kws_run *outer = caller ? caller->ctx.run : NULL;
	bool gated = READ_ONCE(queue->gated);

	/* A gate that the client does not know of must not make its threads wait for each other. */
	if (caller && caller->pool == queue->pool)
		gated = kws_queue_needs_gate(queue);
	if (!gated && !queue->bound)
		return true;
	/* A nested run is part of its outer jobs, one of which may have been through them. */
	while (outer && outer->epoch->queue != queue)
		outer = outer->outer;
	return outer;
}

/* Return: whether any body could safely run on top of what the caller is doing. */
static bool fit_to_be_guest(const struct kws_pool *pool)
{
#ifdef CONFIG_BLOCK
	if (current->plug)
		return false;
#endif
	/* Lifting a cgroup's limits would not free a caller of them. */
	return kws_sleep_hook && !pool->annex && !current->bio_list && !current->journal_info &&
	       !(current->flags & PF_MEMALLOC) && current->policy == SCHED_NORMAL &&
	       task_nice(current) <= READ_ONCE(pool->nice) &&
	       kws_stack_slack(kws_stack_limit()) >= 0;
}

static struct kws_worker *guest_enter(struct kws_queue *queue, const struct kws_job *job)
{
	struct kws_station *station = kws_pool_station(queue->pool, kws_near_of(queue, job));
	struct kws_worker *guest = station->guest;

	/* Pairs with the release in guest_leave(): we see the worker as its last guest left it. */
	if (station->cpu != raw_smp_processor_id() || kws_cpu_barred(station) ||
	    !fit_to_be_guest(queue->pool) || cmpxchg(&guest->task, NULL, current))
		return NULL;
	guest->ctx.stack_limit = kws_stack_limit();
	guest->slack = kws_stack_slack(guest->ctx.stack_limit);
	kws_set_state(guest, KWS_AWAKE);
	WRITE_ONCE(guest->busy, true);
	kws_sleep_hook_attach(guest);
	/* Starting a timer can cost more than the job. Work that comes meanwhile arms the tick. */
	kws_watchdog_arm(queue->pool);
	return guest;
}

static void guest_leave(struct kws_worker *guest)
{
	kws_hide_run(guest);
	kws_usage_switch(guest, NULL);
	kws_sleep_hook_detach(guest);
	WRITE_ONCE(guest->busy, false);
	if (kws_set_state(guest, KWS_ABSENT))
		kws_recheck_after_guest(guest->station);
	kws_racy();
	/* Pairs with the CAS in guest_enter(). */
	smp_store_release(&guest->task, NULL);
}

static noinline int submit_and_wait(struct kws_queue *queue, struct kws_job *job)
{
	u8 scope = KWS_SCOPE_FOR_CALLER | (kws_current_worker() ? KWS_SCOPE_FOR_WORKER : 0);
	struct kws_waiter waiter = { .job = job };
	int err;

	if (atomic_read(&job->state) & KWS_JOB_BUSY ||
	    (kws_has_handler(job) && kws_job_looks_busy(job)))
		return -EBUSY;
	kws_job_might_wait(job);
	/* On an ordered queue we wait for every job ahead of ours, as a flush does. */
	if (queue->ceiling == 1)
		kws_queue_might_wait(queue);
	if (queue->bound)
		down(&queue->room);
	err = kws_waiter_submit(&waiter, queue, scope);
	if (err)
		return err;
	kws_waiter_sleep(&waiter, MAX_SCHEDULE_TIMEOUT);
	return outlast(job, waiter.error);
}

/* Return: whether a run nested in @worker's body should have another thread's stack. */
static bool wants_new_stack(const struct kws_worker *worker)
{
	const struct kws_pool *pool = worker->pool;
	const struct kws_run *run;
	int hand_overs = 0;

	if (likely(kws_stack_slack(worker->ctx.stack_limit) >= -(long)KWS_STACK_BUDGET / 2))
		return false;
	for (run = worker->ctx.run; run; run = run->outer)
		hand_overs += !!(run->scope & KWS_SCOPE_NESTED);
	return hand_overs < MAX_HAND_OVERS &&
	       (pool->max_spares || kws_pool_has_idle(pool) || kws_is_searched(worker->station));
}

/*
 * Have another thread do a run that is nested in @worker's body. Return: whether that has settled
 * *@result; or false, with @job idle again, if none came within @patience.
 */
static noinline bool hand_over(struct kws_queue *queue, struct kws_job *job,
			       const struct kws_worker *worker, long patience, int *result)
{
	u8 scope = KWS_SCOPE_FOR_CALLER | KWS_SCOPE_NESTED | nested_scope(worker);
	struct kws_waiter waiter = { .job = job, .outer = worker->ctx.run };
	bool withdrawn = false;

	*result = kws_waiter_submit(&waiter, queue, scope);
	if (*result)
		return true;
	if (!kws_waiter_sleep(&waiter, patience)) {
		withdrawn = kws_waiter_withdraw(&waiter);
		kws_waiter_sleep(&waiter, MAX_SCHEDULE_TIMEOUT);
	}
	*result = outlast(job, waiter.error);
	return !withdrawn;
}

static __always_inline void work_on(struct kws_worker *worker, struct kws_run *run)
{
	kws_execute_nested(worker, &(struct kws_work) { KWS_WORK_ROOT, run, &run->job->task });
	kws_await_spawns(worker, run);
}

/* @job is bound to @cpu, unless that is negative. */
static __always_inline int run_nested(struct kws_queue *queue, struct kws_job *job,
				      struct kws_run *run, struct kws_worker *worker, int cpu)
{
	/* A guest's thread is not ours to move. */
	bool elsewhere = cpu >= 0 && worker->role == KWS_GUEST;
	long patience = elsewhere ? MAX_SCHEDULE_TIMEOUT : HAND_OVER_WAIT;
	int outer_cpu = worker->bound, result;

	if ((elsewhere || wants_new_stack(worker)) &&
	    hand_over(queue, job, worker, patience, &result))
		return result;
	if (__kws_stack_pointer() - KWS_NEST_COST < worker->ctx.stack_limit)
		return -EOVERFLOW;
	if (!start_here(queue, job, run, worker))
		return submit_and_wait(queue, job);
	if (unlikely(cpu >= 0))
		kws_bind(worker, cpu);
	work_on(worker, run);
	if (unlikely(cpu >= 0))
		kws_bind(worker, outer_cpu);
	return finish_here(run);
}

/**
 * kws_run() - run a job and wait for it
 * @queue: the queue, or NULL for the default one
 * @job: the job; nothing may free it meanwhile
 *
 * The caller works on the job itself where that is safe, which saves a wake-up.
 * A body that calls this on its own pool runs @job nested, and kws_error() in @job
 * then also reports a failure of the outer job: see kws_nocancel_save(). That is on
 * the body's own stack, or on another thread's if less than half of
 * %KWS_STACK_BUDGET is left. There are two exceptions, which are submitted and
 * awaited like any other job: a job with a callback or a handler, and a job for a
 * queue that was made with max_active, a bound or %KWS_QUEUE_FREEZABLE, and that no
 * outer job is on.
 *
 * If @job is submitted again meanwhile, this waits for those runs too.
 *
 * Context: Process context. Sleeps uninterruptibly, also for room in a bounded queue.
 * Return: The first error of this call's own run, or 0. Without running it: -EBUSY
 * if it is pending or running; -ECANCELED or -EINVAL as for kws_submit(), and the
 * former also if the run is withdrawn; or -EOVERFLOW if the caller is a body with
 * no stack left, and no other thread is to be had.
 */
int kws_run(struct kws_queue *queue, struct kws_job *job)
{
	struct kws_worker *worker = kws_current_worker();
	struct kws_run run;
	bool started;
	int cpu;

	might_sleep();
	queue = queue ?: kws_default_queue;
	/* Work for a cgroup stays in it. */
	if (worker && unlikely(worker->pool->queue) && worker->pool->queue->origin == queue)
		queue = worker->pool->queue;
	if (!kws_near_valid(kws_job_near(job)))
		return -EINVAL;
	/* An upcall is promised a worker's stack, and may submit a run that we must wait for. */
	if (job->traits & (__KWS_HANDLER | __KWS_CALLBACK) || !may_bypass(queue, worker))
		return submit_and_wait(queue, job);

	cpu = kws_bound_cpu(kws_near_of(queue, job));
	if (worker && worker->pool == queue->pool)
		return run_nested(queue, job, &run, worker, cpu);
	if (worker || cpu >= 0)
		return submit_and_wait(queue, job);

	kws_job_might_wait(job);
	worker = guest_enter(queue, job);
	if (!worker)
		return submit_and_wait(queue, job);
	started = start_here(queue, job, &run, worker);
	if (started) {
		kws_show_run(worker, &run);
		work_on(worker, &run);
	}
	guest_leave(worker);
	return started ? finish_here(&run) : submit_and_wait(queue, job);
}
EXPORT_SYMBOL_GPL(kws_run);
