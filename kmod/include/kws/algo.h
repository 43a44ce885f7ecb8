/* SPDX-License-Identifier: GPL-2.0 */
/* Parallel algorithms. A NULL queue means the default queue. */
#ifndef KWS_ALGO_H
#define KWS_ALGO_H

#include <kws/types.h>

/**
 * typedef kws_for_fn - a loop's body, for one chunk
 * @ctx: the context
 * @begin: the chunk's first index
 * @end: one past its last
 * @arg: as given to the loop
 *
 * Return: 0, or a negative errno, which stops the loop.
 */
typedef int (*kws_for_fn)(struct kws_ctx *ctx, u64 begin, u64 end, void *arg);

/**
 * struct kws_for_attr - a loop's options; zero means the default
 * @align: a power of two; chunks meet only at multiples of it
 * @min_chunk: no chunk is shorter, unless the whole range is
 * @max_workers: the most chunks in progress at once
 * @near: where the loop should start
 */
struct kws_for_attr {
	u64 align;
	u64 min_chunk;
	unsigned int max_workers;
	kws_near_t near;
};

int __must_check kws_for(struct kws_queue *queue, u64 begin, u64 end, kws_for_fn fn, void *arg,
			 const struct kws_for_attr *attr);

#endif
