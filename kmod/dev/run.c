// SPDX-License-Identifier: GPL-2.0
/* KWS_IOCTL_RUN: one thread sees a batch through, and parks it to take a signal. */
#include <linux/sched/signal.h>

#include "dev.h"

static void await_news(struct kws_pipeline *pipeline)
{
	bool sleep;

	spin_lock(&pipeline->user->lock);
	sleep = kws_pipeline_rest(pipeline);
	reinit_completion(&pipeline->wake);
	spin_unlock(&pipeline->user->lock);

	if (sleep)
		wait_for_completion_interruptible(&pipeline->wake);
}

static int drive(struct kws_pipeline *pipeline)
{
	do {
		bool more;

		kws_pipeline_collect(pipeline);
		more = kws_pipeline_fetch(pipeline);
		if (kws_pipeline_over(pipeline))
			return pipeline->error;
		if (!more)
			await_news(pipeline);
	} while (!signal_pending(current));
	return -ERESTARTSYS;
}

static struct kws_pipeline *resume(struct kws_client *client, const struct kws_batch *batch)
{
	struct kws_handle *handle = kws_handle_take(client, batch->id, KWS_HANDLE_RUN);
	struct kws_pipeline *pipeline;

	if (!handle)
		return ERR_PTR(-ESRCH);
	pipeline = kws_pipeline_of(handle);
	if (pipeline->entries == batch->entries && pipeline->count == batch->count &&
	    pipeline->entry_size == batch->entry_size)
		return pipeline;
	kws_pipeline_drop(handle);
	return ERR_PTR(-EINVAL);
}

/* Starts or resumes @batch, whose inputs are checked, and sets its outputs whatever it returns. */
int kws_batch_run(struct kws_client *client, struct kws_batch *batch)
{
	struct kws_pipeline *pipeline;
	int err;
	u32 id;

	pipeline = batch->id ? resume(client, batch) :
			       kws_pipeline_create(client, batch, KWS_HANDLE_RUN);
	batch->id = 0;
	batch->failed = 0;
	batch->cpu_ns = 0;
	if (IS_ERR(pipeline))
		return PTR_ERR(pipeline);

	err = drive(pipeline);
	batch->failed = pipeline->failed;
	batch->cpu_ns = atomic64_read(&pipeline->cpu_ns);

	/* A dying task will not resume, and others may keep the descriptor open. */
	if (err == -ERESTARTSYS && !fatal_signal_pending(current)) {
		err = kws_handle_park(client, &pipeline->handle, &id);
		if (!err) {
			batch->id = id;
			return -ERESTARTSYS;
		}
	}
	kws_pipeline_drop(&pipeline->handle);
	return err;
}
