// SPDX-License-Identifier: GPL-2.0
/* For the watchdog test: until unload, jobs are stuck in each way, and one is merely long. */
#include <linux/completion.h>
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/module.h>

#include <kws.h>

enum { SPINNER, WAITER, CALLER, GUEST, BUSY, NR_JOBS };

static DECLARE_COMPLETION(unloading);
static struct kws_pool *pool;
static struct kws_queue *narrow, *wide;
static struct kws_job jobs[NR_JOBS];
static struct kws_task step;
static struct task_struct *guest;

static noinline int linger(void)
{
	while (!completion_done(&unloading))
		msleep(50);
	return 0;
}

/* No two return the same, or the compiler might fold them, and their names, into one. */
static int spinner_body(struct kws_ctx *ctx, struct kws_task *task)
{
	while (!completion_done(&unloading))
		cond_resched();
	return 0;
}

static int waiter_body(struct kws_ctx *ctx, struct kws_task *task)
{
	return -EAGAIN;
}

static int caller_body(struct kws_ctx *ctx, struct kws_task *task)
{
	return -EINTR;
}

static int guest_body(struct kws_ctx *ctx, struct kws_task *task)
{
	return linger() ?: -EIO;
}

static void linger_in_callback(struct kws_job *job, int error)
{
	linger();
}

static int busy_body(struct kws_ctx *ctx, struct kws_task *task)
{
	msleep(20);
	return completion_done(&unloading) ? 0 : kws_spawn(ctx, &step, busy_body);
}

static int guest_main(void *unused)
{
	int err = kws_run(wide, &jobs[GUEST]);

	while (!kthread_should_stop())
		msleep(20);
	return err;
}

static void stop(void)
{
	complete_all(&unloading);
	if (!IS_ERR_OR_NULL(guest))
		kthread_stop(guest);
	kws_queue_destroy(wide);
	kws_queue_destroy(narrow);
	kws_pool_destroy(pool);
}

static int start(void)
{
	struct kws_pool_attr pool_attr = { .cpus = cpumask_of(0), .max_spares = -1 };
	struct kws_job_attr job_attr = { .done = linger_in_callback };
	struct kws_queue_attr queue_attr = {};

	pool = kws_pool_create("single", &pool_attr);
	if (IS_ERR(pool))
		return PTR_ERR(pool);
	queue_attr.pool = pool;
	narrow = kws_queue_create("odd\nname", &queue_attr);
	wide = kws_queue_create("wide", NULL);
	if (IS_ERR(narrow) || IS_ERR(wide))
		return -ENOMEM;
	kws_job_init(&jobs[SPINNER], spinner_body, NULL);
	kws_job_init(&jobs[WAITER], waiter_body, NULL);
	kws_job_init(&jobs[CALLER], caller_body, &job_attr);
	kws_job_init(&jobs[GUEST], guest_body, NULL);
	kws_job_init(&jobs[BUSY], busy_body, NULL);
	guest = kthread_run(guest_main, NULL, "kws-stuck");
	return PTR_ERR_OR_ZERO(guest) ?: kws_submit(narrow, &jobs[SPINNER]) ?:
	       kws_submit(narrow, &jobs[WAITER]) ?: kws_submit(wide, &jobs[CALLER]) ?:
	       kws_submit(wide, &jobs[BUSY]);
}

static int __init stuck_init(void)
{
	int err = start();

	if (err)
		stop();
	return err;
}

module_init(stuck_init);
module_exit(stop);
MODULE_DESCRIPTION("Stuck kws jobs for the watchdog test");
MODULE_LICENSE("GPL");
