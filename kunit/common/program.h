/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Seeded random programs of fork, spawn, nested run, sleep, error and cancel, judged
 * against a serial run. For one suite and the torture test.
 */
#ifndef KWS_COMMON_PROGRAM_H
#define KWS_COMMON_PROGRAM_H

#include <linux/delay.h>
#include <linux/hash.h>
#include <linux/prandom.h>

#include <kws.h>

#define NODES		400
#define MAX_DEPTH	7

enum edge { FORK, SPAWN, RUN };
enum fate { SUCCEED, FAIL, CANCEL };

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
	enum fate fate;				/* it is for the caller to cancel */
	unsigned int tasks;			/* that ran; set by program_judge() */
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

/* The caller has set @queue and @awaited. Return: the job to run. */
static struct kws_job *program_compose(struct program *program, u32 seed)
{
	struct kws_job_attr attr = { .help = seed % 4 == 3 };
	struct rnd_state random;
	int i;

	prandom_seed_state(&random, seed);
	memset(program->nodes, 0, sizeof(program->nodes));
	atomic_set(&program->spawn_sum, 0);
	program->help = attr.help;
	program->fate = seed % 5 == 1 ? FAIL : seed % 5 == 2 ? CANCEL : SUCCEED;
	program->nodes[0].program = program;
	for (i = 1; i < NODES; i++) {
		struct vertex *node = &program->nodes[i], *parent;
		u32 kind = prandom_u32_state(&random) % 20;

		node->edge = kind < 14 ? FORK : kind < 19 ? SPAWN : RUN;
		do {
			parent = &program->nodes[prandom_u32_state(&random) % i];
			node->depth = parent->depth + (node->edge == RUN ? 2 : 1);
		} while (node->depth > MAX_DEPTH);
		node->program = program;
		node->parent = parent;
		node->sibling = parent->child;
		parent->child = node;
		if (!(prandom_u32_state(&random) % 8))
			node->work_us = prandom_u32_state(&random) % 60;
		node->naps = !(prandom_u32_state(&random) % 100);
	}
	if (program->fate == FAIL)
		program->nodes[prandom_u32_state(&random) % NODES].error = -EILSEQ;
	kws_job_init(&program->nodes[0].job, node_body, &attr);
	return &program->nodes[0].job;
}

/* Wait for the program. Return: what is wrong with its run, or NULL. */
static const char *program_judge(struct program *program)
{
	int err = kws_wait(&program->nodes[0].job), i;
	u32 spawn_sum = 0;

	/* A cancel may come too late, and then the job must have run in full. */
	if ((program->fate != CANCEL || err != -ECANCELED) &&
	    err != (program->fate == FAIL ? -EILSEQ : 0))
		return "it ended with the wrong error";
	program->tasks = 0;
	for (i = 0; i < NODES; i++) {
		struct vertex *node = &program->nodes[i];
		int runs = atomic_read(&node->runs);

		if (runs > 1)
			return "a task ran twice";
		if (node->edge == SPAWN && runs != atomic_read(&node->accepted))
			return "a spawn was lost, or ran though it was refused";
		if (!runs && !err)
			return "a task was lost";
		if (node->edge == SPAWN)
			spawn_sum += serial_value(node);
		program->tasks += runs;
	}
	if (atomic_read(&program->strangers))
		return "a join ran a task that does not descend from its child";
	if (!err && (program->nodes[0].value != serial_value(program->nodes) ||
		     (u32)atomic_read(&program->spawn_sum) != spawn_sum))
		return "its value is not that of a serial run";
	return NULL;
}

#endif
