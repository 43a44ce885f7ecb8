// SPDX-License-Identifier: GPL-2.0
/*
 * Reports a job that waits or runs for too long. It looks once a second, from
 * the tick that follows a wake-up until it finds the pool idle.
 */
#define pr_fmt(fmt) "kws: " fmt

#include <linux/delay.h>
#include <linux/moduleparam.h>
#include <linux/ratelimit.h>
#include <linux/sched/debug.h>

#include "compat.h"
#include "queue.h"
#include "worker.h"

static unsigned int limit __read_mostly = 30;
module_param_named(watchdog_seconds, limit, uint, 0644);
MODULE_PARM_DESC(watchdog_seconds, "Report a job that waits or runs for this long; 0 for never");

static DEFINE_RATELIMIT_STATE(reports, 10 * HZ, 10);

/* The caller has made the pool busy, and has issued a full barrier since. */
void kws_watchdog_arm(struct kws_pool *pool)
{
	kws_pool_arm(pool, &pool->watchdog_armed, &pool->watchdog, NSEC_PER_SEC, 50 * NSEC_PER_MSEC,
		     HRTIMER_MODE_REL_SOFT);
}

static void report(const struct kws_pool *pool, const struct kws_queue *queue, kws_fn fn,
		   const char *verb, unsigned int seconds)
{
	pr_warn("job %ps of queue \"%*pE\" on pool %s has %s for %u s\n", fn,
		(int)strlen(queue->name), queue->name, pool->name, verb, seconds);
}

/* Return: whether a job waits in @inbox. */
static bool check_inbox(const struct kws_pool *pool, struct kws_inbox *inbox, unsigned int most)
{
	const struct kws_queue *queue = NULL;
	unsigned int seconds = 0;
	struct kws_job *oldest;
	unsigned long flags;
	kws_fn fn = NULL;
	bool late;

	if (kws_inbox_busy(inbox)) {
		local_irq_save(flags);
		kws_inbox_lock(&inbox->out_lock);
		kws_inbox_refill(inbox);
		oldest = list_first_entry_or_null(&inbox->ready, struct kws_job, link);
		if (oldest) {
			queue = oldest->pending_queue;
			fn = oldest->task.fn;
			seconds = ((u32)jiffies - oldest->posted) / HZ;
		}
		kws_inbox_unlock(&inbox->out_lock);
		local_irq_restore(flags);
	}
	late = queue && seconds >= most;
	if (late && !inbox->late && __ratelimit(&reports))
		report(pool, queue, fn, "waited", seconds);
	inbox->late = late;
	return queue;
}

/* Runs in an interrupt on the thread's CPU: no other can unwind it while it runs. */
static void show_stack_here(void *data)
{
	struct kws_worker *worker = data;
	struct task_struct *task = READ_ONCE(worker->task);

	if (task)
		sched_show_task(task);
	/* Pairs with the acquire in kws_watchdog_stop(). */
	atomic_dec_return_release(&worker->pool->stacks_due);
}

static void show_stack_of(struct kws_worker *worker, struct task_struct *task)
{
	call_single_data_t *call = &worker->watch.call;

	if (!call->func)
		INIT_CSD(call, show_stack_here, worker);
	atomic_inc(&worker->pool->stacks_due);
	if (smp_call_function_single_async(task_cpu(task), call))
		show_stack_here(worker);
}

/* Return: whether @worker is in a job, or is a guest who is about to be. */
static bool check_worker(struct kws_worker *worker, unsigned int most)
{
	/* Pairs with the release in kws_watch(). */
	const struct kws_queue *queue = smp_load_acquire(&worker->watch.queue);
	unsigned long tasks = READ_ONCE(worker->ctx.tasks);
	struct task_struct *task = READ_ONCE(worker->task);
	struct kws_watch *watch = &worker->watch;

	if (!queue || tasks != watch->tasks) {
		watch->tasks = tasks;
		watch->seconds = 0;
		watch->late = false;
	} else if (++watch->seconds >= most && !watch->late) {
		watch->late = true;
		if (__ratelimit(&reports)) {
			report(worker->pool, queue, READ_ONCE(watch->fn), "run", watch->seconds);
			if (task)
				show_stack_of(worker, task);
		}
	}
	return queue || READ_ONCE(worker->busy) ||
	       (task && worker == READ_ONCE(worker->station)->guest);
}

static enum hrtimer_restart look(struct hrtimer *timer)
{
	struct kws_pool *pool = container_of(timer, struct kws_pool, watchdog);
	unsigned int most = READ_ONCE(limit) ?: UINT_MAX, cursor, i;
	struct kws_worker *worker;
	bool active;

	/* Pairs with the barrier of kws_watchdog_arm()'s caller, who may have seen us armed. */
	smp_store_mb(pool->watchdog_armed, 0);
	/* Queues and threads are freed a grace period after their last job. */
	rcu_read_lock();
	active = check_inbox(pool, &pool->urgent, most);
	for (i = 0; i < kws_nr_rescuers(pool); i++)
		active |= check_inbox(pool, &pool->rescuers[i]->inbox, most);
	for (i = 0; i < kws_nr_stations(pool); i++) {
		active |= check_inbox(pool, &pool->stations[i]->inbox, most);
		active |= READ_ONCE(pool->stations[i]->running);
		for (cursor = 0; (worker = kws_next_worker(pool->stations[i], &cursor));)
			active |= check_worker(worker, most);
	}
	rcu_read_unlock();
	if (active)
		kws_watchdog_arm(pool);
	return HRTIMER_NORESTART;
}

void kws_watchdog_init(struct kws_pool *pool)
{
	kws_hrtimer_setup(&pool->watchdog, look, HRTIMER_MODE_REL_SOFT);
}

/* Nothing can arm it any more. */
void kws_watchdog_stop(struct kws_pool *pool)
{
	hrtimer_cancel(&pool->watchdog);
	/* Pairs with the release in show_stack_here(). */
	while (atomic_read_acquire(&pool->stacks_due))
		usleep_range(100, 200);
}
