/* SPDX-License-Identifier: MIT */
/* The format of checksum lists: writing their lines, and reading them as people save them. */
#ifndef KWS_CLI_LIST_H
#define KWS_CLI_LIST_H

#include <limits.h>

#include "device.h"

/* The longest line: a path with every byte escaped, and the rest. */
#define LIST_LINE_MAX (4 * PATH_MAX + 256)

struct list {
	FILE *file;
	const struct hash *only;	/* the algorithm that lines must have, or NULL for any */
	unsigned long number;		/* of the last line read */
	const char *error;		/* what is wrong with it */

	enum { LIST_BYTES, LIST_UTF16_LE, LIST_UTF16_BE } encoding;
	bool after_cr;
	char line[LIST_LINE_MAX + 8];	/* room for one more character and a NUL */
};

enum list_item {
	LIST_ENTRY,
	LIST_BAD_LINE,
	LIST_BROKEN,			/* the rest cannot be read */
	LIST_END,
};

struct list_entry {
	struct hash *hash;
	char *name;			/* valid until the next list_read() */
	uint8_t digest[KWS_MAX_DIGEST_SIZE];
};

/* The algorithm called @name, in either case, or NULL. */
struct hash *list_find_hash(const char *name);
/* Skips blank lines and comments. */
enum list_item list_read(struct list *list, struct list_entry *entry);
/* Prints the line for a digest. */
void list_print(const struct request *request);
/* Prints "NAME: VERDICT". */
void list_print_verdict(const char *name, const char *verdict);

#endif
