// SPDX-License-Identifier: GPL-2.0
/* From an inbox to a worker: the last tests that a run must pass, and its start. */
#include "job.h"

/* The slow side of start(). */
static noinline void start_locking(struct kws_job *job, struct kws_run *run,
				   struct kws_upcall *upcall)
{
	struct kws_bucket *bucket = kws_bucket_of(job);
	struct kws_waiter *waiter;
	int state;

	raw_spin_lock(&bucket->lock);
	hlist_for_each_entry(waiter, &bucket->waiters, node)
		if (waiter->stage == job && waiter->outer)
			run->outer = waiter->outer;
	if (upcall)
		atomic_long_or(KWS_UPCALL_WATCHED, &upcall->job);
	kws_bucket_advance(bucket, job, upcall ?: (void *)&job->run, 0);
	state = atomic_read(&job->state);
	while (!atomic_try_cmpxchg(&job->state, &state, kws_state_started(state, upcall)))
		;
	raw_spin_unlock(&bucket->lock);
}

/* Turn a run in transit into the run in progress. */
static __always_inline struct kws_run *start(struct kws_worker *worker, struct kws_queue *queue,
					     struct kws_job *job)
{
	struct kws_upcall *upcall = kws_has_handler(job) ? worker->upcall : NULL;
	/* A run that the worker cannot part with has to keep the worker until it is over. */
	bool stays = upcall || unlikely(!worker->run);
	struct kws_run *run = stays ? &worker->upcall->run : worker->run;
	int state;

	kws_run_begin(run, job, job->pending_epoch, job->pending_scope,
		      kws_pending_tenant(queue, job));
	if (stays)
		run->caller = &worker->ctx;
	if (upcall) {
		kws_job_set_error(job, 0);
		kws_upcall_begin(upcall, job);
	} else {
		kws_job_set_run(job, run);
		kws_debug_job_busy(kws_running_key(job));
	}
	kws_debug_job_idle(kws_pending_key(job));
	kws_racy();
	state = atomic_read(&job->state);
	/* Pairs with the CAS in kws_job_make_pending(), which may then overwrite pending fields. */
	if (unlikely(state & KWS_JOB_WATCHED) ||
	    !atomic_try_cmpxchg(&job->state, &state, kws_state_started(state, upcall)))
		start_locking(job, run, upcall);
	return run;
}

/* @job is in transit. Return: its run, now in progress; or NULL if its queue holds it back. */
static __always_inline struct kws_run *try_start(struct kws_worker *worker, struct kws_job *job)
{
	struct kws_queue *queue = kws_pending_queue(job);
	bool passed = likely(!READ_ONCE(queue->gated)) || job->pending_scope & KWS_SCOPE_NESTED ||
		      kws_gate_pass(job);

	if (passed && unlikely(worker->role == KWS_SPARE) && !kws_budget_pass(worker, job))
		return NULL;
	if (unlikely(READ_ONCE(queue->short_staffed)))
		kws_budget_recall(queue);
	if (!passed)
		return NULL;
	kws_meter_start(queue, job);
	return start(worker, queue, job);
}

/* Return: the run of a job of @from's rota, now in progress; or NULL. The caller can reschedule. */
struct kws_run *kws_job_take(struct kws_worker *worker, struct kws_station *from)
{
	struct kws_job *job;
	struct kws_run *run;

	for (;;) {
		local_irq_disable();
		job = kws_rota_take(&from->rota, worker->station);
		run = job ? try_start(worker, job) : NULL;
		local_irq_enable();
		if (likely(run || !job))
			return run;
		cond_resched();
	}
}

static struct kws_job *find_any(struct kws_queue *queue, unsigned int first)
{
	unsigned int count = kws_nr_stations(queue->pool), i;
	struct kws_job *job = kws_budget_oldest(queue);

	/* Each station has two inboxes. */
	for (i = 0; !job && i < 2 * count; i++) {
		unsigned int place = (first + i) % (2 * count);
		struct kws_station *station = queue->pool->stations[place / 2];
		struct kws_inbox *inbox = kws_inbox_at(&queue->account, station->cpu, place % 2);

		/* A server there gets its CPU as soon as we would get it. */
		if (inbox->bound && READ_ONCE(station->server) && kws_station_works(station))
			continue;
		if (READ_ONCE(inbox->enrolled))
			job = kws_rota_take_from(&station->rota, inbox);
	}
	return job;
}

/* As kws_job_take(), for any job of @rescuer's queue that waits for a thread. */
struct kws_run *kws_job_rescue(struct kws_worker *rescuer)
{
	struct kws_job *job;
	struct kws_run *run;

	do {
		cond_resched();
		local_irq_disable();
		job = find_any(rescuer->ward, rescuer->tours++);
		run = job ? try_start(rescuer, job) : NULL;
		local_irq_enable();
	} while (job && !run);
	return run;
}
