// SPDX-License-Identifier: GPL-2.0
/* Windows: the held pages through which an operation sees its input. */
#include <linux/highmem.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "dev.h"

struct kws_window *kws_window_alloc(unsigned int capacity)
{
	struct kws_window *window;

	window = kvmalloc(struct_size(window, segments, capacity), GFP_KERNEL_ACCOUNT);
	if (window)
		*window = (struct kws_window){ .capacity = capacity };
	return window;
}

/* Takes over the caller's pin or reference. The window must have room. */
void kws_window_add(struct kws_window *window, struct page *page, unsigned int offset,
		    unsigned int len)
{
	window->segments[window->nr++] = (struct kws_segment){ page, offset, window->len };
	window->len += len;
}

void kws_window_free(struct kws_window *window)
{
	unsigned int i;

	for (i = 0; i < window->nr; i++) {
		if (window->pinned)
			unpin_user_page(window->segments[i].page);
		else
			put_page(window->segments[i].page);
	}
	kvfree(window);
}

/**
 * kws_window_len() - the length of a window
 * @window: as given to &kws_op.update
 *
 * Context: Any, until that update returns.
 * Return: Its length in bytes, from 1 to 2 MiB.
 */
size_t kws_window_len(const struct kws_window *window)
{
	return window->len;
}
EXPORT_SYMBOL_GPL(kws_window_len);

/* Segments can be of any length, so their index does not follow from @offset. */
static unsigned int segment_at(const struct kws_window *window, size_t offset)
{
	unsigned int low = 0, high = window->nr;

	while (high - low > 1) {
		unsigned int middle = (low + high) / 2;

		if (window->segments[middle].start <= offset)
			low = middle;
		else
			high = middle;
	}
	return low;
}

/**
 * kws_window_read() - pass part of a window to a function, in order and in place
 * @window: as given to &kws_op.update
 * @offset: where to start
 * @len: how many bytes
 * @fn: called for each contiguous piece
 * @arg: passed to @fn
 *
 * Another thread can write to the bytes while @fn reads them. Code that would
 * be unsafe if a byte changed between two reads must copy them first.
 *
 * Context: The update, or any task that it waits for. May sleep.
 * Return: 0; the error of @fn; -ERANGE if the part is not within the window.
 */
int kws_window_read(const struct kws_window *window, size_t offset, size_t len, kws_bytes_fn fn,
		    void *arg)
{
	unsigned int i;

	if (offset > window->len || len > window->len - offset)
		return -ERANGE;

	for (i = segment_at(window, offset); len; i++) {
		const struct kws_segment *segment = &window->segments[i];
		size_t end = i + 1 < window->nr ? segment[1].start : window->len;
		size_t piece = min(len, end - offset);
		u8 *page = kmap_local_page(segment->page);
		int err = fn(arg, page + segment->offset + (offset - segment->start), piece);

		kunmap_local(page);
		if (err)
			return err;
		offset += piece;
		len -= piece;
		cond_resched();
	}
	return 0;
}
EXPORT_SYMBOL_GPL(kws_window_read);

struct billed_loop {
	atomic64_t *cpu_ns;
	kws_for_fn fn;
	void *arg;
};

static int billed_chunk(struct kws_ctx *ctx, u64 begin, u64 end, void *arg)
{
	struct billed_loop *loop = arg;
	struct kws_billing billing;
	int err;

	kws_billing_start(&billing, loop->cpu_ns);
	err = loop->fn(ctx, begin, end, loop->arg);
	kws_billing_stop(&billing);
	return err;
}

/**
 * kws_window_for() - kws_for() in the cgroups of the window's batch, and counted in its time
 * @window: as given to &kws_op.update
 * @begin: the first index, in any unit that suits @fn
 * @end: one past the last
 * @fn: the loop's body
 * @arg: passed to @fn
 * @attr: options, or NULL
 *
 * Context: The update itself, not one of its tasks or chunks. May sleep.
 * Return: As kws_for().
 */
int kws_window_for(const struct kws_window *window, u64 begin, u64 end, kws_for_fn fn, void *arg,
		   const struct kws_for_attr *attr)
{
	struct billed_loop loop = { window->billing->cpu_ns, fn, arg };
	int err;

	/* This thread's chunks are billed like the others, and its waiting is not. */
	kws_billing_stop(window->billing);
	err = kws_for(kws_dev_queue, begin, end, billed_chunk, &loop, attr);
	kws_billing_start(window->billing, loop.cpu_ns);
	return err;
}
EXPORT_SYMBOL_GPL(kws_window_for);
