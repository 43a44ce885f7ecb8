// SPDX-License-Identifier: MIT
/*
 * The Zstandard format (RFC 8878). Blocks refer to earlier ones, so the kernel gets whole frames.
 * libzstd gets all the others, and has the last word on any that the kernel refuses.
 */
#include <sys/param.h>

/* For ZSTD_getFrameHeader() and ZSTD_decompressBound(), which the shared library exports too. */
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>
#include <zstd_errors.h>

#include "compress.h"

struct writer {
	uint64_t length;	/* of the frames so far */
	uint8_t last;		/* their last byte, which is not yet written */
	bool marked;
};

/*
 * To other programs, any run of whole frames is a valid file. So each frame's last byte
 * waits for the next frame, and they too see that a killed writer's output is cut short.
 */
static bool write_frame(struct stream *stream, const uint8_t *frame, size_t length)
{
	struct writer *writer = stream->format;
	uint8_t joint[2] = { writer->last, frame[0] };
	size_t from = writer->length ? 1 : 0;

	writer->last = frame[length - 1];
	writer->length += length;
	return (!from || stream_write(stream, joint, sizeof(joint))) &&
	       stream_write(stream, frame + from, length - from - 1);
}

static bool write_end_mark(struct stream *stream)
{
	struct writer *writer = stream->format;
	uint8_t mark[END_MARK_SIZE];

	end_mark_make(mark, writer->length);
	return write_frame(stream, mark, sizeof(mark));
}

static bool write_chunk(struct stream *stream, const struct chunk *chunk)
{
	struct writer *writer = stream->format;

	/* A first chunk that is not full is the only one, and a lone frame needs no marks. */
	if (!chunk->offset && chunk->in_len == stream->settings->chunk_size) {
		writer->marked = true;
		if (!write_frame(stream, start_mark, sizeof(start_mark)))
			return false;
	}
	return write_frame(stream, chunk->out, chunk->out_len);
}

bool zstd_encode(struct stream *stream)
{
	struct writer writer = {};

	stream->format = &writer;
	/* Even empty input needs a frame. */
	while (stream_push_plain(stream, OP_ZSTD_COMPRESS, write_chunk, !stream->taken))
		continue;
	if (queue_drain(stream) && (!writer.marked || write_end_mark(stream)))
		stream_write(stream, &writer.last, 1);
	stream->format = NULL;
	return !stream->failed;
}

static bool refuse_window(struct stream *stream, uint64_t window)
{
	uint64_t mib = window / MIB + (window % MIB != 0);

	if (window > MAX_WINDOW)
		return stream_refuse(stream, "the frame at byte %" PRIu64 " claims a window of %"
				     PRIu64 " MiB, past the limit of %" PRIu64 " MiB",
				     stream->taken, mib, MAX_WINDOW / MIB);
	return stream_refuse(stream, "the frame at byte %" PRIu64 " needs a window of %" PRIu64
			     " MiB, past the limit: allow it with --memory=%" PRIu64 "M",
			     stream->taken, mib, mib);
}

bool zstd_peek_header(struct stream *stream, struct zstd_frame *frame)
{
	/* The struct has grown between versions, and the library may be newer than its header. */
	ZSTD_frameHeader header[2];
	size_t wanted;

	do {
		wanted = ZSTD_getFrameHeader(header, stream_data(stream), stream_held(stream));
		if (ZSTD_getErrorCode(wanted) == ZSTD_error_frameParameter_windowTooLarge)
			return stream_refuse(stream, "the frame at byte %" PRIu64
					     " claims a window past the limit of %" PRIu64 " MiB",
					     stream->taken, MAX_WINDOW / MIB);
		if (ZSTD_isError(wanted))
			return stream_refuse(stream, CORRUPT_AT "the frame's header is not valid",
					     stream->taken);
		if (!stream_need(stream, wanted))
			return false;
	} while (wanted);
	*frame = (struct zstd_frame){
		.content_size = header->frameContentSize,
		.window = header->windowSize,
		.header_size = header->headerSize,
		.sized = header->frameContentSize != ZSTD_CONTENTSIZE_UNKNOWN,
		.checksum = header->checksumFlag,
	};
	if (header->dictID)
		return stream_refuse(stream, NEEDS_DICTIONARY, stream->taken);
	return frame->window <= stream->settings->max_window ||
	       refuse_window(stream, frame->window);
}

/* Finds the @length of a frame that fits a chunk and arrives promptly. Else says why not. */
static const char *peek_frame(struct stream *stream, size_t *length)
{
	uint64_t deadline = stream_deadline();

	do {
		size_t held = MIN(stream_held(stream), KWS_CODEC_MAX_PACKED);

		*length = ZSTD_findFrameCompressedSize(stream_data(stream), held);
		if (!ZSTD_isError(*length))
			return NULL;
		if (ZSTD_getErrorCode(*length) != ZSTD_error_srcSize_wrong)
			return "its end cannot be found";
		if (held == KWS_CODEC_MAX_PACKED)
			return "it may hold more than the 4 MiB of a chunk";
	} while (stream_peek_more(stream, deadline));
	return stream->ended ? "it is unfinished" : "the rest of it is slow to arrive";
}

bool zstd_decode_frame(struct stream *stream)
{
	struct zstd_frame frame = {};
	struct chunk *chunk;
	const char *reason;
	uint64_t bound;
	size_t length;

	if (!zstd_peek_header(stream, &frame))
		return false;
	if (frame.sized && frame.content_size > KWS_CODEC_MAX_PLAIN)
		reason = "it holds more than the 4 MiB of a chunk";
	else if (frame.window > KWS_ZSTD_MAX_WINDOW)
		reason = "its window is over 8 MiB";
	else
		reason = peek_frame(stream, &length);
	if (reason)
		return zstd_decode_serially(stream, reason);

	chunk = queue_next(stream);
	if (!chunk)
		return false;
	bound = ZSTD_decompressBound(stream_data(stream), length);
	chunk->offset = stream->taken;
	chunk->in_len = stream_read(stream, chunk->in, length);
	chunk->out_len = MIN(bound, KWS_CODEC_MAX_PLAIN);
	chunk->retire = stream_write_chunk;
	return queue_push(stream, OP_ZSTD_DECOMPRESS);
}
