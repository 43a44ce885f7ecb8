// SPDX-License-Identifier: MIT
/*
 * Most formats show in their first line. METIS has only numbers: "VERTICES EDGES", and then
 * the neighbours of each vertex on a line. So it shows only when the whole file adds up.
 */
#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "graph_foreign.h"

#define REFUSAL(format) "this is " format ": convert it to lines of 'SOURCE TARGET'"

static const struct signature {
	const char *pattern; /* for fnmatch() */
	const char *refusal;
} signatures[] = {
	{ "p[ \t]*[a-z][ \t]*[0-9][ \t]*[0-9]*", REFUSAL("a DIMACS file") },
	{ "[*]vertices[ \t]*", REFUSAL("a Pajek file") },
	{ "[*]network*", REFUSAL("a Pajek file") },
	{ "<[?]xml*", REFUSAL("XML, such as GraphML or GEXF") },
	{ "<graphml*", REFUSAL("XML, such as GraphML or GEXF") },
	{ "graph*{*", REFUSAL("a DOT file") },
	{ "digraph*{*", REFUSAL("a DOT file") },
	{ "graph*[[]", REFUSAL("a GML file") },
};

/* Takes a number, and the blanks after it, from *@text. */
static bool take_number(const char **text, uint64_t *value)
{
	char *end;

	if (!isdigit((unsigned char)**text))
		return false;
	*value = strtoull(*text, &end, 10);
	*text = end + strspn(end, BLANKS);
	return true;
}

/* Two more numbers may follow: a digit for each kind of weight, and how many a vertex has. */
static bool take_metis_header(struct metis *metis, const char *text)
{
	uint64_t kinds = 0, weights = 1;

	if (!take_number(&text, &metis->vertices) || !take_number(&text, &metis->edges))
		return false;
	if (take_number(&text, &kinds))
		take_number(&text, &weights);
	metis->weighted = kinds % 10;
	metis->leading = kinds / 100 + (kinds / 10 % 10 ? weights : 0);
	return !*text && kinds <= 111 && kinds / 10 % 10 <= 1 && kinds % 10 <= 1;
}

static uint64_t hash_edge(uint64_t from, uint64_t to)
{
	uint64_t hash = (from << 32 ^ to) * UINT64_C(0x9e3779b97f4a7c15);

	return (hash ^ hash >> 32) * (hash | 1);
}

static bool take_metis_row(struct metis *metis, const char *text)
{
	uint64_t from = ++metis->rows, to;

	/* A blank line is a vertex with no neighbour, or is past the last vertex. */
	if (*text && from > metis->vertices)
		return false;
	for (uint64_t i = 0; take_number(&text, &to); i++) {
		if (i < metis->leading || (metis->weighted && (i - metis->leading) % 2))
			continue;
		if (!to || to > metis->vertices || to == from)
			return false;
		metis->neighbours++;
		metis->balance += hash_edge(from, to) - hash_edge(to, from);
	}
	return !*text;
}

bool foreign_watch(struct foreign *foreign, const char *text)
{
	struct metis *metis = &foreign->metis;

	text += strspn(text, BLANKS);
	if (*text == '%' || *text == '#')
		return !foreign->begun || metis->edges;
	if (foreign->begun) {
		if (metis->edges && !take_metis_row(metis, text))
			metis->edges = 0;
		return metis->edges;
	}
	/* The comments of DIMACS start with the word "c". */
	if (!*text || (*text == 'c' && strchr(BLANKS, text[1])))
		return true;
	foreign->begun = true;
	for (size_t i = 0; i < ARRAY_SIZE(signatures); i++)
		if (!fnmatch(signatures[i].pattern, text, FNM_CASEFOLD))
			foreign->format = signatures[i].refusal;
	if (!take_metis_header(metis, text))
		metis->edges = 0;
	return metis->edges;
}

const char *foreign_verdict(const struct foreign *foreign)
{
	const struct metis *metis = &foreign->metis;

	if (metis->edges && metis->neighbours == 2 * metis->edges && !metis->balance)
		return REFUSAL("METIS adjacency") "; if it has those, add that header";
	return foreign->format;
}
