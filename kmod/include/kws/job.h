/* SPDX-License-Identifier: GPL-2.0 */
/* Starting, awaiting and cancelling jobs. A NULL queue means the default queue. */
#ifndef KWS_JOB_H
#define KWS_JOB_H

#include <linux/ktime.h>
#include <linux/module.h>

#include <kws/types.h>

/**
 * struct kws_job_attr - a job's options; zero means the default
 * @done: called after each run
 * @near: where to start, or with kws_on_cpu() where to run; overrides the queue's
 * @help: let a join run any forked task of the job, not only descendants of the
 *        awaited one. Only for jobs that hold no lock across a join.
 */
struct kws_job_attr {
	kws_done_fn done;
	kws_near_t near;
	bool help;
};

void __kws_job_init(struct kws_job *job, kws_fn body, const void *fn,
		    const struct kws_job_attr *attr, struct module *owner, const char *name,
		    struct lock_class_key *key);

#define __kws_body_of(fn) _Generic(fn, kws_handler_fn : (kws_fn)NULL, default : (fn))

/**
 * kws_job_init() - prepare a job, which can then run any number of times
 * @job: the job; not pending or running
 * @fn: its body: a &kws_fn, which receives &job->task; or a &kws_handler_fn
 * @attr: options, or NULL
 *
 * A job that its own handler or callback initialises is a new job: waiting for it
 * no longer covers that call, though flushing the queue does.
 *
 * Context: Any.
 */
#define kws_job_init(job, fn, attr)							\
	do {										\
		static struct lock_class_key __key;					\
		typeof(*(fn)) *__fn = (fn);						\
											\
		__kws_job_init(job, __kws_body_of(__fn), __fn, attr, THIS_MODULE,	\
			       "(kws_job)" #job, &__key);				\
	} while (0)

#ifdef CONFIG_LOCKDEP
#define __KWS_STATIC_MAP(name) \
	.lockdep_map = STATIC_LOCKDEP_MAP_INIT("(kws_job)" #name, &(name))
#else
#define __KWS_STATIC_MAP(...)
#endif

/**
 * KWS_JOB_INITIALIZER() - the value of a static job with default options
 * @name: the job itself, which may be a member of a static struct
 * @fn: as for kws_job_init()
 */
#define KWS_JOB_INITIALIZER(name, fn)						\
	{									\
		.traits = _Generic(fn, kws_handler_fn : __KWS_HANDLER, kws_fn : 0), \
		.body = (fn), .owner = THIS_MODULE, __KWS_STATIC_MAP(name)	\
	}

int __must_check kws_run(struct kws_queue *queue, struct kws_job *job);
int kws_submit(struct kws_queue *queue, struct kws_job *job);
int __must_check kws_submit_wait(struct kws_queue *queue, struct kws_job *job);
int kws_submit_delayed(struct kws_queue *queue, struct kws_job *job, ktime_t delay);
int kws_rearm(struct kws_queue *queue, struct kws_job *job, ktime_t delay);
int __must_check kws_submit_batch(struct kws_queue *queue, struct kws_job *const *jobs, int count);
bool kws_pending(const struct kws_job *job);
struct kws_job *kws_current_job(void);
int kws_wait(struct kws_job *job);
bool kws_flush(struct kws_job *job);
bool kws_withdraw(struct kws_job *job);
bool kws_withdraw_sync(struct kws_job *job);
bool kws_cancel(struct kws_job *job);
bool kws_cancel_sync(struct kws_job *job);
unsigned long __must_check kws_nocancel_save(void);
void kws_nocancel_restore(unsigned long saved);

void __kws_module_drain(struct module *module);

/**
 * kws_module_drain() - run this module's jobs on the NULL queue to their end
 *
 * It does for them what kws_queue_destroy() does for a queue's: delayed ones run at
 * once, new delayed ones are refused meanwhile, and it waits for whatever they
 * submit there. It waits for no other module's jobs. A job or a loop belongs to the
 * module that initialised it.
 *
 * Call it before freeing what such jobs use. kws also calls it after a module's
 * exit function, so that no job runs text that has been freed.
 *
 * Context: Process context, outside the module's jobs. Sleeps uninterruptibly.
 */
#define kws_module_drain() __kws_module_drain(THIS_MODULE)

#endif
