/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The headers in this folder define the work itself. They know no engine, and build anywhere. */
#ifndef KWS_BENCH_WORK_TYPES_H
#define KWS_BENCH_WORK_TYPES_H

#include <linux/types.h>

#ifndef __KERNEL__
#include <stdbool.h>
#include <stddef.h>
#endif

/* A seeded sequence that can be entered at any index. */
static inline __u32 work_hash(__u32 seed, __u32 index)
{
	__u64 x = ((__u64)seed << 32 | index) + 1;
	int i;

	for (i = 0; i < 3; i++) {
		x *= 0x9e3779b97f4a7c15ULL;
		x ^= x >> 29;
	}
	return x >> 32;
}

#endif
