// SPDX-License-Identifier: GPL-2.0
/* sleepy: jobs that sleep, followed by any number that compute. */
#include <linux/delay.h>

#include "items.h"
#include "work/spin.h"

static u32 sleepy_value(u32 index)
{
	unsigned long us = bench.params.sleep_ms * USEC_PER_MSEC;

	if (index >= bench.params.n)
		return spin(index, bench.params.steps * SLEEPY_UNITS);
	/* msleep() would round up to ticks, and hide the engines' differences. */
	usleep_range(us, us + 50);
	return 1;
}

static int sleepy_setup(const struct bench_params *params)
{
	if (!params->n || params->n > BENCH_MAX_SLEEPERS || params->compute > BENCH_MAX_ITEMS ||
	    params->sleep_ms > BENCH_MAX_SLEEP_MS || params->steps > BENCH_MAX_STEPS)
		return -ERANGE;
	items = (struct items){ params->n + params->compute, sleepy_value };
	return 0;
}

static const struct bench_engine sleepy_engines[BENCH_MAX_ENGINES] = {
	{ "serial", BENCH_PLAIN, items_serial },
	{ "kws", BENCH_KWS, items_kws },
	{ "wq-unbound", BENCH_WQ_UNBOUND, items_wq },
	{ "wq-local", BENCH_WQ_LOCAL, items_wq },
	{ "wq-rr", BENCH_WQ_RR, items_wq },
};

const struct bench_workload bench_sleepy = {
	.name = "sleepy",
	.setup = sleepy_setup,
	.sleeps = true,
	.engines = sleepy_engines,
};
