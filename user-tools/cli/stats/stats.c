// SPDX-License-Identifier: MIT
/* kws stats: what the workers and the queues have done, and who stole from whom. */
#include <inttypes.h>
#include <string.h>

#include "../common/pools.h"
#include "prometheus.h"

static const char help[] =
	"usage: kws stats [--json | --prometheus]\n"
	"\n"
	"Show what each worker has done since its pool was made, and who stole from whom;\n"
	"and what each queue has done and is doing.\n"
	"\n"
	"  TASKS      jobs, tasks and frames run\n"
	"  STEALS     those taken from another worker\n"
	"  FAILED     looks at another CPU's work that found nothing\n"
	"  LEAPFROGS  steals made while waiting in a join\n"
	"  SLEEPS     times that the worker slept\n"
	"  FROM       the victims, as CPU:STEALS\n"
	"  STARTED    a queue's runs that have begun\n"
	"  BACKLOG    those that are due and have not\n"
	"  RUN SLEEP  its jobs in progress that are running, and asleep\n"
	"  OLDEST/ms  how long the first of its backlog has waited, and WHY\n"
	"\n"
	"  --json        print one object, which also has busy time, depth and more\n"
	"  --prometheus  print the workers and queues in Prometheus's text format\n"
	"\n"
	"Examples:\n"
	"  kws stats\n"
	"  kws stats --prometheus >kws.new && mv kws.new kws.prom\n"
	"  kws stats --json | jq '.steals / .tasks'";

static uint64_t steals(const struct counters *counters)
{
	uint64_t sum = 0;

	for (int tier = 0; tier < NR_TIERS; tier++)
		sum += counters->steals[tier];
	return sum;
}

static struct counters total(const struct pool *pools, size_t count)
{
	struct counters sum = {};

	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; j < pools[i].nr_workers; j++) {
			const struct counters *counters = &pools[i].workers[j].counters;

			sum.tasks += counters->tasks;
			for (int tier = 0; tier < NR_TIERS; tier++)
				sum.steals[tier] += counters->steals[tier];
			sum.failed_steals += counters->failed_steals;
			sum.leapfrogs += counters->leapfrogs;
			sum.sleeps += counters->sleeps;
		}
	}
	return sum;
}

static void add_cells(struct table *table, const struct counters *counters)
{
	table_add(table, "%" PRIu64, counters->tasks);
	table_add(table, "%" PRIu64, steals(counters));
	table_add(table, "%" PRIu64, counters->failed_steals);
	table_add(table, "%" PRIu64, counters->leapfrogs);
	table_add(table, "%" PRIu64, counters->sleeps);
}

static void add_thefts(struct table *table, const struct worker *worker)
{
	char *text = NULL;
	size_t size = 0;
	FILE *cell = must(open_memstream(&text, &size));

	for (size_t i = 0; i < worker->nr_thefts; i++)
		fprintf(cell, "%s%" PRIu64 ":%" PRIu64, i ? " " : "", worker->thefts[i].cpu,
			worker->thefts[i].count);
	fclose(cell);
	table_add(table, "%s", size ? text : "-");
	free(text);
}

static void print_description(const struct queue *queue)
{
	char *text = describe_queue(queue);

	if (*text) {
		printf("queue %" PRIu64 ", ", queue->id);
		put_printable(stdout, queue->name);
		puts(":");
	}
	for (char *rest = text; rest && *rest;) {
		put_printable(stdout, strsep(&rest, "\n"));
		putchar('\n');
	}
	free(text);
}

static void print_queues(const struct pool *pool)
{
	struct table table = { .align = "rrrrrrrrll" };

	table_add_words(&table, "ID STARTED BACKLOG RUN SLEEP THREADS CPU/s OLDEST/ms WHY QUEUE");
	for (size_t i = 0; i < pool->nr_queues; i++) {
		const struct queue *queue = &pool->queues[i];
		const uint64_t counts[] = { queue->id, queue->started, queue->backlog,
					    queue->running, queue->sleeping, queue->threads };

		for (size_t j = 0; j < ARRAY_SIZE(counts); j++)
			table_add(&table, "%" PRIu64, counts[j]);
		table_add(&table, "%.3f", (double)queue->cpu_ns / NS_PER_SECOND);
		if (queue->oldest.state)
			table_add(&table, "%" PRIu64, queue->oldest.number);
		else
			table_add(&table, "-");
		table_add(&table, "%s", queue->oldest.state ?: "-");
		table_add(&table, "%s", queue->name);
	}
	table_print(&table);
	for (size_t i = 0; i < pool->nr_queues; i++)
		print_description(&pool->queues[i]);
}

static void print_pool(const struct pool *pool)
{
	struct table table = { .align = "rrrrrrl" };
	struct counters sum = total(pool, 1);

	printf("pool %s: %" PRIu64 " tasks, %" PRIu64 " steals\n", pool->name, sum.tasks,
	       steals(&sum));
	table_add_words(&table, "CPU TASKS STEALS FAILED LEAPFROGS SLEEPS FROM");
	for (size_t i = 0; i < pool->nr_workers; i++) {
		table_add(&table, "%" PRIu64, pool->workers[i].cpu);
		add_cells(&table, &pool->workers[i].counters);
		add_thefts(&table, &pool->workers[i]);
	}
	table_print(&table);
	fputs("steals by tier:", stdout);
	for (int tier = 0; tier < NR_TIERS; tier++)
		printf("%s %s %" PRIu64, tier ? "," : "", tier_names[tier], sum.steals[tier]);
	putchar('\n');
	if (pool->nr_queues)
		print_queues(pool);
	putchar('\n');
}

static void print_text(const struct pools *pools)
{
	struct counters sum = total(pools->pool, pools->count);

	for (size_t i = 0; i < pools->count; i++)
		print_pool(&pools->pool[i]);
	printf("total: %" PRIu64 " tasks, %" PRIu64 " steals\n", sum.tasks, steals(&sum));
}

static void add_counters(struct json_object *object, struct counters counters)
{
	struct json_object *tiers;

	json_add_u64(object, "tasks", counters.tasks);
	json_add_u64(object, "steals", steals(&counters));
	tiers = json_add_object(object, "steals_by_tier");
	for (int tier = 0; tier < NR_TIERS; tier++)
		json_add_u64(tiers, tier_names[tier], counters.steals[tier]);
	json_add_u64(object, "failed_steals", counters.failed_steals);
	json_add_u64(object, "leapfrogs", counters.leapfrogs);
	json_add_u64(object, "sleeps", counters.sleeps);
}

static void add_worker(struct json_object *array, const struct worker *worker, bool has_load)
{
	struct json_object *object = json_add_object(array, NULL);
	struct json_object *thefts;

	json_add_u64(object, "cpu", worker->cpu);
	json_add_bool(object, "online", worker->online);
	add_counters(object, worker->counters);
	thefts = json_add_array(object, "stolen_from");
	for (size_t i = 0; i < worker->nr_thefts; i++) {
		struct json_object *theft = json_add_object(thefts, NULL);

		json_add_u64(theft, "cpu", worker->thefts[i].cpu);
		json_add_u64(theft, "steals", worker->thefts[i].count);
	}
	if (has_load) {
		json_add_u64(object, "busy_ns", worker->busy_ns);
		json_add_u64(object, "depth", worker->depth);
	}
}

static void add_sighting(struct json_object *object, const struct sighting *sighting,
			 const char *state, const char *number)
{
	json_add_text(object, state, sighting->state);
	json_add_u64(object, number, sighting->number);
	json_add_text(object, "function", sighting->function);
}

static void add_queue(struct json_object *array, const struct queue *queue)
{
	struct json_object *object = json_add_object(array, NULL);
	struct json_object *threads;

	json_add_u64(object, "id", queue->id);
	json_add_name(object, "name", queue->name);
	json_add_text(object, "priority", queue->priority);
	json_add_u64(object, "max_active", queue->max_active);
	json_add_u64(object, "submitted", queue->submitted);
	json_add_u64(object, "started", queue->started);
	json_add_u64(object, "backlog", queue->backlog);
	json_add_u64(object, "waits", queue->waits);
	json_add_u64(object, "wait_ns", queue->wait_ns);
	json_add_u64(object, "running", queue->running);
	json_add_u64(object, "sleeping", queue->sleeping);
	json_add_u64(object, "threads", queue->threads);
	json_add_u64(object, "cpu_ns", queue->cpu_ns);
	if (queue->oldest.state)
		add_sighting(json_add_object(object, "oldest"), &queue->oldest, "why", "wait_ms");
	else
		json_add(object, "oldest", NULL);
	threads = json_add_array(object, "in_progress");
	for (size_t i = 0; i < queue->nr_in_progress; i++)
		add_sighting(json_add_object(threads, NULL), &queue->in_progress[i], "state",
			     "pid");
}

static void add_load(struct json_object *object, const struct pool *pool)
{
	struct json_object *queues;

	json_add(object, "nice", must(json_object_new_int(pool->nice)));
	json_add_u64(object, "spin_us", pool->spin_us);
	queues = json_add_array(object, "queues");
	for (size_t i = 0; i < pool->nr_queues; i++)
		add_queue(queues, &pool->queues[i]);
}

static void print_json(const struct pools *pools)
{
	struct json_object *root = json_new();
	struct json_object *array;

	add_counters(root, total(pools->pool, pools->count));
	array = json_add_array(root, "pools");
	for (size_t i = 0; i < pools->count; i++) {
		const struct pool *pool = &pools->pool[i];
		struct json_object *object = json_add_pool(array, pool);
		struct json_object *workers;

		add_counters(object, total(pool, 1));
		workers = json_add_array(object, "workers");
		for (size_t j = 0; j < pool->nr_workers; j++)
			add_worker(workers, &pool->workers[j], pool->has_load);
		if (pool->has_load)
			add_load(object, pool);
	}
	json_print(root);
}

struct formats {
	bool json, prometheus;
};

static int take_format(int option, void *context)
{
	struct formats *formats = context;

	formats->json |= option == 'j';
	formats->prometheus |= option == 'p';
	return CARRY_ON;
}

int cmd_stats(int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "prometheus", no_argument, NULL, 'p' },
		{}
	};
	struct syntax syntax = { .help = help, .options = options, .take = take_format };
	struct formats formats = {};
	int status = read_only_options(argc, argv, &syntax, &formats);

	if (status != CARRY_ON)
		return status;
	if (formats.json && formats.prometheus)
		return usage_error(argv[0], "--prometheus cannot be used with --json");
	if (formats.prometheus)
		return show_pools(POOLS_LOAD | POOLS_INSIST, print_prometheus);
	if (formats.json)
		return show_pools(POOLS_THEFTS | POOLS_LOAD, print_json);
	return show_pools(POOLS_THEFTS | POOLS_LOAD, print_text);
}
