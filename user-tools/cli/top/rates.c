// SPDX-License-Identifier: MIT
/* kws top: from two snapshots to rates. What the first one lacks has started from zero. */
#include <math.h>

#include "top.h"

/* A counter falls only when it wraps, on a 32-bit kernel. */
static double growth(uint64_t before, uint64_t now)
{
	return now > before ? (double)(now - before) : 0;
}

static const struct pool *earlier_pool(const struct frame *last, const struct pool *pool)
{
	static const struct pool none;

	for (size_t i = 0; i < last->pools.count; i++)
		if (last->pools.pool[i].inode == pool->inode)
			return &last->pools.pool[i];
	return &none;
}

static struct worker_rates rate_worker(const struct pool *pool, const struct worker *before,
				       const struct worker *now)
{
	struct worker_rates rates = { .pool = pool, .worker = now, .depth = now->depth };
	double ns = (double)(now->read_ns - before->read_ns), seconds = ns / NS_PER_SECOND;

	/* The kernel's clock is not ours, and the two are not read at one instant. */
	rates.busy = fmin(growth(before->busy_ns, now->busy_ns) / ns, 1);
	rates.tasks = growth(before->counters.tasks, now->counters.tasks) / seconds;
	for (int tier = 0; tier < NR_TIERS; tier++)
		rates.steals[tier] = growth(before->counters.steals[tier],
					    now->counters.steals[tier]) / seconds;
	return rates;
}

static void add_workers(struct frame *frame, const struct pool *pool, const struct pool *before,
			uint64_t since_ns)
{
	struct worker_rates *sum = &frame->workers[frame->nr_workers++];
	const struct worker fresh = { .read_ns = since_ns };
	size_t old = 0, online = 0;

	sum->pool = pool;
	for (size_t i = 0; i < pool->nr_workers; i++) {
		struct worker_rates *rates = &frame->workers[frame->nr_workers++];
		const struct worker *worker = &pool->workers[i];
		bool known;

		while (old < before->nr_workers && before->workers[old].cpu < worker->cpu)
			old++;
		known = old < before->nr_workers && before->workers[old].cpu == worker->cpu;
		*rates = rate_worker(pool, known ? &before->workers[old] : &fresh, worker);
		online += worker->online;
		sum->busy += rates->busy;
		sum->depth += rates->depth;
		sum->tasks += rates->tasks;
		for (int tier = 0; tier < NR_TIERS; tier++)
			sum->steals[tier] += rates->steals[tier];
	}
	sum->busy = fmin(sum->busy / (double)(online ?: 1), 1);
}

static struct queue_rates rate_queue(const struct pool *pool, const struct queue *before,
				     const struct queue *now)
{
	double seconds = (double)(now->read_ns - before->read_ns) / NS_PER_SECOND;
	double waits = growth(before->waits, now->waits);

	return (struct queue_rates){
		.pool = pool,
		.queue = now,
		.submitted = growth(before->submitted, now->submitted) / seconds,
		.started = growth(before->started, now->started) / seconds,
		.wait_ns = waits > 0 ? growth(before->wait_ns, now->wait_ns) / waits : -1,
		.cpus = growth(before->cpu_ns, now->cpu_ns) / NS_PER_SECOND / seconds,
	};
}

static void add_queues(struct frame *frame, const struct pool *pool, const struct pool *before,
		       uint64_t since_ns)
{
	const struct queue fresh = { .read_ns = since_ns };
	size_t old = 0;

	for (size_t i = 0; i < pool->nr_queues; i++) {
		const struct queue *queue = &pool->queues[i];
		bool known;

		while (old < before->nr_queues && before->queues[old].id < queue->id)
			old++;
		known = old < before->nr_queues && before->queues[old].id == queue->id;
		frame->queues[frame->nr_queues++] =
			rate_queue(pool, known ? &before->queues[old] : &fresh, queue);
	}
}

bool frame_advance(struct frame *frame)
{
	struct frame last = *frame;
	size_t workers = 0, queues = 0;
	bool good;

	*frame = (struct frame){ .read_ns = clock_ns(CLOCK_MONOTONIC) };
	good = pools_read(&frame->pools, POOLS_LOAD | POOLS_INSIST);
	for (size_t i = 0; i < frame->pools.count; i++) {
		workers += 1 + frame->pools.pool[i].nr_workers;
		queues += frame->pools.pool[i].nr_queues;
	}
	frame->workers = must(calloc(workers + 1, sizeof(*frame->workers)));
	frame->queues = must(calloc(queues + 1, sizeof(*frame->queues)));
	for (size_t i = 0; i < frame->pools.count; i++) {
		const struct pool *pool = &frame->pools.pool[i];
		const struct pool *before = earlier_pool(&last, pool);

		add_workers(frame, pool, before, last.read_ns);
		add_queues(frame, pool, before, last.read_ns);
	}
	frame_free(&last);
	return good;
}

static int ascending(double left, double right)
{
	return (left > right) - (left < right);
}

static int compare_workers(const void *left, const void *right, void *busiest)
{
	const struct worker_rates *a = left, *b = right;
	int order = ascending(b->busy, a->busy) ?: ascending((double)b->depth, (double)a->depth);

	return order && *(bool *)busiest ? order : (int)(a->worker - b->worker);
}

static int compare_queues(const void *left, const void *right, void *busiest)
{
	const struct queue_rates *a = left, *b = right;
	int order = ascending((double)b->queue->backlog, (double)a->queue->backlog) ?:
		    ascending(b->started, a->started);

	if (order && *(bool *)busiest)
		return order;
	return (int)(a->pool == b->pool ? a->queue - b->queue : a->pool - b->pool);
}

void frame_sort(struct frame *frame, bool busiest)
{
	for (size_t i = 0; i < frame->nr_workers; i += 1 + frame->workers[i].pool->nr_workers)
		qsort_r(&frame->workers[i + 1], frame->workers[i].pool->nr_workers,
			sizeof(*frame->workers), compare_workers, &busiest);
	qsort_r(frame->queues, frame->nr_queues, sizeof(*frame->queues), compare_queues, &busiest);
}

void frame_free(struct frame *frame)
{
	free(frame->queues);
	free(frame->workers);
	pools_free(&frame->pools);
}
