// SPDX-License-Identifier: GPL-2.0
/* Putting runs that are in transit into an inbox. They may have ended by the time we return. */
#include "job.h"

struct kws_queue *kws_default_queue __read_mostly;

/* Jobs have reached @inbox, which was empty. */
static noinline void announce(struct kws_station *station, const struct kws_inbox *inbox,
			      bool caller_sleeps)
{
	kws_racy();
	kws_notify_jobs(station, inbox,
			!caller_sleeps && station->cpu == smp_processor_id() &&
			!is_idle_task(current));
}

/* Return: the inbox for a job of @queue that is to start @near, and in *@station its station. */
static __always_inline struct kws_inbox *inbox_for(struct kws_queue *queue, kws_near_t near,
						   struct kws_station **station)
{
	*station = kws_pool_station(queue->pool, near);
	/* Where the pool does not work, any worker may take the job, and then moves there. */
	return kws_inbox_at(&queue->account, (*station)->cpu,
			    kws_bound_cpu(near) == (*station)->cpu);
}

void kws_job_post(struct kws_queue *queue, struct kws_job *job, bool caller_sleeps)
{
	struct kws_station *station;
	struct kws_inbox *inbox = inbox_for(queue, kws_near_of(queue, job), &station);

	lockdep_assert_irqs_disabled();
	if (kws_rota_push(&station->rota, inbox, job))
		announce(station, inbox, caller_sleeps);
}

/* Post a short list of @count jobs of @queue. They have no hints. */
void kws_job_post_all(struct kws_queue *queue, struct list_head *jobs, int count)
{
	struct kws_station *station;
	struct kws_inbox *inbox = inbox_for(queue, queue->near, &station);

	if (kws_rota_push_all(&station->rota, inbox, jobs, count))
		announce(station, inbox, false);
}
