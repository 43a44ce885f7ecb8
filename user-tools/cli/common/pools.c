// SPDX-License-Identifier: MIT
/* Reading the pools from sysfs. */
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "pools.h"

#define SYSFS "/sys/kernel/kws"

const char *const tier_names[NR_TIERS] = { "cpu", "smt", "cluster", "llc", "node", "remote" };

/* After the first error every read gives an empty value, so callers check once. */
struct reader {
	char folder[PATH_MAX / 2];
	char path[PATH_MAX];		/* the last file tried */
	int error;
	unsigned int parts;
};

/* Whether what was being read has been destroyed. */
static bool vanished(const struct reader *reader)
{
	return reader->error == ENOENT || reader->error == ENODEV;
}

static void malformed(struct reader *reader)
{
	reader->error = reader->error ?: EBADMSG;
}

/* Returns the file's text without its last newline. */
static char *read_text(struct reader *reader, const char *name)
{
	char *text = NULL;
	size_t size = 0;
	ssize_t length;
	FILE *file;

	if (reader->error)
		return must(strdup(""));
	snprintf(reader->path, sizeof(reader->path), "%s/%s", reader->folder, name);
	file = fopen(reader->path, "re");
	if (!file) {
		reader->error = errno;
		return must(strdup(""));
	}
	length = getdelim(&text, &size, '\0', file);
	if (ferror(file))
		reader->error = errno;
	fclose(file);
	if (length <= 0) {
		free(text);
		return must(strdup(""));
	}
	if (text[length - 1] == '\n')
		text[length - 1] = '\0';
	return text;
}

static uint64_t to_number(struct reader *reader, const char *text)
{
	uint64_t value = 0;

	if (!text || !parse_u64(text, &value))
		malformed(reader);
	return value;
}

static uint64_t read_number(struct reader *reader, const char *name)
{
	char *text = read_text(reader, name);
	uint64_t value = to_number(reader, text);

	free(text);
	return value;
}

static int read_signed(struct reader *reader, const char *name)
{
	char *text = read_text(reader, name);
	bool negative = text[0] == '-';
	int value = (int)to_number(reader, text + negative);

	free(text);
	return negative ? -value : value;
}

static void read_counters(struct reader *reader, struct counters *counters)
{
	counters->tasks = read_number(reader, "tasks");
	for (int tier = 0; tier < NR_TIERS; tier++) {
		char name[32];

		snprintf(name, sizeof(name), "steals_%s", tier_names[tier]);
		counters->steals[tier] = read_number(reader, name);
	}
	counters->failed_steals = read_number(reader, "failed_steals");
	counters->leapfrogs = read_number(reader, "leapfrogs");
	counters->sleeps = read_number(reader, "sleeps");
}

/* @line is "TIER DISTANCE CPULIST". */
static void add_group(struct reader *reader, struct worker *worker, char *line)
{
	const char *name = strsep(&line, " ");
	uint64_t distance = to_number(reader, strsep(&line, " "));
	int tier = 0;

	while (tier < NR_TIERS && strcmp(name, tier_names[tier]) != 0)
		tier++;
	if (tier == NR_TIERS || !line) {
		malformed(reader);
		return;
	}
	worker->groups = grow(worker->groups, worker->nr_groups, sizeof(*worker->groups));
	worker->groups[worker->nr_groups++] = (struct group){ tier, distance, must(strdup(line)) };
}

/* @line is "CPU COUNT". */
static void add_theft(struct reader *reader, struct worker *worker, char *line)
{
	uint64_t cpu = to_number(reader, strsep(&line, " "));

	worker->thefts = grow(worker->thefts, worker->nr_thefts, sizeof(*worker->thefts));
	worker->thefts[worker->nr_thefts++] = (struct theft){ cpu, to_number(reader, line) };
}

static void read_lines(struct reader *reader, const char *name, struct worker *worker,
		       void (*add)(struct reader *reader, struct worker *worker, char *line))
{
	char *text = read_text(reader, name);

	for (char *rest = text; rest && *rest;)
		add(reader, worker, strsep(&rest, "\n"));
	free(text);
}

static void add_worker(struct reader *reader, struct pool *pool, uint64_t cpu)
{
	struct worker worker = { .cpu = cpu };

	worker.node = read_signed(reader, "node");
	worker.online = read_number(reader, "online");
	read_counters(reader, &worker.counters);
	if (reader->parts & POOLS_VICTIMS)
		read_lines(reader, "victims", &worker, add_group);
	if (reader->parts & POOLS_THEFTS)
		read_lines(reader, "stolen_from", &worker, add_theft);
	if (pool->has_load) {
		worker.depth = read_number(reader, "depth");
		worker.busy_ns = read_number(reader, "busy_ns");
		worker.read_ns = clock_ns(CLOCK_MONOTONIC);
	}
	pool->workers = grow(pool->workers, pool->nr_workers, sizeof(worker));
	pool->workers[pool->nr_workers++] = worker;
}

/* @line is "STATE NUMBER FUNCTION". */
static struct sighting to_sighting(struct reader *reader, char *line)
{
	char *state = strsep(&line, " ");
	uint64_t number = to_number(reader, strsep(&line, " "));

	if (!line)
		malformed(reader);
	return (struct sighting){ must(strdup(state)), number, must(strdup(line ?: "")) };
}

static void read_activity(struct reader *reader, struct queue *queue)
{
	char *text = read_text(reader, "oldest");

	if (*text)
		queue->oldest = to_sighting(reader, text);
	free(text);
	queue->running = read_number(reader, "running");
	queue->sleeping = read_number(reader, "sleeping");
	queue->threads = read_number(reader, "threads");
	text = read_text(reader, "in_progress");
	for (char *rest = text; rest && *rest;) {
		queue->in_progress = grow(queue->in_progress, queue->nr_in_progress,
					  sizeof(*queue->in_progress));
		queue->in_progress[queue->nr_in_progress++] =
			to_sighting(reader, strsep(&rest, "\n"));
	}
	free(text);
}

static void sighting_free(struct sighting *sighting)
{
	free(sighting->function);
	free(sighting->state);
}

static void queue_free(struct queue *queue)
{
	for (size_t i = 0; i < queue->nr_in_progress; i++)
		sighting_free(&queue->in_progress[i]);
	free(queue->in_progress);
	sighting_free(&queue->oldest);
	free(queue->priority);
	free(queue->name);
}

static void add_queue(struct reader *reader, struct pool *pool, uint64_t id)
{
	struct queue queue = { .id = id };

	queue.name = read_text(reader, "name");
	if (!unescape(queue.name))
		malformed(reader);
	queue.priority = read_text(reader, "priority");
	queue.max_active = read_number(reader, "max_active");
	/* In this order, no more seem to have started than were submitted. */
	queue.started = read_number(reader, "started");
	queue.submitted = read_number(reader, "submitted");
	queue.cpu_ns = read_number(reader, "cpu_ns");
	queue.read_ns = clock_ns(CLOCK_MONOTONIC);
	queue.backlog = read_number(reader, "backlog");
	queue.waits = read_number(reader, "waits");
	queue.wait_ns = read_number(reader, "wait_ns");
	read_activity(reader, &queue);
	if (vanished(reader)) {
		reader->error = 0;
		queue_free(&queue);
		return;
	}
	pool->queues = grow(pool->queues, pool->nr_queues, sizeof(queue));
	pool->queues[pool->nr_queues++] = queue;
}

static int is_folder(const struct dirent *entry)
{
	return entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 &&
	       strcmp(entry->d_name, "..") != 0;
}

static int default_first(const struct dirent **left, const struct dirent **right)
{
	int order = !strcmp((*right)->d_name, "default") - !strcmp((*left)->d_name, "default");

	return order ?: versionsort(left, right);
}

/* Whether @name is @stem and then a number. */
static bool numbered(const char *name, const char *stem, uint64_t *number)
{
	return !strncmp(name, stem, strlen(stem)) && parse_u64(name + strlen(stem), number);
}

static void read_pool(struct reader *reader, const char *name, struct pool *pool)
{
	struct dirent **entries;
	int count;

	snprintf(reader->folder, sizeof(reader->folder), SYSFS "/%s", name);
	pool->name = must(strdup(name));
	pool->cpus = read_text(reader, "cpus");
	pool->policy = read_text(reader, "policy");
	pool->spares = read_number(reader, "spares");
	pool->has_load = reader->parts & POOLS_LOAD;
	if (pool->has_load) {
		pool->nice = read_signed(reader, "nice");
		pool->spin_us = read_number(reader, "spin_us");
	}
	if (reader->error)
		return;
	count = scandir(reader->folder, &entries, is_folder, versionsort);
	if (count < 0) {
		reader->error = errno;
		return;
	}
	for (int i = 0; i < count; i++) {
		const char *folder = entries[i]->d_name;
		uint64_t number;

		snprintf(reader->folder, sizeof(reader->folder), SYSFS "/%s/%s", name, folder);
		if (numbered(folder, "cpu", &number))
			add_worker(reader, pool, number);
		else if (pool->has_load && !reader->error && numbered(folder, "queue", &number))
			add_queue(reader, pool, number);
		free(entries[i]);
	}
	free(entries);
}

static void pool_free(struct pool *pool)
{
	for (size_t i = 0; i < pool->nr_workers; i++) {
		struct worker *worker = &pool->workers[i];

		for (size_t j = 0; j < worker->nr_groups; j++)
			free(worker->groups[j].cpus);
		free(worker->groups);
		free(worker->thefts);
	}
	for (size_t i = 0; i < pool->nr_queues; i++)
		queue_free(&pool->queues[i]);
	free(pool->queues);
	free(pool->workers);
	free(pool->policy);
	free(pool->cpus);
	free(pool->name);
}

static void add_pool(struct pools *pools, const struct dirent *entry, unsigned int parts)
{
	struct reader reader = { .parts = parts };
	struct pool pool = { .inode = entry->d_ino };

	read_pool(&reader, entry->d_name, &pool);
	if (!reader.error) {
		pools->pool = grow(pools->pool, pools->count, sizeof(pool));
		pools->pool[pools->count++] = pool;
		return;
	}
	pool_free(&pool);
	/* Other pools come and go as we read; the default one lives as long as kws. */
	if (vanished(&reader) && strcmp(entry->d_name, "default") != 0)
		return;
	pools->failure = format_text("%s: %s", reader.path, reader.error == EBADMSG ?
				     "not understood; is the kws module newer than this program?" :
				     strerror(reader.error));
}

bool pools_read(struct pools *pools, unsigned int parts)
{
	struct dirent **entries;
	int count;

	*pools = (struct pools){};
	/* After an upgrade, the old module stays until somebody reloads it. */
	if (parts & POOLS_LOAD && access(SYSFS "/default/queue0/oldest", F_OK) &&
	    !access(SYSFS "/default/policy", F_OK)) {
		if (parts & POOLS_INSIST) {
			pools->failure = must(strdup(OLD_MODULE));
			return false;
		}
		parts &= ~POOLS_LOAD;
	}
	count = scandir(SYSFS, &entries, is_folder, default_first);
	if (count < 0) {
		pools->failure = errno == ENOENT ? format_text(NOT_LOADED, "kws", "kws") :
						   format_text(SYSFS ": %s", strerror(errno));
		return false;
	}
	for (int i = 0; i < count; i++) {
		if (!pools->failure)
			add_pool(pools, entries[i], parts);
		free(entries[i]);
	}
	free(entries);
	return !pools->failure;
}

void pools_free(struct pools *pools)
{
	for (size_t i = 0; i < pools->count; i++)
		pool_free(&pools->pool[i]);
	free(pools->pool);
	free(pools->failure);
}
