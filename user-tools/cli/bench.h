/* SPDX-License-Identifier: MIT */
/* What the parts of kws bench share. */
#ifndef KWS_CLI_BENCH_H
#define KWS_CLI_BENCH_H

#include "../../kmod/bench/abi.h"
#include "cli.h"

#define BENCH_MAX_ROUNDS 1000

/* Options that belong to some workloads only. */
enum knob {
	KNOB_N, KNOB_STEPS, KNOB_SEED, KNOB_MS, KNOB_COMPUTE, KNOB_COLD, KNOB_TREE, KNOB_B0,
	KNOB_Q, KNOB_M, KNOB_DEPTH, KNOB_INNER_ONLY, NR_KNOBS
};

#define KNOB(name) (1U << KNOB_##name)

/* The command line. */
struct bench_request {
	const char *knobs[NR_KNOBS];	/* as typed; NULL if not given */
	const char **engines;		/* none means all */
	size_t nr_engines;
	unsigned int rounds;		/* 0 to suit the workload's length */
	enum bench_policy policy;
	bool json;
	bool every_workload;
};

/* One workload at one size. */
struct bench_plan {
	const char *workload;
	struct bench_params params;
	struct json_object *shown;	/* the parameters, for the output */
	/* What every engine must find, worked out without the module. */
	uint64_t result, depth, leaves;
	bool has_shape;			/* depth and leaves mean something */
	uint64_t units;			/* how much work there is */
	const char *unit;
	bool has_space;			/* the peak number of nodes means something */
	/* What comes just before each timed round. */
	enum { PRELUDE_NONE, PRELUDE_REHEARSE, PRELUDE_PAUSE } prelude;
};

struct bench_workload {
	const char *name;
	unsigned int knobs;
	/* Returns CARRY_ON, or an exit status after saying why. */
	int (*plan)(struct bench_plan *plan, const struct bench_request *request);
};

struct bench_engine {
	const char *name;
	unsigned int index;		/* the module's */
	bool dropped;			/* it could not finish */
	struct bench_round warm_up;
	struct bench_round *rounds;	/* fastest first, once all have run */
};

struct bench_outcome {
	struct bench_engine engines[BENCH_MAX_ENGINES];
	size_t nr_engines;
	unsigned int rounds;
	unsigned int cpus;
};

/* bench.c */

extern const char *const bench_policy_names[];

/* Leaves @value alone if @knob was not given. False after a usage error. */
bool bench_number(const struct bench_request *request, enum knob knob, uint32_t min, uint32_t max,
		  uint32_t *value);

/* bench_plan.c */

/* Ends with one that has no name. */
extern const struct bench_workload bench_workloads[];

/* bench_uts.c */

int bench_plan_uts(struct bench_plan *plan, const struct bench_request *request);

/* bench_run.c */

/* Opens the module's device, or says why not and returns -1. */
int bench_open(void);
/* Returns an exit status, or CARRY_ON if the workload has none of the engines asked for. */
int bench_run(int dev, const struct bench_plan *plan, const struct bench_request *request);

/* bench_print.c */

void bench_print(const struct bench_plan *plan, const struct bench_request *request,
		 const struct bench_outcome *outcome);

#endif
