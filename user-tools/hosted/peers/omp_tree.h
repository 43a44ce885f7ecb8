/* SPDX-License-Identifier: GPL-2.0 */
/* A template, as bench/tree.h is: a task for each node, and a taskwait in each parent. */
#ifndef KWS_HOSTED_OMP_TREE_H
#define KWS_HOSTED_OMP_TREE_H

#include "omp_trees.h"

static __u64 sum_of(struct tree tree)
{
	__u64 sums[BENCH_MAX_QUEENS], total;
	unsigned int count = 0;
	struct tree child;

	while (tree_next(&tree, &child)) {
#pragma omp task default(none) firstprivate(child, count) shared(sums)
		sums[count] = sum_of(child);
		count++;
	}
	total = tree_value(&tree);
	if (!count)
		return total;
#pragma omp taskwait
	while (count--)
		total += sums[count];
	return total;
}

static void run_tree(const struct peer_round *round)
{
#pragma omp parallel
#pragma omp single
	round->answer->result = sum_of(tree_root(round->params->n));
}

#endif
