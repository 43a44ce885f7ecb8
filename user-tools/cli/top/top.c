// SPDX-License-Identifier: MIT
/* kws top: the command line, and plain output. */
#include <unistd.h>

#include "top.h"

static const char help[] =
	"usage: kws top [-bs] [-d SECONDS] [-n COUNT]\n"
	"\n"
	"Watch the workers and queues. Press h for the keys, and q to quit.\n"
	"\n"
	"  -d, --delay SECONDS  the time between updates; 1 by default\n"
	"  -n, --count COUNT    stop after so many updates\n"
	"  -s, --sort           put the busiest workers and queues first\n"
	"  -b, --batch          print each update as plain text, with numbers in full;\n"
	"                       implied unless input and output are a terminal\n"
	"\n"
	"  BUSY     the share of the time in which the CPU had a worker running\n"
	"  DEPTH    jobs and tasks that wait in its inboxes and deques\n"
	"  LIMIT    the most jobs that the queue may have in progress\n"
	"  BACKLOG  its jobs that are due and have not started\n"
	"  WAIT     how long those that started had waited, on average\n"
	"  RUN      its jobs in progress that are running; SLEEP, those that are not\n"
	"  OLDEST   how long the first of its backlog has waited, and WHY\n"
	"\n"
	"Examples:\n"
	"  kws top -d 0.5\n"
	"  kws top -b -n 10 >load.txt";

static int take_option(int option, void *context)
{
	struct top_options *options = context;

	if (option == 'd' && !parse_seconds(optarg, &options->delay_ns))
		return usage_error("top", "delay '%s' is not " SECONDS_RANGE, optarg);
	if (option == 'n' && (!parse_u64(optarg, &options->count) || !options->count))
		return usage_error("top", "count '%s' is not a positive number", optarg);
	options->batch |= option == 'b';
	options->busiest |= option == 's';
	return CARRY_ON;
}

static void print_lines(struct lines lines)
{
	for (size_t i = 0; i < lines.count; i++)
		puts(lines.line[i].text);
	putchar('\n');
	lines_free(&lines);
}

static int top_batch(struct frame *frame, const struct top_options *options)
{
	for (uint64_t shown = 0; !options->count || shown < options->count; shown++) {
		struct timespec due = to_timespec(frame->read_ns + options->delay_ns);

		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
		if (!frame_advance(frame))
			return EXIT_FAILURE;
		frame_sort(frame, options->busiest);
		print_lines(worker_lines(frame, 0));
		print_lines(queue_lines(frame, 0));
		print_lines(job_lines(frame, 0));
		if (!flush_output())
			return EXIT_FAILURE;
	}
	return EXIT_SUCCESS;
}

int cmd_top(int argc, char **argv)
{
	static const struct option names[] = {
		{ "batch", no_argument, NULL, 'b' },
		{ "count", required_argument, NULL, 'n' },
		{ "delay", required_argument, NULL, 'd' },
		{ "sort", no_argument, NULL, 's' },
		{}
	};
	static const struct syntax syntax = { help, "bd:n:s", names, take_option };
	struct top_options options = { .delay_ns = NS_PER_SECOND };
	struct frame frame = {};
	int status = read_only_options(argc, argv, &syntax, &options);

	if (status != CARRY_ON)
		return status;

	if (!frame_advance(&frame))
		status = EXIT_FAILURE;
	else if (options.batch || !output_is_terminal() || !isatty(STDIN_FILENO))
		status = top_batch(&frame, &options);
	else
		status = top_screen(&frame, &options);
	if (frame.pools.failure)
		report("%s", frame.pools.failure);
	frame_free(&frame);
	return status;
}
