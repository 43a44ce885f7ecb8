// SPDX-License-Identifier: GPL-2.0
/* simulate CPUS [random]: the real core on a simulated machine. Prints a line for each workload. */
#include <stdlib.h>

#include "machine.h"

#include <kws.h>

#include "pool/pool.h"

#define LEAF_NS		10000
#define LEAVES_PER_CPU	256
#define JOB_NS		10000
#define JOBS		2000
/* Long enough for every worker to go to sleep, and for the tick to stop. */
#define REST_MS		50

/* In "data", each task reads so much of what its forker wrote, and the joiner of what it wrote. */
#define DATA_LINES	(16 * SZ_1K / L1_CACHE_BYTES)

static unsigned int cpus;
static unsigned int lines_moved;
static u64 units_done;

static void work(s64 ns, u64 units)
{
	host_spend(ns * (s64)units);
	units_done += units;
}

struct subtree {
	struct kws_task task;
	unsigned int leaves;
	unsigned int cpu;	/* that has its data: first the forker's, and then its own */
};

static void fetch_data(struct subtree *subtree)
{
	if (lines_moved)
		host_spend(lines_moved * sim_fetch_ns(subtree->cpu, smp_processor_id()));
	subtree->cpu = smp_processor_id();
}

static int subtree_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct subtree *subtree = container_of(task, struct subtree, task);
	unsigned int leaves = subtree->leaves, cpu = smp_processor_id();
	struct subtree left = { .leaves = leaves / 2, .cpu = cpu };
	struct subtree right = { .leaves = leaves - leaves / 2, .cpu = cpu };
	int err;

	fetch_data(subtree);
	if (leaves == 1) {
		work(LEAF_NS, 1);
		return 0;
	}
	kws_fork(ctx, &right.task, subtree_body);
	err = kws_call(ctx, &left.task, subtree_body);
	err = kws_join(ctx, &right.task, subtree_body) ?: err;
	fetch_data(&right);
	return err;
}

static int tree_root(struct kws_ctx *ctx, struct kws_task *task)
{
	struct subtree root = { .leaves = cpus * LEAVES_PER_CPU, .cpu = smp_processor_id() };

	return kws_call(ctx, &root.task, subtree_body);
}

static int run_tree(void)
{
	struct kws_job job;

	kws_job_init(&job, tree_root, NULL);
	return kws_run(NULL, &job);
}

static int loop_body(struct kws_ctx *ctx, u64 begin, u64 end, void *arg)
{
	work(LEAF_NS, end - begin);
	return 0;
}

static int run_loop(void)
{
	return kws_for(NULL, 0, (u64)cpus * LEAVES_PER_CPU, loop_body, NULL, NULL);
}

static int job_body(struct kws_ctx *ctx, struct kws_task *task)
{
	work(JOB_NS, 1);
	return 0;
}

/* One submitter, who keeps about four CPUs busy however many there are. */
static int run_stream(void)
{
	static struct kws_job jobs[JOBS];
	int err = 0;

	for (int i = 0; i < JOBS && !err; i++) {
		kws_job_init(&jobs[i], job_body, NULL);
		err = kws_submit(NULL, &jobs[i]);
		host_spend(JOB_NS / 4);
	}
	for (int i = 0; i < JOBS && !err; i++)
		err = kws_wait(&jobs[i]);
	return err;
}

static void measure(const char *name, int (*run)(void), u64 units, s64 unit_ns)
{
	struct kws_stats before, after;
	double steals = 0, remote, useful_ns = (double)units * (double)unit_ns;
	s64 start, busy;

	msleep(REST_MS);
	kws_pool_stats(NULL, &before);
	units_done = 0;
	sim_wakeups = 0;
	sim_measuring = true;
	start = host_now();
	busy = host_busy_ns();
	WARN(run() || units_done != units, "%s: %llu units ran, not %llu\n", name, units_done,
	     units);
	start = host_now() - start;
	/* What it takes to go back to sleep counts too. */
	msleep(REST_MS);
	busy = host_busy_ns() - busy;
	sim_measuring = false;
	kws_pool_stats(NULL, &after);

	for (int tier = 0; tier < KWS_NR_TIERS; tier++)
		steals += (double)(after.steals[tier] - before.steals[tier]);
	remote = (double)(after.steals[KWS_TIER_REMOTE] - before.steals[KWS_TIER_REMOTE]);
	printf("%-8s %5u %9.1f %9.2f %9.1f %9.1f %8.0f%% %9.3f\n", name, cpus,
	       useful_ns / (double)start, (double)busy / useful_ns, steals / cpus,
	       (steals + (double)(after.failed_steals - before.failed_steals)) / cpus,
	       steals ? 100 * remote / steals : 0, (double)sim_wakeups / (double)units);
}

int main(int argc, char **argv)
{
	unsigned long wanted = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
	bool uniform = argc > 2 && !strcmp(argv[2], "random");

	if (uniform)
		kws_defaults.policy = KWS_POLICY_RANDOM;
	if (!wanted || wanted > SHIM_MAX_ONLINE || argc > 3 ||
	    (argc > 2 && !uniform && strcmp(argv[2], "topology") != 0)) {
		fprintf(stderr, "usage: simulate CPUS [topology|random], with 1 to %d CPUs\n",
			SHIM_MAX_ONLINE);
		return 2;
	}
	cpus = wanted;
	setlinebuf(stdout);
	shim_boot(cpus);
	WARN_ON(kws_load());
	puts("SIMULATED CPUS  SPEED-UP  CPU/WORK  STEALS/P   TRIES/P    REMOTE WAKES/TASK");
	measure("tree", run_tree, (u64)cpus * LEAVES_PER_CPU, LEAF_NS);
	lines_moved = DATA_LINES;
	measure("data", run_tree, (u64)cpus * LEAVES_PER_CPU, LEAF_NS);
	measure("loop", run_loop, (u64)cpus * LEAVES_PER_CPU, LEAF_NS);
	measure("stream", run_stream, JOBS, JOB_NS);
	return 0;
}
