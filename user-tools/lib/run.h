/* SPDX-License-Identifier: MIT */
/* The state of one call of kws_run_inputs(). Only the calling thread sees it. */
#ifndef LIBKWS_RUN_H
#define LIBKWS_RUN_H

#include <stdbool.h>

#include "libkws.h"

_Static_assert(sizeof(off_t) == 8, "build with -D_FILE_OFFSET_BITS=64");

/* The status of an input that has no result yet. */
#define KWS_UNFINISHED 1

struct kws_run {
	int dev;
	struct kws_info info;
	struct kws_input *inputs;
	size_t count;
	size_t opened;			/* the inputs before this one have been started */
	struct kws_progress progress;
	size_t failed;			/* among those that are done */
	int (*tell)(const struct kws_progress *progress, void *context);
	void *context;
	int error;			/* what ends the call early, or 0 */
};

/* run.c. Those that return a bool give false once &kws_run.error is set. */

/* Tells the caller how far the run has come. */
bool __kws_report(struct kws_run *run, uint32_t flags);
/* Tells the caller, and sleeps for longer each time. *@tries starts at 0. */
bool __kws_back_off(struct kws_run *run, unsigned int *tries);
/* kws_run_batch(), once there is room. */
bool __kws_run_entries(struct kws_run *run, struct kws_entry *entries, size_t count);
/* An entry that begins @input, or continues it as @stream. It lacks a source. */
struct kws_entry __kws_entry_for(const struct kws_input *input, uint32_t stream);
/* The longest input of an operation that has no streams; else 0. */
uint64_t __kws_max_input(const struct kws_run *run, uint32_t op);

/* stream.c */

/* Passes @input through a buffer, from the position of @fd. Returns its status. */
int __kws_stream(struct kws_run *run, struct kws_input *input, int fd);

/* How many more bytes @input may take. */
static inline uint64_t kws_input_left(const struct kws_input *input)
{
	return input->flags & KWS_INPUT_LENGTH ? input->length - input->in_len : KWS_TO_EOF;
}

#endif
