// SPDX-License-Identifier: GPL-2.0
/* Waiting for one run of a job, or until it is idle. state.h has the states. */
#include <linux/export.h>

#include "job.h"

#define POLLS_PER_PAUSE	64
/* About what a sleep and a wake-up cost. */
#define WAIT_SPIN_NS	(20 * NSEC_PER_USEC)

/* Tell the debug checks of a wait for @job, whether or not it will have to sleep. */
void kws_job_might_wait(struct kws_job *job)
{
	might_sleep();
	lock_map_acquire(&job->lockdep_map);
	lock_map_release(&job->lockdep_map);
}

/* Return: whether @job is pending, or its run or its upcall is in progress. */
bool kws_job_looks_busy(const struct kws_job *job)
{
	/* As in kws_upcall_watch(). */
	int state = atomic_read_acquire(&job->state);

	return state & KWS_JOB_BUSY || (state & KWS_JOB_CALLED && kws_running_upcall(job));
}

/* Only a hint. It does not back off, because a run writes to the state just twice. */
static void spin_while_busy(const struct kws_job *job)
{
	u64 now, deadline;
	int polls;

	if (!kws_job_looks_busy(job))
		return;
	now = kws_clock();
	deadline = now + WAIT_SPIN_NS;
	do {
		for (polls = 0; polls < POLLS_PER_PAUSE; polls++)
			if (!kws_job_looks_busy(job))
				return;
		now = kws_relax(now);
	} while (now < deadline && !kws_cpu_wanted());
}

/*
 * The caller watches @job, and is about to sleep. Interrupts are off, so whatever
 * holds the job now outlives this call: see state.h.
 */
static void hurry(struct kws_job *job)
{
	struct kws_station *station;
	struct kws_inbox *inbox;
	enum kws_holder kind;
	void *holder;

	/* Pairs with the smp_mb() in leave_unstaffed(). */
	smp_mb();
	holder = kws_job_holder(job, &kind);
	if (kind == KWS_UNSTAFFED && kws_budget_remove(holder, job))
		kws_job_post(holder, job, true);
	if (!holder || kind != KWS_IN_INBOX)
		return;
	/* If it is still at this CPU, whoever was woken for it is slow, and ours will be sooner. */
	inbox = holder;
	station = READ_ONCE(kws_queue_of(inbox->account)->pool->by_cpu[inbox->cpu]);
	if (inbox->cpu == smp_processor_id())
		kws_wake_here(station);
}

/* Have @waiter follow its job's latest run. The bucket is locked. Return: whether there is one. */
static bool follow(struct kws_waiter *waiter)
{
	struct kws_job *job = waiter->job;
	/* Only this reading is sure to be watched: an upcall may initialise the job at any time. */
	int state = kws_job_watch(job);

	if (state & KWS_JOB_PENDING)
		waiter->stage = job;
	else
		waiter->stage = state & KWS_JOB_RUNNING ? (void *)&job->run : kws_upcall_watch(job);
	return waiter->stage;
}

/* The bucket is locked, before and after. Return: false if the run is pending past @patience. */
static bool sleep_locked(struct kws_bucket *bucket, struct kws_waiter *waiter, long patience)
{
	while (waiter->stage) {
		bool pending = waiter->stage == waiter->job;

		if (pending && !patience)
			return false;
		if (pending)
			hurry(waiter->job);
		__set_current_state(TASK_UNINTERRUPTIBLE);
		raw_spin_unlock_irq(&bucket->lock);
		patience = schedule_timeout(pending ? patience : MAX_SCHEDULE_TIMEOUT);
		raw_spin_lock_irq(&bucket->lock);
	}
	return true;
}

static void enlist(struct kws_bucket *bucket, struct kws_waiter *waiter)
	__acquires(&bucket->lock)
{
	waiter->task = current;
	raw_spin_lock_irq(&bucket->lock);
	hlist_add_head(&waiter->node, &bucket->waiters);
}

static void dismiss(struct kws_bucket *bucket, struct kws_waiter *waiter)
	__releases(&bucket->lock)
{
	hlist_del(&waiter->node);
	kws_job_unwatch(bucket, waiter->job);
	raw_spin_unlock_irq(&bucket->lock);
}

/* As kws_wait(), without the debug checks. */
int kws_job_wait(struct kws_job *job)
{
	struct kws_bucket *bucket = kws_bucket_of(job);
	struct kws_waiter waiter = { .job = job };
	int error;

	spin_while_busy(job);
	/*
	 * An upcall leaves a flag set, and so does a watcher that may still touch @job.
	 * Pairs with the last write to state in kws_job_finish() and kws_job_unwatch().
	 */
	if (!atomic_read_acquire(&job->state))
		return kws_job_error(job);
	enlist(bucket, &waiter);
	/* An upcall can submit its job and end while we look, so look at the state once more. */
	while ((follow(&waiter) || (kws_pending(job) && follow(&waiter))) &&
	       !(kws_flawed(EARLY_COMPLETION) && !(atomic_read(&job->state) & KWS_JOB_BUSY)))
		sleep_locked(bucket, &waiter, MAX_SCHEDULE_TIMEOUT);
	error = kws_job_error(job);
	dismiss(bucket, &waiter);
	return error;
}

/**
 * kws_wait() - wait until a job is neither pending nor running
 * @job: the job; nothing may free it meanwhile
 *
 * Also waits for the callback, for a delay, and for runs submitted meanwhile.
 * Afterwards kws does not touch @job, and none of its code is running.
 *
 * Context: Process context, outside @job's own bodies and callback. Sleeps
 * uninterruptibly.
 * Return: The first error of the latest run; -ECANCELED if that was cancelled or
 * withdrawn; or 0. A handler's run leaves no error.
 */
int kws_wait(struct kws_job *job)
{
	kws_job_might_wait(job);
	return kws_job_wait(job);
}
EXPORT_SYMBOL_GPL(kws_wait);

/* If @waiter's run is delayed, make it due. The bucket is locked, before and after. */
static void skip_delay(struct kws_bucket *bucket, struct kws_waiter *waiter)
	__must_hold(&bucket->lock)
{
	struct kws_job *job = waiter->job;
	enum kws_holder kind;
	void *holder;

	while (waiter->stage == job && !(atomic_read(&job->state) & KWS_JOB_DEFERRED)) {
		struct kws_epoch *epoch;
		bool removed;

		holder = kws_job_holder(job, &kind);
		if (holder && kind != KWS_ON_TIMER)
			return;
		/* If the queue is being destroyed, that must not miss a job in our hands. */
		epoch = holder ? kws_epoch_enter(holder, 1) : NULL;
		/* In transit, it may be on its way to the timer. Its mover may need the bucket. */
		removed = holder && kws_delay_remove(holder, job);
		raw_spin_unlock(&bucket->lock);
		if (removed)
			kws_job_release(holder, job);
		if (epoch)
			kws_epoch_leave(epoch, 1);
		local_irq_enable();
		cpu_relax();
		raw_spin_lock_irq(&bucket->lock);
	}
}

/**
 * kws_flush() - wait for the runs of a job that were submitted before this call
 * @job: the job; nothing may free it meanwhile
 *
 * A delayed run starts at once. Each run is over, with its callback, or has been
 * withdrawn or rearmed. Later runs are not waited for, so this returns although
 * @job keeps submitting itself.
 *
 * Context: As kws_wait().
 * Return: Whether there was a run to wait for.
 */
bool kws_flush(struct kws_job *job)
{
	struct kws_bucket *bucket = kws_bucket_of(job);
	struct kws_waiter waiter = { .job = job };
	bool busy;

	kws_job_might_wait(job);
	enlist(bucket, &waiter);
	busy = follow(&waiter);
	skip_delay(bucket, &waiter);
	sleep_locked(bucket, &waiter, MAX_SCHEDULE_TIMEOUT);
	dismiss(bucket, &waiter);
	return busy;
}
EXPORT_SYMBOL_GPL(kws_flush);

/*
 * Submit @waiter's job, and have it follow that run from the start. The caller has reserved room.
 * Return: 0, and then kws_waiter_sleep() must follow; or an error of kws_run().
 */
int kws_waiter_submit(struct kws_waiter *waiter, struct kws_queue *queue, u8 scope)
{
	struct kws_bucket *bucket = kws_bucket_of(waiter->job);
	struct kws_job *job = waiter->job;
	int err;

	enlist(bucket, waiter);
	err = kws_job_watch(job) & KWS_JOB_BUSY ? -EBUSY : kws_job_make_pending(queue, job, scope);
	if (err) {
		dismiss(bucket, waiter);
		kws_queue_free_room(queue, scope);
		return err == -EALREADY ? -EBUSY : err;
	}
	waiter->stage = job;
	raw_spin_unlock(&bucket->lock);
	kws_job_release(queue, job);
	local_irq_enable();
	return 0;
}

/*
 * Return: true, with the run's error in @waiter, once it is over; or false if it has not started
 * within @patience jiffies. Then this must be called again.
 */
bool kws_waiter_sleep(struct kws_waiter *waiter, long patience)
{
	struct kws_bucket *bucket = kws_bucket_of(waiter->job);

	spin_while_busy(waiter->job);
	raw_spin_lock_irq(&bucket->lock);
	if (!sleep_locked(bucket, waiter, patience)) {
		raw_spin_unlock_irq(&bucket->lock);
		return false;
	}
	dismiss(bucket, waiter);
	return true;
}
