// SPDX-License-Identifier: MIT
/* kws bench graph: which graph, and whether each round's answer is right. */
#include <inttypes.h>
#include <string.h>

#include "bench.h"
#include "graph.h"

#define USUAL_VERTICES 250000

struct bench_search {
	struct graph graph;
	struct graph_ids ids;	/* empty for a generated graph */
	uint32_t *right;	/* the marks of a serial search */
	uint32_t *marks;	/* those of the latest round */
};

static const struct family {
	const char *name;
	void (*make)(struct graph *graph, uint32_t vertices, uint32_t seed);
} families[] = {
	{ "torus", graph_make_torus },
	{ "random", graph_make_random },
	{ "knn", graph_make_knn },
};

const struct bench_case bench_graph_cases[] = {
	{ "torus/closure", { [KNOB_GRAPH] = "torus", [KNOB_PROBLEM] = "closure" } },
	{ "random/closure", { [KNOB_GRAPH] = "random", [KNOB_PROBLEM] = "closure" } },
	{ "knn/closure", { [KNOB_GRAPH] = "knn", [KNOB_PROBLEM] = "closure" } },
	{ "torus/tree", { [KNOB_GRAPH] = "torus", [KNOB_PROBLEM] = "tree" } },
	{ "random/tree", { [KNOB_GRAPH] = "random", [KNOB_PROBLEM] = "tree" } },
	{ "knn/tree", { [KNOB_GRAPH] = "knn", [KNOB_PROBLEM] = "tree" } },
	{}
};

static int generate(struct bench_plan *plan, const struct bench_request *request)
{
	const char *name = request->knobs[KNOB_GRAPH] ?: families->name;
	struct graph *graph = &plan->search->graph;
	uint32_t vertices = USUAL_VERTICES, seed = 0;
	size_t i = 0;

	while (i < ARRAY_SIZE(families) && strcmp(name, families[i].name) != 0)
		i++;
	if (i == ARRAY_SIZE(families))
		return usage_error("bench", "--graph needs torus, random or knn, not '%s'", name);
	if (request->knobs[KNOB_ROOT])
		return usage_error("bench", "--root needs --edges");
	if (!bench_number(request, KNOB_N, 1, BENCH_MAX_ITEMS, &vertices) ||
	    !bench_number(request, KNOB_SEED, 0, UINT32_MAX, &seed))
		return EXIT_USAGE;
	families[i].make(graph, vertices, seed);
	plan->params.graph.root = graph_best_root(graph);
	json_add_text(plan->shown, "graph", name);
	json_add_u64(plan->shown, "seed", seed);
	json_add_u64(plan->shown, "root", plan->params.graph.root);
	return CARRY_ON;
}

static bool read_file(struct bench_plan *plan, const char *path, uint64_t root)
{
	struct edge_list list = {
		.max_vertices = BENCH_MAX_VERTICES, .max_edges = BENCH_MAX_EDGES
	};
	bool good = false, parsed;

	if (!lines_open(&list.lines, path))
		return false;
	parsed = graph_read(&list);
	if (!parsed && list.line)
		report("%s: line %lu: %s", list.lines.name, list.line, list.error);
	else if (!parsed)
		report("%s: %s", list.lines.name, list.error);
	else if (!list.graph.edges)
		report("%s: the list has no edges", list.lines.name);
	else if (!graph_ids_find(&list.ids, root, &plan->params.graph.root))
		report("%s: unknown root: no edge has the vertex %" PRIu64, list.lines.name, root);
	else
		good = true;
	lines_close(&list.lines);
	plan->search->graph = list.graph;
	plan->search->ids = list.ids;
	return good;
}

static int load(struct bench_plan *plan, const struct bench_request *request)
{
	const char *const *knobs = request->knobs;
	uint64_t root;

	if (knobs[KNOB_GRAPH] || knobs[KNOB_N] || knobs[KNOB_SEED])
		return usage_error("bench",
				   "--edges cannot go with --graph, --n, --seed or --sweep");
	if (!knobs[KNOB_ROOT])
		return usage_error("bench", "--edges needs --root, the vertex to start from");
	if (!parse_u64(knobs[KNOB_ROOT], &root))
		return usage_error("bench", "--root needs a whole number below 2^64, not '%s'",
				   knobs[KNOB_ROOT]);
	if (!read_file(plan, knobs[KNOB_EDGES], root))
		return EXIT_FAILURE;
	json_add_text(plan->shown, "file", knobs[KNOB_EDGES]);
	json_add_u64(plan->shown, "root", root);
	return CARRY_ON;
}

int bench_plan_graph(struct bench_plan *plan, const struct bench_request *request)
{
	const char *problem = request->knobs[KNOB_PROBLEM] ?: "closure";
	struct bench_graph *given = &plan->params.graph;
	struct bench_search *search;
	int status;

	given->spanning = !strcmp(problem, "tree");
	if (!given->spanning && strcmp(problem, "closure") != 0)
		return usage_error("bench", "--problem needs closure or tree, not '%s'", problem);
	json_add_text(plan->shown, "problem", problem);
	search = must(calloc(1, sizeof(*search)));
	plan->search = search;
	status = request->knobs[KNOB_EDGES] ? load(plan, request) : generate(plan, request);
	if (status != CARRY_ON)
		return status;
	json_add_u64(plan->shown, "vertices", search->graph.vertices);
	json_add_u64(plan->shown, "edges", search->graph.edges);

	search->right = must(calloc(search->graph.vertices, sizeof(*search->right)));
	search->marks = must(calloc(search->graph.vertices, sizeof(*search->marks)));
	plan->params.n = search->graph.vertices;
	given->edges = search->graph.edges;
	given->starts = (uintptr_t)search->graph.starts;
	given->targets = (uintptr_t)search->graph.targets;
	given->marks = (uintptr_t)search->marks;
	plan->result = graph_search(&search->graph, given->root, search->right);
	plan->units = plan->result;
	plan->unit = "vertex";
	return CARRY_ON;
}

bool bench_graph_check(const struct bench_plan *plan, const char *engine)
{
	const struct bench_search *search = plan->search;
	const struct graph *graph = &search->graph;
	uint32_t vertex;
	const char *fault = graph_check_closure(graph, search->marks, search->right, &vertex);

	if (!fault && plan->params.graph.spanning)
		fault = graph_check_tree(graph, plan->params.graph.root, search->marks, &vertex);
	if (fault)
		report("graph: %s: wrong answer: the vertex %" PRIu64 " %s", engine,
		       search->ids.count ? search->ids.ids[vertex] : vertex, fault);
	/* So that no round can pass on the answer of the one before. */
	memset(search->marks, 0, graph->vertices * sizeof(*search->marks));
	return !fault;
}

void bench_graph_free(struct bench_search *search)
{
	if (!search)
		return;
	graph_free(&search->graph);
	graph_ids_free(&search->ids);
	free(search->right);
	free(search->marks);
	free(search);
}
