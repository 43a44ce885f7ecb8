// SPDX-License-Identifier: GPL-2.0
/* What the calling thread is to kws, for code that has no context. */
#include <linux/export.h>
#include <linux/kthread.h>

#include "sched.h"

/* Return: the worker that the current thread is, or is a guest as; or NULL. Process context. */
struct kws_worker *kws_current_worker(void)
{
	if (current->flags & PF_KTHREAD && kthread_func(current) == kws_thread_main)
		return kthread_data(current);
	return kws_sleep_hook_worker();
}

/**
 * kws_current_job() - which job is the caller working for?
 *
 * That is the job whose body, handler, task or callback it is in. In a kws_for() or
 * the like that is nested in a job, it is that job.
 *
 * Context: Any.
 * Return: The job, which its handler or callback may have freed; or NULL if there is
 * none, as in an interrupt.
 */
struct kws_job *kws_current_job(void)
{
	struct kws_worker *worker = in_task() ? kws_current_worker() : NULL;
	const struct kws_run *run;

	if (!worker)
		return NULL;
	for (run = worker->ctx.run; run; run = run->outer)
		if (!(run->traits & __KWS_WRAPPED))
			return run->job;
	return (struct kws_job *)(atomic_long_read(&worker->upcall->job) & ~KWS_UPCALL_WATCHED);
}
EXPORT_SYMBOL_GPL(kws_current_job);

/**
 * kws_nocancel_save() - let the caller's nested runs go on, whatever becomes of its job
 *
 * Until kws_nocancel_restore(), a kws_run(), kws_for(), kws_reduce(), kws_sort() or
 * kws_worklist_run() that the caller starts is not cancelled because the caller's
 * job has failed or is cancelled. Their own errors stop them as usual. It is for a
 * body's clean-up, and for a library that cannot know who calls it. Outside a body
 * it has no effect. Such sections can nest.
 *
 * Context: Process context.
 * Return: A value for kws_nocancel_restore().
 */
unsigned long kws_nocancel_save(void)
{
	struct kws_worker *worker = kws_current_worker();
	unsigned long saved;

	if (!worker)
		return 0;
	saved = (unsigned long)worker->shielded;
	worker->shielded = worker->ctx.run;
	return saved;
}
EXPORT_SYMBOL_GPL(kws_nocancel_save);

/**
 * kws_nocancel_restore() - end the section that kws_nocancel_save() began
 * @saved: what that returned
 *
 * Context: The same body.
 */
void kws_nocancel_restore(unsigned long saved)
{
	struct kws_worker *worker = kws_current_worker();

	if (worker)
		worker->shielded = (const struct kws_run *)saved;
}
EXPORT_SYMBOL_GPL(kws_nocancel_restore);
