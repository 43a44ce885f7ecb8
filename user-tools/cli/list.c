// SPDX-License-Identifier: MIT
/*
 * Checksum lists. A line is "DIGEST  NAME", "DIGEST *NAME" or "TAG (NAME) = DIGEST".
 * A backslash before all that says that NAME has escapes.
 */
#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "list.h"

#define BLANKS " \t"
#define UTF8_BOM "\xef\xbb\xbf"

/* Each has its own size, which is how an untagged line names it. */
static struct hash hashes[] = {
	{ .op = "sha256", .size = 32 },
	{ .op = "crc32c", .size = 4 },
	{ .op = "xxh64", .size = 8 },
};

struct hash *list_find_hash(const char *name)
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

void list_print(const struct request *request)
{
	if (needs_escapes(request->name, "\\\n\r"))
		putchar('\\');
	put_hex(request->digest, request->hash->size);
	fputs("  ", stdout);
	put_escaped(request->name);
	putchar('\n');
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

/* A byte, a UTF-16 code unit or EOF. Half a unit comes back as NUL, which is not text. */
static int read_unit(struct list *list)
{
	int first = getc(list->file);
	int second;

	if (first == EOF || list->encoding == LIST_BYTES)
		return first;
	second = getc(list->file);
	if (second == EOF)
		return 0;
	return list->encoding == LIST_UTF16_LE ? second << 8 | first : first << 8 | second;
}

/* Puts the character that begins with @unit at @out as UTF-8. Returns its length, or 0. */
static size_t decode(struct list *list, int unit, char *out)
{
	size_t length;

	if (list->encoding == LIST_BYTES || unit < 0x80) {
		*out = (char)unit;
		return unit ? 1 : 0;
	}
	if (unit >> 11 == 0xd800 >> 11) {
		int low = read_unit(list);

		if (unit >= 0xdc00 || low < 0xdc00 || low > 0xdfff)
			return 0;
		unit = 0x10000 + ((unit - 0xd800) << 10) + (low - 0xdc00);
	}
	length = 2 + (unit >= 0x800) + (unit >= 0x10000);
	for (size_t i = length - 1; i; i--, unit >>= 6)
		out[i] = (char)(0x80 | (unit & 0x3f));
	out[0] = (char)(0xf00 >> length | unit);
	return length;
}

/* Windows PowerShell saves redirected output as UTF-16, with a mark. */
static bool take_utf16_mark(struct list *list)
{
	if (list->number != 1 || list->encoding != LIST_BYTES)
		return false;
	if (!memcmp(list->line, "\xff\xfe", 2))
		list->encoding = LIST_UTF16_LE;
	else if (!memcmp(list->line, "\xfe\xff", 2))
		list->encoding = LIST_UTF16_BE;
	return list->encoding != LIST_BYTES;
}

/* Lines end with LF, CR LF or CR. Returns false at the end, or with an error set. */
static bool read_line(struct list *list)
{
	size_t length = 0;
	int unit;

	list->number++;
	for (unit = read_unit(list); unit != EOF; unit = read_unit(list)) {
		bool second_half = list->after_cr && unit == '\n';
		size_t added;

		list->after_cr = unit == '\r';
		if (second_half)
			continue;
		if (unit == '\n' || unit == '\r')
			break;
		added = decode(list, unit, list->line + length);
		length += added;
		if (!added || length > LIST_LINE_MAX) {
			list->error = added ? "the line is too long for a checksum list" :
					      "this is not text, so not a checksum list";
			return false;
		}
		if (length == 2 && take_utf16_mark(list))
			length = 0;
	}
	list->line[length] = '\0';
	if (ferror(list->file))
		list->error = strerror(errno);
	return !list->error && (unit != EOF || length);
}

/* Undoes put_escaped(), in place. */
static bool unescape(char *name)
{
	char *out = name;

	for (; *name; name++, out++) {
		*out = *name;
		if (*name != '\\')
			continue;
		switch (*++name) {
		case '\\':
			break;
		case 'n':
			*out = '\n';
			break;
		case 'r':
			*out = '\r';
			break;
		case 't':
			*out = '\t';
			break;
		case 'x':
			if (!parse_hex(name + 1, (uint8_t *)out, 1) || !*out)
				return false;
			name += 2;
			break;
		default:
			return false;
		}
	}
	*out = '\0';
	return true;
}

/* The parsers return what is wrong, or NULL. */
static const char *parse_plain(char *text, size_t digits, struct list_entry *entry)
{
	entry->hash = NULL;
	for (size_t i = 0; i < ARRAY_SIZE(hashes); i++)
		if (digits == 2 * hashes[i].size)
			entry->hash = &hashes[i];
	if (!entry->hash)
		return "a digest has 64 (sha256), 16 (xxh64) or 8 (crc32c) hex digits";
	parse_hex(text, entry->digest, entry->hash->size);
	text += digits;
	if (*text)
		text += text[1] == ' ' || text[1] == '*' ? 2 : 1;
	entry->name = text;
	return NULL;
}

static const char *parse_tagged(char *text, struct list_entry *entry)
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
	return NULL;
}

static const char *parse(const struct list *list, char *text, struct list_entry *entry)
{
	bool escaped = *text == '\\';
	const char *error;
	size_t digits;

	text += escaped;
	digits = strspn(text, HEX_DIGITS);
	if (digits && (!text[digits] || isblank((unsigned char)text[digits])))
		error = parse_plain(text, digits, entry);
	else
		error = parse_tagged(text, entry);
	if (error)
		return error;
	if (list->only && list->only != entry->hash)
		return "the digest is not of the algorithm given with -a";
	if (!*entry->name)
		return "the file's name is missing";
	if (escaped && !unescape(entry->name))
		return "the file's name has an unknown escape";
	if (list->file == stdin && !strcmp(entry->name, "-"))
		return "'-' cannot be checked, because standard input is the list";
	return NULL;
}

enum list_item list_read(struct list *list, struct list_entry *entry)
{
	list->error = NULL;
	while (read_line(list)) {
		char *text = list->line;

		/* Lists that were joined have marks in the middle too. */
		while (!strncmp(text, UTF8_BOM, strlen(UTF8_BOM)))
			text += strlen(UTF8_BOM);
		text += strspn(text, BLANKS);
		if (!*text || *text == '#' || *text == ';')
			continue;
		list->error = parse(list, text, entry);
		return list->error ? LIST_BAD_LINE : LIST_ENTRY;
	}
	return list->error ? LIST_BROKEN : LIST_END;
}
