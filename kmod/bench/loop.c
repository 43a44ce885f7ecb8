// SPDX-License-Identifier: GPL-2.0
/* Parallel loops: kws_for(), and the two ways to write one by hand on a workqueue. */
#include <linux/slab.h>

#include "items.h"

/* Enough chunks to even out a skewed loop, and too few for the cursor to be contended. */
#define CHUNKS_PER_CPU 128

/* One for each CPU. */
struct part {
	struct work_struct work;
	unsigned int index;
	atomic_t *cursor;
};

int loop_setup(const struct bench_params *params, u32 (*value)(u32 index))
{
	if (!params->n || params->n > BENCH_MAX_ITEMS || params->steps > BENCH_MAX_STEPS)
		return -ERANGE;
	items = (struct items){ params->n, value };
	return 0;
}

static int run_range(u32 begin, u32 end)
{
	while (begin < end)
		items_run(begin++);
	return READ_ONCE(bench.error);
}

static int for_body(struct kws_ctx *ctx, u64 begin, u64 end, void *arg)
{
	return run_range(begin, end);
}

static int loop_kws(void)
{
	int err;

	bench_start();
	err = kws_for(bench.queue, 0, items.count, for_body, NULL, NULL);
	bench_stop();
	items_collect();
	return err;
}

static void static_body(struct work_struct *work)
{
	struct part *part = container_of(work, struct part, work);

	run_range(bench_boundary(items.count, part->index),
		  bench_boundary(items.count, part->index + 1));
}

static void shared_body(struct work_struct *work)
{
	struct part *part = container_of(work, struct part, work);
	u32 chunk = DIV_ROUND_UP(items.count, bench.nr_cpus * CHUNKS_PER_CPU);
	u32 begin;

	do {
		begin = atomic_fetch_add_relaxed(chunk, part->cursor);
	} while (begin < items.count && !run_range(begin, min(begin + chunk, items.count)));
}

static int run_parts(work_func_t body)
{
	struct part *parts = bench_alloc_array(bench.nr_cpus, sizeof(*parts));
	atomic_t cursor = ATOMIC_INIT(0);
	unsigned int i;

	if (!parts)
		return -ENOMEM;
	for (i = 0; i < bench.nr_cpus; i++) {
		INIT_WORK(&parts[i].work, body);
		parts[i].index = i;
		parts[i].cursor = &cursor;
	}

	bench_start();
	twin_queue_parts(&parts->work, sizeof(*parts), bench.nr_cpus);
	flush_workqueue(bench.wq);
	bench_stop();
	items_collect();
	kvfree(parts);
	return 0;
}

/* Each CPU gets an equal share of the indices. */
static int loop_wq_static(void)
{
	return run_parts(static_body);
}

/* Each CPU claims chunks from a shared cursor. */
static int loop_wq_shared(void)
{
	return run_parts(shared_body);
}

const struct bench_engine loop_engines[BENCH_MAX_ENGINES] = {
	{ "serial", BENCH_PLAIN, items_serial },
	{ "kws", BENCH_KWS, loop_kws },
	{ "kws-1", BENCH_KWS_SOLO, loop_kws },
	{ "kws-jobs", BENCH_KWS, items_kws },
	{ "wq-unbound", BENCH_WQ_UNBOUND, items_wq },
	{ "wq-local", BENCH_WQ_LOCAL, items_wq },
	{ "wq-rr", BENCH_WQ_RR, items_wq },
	{ "wq-static", BENCH_WQ_RR, loop_wq_static },
	{ "wq-shared", BENCH_WQ_RR, loop_wq_shared },
};
