// SPDX-License-Identifier: GPL-2.0
/* The end of a run, its upcall, and what is deferred behind it. state.h has the states. */
#include "job.h"

/* Hold a run in transit behind the previous one. Return: false if that is over. */
bool kws_job_defer(struct kws_job *job)
{
	struct kws_bucket *bucket = kws_bucket_of(job);
	const void *stage;

	kws_racy();
	raw_spin_lock(&bucket->lock);
	/* PENDING keeps a RUNNING job from finishing without the lock. */
	stage = kws_job_stage(job);
	if (stage) {
		if (stage != &job->run)
			((struct kws_upcall *)stage)->again = true;
		atomic_or(KWS_JOB_DEFERRED, &job->state);
		if (job->pending_scope & KWS_SCOPE_GATED)
			kws_gate_hold(job, false);
		else
			list_add_tail(&job->link, &bucket->deferred);
	}
	raw_spin_unlock(&bucket->lock);
	return stage;
}

/* Clear @flags, and let a deferred run go on. The bucket is locked. */
static void pass_on(struct kws_job *job, int flags)
{
	bool deferred = atomic_read(&job->state) & KWS_JOB_DEFERRED;
	bool held = deferred && job->pending_scope & KWS_SCOPE_GATED;
	struct kws_queue *queue = deferred ? kws_pending_queue(job) : NULL;

	/* Pairs with the acquires of job->state: whoever goes on sees all that this run did. */
	atomic_fetch_andnot(flags | KWS_JOB_DEFERRED, &job->state);
	kws_racy();
	if (held) {
		kws_gate_resume(queue);
	} else if (deferred) {
		list_del(&job->link);
		kws_job_post(queue, job, false);
	}
}

/* The slow side of kws_job_finish(). */
void kws_job_finish_locking(struct kws_run *run)
{
	struct kws_job *job = run->job;
	struct kws_bucket *bucket = kws_bucket_of(job);
	int error;

	raw_spin_lock_irq(&bucket->lock);
	error = READ_ONCE(run->error);
	kws_job_set_error(job, error);
	kws_bucket_advance(bucket, &job->run, NULL, error);
	pass_on(job, KWS_JOB_RUNNING);
	raw_spin_unlock_irq(&bucket->lock);
}

/* Swap RUNNING for CALLED in one step, so that it never looks idle. Return: the run's error. */
static int begin_callback(struct kws_upcall *upcall, struct kws_run *run)
{
	struct kws_job *job = run->job;
	struct kws_bucket *bucket;
	int error;

	kws_debug_job_idle(kws_running_key(job));
	kws_upcall_begin(upcall, job);
	kws_racy();
	error = READ_ONCE(run->error);
	kws_job_set_error(job, error);
	/* Pairs with the acquires of job->state, whose readers go on to the upcall. */
	if (atomic_cmpxchg(&job->state, KWS_JOB_RUNNING, KWS_JOB_CALLED) == KWS_JOB_RUNNING)
		return error;

	bucket = kws_bucket_of(job);
	raw_spin_lock_irq(&bucket->lock);
	error = READ_ONCE(run->error);
	kws_job_set_error(job, error);
	atomic_long_or(KWS_UPCALL_WATCHED, &upcall->job);
	upcall->again = atomic_fetch_xor(KWS_JOB_RUNNING | KWS_JOB_CALLED, &job->state) &
			KWS_JOB_DEFERRED;
	kws_bucket_advance(bucket, &job->run, upcall, error);
	raw_spin_unlock_irq(&bucket->lock);
	return error;
}

/* @job may be gone. */
static void end_upcall(struct kws_upcall *upcall, struct kws_job *job, int error)
{
	struct kws_bucket *bucket;

	kws_racy();
	/* Both pair with the acquire in kws_running_upcall(). */
	if (atomic_long_cmpxchg(&upcall->job, (long)job, 0) == (long)job)
		return;
	bucket = kws_bucket_of(job);
	raw_spin_lock_irq(&bucket->lock);
	atomic_long_set_release(&upcall->job, 0);
	kws_bucket_advance(bucket, upcall, NULL, error);
	if (upcall->again) {
		upcall->again = false;
		pass_on(job, 0);
	}
	raw_spin_unlock_irq(&bucket->lock);
}

/* As kws_job_finish(), for a job with a callback or a handler. @upcall is the caller's. */
void kws_job_finish_upcall(struct kws_run *run, struct kws_upcall *upcall)
{
	struct kws_queue *queue __maybe_unused = run->epoch->queue;
	struct kws_job *job = run->job;
	int error = run->traits & __KWS_HANDLER ? READ_ONCE(run->error) :
						  begin_callback(upcall, run);

	if (upcall->done) {
		lock_map_acquire(&queue->lockdep_map);
		lock_map_acquire(&upcall->run.lockdep_map);
		upcall->done(job, error);
		lock_map_release(&upcall->run.lockdep_map);
		lock_map_release(&queue->lockdep_map);
	}
	end_upcall(upcall, job, error);
}
