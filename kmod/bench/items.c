// SPDX-License-Identifier: GPL-2.0
/*
 * Submit each item as a job or a work item, then flush. A client embeds those in
 * objects that it has anyway, so making them is not timed.
 */
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/percpu.h>
#include <linux/slab.h>

#include "items.h"

#define POLL_PERIOD 1024U

struct items items __read_mostly;

/* Each CPU adds to its own. Zero between rounds. */
static DEFINE_PER_CPU(u64, sum);

/* What differs between the engines. */
struct carrier {
	size_t size;				/* of an element of the array */
	void (*init)(u32 index);
	void (*submit)(u32 begin, u32 end);
};

/* As docs/api.md advises. A work item, being smaller, never lies across two lines either. */
struct aligned_job {
	struct kws_job job;
} ____cacheline_aligned;

/* Set for the round. */
static struct carrier carrier __read_mostly;
static struct kws_job **pointers __read_mostly;
/* One array, so that an item's address gives its index. */
static union {
	void *memory;
	struct aligned_job *jobs;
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
	bench_collect(&sum);
}

static void submit_range(u32 begin, u32 end)
{
	u32 step = items.pause_us ? 1 : items.batch ?: POLL_PERIOD;

	for (; begin < end && !bench_poll(); begin += step) {
		carrier.submit(begin, min(begin + step, end));
		if (items.pause_us)
			usleep_range(items.pause_us, items.pause_us);
	}
}

static void submit_share(unsigned int part)
{
	submit_range(bench_boundary(items.count, part), bench_boundary(items.count, part + 1));
}

/* Wait for all that the round's engine has been given. */
static void flush(void)
{
	if (bench.queue)
		kws_queue_flush(bench.queue);
	else if (bench.wq)
		flush_workqueue(bench.wq);
	else if (bench.kworker)
		kthread_flush_worker(bench.kworker);
}

static int run(const struct carrier *with)
{
	u32 i;

	carrier = *with;
	array.memory = bench_alloc_array(items.count, carrier.size);
	if (!array.memory)
		return -ENOMEM;
	for (i = 0; i < items.count && (i % POLL_PERIOD || !bench_poll()); i++)
		carrier.init(i);
	if (items.everywhere) {
		bench_run_crowd(submit_share, flush);
	} else {
		bench_start();
		submit_range(0, items.count);
		flush();
		bench_stop();
	}
	items_collect();
	kvfree(array.memory);
	return 0;
}

static void init_nothing(u32 index)
{
}

static void call(u32 begin, u32 end)
{
	while (begin < end)
		items_run(begin++);
}

/* Time a round whose items need no array. */
int items_submit_all(void (*submit)(u32 begin, u32 end))
{
	const struct carrier bare = { 1, init_nothing, submit };

	return run(&bare);
}

int items_serial(void)
{
	return items_submit_all(call);
}

static int job_body(struct kws_ctx *ctx, struct kws_task *task)
{
	items_run(container_of(task, struct aligned_job, job.task) - array.jobs);
	return 0;
}

static void init_job(u32 index)
{
	kws_job_init(&array.jobs[index].job, job_body, NULL);
	if (pointers)
		pointers[index] = &array.jobs[index].job;
}

/* A batch that stops short shows in the result. */
static void submit_jobs(u32 begin, u32 end)
{
	int ret = 0;

	if (pointers)
		ret = kws_submit_batch(bench.queue, pointers + begin, end - begin);
	else
		while (!ret && begin < end)
			ret = kws_submit(bench.queue, &array.jobs[begin++].job);
	if (ret < 0)
		bench_fail(ret);
}

int items_kws(void)
{
	static const struct carrier jobs = { sizeof(*array.jobs), init_job, submit_jobs };
	int err;

	pointers = items.batch ? bench_alloc_array(items.count, sizeof(*pointers)) : NULL;
	err = run(&jobs);
	kvfree(pointers);
	return err;
}

static void work_body(struct work_struct *work)
{
	items_run(work - array.works);
}

static void init_work(u32 index)
{
	INIT_WORK(&array.works[index], work_body);
}

static void queue_works(u32 begin, u32 end)
{
	while (begin < end)
		twin_queue(&array.works[begin++]);
}

int items_wq(void)
{
	static const struct carrier works = { sizeof(struct work_struct), init_work, queue_works };

	return run(&works);
}

static void kwork_body(struct kthread_work *work)
{
	items_run(work - array.kworks);
}

static void init_kwork(u32 index)
{
	kthread_init_work(&array.kworks[index], kwork_body);
}

static void queue_kworks(u32 begin, u32 end)
{
	while (begin < end)
		kthread_queue_work(bench.kworker, &array.kworks[begin++]);
}

int items_kthread(void)
{
	static const struct carrier kworks = {
		sizeof(struct kthread_work), init_kwork, queue_kworks
	};

	return run(&kworks);
}
