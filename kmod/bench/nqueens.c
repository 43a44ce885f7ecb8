// SPDX-License-Identifier: GPL-2.0
/* nqueens: count the ways to place n queens, with one fork for each queen placed. */
#include "work/nqueens.h"
#include "tree.h"

static int nqueens_setup(const struct bench_params *params)
{
	return !params->n || params->n > BENCH_MAX_QUEENS ? -ERANGE : 0;
}

const struct bench_workload bench_nqueens = {
	.name = "nqueens",
	.setup = nqueens_setup,
	.engines = tree_engines,
};
