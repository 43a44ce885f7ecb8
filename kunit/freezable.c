// SPDX-License-Identifier: GPL-2.0
/* For the suspend test: two periodic jobs, of which one is freezable, and a witness. */
#include <linux/delay.h>
#include <linux/freezer.h>
#include <linux/kthread.h>
#include <linux/module.h>

#include <kws.h>

/* Each is written by one job alone. */
static unsigned int runs, ran_frozen, plain_ran_frozen;
module_param(runs, uint, 0444);
module_param(ran_frozen, uint, 0444);
module_param(plain_ran_frozen, uint, 0444);

static struct task_struct *witness;
static struct kws_pool *pool;

static struct periodic {
	struct kws_job job;
	struct kws_queue *queue;
	unsigned int streak;	/* runs in a row that saw the witness frozen */
} freezable, plain;

static int witness_main(void *unused)
{
	set_freezable();
	while (!kthread_freezable_should_stop(NULL))
		schedule_timeout_interruptible(HZ / 10);
	return 0;
}

/*
 * The witness may freeze a little before the queue and thaw a little after it,
 * but not by the 0.6 s that a streak of 30 takes.
 */
static int periodic_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct periodic *periodic = container_of(task, struct periodic, job.task);

	msleep(20);
	periodic->streak = READ_ONCE(witness->__state) & TASK_FROZEN ? periodic->streak + 1 : 0;
	if (periodic == &plain) {
		plain_ran_frozen += periodic->streak >= 30;
	} else {
		ran_frozen += periodic->streak >= 30;
		runs++;
	}
	kws_submit_delayed(periodic->queue, &periodic->job, 0);
	return 0;
}

static void stop(void)
{
	kws_queue_destroy(freezable.queue);
	kws_queue_destroy(plain.queue);
	kws_pool_destroy(pool);
	kthread_stop(witness);
}

static int start(struct periodic *periodic, unsigned int flags)
{
	struct kws_queue_attr attr = { .pool = pool, .flags = flags };

	periodic->queue = kws_queue_create("periodic", &attr);
	kws_job_init(&periodic->job, periodic_body, NULL);
	return PTR_ERR_OR_ZERO(periodic->queue) ?: kws_submit(periodic->queue, &periodic->job);
}

static int __init freezable_init(void)
{
	/* pm_test waits by spinning, and cases/suspend.sh has it do that on CPU 0. */
	struct kws_pool_attr attr = { .cpus = cpumask_of(1) };
	int err;

	witness = kthread_run(witness_main, NULL, "kws-witness");
	if (IS_ERR(witness))
		return PTR_ERR(witness);
	pool = kws_pool_create("periodic", &attr);
	err = PTR_ERR_OR_ZERO(pool) ?: start(&freezable, KWS_QUEUE_FREEZABLE) ?: start(&plain, 0);
	if (err)
		stop();
	return err;
}

module_init(freezable_init);
module_exit(stop);
MODULE_DESCRIPTION("Periodic kws jobs for the suspend test");
MODULE_LICENSE("GPL");
