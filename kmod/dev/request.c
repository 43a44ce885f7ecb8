// SPDX-License-Identifier: GPL-2.0
/*
 * Handing a request's windows from the submitter to the workers.
 *
 * A request holds up to two: the one being worked on, and the next. Its job runs
 * once for each, so that a long input takes turns with other users' work. The
 * job's callback starts the next run without the submitter's help.
 */
#include <linux/mm.h>

#include "dev.h"

/*
 * Returns NULL while the pipeline or its user is at a limit. Then the pipeline
 * has a window, whose run will end and bring news.
 */
static struct kws_window *window_get(struct kws_pipeline *pipeline, unsigned int pages)
{
	unsigned int held = atomic_read(&pipeline->pages);
	struct kws_window *window;

	if (held + pages > 2 * pipeline->width * KWS_WINDOW_PAGES ||
	    !kws_user_charge(pipeline->user, KWS_BYTES, pages * PAGE_SIZE, !held))
		return NULL;
	window = kws_window_alloc(pages);
	if (!window) {
		kws_user_uncharge(pipeline->user, KWS_BYTES, pages * PAGE_SIZE);
		return ERR_PTR(-ENOMEM);
	}
	atomic_add(pages, &pipeline->pages);
	return window;
}

static void window_put(struct kws_pipeline *pipeline, struct kws_window *window)
{
	unsigned int pages;

	if (!window)
		return;
	pages = window->capacity;
	kws_window_free(window);
	kws_user_uncharge(pipeline->user, KWS_BYTES, pages * PAGE_SIZE);
	atomic_sub(pages, &pipeline->pages);
}

static int request_run(struct kws_ctx *ctx, struct kws_task *task)
{
	struct kws_request *req = container_of(task, struct kws_request, job.task);
	struct kws_instance *instance = &req->instance;
	const struct kws_op *op = instance->offer->op;
	struct kws_meter meter;
	/* kws_cancel() misses a run that is decided on but not yet submitted. */
	int ret = READ_ONCE(req->error);

	if (ret)
		return ret;

	kws_meter_start(&meter, &req->pipeline->bill);
	if (req->window && op->update) {
		req->window->meter = &meter;
		ret = op->update(ctx, instance->state, req->window);
	}
	if (ret >= 0 && req->last && !req->more && op->final) {
		ret = op->final(ctx, instance->state, instance->out);
		if (WARN_ON_ONCE(ret > (int)instance->out_size))
			ret = -EIO;
		req->out_len = max(ret, 0);
	}
	kws_meter_stop(&meter);
	return min(ret, 0);
}

/* Decides what an idle request does next. Returns true if the caller must submit its job. */
static bool request_advance(struct kws_request *req, int error)
{
	struct kws_pipeline *pipeline = req->pipeline;

	lockdep_assert_held(&pipeline->lock);
	if (error && !req->error)
		WRITE_ONCE(req->error, error);
	if (req->busy)
		return false;

	if (!req->error && !req->last && (req->next || req->ended)) {
		req->window = req->next;
		WRITE_ONCE(req->next, NULL);
		req->last = req->ended;
		req->busy = true;
		pipeline->nr_busy++;
		refcount_inc(&pipeline->refs);
	} else if (req->ended) {
		list_add_tail(&req->link, &pipeline->finished);
	}
	return req->busy;
}

static void request_submit(struct kws_request *req)
{
	/* The job is idle and the queue has no bound. */
	WARN_ON_ONCE(kws_submit(kws_dev_queue, &req->job));
}

static void request_done(struct kws_job *job, int error)
{
	struct kws_request *req = container_of(job, struct kws_request, job);
	struct kws_pipeline *pipeline = req->pipeline;
	bool again;

	/* Before the news, so that the submitter sees the room that this makes. */
	window_put(pipeline, req->window);

	spin_lock(&pipeline->lock);
	req->window = NULL;
	req->busy = false;
	pipeline->nr_busy--;
	again = request_advance(req, error);
	pipeline->news = true;
	/* A request that wants input cannot wait, but results are cheaper to collect in bulk. */
	if (pipeline->waiting && (!req->ended || pipeline->nr_busy <= pipeline->wake_at)) {
		pipeline->waiting = false;
		complete(&pipeline->wake);
	}
	spin_unlock(&pipeline->lock);

	if (again)
		request_submit(req);
	kws_pipeline_put(pipeline);
}

void kws_request_init(struct kws_request *req, struct kws_pipeline *pipeline)
{
	static const struct kws_job_attr attr = { .done = request_done };

	kws_job_init(&req->job, request_run, &attr);
	req->pipeline = pipeline;
}

/*
 * Fetches a window for a request on the feeding list, and takes it off the list
 * when its input ends. Returns false if nothing can be done before a run ends.
 */
bool kws_request_feed(struct kws_request *req)
{
	struct kws_pipeline *pipeline = req->pipeline;
	struct kws_window *window = NULL;
	/* Stale values do no harm: a worker that changes these two also brings news. */
	int err = READ_ONCE(req->error);
	bool ended, submit;

	if (!err && READ_ONCE(req->next))
		return false;
	if (!err && req->source.left) {
		window = window_get(pipeline, kws_source_pages(&req->source));
		if (!window)
			return false;
		err = PTR_ERR_OR_ZERO(window) ?: kws_source_fill(&req->source, window);
		if (err || !window->len) {
			if (!IS_ERR(window))
				window_put(pipeline, window);
			window = NULL;
		}
	}
	ended = err || !req->source.left;
	if (ended) {
		kws_source_close(&req->source);
		list_del(&req->link);
		pipeline->nr_feeding--;
	}

	spin_lock(&pipeline->lock);
	if (window)
		WRITE_ONCE(req->next, window);
	req->ended = ended;
	submit = request_advance(req, err);
	spin_unlock(&pipeline->lock);

	if (submit)
		request_submit(req);
	return true;
}

/* For a pipeline that is given up. Does not wait: a run in progress ends by itself. */
void kws_request_cancel(struct kws_request *req)
{
	bool busy;

	kws_source_close(&req->source);

	spin_lock(&req->pipeline->lock);
	WRITE_ONCE(req->error, -ECANCELED);
	busy = req->busy;
	spin_unlock(&req->pipeline->lock);

	if (busy && kws_cancel(&req->job))
		request_done(&req->job, -ECANCELED);
}

/* Frees all that a request holds. It is not busy, so no worker can be looking. */
void kws_request_reset(struct kws_request *req)
{
	window_put(req->pipeline, req->next);
	kws_entry_release(req);
	req->next = NULL;
	req->error = 0;
	req->ended = false;
	req->last = false;
	req->out_len = 0;
}
