// SPDX-License-Identifier: MIT
/* Reading the pools from sysfs. */
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <string.h>

#include "pools.h"

#define SYSFS "/sys/kernel/kws"

const char *const tier_names[NR_TIERS] = { "cpu", "smt", "cluster", "llc", "node", "remote" };

/* After the first error every read gives an empty value, so callers check once. */
struct reader {
	char folder[PATH_MAX / 2];
	char path[PATH_MAX];		/* the last file tried */
	int error;
};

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

static void read_worker(struct reader *reader, struct worker *worker)
{
	char *node = read_text(reader, "node");

	worker->node = strcmp(node, "-1") ? (int)to_number(reader, node) : -1;
	free(node);
	worker->online = read_number(reader, "online");
	read_counters(reader, &worker->counters);
	read_lines(reader, "victims", worker, add_group);
	read_lines(reader, "stolen_from", worker, add_theft);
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

static void read_pool(struct reader *reader, const char *name, struct pool *pool)
{
	struct dirent **entries;
	int count;

	snprintf(reader->folder, sizeof(reader->folder), SYSFS "/%s", name);
	pool->name = must(strdup(name));
	pool->cpus = read_text(reader, "cpus");
	pool->policy = read_text(reader, "policy");
	pool->spares = read_number(reader, "spares");
	count = scandir(reader->folder, &entries, is_folder, versionsort);
	if (count < 0) {
		reader->error = errno;
		return;
	}
	pool->workers = must(calloc(count + 1, sizeof(*pool->workers)));
	for (int i = 0; i < count; i++) {
		struct worker *worker = &pool->workers[pool->nr_workers];
		const char *folder = entries[i]->d_name;

		if (!strncmp(folder, "cpu", 3) && parse_u64(folder + 3, &worker->cpu)) {
			snprintf(reader->folder, sizeof(reader->folder), SYSFS "/%s/%s",
				 name, folder);
			read_worker(reader, worker);
			pool->nr_workers++;
		}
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
	free(pool->workers);
	free(pool->policy);
	free(pool->cpus);
	free(pool->name);
}

static bool add_pool(struct pools *pools, const char *name)
{
	struct reader reader = {};
	struct pool pool = {};

	read_pool(&reader, name, &pool);
	if (!reader.error) {
		pools->pool = grow(pools->pool, pools->count, sizeof(pool));
		pools->pool[pools->count++] = pool;
		return true;
	}
	pool_free(&pool);
	/* Other pools come and go as we read; the default one lives as long as kws. */
	if ((reader.error == ENOENT || reader.error == ENODEV) && strcmp(name, "default") != 0)
		return true;
	report("%s: %s", reader.path, reader.error == EBADMSG ?
	       "not understood; is the kws module newer than this program?" :
	       strerror(reader.error));
	return false;
}

bool pools_read(struct pools *pools)
{
	struct dirent **entries;
	int count = scandir(SYSFS, &entries, is_folder, default_first);
	bool good = true;

	*pools = (struct pools){};
	if (count < 0) {
		if (errno == ENOENT)
			report_not_loaded("kws");
		else
			report(SYSFS ": %s", strerror(errno));
		return false;
	}
	for (int i = 0; i < count; i++) {
		good = good && add_pool(pools, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return good;
}

void pools_free(struct pools *pools)
{
	for (size_t i = 0; i < pools->count; i++)
		pool_free(&pools->pool[i]);
	free(pools->pool);
}

void json_add_cpus(struct json_object *object, const char *key, const char *cpus)
{
	struct json_object *array = json_add_array(object, key);

	while (*cpus) {
		char *end;
		uint64_t first = strtoull(cpus, &end, 10);
		uint64_t last = *end == '-' ? strtoull(end + 1, &end, 10) : first;

		for (uint64_t cpu = first; cpu <= last; cpu++)
			json_add_u64(array, NULL, cpu);
		cpus = *end ? end + 1 : end;
	}
}

struct json_object *json_add_pool(struct json_object *array, const struct pool *pool)
{
	struct json_object *object = json_add_object(array, NULL);

	json_add_text(object, "name", pool->name);
	json_add_cpus(object, "cpus", pool->cpus);
	json_add_text(object, "policy", pool->policy);
	json_add_u64(object, "spares", pool->spares);
	return object;
}

int show_pools(int argc, char **argv, const char *help, void (*text)(const struct pools *pools),
	       void (*json)(const struct pools *pools))
{
	struct pools pools;
	bool as_json, good;
	int status = parse_json_option(argc, argv, help, &as_json);

	if (status != CARRY_ON)
		return status;
	good = pools_read(&pools);
	if (good)
		(as_json ? json : text)(&pools);
	pools_free(&pools);
	return good ? EXIT_SUCCESS : EXIT_FAILURE;
}
