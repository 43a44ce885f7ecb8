/* SPDX-License-Identifier: MIT */
/* A snapshot of /sys/kernel/kws. Counters go on moving while it is taken. */
#ifndef KWS_CLI_POOLS_H
#define KWS_CLI_POOLS_H

#include "cli.h"

enum tier { TIER_CPU, TIER_SMT, TIER_CLUSTER, TIER_LLC, TIER_NODE, TIER_REMOTE, NR_TIERS };

extern const char *const tier_names[NR_TIERS];

struct counters {
	uint64_t tasks;
	uint64_t steals[NR_TIERS];
	uint64_t failed_steals;
	uint64_t leapfrogs;
	uint64_t sleeps;
};

/* Victims that are equally near. */
struct group {
	enum tier tier;
	uint64_t distance;
	char *cpus;
};

struct theft {
	uint64_t cpu;
	uint64_t count;
};

struct worker {
	uint64_t cpu;
	bool online;
	int node;			/* -1 if the kernel does not know */
	struct counters counters;
	struct group *groups;		/* nearest first */
	size_t nr_groups;
	struct theft *thefts;		/* what this worker took from others */
	size_t nr_thefts;
};

struct pool {
	char *name;
	char *cpus;
	char *policy;
	uint64_t spares;
	struct worker *workers;		/* in the order of their CPUs */
	size_t nr_workers;
};

struct pools {
	struct pool *pool;		/* "default" first, then by name */
	size_t count;
};

/* Reports a failure itself. Call pools_free() either way. */
bool pools_read(struct pools *pools);
void pools_free(struct pools *pools);

/* The whole of a command that shows the pools as text or as JSON. */
int show_pools(int argc, char **argv, const char *help, void (*text)(const struct pools *pools),
	       void (*json)(const struct pools *pools));

/* Adds a list such as "0-2,8" as the array [0,1,2,8]. */
void json_add_cpus(struct json_object *object, const char *key, const char *cpus);
/* Appends what every command says of @pool to @array, and returns it. */
struct json_object *json_add_pool(struct json_object *array, const struct pool *pool);

#endif
