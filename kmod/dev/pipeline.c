// SPDX-License-Identifier: GPL-2.0
/*
 * The submitter's loop: collect results, feed the requests in flight, start more.
 *
 * All of its progress is in the pipeline and none on the stack, so a signal can
 * end the call between any two steps and a later call can go on from there.
 */
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "dev.h"

/* Enough that workers do not run dry on small entries while the submitter wakes up. */
#define MIN_REQUESTS 64U
#define REQUESTS_PER_CPU 4

void kws_pipeline_put(struct kws_pipeline *pipeline)
{
	unsigned int i;

	if (!refcount_dec_and_test(&pipeline->refs))
		return;
	if (pipeline->nr_active) {
		for (i = 0; i < pipeline->nr_requests; i++)
			kws_request_reset(&pipeline->requests[i]);
		kws_user_uncharge(pipeline->user, KWS_ENTRIES, pipeline->nr_active);
		kws_user_uncharge(pipeline->user, KWS_HANDLES, 1);
	}
	kws_user_put(pipeline->user);
	mem_cgroup_put(pipeline->bill.memcg);
	kvfree(pipeline);
}

/* Ends the submitter's interest. Unfinished work counts against the user until it has stopped. */
static void pipeline_drop(struct kws_handle *handle)
{
	struct kws_pipeline *pipeline = container_of(handle, struct kws_pipeline, handle);
	unsigned int i;

	if (pipeline->nr_active) {
		for (i = 0; i < pipeline->nr_requests; i++)
			kws_request_cancel(&pipeline->requests[i]);
	} else {
		kws_user_uncharge(pipeline->user, KWS_HANDLES, 1);
	}
	mmdrop(handle->mm);
	kws_pipeline_put(pipeline);
}

static struct kws_pipeline *pipeline_create(struct kws_client *client,
					    const struct kws_batch *batch)
{
	unsigned int cpus = num_online_cpus();
	unsigned int i, nr = min(batch->count, max(MIN_REQUESTS, REQUESTS_PER_CPU * cpus));
	struct kws_pipeline *pipeline;

	if (!kws_user_charge(client->user, KWS_HANDLES, 1, false))
		return ERR_PTR(-EAGAIN);
	pipeline = kvzalloc(struct_size(pipeline, requests, nr), GFP_KERNEL_ACCOUNT);
	if (!pipeline) {
		kws_user_uncharge(client->user, KWS_HANDLES, 1);
		return ERR_PTR(-ENOMEM);
	}
	mmgrab(current->mm);
	pipeline->handle.mm = current->mm;
	pipeline->handle.drop = pipeline_drop;
	pipeline->user = kws_user_get(client->user);
	pipeline->bill.memcg = get_mem_cgroup_from_mm(current->mm);
	refcount_set(&pipeline->refs, 1);
	pipeline->entries = batch->entries;
	pipeline->count = batch->count;
	pipeline->entry_size = batch->entry_size;
	pipeline->width = cpus + 1;
	pipeline->nr_requests = nr;
	INIT_LIST_HEAD(&pipeline->free);
	INIT_LIST_HEAD(&pipeline->feeding);
	INIT_LIST_HEAD(&pipeline->finished);
	spin_lock_init(&pipeline->lock);
	init_completion(&pipeline->wake);
	for (i = 0; i < nr; i++) {
		kws_request_init(&pipeline->requests[i], pipeline);
		list_add_tail(&pipeline->requests[i].link, &pipeline->free);
	}
	return pipeline;
}

/* Writes the result of a request that is not busy, and frees the request. */
static int retire(struct kws_client *client, struct kws_request *req, int status)
{
	struct kws_pipeline *pipeline = req->pipeline;
	int err = kws_entry_end(client, req, &status);

	if (status)
		pipeline->failed++;
	kws_request_reset(req);
	list_move(&req->link, &pipeline->free);
	pipeline->nr_active--;
	kws_user_uncharge(pipeline->user, KWS_ENTRIES, 1);
	return err;
}

static int collect(struct kws_client *client, struct kws_pipeline *pipeline)
{
	struct kws_request *req, *next;
	LIST_HEAD(finished);
	int err = 0;

	spin_lock(&pipeline->lock);
	list_splice_init(&pipeline->finished, &finished);
	pipeline->news = false;
	pipeline->waiting = false;
	spin_unlock(&pipeline->lock);

	list_for_each_entry_safe(req, next, &finished, link)
		err = retire(client, req, req->error) ?: err;
	return err;
}

/* Returns true if it got anywhere. */
static bool feed(struct kws_pipeline *pipeline)
{
	struct kws_request *req, *next;
	bool progress = false;

	list_for_each_entry_safe(req, next, &pipeline->feeding, link) {
		progress |= kws_request_feed(req);
		if (progress && signal_pending(current))
			break;
	}
	return progress;
}

/* Starts the next entry. Returns 1 if it did, 0 if it cannot yet, or the call's error. */
static int start(struct kws_client *client, struct kws_pipeline *pipeline)
{
	struct kws_request *req;
	int err, status;

	if (pipeline->started == pipeline->count || list_empty(&pipeline->free) ||
	    pipeline->nr_feeding >= pipeline->width ||
	    !kws_user_charge(pipeline->user, KWS_ENTRIES, 1, !pipeline->nr_active))
		return 0;

	req = list_first_entry(&pipeline->free, struct kws_request, link);
	req->entry = u64_to_user_ptr(pipeline->entries +
				     (u64)pipeline->started * pipeline->entry_size);
	pipeline->started++;
	pipeline->nr_active++;
	err = kws_entry_begin(client, req, &status);
	if (err)
		return err;
	if (status)
		return retire(client, req, status) ?: 1;

	list_move_tail(&req->link, &pipeline->feeding);
	pipeline->nr_feeding++;
	kws_request_feed(req);
	return 1;
}

/* Sleeps unless a run has ended since collect(). A signal ends the sleep too. */
static void await_news(struct kws_pipeline *pipeline)
{
	bool sleep;

	spin_lock(&pipeline->lock);
	sleep = !pipeline->news;
	pipeline->waiting = sleep;
	pipeline->wake_at = pipeline->nr_busy / 2;
	reinit_completion(&pipeline->wake);
	spin_unlock(&pipeline->lock);

	if (sleep)
		wait_for_completion_interruptible(&pipeline->wake);
}

/* Each call takes a step before it looks for signals, so that no stream of them stalls a batch. */
static int drive(struct kws_client *client, struct kws_pipeline *pipeline)
{
	do {
		bool progress;
		int ret = collect(client, pipeline);

		if (ret)
			return ret;
		progress = feed(pipeline);
		do {
			ret = start(client, pipeline);
			if (ret < 0)
				return ret;
			progress |= ret;
			cond_resched();
			/* Small entries must not keep a long one waiting for input. */
		} while (ret && list_empty(&pipeline->feeding) && !signal_pending(current));

		if (pipeline->started == pipeline->count && !pipeline->nr_active)
			return 0;
		if (!progress)
			await_news(pipeline);
	} while (!signal_pending(current));
	return -ERESTARTSYS;
}

static struct kws_pipeline *pipeline_resume(struct kws_client *client,
					    const struct kws_batch *batch)
{
	struct kws_handle *handle = kws_handle_take(client, batch->id, current->mm);
	struct kws_pipeline *pipeline;

	if (!handle)
		return ERR_PTR(-ESRCH);
	pipeline = container_of(handle, struct kws_pipeline, handle);
	if (pipeline->entries == batch->entries && pipeline->count == batch->count &&
	    pipeline->entry_size == batch->entry_size)
		return pipeline;
	pipeline_drop(handle);
	return ERR_PTR(-EINVAL);
}

/* Starts or resumes @batch, whose inputs are checked, and sets its outputs whatever it returns. */
int kws_pipeline_run(struct kws_client *client, struct kws_batch *batch)
{
	struct kws_pipeline *pipeline;
	int err;
	u32 id;

	pipeline = batch->id ? pipeline_resume(client, batch) : pipeline_create(client, batch);
	batch->id = 0;
	batch->failed = 0;
	batch->cpu_ns = 0;
	if (IS_ERR(pipeline))
		return PTR_ERR(pipeline);

	err = drive(client, pipeline);
	batch->failed = pipeline->failed;
	batch->cpu_ns = atomic64_read(&pipeline->bill.cpu_ns);

	/* A dying task will not resume, and others may keep the descriptor open. */
	if (err == -ERESTARTSYS && !fatal_signal_pending(current)) {
		err = kws_handle_park(client, &pipeline->handle, &id);
		if (!err) {
			batch->id = id;
			return -ERESTARTSYS;
		}
	}
	pipeline_drop(&pipeline->handle);
	return err;
}
