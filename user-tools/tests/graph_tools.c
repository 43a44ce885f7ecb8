// SPDX-License-Identifier: MIT
/*
 * The user-space half of kws bench graph: edge lists, generated graphs, and the checks of answers.
 *
 * Sources: cli/bench/graph.c cli/bench/graph_ids.c cli/bench/graph_make.c cli/bench/graph_read.c
 * Sources: cli/bench/graph_foreign.c cli/bench/graph_row.c
 * Sources: cli/common/lines.c cli/common/progress.c cli/common/report.c cli/common/text.c
 * Flags: -lm
 */
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include "../cli/bench/graph.h"

#include <cmocka.h>

#define MAX_VERTICES	6
#define MAX_EDGES	8

struct example {
	const char *text, *outcome;
};

/* The edges by source, in order of first appearance; or the line's number and its fault. */
static void describe(FILE *out, const char *text, size_t size)
{
	struct edge_list list = { .max_vertices = MAX_VERTICES, .max_edges = MAX_EDGES };
	const struct graph *graph = &list.graph;

	list.lines.file = must(fmemopen((void *)text, size, "r"));
	if (!graph_read(&list))
		fprintf(out, "%lu: %s", list.line, list.error);
	for (uint32_t from = 0; from < graph->vertices; from++)
		for (uint32_t edge = graph->starts[from]; edge < graph->starts[from + 1]; edge++)
			fprintf(out, "%s%" PRIu64 ">%" PRIu64, edge ? " " : "", list.ids.ids[from],
				list.ids.ids[graph->targets[edge]]);
	lines_close(&list.lines);
	graph_free(&list.graph);
	graph_ids_free(&list.ids);
}

static void expect_bytes(const char *text, size_t size, const char *outcome)
{
	char found[512] = "";
	FILE *out = must(fmemopen(found, sizeof(found), "w"));

	describe(out, text, size);
	fclose(out);
	if (strcmp(found, outcome) != 0)
		fail_msg("'%.*s' gives '%s', not '%s'", (int)size, text, found, outcome);
}

static void expect(const char *text, const char *outcome)
{
	expect_bytes(text, strlen(text), outcome);
}

static void expect_all(const struct example *examples, size_t count)
{
	for (size_t i = 0; i < count; i++)
		expect(examples[i].text, examples[i].outcome);
}

static void every_spelling_gives_the_same_edges(void **state)
{
	static const char *const spellings[] = {
		"1 2\n2 30\n", "1\t2\r\n2\t30", "1,2\r2,30\r", "1;2\n2|30\n",
		"  1   2\t\n\t2 ,\t30 ", "1\t\t2\n2\t\t30\n", "1E+00 2.\n2.000e+00 3.00e+01\n",
		"\357\273\2771 2\n2 30\n", "\357\273\277# 7 8\n1 2\n\n\t\n  % 9 9\n2 30 # 4\n",
		"1 2 0.5\n2 30 -1e3\n", "1, 2\t0.5\n2,30 7\n", "1;2;0,5\n2;30;1,250\n",
		"1 2 {'weight': 3}\n2 30 {}\n", "1,2,,\n,,,\n2,30,,\n", "01 2.0\n2.00 030\n",
		"\"1\",\"2\"\n'2',' 30 '\n", "a b\n1 2\n2 30\n", "node1,node2,w\n1,2,9\n2,30,9\n",
		"\"Source\",\"Target\"\n1,2\n2,30\n", "target,source\n2,1\n30,2\n",
		"weight\tFrom Node\tTo Node\n9\t1\t2\n9\t2\t30\n", ",u,v\n0,1,2\n1,2,30\n",
		"\tsrc\tdst\n0\t1\t2\n1\t2\t30\n", "sep=;\nfrom;to\n1;2\n2;30\n",
		"Our links,\n\nsource,target\n1,2\n2,30\n", "src dst\n1 2\ndst src\n30 2\n",
		"%%MatrixMarket matrix coordinate pattern general\n30 30 2\n1 2\n2 30\n",
	};
	static const uint8_t utf16[] = { 0xff, 0xfe, '1', 0, ' ', 0, '2', 0, '\r', 0, '\n', 0 };

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++)
		expect(spellings[i], "1>2 2>30");
	expect_bytes((const char *)utf16, sizeof(utf16), "1>2");
}

static void odd_edges_are_kept(void **state)
{
	(void)state;
	expect("5 5\n5 0\n5 0\n", "5>5 5>0 5>0");
	expect("18446744073709551615 4294967296\n4294967296 0\n",
	       "18446744073709551615>4294967296 4294967296>0");
	expect("9007199254740993 9007199254740992\n", "9007199254740993>9007199254740992");
	expect("1,234\n234 567 890\n", "1>234 234>567");
	expect("%%MatrixMarket matrix coordinate real symmetric\n2 2 1\n2 1 .5\n", "2>1 1>2");
	expect("# nothing\nsource target\n", "");
}

static void a_bad_line_gets_its_number_and_cause(void **state)
{
	static const struct example examples[] = {
		{ "# c\n\n1 2\n3\n", "4: the target vertex is missing from column 2" },
		{ "1,,3\n", "1: the target vertex is missing from column 2" },
		{ ",2\n", "1: the source vertex is missing from column 1" },
		{ "1 2\r\n-3 4\r\n", "2: the source vertex '-3' is negative" },
		{ "1 x\n", "1: the target vertex 'x' is not a whole decimal number" },
		{ "x 1\n", "1: the source vertex 'x' is not a whole decimal number" },
		{ "a b\nc d\n", "2: the source vertex 'c' is not a whole decimal number" },
		{ "1 2.5\n", "1: the target vertex '2.5' is not a whole decimal number" },
		{ "1.25e+01 2\n", "1: the source vertex '1.25e+01' is not a whole decimal number" },
		{ "1.2E+11 2\n",
		  "1: the source vertex '1.2E+11' may have been rounded: write all its digits" },
		{ "1,2\n#N/A,2\n", "2: the first column holds a spreadsheet's error" },
		{ "1\t2\t9\n1\t\t9\n", "2: the target vertex is missing from column 2" },
		{ "1\t2\t9\n\t2\t9\n", "2: the source vertex is missing from column 1" },
		{ "0x1 2\n", "1: the source vertex '0x1' is not a whole decimal number" },
		{ "1e3 2\n", "1: the source vertex '1e3' is not a whole decimal number" },
		{ "\"1,234\",2\n",
		  "1: the source vertex '1,234' is not a whole decimal number" },
		{ "1.000 2\n",
		  "1: the source vertex '1.000' may have grouped digits: leave out the point" },
		{ "1,234 5\n", "1: unclear columns: use one separator, and no digit grouping" },
		{ "5;1 234\n", "1: unclear columns: use one separator, and no digit grouping" },
		{ "1 18446744073709551616\n",
		  "1: the target vertex '18446744073709551616' is too large: the most is 2^64-1" },
		{ "1 2\n3 4\n5 6\n6 7\n", "4: too many vertices: the most is 6" },
		{ "1 1\n1 1\n1 1\n1 1\n1 1\n1 1\n1 1\n1 1\n1 1\n",
		  "9: too many edges: the most is 8" },
	};
	static char endless[LINES_MAX + 2];

	(void)state;
	expect_all(examples, ARRAY_SIZE(examples));
	expect_bytes("1 2\n\x1f\x8b\x08\0", 8,
		     "2: this is not text in UTF-8, or in UTF-16 with a byte order mark");
	memset(endless, '1', sizeof(endless) - 1);
	expect(endless, "1: the line is too long");
}

#define RENUMBER "renumber one side, and remove this line"

static void a_banner_makes_edges_symmetric(void **state)
{
	static const struct example examples[] = {
		{ "% sym unweighted\n% 2 3 3\n7 8\n9 8\n", "7>8 8>7 8>9 9>8" },
		{ "%sym\tposweighted \r\n7 8 0.5\r\n", "7>8 8>7" },
		{ "% sym\n7 8\n", "7>8 8>7" },
		{ "% asym positive\n7 8\n", "7>8" },
		{ "% sym links\n7 8\n", "7>8" },
		{ "7 8\n% sym unweighted\n8 9\n", "7>8 8>9" },
		{ "%MatrixMarket matrix coordinate pattern symmetric\n8 8 1\n8 7\n", "8>7 7>8" },
		{ " % MatrixMarket matrix coordinate real Hermitian\n8 8 1\n8 7 1\n", "8>7 7>8" },
		{ "A title\n%%MatrixMarket matrix coordinate real symmetric\n8 8 1\n8 7 1\n",
		  "8>7 7>8" },
		{ "%MatrixMarket matrix coordinate pattern general\n% sym\n8 8 1\n8 7\n", "8>7" },
		{ "% bip unweighted\n1 1\n",
		  "1: a bipartite KONECT graph numbers each side from 1: " RENUMBER },
	};

	(void)state;
	expect_all(examples, ARRAY_SIZE(examples));
}

#define MATRIX "%%MatrixMarket matrix coordinate pattern general\n"

static void a_matrix_has_the_entries_that_it_declares(void **state)
{
	static const struct example examples[] = {
		{ MATRIX "9 9 3\n1 2\n",
		  "2: this Matrix Market file declares 3 entries, and has 1" },
		{ MATRIX "%\n9 9 3\n", "3: this Matrix Market file declares 3 entries, and has 0" },
		{ MATRIX "9 9 0\n1 2\n",
		  "2: this Matrix Market file declares 0 entries, and has 1" },
		{ MATRIX "9 9 2\n1 2\n3",
		  "4: this Matrix Market row is incomplete: is the file cut short?" },
		{ MATRIX "1 2 0.5\n",
		  "2: expected Matrix Market's size row: ROWS COLUMNS ENTRIES" },
		{ "%%MatrixMarket matrix array real general\n1 1\n5\n",
		  "1: a Matrix Market array has no edges: save it in the coordinate format" },
	};

	(void)state;
	expect_all(examples, ARRAY_SIZE(examples));
}

#define FOREIGN(format) "0: this is " format ": convert it to lines of 'SOURCE TARGET'"
#define METIS FOREIGN("METIS adjacency") "; if it has those, add that header"

static void other_formats_are_refused_by_name(void **state)
{
	static const struct example examples[] = {
		{ "3 3\n2 3\n1 3\n1 2\n", METIS },
		{ "% a star, and a lone vertex\n5 3\n3 4 5\n\n1\n% leaves\n1\n1\n\n", METIS },
		{ "3 2 1\n2 70\n1 70 3 80\n2 80\n", METIS },
		{ "2 1 010 2\n50 60 2\n50 60 1\n", METIS },
		{ "2 1 111\n9 50 2 70\n9 50 1 70\n", METIS },
		{ "c one\nc\nc two\np sp 2 1\na 1 2 5\n", FOREIGN("a DIMACS file") },
		{ "p edge 2 1\ne 1 2\n", FOREIGN("a DIMACS file") },
		{ "p tw 2 1\n1 2\n", FOREIGN("a DIMACS file") },
		{ "*Vertices 2\n*Edges\n1 2\n", FOREIGN("a Pajek file") },
		{ "<?xml version=\"1.0\"?>\n<graphml>\n", FOREIGN("XML, such as GraphML or GEXF") },
		{ "digraph g {\n1 -> 2\n}\n", FOREIGN("a DOT file") },
		{ "graph [\nnode [ id 1 ]\n]\n", FOREIGN("a GML file") },
		/* Edge lists that come close. */
		{ "SOURCE TARGET\n3 3\n2 3\n1 3\n1 2\n", "3>3 2>3 1>3 1>2" },
		{ "4 4\n2 3\n3 4\n4 1\n1 2\n", "4>4 4>1 2>3 3>4 1>2" },
		{ "3 4\n2 3\n1 3\n1 2\n", "3>4 2>3 1>3 1>2" },
		{ "3 3\n2 3\n1 3\n1 2\n1 2\n", "3>3 2>3 1>3 1>2 1>2" },
		{ "c p\n1 2\n", "1>2" },
		{ "p q\n1 2\n", "1>2" },
	};

	(void)state;
	expect_all(examples, ARRAY_SIZE(examples));
}

#define UNCLOSED "a field starts with a double quote, and does not end with one"

static void labels_hide_no_edge_and_make_none(void **state)
{
	static const struct example examples[] = {
		{ "1,2,\"a\n8,9\n\n# b\"\n2,3\n", "1>2 2>3" },
		{ "1\t2\t\"a \"\"b\"\"\r\n8\t9\"\t\"\r\n\"\r\n2\t3\r\n", "1>2 2>3" },
		{ "\"road\nname\",from,to\n\"a\nb\",1,2\n\"\"\"c\"\",8,9\",2,3\n", "1>2 2>3" },
		{ "name,from,to\nroute 66,1,2\n# 7,8,9\nbus #5,2,3\n", "1>2 2>3" },
		{ "from,to,a,b\n1,2,#red,\"\n8,9,x\"\n2,3,a \"b\n", "1>2 2>3" },
		{ "name\tfrom\tto\tw\n\t1\t2\t9\nx\t\t2\t3\t9\n", "1>2 2>3" },
		{ "1,2,5\" pipe\n2,3,'tis\n", "1>2 2>3" },
		{ "1,2,\"a\nb\"\n2,x\n", "3: the target vertex 'x' is not a whole decimal number" },
		{ "1,2\n2,3,\"a\n3,4\n", "2: " UNCLOSED },
		{ "1,2,\"a\n2,3\n3,4,\"b\"\n", "1: " UNCLOSED },
	};
	static char text[2 * LINES_MAX];

	(void)state;
	expect_all(examples, ARRAY_SIZE(examples));
	memset(stpcpy(text, "1,2"), ',', 100);
	stpcpy(strchr(text, '\0'), "\"\n8,9,x\"\n");
	expect(text, "1>2");
	memset(stpcpy(text, "1,2,\""), '\n', LINES_MAX);
	stpcpy(strchr(text, '\0'), "\"\n");
	expect(text, "1: " UNCLOSED);
}

static void ids_survive_the_growth_of_their_table(void **state)
{
	struct graph_ids ids = {};
	uint32_t vertex;

	(void)state;
	for (uint64_t i = 0; i < 5000; i++)
		assert_int_equal(graph_ids_add(&ids, i << 50), i);
	for (uint64_t i = 0; i < 5000; i++) {
		assert_true(graph_ids_find(&ids, i << 50, &vertex));
		assert_int_equal(vertex, i);
		assert_false(graph_ids_find(&ids, i << 50 | 1, &vertex));
	}
	graph_ids_free(&ids);
}

/* 0 > 1 <> 2, 0 > 2 > 3, and 4 > 0. A mark is one more than the parent. */
static void the_checks_refuse_wrong_answers(void **state)
{
	static const struct graph_edge edges[] = {
		{ 0, 1 }, { 1, 2 }, { 2, 1 }, { 0, 2 }, { 2, 3 }, { 4, 0 }
	};
	static const struct {
		uint32_t marks[5];
		bool closure, tree;
	} answers[] = {
		{ { 1, 1, 1, 3, 0 }, true, true },
		{ { 1, 3, 1, 3, 0 }, true, true },
		{ { 1, 1, 1, 0, 0 }, false, true },	/* a vertex is missed */
		{ { 1, 1, 1, 3, 1 }, false, false },	/* one is invented */
		{ { 1, 1, 1, 0, 1 }, false, false },	/* both, so that the count is right */
		{ { 1, 3, 2, 3, 0 }, true, false },	/* a cycle */
		{ { 1, 1, 1, 1, 0 }, true, false },	/* an edge that the graph lacks */
		{ { 1, 1, 1, 4, 0 }, true, false },	/* a second root */
		{ { 5, 1, 1, 3, 0 }, true, false },	/* the root has a parent */
		{ { 1, 1, 1, 99, 0 }, true, false },	/* a parent that is no vertex */
	};
	struct graph graph = { .vertices = 5 };
	uint32_t right[5] = {}, vertex;

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(edges); i++)
		graph_add(&graph, edges[i].from, edges[i].to);
	graph_seal(&graph);
	assert_int_equal(graph_search(&graph, 0, right), 4);
	for (size_t i = 0; i < ARRAY_SIZE(answers); i++) {
		const uint32_t *marks = answers[i].marks;

		if (!graph_check_closure(&graph, marks, right, &vertex) != answers[i].closure ||
		    !graph_check_tree(&graph, 0, marks, &vertex) != answers[i].tree)
			fail_msg("answer %zu is misjudged", i);
	}
	graph_free(&graph);
}

static unsigned int count_edges(const struct graph *graph, uint32_t from, uint32_t to)
{
	unsigned int count = 0;

	for (uint32_t edge = graph->starts[from]; edge < graph->starts[from + 1]; edge++)
		count += graph->targets[edge] == to;
	return count;
}

static void the_torus_wraps_both_ways(void **state)
{
	struct graph graph;

	(void)state;
	graph_make_torus(&graph, 35, 0);
	assert_int_equal(graph.vertices, 25);
	for (int a = 0; a < 25; a++) {
		for (int b = 0; b < 25; b++) {
			int dx = abs(a % 5 - b % 5), dy = abs(a / 5 - b / 5);

			assert_int_equal(count_edges(&graph, a, b),
					 dx * dy == 0 && (dx + dy == 1 || dx + dy == 4));
		}
	}
	graph_free(&graph);
}

static uint64_t square_distance(struct graph_point a, struct graph_point b)
{
	int64_t dx = (int64_t)a.x - b.x, dy = (int64_t)a.y - b.y;

	return dx * dx + dy * dy;
}

static bool is_near(const struct graph_point *points, uint32_t count, uint32_t centre,
		    uint32_t point)
{
	uint64_t distance = square_distance(points[centre], points[point]);
	int nearer = 0;

	for (uint32_t i = 0; i < count && nearer < GRAPH_NEIGHBOURS; i++)
		nearer += i != centre && square_distance(points[centre], points[i]) < distance;
	return point != centre && nearer < GRAPH_NEIGHBOURS;
}

static void nearest_neighbours_match_a_search_of_all_pairs(void **state)
{
	static const uint32_t sizes[] = { 1, 2, 4, 9, 200 };

	(void)state;
	for (uint32_t seed = 0; seed < ARRAY_SIZE(sizes); seed++) {
		uint32_t count = sizes[seed];
		struct graph_point *points = graph_points(count, seed);
		struct graph graph;

		graph_make_knn(&graph, count, seed);
		for (uint32_t a = 0; a < count; a++)
			for (uint32_t b = 0; b < count; b++)
				assert_int_equal(count_edges(&graph, a, b),
						 is_near(points, count, a, b) ||
						 is_near(points, count, b, a));
		graph_free(&graph);
		free(points);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_spelling_gives_the_same_edges),
		cmocka_unit_test(odd_edges_are_kept),
		cmocka_unit_test(a_bad_line_gets_its_number_and_cause),
		cmocka_unit_test(a_banner_makes_edges_symmetric),
		cmocka_unit_test(a_matrix_has_the_entries_that_it_declares),
		cmocka_unit_test(other_formats_are_refused_by_name),
		cmocka_unit_test(labels_hide_no_edge_and_make_none),
		cmocka_unit_test(ids_survive_the_growth_of_their_table),
		cmocka_unit_test(the_checks_refuse_wrong_answers),
		cmocka_unit_test(the_torus_wraps_both_ways),
		cmocka_unit_test(nearest_neighbours_match_a_search_of_all_pairs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
