// SPDX-License-Identifier: MIT
/*
 * How the command turns bytes into lines and characters.
 *
 * Sources: cli/common/lines.c cli/common/progress.c cli/common/report.c cli/common/text.c
 */
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include "../cli/common/lines.h"

#include <cmocka.h>

#define NOT_TEXT "this is not text in UTF-8, or in UTF-16 with a byte order mark"

/* @outcome has each line in brackets, and then any error with its line's number. */
static void expect_bytes(const char *bytes, size_t size, bool prefer_lf, const char *outcome)
{
	struct lines lines = { must(fmemopen((void *)bytes, size, "r")), .prefer_lf = prefer_lf };
	char found[256] = "";
	FILE *out = must(fmemopen(found, sizeof(found), "w"));

	for (const char *line = lines_read(&lines); line; line = lines_read(&lines))
		fprintf(out, "[%s]", line);
	if (lines.error)
		fprintf(out, "%lu: %s", lines.number, lines.error);
	fclose(out);
	lines_close(&lines);
	assert_string_equal(found, outcome);
}

#define expect(literal, ...) expect_bytes("" literal, sizeof(literal) - 1, __VA_ARGS__)

static void a_lone_cr_ends_a_line_unless_lf_is_preferred(void **state)
{
	(void)state;
	expect("a\rb\r\n\nc\r\r\nd\re", false, "[a][b][][c][][d][e]");
	expect("a\rb\r\n\nc\r\r\nd\re", true, "[a\rb][][c\r][d\re]");
	expect("a\rb\r\rc\r", true, "[a][b][][c]");
	expect("a\rb\rc\0\r", false, "[a][b]3: " NOT_TEXT);
}

static void the_longest_lines_fit_with_any_ending(void **state)
{
	static const char *const endings[] = { "\n", "\r\n", "\r" };
	static char text[3 * (LINES_MAX + 3)];

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		const size_t lengths[] = { LINES_MAX, LINES_MAX, LINES_MAX + 1 };
		struct lines lines = {};
		char *end = text;

		for (size_t j = 0; j < ARRAY_SIZE(lengths); j++)
			end = stpcpy((char *)memset(end, 'x', lengths[j]) + lengths[j], endings[i]);
		lines.file = must(fmemopen(text, end - text, "r"));
		assert_int_equal(strlen(lines_read(&lines) ?: ""), LINES_MAX);
		assert_int_equal(strlen(lines_read(&lines) ?: ""), LINES_MAX);
		assert_null(lines_read(&lines));
		assert_string_equal(lines.error, "the line is too long");
		lines_close(&lines);
	}
}

static void utf16_is_converted_or_refused_at_its_line(void **state)
{
	(void)state;
	expect("\377\376\351\0\r\0\n\0\075\330\0\336\n\001", false, "[é][😀Ċ]");
	expect("\376\377\0\351\0\r\330\075\336\0\376\377", false, "[é][😀\357\273\277]");
	expect("\377\376", false, "");
	/* Half a unit, half a pair, a pair in the wrong order, no mark, and UTF-32. */
	expect("\377\376x\0\n\0y", false, "[x]2: " NOT_TEXT);
	expect("\377\376x\0\r\0\075\330y\0", false, "[x]2: " NOT_TEXT);
	expect("\377\376\0\336\075\330", false, "1: " NOT_TEXT);
	expect("x\0\n\0", false, "1: " NOT_TEXT);
	expect("\377\376\0\0x\0\0\0", false, "1: " NOT_TEXT);
	/* Other bytes are kept, since a file's name may have any. */
	expect("\351\377\n\377\376\n", false, "[\351\377][\377\376]");
}

static void only_printable_utf8_is_shown_as_it_is(void **state)
{
	static const char *const examples[][2] = {
		{ "aé€😀\302\240\364\217\277\277", "aé€😀\302\240\364\217\277\277" },
		{ "\033\177\302\237", "\\x1b\\x7f\\xc2\\x9f" },
		{ "\351é\200", "\\xe9é\\x80" },
		{ "é\342\202", "é\\xe2\\x82" },
		{ "\300\257\340\200\257", "\\xc0\\xaf\\xe0\\x80\\xaf" },
		{ "\355\240\200", "\\xed\\xa0\\x80" },
		{ "\364\220\200\200", "\\xf4\\x90\\x80\\x80" },
		{ "\370\210\200\200\200", "\\xf8\\x88\\x80\\x80\\x80" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(examples); i++) {
		char *shown = printable_text(examples[i][0]);

		assert_string_equal(shown, examples[i][1]);
		assert_int_equal(is_utf8(examples[i][0]), i < 2);
		free(shown);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_lone_cr_ends_a_line_unless_lf_is_preferred),
		cmocka_unit_test(the_longest_lines_fit_with_any_ending),
		cmocka_unit_test(utf16_is_converted_or_refused_at_its_line),
		cmocka_unit_test(only_printable_utf8_is_shown_as_it_is),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
