// SPDX-License-Identifier: MIT
/* Edge lists: a source and a target on each line. docs/benchmarks.md gives the rules. */
#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <sys/param.h>

#include "graph.h"
#include "graph_foreign.h"
#include "graph_row.h"

#define DIGITS		"0123456789"
#define MAX_SHOWN	40

enum end { SOURCE, TARGET, ENDS };

struct reader {
	struct edge_list *list;
	struct row_syntax syntax;
	size_t columns[ENDS];
	size_t width;		/* the number of fields in the first edge's row */
	bool begun;		/* the header or an edge has been seen */
	bool mirrored;		/* the file leaves out the reverse of each edge */
	bool matrix;		/* a Matrix Market file, whose first row gives its size */
	unsigned long size_line;	/* that row's, or 0 */
	uint64_t declared;	/* the entries that it promises */
	uint64_t entries;
	struct foreign foreign;
	bool undecided;		/* the file may yet prove to be in a foreign format */
	char record[LINES_MAX + 1];	/* the lines of a row that has a quoted line break */
};

static bool PRINTF_LIKE(2, 3) fail(struct reader *reader, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(reader->list->error, sizeof(reader->list->error), format, arguments);
	va_end(arguments);
	return false;
}

/* A header has a name in each of its first two columns but an unnamed one, and no number. */
static bool is_header(const struct row *row)
{
	size_t first = !row->fields[0].length;

	for (size_t i = first; i < first + ENDS && i < row->count; i++) {
		const struct field *field = &row->fields[i];

		if (!field->length || strchr(DIGITS "+-.", field->text[0]))
			return false;
	}
	return true;
}

/* Whether the letters of @field are one of @words and then, at most, "node", "vertex" and "id". */
static bool is_named(const struct field *field, const char *const *words)
{
	static const char *const endings[] = { "", "id", "node", "nodeid", "vertex", "vertexid" };
	char name[32];
	size_t length = 0;

	for (size_t i = 0; i < field->length && length < sizeof(name) - 1; i++)
		if (isalpha((unsigned char)field->text[i]))
			name[length++] = (char)tolower((unsigned char)field->text[i]);
	name[length] = '\0';
	for (; *words; words++) {
		if (strncmp(name, *words, strlen(*words)) != 0)
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
			if (!strcmp(name + strlen(*words), endings[i]))
				return true;
	}
	return false;
}

static size_t find_column(const struct row *header, enum end end)
{
	static const char *const words[ENDS][8] = {
		[SOURCE] = { "source", "src", "from", "start", "origin" },
		[TARGET] = { "target", "tgt", "dst", "dest", "destination", "to", "end" },
	};
	size_t column = 0;

	while (column < header->count && !is_named(&header->fields[column], words[end]))
		column++;
	return column;
}

/*
 * A header that names both ends may come anywhere: below a title, or where files were
 * joined. Any other must be the @first row. Returns whether @text is a header.
 */
static bool read_header(struct reader *reader, const char *text, bool first)
{
	/* A name may hold spaces unless they are all that separates the names. */
	const char *delimiter = strpbrk(text, DELIMITERS) ?: strchr(text, '\t');
	struct row_syntax syntax = { .stops = delimiter ? "\t" DELIMITERS : BLANKS };
	/* Data frames are saved with their row numbers first, in a column with no name. */
	size_t indexed = *text == '\t';
	size_t source, target;
	struct row header;

	row_split(&header, text, &syntax);
	source = find_column(&header, SOURCE);
	target = find_column(&header, TARGET);
	if (source == header.count || target == header.count) {
		if (!first)
			return false;
		source = header.count && !header.fields[0].length;
		target = source + 1;
	}
	reader->columns[SOURCE] = indexed + source;
	reader->columns[TARGET] = indexed + target;
	/* Below a header with a delimiter, the other columns may hold spaces too. */
	reader->syntax.delimiter = (delimiter ?: "")[0];
	reader->syntax.columns = indexed + header.count;
	reader->syntax.labels = 0;
	for (size_t i = 0; i < header.count; i++)
		if (i != source && i != target)
			reader->syntax.labels |= UINT64_C(1) << i << indexed;
	return true;
}

static size_t span(const char *text, const char *end, const char *set)
{
	return MIN(strspn(text, set), (size_t)(end - text));
}

/*
 * Tools that store a table as floating point write 70 as 70.0 or 7.00e+01. But 7e+01 may
 * have been rounded, and 70.000 may be seventy thousand. Returns what is wrong, or NULL.
 */
static const char *parse_id(const struct field *field, uint64_t *id)
{
	const char *text = field->text, *end = text + field->length;
	size_t whole = span(text, end, DIGITS), decimals = 0, exponent = 0;
	const char *fraction = text + whole, *rest = fraction;

	if (rest < end && *rest == '.') {
		decimals = span(++fraction, end, DIGITS);
		rest = fraction + decimals;
	}
	if (rest == end && decimals == 3 && span(fraction, end, "0") == 3)
		return "may have grouped digits: leave out the point";
	if (end - rest == 4 && !strncasecmp(rest, "e+", 2) && span(rest + 2, end, DIGITS) == 2) {
		exponent = (rest[2] - '0') * 10 + rest[3] - '0';
		rest = end;
	}
	if (*text == '-' && span(text + 1, end, DIGITS))
		return "is negative";
	if (whole && exponent > decimals)
		return "may have been rounded: write all its digits";
	if (!whole || rest < end || exponent + span(fraction + exponent, end, "0") < decimals)
		return "is not a whole decimal number";
	*id = 0;
	for (; text < fraction + exponent; text++)
		if (*text != '.' && (__builtin_mul_overflow(*id, 10, id) ||
				     __builtin_add_overflow(*id, *text - '0', id)))
			return "is too large: the most is 2^64-1";
	return NULL;
}

static bool read_id(struct reader *reader, const struct row *row, enum end end, uint64_t *id)
{
	static const char *const names[ENDS] = { "source", "target" };
	size_t column = reader->columns[end];
	const struct field *field = &row->fields[column];
	const char *cause;

	/* Spare tabs only align the columns, unless the row is also short of one. */
	if (column >= row->count || !field->length ||
	    (field->spare_tab && row->count < reader->width))
		return fail(reader, "the %s vertex is missing from column %zu", names[end],
			    column + 1);
	cause = parse_id(field, id);
	return !cause || fail(reader, "the %s vertex '%.*s%s' %s", names[end],
			      (int)MIN(field->length, MAX_SHOWN), field->text,
			      field->length > MAX_SHOWN ? "..." : "", cause);
}

/* "1,234 5" may be an edge from 1234 or from 1, so it is neither. */
static bool check_grouping(struct reader *reader, const struct row *row)
{
	size_t last = MAX(reader->columns[SOURCE], reader->columns[TARGET]);
	bool mixed = false, grouped = false;

	for (size_t i = 0; i <= last && i + 1 < row->count; i++) {
		const struct field *field = &row->fields[i], *next = field + 1;

		mixed |= field->separator != row->fields[0].separator;
		grouped |= next->text == field->text + field->length + 1 &&
			   strchr(", ", next->text[-1]) && next->length == 3 &&
			   strspn(next->text, DIGITS) == 3;
	}
	return !mixed || !grouped ||
	       fail(reader, "unclear columns: use one separator, and no digit grouping");
}

static bool add_edge(struct reader *reader, uint64_t source, uint64_t target)
{
	struct edge_list *list = reader->list;
	uint32_t from = graph_ids_add(&list->ids, source), to = graph_ids_add(&list->ids, target);

	if (list->ids.count > list->max_vertices)
		return fail(reader, "too many vertices: the most is %" PRIu32, list->max_vertices);
	if (list->graph.edges == list->max_edges)
		return fail(reader, "too many edges: the most is %" PRIu32, list->max_edges);
	graph_add(&list->graph, from, to);
	return true;
}

/* What a spreadsheet puts in a cell that it cannot compute would pass for a comment. */
static bool is_failed_cell(const char *text)
{
	static const char *const marks[] = {
		"#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"
	};

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
		if (!strncmp(text, marks[i], strlen(marks[i])))
			return true;
	return false;
}

static bool starts_with(const char *text, const char *start)
{
	return !strncasecmp(text, start, strlen(start));
}

/* KONECT's first line is "% KIND WEIGHTS", as in "% sym unweighted" or "% bip positive". */
static bool is_konect(const char *comment, const char *kind)
{
	static const char *const endings[] = { "weighted", "signed", "positive", "dynamic" };
	char first[8], weights[24], more;
	int words = sscanf(comment, "%7s %23s %c", first, weights, &more);

	if (words < 1 || strcasecmp(first, kind) != 0)
		return false;
	for (size_t i = 0; words == 2 && i < ARRAY_SIZE(endings); i++)
		if (strcasestr(weights, endings[i]))
			return true;
	return words == 1;
}

/* @comment follows the % signs of a line above the edges. It may describe the graph. */
static bool read_banner(struct reader *reader, const char *comment)
{
	if (reader->matrix)
		return true;
	if (starts_with(comment, "MatrixMarket") || starts_with(comment, " MatrixMarket matrix")) {
		if (strcasestr(comment, "array"))
			return fail(reader, "a Matrix Market array has no edges: %s",
				    "save it in the coordinate format");
		reader->matrix = true;
		reader->mirrored = strcasestr(comment, "symmetric") ||
				   strcasestr(comment, "hermitian");
	}
	reader->mirrored |= is_konect(comment, "sym");
	return !is_konect(comment, "bip") ||
	       fail(reader, "a bipartite KONECT graph numbers each side from 1: %s",
		    "renumber one side, and remove this line");
}

static bool read_size(struct reader *reader, const struct row *row)
{
	reader->size_line = reader->list->line;
	return !parse_id(&row->fields[2], &reader->declared) ||
	       fail(reader, "expected Matrix Market's size row: ROWS COLUMNS ENTRIES");
}

static const char *next_line(struct reader *reader)
{
	const char *text = lines_read(&reader->list->lines);

	reader->undecided = text && foreign_watch(&reader->foreign, text);
	return text;
}

/* Splits the row that starts with the line *@text. Points that to all of its lines. */
static bool read_row(struct reader *reader, const char **text, struct row *row)
{
	char *record = reader->record, *end = NULL;

	row_split(row, *text, &reader->syntax);
	while (row->quotes == QUOTE_OPEN) {
		const char *more;

		end = end ?: stpcpy(record, *text);
		more = next_line(reader);
		if (!more || end - record + 1 + strlen(more) > LINES_MAX)
			break;
		end = stpcpy(stpcpy(end, "\n"), more);
		*text = record;
		row_split(row, record, &reader->syntax);
	}
	return row->quotes == QUOTES_SOUND ||
	       fail(reader, "a field starts with a double quote, and does not end with one");
}

static bool read_line(struct reader *reader, const char *text)
{
	const char *start = text + strspn(text, BLANKS);
	bool first = !reader->begun, above_edges = !reader->entries && !reader->size_line;
	uint64_t source = 0, target = 0;
	struct row row;

	if (above_edges && *start == '%')
		return read_banner(reader, start + strspn(start, "%"));
	/* A spreadsheet's hint at its delimiter. */
	if (first && starts_with(text, "sep="))
		return true;
	if (is_failed_cell(text))
		return fail(reader, "the first column holds a spreadsheet's error");
	if (!read_row(reader, &text, &row))
		return false;
	if (!row.count)
		return true;
	reader->begun = true;
	if (is_header(&row) && read_header(reader, text, first))
		return true;
	if (reader->matrix && row.count < ENDS)
		return fail(reader, "this Matrix Market row is incomplete: is the file cut short?");
	if (!read_id(reader, &row, SOURCE, &source) || !read_id(reader, &row, TARGET, &target) ||
	    !check_grouping(reader, &row))
		return false;
	if (above_edges && reader->matrix && row.count == 3)
		return read_size(reader, &row);
	reader->width = reader->width ?: row.count;
	reader->entries++;
	return add_edge(reader, source, target) &&
	       (!reader->mirrored || add_edge(reader, target, source));
}

static bool read_lines(struct reader *reader)
{
	struct edge_list *list = reader->list;

	for (const char *text = next_line(reader); text; text = next_line(reader)) {
		list->line = list->lines.number;
		if (!read_line(reader, text) && !list->lines.error)
			return false;
	}
	list->line = list->lines.number;
	if (list->lines.error)
		return fail(reader, "%s", list->lines.error);
	list->line = reader->size_line;
	return !reader->size_line || reader->entries == reader->declared ||
	       fail(reader,
		    "this Matrix Market file declares %" PRIu64 " entries, and has %" PRIu64,
		    reader->declared, reader->entries);
}

bool graph_read(struct edge_list *list)
{
	struct reader reader = {
		.list = list,
		.syntax.stops = BLANKS DELIMITERS COMMENTS,
		.columns = { [TARGET] = 1 },
	};
	bool good = read_lines(&reader);
	const char *refusal;

	/* A bad line may be a good one of another format, which only later lines can show. */
	while (reader.undecided)
		next_line(&reader);
	refusal = reader.matrix ? NULL : foreign_verdict(&reader.foreign);
	if (refusal) {
		list->line = 0;
		return fail(&reader, "%s", refusal);
	}
	if (!good)
		return false;
	list->graph.vertices = list->ids.count;
	graph_seal(&list->graph);
	return true;
}
