// SPDX-License-Identifier: MIT
/* Making batches on behalf of kws_run_inputs(): progress, and waiting for room. */
#include <errno.h>
#include <poll.h>
#include <sys/param.h>

#include "run.h"

/* Sleeps double from 1 ms up to 2 to the power of this. */
#define LONGEST_SLEEP_ORDER 6U

bool __kws_report(struct kws_run *run, uint32_t flags)
{
	struct kws_progress *progress = &run->progress;

	while (progress->done < run->opened && run->inputs[progress->done].status != KWS_UNFINISHED)
		run->failed += run->inputs[progress->done++].status != 0;
	progress->flags = flags;
	if (!run->error && run->tell && run->tell(progress, run->context))
		run->error = -ECANCELED;
	return !run->error;
}

/* Polling for POLLOUT would not do: it tells of room for a batch, but not for a stream too. */
bool __kws_back_off(struct kws_run *run, unsigned int *tries)
{
	if (!__kws_report(run, KWS_PROGRESS_WAITING))
		return false;
	poll(NULL, 0, 1 << *tries);
	*tries = MIN(*tries + 1, LONGEST_SLEEP_ORDER);
	return true;
}

/*
 * Open streams cannot take all of a user's handles and so block this for ever:
 * each was made by a batch, which held another.
 */
bool __kws_run_entries(struct kws_run *run, struct kws_entry *entries, size_t count)
{
	unsigned int tries = 0;
	int ret;

	do {
		ret = kws_run_batch(run->dev, entries, count, NULL);
	} while (ret == -EAGAIN && __kws_back_off(run, &tries));
	if (ret < 0 && !run->error)
		run->error = ret;
	return !run->error;
}

struct kws_entry __kws_entry_for(const struct kws_input *input, uint32_t stream)
{
	struct kws_entry entry = {
		.op = input->op,
		.dst = kws_memory(input->out, input->out_size),
		.stream = stream,
	};

	if (!stream && input->params_len) {
		entry.params = (uintptr_t)input->params;
		/* The kernel refuses far less than this. */
		entry.params_len = MIN(input->params_len, UINT32_MAX);
	}
	return entry;
}

uint64_t __kws_max_input(const struct kws_run *run, uint32_t op)
{
	struct kws_op_info info;

	return !kws_next_op(run->dev, op - 1, &info) && info.id == op ? info.max_input : 0;
}
