// SPDX-License-Identifier: GPL-2.0
/* sort: random 32-bit keys. Every engine compares them through a function pointer. */
#include <linux/slab.h>
#include <linux/sort.h>

#include "bench.h"
#include "node.h"
#include "work/keys.h"
#include "work/quicksort.h"

static int run_sort(int (*sort_keys)(u32 *keys, u32 count))
{
	u32 count = bench.params.n;
	u32 *keys = bench_alloc_array(count, sizeof(*keys));
	int err;

	if (!keys)
		return -ENOMEM;
	keys_fill(keys, count, bench.params.seed);
	err = bench_poll();
	if (!err) {
		bench_start();
		err = sort_keys(keys, count);
		bench_stop();
		cond_resched();
		bench.round->result = keys_checksum(keys, count);
	}
	kvfree(keys);
	return err;
}

/* This never reschedules, which is what limits the number of keys. */
static int by_library(u32 *keys, u32 count)
{
	sort(keys, count, sizeof(*keys), keys_compare, NULL);
	return 0;
}

static int sort_serial(void)
{
	return run_sort(by_library);
}

static int by_kws(u32 *keys, u32 count)
{
	return kws_sort(bench.queue, keys, count, sizeof(*keys), keys_compare_r, NULL);
}

static int sort_kws(void)
{
	return run_sort(by_kws);
}

struct sort_work {
	struct work_struct work;
	u32 *keys;
	u32 count;
};

static void range_body(struct work_struct *work);

static void quicksort_offer(u32 *keys, u32 count, quicksort_cmp cmp)
{
	struct sort_work *range = bench_poll() ? NULL : node_alloc();

	if (!range)
		return;
	INIT_WORK(&range->work, range_body);
	range->keys = keys;
	range->count = count;
	twin_spawn(&range->work);
}

static void range_body(struct work_struct *work)
{
	struct sort_work *range = container_of(work, struct sort_work, work);
	cmp_r_func_t cmp = keys_compare_r;

	/* The other engines are libraries, and cannot inline it either. */
	OPTIMIZER_HIDE_VAR(cmp);
	quicksort(range->keys, range->count, cmp);
	node_free(range);
	twin_finished();
}

static int by_workqueue(u32 *keys, u32 count)
{
	quicksort_offer(keys, count, keys_compare_r);
	twin_drain();
	return 0;
}

static int sort_wq(void)
{
	return run_sort(by_workqueue);
}

static int sort_setup(const struct bench_params *params)
{
	return !params->n || params->n > BENCH_MAX_KEYS ? -ERANGE : 0;
}

static const struct bench_engine sort_engines[BENCH_MAX_ENGINES] = {
	{ "serial", BENCH_PLAIN, sort_serial },
	{ "kws", BENCH_KWS, sort_kws },
	{ "kws-1", BENCH_KWS_SOLO, sort_kws },
	{ "wq-unbound", BENCH_WQ_UNBOUND, sort_wq, sizeof(struct sort_work) },
	{ "wq-local", BENCH_WQ_LOCAL, sort_wq, sizeof(struct sort_work) },
	{ "wq-rr", BENCH_WQ_RR, sort_wq, sizeof(struct sort_work) },
};

const struct bench_workload bench_sort = {
	.name = "sort",
	.setup = sort_setup,
	.engines = sort_engines,
};
