// SPDX-License-Identifier: GPL-2.0
/*
 * Fire and forget: the submitter allocates each job or work item, and it frees itself. Each does
 * that in its function. Allocating and freeing are timed.
 */
#include <linux/slab.h>

#include "items.h"

static void *allocate(size_t size)
{
	void *item = kmalloc(size, GFP_KERNEL | __GFP_NOWARN);

	if (!item)
		bench_fail(-ENOMEM);
	return item;
}

static void call_and_free(u32 begin, u32 end)
{
	void *item;

	while (begin++ < end && (item = allocate(sizeof(struct work_struct)))) {
		/* Or the compiler might do without the allocation. */
		OPTIMIZER_HIDE_VAR(item);
		items_run(0);
		kfree(item);
	}
}

int freeing_serial(void)
{
	return items_submit_all(call_and_free);
}

static void job_body(struct kws_ctx *ctx, struct kws_job *job)
{
	items_run(0);
	kfree(job);
}

static void submit_jobs(u32 begin, u32 end)
{
	struct kws_job *job;
	int err;

	while (begin++ < end && (job = allocate(sizeof(*job)))) {
		kws_job_init(job, job_body, NULL);
		err = kws_submit(bench.queue, job);
		if (err) {
			kfree(job);
			bench_fail(err);
		}
	}
}

int freeing_kws(void)
{
	return items_submit_all(submit_jobs);
}

static void work_body(struct work_struct *work)
{
	items_run(0);
	kfree(work);
}

static void queue_works(u32 begin, u32 end)
{
	struct work_struct *work;

	while (begin++ < end && (work = allocate(sizeof(*work)))) {
		INIT_WORK(work, work_body);
		twin_queue(work);
	}
}

int freeing_wq(void)
{
	return items_submit_all(queue_works);
}
