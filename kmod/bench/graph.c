// SPDX-License-Identifier: GPL-2.0
/* graph: the vertices that a root reaches, or a tree that spans them. */
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "graph.h"

/* Long arrays are copied and walked in pieces of this many entries, rescheduling between. */
#define PIECE 65536U

struct graph graph __read_mostly;

/* Count the marks, and hand them to the program, which checks them. */
static int report_marks(void)
{
	u32 __user *marks = u64_to_user_ptr(bench.params.graph.marks);
	u32 vertex, length, i;

	for (vertex = 0; vertex < bench.params.n; vertex += length) {
		length = min(bench.params.n - vertex, PIECE);
		for (i = 0; i < length; i++)
			bench.round->result += !!graph.marks[vertex + i];
		if (copy_to_user(marks + vertex, graph.marks + vertex, length * sizeof(*marks)))
			return -EFAULT;
		cond_resched();
	}
	return 0;
}

/* @search finds the root marked and counted as inserted. It starts and stops the clock. */
int graph_run(int (*search)(struct graph_tally *tallies), unsigned int nr_tallies)
{
	struct graph_tally *tallies = bench_alloc_array(nr_tallies, sizeof(*tallies));
	unsigned int i;
	int err = -ENOMEM;

	graph.marks = bench_alloc_array(bench.params.n, sizeof(*graph.marks));
	if (tallies && graph.marks) {
		graph.marks[graph.root] = graph.root + 1;
		tallies->insertions = 1;
		err = search(tallies) ?: bench_poll() ?: report_marks();
		for (i = 0; i < nr_tallies; i++) {
			bench.round->insertions += tallies[i].insertions;
			bench.round->extractions += tallies[i].extractions;
		}
	}
	kvfree(graph.marks);
	graph.marks = NULL;
	kvfree(tallies);
	return err;
}

static bench_hot int search_serial(struct graph_tally *tally)
{
	u32 *stack = bench_alloc_array(bench.params.n, sizeof(*stack));
	u32 height = 0;

	if (!stack)
		return -ENOMEM;
	bench_start();
	stack[height++] = graph.root;
	while (height && !graph_extracted(tally)) {
		u32 from = stack[--height], edge, end = graph.starts[from + 1];

		for (edge = graph.starts[from]; edge < end; edge++) {
			u32 to = graph.targets[edge];

			if (graph_mark(from, to, false)) {
				stack[height++] = to;
				tally->insertions++;
			}
		}
	}
	bench_stop();
	kvfree(stack);
	return 0;
}

static int graph_serial(void)
{
	return graph_run(search_serial, 1);
}

/* Copy in @count numbers, which must be at most @max and, if @ascending, never fall. */
static int copy_numbers(u32 **copy, u64 address, u32 count, u32 max, bool ascending)
{
	const u32 __user *user = u64_to_user_ptr(address);
	u32 *numbers, done, length, i, least = 0;

	if (!bench_fits((u64)count * sizeof(*numbers)))
		return -E2BIG;
	numbers = kvmalloc_array(count, sizeof(*numbers), GFP_KERNEL | __GFP_NOWARN);
	if (!numbers)
		return -ENOMEM;
	*copy = numbers;
	for (done = 0; done < count; done += length) {
		length = min(count - done, PIECE);
		if (copy_from_user(numbers + done, user + done, length * sizeof(*numbers)))
			return -EFAULT;
		for (i = done; i < done + length; i++) {
			if (numbers[i] < least || numbers[i] > max)
				return -ERANGE;
			if (ascending)
				least = numbers[i];
		}
		cond_resched();
	}
	return 0;
}

static int graph_setup(const struct bench_params *params)
{
	const struct bench_graph *given = &params->graph;
	u32 vertices = params->n;
	int err;

	if (vertices > BENCH_MAX_VERTICES || given->root >= vertices ||
	    given->edges > BENCH_MAX_EDGES || given->spanning > 1 || given->unused)
		return -ERANGE;
	graph.root = given->root;
	graph.spanning = given->spanning;
	err = copy_numbers(&graph.starts, given->starts, vertices + 1, given->edges, true);
	if (err)
		return err;
	if (graph.starts[0] || graph.starts[vertices] != given->edges)
		return -ERANGE;
	return copy_numbers(&graph.targets, given->targets, given->edges, vertices - 1, false);
}

static void graph_release(void)
{
	kvfree(graph.starts);
	kvfree(graph.targets);
	graph = (struct graph){};
}

static const struct bench_engine graph_engines[BENCH_MAX_ENGINES] = {
	{ "serial", BENCH_PLAIN, graph_serial },
	{ "kws", BENCH_KWS, graph_worklist, .variant = KWS_WORKLIST_DEFAULT },
	{ "kws-lifo", BENCH_KWS, graph_worklist, .variant = KWS_WORKLIST_LIFO },
	{ "kws-fifo", BENCH_KWS, graph_worklist, .variant = KWS_WORKLIST_FIFO },
	{ "kws-double", BENCH_KWS, graph_worklist, .variant = KWS_WORKLIST_DOUBLE_ENDED },
	{ "kws-chase-lev", BENCH_KWS, graph_worklist, .variant = KWS_WORKLIST_EXACT },
	{ "kws-the", BENCH_KWS, graph_worklist, .variant = BENCH_THE },
	{ "wq-unbound", BENCH_WQ_UNBOUND, graph_wq, sizeof(struct graph_batch) },
	{ "wq-rr", BENCH_WQ_RR, graph_wq, sizeof(struct graph_batch) },
};

const struct bench_workload bench_graph = {
	.name = "graph",
	.setup = graph_setup,
	.release = graph_release,
	.engines = graph_engines,
};
