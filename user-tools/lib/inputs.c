// SPDX-License-Identifier: MIT
/*
 * kws_run_inputs() works in rounds. A round is one batch, with an entry for each open
 * file. A long file gives each round one slice, so that the caller hears of progress
 * and the files behind it are not held up.
 *
 * Rounds are run, not submitted: another thread that waits for any batch on the same
 * descriptor would collect a submitted one.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "run.h"

#define MAX_FILES 256U
#define SLICE ((uint64_t)32 << 20)
/* A round with this much for each worker keeps them all busy until near its end. */
#define SLICES_PER_WORKER 4

struct source {
	struct kws_input *input;
	int fd;
	uint32_t stream;		/* that its slices so far have gone into, or 0 */
	uint64_t start;
	uint64_t size;			/* a guess at the bytes from @start; 0 not to slice */
	bool in_place;
};

struct round {
	struct kws_run *run;
	rlim_t fd_mark;			/* a descriptor from here up is the last to be opened */
	bool crowded;			/* a whole chunk found no memory, and is to be retried */
	size_t capacity;
	size_t count;
	struct source *sources;		/* in the order of their inputs */
	struct kws_entry *entries;	/* one for each source that is read in place */
};

static void finish(struct source *source, int status)
{
	struct kws_input *input = source->input;

	if (!input->path && !status && source->in_place &&
	    lseek(source->fd, (off_t)(source->start + input->in_len), SEEK_SET) < 0)
		status = -errno;
	if (input->path && input->opened)
		close(source->fd);
	if (status)
		input->in_len = 0;
	input->status = status;
	source->input = NULL;
}

static int open_path(const char *path)
{
	int fd;

	do {
		fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	} while (fd < 0 && errno == EINTR);
	return fd < 0 ? -errno : fd;
}

/* Decides how an open input is to be read. @file may be zeros. Returns 0, or its status. */
static int examine(const struct kws_run *run, struct source *source, struct stat file)
{
	const struct kws_input *input = source->input;
	off_t position = input->path ? 0 : lseek(source->fd, 0, SEEK_CUR);

	if (position < 0 && errno == EBADF)
		return -EBADF;
	if (input->flags & ~KWS_INPUT_LENGTH || input->reserved)
		return -EOPNOTSUPP;
	if (!S_ISREG(file.st_mode) && fstat(source->fd, &file))
		return -errno;
	if (S_ISDIR(file.st_mode))
		return -EISDIR;
	if (input->offset > (uint64_t)(INT64_MAX - MAX(position, 0)))
		return -EOVERFLOW;
	source->in_place = S_ISREG(file.st_mode) && position >= 0;
	if (!source->in_place)
		return 0;
	source->start = position + input->offset;
	if ((uint64_t)file.st_size > source->start)
		source->size = MIN(file.st_size - source->start, kws_input_left(input));
	if (source->size > SLICE && __kws_max_input(run, input->op))
		source->size = 0;
	return 0;
}

static uint64_t expected_bytes(const struct source *source)
{
	return source->size - MIN(source->size, source->input->in_len);
}

/* One writer may feed several pipes in turn, and two inputs may share a position. */
static bool closes_round(const struct round *round, const struct source *source)
{
	return !source->in_place || !source->input->path || (rlim_t)source->fd >= round->fd_mark;
}

/* Opens inputs until the round is full. */
static void fill(struct round *round)
{
	struct kws_run *run = round->run;
	uint64_t bytes = 0;

	for (size_t i = 0; i < round->count; i++) {
		if (closes_round(round, &round->sources[i]))
			return;
		bytes += MIN(expected_bytes(&round->sources[i]), SLICE);
	}
	for (size_t i = round->count; i < round->capacity && run->opened < run->count; i++) {
		struct kws_input *input = &run->inputs[run->opened];
		struct source *source = &round->sources[round->count];
		struct stat file = {};
		int fd, status;

		if (bytes >= SLICE * SLICES_PER_WORKER * MAX(run->info.workers, 1U))
			return;
		/* Opening a FIFO waits for its writer, who may be waiting for earlier results. */
		if (input->path && !stat(input->path, &file) && S_ISFIFO(file.st_mode) &&
		    round->count)
			return;
		fd = input->path ? open_path(input->path) : input->fd;
		if (input->path && (fd == -EMFILE || fd == -ENFILE) && round->count)
			return;
		*source = (struct source){ .input = input, .fd = fd };
		input->opened = !input->path || fd >= 0;
		run->opened++;
		status = input->opened ? examine(run, source, file) : fd;
		if (status) {
			finish(source, status);
			continue;
		}
		input->status = KWS_UNFINISHED;
		round->count++;
		bytes += MIN(source->size, SLICE);
		if (closes_round(round, source))
			return;
	}
}

static struct kws_entry next_slice(const struct source *source)
{
	struct kws_entry entry = __kws_entry_for(source->input, source->stream);
	uint64_t start = source->start + source->input->in_len;
	uint64_t len = kws_input_left(source->input);

	if (expected_bytes(source) > SLICE) {
		entry.flags = KWS_ENTRY_MORE;
		len = SLICE;
	}
	entry.src = kws_file(source->fd, start, len > INT64_MAX - start ? KWS_TO_EOF : len);
	return entry;
}

static void take_result(struct round *round, struct source *source, const struct kws_entry *entry)
{
	struct kws_run *run = round->run;
	bool first = !source->stream;
	bool no_stream_for_it = first && entry->flags && entry->status == -EAGAIN;

	source->stream = entry->stream;
	source->input->in_len += entry->in_len;
	source->input->out_len = entry->out_len;
	run->progress.bytes += entry->in_len;

	if (first && entry->status == -ESPIPE) {
		source->in_place = false;
	} else if (entry->status == -EAGAIN && __kws_max_input(run, entry->op)) {
		round->crowded = true;
	} else if (no_stream_for_it || (entry->flags && !entry->status)) {
		/* Without a stream, or if the file has shrunk, take the rest at once. */
		if (entry->in_len < SLICE)
			source->size = 0;
	} else {
		/* Only a call that failed as a whole leaves a stream here. */
		if (source->stream)
			kws_cancel_id(run->dev, source->stream);
		finish(source, entry->status);
	}
}

/* Returns false if a source has a stream open afterwards. */
static bool run_in_place(struct round *round)
{
	struct kws_entry *entry = round->entries;
	bool streams = false;

	for (size_t i = 0; i < round->count; i++)
		if (round->sources[i].in_place)
			*entry++ = next_slice(&round->sources[i]);
	if (entry != round->entries)
		__kws_run_entries(round->run, round->entries, entry - round->entries);

	entry = round->entries;
	for (size_t i = 0; i < round->count; i++) {
		if (round->sources[i].in_place)
			take_result(round, &round->sources[i], entry++);
		streams |= round->sources[i].stream != 0;
	}
	return !streams;
}

static void run_round(struct round *round)
{
	/* Beside streams of its own, a new one could wait for a handle for ever. */
	bool may_stream = run_in_place(round);
	struct kws_run *run = round->run;
	size_t kept = 0;

	for (size_t i = 0; i < round->count; i++) {
		struct source *source = &round->sources[i];

		/* A pipe can take any time, so first let the caller have what came before. */
		if (source->input && !source->in_place && may_stream && __kws_report(run, 0))
			finish(source, __kws_stream(run, source->input, source->fd));
		if (source->input)
			round->sources[kept++] = *source;
	}
	round->count = kept;
}

static void abandon(struct round *round)
{
	for (size_t i = 0; i < round->count; i++) {
		if (round->sources[i].stream)
			kws_cancel_id(round->run->dev, round->sources[i].stream);
		finish(&round->sources[i], -ECANCELED);
	}
}

static int run_rounds(struct kws_run *run)
{
	struct round round = { .run = run };
	unsigned int tries = 0;
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return -errno;
	round.fd_mark = limit.rlim_cur - limit.rlim_cur / 4;
	round.capacity = MIN(run->count, MIN(MAX_FILES, run->info.max_batch_entries));
	round.sources = calloc(round.capacity, sizeof(*round.sources));
	round.entries = calloc(round.capacity, sizeof(*round.entries));
	if (!round.sources || !round.entries)
		run->error = -ENOMEM;

	while (!run->error && run->progress.done < run->count) {
		fill(&round);
		round.crowded = false;
		run_round(&round);
		if (round.crowded)
			__kws_back_off(run, &tries);
		else
			__kws_report(run, 0);
	}
	abandon(&round);
	free(round.entries);
	free(round.sources);
	return run->error;
}

ssize_t kws_run_inputs(int dev, struct kws_input *inputs, size_t count,
		       int (*progress)(const struct kws_progress *progress, void *context),
		       void *context)
{
	struct kws_run run = {
		.dev = dev, .inputs = inputs, .count = count, .tell = progress, .context = context,
	};
	int err = kws_get_info(dev, &run.info);

	for (size_t i = 0; i < count; i++) {
		inputs[i].status = -ECANCELED;
		inputs[i].in_len = 0;
		inputs[i].out_len = 0;
		inputs[i].opened = 0;
	}
	if (!err && count)
		err = run_rounds(&run);
	return err ? err : (ssize_t)run.failed;
}

int kws_digest_fd(int dev, uint32_t op, const void *params, size_t params_len, int fd,
		  void *out, size_t out_size)
{
	struct kws_input input = {
		.fd = fd,
		.op = op,
		.params = params,
		.params_len = params_len,
		.out = out,
		.out_size = MIN(out_size, INT_MAX),
	};
	ssize_t failed = kws_run_inputs(dev, &input, 1, NULL, NULL);

	return failed < 0 ? (int)failed : input.status ?: (int)input.out_len;
}
