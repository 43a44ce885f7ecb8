// SPDX-License-Identifier: GPL-2.0
/* sort: random 32-bit keys. Every engine compares them through a function pointer. */
#include <linux/slab.h>
#include <linux/sort.h>

#include "bench.h"
#include "node.h"
#include "work/keys.h"

/* The twin's quicksort queues ranges above one length, and inserts below the other. */
#define QUEUE_LENGTH	2048
#define INSERT_LENGTH	12

static int compare(const void *a, const void *b, const void *priv)
{
	return keys_compare(a, b);
}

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
	return kws_sort(bench.queue, keys, count, sizeof(*keys), compare, NULL);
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

static void insertion_sort(u32 *keys, u32 count, cmp_r_func_t cmp)
{
	u32 i, j;

	for (i = 1; i < count; i++) {
		u32 key = keys[i];

		for (j = i; j && cmp(&key, &keys[j - 1], NULL) < 0; j--)
			keys[j] = keys[j - 1];
		keys[j] = key;
	}
}

/* Split around the median of three keys. Returns the lower part's length; neither is empty. */
static u32 partition(u32 *keys, u32 count, cmp_r_func_t cmp)
{
	u32 samples[] = { keys[0], keys[count / 2], keys[count - 1] };
	u32 low = 0, high = count - 1;

	insertion_sort(samples, ARRAY_SIZE(samples), cmp);
	keys[0] = samples[0];
	keys[count / 2] = samples[1];
	keys[count - 1] = samples[2];
	for (;;) {
		while (cmp(&keys[++low], &samples[1], NULL) < 0)
			;
		while (cmp(&keys[--high], &samples[1], NULL) > 0)
			;
		if (low >= high)
			return low;
		swap(keys[low], keys[high]);
	}
}

static void range_body(struct work_struct *work);

static void queue_range(u32 *keys, u32 count)
{
	struct sort_work *range = bench_poll() ? NULL : node_alloc();

	if (!range)
		return;
	INIT_WORK(&range->work, range_body);
	range->keys = keys;
	range->count = count;
	twin_spawn(&range->work);
}

/* It recurses into the shorter part alone, so at most log2(QUEUE_LENGTH) deep. */
static void quicksort(u32 *keys, u32 count, cmp_r_func_t cmp)
{
	while (count > INSERT_LENGTH) {
		u32 part_count = partition(keys, count, cmp);
		u32 *part = keys;

		keys += part_count;
		count -= part_count;
		if (part_count > count) {
			swap(part, keys);
			swap(part_count, count);
		}
		if (part_count > QUEUE_LENGTH)
			queue_range(part, part_count);
		else
			quicksort(part, part_count, cmp);
	}
	insertion_sort(keys, count, cmp);
}

static void range_body(struct work_struct *work)
{
	struct sort_work *range = container_of(work, struct sort_work, work);
	cmp_r_func_t cmp = compare;

	/* The other engines are libraries, and cannot inline it either. */
	OPTIMIZER_HIDE_VAR(cmp);
	quicksort(range->keys, range->count, cmp);
	node_free(range);
	twin_finished();
}

static int by_workqueue(u32 *keys, u32 count)
{
	queue_range(keys, count);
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
