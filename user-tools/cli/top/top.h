/* SPDX-License-Identifier: MIT */
/* kws top: two snapshots make a frame of rates, which becomes lines of text. */
#ifndef KWS_CLI_TOP_H
#define KWS_CLI_TOP_H

#include "../common/pools.h"

/* rates.c. Rates are for one second. */

struct worker_rates {
	const struct pool *pool;
	const struct worker *worker;	/* NULL for the whole pool */
	double busy;			/* from 0 to 1 */
	uint64_t depth;
	double tasks;
	double steals[NR_TIERS];
};

struct queue_rates {
	const struct pool *pool;
	const struct queue *queue;
	double submitted;
	double started;
	double wait_ns;			/* the mean; negative if no run was timed */
	double cpus;			/* how many it kept busy */
};

struct frame {
	struct pools pools;
	uint64_t read_ns;
	struct worker_rates *workers;	/* each pool as a whole, and then its workers */
	size_t nr_workers;
	struct queue_rates *queues;
	size_t nr_queues;
};

/* Moves @frame, which starts as zeros, on to now. If that fails, pools.failure says why. */
bool frame_advance(struct frame *frame);
/* Orders the queues, and each pool's workers: by number, or the busiest first. */
void frame_sort(struct frame *frame, bool busiest);
void frame_free(struct frame *frame);

/* lines.c. A line is printable UTF-8, and ASCII up to a queue's name. */

struct line {
	char *text;
	bool strong;
};

/* A table. Its headings come first among its lines. */
struct lines {
	struct line *line;
	size_t count;
	size_t headings;
};

/* The tables are laid out for a terminal @width wide, or with 0 for no terminal. */
struct lines worker_lines(const struct frame *frame, int width);
/* Several workers to a line. If that takes more than @height, an idle pool has only its sum. */
struct lines compact_lines(const struct frame *frame, int width, int height);
struct lines queue_lines(const struct frame *frame, int width);
/* Only the queues that have something in progress or waiting, or have used CPU time. */
struct lines job_lines(const struct frame *frame, int width);
void lines_free(struct lines *lines);

/* screen.c */

struct top_options {
	uint64_t delay_ns;
	uint64_t count;			/* of frames, or 0 for no end */
	bool batch;
	bool busiest;
};

/* Shows the frames that follow @frame. Returns an exit status, or raises a fatal signal. */
int top_screen(struct frame *frame, const struct top_options *options);

#endif
