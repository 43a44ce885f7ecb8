/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Fibonacci calls as a tree: a node forks fib(n - 1), and goes on as fib(n - 2). */
#ifndef KWS_BENCH_WORK_FIB_H
#define KWS_BENCH_WORK_FIB_H

#include "types.h"

#define FIB_LARGE 20

struct tree {
	__u32 n;
};

static inline struct tree tree_root(__u32 n)
{
	return (struct tree){ n };
}

static inline bool tree_next(struct tree *tree, struct tree *child)
{
	if (tree->n < 2)
		return false;
	child->n = tree->n - 1;
	tree->n -= 2;
	return true;
}

static inline __u64 tree_value(const struct tree *tree)
{
	return tree->n;
}

static inline bool tree_is_large(const struct tree *tree)
{
	return tree->n >= FIB_LARGE;
}

/* The inner calls of fib(n). There are fib(n + 1) - 1. */
static inline __u64 fib_forks(__u32 n)
{
	__u64 a = 0, b = 1;

	while (n--) {
		b += a;
		a = b - a;
	}
	return b - 1;
}

#endif
