// SPDX-License-Identifier: MIT
/* Fields, as in CSV or between blanks. One list may mix the two. */
#include <ctype.h>
#include <string.h>

#include "graph_row.h"

/* The quote that closes the one at @text, or NULL. Within double quotes, "" stands for one. */
static const char *find_close(const char *text)
{
	const char *close = strchr(text + 1, *text);

	while (close && *text == '"' && close[1] == '"')
		close = strchr(close + 2, '"');
	return close;
}

/* Takes a field, quoted or else ending at one of @stops. Returns what follows it. */
static const char *take_field(struct row *row, const char *text, const char *stops,
			      struct field *field)
{
	const char *close = *text == '"' || *text == '\'' ? find_close(text) : NULL;

	if (close && strchr(BLANKS DELIMITERS COMMENTS, close[1])) {
		field->text = text + 1 + strspn(text + 1, BLANKS);
		field->length = close - field->text;
		text = close + 1;
	} else {
		if (*text == '"' && !close)
			row->quotes = QUOTE_OPEN;
		else if (*text == '"' && memchr(text, '\n', close - text))
			row->quotes = QUOTE_STRAY;
		field->text = text;
		field->length = strcspn(text, stops);
		text += field->length;
	}
	while (field->length && isblank((unsigned char)field->text[field->length - 1]))
		field->length--;
	return text;
}

/* Tabs may only align the columns. But where there is one between each two, a cell can be empty. */
static bool has_tabbed_cells(const char *text, const struct row_syntax *syntax)
{
	size_t cells = 1;

	if (syntax->delimiter != '\t')
		return false;
	for (; *text; text++)
		cells += *text == '\t';
	return cells == syntax->columns;
}

void row_split(struct row *row, const char *text, const struct row_syntax *syntax)
{
	const char delimiter[] = { syntax->delimiter, '\0' };
	uint64_t labels = strpbrk(text, delimiter) ? syntax->labels : 0;
	bool tabbed = has_tabbed_cells(text, syntax), spare_tab = *text == '\t';
	const char *padding = tabbed ? " " : BLANKS;
	struct field ignored;

	row->count = 0;
	row->quotes = QUOTES_SOUND;
	/* Fields past the last column are gone through for their quotes. */
	for (size_t i = 0; row->quotes == QUOTES_SOUND; i++, labels >>= 1) {
		struct field *field = i < MAX_COLUMNS ? &row->fields[i] : &ignored;
		const char *stops = labels & 1 ? delimiter : syntax->stops;

		text += strspn(text, padding);
		if (!*text || (strchr(COMMENTS, *text) && strchr(i ? stops : syntax->stops, *text)))
			break;
		text = take_field(row, text, stops, field);
		field->spare_tab = spare_tab && !tabbed;
		spare_tab = !strncmp(text, "\t\t", 2);
		text += strspn(text, padding);
		field->separator = ' ';
		if (*text && strchr(DELIMITERS, *text))
			field->separator = *text++;
		else if (*text == '\t')
			text++;
		if (field->length && field != &ignored)
			row->count = i + 1;
	}
}
