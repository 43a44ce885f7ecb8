// SPDX-License-Identifier: MIT
/* The pools in Prometheus's text exposition format, version 0.0.4. */
#include <inttypes.h>
#include <string.h>

#include "prometheus.h"

/* A metric that is a uint64_t in a struct. Names that end in _total are counters. */
struct metric {
	const char *name;
	size_t offset;
	const char *help;
};

#define WORKER(field) offsetof(struct worker, field)
#define QUEUE(field) offsetof(struct queue, field)

static const struct metric worker_metrics[] = {
	{ "worker_busy_seconds_total", WORKER(busy_ns), "Time with a worker running." },
	{ "worker_depth", WORKER(depth), "Jobs and tasks that wait in inboxes and deques." },
	{ "worker_tasks_total", WORKER(counters.tasks), "Jobs, tasks and frames run." },
	{ "worker_failed_steals_total", WORKER(counters.failed_steals),
	  "Looks at another CPU's work that found nothing." },
	{ "worker_leapfrogs_total", WORKER(counters.leapfrogs),
	  "Steals made while waiting in a join." },
	{ "worker_sleeps_total", WORKER(counters.sleeps), "Times that the worker slept." },
};

static const struct metric queue_metrics[] = {
	{ "queue_max_active", QUEUE(max_active), "The most jobs in progress, or 0 for no limit." },
	{ "queue_submitted_total", QUEUE(submitted), "Runs that have fallen due." },
	{ "queue_started_total", QUEUE(started), "Runs that have started." },
	{ "queue_backlog", QUEUE(backlog), "Runs that are due and have not started." },
	{ "queue_waits_total", QUEUE(waits), "Runs that kws_queue_wait_seconds_total stands for." },
	{ "queue_wait_seconds_total", QUEUE(wait_ns),
	  "Time between falling due and starting, estimated from a sample of runs." },
	{ "queue_running", QUEUE(running), "Jobs in progress that have a runnable thread." },
	{ "queue_sleeping", QUEUE(sleeping), "Jobs in progress whose threads all sleep." },
	{ "queue_threads", QUEUE(threads), "Threads that work for the queue." },
	{ "queue_cpu_seconds_total", QUEUE(cpu_ns), "CPU time of those threads." },
};

static void put_heading(const char *name, const char *help)
{
	printf("# HELP kws_%s %s\n# TYPE kws_%s %s\n", name, help, name,
	       strstr(name, "_total") ? "counter" : "gauge");
}

/* The format takes only UTF-8 and cannot escape controls, so a value is what a terminal gets. */
static void put_label(const char *before, const char *key, const char *value)
{
	char *shown = printable_text(value);

	printf("%s%s=\"", before, key);
	for (const char *at = shown; *at; at++) {
		if (*at == '\\' || *at == '"')
			putchar('\\');
		putchar(*at);
	}
	putchar('"');
	free(shown);
}

/* These three leave the braces open. */
static void open_pool(const char *name, const struct pool *pool)
{
	printf("kws_%s", name);
	put_label("{", "pool", pool->name);
}

static void open_worker(const char *name, const struct pool *pool, const struct worker *worker)
{
	open_pool(name, pool);
	printf(",cpu=\"%" PRIu64 "\"", worker->cpu);
}

static void open_queue(const char *name, const struct pool *pool, const struct queue *queue)
{
	open_pool(name, pool);
	put_label(",", "queue", queue->name);
	/* Names need not differ, but series must. */
	printf(",id=\"%" PRIu64 "\"", queue->id);
}

static void close_with(const struct metric *metric, const void *subject)
{
	uint64_t value = *(const uint64_t *)((const char *)subject + metric->offset);

	if (strstr(metric->name, "_seconds"))
		printf("} %" PRIu64 ".%09" PRIu64 "\n", value / NS_PER_SECOND,
		       value % NS_PER_SECOND);
	else
		printf("} %" PRIu64 "\n", value);
}

static void put_spares(const char *name, const struct pool *pool)
{
	open_pool(name, pool);
	printf("} %" PRIu64 "\n", pool->spares);
}

static void put_online(const char *name, const struct pool *pool)
{
	for (size_t i = 0; i < pool->nr_workers; i++) {
		open_worker(name, pool, &pool->workers[i]);
		printf("} %d\n", pool->workers[i].online);
	}
}

static void put_steals(const char *name, const struct pool *pool)
{
	for (size_t i = 0; i < pool->nr_workers; i++) {
		for (int tier = 0; tier < NR_TIERS; tier++) {
			open_worker(name, pool, &pool->workers[i]);
			printf(",tier=\"%s\"} %" PRIu64 "\n", tier_names[tier],
			       pool->workers[i].counters.steals[tier]);
		}
	}
}

static void put_priorities(const char *name, const struct pool *pool)
{
	for (size_t i = 0; i < pool->nr_queues; i++) {
		open_queue(name, pool, &pool->queues[i]);
		printf("} %d\n", !strcmp(pool->queues[i].priority, "high"));
	}
}

static void put_oldest(const char *name, const struct pool *pool)
{
	for (size_t i = 0; i < pool->nr_queues; i++) {
		const struct sighting *oldest = &pool->queues[i].oldest;

		if (!oldest->state)
			continue;
		open_queue(name, pool, &pool->queues[i]);
		put_label(",", "why", oldest->state);
		printf("} %.3f\n", (double)oldest->number / 1000);
	}
}

static void put_family(const struct pools *pools, const char *name, const char *help,
		       void (*put)(const char *name, const struct pool *pool))
{
	put_heading(name, help);
	for (size_t i = 0; i < pools->count; i++)
		put(name, &pools->pool[i]);
}

static void put_workers(const struct pools *pools, const struct metric *metric)
{
	put_heading(metric->name, metric->help);
	for (size_t i = 0; i < pools->count; i++) {
		const struct pool *pool = &pools->pool[i];

		for (size_t j = 0; j < pool->nr_workers; j++) {
			open_worker(metric->name, pool, &pool->workers[j]);
			close_with(metric, &pool->workers[j]);
		}
	}
}

static void put_queues(const struct pools *pools, const struct metric *metric)
{
	put_heading(metric->name, metric->help);
	for (size_t i = 0; i < pools->count; i++) {
		const struct pool *pool = &pools->pool[i];

		for (size_t j = 0; j < pool->nr_queues; j++) {
			open_queue(metric->name, pool, &pool->queues[j]);
			close_with(metric, &pool->queues[j]);
		}
	}
}

void print_prometheus(const struct pools *pools)
{
	put_family(pools, "pool_spares", "Threads that stand in for others.", put_spares);
	put_family(pools, "worker_online", "1 if the pool is using this CPU.", put_online);
	for (size_t i = 0; i < ARRAY_SIZE(worker_metrics); i++)
		put_workers(pools, &worker_metrics[i]);
	put_family(pools, "worker_steals_total", "Work taken from others, by their nearness.",
		   put_steals);
	put_family(pools, "queue_high_priority", "1 if the queue's jobs have high priority.",
		   put_priorities);
	for (size_t i = 0; i < ARRAY_SIZE(queue_metrics); i++)
		put_queues(pools, &queue_metrics[i]);
	put_family(pools, "queue_oldest_wait_seconds", "How long the oldest run has been due.",
		   put_oldest);
}
