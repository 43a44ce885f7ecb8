// SPDX-License-Identifier: GPL-2.0
/*
 * Submit items one at a time, then flush. A client embeds its work items in
 * objects that it has anyway, so making them is not timed.
 */
#include <linux/kthread.h>
#include <linux/percpu.h>
#include <linux/slab.h>

#include "items.h"

#define POLL_PERIOD 1024

struct items items __read_mostly;

/* Each CPU adds to its own. Zero between rounds. */
static DEFINE_PER_CPU(u64, sum);

/* The round's array, so that an item's address gives its index. */
static union {
	struct kws_job *jobs;
	struct work_struct *works;
	struct kthread_work *kworks;
} array __read_mostly;

/* Not inlined, so that the serial engine too makes a call for each item. */
noinline void items_run(u32 index)
{
	if (!items.value)
		this_cpu_inc(sum);
	else if (!bench_poll())
		this_cpu_add(sum, items.value(index));
}

void items_collect(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		bench.round->result += per_cpu(sum, cpu);
		per_cpu(sum, cpu) = 0;
	}
}

static bool should_submit(u32 index)
{
	return index < items.count && ((index + 1) % POLL_PERIOD || !bench_poll());
}

int items_serial(void)
{
	u32 i;

	bench_start();
	for (i = 0; should_submit(i); i++)
		items_run(i);
	bench_stop();
	items_collect();
	return 0;
}

static int job_body(struct kws_ctx *ctx, struct kws_task *task)
{
	items_run(container_of(task, struct kws_job, task) - array.jobs);
	return 0;
}

int items_kws(void)
{
	int err = 0;
	u32 i;

	array.jobs = bench_alloc_array(items.count, sizeof(*array.jobs));
	if (!array.jobs)
		return -ENOMEM;
	for (i = 0; should_submit(i); i++)
		kws_job_init(&array.jobs[i], job_body, NULL);
	if (i == items.count) {
		bench_start();
		for (i = 0; !err && should_submit(i); i++)
			err = kws_submit(bench.queue, &array.jobs[i]);
		kws_queue_flush(bench.queue);
		bench_stop();
	}
	items_collect();
	kvfree(array.jobs);
	return err;
}

static void work_body(struct work_struct *work)
{
	items_run(work - array.works);
}

int items_wq(void)
{
	u32 i;

	array.works = bench_alloc_array(items.count, sizeof(*array.works));
	if (!array.works)
		return -ENOMEM;
	for (i = 0; should_submit(i); i++)
		INIT_WORK(&array.works[i], work_body);
	if (i == items.count) {
		bench_start();
		for (i = 0; should_submit(i); i++)
			twin_queue(&array.works[i]);
		flush_workqueue(bench.wq);
		bench_stop();
	}
	items_collect();
	kvfree(array.works);
	return 0;
}

static void kwork_body(struct kthread_work *work)
{
	items_run(work - array.kworks);
}

static int feed_kthread(void)
{
	struct kthread_worker *worker = kthread_create_worker(0, "kws-bench");
	u32 i;

	if (IS_ERR(worker))
		return PTR_ERR(worker);
	/* Some kernels leave it asleep. Either way, its start is not timed. */
	wake_up_process(worker->task);
	kthread_flush_worker(worker);

	bench_start();
	for (i = 0; should_submit(i); i++)
		kthread_queue_work(worker, &array.kworks[i]);
	kthread_flush_worker(worker);
	bench_stop();
	kthread_destroy_worker(worker);
	return 0;
}

int items_kthread(void)
{
	int err = 0;
	u32 i;

	array.kworks = bench_alloc_array(items.count, sizeof(*array.kworks));
	if (!array.kworks)
		return -ENOMEM;
	for (i = 0; should_submit(i); i++)
		kthread_init_work(&array.kworks[i], kwork_body);
	if (i == items.count)
		err = feed_kthread();
	items_collect();
	kvfree(array.kworks);
	return err;
}
