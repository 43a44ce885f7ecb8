// SPDX-License-Identifier: MIT
/* Edge lists. One that is accepted must be a sound graph, and survive being written out again. */
#include <inttypes.h>
#include <string.h>

#include "../../cli/bench/graph.h"
#include "fuzz.h"

static bool parse(struct edge_list *list, const void *data, size_t size)
{
	bool good;

	*list = (struct edge_list){ .max_vertices = 40, .max_edges = 100 };
	list->lines.file = fuzz_open(data, size);
	good = graph_read(list);
	lines_close(&list->lines);
	require(good || (*list->error && list->line <= list->lines.number));
	return good;
}

static void release(struct edge_list *list)
{
	graph_free(&list->graph);
	graph_ids_free(&list->ids);
}

/* Returns how many vertices @root reaches, and requires the search's marks to be a tree. */
static uint32_t reach(const struct edge_list *list, uint64_t root)
{
	uint32_t *marks = must(calloc(list->graph.vertices, sizeof(*marks)));
	uint32_t start, culprit, found;

	require(graph_ids_find(&list->ids, root, &start));
	found = graph_search(&list->graph, start, marks);
	require(!graph_check_tree(&list->graph, start, marks, &culprit));
	free(marks);
	return found;
}

static void rewrite(const struct edge_list *list)
{
	const struct graph *graph = &list->graph;
	const uint64_t *ids = list->ids.ids;
	struct edge_list again;
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	/* Without a header, some edge lists are METIS files too. */
	fputs("source target\n", out);
	for (uint32_t from = 0; from < graph->vertices; from++)
		for (uint32_t edge = graph->starts[from]; edge < graph->starts[from + 1]; edge++)
			fprintf(out, "%" PRIu64 " %" PRIu64 "\n", ids[from],
				ids[graph->targets[edge]]);
	fclose(out);
	require(parse(&again, text, size));
	require(again.graph.vertices == graph->vertices && again.graph.edges == graph->edges);
	require(reach(&again, ids[0]) == reach(list, ids[0]));
	release(&again);
	free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct edge_list list;

	if (parse(&list, data, size) && list.graph.edges)
		rewrite(&list);
	release(&list);
	return 0;
}
