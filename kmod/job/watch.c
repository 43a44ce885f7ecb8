// SPDX-License-Identifier: GPL-2.0
/*
 * Watching a job. It may be freed as soon as it is idle or its upcall starts, so its waiters are
 * listed outside it, in buckets hashed by its address.
 *
 * While a job is watched, no run of it starts or ends without the bucket lock; and while an upcall
 * is watched, it does not end without that lock. Only a submission can then come between.
 */
#include <linux/hash.h>

#include "job.h"

struct kws_bucket kws_buckets[KWS_NR_BUCKETS];

void kws_buckets_init(void)
{
	unsigned int i;

	for (i = 0; i < KWS_NR_BUCKETS; i++) {
		raw_spin_lock_init(&kws_buckets[i].lock);
		INIT_LIST_HEAD(&kws_buckets[i].deferred);
	}
}

struct kws_bucket *kws_bucket_of(const struct kws_job *job)
{
	return &kws_buckets[hash_ptr(job, ilog2(KWS_NR_BUCKETS))];
}

/* The bucket is locked, as for all below. Return: the job's state. */
int kws_job_watch(struct kws_job *job)
{
	/* Pairs with the CASes that start and end a run: we see all that came before. */
	return atomic_fetch_or(KWS_JOB_WATCHED, &job->state);
}

/* This must be the caller's last touch: kws_wait() takes no lock if no flag is set. */
void kws_job_unwatch(struct kws_bucket *bucket, struct kws_job *job)
{
	struct kws_waiter *waiter;

	lockdep_assert_held(&bucket->lock);
	hlist_for_each_entry(waiter, &bucket->waiters, node)
		if (waiter->job == job)
			return;
	/* Pairs with the acquire in kws_job_wait(). */
	atomic_fetch_andnot(KWS_JOB_WATCHED, &job->state);
}

/* @job is watched, or pending. Return: its upcall, now watched, if that is still running. */
struct kws_upcall *kws_upcall_watch(struct kws_job *job)
{
	struct kws_upcall *upcall;
	long held = (long)job;

	/* Pairs with the CAS that sets it, which follows kws_upcall_begin(). */
	if (!(atomic_read_acquire(&job->state) & KWS_JOB_CALLED))
		return NULL;
	while ((upcall = kws_running_upcall(job)))
		if ((atomic_long_cmpxchg(&upcall->job, held, held | KWS_UPCALL_WATCHED) &
		     ~KWS_UPCALL_WATCHED) == held)
			return upcall;
	return NULL;
}

/* @job is watched, or pending. Return: the stage of its run in progress, or NULL. */
const void *kws_job_stage(struct kws_job *job)
{
	/* Pairs with the last write to state in kws_job_finish(), if that run is over. */
	if (atomic_read_acquire(&job->state) & KWS_JOB_RUNNING)
		return &job->run;
	return kws_upcall_watch(job);
}

/* A run has got from one stage to another, or to none. Touches no job. */
void kws_bucket_advance(struct kws_bucket *bucket, const void *from, const void *to, int error)
{
	struct kws_waiter *waiter;

	lockdep_assert_held(&bucket->lock);
	hlist_for_each_entry(waiter, &bucket->waiters, node) {
		if (waiter->stage != from)
			continue;
		waiter->stage = to;
		waiter->error = waiter->error ?: error;
		if (!to)
			wake_up_process(waiter->task);
	}
}
