// SPDX-License-Identifier: MIT
/* Reading a codec's input with a look ahead, and telling of what is wrong with it. */
#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "compress.h"

/* The least that is asked of read(), so that small fields do not cost a call each. */
#define READ_AHEAD (128 * KIB)
#define BUFFER_SIZE (STREAM_MAX_PEEK + READ_AHEAD)

/* How long a silent pipe may hold back the output of what it has delivered. */
#define PATIENCE_MS 200

static void PRINTF_LIKE(2, 0) fail_list(struct stream *stream, const char *format, va_list list)
{
	char message[256];

	if (stream->failed)
		return;
	stream->failed = true;
	vsnprintf(message, sizeof(message), format, list);
	report("%s: %s", stream->name, message);
}

bool stream_fail(struct stream *stream, const char *format, ...)
{
	va_list list;

	va_start(list, format);
	fail_list(stream, format, list);
	va_end(list);
	return false;
}

bool stream_refuse(struct stream *stream, const char *format, ...)
{
	va_list list;

	queue_drain(stream);
	va_start(list, format);
	fail_list(stream, format, list);
	va_end(list);
	return false;
}

bool stream_refuse_short(struct stream *stream)
{
	return stream_refuse(stream, "truncated: it ends inside a frame, after %" PRIu64 " bytes",
			     stream->taken + stream_held(stream));
}

/* Returns 0 at the end and on failure. */
static size_t read_some(struct stream *stream, uint8_t *bytes, size_t count)
{
	struct pollfd input = { .fd = stream->fd, .events = POLLIN };

	while (!stream->ended && !stream->failed) {
		ssize_t got;

		if (stream->may_stall && !poll(&input, 1, PATIENCE_MS) && !queue_drain(stream))
			break;
		got = read(stream->fd, bytes, count);
		if (got > 0) {
			progress_add(got, 0);
			return got;
		}
		if (!got)
			stream->ended = true;
		else if (errno == EAGAIN)
			poll(&input, 1, -1);
		else if (errno != EINTR)
			stream_fail(stream, "%s", strerror(errno));
	}
	return 0;
}

size_t stream_peek(struct stream *stream, size_t count)
{
	if (!stream->buffer)
		stream->buffer = must(malloc(BUFFER_SIZE));
	while (stream_held(stream) < count) {
		size_t held = stream_held(stream), got;

		/* Less than @count is moved, and only once for all the peeks from one place. */
		if (stream->start) {
			memmove(stream->buffer, stream_data(stream), held);
			stream->start = 0;
			stream->end = held;
		}
		got = read_some(stream, stream->buffer + held, MAX(count - held, READ_AHEAD));
		if (!got)
			return held;
		stream->end += got;
	}
	return count;
}

static uint64_t now_ms(void)
{
	return clock_ns(CLOCK_MONOTONIC) / (NS_PER_SECOND / 1000);
}

uint64_t stream_deadline(void)
{
	return now_ms() + PATIENCE_MS;
}

bool stream_peek_more(struct stream *stream, uint64_t deadline)
{
	struct pollfd input = { .fd = stream->fd, .events = POLLIN };
	uint64_t now = now_ms();
	size_t count = stream_held(stream) + 1;

	if (stream->may_stall && !poll(&input, 1, (int)(deadline - MIN(now, deadline))))
		return false;
	return stream_peek(stream, count) == count;
}

bool stream_need(struct stream *stream, size_t count)
{
	return stream_peek(stream, count) == count || stream_refuse_short(stream);
}

void stream_take(struct stream *stream, size_t count)
{
	stream->start += count;
	stream->taken += count;
}

size_t stream_read(struct stream *stream, uint8_t *bytes, size_t count)
{
	size_t done = MIN(count, stream_held(stream));

	if (done) {
		memcpy(bytes, stream_data(stream), done);
		stream_take(stream, done);
	}
	while (done < count) {
		size_t got = read_some(stream, bytes + done, count - done);

		if (!got)
			break;
		done += got;
		stream->taken += got;
	}
	return done;
}

bool stream_write(struct stream *stream, const uint8_t *bytes, size_t count)
{
	if (!stream->failed && stream->output && !output_write(stream->output, bytes, count))
		stream->failed = true;
	stream->written += count;
	/* Little input may make much output, and the display should move meanwhile. */
	progress_add(0, 0);
	return !stream->failed;
}

bool stream_write_chunk(struct stream *stream, const struct chunk *chunk)
{
	return stream_write(stream, chunk->out, chunk->out_len);
}

void stream_note_library(struct stream *stream, uint64_t offset, const char *library,
			 const char *reason)
{
	/* Once for each run of such frames, of which there may be thousands. */
	if (stream->settings->verbose && reason != stream->library_reason)
		report("%s: decoding the frame at byte %" PRIu64 " with %s, on one CPU: %s",
		       stream->name, offset, library, reason);
	stream->library_reason = reason;
	stream->library_frames++;
}

bool stream_use_library(struct stream *stream, const char *library, const char *reason)
{
	if (!queue_drain(stream))
		return false;
	stream_note_library(stream, stream->taken, library, reason);
	return true;
}

bool stream_push_plain(struct stream *stream, enum codec_op op, retire_fn *retire, bool even_empty)
{
	struct chunk *chunk = queue_next(stream);

	if (!chunk)
		return false;
	chunk->offset = stream->taken;
	chunk->in_len = stream_read(stream, chunk->in, stream->settings->chunk_size);
	/* Neither format grows by more. */
	chunk->out_len = chunk->in_len + chunk->in_len / 255 + KIB;
	chunk->retire = retire;
	if (stream->failed || (!chunk->in_len && !even_empty))
		return false;
	return queue_push(stream, op) && !stream->ended;
}
