// SPDX-License-Identifier: GPL-2.0
/* From an idle job to one that waits for a worker. state.h has the states. */
#include <linux/export.h>
#include <linux/prefetch.h>

#include "job.h"
#include "trace.h"

/* The most jobs that a batch submits with interrupts off. */
#define BUNCH 64
/* How many jobs ahead it fetches their lines. */
#define LOOK_AHEAD 8

/* See kws_job_init(). @body is NULL if @fn is a handler. */
void __kws_job_init(struct kws_job *job, kws_fn body, const void *fn,
		    const struct kws_job_attr *attr, struct module *owner, const char *name,
		    struct lock_class_key *key)
{
	u8 traits = !body ? __KWS_HANDLER : body != fn ? __KWS_WRAPPED : 0;

	if (attr)
		traits |= (attr->done ? __KWS_CALLBACK : 0) | (attr->help ? __KWS_HELP : 0) |
			  (attr->near ? __KWS_NEAR : 0);
	kws_debug_job_init(job);
	atomic_set(&job->state, 0);
	job->traits = traits;
	job->tenant = 0;
	job->failed = false;
	job->body = body ?: fn;
	job->holder = 0;
	job->task.fn = fn;
	job->near = attr ? attr->near : 0;
	job->error = 0;
	job->done = attr ? attr->done : NULL;
	job->owner = owner;
	lockdep_init_map(&job->lockdep_map, name, key, 0);
}
EXPORT_SYMBOL_GPL(__kws_job_init);

/**
 * kws_pending() - is a run of this job submitted, and not yet started?
 * @job: the job
 *
 * A delayed run counts. The answer can change at once, and orders no memory.
 *
 * Context: Any.
 * Return: Whether one is.
 */
bool kws_pending(const struct kws_job *job)
{
	return atomic_read(&job->state) & KWS_JOB_PENDING;
}
EXPORT_SYMBOL_GPL(kws_pending);

/* Return: the scope of a run on @queue that the caller submits with the hint @near. */
static __always_inline u8 scope_of(const struct kws_queue *queue, kws_near_t near)
{
	return kws_queue_scope(queue) | (kws_bound_cpu(near) < 0 ? 0 : KWS_SCOPE_BOUND);
}

static __always_inline void aim(struct kws_queue *queue, struct kws_job *job, u8 scope)
{
	kws_racy();
	job->pending_scope = scope;
	if (queue == kws_default_queue)
		kws_tenant_enter(job);
}

/* Say where a run in transit belongs. */
void kws_job_aim(struct kws_queue *queue, struct kws_job *job, u8 scope)
{
	aim(queue, job, scope | scope_of(queue, kws_near_of(queue, job)));
}

/* Return: as kws_job_make_pending(), which also aims the job. */
static __always_inline int claim(struct kws_job *job)
{
	int state = atomic_read(&job->state);

	/*
	 * Write even if it is pending already. Pairs with start(): the
	 * run that stands in for ours sees what our caller has stored.
	 */
	do {
		if (state >= KWS_JOB_BARRED)
			return -ECANCELED;
	} while (!atomic_try_cmpxchg(&job->state, &state, state | KWS_JOB_PENDING));
	if (state & KWS_JOB_PENDING)
		return -EALREADY;
	kws_debug_job_busy(kws_pending_key(job));
	return 0;
}

/* On success @job is in transit, so interrupts must be off. */
int kws_job_make_pending(struct kws_queue *queue, struct kws_job *job, u8 scope)
{
	int err = claim(job);

	if (!err)
		kws_job_aim(queue, job, scope);
	return err;
}

/* @job's pending run is in transit. Return: whether the one before it, or its upcall, goes on. */
static __always_inline bool is_occupied(const struct kws_job *job)
{
	/* Pairs with the last write to state in kws_job_finish(): that run is behind us. */
	int state = atomic_read_acquire(&job->state);

	return state & KWS_JOB_RUNNING || (state & KWS_JOB_CALLED && kws_running_upcall(job));
}

static __always_inline void release(struct kws_queue *queue, struct kws_job *job)
{
	bool caller_sleeps = job->pending_scope & KWS_SCOPE_FOR_CALLER;
	bool gated = unlikely(queue->ceiling) && !(job->pending_scope & KWS_SCOPE_NESTED);
	struct kws_meter *meter = this_cpu_ptr(queue->meters);

	job->pending_epoch = kws_epoch_enter(queue, 1);
	if (gated)
		job->pending_scope |= KWS_SCOPE_GATED;
	kws_meter_submit(meter, job);
	trace_kws_submit(queue, job);
	kws_racy();
	if (unlikely(is_occupied(job)) && kws_job_defer(job))
		return;
	kws_racy();
	if (gated)
		kws_gate_hold(job, caller_sleeps);
	else
		kws_job_post(queue, job, caller_sleeps);
}

/* A run in transit is due: from now on a flush waits for it. */
void kws_job_release(struct kws_queue *queue, struct kws_job *job)
{
	release(queue, job);
}

/* The caller has reserved room, if @queue is bounded. */
static __always_inline int submit(struct kws_queue *queue, struct kws_job *job)
{
	unsigned long flags;
	int err;

	local_irq_save(flags);
	err = claim(job);
	if (unlikely(err)) {
		kws_queue_free_room(queue, 0);
	} else {
		aim(queue, job, scope_of(queue, kws_near_of(queue, job)));
		release(queue, job);
	}
	local_irq_restore(flags);
	return err;
}

/* Check @job's attributes, and reserve room for it if @queue is bounded. */
int kws_job_reserve(struct kws_queue *queue, struct kws_job *job)
{
	if (kws_job_near(job) && !kws_near_valid(job->near))
		return -EINVAL;
	if (!queue->bound || !down_trylock(&queue->room))
		return 0;
	/* A write, for the reason given in kws_job_make_pending(). */
	return atomic_fetch_or(0, &job->state) & KWS_JOB_PENDING ? -EALREADY : -EAGAIN;
}

/**
 * kws_submit() - have a job run, without waiting for it
 * @queue: the queue, or NULL for the default one
 * @job: the job; it must stay valid until it is done or cancelled
 *
 * A job never runs twice at once: if it is running, or in its callback, the new
 * run starts afterwards. With 0 or -EALREADY, a run starts after this call
 * began, and sees what the caller stored before it.
 *
 * Context: Any but NMI, on PREEMPT_RT too. Does not sleep or allocate.
 * Return: 0; -EALREADY if the job was pending, and so runs once for both calls;
 * -EAGAIN if the queue is bounded and full; -ECANCELED during kws_withdraw_sync()
 * or kws_cancel_sync(); or -EINVAL if the job names no possible CPU or node.
 */
int kws_submit(struct kws_queue *queue, struct kws_job *job)
{
	queue = queue ?: kws_default_queue;
	return (unlikely(queue->bound || kws_job_near(job)) ? kws_job_reserve(queue, job) : 0) ?:
	       submit(queue, job);
}
EXPORT_SYMBOL_GPL(kws_submit);

/**
 * kws_submit_wait() - submit a job, waiting for room if the queue is full
 * @queue: the queue, or NULL for the default one
 * @job: the job
 *
 * Waiters get room in order of arrival.
 *
 * Context: Process context. May sleep.
 * Return: As kws_submit(), but -EINTR after a fatal signal in place of -EAGAIN.
 */
int kws_submit_wait(struct kws_queue *queue, struct kws_job *job)
{
	int err;

	might_sleep();
	queue = queue ?: kws_default_queue;
	err = kws_job_reserve(queue, job);
	if (err == -EAGAIN)
		err = down_killable(&queue->room);
	return err ?: submit(queue, job);
}
EXPORT_SYMBOL_GPL(kws_submit_wait);

/*
 * Submit the leading @jobs that are not pending and have no hint, with one step for them all
 * where kws_submit() takes one for each. @queue has no ceiling or bound. Return: how many.
 */
static int submit_bunch(struct kws_queue *queue, struct kws_job *const *jobs, int left)
{
	u8 scope = scope_of(queue, queue->near);
	struct kws_job *job, *straggler = NULL;
	struct kws_epoch *epoch;
	struct kws_meter *meter;
	unsigned long flags;
	LIST_HEAD(bunch);
	int count;

	local_irq_save(flags);
	meter = this_cpu_ptr(queue->meters);
	for (count = 0; count < min(left, BUNCH); count++) {
		job = jobs[count];
		if (count + LOOK_AHEAD < left)
			prefetchw(jobs[count + LOOK_AHEAD]);
		if (kws_job_near(job) || kws_pending(job) || claim(job))
			break;
		aim(queue, job, scope);
		if (unlikely(is_occupied(job))) {
			straggler = job;
			break;
		}
		kws_meter_submit(meter, job);
		trace_kws_submit(queue, job);
		list_add_tail(&job->link, &bunch);
	}
	if (count) {
		epoch = kws_epoch_enter(queue, count);
		list_for_each_entry(job, &bunch, link)
			job->pending_epoch = epoch;
		kws_racy();
		kws_job_post_all(queue, &bunch, count);
	}
	if (straggler)
		kws_job_release(queue, straggler);
	local_irq_restore(flags);
	return count + !!straggler;
}

/**
 * kws_submit_batch() - submit several jobs, in order
 * @queue: the queue, or NULL for the default one
 * @jobs: the jobs
 * @count: how many
 *
 * Stops at the first job that kws_submit() would refuse. One that is pending
 * already counts as taken.
 *
 * Context: Any but NMI. Does not sleep or allocate.
 * Return: How many were taken; or the first job's error if that is none; or
 * -EINVAL if @count is negative.
 */
int kws_submit_batch(struct kws_queue *queue, struct kws_job *const *jobs, int count)
{
	int taken, bunch, err;

	if (count < 0)
		return -EINVAL;
	queue = queue ?: kws_default_queue;
	for (taken = 0; taken < count; taken += bunch ?: 1) {
		bunch = queue->ceiling || queue->bound ? 0 :
			submit_bunch(queue, jobs + taken, count - taken);
		err = bunch ? 0 : kws_submit(queue, jobs[taken]);
		if (err && err != -EALREADY)
			return taken ?: err;
	}
	return taken;
}
EXPORT_SYMBOL_GPL(kws_submit_batch);
