/* SPDX-License-Identifier: GPL-2.0 */
/* Starting, awaiting and cancelling jobs. A NULL queue means the default queue. */
#ifndef KWS_JOB_H
#define KWS_JOB_H

#include <linux/ktime.h>

#include <kws/types.h>

/**
 * struct kws_job_attr - a job's options; zero means the default
 * @done: called after each run
 * @near: where to start; overrides the queue's hint
 * @help: let a join run any forked task of the job, not only descendants of the
 *        awaited one. Only for jobs that hold no lock across a join.
 */
struct kws_job_attr {
	kws_done_fn done;
	kws_near_t near;
	bool help;
};

void __kws_job_init(struct kws_job *job, kws_fn fn, const struct kws_job_attr *attr,
		    const char *name, struct lock_class_key *key);

/**
 * kws_job_init() - prepare a job, which can then run any number of times
 * @job: the job; not pending or running
 * @fn: its body, which receives &job->task
 * @attr: options, or NULL
 *
 * A job that its own callback initialises is a new job: waiting for it no longer
 * covers that callback, though flushing the queue does.
 *
 * A macro only so that each call site has a lockdep class of its own.
 *
 * Context: Any.
 */
#define kws_job_init(job, fn, attr)						\
	do {									\
		static struct lock_class_key __key;				\
										\
		__kws_job_init(job, fn, attr, "(kws_job)" #job, &__key);	\
	} while (0)

int __must_check kws_run(struct kws_queue *queue, struct kws_job *job);
int kws_submit(struct kws_queue *queue, struct kws_job *job);
int __must_check kws_submit_wait(struct kws_queue *queue, struct kws_job *job);
int kws_submit_delayed(struct kws_queue *queue, struct kws_job *job, ktime_t delay);
int __must_check kws_submit_batch(struct kws_queue *queue, struct kws_job *const *jobs, int count);
int kws_wait(struct kws_job *job);
bool kws_cancel(struct kws_job *job);
bool kws_cancel_sync(struct kws_job *job);

#endif
