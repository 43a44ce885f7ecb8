/* SPDX-License-Identifier: MIT */
/* A snapshot of /sys/kernel/kws. Counters go on moving while it is taken. */
#ifndef KWS_CLI_POOLS_H
#define KWS_CLI_POOLS_H

#include "cli.h"

enum tier { TIER_CPU, TIER_SMT, TIER_CLUSTER, TIER_LLC, TIER_NODE, TIER_REMOTE, NR_TIERS };

extern const char *const tier_names[NR_TIERS];

/* What to read beyond the settings and counters that every command shows. */
#define POOLS_VICTIMS	1		/* grows with the square of the number of CPUs */
#define POOLS_THEFTS	2		/* so does this */
#define POOLS_LOAD	4		/* busy time, depth, tuning and queues */
#define POOLS_INSIST	8		/* fail if the module is too old for POOLS_LOAD */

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
	uint64_t busy_ns;
	uint64_t depth;
	uint64_t read_ns;		/* when, by CLOCK_MONOTONIC */
};

/* A thread that works for a queue, or the run that has waited longest in it. */
struct sighting {
	char *state;			/* "running" or "sleeping"; or why the run waits */
	uint64_t number;		/* its pid; or for how many milliseconds */
	char *function;
};

struct queue {
	uint64_t id;			/* never reused */
	char *name;			/* any bytes */
	char *priority;
	uint64_t max_active;		/* 0 if there is no limit */
	uint64_t submitted;
	uint64_t started;
	uint64_t backlog;
	uint64_t waits;
	uint64_t wait_ns;
	uint64_t running;		/* jobs */
	uint64_t sleeping;
	uint64_t threads;
	uint64_t cpu_ns;
	struct sighting oldest;		/* all zero if no run waits */
	struct sighting *in_progress;	/* as many of the threads as the kernel lists */
	size_t nr_in_progress;
	uint64_t read_ns;
};

struct pool {
	char *name;
	char *cpus;
	char *policy;
	uint64_t spares;
	struct worker *workers;		/* in the order of their CPUs */
	size_t nr_workers;
	uint64_t inode;			/* tells it from an earlier pool of the same name */
	bool has_load;			/* POOLS_LOAD was asked for, and the module has it */
	int nice;
	uint64_t spin_us;
	struct queue *queues;		/* oldest first */
	size_t nr_queues;
};

struct pools {
	struct pool *pool;		/* "default" first, then by name */
	size_t count;
	char *failure;			/* why they could not be read */
};

/* Reads the @parts, POOLS_*, and prints nothing. Call pools_free() even if it fails. */
bool pools_read(struct pools *pools, unsigned int parts);
void pools_free(struct pools *pools);

/* pools_show.c */

/* Reads the @parts and has them printed, or reports a failure. Returns an exit status. */
int show_pools(unsigned int parts, void (*print)(const struct pools *pools));
/* Says why @queue is stalled and what its threads run, in indented lines, for free() to release. */
char *describe_queue(const struct queue *queue);
/* Adds a list such as "0-2,8" as the array [0,1,2,8]. */
void json_add_cpus(struct json_object *object, const char *key, const char *cpus);
/* Appends what every command says of @pool to @array, and returns it. */
struct json_object *json_add_pool(struct json_object *array, const struct pool *pool);

#endif
