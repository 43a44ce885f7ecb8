/* SPDX-License-Identifier: MIT */
/* Reading a text file line by line, however it was saved. */
#ifndef KWS_CLI_LINES_H
#define KWS_CLI_LINES_H

#include <iconv.h>

#include "cli.h"

/* The longest line: a path with every byte escaped, and some more. */
#define LINES_MAX 16640

#define BLANKS " \t"

/* Start from all zeros but for @file, or use lines_open(). */
struct lines {
	FILE *file;
	const char *name;		/* for messages */
	bool zero;			/* a NUL ends a line, and all other bytes are its own */
	bool prefer_lf;			/* a lone CR ends no line of a file that has LFs */
	unsigned long number;		/* of the last line read */
	const char *error;		/* why the rest cannot be read */

	iconv_t utf16;			/* NULL unless the file is marked as UTF-16 */
	bool has_lf;
	size_t held;			/* bytes in @text */
	size_t used;			/* those of them that the last line took */
	char text[LINES_MAX + 8];	/* room for an ending, one more character and a NUL */
};

/* "-" is standard input. Reports a failure itself. */
bool lines_open(struct lines *lines, const char *path);
void lines_close(struct lines *lines);
/*
 * The next line, without its ending or a byte order mark, for the caller to change
 * until the next call. NULL at the end, or with &lines.error set.
 */
char *lines_read(struct lines *lines);
/* As lines_read(), but skips indentation, blank lines, and those that start with # or ;. */
char *lines_read_content(struct lines *lines);

#endif
