/* SPDX-License-Identifier: MIT */
/* Splitting a row of an edge list into fields. */
#ifndef KWS_CLI_GRAPH_ROW_H
#define KWS_CLI_GRAPH_ROW_H

#include "../common/lines.h"

#define DELIMITERS ",;|"
#define COMMENTS "#%"
#define MAX_COLUMNS 64

struct field {
	const char *text; /* not terminated */
	size_t length;
	char separator; /* the one after it: a delimiter, or a space for any blanks */
	bool spare_tab; /* a tab before it could stand for an empty cell */
};

struct row {
	struct field fields[MAX_COLUMNS];
	size_t count; /* without empty fields at the end */
	/* Of a field that begins with a double quote. */
	enum {
		QUOTES_SOUND,
		QUOTE_OPEN, /* the text ends within it, so the row goes on in the next line */
		QUOTE_STRAY, /* it spans lines, and does not end with its closing quote */
	} quotes;
};

/* Where fields without quotes end. */
struct row_syntax {
	const char *stops; /* at any of these */
	/* But in the columns that have a bit in @labels, only at @delimiter if the row has one. */
	uint64_t labels;
	char delimiter;
	size_t columns; /* in the header, or 0 */
};

/* Points @row into @text. */
void row_split(struct row *row, const char *text, const struct row_syntax *syntax);

#endif
