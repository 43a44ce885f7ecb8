// SPDX-License-Identifier: MIT
/*
 * kws top on a terminal. The test plays a VT100, and hides sysfs behind a machine of its own,
 * with 64 CPUs and 30 queues. That has no victims and no stolen_from, so reading them fails.
 */
#include <poll.h>
#include <pty.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utmp.h>

#include <cmocka.h>

#define SYSFS "/sys/kernel/kws"
#define MAX_ROWS 80
#define MAX_COLUMNS 140
#define PATIENCE_MS 20000

#define DOWN "\033OB"

static struct {
	int fd, rows, columns, row, column;
	int top, bottom;		/* the rows that scroll */
	int saved_row, saved_column;
	pid_t child;
	bool keypad;			/* curses sets this mode, and must clear it */
	struct termios modes;		/* as they were at first */
	char sequence[32];		/* an escape sequence that is not yet whole */
	char cells[MAX_ROWS][MAX_COLUMNS];
} vt;

/* Makes a folder with a file for each NAME=TEXT in @files, or NAME for a 0. */
static void make_folder(const char *folder, char *files)
{
	assert_int_equal(mkdir(folder, 0755), 0);
	while (files) {
		char *text = strsep(&files, " "), path[128];
		FILE *file;

		snprintf(path, sizeof(path), "%s/%s", folder, strsep(&text, "="));
		file = fopen(path, "we");
		assert_non_null(file);
		fprintf(file, "%s\n", text ?: "0");
		assert_int_equal(fclose(file), 0);
	}
}

static void make_pool(const char *name, int cpus, bool idle)
{
	char folder[64], files[256] = "cpus policy=topology spares nice spin_us";

	snprintf(folder, sizeof(folder), SYSFS "/%s", name);
	make_folder(folder, files);
	for (int cpu = 0; cpu < cpus; cpu++) {
		snprintf(folder, sizeof(folder), SYSFS "/%s/cpu%d", name, cpu);
		snprintf(files, sizeof(files), "online=%d depth=%d %s %s", cpu != 5,
			 idle ? 0 : 100 + cpu,
			 "node busy_ns tasks failed_steals leapfrogs sleeps steals_cpu steals_smt",
			 "steals_cluster steals_llc steals_node steals_remote");
		make_folder(folder, files);
	}
}

static int make_machine(void **state)
{
	char folder[64], files[256];

	(void)state;
	assert_int_equal(unshare(CLONE_NEWNS), 0);
	assert_int_equal(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL), 0);
	assert_int_equal(mount("fake", SYSFS, "tmpfs", 0, NULL), 0);
	make_pool("default", 64, false);
	make_pool("idle", 12, true);
	for (int id = 0; id < 30; id++) {
		snprintf(folder, sizeof(folder), SYSFS "/default/queue%d", id);
		snprintf(files, sizeof(files), "name=q%d%s backlog=%d priority=normal %s %s", id,
			 id ? "." : "\\x1b[2J\\x0a\\xff", 1000 * id,
			 "max_active submitted started waits wait_ns",
			 "running sleeping threads cpu_ns oldest= in_progress=");
		make_folder(folder, files);
	}
	return 0;
}

static void erase_cells(int from, int to)
{
	memset((char *)vt.cells + from, ' ', to - from);
}

/* Moves the cursor by a row, or at a margin the text. */
static void step(bool down)
{
	size_t size = (size_t)(vt.bottom - vt.top) * MAX_COLUMNS;

	if (vt.row != (down ? vt.bottom : vt.top)) {
		vt.row += down ? 1 : -1;
		return;
	}
	memmove(vt.cells[vt.top + !down], vt.cells[vt.top + down], size);
	memset(vt.cells[vt.row], ' ', MAX_COLUMNS);
}

static void obey_letter(char command)
{
	if (command == '=' || command == '>') {
		vt.keypad = command == '=';
	} else if (command == 'M') {
		step(false);
	} else if (command == '7') {
		vt.saved_row = vt.row;
		vt.saved_column = vt.column;
	} else if (command == '8') {
		vt.row = vt.saved_row;
		vt.column = vt.saved_column;
	}
}

static void obey(const char *arguments, char command)
{
	int line = vt.row * MAX_COLUMNS, here = line + vt.column;
	char *rest;
	int first = (int)strtol(arguments, &rest, 10), steps = first ?: 1;
	int second = *rest == ';' ? (int)strtol(rest + 1, NULL, 10) : 1;

	if (command == 'H') {
		vt.row = steps - 1;
		vt.column = second - 1;
	} else if (command == 'r') {
		vt.top = steps - 1;
		vt.bottom = second - 1;
	} else if (command == 'A' || command == 'B') {
		vt.row += command == 'A' ? -steps : steps;
	} else if (command == 'C' || command == 'D') {
		vt.column += command == 'D' ? -steps : steps;
	} else if (command == 'J') {
		erase_cells(here, sizeof(vt.cells));
	} else if (command == 'K') {
		erase_cells(first ? line : here, first ? here + 1 : line + MAX_COLUMNS);
	}
}

static void receive(char byte)
{
	size_t length = strlen(vt.sequence);

	if (length || byte == '\033') {
		assert_true(length < sizeof(vt.sequence) - 1);
		vt.sequence[length] = byte;
		if (length == 1)
			obey_letter(byte);
		if (!length || (length == 1 && strchr("[()", byte)))
			return;
		if (vt.sequence[1] == '[' && byte < '@')
			return;
		if (vt.sequence[1] == '[')
			obey(vt.sequence + 2, byte);
		memset(vt.sequence, 0, sizeof(vt.sequence));
	} else if (byte == '\r') {
		vt.column = 0;
	} else if (byte == '\n') {
		step(true);
	} else if (byte == '\b') {
		vt.column--;
	} else if (byte == '\t') {
		vt.column = (vt.column | 7) + 1;
	} else if ((unsigned char)byte >= ' ') {
		if (vt.column >= vt.columns) {
			vt.column = 0;
			vt.row = MIN(vt.row + 1, MAX_ROWS - 1);
		}
		vt.cells[vt.row][vt.column++] = byte;
	}
	vt.row = MAX(MIN(vt.row, MAX_ROWS - 1), 0);
	vt.column = MAX(MIN(vt.column, MAX_COLUMNS - 1), 0);
}

/* False once the program has gone, or has been silent for too long. */
static bool listen_once(void)
{
	char bytes[4096];
	ssize_t got = 0;

	if (poll(&(struct pollfd){ vt.fd, POLLIN, 0 }, 1, PATIENCE_MS) > 0)
		got = read(vt.fd, bytes, sizeof(bytes));
	for (ssize_t i = 0; i < got; i++)
		receive(bytes[i]);
	return got > 0;
}

/* A run of spaces on the screen counts as one. */
static bool row_has(int row, const char *text)
{
	char squeezed[MAX_COLUMNS + 1] = "";
	size_t length = 0;

	for (int i = 0; i < vt.columns; i++)
		if (vt.cells[row][i] != ' ' || !i || vt.cells[row][i - 1] != ' ')
			squeezed[length++] = vt.cells[row][i];
	return strstr(squeezed, text);
}

static void expect(int row, const char *text)
{
	while (!row_has(row, text)) {
		char found[MAX_COLUMNS + 1];

		if (listen_once())
			continue;
		/* Unlike fail_msg(), this gets both into the report. */
		snprintf(found, sizeof(found), "%.*s", vt.columns, vt.cells[row]);
		assert_string_equal(found, text);
	}
}

static void press(const char *keys)
{
	assert_int_equal(write(vt.fd, keys, strlen(keys)), strlen(keys));
}

static void resize(int rows, int columns)
{
	vt.rows = rows;
	vt.columns = columns;
	vt.top = 0;
	vt.bottom = rows - 1;
	erase_cells(0, sizeof(vt.cells));
	assert_int_equal(ioctl(vt.fd, TIOCSWINSZ, &(struct winsize){ rows, columns, 0, 0 }), 0);
}

/* Returns in a background job. The parent kills that once it has stopped, as a shell would. */
static void go_to_background(void)
{
	pid_t job = fork();
	int status;

	if (!job) {
		setpgid(0, 0);
		signal(SIGTTOU, SIG_DFL);
		return;
	}
	waitpid(job, &status, WUNTRACED);
	kill(job, SIGTERM);
	kill(job, SIGCONT);
	waitpid(job, &status, WUNTRACED);
	if (WIFSTOPPED(status))
		kill(job, SIGKILL);
	_exit(status != W_EXITCODE(0, SIGTERM));
}

/* The delay is so long that whatever is drawn after the first frame answers the test. */
static void start(const char *type, bool background)
{
	int terminal;

	memset(&vt, 0, sizeof(vt));
	assert_int_equal(openpty(&vt.fd, &terminal, NULL, NULL, NULL), 0);
	assert_int_equal(tcgetattr(vt.fd, &vt.modes), 0);
	resize(24, 80);
	vt.child = fork();
	assert_true(vt.child >= 0);
	if (!vt.child) {
		close(vt.fd);
		login_tty(terminal);
		setenv("TERM", type, 1);
		signal(SIGINT, SIG_DFL);
		if (background)
			go_to_background();
		execlp("kws", "kws", "top", "--delay=400", NULL);
		_exit(127);
	}
	close(terminal);
}

/* Returns the wait status, having checked that the terminal is as it was. */
static int finish(void)
{
	struct termios modes;
	int status;

	while (listen_once())
		;
	assert_int_equal(tcgetattr(vt.fd, &modes), 0);
	close(vt.fd);
	assert_int_equal(waitpid(vt.child, &status, 0), vt.child);
	assert_int_equal(modes.c_lflag, vt.modes.c_lflag);
	assert_int_equal(modes.c_iflag, vt.modes.c_iflag);
	assert_int_equal(modes.c_oflag, vt.modes.c_oflag);
	assert_false(vt.keypad);
	return status;
}

static void every_cpu_fits_and_keys_work(void **state)
{
	(void)state;
	start("vt100", false);
	expect(2, "default all 0% 8416 0");
	expect(3, " 0: 0% 100 1: 0% 101 2: 0% 102 3: 0% 103 4: 0% 104 5: off 105");
	expect(13, " 63: 0% 163");
	expect(14, "idle all 0% 0");
	expect(15, "BACKLOG WAIT QUEUE");
	expect(16, "default 0 normal - 0 0 0 - q0\\x1b[2J\\n\\xff");
	expect(23, ">workers queues 1-7/30 every 400 s");
	assert_true(vt.keypad);

	press("c" DOWN DOWN);
	expect(2, "default 1 0% 101 0 0 0 0 0 0 0");
	expect(23, ">workers 3-16/78 queues 1-6/30");
	press("s\tjj");
	expect(2, "default 62 0% 162");
	expect(17, " 27k - q27.");
	press("h");
	expect(0, "q quit");
	press("q- ");
	expect(23, "PAUSED");
	press(" ");
	expect(23, "every 200 s, sorted");
	press("q");
	assert_int_equal(finish(), 0);
}

static void it_follows_the_window_and_sigterm(void **state)
{
	(void)state;
	start("vt100", false);
	expect(23, "q quit");
	resize(2, 20);
	expect(0, "default all 0%");
	expect(1, "default 0 normal");
	resize(1, 1);
	expect(0, "d");
	resize(MAX_ROWS, 130);
	expect(9, " 60: 0% 160 61:");
	expect(12, " 10: 0% 0 11: 0% 0");
	expect(79, "q quit");
	kill(vt.child, SIGTERM);
	assert_int_equal(finish(), W_EXITCODE(0, SIGTERM));
}

static void in_the_background_it_can_be_ended(void **state)
{
	(void)state;
	start("vt100", true);
	assert_int_equal(finish(), 0);
}

static void an_unknown_terminal_is_refused(void **state)
{
	(void)state;
	start("nonesuch", false);
	expect(0, "kws: cannot draw on a terminal of type 'nonesuch'");
	assert_int_equal(finish(), W_EXITCODE(1, 0));
}

static void set_file(const char *path, const char *text)
{
	FILE *file = fopen(path, "we");

	assert_non_null(file);
	fputs(text, file);
	assert_int_equal(fclose(file), 0);
}

static void a_stall_is_explained_however_many_queues_there_are(void **state)
{
	(void)state;
	set_file(SYSFS "/default/queue29/oldest", "max_active 2500 late [m]\n");
	set_file(SYSFS "/default/queue29/in_progress",
		 "sleeping 7 slow [m]\nsleeping 9 slow [m]\n");
	start("vt100", false);
	expect(19, "THREADS CPU OLDEST WHY QUEUE");
	expect(20, "default 29 0 0 0 0% 2.5s max_active q29.");
	expect(21, " late [m] waits: the queue is at its limit of jobs in progress");
	expect(22, " slow [m] is sleeping in thread 7 and others");
	press("\t\t");
	expect(23, ">jobs");
	press("q");
	set_file(SYSFS "/default/queue29/oldest", "");
	assert_int_equal(finish(), 0);
}

/* This spoils the machine, so it comes last. */
static void a_failure_is_told_after_the_screen_is_restored(void **state)
{
	(void)state;
	start("vt100", false);
	expect(23, "q quit");
	assert_int_equal(unlink(SYSFS "/default/cpu7/depth"), 0);
	press("----------------");
	assert_int_equal(finish(), W_EXITCODE(1, 0));
	expect(22, "kws: " SYSFS "/default/cpu7/depth: No such file");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_cpu_fits_and_keys_work),
		cmocka_unit_test(it_follows_the_window_and_sigterm),
		cmocka_unit_test(in_the_background_it_can_be_ended),
		cmocka_unit_test(an_unknown_terminal_is_refused),
		cmocka_unit_test(a_stall_is_explained_however_many_queues_there_are),
		cmocka_unit_test(a_failure_is_told_after_the_screen_is_restored),
	};

	return cmocka_run_group_tests(tests, make_machine, NULL);
}
