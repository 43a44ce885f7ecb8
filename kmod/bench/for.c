// SPDX-License-Identifier: GPL-2.0
/* for: a loop over equal items. */
#include "items.h"
#include "work/spin.h"

static u32 for_value(u32 index)
{
	return spin(index, bench.params.steps);
}

static int for_setup(const struct bench_params *params)
{
	return loop_setup(params, for_value);
}

const struct bench_workload bench_for = {
	.name = "for",
	.setup = for_setup,
	.engines = loop_engines,
};
