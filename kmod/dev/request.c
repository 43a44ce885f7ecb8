// SPDX-License-Identifier: GPL-2.0
/*
 * Handing a request's windows from the submitter to the workers.
 *
 * A request holds up to two: the one being worked on, and the next. It runs once
 * for each, so that a long input takes turns with other work. The end of one run
 * makes the next ready without the submitter's help.
 */
#include <linux/mm.h>

#include "dev.h"

/* Requests with a page of memory or less are too cheap to take the lock for singly. */
#define MAX_STAGED 32
/* The window that a batch may have past the limits. Small, since a user can have many batches. */
#define OVERDRAFT_PAGES 16U

/*
 * Returns NULL while the pipeline or its user is at a limit. Then the pipeline
 * has a window, whose run will end and bring news.
 */
static struct kws_window *window_get(struct kws_pipeline *pipeline, unsigned int pages)
{
	unsigned int held = atomic_read(&pipeline->pages);
	struct kws_window *window;

	if (held + pages > pipeline->ahead)
		return NULL;
	if (!kws_user_charge(pipeline->user, KWS_BYTES, pages * PAGE_SIZE)) {
		if (held)
			return NULL;
		pages = min(pages, OVERDRAFT_PAGES);
		kws_user_overdraw(pipeline->user, KWS_BYTES, pages * PAGE_SIZE);
	}
	window = kws_window_alloc(pages);
	if (!window) {
		kws_user_uncharge(pipeline->user, KWS_BYTES, pages * PAGE_SIZE);
		return ERR_PTR(-ENOMEM);
	}
	atomic_add(pages, &pipeline->pages);
	pipeline->budget -= pages;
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

static int digest_run(struct kws_ctx *ctx, struct kws_request *req)
{
	struct kws_instance *instance = &req->instance;
	const struct kws_op *op = &instance->offer->op;
	int ret = 0;

	if (req->window && op->update)
		ret = op->update(ctx, instance->state, req->window);
	if (ret >= 0 && req->last && !req->more && op->final) {
		ret = op->final(ctx, instance->state, instance->out);
		if (WARN_ON_ONCE(ret > (int)instance->out_size))
			ret = -EIO;
		req->out_len = max(ret, 0);
	}
	return min(ret, 0);
}

/* Gives the operation a busy request's window, and then releases that. */
int kws_request_run(struct kws_ctx *ctx, struct kws_request *req, struct kws_billing *billing)
{
	struct kws_offer *offer = req->instance.offer;
	struct kws_pipeline *pipeline = req->pipeline;
	int err = READ_ONCE(pipeline->cancelled) ? -ECANCELED : READ_ONCE(req->error);

	if (!err && !kws_offer_enter(offer))
		err = -ENOENT;
	if (!err) {
		kws_billing_start(billing, &pipeline->cpu_ns);
		if (req->window)
			req->window->billing = billing;
		err = offer->op.transform ? kws_chunk_run(ctx, req) : digest_run(ctx, req);
		kws_billing_stop(billing);
		kws_offer_leave(offer);
	}
	/* Before the news, so that the submitter sees the room that this makes. */
	window_put(pipeline, req->window);
	/* An operation that gave up may have said nothing of it. */
	return err ?: kws_error(ctx);
}

/* Decides what a request does next, unless it is busy. */
static void advance(struct kws_request *req, int error)
{
	struct kws_pipeline *pipeline = req->pipeline;

	lockdep_assert_held(&pipeline->user->lock);
	if (error && !req->error)
		WRITE_ONCE(req->error, error);
	if (req->busy)
		return;

	/* After an error a window still has a run, to release it without the submitter. */
	if (!req->last && (req->next || (req->ended && !req->error))) {
		req->window = req->next;
		WRITE_ONCE(req->next, NULL);
		req->last = req->ended;
		req->busy = true;
		pipeline->nr_busy++;
		list_add_tail(&req->turn, &pipeline->ready);
		kws_runners_offer(pipeline);
	} else if (req->ended) {
		list_add_tail(&req->turn, &pipeline->finished);
		pipeline->news = true;
	}
}

/* Follows kws_request_run(), under the user's lock. */
void kws_request_ran(struct kws_request *req, int error)
{
	struct kws_pipeline *pipeline = req->pipeline;

	req->window = NULL;
	req->busy = false;
	pipeline->nr_busy--;
	advance(req, error);
	kws_desk_review(pipeline);
	pipeline->news = true;
	/* A request that wants input cannot wait, but results are cheaper to collect in bulk. */
	if (!req->ended || pipeline->nr_busy <= pipeline->wake_at)
		kws_pipeline_wake(pipeline);
}

static void push(struct kws_request *req, struct kws_window *window, bool ended, int error)
{
	struct kws_user *user = req->pipeline->user;

	req->shared = true;
	spin_lock(&user->lock);
	if (window)
		WRITE_ONCE(req->next, window);
	req->ended = ended;
	advance(req, error);
	kws_runners_unlock(req->pipeline->desk);
}

/* Finishes a request that has not been fed. */
void kws_request_refuse(struct kws_request *req, int error)
{
	kws_source_close(&req->source);
	push(req, NULL, true, error);
}

/* Makes the staged requests ready. */
void kws_request_publish(struct kws_pipeline *pipeline)
{
	if (!pipeline->nr_staged)
		return;
	spin_lock(&pipeline->user->lock);
	list_splice_tail_init(&pipeline->staged, &pipeline->ready);
	pipeline->nr_busy += pipeline->nr_staged;
	kws_runners_offer(pipeline);
	kws_runners_unlock(pipeline->desk);
	pipeline->nr_staged = 0;
}

/* As push(), for a request's whole input. */
static void stage(struct kws_request *req, struct kws_window *window, bool urgent)
{
	struct kws_pipeline *pipeline = req->pipeline;

	req->window = window;
	req->ended = true;
	req->last = true;
	req->busy = true;
	list_add_tail(&req->turn, &pipeline->staged);
	if (++pipeline->nr_staged == MAX_STAGED || urgent)
		kws_request_publish(pipeline);
}

/* Returns 0 and maybe a window, 1 at a limit, or the entry's error. */
static int fetch_window(struct kws_request *req, struct kws_window **result)
{
	bool chunk = req->instance.offer->op.transform;
	struct kws_window *window;
	int ret = chunk ? kws_chunk_charge(req) : 0;

	if (ret)
		return ret;
	if (!req->source.left)
		return chunk ? kws_chunk_allocate(req) : 0;
	window = window_get(req->pipeline, kws_source_pages(&req->source));
	if (IS_ERR_OR_NULL(window))
		return window ? PTR_ERR(window) : 1;
	ret = kws_source_fill(&req->source, window);
	if (!ret && chunk)
		ret = kws_chunk_allocate(req);
	if (ret || !window->len)
		window_put(req->pipeline, window);
	else
		*result = window;
	return ret;
}

/*
 * Fetches a window for a request on the feeding list, and takes it off the list
 * when its input ends. Returns false if nothing can be done before there is news.
 */
bool kws_request_feed(struct kws_request *req)
{
	struct kws_pipeline *pipeline = req->pipeline;
	struct kws_window *window = NULL;
	bool ended, file = req->source.file;
	/* Stale values do no harm: whoever changes these three also brings news. */
	int ret = READ_ONCE(pipeline->cancelled) ? -ECANCELED : READ_ONCE(req->error);

	if (!ret)
		ret = READ_ONCE(req->next) ? 1 : fetch_window(req, &window);
	if (ret > 0)
		return false;

	ended = ret || !req->source.left;
	if (ended) {
		kws_source_close(&req->source);
		list_del_init(&req->link);
		pipeline->nr_feeding--;
	}
	if (ended && !ret && !req->shared)
		stage(req, window, file || req->source.taken > PAGE_SIZE);
	else
		push(req, window, ended, ret);
	return true;
}

/* Frees all that a request holds. It is not busy, so no worker can be looking. */
void kws_request_reset(struct kws_request *req)
{
	window_put(req->pipeline, req->next);
	kws_entry_release(req);
	req->next = NULL;
	req->error = 0;
	req->shared = false;
	req->ended = false;
	req->last = false;
	req->out_len = 0;
}
