// SPDX-License-Identifier: GPL-2.0
/*
 * The submitter's steps: collect results, feed the requests in flight, start more.
 *
 * All progress is in the pipeline and none on the stack, so a call can end
 * between any two steps and a later call, by any thread, can go on from there.
 */
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "compat.h"
#include "dev.h"

/* Enough that workers do not run dry on small entries while the submitter wakes up. */
#define MIN_RUN_REQUESTS 128U
/* A process that submits is away for longer. */
#define MIN_SUBMITTED_REQUESTS 256U
#define REQUESTS_PER_CPU 4
#define MIN_AHEAD_WINDOWS 8U
/* Entries are charged this many at a time. */
#define CREDIT 16U

static unsigned int width(void)
{
	return num_online_cpus() + 1;
}

static unsigned int most_requests(enum kws_handle_kind kind)
{
	return max(kind == KWS_HANDLE_RUN ? MIN_RUN_REQUESTS : MIN_SUBMITTED_REQUESTS,
		   REQUESTS_PER_CPU * num_online_cpus());
}

unsigned int kws_ahead_entries(void)
{
	return most_requests(KWS_HANDLE_SUBMITTED);
}

unsigned int kws_ahead_pages(void)
{
	return clamp_t(unsigned int, 2 * width(), MIN_AHEAD_WINDOWS, SZ_2G / KWS_WINDOW_BYTES) *
	       KWS_WINDOW_PAGES;
}

/* The caller becomes its submitter. */
struct kws_pipeline *kws_pipeline_create(struct kws_client *client, const struct kws_batch *batch,
					 enum kws_handle_kind kind)
{
	unsigned int i, nr = min(batch->count, most_requests(kind));
	struct kws_pipeline *pipeline;

	if (!kws_user_charge(client->user, KWS_HANDLES, 1))
		return ERR_PTR(-EAGAIN);
	pipeline = kvzalloc(struct_size(pipeline, requests, nr), GFP_KERNEL_ACCOUNT);
	if (!pipeline) {
		kws_user_uncharge(client->user, KWS_HANDLES, 1);
		return ERR_PTR(-ENOMEM);
	}
	mmgrab(current->mm);
	pipeline->handle = (struct kws_handle){ kind, kws_pipeline_drop, current->mm };
	pipeline->client = client;
	pipeline->user = kws_user_get(client->user);
	pipeline->entries = batch->entries;
	pipeline->user_data = batch->user_data;
	pipeline->count = batch->count;
	pipeline->entry_size = batch->entry_size;
	pipeline->width = width();
	pipeline->ahead = kws_ahead_pages();
	pipeline->nr_requests = nr;
	INIT_LIST_HEAD(&pipeline->free);
	INIT_LIST_HEAD(&pipeline->feeding);
	INIT_LIST_HEAD(&pipeline->staged);
	INIT_LIST_HEAD(&pipeline->turn);
	INIT_LIST_HEAD(&pipeline->ready);
	INIT_LIST_HEAD(&pipeline->finished);
	INIT_LIST_HEAD(&pipeline->member);
	INIT_LIST_HEAD(&pipeline->due);
	init_completion(&pipeline->wake);
	for (i = 0; i < nr; i++) {
		pipeline->requests[i].pipeline = pipeline;
		list_add_tail(&pipeline->requests[i].link, &pipeline->free);
	}
	return pipeline;
}

/* For whoever finds it dropped and not busy. */
void kws_pipeline_free(struct kws_pipeline *pipeline)
{
	unsigned int i;

	for (i = 0; pipeline->nr_active && i < pipeline->nr_requests; i++) {
		kws_request_reset(&pipeline->requests[i]);
		cond_resched();
	}
	kws_user_uncharge(pipeline->user, KWS_ENTRIES, pipeline->nr_active);
	kws_user_uncharge(pipeline->user, KWS_HANDLES, 1);
	kws_user_put(pipeline->user);
	kvfree(pipeline);
}

/* Ends the submitter's interest. Unfinished work counts against the user until it has stopped. */
void kws_pipeline_drop(struct kws_handle *handle)
{
	struct kws_pipeline *pipeline = kws_pipeline_of(handle);
	struct kws_user *user = pipeline->user;
	struct mm_struct *mm = handle->mm;
	struct kws_request *req;
	bool idle;

	/* Here and not in a worker, since a last close can wait for a file system. */
	list_for_each_entry(req, &pipeline->feeding, link)
		kws_source_close(&req->source);

	spin_lock(&user->lock);
	pipeline->waiting = false;
	pipeline->dropped = true;
	kws_pipeline_cancel(pipeline);
	idle = !pipeline->nr_busy;
	spin_unlock(&user->lock);

	if (idle)
		kws_pipeline_free(pipeline);
	mmdrop(mm);
}

/* Writes the results of the finished requests, and frees those. */
void kws_pipeline_collect(struct kws_pipeline *pipeline)
{
	struct kws_request *req;
	unsigned int count = 0;
	LIST_HEAD(finished);

	spin_lock(&pipeline->user->lock);
	list_splice_init(&pipeline->finished, &finished);
	pipeline->news = false;
	pipeline->waiting = false;
	spin_unlock(&pipeline->user->lock);

	list_for_each_entry(req, &finished, turn) {
		int status = req->error;

		pipeline->error = kws_entry_end(req, &status) ?: pipeline->error;
		if (status)
			pipeline->failed++;
		kws_request_reset(req);
		list_add(&req->link, &pipeline->free);
		count++;
		if (need_resched())
			cond_resched();
	}
	pipeline->nr_active -= count;
	kws_user_uncharge(pipeline->user, KWS_ENTRIES, count);
}

static bool must_pause(struct kws_pipeline *pipeline)
{
	if (need_resched())
		cond_resched();
	/*
	 * Newer kernels throttle no kthread, and a process only as it returns to user mode. So we
	 * leave as if for a signal, and the call restarts once the cgroup has paid for its workers.
	 */
	if (kws_throttle_is_due())
		set_thread_flag(TIF_NOTIFY_SIGNAL);
	return pipeline->error || pipeline->budget <= 0 || signal_pending(current);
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

static bool charge_entry(struct kws_pipeline *pipeline)
{
	unsigned int wanted = min3(CREDIT, pipeline->count - pipeline->started,
				   pipeline->nr_requests - pipeline->nr_active);

	if (!pipeline->credit)
		pipeline->credit = kws_user_charge(pipeline->user, KWS_ENTRIES, wanted);
	if (pipeline->credit)
		pipeline->credit--;
	else if (!pipeline->nr_active)
		kws_user_overdraw(pipeline->user, KWS_ENTRIES, 1);
	else
		return false;
	return true;
}

/* Starts the next entry. Returns false if it cannot yet. */
static bool start(struct kws_pipeline *pipeline)
{
	struct kws_request *req;
	int status;

	if (pipeline->started == pipeline->count || list_empty(&pipeline->free) ||
	    pipeline->nr_feeding >= pipeline->width || !charge_entry(pipeline))
		return false;

	req = list_first_entry(&pipeline->free, struct kws_request, link);
	list_del(&req->link);
	req->entry = u64_to_user_ptr(pipeline->entries +
				     (u64)pipeline->started * pipeline->entry_size);
	pipeline->started++;
	pipeline->nr_active++;
	pipeline->error = kws_entry_begin(req, &status);
	if (pipeline->error)
		return true;
	if (status) {
		kws_request_refuse(req, status);
		return true;
	}
	list_add_tail(&req->link, &pipeline->feeding);
	pipeline->nr_feeding++;
	kws_request_feed(req);
	return true;
}

/*
 * Starts entries and fetches input, but no more than the pipeline can hold at
 * once. Returns true if it stopped short of what it could do without news. It
 * takes a step before it looks for signals, so that no stream of them stalls a batch.
 */
bool kws_pipeline_fetch(struct kws_pipeline *pipeline)
{
	bool progress;
	int ret;

	if (pipeline->error || (pipeline->started == pipeline->count && !pipeline->nr_feeding))
		return false;
	ret = kws_desk_attend(pipeline);
	if (ret) {
		pipeline->error = min(ret, 0);
		return false;
	}
	pipeline->budget = pipeline->ahead;
	do {
		progress = feed(pipeline);
		while (start(pipeline)) {
			progress = true;
			/* Small entries must not keep a long one waiting for input. */
			if (pipeline->nr_feeding || must_pause(pipeline))
				break;
		}
	} while (progress && !must_pause(pipeline));

	kws_request_publish(pipeline);
	kws_desk_leave(pipeline);
	kws_user_uncharge(pipeline->user, KWS_ENTRIES, pipeline->credit);
	pipeline->credit = 0;
	return progress;
}

/* Whether the submitter has no more to do, ever. */
bool kws_pipeline_over(const struct kws_pipeline *pipeline)
{
	return pipeline->error || (pipeline->started == pipeline->count && !pipeline->nr_active);
}
