// SPDX-License-Identifier: MIT
/*
 * kws top on a terminal: panes of workers, of queues and of their jobs, and a status line.
 *
 * Packages: ncursesw
 */
#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>
#include <termios.h>
#include <unistd.h>
#include <wchar.h>

#include "top.h"

/* The first frame comes early, so that the screen is not blank for a whole delay. */
#define FIRST_DELAY_NS	(NS_PER_SECOND / 4)
#define MIN_DELAY_NS	(NS_PER_SECOND / 100)
#define MAX_DELAY_NS	(NS_PER_SECOND * 3600)
#define CONTROL(letter)	((letter) & 0x1f)

static const char *const key_help[] = {
	"q              quit",
	"Up Down, k j   scroll by a line",
	"PgUp PgDn      scroll by a page; Home and End go all the way",
	"Left Right     scroll sideways",
	"Tab            scroll the next table",
	"c              several workers to a line, or one with its steals",
	"s              the busiest first, or in order",
	"+ -            double or halve the delay",
	"Space          pause, or go on",
	"Ctrl-L         draw the screen again",
	"",
	"BUSY           the share of the time in which the CPU had a worker running",
	"DEPTH          jobs and tasks that wait in its inboxes and deques",
	"TASKS/s        jobs, tasks and frames run",
	"CPU ... REMOTE steals, by what the thief shares with its victim",
	"LIMIT          the most jobs that the queue may have in progress",
	"BACKLOG        its jobs that are due and have not started",
	"WAIT           how long those that started had waited, on average",
	"RUN, SLEEP     its jobs in progress that are running, and that are not",
	"THREADS, CPU   the threads that work for it, and their share of one CPU",
	"OLDEST, WHY    how long the first of its backlog has waited, and for what",
};

enum { WORKERS, QUEUES, JOBS, NR_PANES };

struct pane {
	int first;		/* the first row shown, not counting headings */
	int shown;
	int rows;
};

struct view {
	struct top_options options;
	struct pane panes[NR_PANES];
	int focus;
	int shift;		/* columns that are off the left edge */
	bool compact;
	bool chosen;		/* the user set compact; until then it depends on the room */
	bool paused;
	bool helping;
	bool quit;
};

static atomic_int caught;

/* Draws what fits of @text after @skip columns. Bytes that the locale cannot show become \xHH. */
static void draw_text(int row, int skip, const char *text, attr_t look)
{
	bool utf8 = !strcmp(nl_langinfo(CODESET), "UTF-8");
	int column = -skip;

	mvhline(row, 0, ' ' | look, COLS);
	attrset(look);
	while (*text && column < COLS) {
		int length = 1, width = 1;
		char escape[8];
		wchar_t code;

		if ((unsigned char)*text >= 0x80) {
			length = utf8 ? mbtowc(&code, text, MB_CUR_MAX) : -1;
			width = length > 0 ? wcwidth(code) : -1;
		}
		if (width <= 0) {
			length = 1;
			width = snprintf(escape, sizeof(escape), "\\x%02x", (unsigned char)*text);
			if (column >= 0)
				mvaddnstr(row, column, escape, MIN(width, COLS - column));
		} else if (column >= 0 && column + width <= COLS) {
			mvaddnstr(row, column, text, length);
		}
		column += width;
		text += length;
	}
	attrset(A_NORMAL);
}

/* In a low pane the headings give way, the first one first, to leave a row. */
static void draw_pane(struct view *view, int which, const struct lines *lines, int top, int height)
{
	int all = (int)lines->headings, headings = MIN(all, MAX(height - 1, 0));
	struct pane *pane = &view->panes[which];

	pane->rows = (int)lines->count - all;
	if (!pane->rows)
		headings = MIN(all, height);
	pane->shown = MIN(height - headings, pane->rows);
	pane->first = MAX(MIN(pane->first, pane->rows - pane->shown), 0);
	for (int i = -headings; i < pane->shown; i++) {
		const struct line *line = &lines->line[all + i + (i < 0 ? 0 : pane->first)];
		attr_t strong = i < 0 ? A_REVERSE : A_BOLD;

		draw_text(top + headings + i, view->shift, line->text, line->strong ? strong : 0);
	}
}

static char *describe_pane(const struct view *view, int which, const char *name)
{
	const struct pane *pane = &view->panes[which];
	const char *mark = view->focus == which ? ">" : " ";

	if (pane->shown == pane->rows)
		return format_text("%s%s", mark, name);
	return format_text("%s%s %d-%d/%d", mark, name, pane->first + !!pane->shown,
			   pane->first + pane->shown, pane->rows);
}

static void draw_status(const struct view *view)
{
	char *workers = describe_pane(view, WORKERS, "workers");
	char *queues = describe_pane(view, QUEUES, "queues");
	char *jobs = describe_pane(view, JOBS, "jobs");
	char *pace = format_text("every %.3g s", (double)view->options.delay_ns / NS_PER_SECOND);
	char *text = format_text("q quit  h help  c %s %s %s%s%s  %s%s",
				 view->compact ? "detail " : "compact", workers, queues,
				 view->panes[JOBS].rows ? " " : "",
				 view->panes[JOBS].rows ? jobs : "",
				 view->paused ? "PAUSED" : pace,
				 view->options.busiest ? ", sorted" : "");

	draw_text(LINES - 1, 0, text, A_REVERSE);
	free(text);
	free(pace);
	free(jobs);
	free(queues);
	free(workers);
}

static int widest(const struct lines *lines)
{
	size_t width = 0;

	for (size_t i = 0; i < lines->count; i++) {
		size_t length = 0;

		/* At worst, a byte is drawn as \xHH. */
		for (const char *at = lines->line[i].text; *at; at++)
			length += (unsigned char)*at < 0x80 ? 1 : 4;
		width = MAX(width, length);
	}
	return (int)width;
}

static void draw_tables(struct view *view, struct frame *frame)
{
	int room = LINES > 2 ? LINES - 1 : LINES, upper, middle, lower, reserved, width;
	struct lines workers, queues, jobs;

	frame_sort(frame, view->options.busiest);
	workers = worker_lines(frame, COLS);
	queues = queue_lines(frame, COLS);
	jobs = job_lines(frame, COLS);
	/* The jobs can have a third of the room, if there are any. */
	lower = jobs.count > jobs.headings ? MIN((int)jobs.count, room / 3) : 0;
	room -= lower;
	/* However many workers there are, the queues can have a third of the rest. */
	reserved = MIN((int)queues.count, MAX(room / 3, room > 1));
	if (!view->chosen)
		view->compact = (int)workers.count > room - reserved &&
				frame->nr_workers > 3 * frame->pools.count;
	if (view->compact) {
		lines_free(&workers);
		workers = compact_lines(frame, COLS, room - reserved);
	}
	width = MAX(MAX(widest(&workers), widest(&queues)), lower ? widest(&jobs) : 0);
	view->shift = MAX(MIN(view->shift, width - COLS), 0);

	upper = MIN((int)workers.count, room - reserved);
	draw_pane(view, WORKERS, &workers, 0, upper);
	if (upper + (int)queues.count < room)
		upper++;
	middle = MIN((int)queues.count + 1, room - upper);
	draw_pane(view, QUEUES, &queues, upper, middle);
	room += lower;
	draw_pane(view, JOBS, &jobs, upper + middle, lower ? room - upper - middle : 0);
	if (view->focus == JOBS && !lower)
		view->focus = WORKERS;
	if (room < LINES)
		draw_status(view);
	lines_free(&jobs);
	lines_free(&queues);
	lines_free(&workers);
}

static void draw_help(void)
{
	for (int i = 0; i < (int)ARRAY_SIZE(key_help) && i < LINES - 1; i++)
		draw_text(i, 0, key_help[i], A_NORMAL);
	draw_text(LINES - 1, 0, "Press a key to go back.", A_REVERSE);
}

/* Drawing brings a position that is out of range back in. */
static void scroll_by_key(struct view *view, int key)
{
	struct pane *pane = &view->panes[view->focus];

	if (key == KEY_UP || key == 'k')
		pane->first--;
	else if (key == KEY_DOWN || key == 'j')
		pane->first++;
	else if (key == KEY_PPAGE)
		pane->first -= pane->shown;
	else if (key == KEY_NPAGE)
		pane->first += pane->shown;
	else if (key == KEY_HOME)
		pane->first = 0;
	else if (key == KEY_END)
		pane->first = pane->rows;
	else if (key == KEY_LEFT)
		view->shift -= 8;
	else if (key == KEY_RIGHT)
		view->shift += 8;
}

static void take_key(struct view *view, int key)
{
	if (view->helping && key != KEY_RESIZE) {
		view->helping = false;
		return;
	}
	switch (key) {
	case 'q':
		view->quit = true;
		break;
	case 'h':
	case '?':
		view->helping = true;
		break;
	case '\t':
		view->focus = (view->focus + 1) % NR_PANES;
		break;
	case 'c':
		view->compact = !view->compact;
		view->chosen = true;
		view->panes[WORKERS].first = 0;
		break;
	case 's':
		view->options.busiest = !view->options.busiest;
		break;
	case '+':
		if (view->options.delay_ns < MAX_DELAY_NS)
			view->options.delay_ns *= 2;
		break;
	case '-':
		view->options.delay_ns = MAX(view->options.delay_ns / 2, MIN_DELAY_NS);
		break;
	case ' ':
		view->paused = !view->paused;
		break;
	case CONTROL('L'):
		clearok(curscr, true);
		break;
	default:
		scroll_by_key(view, key);
	}
}

static void draw(struct view *view, struct frame *frame)
{
	erase();
	if (view->helping)
		draw_help();
	else
		draw_tables(view, frame);
	refresh();
}

/* Returns a key, or ERR at a signal or at @due_ns. Only here are signals let in, by @mask. */
static int await_key(struct view *view, uint64_t due_ns, const sigset_t *mask)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	struct timespec left = to_timespec(due_ns - MIN(due_ns, now_ns));
	int key = getch();

	if (key != ERR)
		return key;
	ppoll(&input, 1, view->paused ? NULL : &left, mask);
	/* With SIGHUP ignored, nothing else says that the terminal has gone. */
	view->quit = input.revents & (POLLHUP | POLLERR);
	return getch();
}

static bool watch(struct frame *frame, const struct top_options *options, const sigset_t *mask)
{
	uint64_t due_ns = frame->read_ns + MIN(options->delay_ns, FIRST_DELAY_NS), shown = 0;
	struct view view = { .options = *options };

	while (!view.quit && !caught) {
		int key = await_key(&view, due_ns, mask);

		/* A pause before the first frame would leave the screen blank. */
		if (key != ERR && (shown || key != ' '))
			take_key(&view, key);
		if (shown)
			due_ns = frame->read_ns + view.options.delay_ns;
		if (!view.paused && clock_ns(CLOCK_MONOTONIC) >= due_ns) {
			/* The last frame has had its time on the screen. */
			if (options->count && shown == options->count)
				break;
			if (!frame_advance(frame))
				return false;
			due_ns = frame->read_ns + view.options.delay_ns;
			shown++;
		}
		if (shown)
			draw(&view, frame);
	}
	return true;
}

static void on_fatal_signal(int number)
{
	caught = number;
}

/* Curses sees to SIGTSTP and SIGWINCH, and leaves alone the signals that have a handler. */
static void catch_signals(sigset_t *mask)
{
	struct sigaction action = { .sa_handler = on_fatal_signal, .sa_flags = SA_RESETHAND };
	sigset_t blocked = fatal_signals();

	sigaddset(&blocked, SIGWINCH);
	sigprocmask(SIG_BLOCK, &blocked, mask);
	catch_fatal_signals(&action);
}

static void restore_terminal(void)
{
	if (!isendwin())
		endwin();
}

int top_screen(struct frame *frame, const struct top_options *options)
{
	bool usable, good = false;
	sigset_t mask;

	setlocale(LC_CTYPE, "");
	/* In the background this stops us, while a signal can still end us. */
	tcdrain(STDOUT_FILENO);
	catch_signals(&mask);
	usable = newterm(NULL, stdout, stdin);
	if (usable) {
		atexit(restore_terminal);
		usable = tigetstr("cup");
		if (usable) {
			cbreak();
			noecho();
			nodelay(stdscr, true);
			keypad(stdscr, true);
			set_escdelay(100);
			curs_set(0);
			good = watch(frame, options, &mask);
		}
		restore_terminal();
	}
	if (!usable)
		report("cannot draw on a terminal of type '%s': set TERM, or use --batch",
		       getenv("TERM") ?: "");
	sigprocmask(SIG_SETMASK, &mask, NULL);
	if (caught)
		raise(caught);
	return good ? EXIT_SUCCESS : EXIT_FAILURE;
}
