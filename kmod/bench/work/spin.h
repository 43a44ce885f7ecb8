/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Work of a chosen length: steps of a linear congruential generator. */
#ifndef KWS_BENCH_WORK_SPIN_H
#define KWS_BENCH_WORK_SPIN_H

#include "types.h"

#define SPIN_MULTIPLIER	6364136223846793005ULL
#define SPIN_INCREMENT	1442695040888963407ULL
/* Values have 24 bits, so that a sum of them is exact in a JSON reader's double. */
#define SPIN_SHIFT	40

#define SKEW_MAX_UNITS	1000
#define SLEEPY_UNITS	250	/* in each of sleepy's compute jobs */

static inline __u32 spin(__u64 x, __u32 steps)
{
	while (steps--)
		x = x * SPIN_MULTIPLIER + SPIN_INCREMENT;
	return x >> SPIN_SHIFT;
}

/* One item in 16 of the last eighth is heavy. Together they are four fifths of the work. */
static inline __u32 skew_units(__u32 index, __u32 count)
{
	__u32 hash = work_hash(0, index);

	if (index < count - count / 8 || hash % 16)
		return 1;
	return 1 + hash / 16 % SKEW_MAX_UNITS;
}

#endif
