// SPDX-License-Identifier: GPL-2.0
/*
 * Noticing that a body has gone to sleep, so that its station can be given another
 * server. Preempt notifiers report it at once. Without them the tick polls, and there
 * are no guests, because those could also migrate unseen.
 */
#include <linux/moduleparam.h>

#include "cpu.h"

bool kws_sleep_hook __read_mostly = IS_ENABLED(CONFIG_PREEMPT_NOTIFIERS);
module_param_named(sleep_hook, kws_sleep_hook, bool, 0444);
MODULE_PARM_DESC(sleep_hook, "Notice sleeping bodies by preempt notifiers, not by polling");

void kws_sleep_hook_fired(struct irq_work *work)
{
	kws_recheck(container_of(work, struct kws_station, vacated), false);
}

static void poll_list(struct list_head *workers)
{
	struct kws_worker *worker, *next;

	list_for_each_entry_safe(worker, next, workers, link) {
		/* A task is cleared before it is stopped, and freed a grace period after that. */
		struct task_struct *task = READ_ONCE(worker->task);

		if (task && READ_ONCE(worker->busy))
			kws_set_state_locked(worker,
					     task_is_running(task) ? KWS_AWAKE : KWS_ASLEEP);
	}
}

/* The fallback. The tick calls it with the station locked, and then surveys the pool. */
void kws_sleep_poll(struct kws_station *station)
{
	poll_list(&station->asleep);
	poll_list(&station->awake);
}

#ifdef CONFIG_PREEMPT_NOTIFIERS

static void sched_in(struct preempt_notifier *notifier, int cpu)
{
	struct kws_worker *worker = container_of(notifier, struct kws_worker, notifier);

	kws_usage_resume(worker);
	if (worker->busy && kws_resume(worker, cpu))
		irq_work_queue(&worker->station->vacated);
}

static void sched_out(struct preempt_notifier *notifier, struct task_struct *next)
{
	struct kws_worker *worker = container_of(notifier, struct kws_worker, notifier);

	kws_usage_pause(worker);
	/* A guest that is runnable, yet leaves an idle CPU behind, is throttled by its cgroup. */
	if (!worker->busy || (task_is_running(current) && !is_idle_task(next)))
		return;
	/* The scheduler's lock is held, so the wake-up has to come from an interrupt. */
	if (kws_set_state(worker, KWS_ASLEEP))
		irq_work_queue(&worker->station->vacated);
}

static struct preempt_ops hook_ops = {
	.sched_in = sched_in,
	.sched_out = sched_out,
};

void kws_sleep_hook_init(void)
{
	if (kws_sleep_hook)
		preempt_notifier_inc();
}

void kws_sleep_hook_exit(void)
{
	if (kws_sleep_hook)
		preempt_notifier_dec();
}

/* Called by @worker's own thread while it has no payer, as is kws_sleep_hook_detach(). */
void kws_sleep_hook_attach(struct kws_worker *worker)
{
	if (!kws_sleep_hook)
		return;
	preempt_notifier_init(&worker->notifier, &hook_ops);
	preempt_disable();
	preempt_notifier_register(&worker->notifier);
	WRITE_ONCE(worker->hooked, true);
	preempt_enable();
}

void kws_sleep_hook_detach(struct kws_worker *worker)
{
	if (!kws_sleep_hook)
		return;
	preempt_disable();
	preempt_notifier_unregister(&worker->notifier);
	WRITE_ONCE(worker->hooked, false);
	preempt_enable();
}

/* Return: the worker that the current thread is attached as, or NULL. */
struct kws_worker *kws_sleep_hook_worker(void)
{
	struct preempt_notifier *notifier;

	hlist_for_each_entry(notifier, &current->preempt_notifiers, link)
		if (notifier->ops == &hook_ops)
			return container_of(notifier, struct kws_worker, notifier);
	return NULL;
}

#else

void kws_sleep_hook_init(void)
{
	kws_sleep_hook = false;
}

void kws_sleep_hook_exit(void)
{
}

void kws_sleep_hook_attach(struct kws_worker *worker)
{
}

void kws_sleep_hook_detach(struct kws_worker *worker)
{
}

struct kws_worker *kws_sleep_hook_worker(void)
{
	return NULL;
}

#endif
