// SPDX-License-Identifier: GPL-2.0
/* flat: empty jobs, submitted one at a time. */
#include "items.h"

static int flat_setup(const struct bench_params *params)
{
	if (!params->n || params->n > BENCH_MAX_ITEMS)
		return -ERANGE;
	items = (struct items){ .count = params->n };
	return 0;
}

const struct bench_workload bench_flat = {
	.name = "flat",
	.setup = flat_setup,
	.engines = {
		{ "serial", BENCH_PLAIN, items_serial },
		{ "kws", BENCH_KWS, items_kws },
		BENCH_TWINS(items_wq, 0),
		{ "kthread-worker", BENCH_PLAIN, items_kthread },
	},
};
