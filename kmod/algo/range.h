/* SPDX-License-Identifier: GPL-2.0 */
/* Where to cut a range and how long a chunk should be. All of it holds up to U64_MAX. */
#ifndef KWS_ALGO_RANGE_H
#define KWS_ALGO_RANGE_H

#include <linux/limits.h>
#include <linux/log2.h>
#include <linux/minmax.h>

#include <kws/algo.h>

#include "core/services.h"

/*
 * A chunk should last from one to four times 2^13 ns. That hides the cost of
 * reading the clock, and no idle CPU or cancellation waits long for its end.
 */
#define KWS_CHUNK_NS_SHIFT	13
/* A chunk holds at most 1/2^3 of one CPU's share of the indices from it to the end. */
#define KWS_CHUNK_SHARE_SHIFT	3

/* One thread's estimate of how many indices make a chunk. It starts at zero. */
struct kws_grain {
	u64 length;
	u64 since;	/* when the chunk in progress began, in ns */
};

static inline const struct kws_for_attr *kws_for_attr_or_default(const struct kws_for_attr *attr)
{
	static const struct kws_for_attr none;

	return attr ?: &none;
}

static inline bool kws_range_valid(u64 begin, u64 end, const struct kws_for_attr *attr)
{
	return begin <= end && !(attr->align & (attr->align - 1)) && kws_near_valid(attr->near);
}

static inline void kws_range_init(struct kws_range *range, const struct kws_queue *queue, u64 end,
				  const struct kws_for_attr *attr)
{
	unsigned int cpus = min_not_zero(kws_queue_cpus(queue), attr->max_workers);

	range->end = end;
	range->align_mask = attr->align ? attr->align - 1 : 0;
	range->min_chunk = attr->min_chunk ?: 1;
	range->share_shift = KWS_CHUNK_SHARE_SHIFT + order_base_2(cpus);
}

/* Return: a legal cut of [@begin, @end) about @length in, or @end if there is none. */
static inline u64 kws_range_cut(const struct kws_range *range, u64 begin, u64 end, u64 length)
{
	u64 first, last, cut;

	if (length >= end - begin || (end - begin) / 2 < range->min_chunk)
		return end;
	first = begin + range->min_chunk;
	last = end - range->min_chunk;
	cut = clamp(begin + length, first, last) & ~range->align_mask;
	if (cut >= first)
		return cut;
	return last - cut > range->align_mask ? cut + range->align_mask + 1 : end;
}

/*
 * Return: the end of the chunk that starts at @begin, no further than @end.
 *
 * The past says nothing of the items ahead, so chunks also shrink toward the end
 * of the loop: a few costly items there must not land in one chunk.
 */
static inline u64 kws_range_chunk(const struct kws_range *range, const struct kws_grain *grain,
				  u64 begin, u64 end)
{
	u64 share = (range->end - begin) >> range->share_shift;

	return kws_range_cut(range, begin, end, min(grain->length, share));
}

/*
 * Learn from a chunk of @length that ended at @now. Preemption or a change of
 * CPU can make it look slow, which costs only a few short chunks.
 */
static inline void kws_grain_update(struct kws_grain *grain, u64 length, u64 now)
{
	u64 periods = (now - grain->since) >> KWS_CHUNK_NS_SHIFT;

	grain->since = now;
	if (!periods)
		grain->length = max(grain->length, min(length, U64_MAX / 4) * 4);
	else if (periods >= 4)
		grain->length = length >> ilog2(periods);
}

#endif
