// SPDX-License-Identifier: GPL-2.0
/* Taking a pending run back, for good or to submit it anew. state.h has the states. */
#include <linux/export.h>

#include "job.h"

/* A run that has been taken from its holder, and what it still holds of its queue. */
struct taken {
	/* If these are set, only that waiter's run will do, or one with room in that queue. */
	const struct kws_waiter *waiter;
	const struct kws_queue *room_in;

	struct kws_queue *queue;
	struct kws_epoch *epoch;	/* NULL if it was not due */
	u8 scope, tenant;
};

static bool remove_from_inbox(struct kws_inbox *inbox, struct kws_job *job)
{
	struct kws_queue *queue = kws_queue_of(inbox->account);
	struct kws_station *station = READ_ONCE(queue->pool->by_cpu[inbox->cpu]);

	/* If the station is so new that we cannot see it, our caller tries again. */
	if (!station || !kws_rota_remove(&station->rota, inbox, job))
		return false;
	kws_budget_recall(queue);
	return true;
}

static void remove_deferred(struct kws_job *job)
{
	struct kws_upcall *upcall = kws_upcall_watch(job);

	if (upcall)
		upcall->again = false;
	if (job->pending_scope & KWS_SCOPE_GATED)
		kws_gate_remove(kws_pending_queue(job), job);
	else
		list_del(&job->link);
	atomic_andnot(KWS_JOB_DEFERRED, &job->state);
}

/* Take a run that is due away from its holder. Return: false if it is in transit, or moved on. */
static bool remove_due(struct kws_job *job, void *holder, enum kws_holder kind)
{
	if (atomic_read(&job->state) & KWS_JOB_DEFERRED) {
		remove_deferred(job);
		return true;
	}
	if (!holder || kind == KWS_ON_TIMER)
		return false;
	if (kind == KWS_AT_GATE)
		return kws_gate_remove(holder, job);
	if (kind == KWS_IN_INBOX && !remove_from_inbox(holder, job))
		return false;
	if (kind == KWS_UNSTAFFED && !kws_budget_remove(holder, job))
		return false;
	if (job->pending_scope & KWS_SCOPE_GATED)
		kws_gate_leave(kws_pending_queue(job));
	return true;
}

/* @job's pending run was with @holder, or is deferred if that is NULL. */
static struct kws_queue *queue_of(const struct kws_job *job, void *holder, enum kws_holder kind)
{
	if (!holder)
		return kws_pending_queue(job);
	return kind == KWS_IN_INBOX ? kws_queue_of(((struct kws_inbox *)holder)->account) : holder;
}

/* Return: 0; -EBUSY if the pending run is in transit, or has moved on; or as take_pending(). */
static int try_take(struct kws_bucket *bucket, struct kws_job *job, struct taken *taken)
{
	enum kws_holder kind;
	void *holder = kws_job_holder(job, &kind);
	struct kws_queue *queue;

	if (!holder && !(atomic_read(&job->state) & KWS_JOB_DEFERRED))
		return -EBUSY;
	/* Now that it has landed, it can change its queue only under the bucket lock. */
	queue = queue_of(job, holder, kind);
	if (taken->room_in && queue != taken->room_in)
		return -EAGAIN;
	kws_racy();
	if (remove_due(job, holder, kind))
		taken->epoch = job->pending_epoch;
	else if (kind == KWS_ON_TIMER && kws_delay_remove(holder, job))
		taken->epoch = NULL;
	else
		return -EBUSY;
	taken->queue = queue;
	taken->scope = job->pending_scope;
	taken->tenant = kws_pending_tenant(queue, job);
	/* Whoever waited for this run also waited for the one before it. */
	kws_bucket_advance(bucket, job, kws_job_stage(job), -ECANCELED);
	return 0;
}

/*
 * Lock @job's bucket, watch the job, and put its pending run in transit. *@flags is for the caller
 * to restore. Return: 0; -ENOENT if there is no such run; or -EAGAIN if it has no room.
 */
static int take_pending(struct kws_bucket *bucket, struct kws_job *job, struct taken *taken,
			unsigned long *flags)
	__acquires(&bucket->lock)
{
	int err;

	for (;;) {
		raw_spin_lock_irqsave(&bucket->lock, *flags);
		if (!(kws_job_watch(job) & KWS_JOB_PENDING) ||
		    (taken->waiter && taken->waiter->stage != job))
			return -ENOENT;
		err = try_take(bucket, job, taken);
		if (err != -EBUSY)
			return err;
		/* Whoever is moving it may need the bucket. */
		kws_job_unwatch(bucket, job);
		raw_spin_unlock_irqrestore(&bucket->lock, *flags);
		cpu_relax();
	}
}

/* A flush or a drain may return after this, and its caller free the job. Interrupts are off. */
static void let_go(const struct taken *taken)
{
	kws_racy();
	if (taken->epoch) {
		kws_meter_withdraw(taken->queue);
		kws_epoch_leave(taken->epoch, 1);
	}
	kws_tenant_leave(taken->tenant);
}

/* Fail @run, unless it has failed already or @error is 0. The caller holds it. Any context. */
void kws_run_fail(struct kws_run *run, int error)
{
	/* CALM: pairs with the barrier in calm_down(). */
	if (error && !READ_ONCE(run->error) && !cmpxchg(&run->error, 0, error) &&
	    READ_ONCE(run->unchecked))
		kws_alert_all(run->epoch->queue->pool, run);
}

static void fail_run(struct kws_job *job)
{
	struct kws_upcall *upcall = kws_has_handler(job) ? kws_upcall_watch(job) : NULL;
	struct kws_run *run = upcall ? &upcall->run : NULL;

	if (!run && kws_job_stage(job) == &job->run)
		run = kws_job_run(job);
	if (run)
		kws_run_fail(run, -ECANCELED);
}

static bool withdraw(struct kws_job *job, const struct kws_waiter *waiter, bool cancel,
		     void (*on_withdrawal)(struct kws_job *job))
{
	struct kws_bucket *bucket = kws_bucket_of(job);
	struct taken taken = { .waiter = waiter };
	unsigned long flags;
	bool withdrawn = !take_pending(bucket, job, &taken, &flags);

	if (cancel)
		fail_run(job);
	if (withdrawn) {
		kws_queue_free_room(taken.queue, taken.scope);
		kws_debug_job_idle(kws_pending_key(job));
		if (!(atomic_read(&job->state) & KWS_JOB_RUNNING))
			kws_job_set_error(job, -ECANCELED);
		/* Pairs with the CASes in submit.c, which may then overwrite the pending fields. */
		atomic_fetch_andnot(KWS_JOB_PENDING, &job->state);
		kws_racy();
		if (on_withdrawal)
			on_withdrawal(job);
	}
	kws_job_unwatch(bucket, job);
	if (withdrawn)
		let_go(&taken);
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
	return withdrawn;
}

/* As kws_withdraw(), for the run that @waiter follows. */
bool kws_waiter_withdraw(const struct kws_waiter *waiter)
{
	return withdraw(waiter->job, waiter, false, NULL);
}

/* As kws_cancel(). @on_withdrawal runs in atomic context, before any waiter returns. */
bool kws_job_cancel(struct kws_job *job, void (*on_withdrawal)(struct kws_job *job))
{
	return withdraw(job, NULL, true, on_withdrawal);
}

static bool withdraw_and_wait(struct kws_job *job, bool cancel)
{
	bool withdrawn;
	int state;

	atomic_add(KWS_JOB_BARRED, &job->state);
	withdrawn = withdraw(job, NULL, cancel, NULL);
	kws_wait(job);
	/* An upcall that has initialised the job has lifted the bar already. */
	state = atomic_read(&job->state);
	while (state >= KWS_JOB_BARRED &&
	       !atomic_try_cmpxchg(&job->state, &state, state - KWS_JOB_BARRED))
		;
	return withdrawn;
}

/**
 * kws_withdraw() - take back a job's pending run, delayed or not
 * @job: the job
 *
 * A withdrawn run calls neither the body nor the callback. Every other run that was
 * submitted calls both. A run in progress is left alone.
 *
 * Context: Any but NMI. Does not sleep; the job may still be running afterwards.
 * Return: Whether a run was pending.
 */
bool kws_withdraw(struct kws_job *job)
{
	return withdraw(job, NULL, false, NULL);
}
EXPORT_SYMBOL_GPL(kws_withdraw);

/**
 * kws_withdraw_sync() - take back a job's pending run, and wait until the job is idle
 * @job: the job; nothing may free it meanwhile
 *
 * Submitting @job fails meanwhile, so this also stops a job that resubmits itself,
 * unless that initialises itself again.
 *
 * Context: As kws_wait().
 * Return: As kws_withdraw().
 */
bool kws_withdraw_sync(struct kws_job *job)
{
	return withdraw_and_wait(job, false);
}
EXPORT_SYMBOL_GPL(kws_withdraw_sync);

/**
 * kws_cancel() - as kws_withdraw(), and also ask a run in progress to stop
 * @job: the job
 *
 * That run fails with -ECANCELED: its joins skip tasks that have not started,
 * kws_spawn() refuses, the loops in it stop, and kws_error() says so. Its body and
 * its callback are called all the same.
 *
 * Context: Any but NMI. Does not sleep; the job may still be running afterwards.
 * Return: As kws_withdraw().
 */
bool kws_cancel(struct kws_job *job)
{
	return withdraw(job, NULL, true, NULL);
}
EXPORT_SYMBOL_GPL(kws_cancel);

/**
 * kws_cancel_sync() - as kws_withdraw_sync(), and also ask a run in progress to stop
 * @job: the job; nothing may free it meanwhile
 *
 * Context: As kws_wait().
 * Return: As kws_withdraw().
 */
bool kws_cancel_sync(struct kws_job *job)
{
	return withdraw_and_wait(job, true);
}
EXPORT_SYMBOL_GPL(kws_cancel_sync);

/* Return: as take_pending(). */
static int move_pending(struct kws_queue *queue, struct kws_job *job, ktime_t delay)
{
	bool full = queue->bound && down_trylock(&queue->room);
	struct kws_bucket *bucket = kws_bucket_of(job);
	struct taken taken = { .room_in = full ? queue : NULL };
	unsigned long flags;
	int err = take_pending(bucket, job, &taken, &flags);

	kws_job_unwatch(bucket, job);
	raw_spin_unlock(&bucket->lock);
	if (!err) {
		/* If it keeps the room that it had, that may be none: see kws_queue_free_room(). */
		u8 kept = KWS_SCOPE_NOIO | KWS_SCOPE_NOFS | (full ? KWS_SCOPE_NESTED : 0);

		kws_job_aim(queue, job, taken.scope & kept);
		kws_racy();
		kws_delay_place(queue, job, delay);
	}
	if (!full)
		kws_queue_free_room(err ? queue : taken.queue, taken.scope);
	if (!err)
		let_go(&taken);
	local_irq_restore(flags);
	return err;
}

/**
 * kws_rearm() - submit a job after a delay, in place of any run that is pending
 * @queue: the queue, or NULL for the default one
 * @job: the job
 * @delay: the least time to wait from now; zero or less for none
 *
 * It is one step: the job never looks idle meanwhile. A run in progress is left alone.
 * A flush that was waiting for the pending run does not wait for its new time.
 *
 * Context: Any but NMI. Does not sleep or allocate.
 * Return: 0; -EALREADY if a run was pending, which has moved to @queue and the new
 * time; or, with nothing changed, another error of kws_submit_delayed().
 */
int kws_rearm(struct kws_queue *queue, struct kws_job *job, ktime_t delay)
{
	int err;

	queue = queue ?: kws_default_queue;
	do {
		err = kws_submit_delayed(queue, job, delay);
		if (err == -EALREADY)
			err = move_pending(queue, job, delay) ?: -EALREADY;
	} while (err == -ENOENT);
	return err;
}
EXPORT_SYMBOL_GPL(kws_rearm);
