// SPDX-License-Identifier: GPL-2.0
#include "bench/work/nqueens.h"
#include "omp_tree.h"

void run_nqueens(const struct peer_round *round)
{
	run_tree(round);
}
