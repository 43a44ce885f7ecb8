/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* A parallel quicksort, for the engines that have no sort of their own. */
#ifndef KWS_BENCH_WORK_QUICKSORT_H
#define KWS_BENCH_WORK_QUICKSORT_H

#include "types.h"

/* It offers ranges above one length to other threads, and inserts below the other. */
#define OFFER_LENGTH	2048
#define INSERT_LENGTH	12

typedef int (*quicksort_cmp)(const void *a, const void *b, const void *priv);

/* The engine's: have quicksort() called on these keys. */
static void quicksort_offer(__u32 *keys, __u32 count, quicksort_cmp cmp);

static void insertion_sort(__u32 *keys, __u32 count, quicksort_cmp cmp)
{
	__u32 i, j;

	for (i = 1; i < count; i++) {
		__u32 key = keys[i];

		for (j = i; j && cmp(&key, &keys[j - 1], NULL) < 0; j--)
			keys[j] = keys[j - 1];
		keys[j] = key;
	}
}

/* Split around the median of three keys. Returns the lower part's length; neither is empty. */
static __u32 partition(__u32 *keys, __u32 count, quicksort_cmp cmp)
{
	__u32 samples[3] = { keys[0], keys[count / 2], keys[count - 1] };
	__u32 low = 0, high = count - 1, key;

	insertion_sort(samples, 3, cmp);
	keys[0] = samples[0];
	keys[count / 2] = samples[1];
	keys[count - 1] = samples[2];
	for (;;) {
		while (cmp(&keys[++low], &samples[1], NULL) < 0)
			;
		while (cmp(&keys[--high], &samples[1], NULL) > 0)
			;
		if (low >= high)
			return low;
		key = keys[low];
		keys[low] = keys[high];
		keys[high] = key;
	}
}

/* It recurses into the shorter part alone, so at most log2(OFFER_LENGTH) deep. */
static void quicksort(__u32 *keys, __u32 count, quicksort_cmp cmp)
{
	while (count > INSERT_LENGTH) {
		__u32 lower = partition(keys, count, cmp);
		bool lower_is_shorter = lower <= count - lower;
		__u32 *part = lower_is_shorter ? keys : keys + lower;
		__u32 part_count = lower_is_shorter ? lower : count - lower;

		keys += lower_is_shorter ? lower : 0;
		count -= part_count;
		if (part_count > OFFER_LENGTH)
			quicksort_offer(part, part_count, cmp);
		else
			quicksort(part, part_count, cmp);
	}
	insertion_sort(keys, count, cmp);
}

#endif
