/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* A full tree in which a node has ten children. The leaves are numbered from 0. */
#ifndef KWS_BENCH_WORK_SKYNET_H
#define KWS_BENCH_WORK_SKYNET_H

#include "types.h"

#define SKYNET_WIDTH 10

struct tree {
	__u32 number;		/* within its level */
	__u16 levels;		/* below it */
	__u16 made;		/* children so far */
};

static inline struct tree tree_root(__u32 n)
{
	return (struct tree){ 0, (__u16)n, 0 };
}

static inline bool tree_next(struct tree *tree, struct tree *child)
{
	if (!tree->levels || tree->made == SKYNET_WIDTH)
		return false;
	child->number = tree->number * SKYNET_WIDTH + tree->made++;
	child->levels = tree->levels - 1;
	child->made = 0;
	return true;
}

static inline __u64 tree_value(const struct tree *tree)
{
	return tree->levels ? 0 : tree->number;
}

static inline bool tree_is_large(const struct tree *tree)
{
	return tree->levels >= 4;
}

#endif
