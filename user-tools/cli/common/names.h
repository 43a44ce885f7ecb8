/* SPDX-License-Identifier: MIT */
/* The files that a command is given: as arguments, in a list, or below a folder. */
#ifndef KWS_CLI_NAMES_H
#define KWS_CLI_NAMES_H

#include "lines.h"

#define NAMES_LETTERS "r"
#define NAMES_HELP \
	"  -r, --recursive      take every regular file below each folder, in name order\n" \
	"  --files-from=LIST    take more names from LIST, one a line; - is standard input\n" \
	"  --files0-from=LIST   likewise, but each name ends with a NUL\n"

struct names {
	bool recursive;
	const char *list;
	bool list_zero;
	char *const *arguments;
	int count;

	/* What is yet to be visited in the current tree, the next one last. */
	struct branch *stack;
	size_t depth;
	size_t capacity;
	struct lines lines;
	char *last;			/* what was last returned, if that must be freed */
};

struct name {
	const char *path;		/* valid until the next names_next() */
	const char *error;		/* why @path cannot be gone through, or NULL */
	bool listed;			/* it comes from a text file */
};

/* Handles 'r', 'F' for --files-from or '0' for --files0-from. As &syntax.take. */
int names_take_option(struct names *names, const char *command, int option);
/* Returns false if nothing at all is named. That means "." with -r, else standard input. */
bool names_take_arguments(struct names *names, char *const *arguments, int count);
/* Opens the list, if there is one. Reports a failure itself. */
bool names_open(struct names *names);
/* Returns false after the last. */
bool names_next(struct names *names, struct name *name);
/* The bytes that all the files hold, or 0 if that would take long to learn. */
uint64_t names_total_size(const struct names *names);
void names_close(struct names *names);

/* For a name from a text file that does not exist: " (a likely reason)", or "". */
const char *name_hint(const char *name);

#endif
