// SPDX-License-Identifier: MIT
/* Showing arbitrary bytes as text. This assumes UTF-8, whatever the locale. */
#include <errno.h>
#include <iconv.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#include "cli.h"

#define LAST_CHARACTER 0x10ffff

/* The character at @text and its *@length, which is 0 if the bytes are not UTF-8. */
static wchar_t decode(const char *text, size_t *length)
{
	/* Unlike mbrtowc(), this needs no locale; and glibc has it built in, not in a module. */
	static _Thread_local iconv_t decoder;
	size_t left = strnlen(text, 4), room = sizeof(wchar_t);
	wchar_t code = (unsigned char)*text;
	char *in = (char *)text, *out = (char *)&code;
	int error = errno;

	/* Nearly all text is ASCII, and a call for each byte would slow long lists down. */
	*length = 1;
	if (code < 0x80)
		return code;
	if (!decoder)
		decoder = iconv_open("WCHAR_T", "UTF-8");
	if ((intptr_t)decoder == -1)
		must(NULL);
	/* It stops after one character, for want of room. */
	iconv(decoder, &in, &left, &out, &room);
	errno = error;
	*length = code <= LAST_CHARACTER ? in - text : 0;
	return code;
}

size_t utf8_length(const char *text)
{
	size_t length;

	decode(text, &length);
	return length;
}

bool is_utf8(const char *text)
{
	while (*text && utf8_length(text))
		text += utf8_length(text);
	return !*text;
}

/* As utf8_length(), but 0 for the C0 and C1 controls and DEL too. */
static size_t printable_length(const char *text)
{
	size_t length;
	wchar_t code = decode(text, &length);

	return code < 0x20 || (code >= 0x7f && code < 0xa0) ? 0 : length;
}

static size_t printable_span(const char *text)
{
	size_t span = 0;

	for (;;) {
		size_t length = printable_length(text + span);

		if (!length)
			return span;
		span += length;
	}
}

bool is_printable(const char *text)
{
	return !text[printable_span(text)];
}

void put_printable(FILE *stream, const char *text)
{
	for (;; text++) {
		size_t span = printable_span(text);

		fwrite(text, 1, span, stream);
		text += span;
		if (!*text)
			return;
		if (*text == '\n')
			fputs("\\n", stream);
		else if (*text == '\r')
			fputs("\\r", stream);
		else if (*text == '\t')
			fputs("\\t", stream);
		else
			fprintf(stream, "\\x%02x", (unsigned char)*text);
	}
}

char *printable_text(const char *text)
{
	char *shown = NULL;
	size_t size = 0;
	FILE *stream = must(open_memstream(&shown, &size));

	put_printable(stream, text);
	fclose(stream);
	return must(shown);
}

char *format_text(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		text = NULL;
	va_end(arguments);
	return must(text);
}

bool output_is_terminal(void)
{
	static int answer = -1;

	if (answer < 0)
		answer = isatty(STDOUT_FILENO);
	return answer;
}

void put_name(const char *name)
{
	if (output_is_terminal())
		put_printable(stdout, name);
	else
		fputs(name, stdout);
}

void put_hex(const uint8_t *bytes, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		putchar_unlocked(HEX_DIGITS[bytes[i] >> 4]);
		putchar_unlocked(HEX_DIGITS[bytes[i] & 15]);
	}
}

bool parse_hex(const char *text, uint8_t *bytes, size_t count)
{
	if (strspn(text, HEX_DIGITS) < 2 * count)
		return false;
	for (size_t i = 0; i < count; i++, text += 2)
		bytes[i] = strtoul((char[]){ text[0], text[1], '\0' }, NULL, 16);
	return true;
}

bool unescape(char *text)
{
	char *out = text;

	for (; *text; text++, out++) {
		*out = *text;
		if (*text != '\\')
			continue;
		switch (*++text) {
		case '\\':
		case '"':
			*out = *text;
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
			if (!parse_hex(text + 1, (uint8_t *)out, 1) || !*out)
				return false;
			text += 2;
			break;
		default:
			return false;
		}
	}
	*out = '\0';
	return true;
}
