/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What a verified block adds to the result of chunks. */
#ifndef KWS_BENCH_WORK_BLOCKS_H
#define KWS_BENCH_WORK_BLOCKS_H

#include "types.h"

/* Has 24 bits, so that a sum of them is exact in a JSON reader's double. */
static inline __u32 block_value(__u32 request, __u32 block)
{
	return work_hash(request, block) >> 8;
}

#endif
