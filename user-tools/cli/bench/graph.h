/* SPDX-License-Identifier: MIT */
/* Directed graphs for kws bench graph: making, reading and searching them. */
#ifndef KWS_CLI_GRAPH_H
#define KWS_CLI_GRAPH_H

#include "../../../kmod/bench/abi.h"
#include "../common/lines.h"

/* All zero is a graph with no vertex. Vertices are numbered from 0. */
struct graph {
	uint32_t vertices, edges;
	/* Until graph_seal(). */
	struct graph_edge {
		uint32_t from, to;
	} *list;
	/* From graph_seal() on; as in struct bench_graph. */
	uint32_t *starts, *targets;
};

/* graph.c. Marks are as in struct bench_graph. */

void graph_add(struct graph *graph, uint32_t from, uint32_t to);
void graph_seal(struct graph *graph);
void graph_free(struct graph *graph);
/* Marks what @root reaches through unmarked vertices. Returns how many those are. */
uint32_t graph_search(const struct graph *graph, uint32_t root, uint32_t *marks);
/* The first vertex of a largest component, if every edge has its reverse. */
uint32_t graph_best_root(const struct graph *graph);
/*
 * These return NULL, or what is wrong with *@vertex, worded to follow "the vertex".
 * The first compares with graph_search()'s marks. The second takes any marks.
 */
const char *graph_check_closure(const struct graph *graph, const uint32_t *marks,
				const uint32_t *right, uint32_t *vertex);
const char *graph_check_tree(const struct graph *graph, uint32_t root, const uint32_t *marks,
			     uint32_t *vertex);

/* graph_make.c: each gives every edge its reverse, and seals the graph. */

#define GRAPH_NEIGHBOURS 3

/* The largest square that has at most @vertices. */
void graph_make_torus(struct graph *graph, uint32_t vertices, uint32_t seed);
void graph_make_random(struct graph *graph, uint32_t vertices, uint32_t seed);
/* Joins each point of graph_points() to its GRAPH_NEIGHBOURS nearest. */
void graph_make_knn(struct graph *graph, uint32_t vertices, uint32_t seed);

struct graph_point {
	uint32_t x, y;
};

/* Random points in a square, in an order that keeps most neighbours close. For free(). */
struct graph_point *graph_points(uint32_t count, uint32_t seed);

/* graph_ids.c */

/* The numbers that a file uses for vertices. All zero is empty. */
struct graph_ids {
	uint32_t count;
	uint64_t *ids;		/* by vertex */
	uint32_t *table;	/* open addressing: one more than a vertex, or 0 */
	unsigned int bits;	/* of the table's length */
};

bool graph_ids_find(const struct graph_ids *ids, uint64_t id, uint32_t *vertex);
/* Returns the vertex of @id, which is the next one if @id is new. */
uint32_t graph_ids_add(struct graph_ids *ids, uint64_t id);
void graph_ids_free(struct graph_ids *ids);

/* graph_read.c */

struct edge_list {
	struct lines lines;		/* the caller opens and closes it */
	uint32_t max_vertices, max_edges;
	/* Out. The caller frees these two, after a failure too. */
	struct graph graph;
	struct graph_ids ids;
	char error[256];		/* what is wrong */
	unsigned long line;		/* where, or 0 if that is the whole file */
};

/* Reads to the end and seals the graph, or stops at the first bad line. */
bool graph_read(struct edge_list *list);

#endif
