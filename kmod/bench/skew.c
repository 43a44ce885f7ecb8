// SPDX-License-Identifier: GPL-2.0
/* skew: a loop in which a few items, all near the end, hold most of the work. */
#include "items.h"
#include "work/spin.h"

static u32 skew_value(u32 index)
{
	return spin(index, bench.params.steps * skew_units(index, bench.params.n));
}

static int skew_setup(const struct bench_params *params)
{
	return loop_setup(params, skew_value);
}

const struct bench_workload bench_skew = {
	.name = "skew",
	.setup = skew_setup,
	.engines = loop_engines,
};
