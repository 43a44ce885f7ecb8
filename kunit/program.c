// SPDX-License-Identifier: GPL-2.0
/*
 * Seeded random programs of fork, spawn, nested run, sleep, error and cancel,
 * against a serial run of the same program. Several run at once, so that a join
 * has strangers' work within reach.
 */
#include <linux/cpu.h>
#include <linux/hash.h>

#include "rig.h"

#define NODES		400
#define MAX_DEPTH	7
#define AT_ONCE		3

enum edge { FORK, SPAWN, RUN };

struct vertex {
	struct kws_job job;		/* forks and spawns use its task */
	struct program *program;
	struct vertex *parent, *child, *sibling, *older_fork;
	enum edge edge;
	u8 depth, work_us;
	bool naps;
	int error;
	u32 value;			/* folds its forks' and runs' values, in order */
	atomic_t runs, accepted;
};

struct program {
	struct vertex nodes[NODES];
	struct kws_queue *queue;
	struct vertex **awaited;		/* by slot: what its innermost join awaits */
	bool help;
	atomic_t spawn_sum, strangers;
};

static bool descends_from(const struct vertex *node, const struct vertex *ancestor)
{
	while (node && node != ancestor)
		node = node->parent;
	return node;
}

static u32 fold(u32 value, u32 next)
{
	return __hash_32(value) + next;
}

static int node_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct vertex *node = container_of(task, struct vertex, job.task), *child, *forks = NULL;
	struct program *program = node->program;
	struct vertex **awaited = &program->awaited[kws_slot(ctx)], *outer = *awaited;
	int err = node->error;

	atomic_inc(&node->runs);
	if (outer && (outer->program != program || (!program->help && !descends_from(node, outer))))
		atomic_inc(&program->strangers);
	udelay(node->work_us);
	if (node->naps)
		usleep_range(50, 100);
	node->value = node - program->nodes;
	for (child = node->child; child && !err; child = child->sibling) {
		if (child->edge == FORK) {
			kws_fork(ctx, &child->job.task, node_body);
			child->older_fork = forks;
			forks = child;
		} else if (child->edge == SPAWN) {
			err = kws_spawn(ctx, &child->job.task, node_body);
			atomic_add(!err, &child->accepted);
		} else {
			kws_job_init(&child->job, node_body, NULL);
			err = kws_run(program->queue, &child->job);
			node->value = fold(node->value, child->value);
		}
	}
	for (child = forks; child; child = child->older_fork) {
		*awaited = child;
		err = kws_join(ctx, &child->job.task, node_body) ?: err;
		node->value = fold(node->value, child->value);
	}
	*awaited = outer;
	if (node->edge == SPAWN)
		atomic_add(node->value, &program->spawn_sum);
	return err;
}

static u32 serial_value(const struct vertex *node);

static u32 serial_forks(const struct vertex *child, u32 value)
{
	const struct vertex *done = NULL, *last, *next;

	for (;; done = last) {
		for (last = NULL, next = child; next != done; next = next->sibling)
			if (next->edge == FORK)
				last = next;
		if (!last)
			return value;
		value = fold(value, serial_value(last));
	}
}

static u32 serial_value(const struct vertex *node)
{
	u32 value = node - node->program->nodes;
	const struct vertex *child;

	for (child = node->child; child; child = child->sibling)
		if (child->edge == RUN)
			value = fold(value, serial_value(child));
	return serial_forks(node->child, value);
}

enum fate { SUCCEED, FAIL, CANCEL };

static void compose(struct program *program, u32 seed, enum fate fate)
{
	struct kws_job_attr attr = { .help = seed % 4 == 3 };
	struct rnd_state random;
	int i;

	prandom_seed_state(&random, seed);
	memset(program->nodes, 0, sizeof(program->nodes));
	atomic_set(&program->spawn_sum, 0);
	program->help = attr.help;
	program->nodes[0].program = program;
	for (i = 1; i < NODES; i++) {
		struct vertex *node = &program->nodes[i], *parent;
		u32 kind = rig_random(&random, 20);

		node->edge = kind < 14 ? FORK : kind < 19 ? SPAWN : RUN;
		do {
			parent = &program->nodes[rig_random(&random, i)];
			node->depth = parent->depth + (node->edge == RUN ? 2 : 1);
		} while (node->depth > MAX_DEPTH);
		node->program = program;
		node->parent = parent;
		node->sibling = parent->child;
		parent->child = node;
		node->work_us = rig_random(&random, 8) ? 0 : rig_random(&random, 60);
		node->naps = !rig_random(&random, 100);
	}
	if (fate == FAIL)
		program->nodes[rig_random(&random, NODES)].error = -EILSEQ;
	kws_job_init(&program->nodes[0].job, node_body, &attr);
}

static void judge(struct kunit *test, struct program *program, u32 seed, enum fate fate)
{
	int err = kws_wait(&program->nodes[0].job), wrong = 0, i;
	u32 spawn_sum = 0;

	/* A cancel may come too late, and then the job must have run in full. */
	if (fate != CANCEL || err != -ECANCELED)
		KUNIT_EXPECT_EQ_MSG(test, err, fate == FAIL ? -EILSEQ : 0, "seed %u", seed);
	for (i = 0; i < NODES; i++) {
		struct vertex *node = &program->nodes[i];
		int runs = atomic_read(&node->runs);

		if (node->edge == SPAWN) {
			wrong += runs != atomic_read(&node->accepted);
			spawn_sum += serial_value(node);
		}
		wrong += err ? runs > 1 : runs != 1;
	}
	KUNIT_EXPECT_EQ_MSG(test, wrong, 0, "seed %u", seed);
	KUNIT_EXPECT_EQ_MSG(test, atomic_read(&program->strangers), 0, "seed %u", seed);
	if (err)
		return;
	KUNIT_EXPECT_EQ_MSG(test, program->nodes[0].value, serial_value(program->nodes), "seed %u",
			    seed);
	KUNIT_EXPECT_EQ_MSG(test, (u32)atomic_read(&program->spawn_sum), spawn_sum, "seed %u",
			    seed);
}

static enum fate fate_of(u32 seed)
{
	return seed % 5 == 1 ? FAIL : seed % 5 == 2 ? CANCEL : SUCCEED;
}

static void run_programs(struct kunit *test, int max_spares, unsigned int rounds, bool hotplug)
{
	struct program *programs = rig_alloc(test, AT_ONCE * sizeof(*programs));
	struct kws_queue *queue = rig_private(test, 0, max_spares);
	struct vertex **awaited = rig_alloc(test, kws_queue_slots(queue) * sizeof(*awaited));
	unsigned int cpus = num_online_cpus(), i;
	u32 seed;

	for (seed = 0; seed < rounds * AT_ONCE; seed += AT_ONCE) {
		unsigned int cpu = 1 + seed / AT_ONCE % max(cpus - 1, 1U);

		for (i = 0; i < AT_ONCE; i++) {
			programs[i].queue = queue;
			programs[i].awaited = awaited;
			compose(&programs[i], seed + i, fate_of(seed + i));
		}
		for (i = 1; i < AT_ONCE; i++)
			KUNIT_EXPECT_EQ(test, kws_submit(queue, &programs[i].nodes[0].job), 0);
		if (hotplug)
			KUNIT_EXPECT_EQ(test, remove_cpu(cpu), 0);
		udelay(seed * 97 % 1000);
		for (i = 1; i < AT_ONCE; i++)
			if (fate_of(seed + i) == CANCEL)
				kws_cancel(&programs[i].nodes[0].job);
		KUNIT_EXPECT_EQ(test, kws_run(queue, &programs[0].nodes[0].job),
				fate_of(seed) == FAIL ? -EILSEQ : 0);
		if (hotplug)
			KUNIT_EXPECT_EQ(test, add_cpu(cpu), 0);
		for (i = 0; i < AT_ONCE; i++)
			judge(test, &programs[i], seed + i, fate_of(seed + i));
	}
}

static void programs_agree_with_their_serial_run(struct kunit *test)
{
	run_programs(test, 0, rig_rounds(300), false);
}

static void they_need_no_spares(struct kunit *test)
{
	run_programs(test, -1, rig_rounds(300), false);
}

static void they_survive_a_hotplug_storm(struct kunit *test)
{
	if (num_online_cpus() < 2)
		kunit_skip(test, "too few CPUs");
	run_programs(test, 0, 12, true);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(programs_agree_with_their_serial_run),
	KUNIT_CASE(they_need_no_spares),
	KUNIT_CASE(they_survive_a_hotplug_storm),
	{}
};

static struct kunit_suite suite = { .name = "kws_program", .test_cases = cases };

kunit_test_suite(suite);
