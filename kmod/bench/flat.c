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

static const struct bench_engine flat_engines[BENCH_MAX_ENGINES] = {
	{ "serial", BENCH_PLAIN, items_serial },
	{ "kws", BENCH_KWS, items_kws },
	{ "wq-unbound", BENCH_WQ_UNBOUND, items_wq },
	{ "wq-local", BENCH_WQ_LOCAL, items_wq },
	{ "wq-rr", BENCH_WQ_RR, items_wq },
	{ "kthread-worker", BENCH_PLAIN, items_kthread },
};

const struct bench_workload bench_flat = {
	.name = "flat",
	.setup = flat_setup,
	.engines = flat_engines,
};
