// SPDX-License-Identifier: MIT
/* On a terminal, names control nothing and long work shows progress. Needs a writable folder. */
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#define NAME "\303\251\033[2J\t\302\233\377"
#define SHOWN "\303\251\\x1b[2J\\t\\xc2\\x9b\\xff"

static void write_file(const char *name, const char *text)
{
	FILE *file = fopen(name, "we");

	assert_non_null(file);
	fputs(text, file);
	assert_int_equal(fclose(file), 0);
}

/* Runs "kws COMMAND OPTION FILE", and returns what its terminal got. */
static const char *on_terminal(const char *command, const char *option, const char *file)
{
	static char output[512];
	struct termios raw = {};
	int terminal, status;
	size_t length = 0;
	ssize_t got;
	pid_t child;

	cfmakeraw(&raw);
	child = forkpty(&terminal, NULL, &raw, NULL);
	assert_true(child >= 0);
	if (!child) {
		execlp("kws", "kws", command, option, file, NULL);
		_exit(127);
	}
	do {
		got = read(terminal, output + length, sizeof(output) - 1 - length);
		length += got > 0 ? got : 0;
	} while (got > 0);
	output[length] = '\0';
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
	close(terminal);
	return output;
}

static void verity_escapes(void **state)
{
	(void)state;
	write_file(NAME, "");
	assert_string_equal(strchr(on_terminal("verity", "--", NAME), ' '), " " SHOWN "\n");
}

static void sum_escapes_and_reads_it_back(void **state)
{
	const char *line;

	(void)state;
	write_file(NAME, "");
	line = on_terminal("sum", "--", NAME);
	assert_int_equal(line[0], '\\');
	assert_string_equal(strchr(line, ' '), "  " SHOWN "\n");
	write_file("pasted", line);
	assert_string_equal(on_terminal("sum", "-c", "pasted"), "\\" SHOWN ": OK\n");
}

/* The input goes on until the progress has been seen, however long that takes. */
static void progress_appears_and_is_erased(void **state)
{
	static char output[1 << 16], zeros[1 << 20];
	struct termios raw = {};
	int terminal, status, ends[2];
	size_t length = 0;
	const char *last;
	ssize_t got;
	pid_t child;

	(void)state;
	cfmakeraw(&raw);
	assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
	child = forkpty(&terminal, NULL, &raw, NULL);
	assert_true(child >= 0);
	if (!child) {
		dup2(ends[0], STDIN_FILENO);
		setenv("TERM", "vt100", 1);
		execlp("kws", "kws", "sum", "-axxh64", NULL);
		_exit(127);
	}
	close(ends[0]);
	for (int i = 0; i < 600 && !poll(&(struct pollfd){ terminal, POLLIN, 0 }, 1, 100); i++)
		assert_int_equal(write(ends[1], zeros, sizeof(zeros)), sizeof(zeros));
	close(ends[1]);
	do {
		got = read(terminal, output + length, sizeof(output) - 1 - length);
		length += got > 0 ? got : 0;
	} while (got > 0);
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
	close(terminal);

	assert_int_equal(output[0], '\r');
	assert_non_null(strstr(output, " MiB, "));
	assert_non_null(strstr(output, "/s\033[K\r\033[K"));
	last = strstr(output, "  -\n");
	assert_non_null(last);
	assert_memory_equal(last - 16 - 4, "\r\033[K", 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(verity_escapes),
		cmocka_unit_test(sum_escapes_and_reads_it_back),
		cmocka_unit_test(progress_appears_and_is_erased),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
