// SPDX-License-Identifier: GPL-2.0
/*
 * A graph search on a workqueue. A work item costs as much as dozens of vertices, so each
 * is a private stack, with no atomic operation, that sheds its older half when it fills.
 */
#include "graph.h"
#include "node.h"

#define SHED (GRAPH_BATCH / 2)

/* The round's, one for each CPU. A batch adds to one as it ends, with preemption off. */
static struct graph_tally *cpu_tallies;

static void batch_body(struct work_struct *work);

/* Queues nothing once the round has failed. */
static void queue_batch(const u32 *vertices, u32 count)
{
	struct graph_batch *batch = bench_poll() ? NULL : node_alloc();

	if (!batch)
		return;
	INIT_WORK(&batch->work, batch_body);
	batch->count = count;
	memcpy(batch->vertices, vertices, count * sizeof(*vertices));
	twin_spawn(&batch->work);
}

static bench_hot void batch_body(struct work_struct *work)
{
	struct graph_batch *batch = container_of(work, struct graph_batch, work);
	u32 *stack = batch->vertices, height = batch->count;
	struct graph_tally tally = {}, *total;

	while (height && !graph_extracted(&tally)) {
		u32 from = stack[--height], edge, end = graph.starts[from + 1];

		for (edge = graph.starts[from]; edge < end; edge++) {
			u32 to = graph.targets[edge];

			if (!graph_mark(from, to, graph.spanning))
				continue;
			if (unlikely(height == GRAPH_BATCH)) {
				queue_batch(stack, SHED);
				height -= SHED;
				memmove(stack, stack + SHED, height * sizeof(*stack));
			}
			stack[height++] = to;
			tally.insertions++;
		}
	}
	total = &cpu_tallies[get_cpu()];
	total->insertions += tally.insertions;
	total->extractions += tally.extractions;
	put_cpu();
	node_free(batch);
	twin_finished();
}

static int search_wq(struct graph_tally *tallies)
{
	cpu_tallies = tallies;
	bench_start();
	queue_batch(&graph.root, 1);
	twin_drain();
	bench_stop();
	return 0;
}

int graph_wq(void)
{
	return graph_run(search_wq, nr_cpu_ids);
}
