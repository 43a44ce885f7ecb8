// SPDX-License-Identifier: MIT
/*
 * Checksum lists. A line is "DIGEST  NAME", "DIGEST *NAME", "DIGEST NAME" or
 * "TAG (NAME) = DIGEST". A backslash before all that says that NAME has escapes.
 */
#include <ctype.h>
#include <string.h>

#include "lines.h"
#include "list.h"

#define NO_NAME "the file's name is missing"

/* Each has its own size, which is how an untagged line names it. */
const struct hash hashes[HASH_COUNT] = {
	{ "sha256", "SHA256", 32 },
	{ "crc32c", "CRC32C", 4 },
	{ "xxh64", "XXH64", 8 },
};

const struct hash *list_find_hash(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(hashes); i++)
		if (!strcasecmp(name, hashes[i].op))
			return &hashes[i];
	return NULL;
}

static bool needs_escapes(const char *name, const char *special)
{
	return strpbrk(name, special) || (output_is_terminal() && !is_printable(name));
}

static void put_escaped(const char *name)
{
	for (;; name++) {
		size_t span = strcspn(name, "\\\n\r");
		char *plain = must(strndup(name, span));

		put_name(plain);
		free(plain);
		name += span;
		if (!*name)
			return;
		fputs(*name == '\n' ? "\\n" : *name == '\r' ? "\\r" : "\\\\", stdout);
	}
}

void list_print(const struct list_style *style, const char *tag, const char *name,
		const uint8_t *digest, size_t size)
{
	bool escaped = !style->zero && needs_escapes(name, "\\\n\r");

	if (escaped)
		putchar('\\');
	if (style->tag) {
		printf("%s (", tag);
	} else {
		put_hex(digest, size);
		fputs(style->binary ? " *" : "  ", stdout);
	}
	(escaped ? put_escaped : put_name)(name);
	if (style->tag) {
		fputs(") = ", stdout);
		put_hex(digest, size);
	}
	putchar(style->zero ? '\0' : '\n');
}

void list_print_verdict(const char *name, const char *verdict)
{
	/* Nothing reads a verdict's name back, so sha256sum escapes it only to keep one line. */
	if (needs_escapes(name, "\n")) {
		putchar('\\');
		put_escaped(name);
	} else {
		fputs(name, stdout);
	}
	printf(": %s\n", verdict);
}

/* The parsers return what is wrong, or NULL. */
static const char *accept_hash(struct list_reader *reader, const struct hash *hash)
{
	reader->seen |= hash_bit(hash);
	if (reader->accepted & hash_bit(hash))
		return NULL;
	return "the digest is of an algorithm that was not asked for with -a";
}

/*
 * After the digest and a blank, " a" may be the name "a" with a mark, or " a" without one.
 * As in sha256sum, the first such line decides for the whole list.
 */
static const char *parse_name(struct list_reader *reader, char *text, struct list_entry *entry)
{
	bool marked = (*text == ' ' || *text == '*') && text[1];

	if (reader->form == LIST_UNDECIDED)
		reader->form = marked ? LIST_MARKED : LIST_UNMARKED;
	if (reader->form == LIST_MARKED && !marked)
		return "expected two spaces, or a space and *, before the name, as above";
	entry->name = text + (reader->form == LIST_MARKED);
	return NULL;
}

static const char *parse_plain(struct list_reader *reader, char *text, size_t digits,
			       struct list_entry *entry)
{
	entry->hash = NULL;
	for (size_t i = 0; i < ARRAY_SIZE(hashes); i++)
		if (digits == 2 * hashes[i].size)
			entry->hash = &hashes[i];
	if (!entry->hash)
		return "a digest has 64 (sha256), 16 (xxh64) or 8 (crc32c) hex digits";
	parse_hex(text, entry->digest, entry->hash->size);
	if (!text[digits] || !text[digits + 1])
		return NO_NAME;
	return accept_hash(reader, entry->hash) ?: parse_name(reader, text + digits + 1, entry);
}

static const char *parse_tagged(struct list_reader *reader, char *text, struct list_entry *entry)
{
	char *tag_end = text + strcspn(text, " (");
	char *left = tag_end + (*tag_end == ' ');
	char *right = strrchr(left, ')');
	char *digest = right ? right + 1 + strspn(right + 1, BLANKS) : NULL;
	size_t digits;

	if (*left != '(' || !digest || *digest != '=')
		return "expected 'DIGEST  NAME' or 'ALGORITHM (NAME) = DIGEST'";
	*tag_end = '\0';
	*right = '\0';
	entry->name = left + 1;
	/* OpenSSL 3 has its own name for it. */
	entry->hash = list_find_hash(strcasecmp(text, "SHA2-256") ? text : "sha256");
	if (!entry->hash)
		return "the algorithm is not SHA256, CRC32C or XXH64";
	digest += 1 + strspn(digest + 1, BLANKS);
	digits = 2 * entry->hash->size;
	if (!parse_hex(digest, entry->digest, entry->hash->size) ||
	    digest[digits + strspn(digest + digits, BLANKS)])
		return "the digest does not fit the line's algorithm";
	return *entry->name ? accept_hash(reader, entry->hash) : NO_NAME;
}

const char *list_parse(struct list_reader *reader, char *line, struct list_entry *entry)
{
	bool escaped = *line == '\\';
	char *text = line + escaped;
	size_t digits = strspn(text, HEX_DIGITS);
	const char *error;

	if (digits && (!text[digits] || isblank((unsigned char)text[digits])))
		error = parse_plain(reader, text, digits, entry);
	else
		error = parse_tagged(reader, text, entry);
	if (error)
		return error;
	if (escaped && !unescape(entry->name))
		return "the file's name has an unknown escape";
	return NULL;
}
