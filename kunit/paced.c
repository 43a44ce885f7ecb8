// SPDX-License-Identifier: GPL-2.0
/*
 * For the tests of kws top, stats and trace: a steady load with known figures. Four jobs take
 * turns on an ordered queue, whose name needs every kind of escaping. Its twin stays empty.
 */
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/module.h>

#include <kws.h>

#define NAME "a\"b\\c\n\033[2J\303\251\377"

static struct kws_pool *pool;
static struct kws_queue *queue, *twin;
static struct kws_job jobs[4];
static struct task_struct *feeder;

static int paced_body(struct kws_ctx *ctx, struct kws_task *task)
{
	msleep(20);
	return -EDOM;
}

static int feed(void *unused)
{
	unsigned int i;
	int err = 0;

	for (i = 0; !kthread_should_stop(); i = (i + 1) % ARRAY_SIZE(jobs)) {
		kws_wait(&jobs[i]);
		err = kws_submit(queue, &jobs[i]) ?: err;
	}
	return err;
}

static void stop(void)
{
	if (!IS_ERR_OR_NULL(feeder))
		kthread_stop(feeder);
	kws_queue_destroy(twin);
	kws_queue_destroy(queue);
	kws_pool_destroy(pool);
}

static int start(void)
{
	struct kws_pool_attr pool_attr = { .cpus = cpumask_of(0), .max_spares = -1, .nice = -3 };
	struct kws_queue_attr attr = { .max_active = 1 };
	unsigned int i;

	pool = kws_pool_create("paced", &pool_attr);
	if (IS_ERR(pool))
		return PTR_ERR(pool);
	attr.pool = pool;
	queue = kws_queue_create(NAME, &attr);
	attr.flags = KWS_QUEUE_HIGHPRI;
	twin = kws_queue_create(NAME, &attr);
	if (IS_ERR(queue) || IS_ERR(twin))
		return -ENOMEM;
	for (i = 0; i < ARRAY_SIZE(jobs); i++)
		kws_job_init(&jobs[i], paced_body, NULL);
	feeder = kthread_run(feed, NULL, "kws-paced");
	return PTR_ERR_OR_ZERO(feeder);
}

static int __init paced_init(void)
{
	int err = start();

	if (err)
		stop();
	return err;
}

module_init(paced_init);
module_exit(stop);
MODULE_DESCRIPTION("A steady load for the tests of kws top, stats and trace");
MODULE_LICENSE("GPL");
