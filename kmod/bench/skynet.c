// SPDX-License-Identifier: GPL-2.0
/* skynet: each task forks ten, n levels down, and the leaves' numbers are added up. */
#include "work/skynet.h"
#include "tree.h"

static int skynet_setup(const struct bench_params *params)
{
	return params->n > BENCH_MAX_SKYNET ? -ERANGE : 0;
}

const struct bench_workload bench_skynet = {
	.name = "skynet",
	.setup = skynet_setup,
	.engines = tree_engines,
};
