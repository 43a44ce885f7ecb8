/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Keys to sort, and a checksum of their order. */
#ifndef KWS_BENCH_WORK_KEYS_H
#define KWS_BENCH_WORK_KEYS_H

#include "types.h"

static inline void keys_fill(__u32 *keys, __u32 count, __u32 seed)
{
	__u32 i;

	for (i = 0; i < count; i++)
		keys[i] = work_hash(seed, i);
}

static inline int keys_compare(const void *a, const void *b)
{
	__u32 x = *(const __u32 *)a, y = *(const __u32 *)b;

	return (x > y) - (x < y);
}

/* The same, as sort_r() and kws_sort() take it. */
static inline int keys_compare_r(const void *a, const void *b, const void *priv)
{
	(void)priv;
	return keys_compare(a, b);
}

/* Below 2^53 for up to 2^22 keys, so that it is exact in a JSON reader's double. */
static inline __u64 keys_checksum(const __u32 *keys, __u32 count)
{
	__u64 sum = 0;
	__u32 i;

	for (i = 0; i < count; i++)
		sum += work_hash(keys[i], i) >> 1;
	return sum;
}

#endif
