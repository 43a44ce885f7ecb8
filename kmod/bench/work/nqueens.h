/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Boards as a tree: each child adds a queen to the next row. A mask has a bit for each column. */
#ifndef KWS_BENCH_WORK_NQUEENS_H
#define KWS_BENCH_WORK_NQUEENS_H

#include "types.h"

struct tree {
	__u16 vacant;		/* columns without a queen */
	__u16 left, right;	/* squares of the next row that lie on a queen's diagonal */
	__u16 untried;		/* its safe squares that have no child yet */
	__u32 rows;		/* still to fill */
};

static inline struct tree tree_root(__u32 n)
{
	__u16 all = (1U << n) - 1;

	return (struct tree){ .vacant = all, .left = 0, .right = 0, .untried = all, .rows = n };
}

static inline bool tree_next(struct tree *tree, struct tree *child)
{
	__u16 queen = tree->untried & -tree->untried;

	if (!queen)
		return false;
	tree->untried ^= queen;
	child->vacant = tree->vacant ^ queen;
	child->left = (tree->left | queen) << 1;
	child->right = (tree->right | queen) >> 1;
	child->untried = child->vacant & ~(child->left | child->right);
	child->rows = tree->rows - 1;
	return true;
}

static inline __u64 tree_value(const struct tree *tree)
{
	return !tree->rows;
}

static inline bool tree_is_large(const struct tree *tree)
{
	return tree->rows >= 11;
}

#endif
