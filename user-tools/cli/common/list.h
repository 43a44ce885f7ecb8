/* SPDX-License-Identifier: MIT */
/* The format of checksum lists: writing their lines, and reading them back. */
#ifndef KWS_CLI_LIST_H
#define KWS_CLI_LIST_H

#include "cli.h"

#define HASH_COUNT 3
#define HASH_MAX_SIZE 32

struct hash {
	const char *op;
	const char *tag;
	size_t size;			/* of a digest */
};

/* The default comes first. */
extern const struct hash hashes[HASH_COUNT];

static inline unsigned int hash_bit(const struct hash *hash)
{
	return 1U << (hash - hashes);
}

struct list_entry {
	const struct hash *hash;
	char *name;
	uint8_t digest[HASH_MAX_SIZE];
};

/* What the lines of one list have in common. Start each list with only @accepted set. */
struct list_reader {
	unsigned int accepted;		/* hash_bit() of each algorithm that lines may have */
	unsigned int seen;		/* likewise, of those that lines have had */
	/* Whether a space or * stands between the digest's blank and the name. */
	enum {
		LIST_UNDECIDED,
		LIST_MARKED,
		LIST_UNMARKED
	} form;
};

struct list_style {
	bool tag;			/* "TAG (NAME) = DIGEST" */
	bool binary;			/* "DIGEST *NAME" */
	bool zero;			/* a NUL for the newline, and no escapes */
};

/* The algorithm called @name, in either case, or NULL. */
const struct hash *list_find_hash(const char *name);
/* Changes @line, and points @entry into it. Returns what is wrong, or NULL. */
const char *list_parse(struct list_reader *reader, char *line, struct list_entry *entry);
/* Prints the line for a digest, or for any other bytes if @style has tags. */
void list_print(const struct list_style *style, const char *tag, const char *name,
		const uint8_t *digest, size_t size);
/* Prints "NAME: VERDICT". */
void list_print_verdict(const char *name, const char *verdict);

#endif
