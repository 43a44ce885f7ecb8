// SPDX-License-Identifier: GPL-2.0
/*
 * Reports a job that waits or runs for too long. It looks once a second, from
 * the first tick or guest until it finds the pool idle.
 */
#define pr_fmt(fmt) "kws: " fmt

#include <linux/delay.h>
#include <linux/moduleparam.h>
#include <linux/ratelimit.h>
#include <linux/sched/debug.h>

#include "compat.h"
#include "observe.h"

static unsigned int limit __read_mostly = 30;
module_param_named(watchdog_seconds, limit, uint, 0644);
MODULE_PARM_DESC(watchdog_seconds, "Report a job that waits or runs for this long; 0 for never");

static DEFINE_RATELIMIT_STATE(reports, 10 * HZ, 10);

static void report(const struct kws_pool *pool, const struct kws_queue *queue, const void *fn,
		   const char *verb, unsigned int seconds)
{
	pr_warn("job %ps of queue \"%*pE\" on pool %s has %s for %u s\n", fn,
		(int)strlen(queue->name), queue->name, pool->name, verb, seconds);
}

/* The job that has waited longest at a station. */
struct oldest {
	const struct kws_queue *queue;
	const void *fn;
	u64 due;
};

static void find_oldest(struct kws_inbox *inbox, void *arg)
{
	const struct kws_job *job = list_first_entry(&inbox->ready, struct kws_job, link);
	u64 due = kws_meter_due(job);
	struct oldest *oldest = arg;

	if (!oldest->queue || due < oldest->due)
		*oldest = (struct oldest) { kws_pending_queue(job), kws_job_fn(job), due };
}

/* Return: whether a job waits in @rota. */
static bool check_rota(const struct kws_pool *pool, struct kws_rota *rota, unsigned int most)
{
	struct oldest oldest = {};
	unsigned int seconds;
	bool late;

	if (kws_rota_busy(rota))
		kws_rota_for_each(rota, find_oldest, &oldest);
	rota->looks = oldest.queue ? rota->looks + 1 : 0;
	/* The time that a job has spent at its queue's gate is not the pool's fault. */
	seconds = min_t(u64, rota->looks, div_u64(ktime_get_ns() - oldest.due, NSEC_PER_SEC));
	late = seconds >= most;
	if (late && !rota->late && __ratelimit(&reports))
		report(pool, oldest.queue, oldest.fn, "waited", seconds);
	rota->late = late;
	return oldest.queue;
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
	/* Pairs with the release in kws_show_run(). */
	const struct kws_account *account = smp_load_acquire(&worker->account);
	const struct kws_queue *queue = account ? kws_queue_of(account) : NULL;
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
			report(worker->pool, queue, READ_ONCE(worker->fn), "run", watch->seconds);
			if (task)
				show_stack_of(worker, task);
		}
	}
	return queue || READ_ONCE(worker->busy) ||
	       (task && READ_ONCE(worker->role) == KWS_GUEST);
}

static enum hrtimer_restart look(struct hrtimer *timer)
{
	struct kws_pool *pool = container_of(timer, struct kws_pool, watchdog);
	unsigned int most = READ_ONCE(limit) ?: UINT_MAX, i;
	struct kws_worker *worker;
	bool active = false;

	/* Pairs with the tick and the CAS in guest_enter(), which may have seen us armed. */
	smp_store_mb(pool->watchdog_armed, 0);
	/* Queues and threads are freed a grace period after their last job. */
	rcu_read_lock();
	for (i = 0; i < kws_nr_stations(pool); i++)
		active |= check_rota(pool, &pool->stations[i]->rota, most);
	for (i = 0; (worker = kws_pool_next_worker(pool, &i));)
		active |= check_worker(worker, most);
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
