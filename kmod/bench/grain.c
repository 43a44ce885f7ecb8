// SPDX-License-Identifier: GPL-2.0
/* grain: many short loops in a row, over items that are nothing but their work. */
#include <linux/percpu.h>
#include <linux/slab.h>

#include "bench.h"
#include "work/spin.h"

/* Each CPU adds to its own. Zero between rounds. */
static DEFINE_PER_CPU(u64, sum);

/* Not inlined, so that every engine runs the very same instructions. */
static noinline bench_hot void run_range(u32 begin, u32 end)
{
	u32 steps = bench.params.steps;
	u64 values = 0;

	while (begin < end)
		values += spin(begin++, steps);
	this_cpu_add(sum, values);
}

static int repeat(int (*loop)(void))
{
	int err = bench_run_steps(bench.params.loops, loop, NULL);

	bench_collect(&sum);
	return err;
}

static int by_call(void)
{
	run_range(0, bench.params.n);
	return 0;
}

static int grain_serial(void)
{
	return repeat(by_call);
}

static int for_body(struct kws_ctx *ctx, u64 begin, u64 end, void *arg)
{
	run_range(begin, end);
	return 0;
}

static int by_kws(void)
{
	return kws_for(bench.queue, 0, bench.params.n, for_body, NULL, NULL);
}

static int grain_kws(void)
{
	return repeat(by_kws);
}

struct part {
	struct work_struct work;
	struct completion done;
	unsigned int index;
} ____cacheline_aligned;

/* The round's, one for each CPU; only the caller uses the pointer. */
static struct part *parts;

static void run_part(unsigned int index)
{
	run_range(bench_boundary(bench.params.n, index), bench_boundary(bench.params.n, index + 1));
}

static void part_body(struct work_struct *work)
{
	struct part *part = container_of(work, struct part, work);

	run_part(part->index);
	complete(&part->done);
}

/* The caller does the first part itself, and each other CPU gets a work item. */
static int by_workqueue(void)
{
	unsigned int here = twin_place(), i;

	for (i = 1; i < bench.nr_cpus; i++)
		queue_work_on(bench.cpus[(here + i) % bench.nr_cpus], bench.wq, &parts[i].work);
	run_part(0);
	for (i = 1; i < bench.nr_cpus; i++)
		wait_for_completion(&parts[i].done);
	return 0;
}

static int grain_wq(void)
{
	unsigned int i;
	int err;

	parts = bench_alloc_array(bench.nr_cpus, sizeof(*parts));
	if (!parts)
		return -ENOMEM;
	for (i = 0; i < bench.nr_cpus; i++) {
		INIT_WORK(&parts[i].work, part_body);
		init_completion(&parts[i].done);
		parts[i].index = i;
	}
	err = repeat(by_workqueue);
	flush_workqueue(bench.wq);
	kvfree(parts);
	return err;
}

static int grain_setup(const struct bench_params *params)
{
	/* A serial loop never reschedules. */
	if (!params->n || params->n > BENCH_MAX_ITEMS || params->steps > BENCH_MAX_STEPS ||
	    (u64)params->n * params->steps > BENCH_MAX_LOOP_STEPS || !params->loops ||
	    params->loops > BENCH_MAX_ITEMS || params->pause_us > BENCH_MAX_PAUSE_US)
		return -ERANGE;
	return 0;
}

static const struct bench_engine grain_engines[BENCH_MAX_ENGINES] = {
	{ "serial", BENCH_PLAIN, grain_serial },
	{ "kws", BENCH_KWS, grain_kws },
	{ "wq-static", BENCH_WQ_RR, grain_wq },
};

const struct bench_workload bench_grain = {
	.name = "grain",
	.setup = grain_setup,
	.engines = grain_engines,
};
