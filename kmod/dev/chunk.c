// SPDX-License-Identifier: GPL-2.0
/*
 * Operations that transform a whole input.
 *
 * Their input arrives in windows like any other, and workers make the private copy.
 * The submitter allocates, because a cgroup past memory.high puts that thread to sleep.
 */
#include <linux/slab.h>

#include "dev.h"

/* The caller has entered the offer. */
static size_t most_output(const struct kws_instance *instance, size_t src_len)
{
	const struct kws_op *op = &instance->offer->op;

	if (!op->bound)
		return instance->out_size;
	return min_t(size_t, op->bound(instance->state, src_len), instance->out_size);
}

/* Sizes the copy of a request whose source is open. Returns the entry's status. */
int kws_chunk_prepare(struct kws_request *req, const struct kws_entry *entry)
{
	struct kws_offer *offer = req->instance.offer;
	struct kws_copy *copy = &req->copy;

	if (req->more)
		return -EINVAL;
	if (kws_source_expected(&req->source) > offer->op.max_input)
		return -EMSGSIZE;
	copy->max_src = min_t(u64, req->source.left, offer->op.max_input);
	/* A file can have more than it claims. One byte shows that. */
	req->source.left = min_t(u64, req->source.left, offer->op.max_input + 1);

	if (!kws_offer_enter(offer))
		return -ENOENT;
	copy->max_dst = min_t(u64, entry->dst.len, most_output(&req->instance, copy->max_src));
	kws_offer_leave(offer);
	return 0;
}

/*
 * Returns 0 once the copy is charged, or the entry's error. Returns 1 at a limit:
 * then the pipeline has another copy, whose request will end and bring news.
 */
int kws_chunk_charge(struct kws_request *req)
{
	struct kws_pipeline *pipeline = req->pipeline;
	unsigned long bytes = req->copy.max_src + req->copy.max_dst;

	if (req->copy.charged)
		return 0;
	if (pipeline->nr_copies >= pipeline->width &&
	    pipeline->copy_bytes >> PAGE_SHIFT >= pipeline->ahead)
		return 1;
	if (bytes && !kws_user_charge(pipeline->user, KWS_BYTES, bytes)) {
		if (pipeline->nr_copies)
			return 1;
		/* Unlike a window, an output stays until user space comes for it. */
		if (kws_user_overdrawn(pipeline->user))
			return -EAGAIN;
		kws_user_overdraw(pipeline->user, KWS_BYTES, bytes);
	}
	req->copy.charged = true;
	pipeline->nr_copies++;
	pipeline->copy_bytes += bytes;
	return 0;
}

/* Follows each fetch of input, before a worker can have that. Returns the entry's status. */
int kws_chunk_allocate(struct kws_request *req)
{
	struct kws_offer *offer = req->instance.offer;
	const struct kws_source *source = &req->source;
	struct kws_copy *copy = &req->copy;

	if (source->taken > copy->max_src)
		return -EMSGSIZE;
	if (!copy->src)
		copy->src = kvmalloc((source->left ? copy->max_src : source->taken) ?: 1,
				     GFP_KERNEL_ACCOUNT);
	if (!copy->src)
		return -ENOMEM;
	if (source->left)
		return 0;

	if (!kws_offer_enter(offer))
		return -ENOENT;
	copy->enough = most_output(&req->instance, source->taken);
	kws_offer_leave(offer);
	copy->dst = kvzalloc(min(copy->enough, copy->max_dst) ?: 1, GFP_KERNEL_ACCOUNT);
	return copy->dst ? 0 : -ENOMEM;
}

static int append(void *arg, const u8 *data, size_t len)
{
	struct kws_copy *copy = arg;

	memcpy(copy->src + copy->src_len, data, len);
	copy->src_len += len;
	return 0;
}

static int transform(struct kws_ctx *ctx, struct kws_request *req)
{
	struct kws_instance *instance = &req->instance;
	struct kws_copy *copy = &req->copy;
	unsigned int room = min(copy->enough, copy->max_dst);
	struct kws_chunk chunk = { copy->src, copy->src_len, copy->dst, room };
	int ret = instance->offer->op.transform(ctx, instance->state, &chunk);

	if (WARN_ON_ONCE(ret > (int)room))
		return -EIO;
	/* If it had all the room that it can be given, a larger destination would not help. */
	if (ret == -ENOSPC && room == copy->enough)
		return -EMSGSIZE;
	req->out_len = ret < 0 ? copy->enough : ret;
	return min(ret, 0);
}

/* kws_chunk_allocate() has seen to it that the windows fit. */
int kws_chunk_run(struct kws_ctx *ctx, struct kws_request *req)
{
	size_t len = req->window ? req->window->len : 0;
	struct kws_copy *copy = &req->copy;
	int err = 0;

	if (len)
		err = kws_window_read(req->window, 0, len, append, copy);
	if (err || !req->last)
		return err;
	err = transform(ctx, req);
	kvfree(copy->src);
	copy->src = NULL;
	return err;
}

void kws_chunk_release(struct kws_request *req)
{
	struct kws_pipeline *pipeline = req->pipeline;
	struct kws_copy *copy = &req->copy;
	unsigned long bytes = copy->max_src + copy->max_dst;

	if (!copy->charged)
		return;
	kvfree(copy->src);
	kvfree(copy->dst);
	kws_user_uncharge(pipeline->user, KWS_BYTES, bytes);
	pipeline->nr_copies--;
	pipeline->copy_bytes -= bytes;
	*copy = (struct kws_copy){};
}
