// SPDX-License-Identifier: MIT
/* Lines end with LF, CR LF or CR. Text is taken as bytes, unless it is marked as UTF-16. */
#include <errno.h>
#include <string.h>

#include "lines.h"

#define UTF8_BOM "\xef\xbb\xbf"

bool lines_open(struct lines *lines, const char *path)
{
	bool standard_input = !strcmp(path, "-");

	*lines = (struct lines){ .name = standard_input ? "standard input" : path };
	lines->file = standard_input ? stdin : fopen(path, "re");
	if (!lines->file)
		report("%s: %s", path, strerror(errno));
	return lines->file;
}

void lines_close(struct lines *lines)
{
	if (lines->file && lines->file != stdin)
		fclose(lines->file);
	lines->file = NULL;
	if (lines->utf16)
		iconv_close(lines->utf16);
	lines->utf16 = NULL;
}

/* Windows PowerShell saves redirected output as UTF-16, with a mark. */
static void take_utf16_mark(struct lines *lines)
{
	bool little = !memcmp(lines->text, "\xff\xfe", 2);
	iconv_t utf16;

	if (!little && memcmp(lines->text, "\xfe\xff", 2) != 0)
		return;
	lines->held = 0;
	utf16 = iconv_open("UTF-8", little ? "UTF-16LE" : "UTF-16BE");
	if ((intptr_t)utf16 == -1)
		lines->error = "this is UTF-16, which iconv cannot convert here: save it as UTF-8";
	else
		lines->utf16 = utf16;
}

/* Adds the character that starts with @byte to the text. A broken one becomes a NUL. */
static void add_utf16(struct lines *lines, int byte)
{
	char bytes[4], *out = lines->text + lines->held;
	size_t count = 0;

	do {
		size_t left = count + 1, room = sizeof(lines->text) - lines->held;
		char *in = bytes;

		bytes[count++] = (char)byte;
		if (!iconv(lines->utf16, &in, &left, &out, &room)) {
			lines->held = out - lines->text;
			return;
		}
		/* EINVAL asks for more of the character. */
		byte = errno == EINVAL && count < sizeof(bytes) ? getc_unlocked(lines->file) : EOF;
	} while (byte != EOF);
	lines->text[lines->held++] = '\0';
}

/* Reads on until the text ends with @last, or is longer than any line and its ending. */
static void fill(struct lines *lines, char last)
{
	while (!lines->error && lines->held < LINES_MAX + 2 &&
	       (!lines->held || lines->text[lines->held - 1] != last)) {
		int byte = getc_unlocked(lines->file);

		if (byte == EOF)
			break;
		if (lines->utf16) {
			add_utf16(lines, byte);
			continue;
		}
		lines->text[lines->held++] = (char)byte;
		if (lines->held == 2 && lines->number == 1 && !lines->zero)
			take_utf16_mark(lines);
	}
	if (ferror_unlocked(lines->file))
		lines->error = strerror(errno);
	lines->text[lines->held] = '\0';
}

/* Where the first line in the text ends. Sets &lines.error if it has a NUL. */
static size_t find_ending(struct lines *lines)
{
	const char *text = lines->text;
	size_t length;

	lines->has_lf |= text[lines->held - 1] == '\n';
	length = strcspn(text, lines->prefer_lf && lines->has_lf ? "\n" : "\r\n");
	if (length < lines->held && !text[length])
		lines->error = "this is not text in UTF-8, or in UTF-16 with a byte order mark";
	return length - (length && text[length - 1] == '\r');
}

char *lines_read(struct lines *lines)
{
	char *text = lines->text;
	size_t length;

	if (lines->error)
		return NULL;
	lines->number++;
	lines->held -= lines->used;
	memmove(text, text + lines->used, lines->held);
	lines->used = 0;
	fill(lines, lines->zero ? '\0' : '\n');
	if (lines->error || !lines->held)
		return NULL;

	length = lines->zero ? strlen(text) : find_ending(lines);
	if (length > LINES_MAX)
		lines->error = "the line is too long";
	if (lines->error)
		return NULL;
	lines->used = length + (!strncmp(text + length, "\r\n", 2) ? 2 : length < lines->held);
	text[length] = '\0';
	/* Files that were joined have marks in the middle too. */
	while (!lines->zero && !strncmp(text, UTF8_BOM, strlen(UTF8_BOM)))
		text += strlen(UTF8_BOM);
	return text;
}

char *lines_read_content(struct lines *lines)
{
	for (char *text = lines_read(lines); text; text = lines_read(lines)) {
		text += strspn(text, BLANKS);
		if (*text && *text != '#' && *text != ';')
			return text;
	}
	return NULL;
}
