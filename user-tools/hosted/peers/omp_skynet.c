// SPDX-License-Identifier: GPL-2.0
#include "bench/work/skynet.h"
#include "omp_tree.h"

void run_skynet(const struct peer_round *round)
{
	run_tree(round);
}
