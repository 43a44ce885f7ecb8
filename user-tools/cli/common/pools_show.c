// SPDX-License-Identifier: MIT
/* What the commands that print the pools share. */
#include <inttypes.h>
#include <string.h>

#include "pools.h"

/* A wait that is shorter is not worth a sentence. */
#define STALL_MS	100
#define MAX_KINDS	3

static const char *const reasons[][2] = {
	{ "cpu", "its CPU is busy with other work" },
	{ "frozen", "the queue is frozen for suspend" },
	{ "max_active", "the queue is at its limit of jobs in progress" },
	{ "new_thread", "a thread is being made for it, which takes memory" },
	{ "pool_threads", "the pool has all the threads that it may have" },
	{ "previous_run", "the same job's previous run has not ended" },
	{ "queue_threads", "the queue has all the threads that it may have" },
};

static const char *spell_out(const char *reason)
{
	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++)
		if (!strcmp(reason, reasons[i][0]))
			return reasons[i][1];
	return reason;
}

/* How many of @threads are doing the same as @one. */
static size_t count_alike(const struct sighting *one, const struct sighting *threads, size_t count)
{
	size_t alike = 0;

	for (size_t i = 0; i < count; i++)
		alike += !strcmp(one->state, threads[i].state) &&
			 !strcmp(one->function, threads[i].function);
	return alike;
}

char *describe_queue(const struct queue *queue)
{
	size_t size = 0, kinds = 0, count = queue->nr_in_progress;
	char *text = NULL;
	FILE *out = must(open_memstream(&text, &size));

	if (queue->oldest.number >= STALL_MS)
		fprintf(out, "  %s waits: %s\n", queue->oldest.function,
			spell_out(queue->oldest.state));
	for (size_t i = 0; i < count && kinds < MAX_KINDS; i++) {
		const struct sighting *thread = &queue->in_progress[i];

		if (count_alike(thread, queue->in_progress, i))
			continue;
		kinds++;
		fprintf(out, "  %s is %s in thread %" PRIu64 "%s\n", thread->function,
			thread->state, thread->number,
			count_alike(thread, thread, count - i) > 1 ? " and others" : "");
	}
	fclose(out);
	return must(text);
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

int show_pools(unsigned int parts, void (*print)(const struct pools *pools))
{
	struct pools pools;
	bool good = pools_read(&pools, parts);

	if (good)
		print(&pools);
	else
		report("%s", pools.failure);
	pools_free(&pools);
	return good ? EXIT_SUCCESS : EXIT_FAILURE;
}
