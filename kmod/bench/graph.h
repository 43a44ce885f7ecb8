/* SPDX-License-Identifier: GPL-2.0 */
/* The graph that is being searched, and the step that every engine takes. */
#ifndef KWS_BENCH_GRAPH_H
#define KWS_BENCH_GRAPH_H

#include "bench.h"

#define GRAPH_POLL_PERIOD 4096

/* As struct bench_graph. Set with the workload, and validated. */
struct graph {
	u32 *starts;
	u32 *targets;
	u32 *marks;	/* the array is the round's: any thread, through graph_mark() */
	u32 root;
	bool spanning;
};

extern struct graph graph;

/*
 * Follow an edge. Returns whether the caller must see to it that @to is visited.
 *
 * A closure needs no atomic operation: two threads that both find a vertex only repeat
 * some work. A tree does. Each of two threads could mark a vertex, visit it while that
 * store is still buffered, and then make it the parent of the other's.
 */
static __always_inline bool graph_mark(u32 from, u32 to, bool exclusive)
{
	u32 *mark = &graph.marks[to];

	if (READ_ONCE(*mark))
		return false;
	if (exclusive)
		return !cmpxchg_relaxed(mark, 0, from + 1);
	WRITE_ONCE(*mark, from + 1);
	return true;
}

/* One thread's counts of the vertices that it has put into a queue and taken from one. */
struct graph_tally {
	u64 insertions;
	u64 extractions;
} ____cacheline_aligned;

/* Count an extraction. Returns an error if the engine should wind down. */
static __always_inline int graph_extracted(struct graph_tally *tally)
{
	return unlikely(!(++tally->extractions % GRAPH_POLL_PERIOD)) ? bench_poll() : 0;
}

/* graph.c */
int graph_run(int (*search)(struct graph_tally *tallies), unsigned int nr_tallies);

/* graph_worklist.c */
int graph_worklist(void);

/* graph_twin.c */
#define GRAPH_BATCH 500

struct graph_batch {
	struct work_struct work;
	u32 count;
	u32 vertices[GRAPH_BATCH];
};

int graph_wq(void);

#endif
