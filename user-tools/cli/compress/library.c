// SPDX-License-Identifier: MIT
/* Frames that the kernel does not decode, decoded here by liblz4 and libzstd. */
#include <assert.h>
#include <sys/param.h>

#include <lz4.h>
#include <lz4frame.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "../../../kmod/ops/zstd_block.h"
#include "compress.h"

#define LEGACY_BLOCK_SIZE	(8 << 20)
#define LEGACY_MAX_PACKED	LZ4_COMPRESSBOUND(LEGACY_BLOCK_SIZE)

/* How far past the end of a block the input that liblz4 asks for can reach. */
#define LZ4_OVERSHOOT		(LZ4F_BLOCK_CHECKSUM_SIZE + LZ4F_BLOCK_HEADER_SIZE)

/* How much a library writes at once. */
#define STEP_SIZE		(256 * KIB)

static bool refuse_frame(struct stream *stream, uint64_t offset, const char *error)
{
	return stream_fail(stream, "corrupt in the frame at byte %" PRIu64 ": %s", offset, error);
}

static void run_lz4(struct stream *stream, LZ4F_dctx *decoder, uint8_t *out)
{
	size_t out_len = 0, wanted = LZ4F_HEADER_SIZE_MIN;
	uint64_t offset = stream->taken;

	/* A call that filled its output may have more, with no further input. */
	while (wanted && (out_len == STEP_SIZE || stream_need(stream, 1))) {
		/* A call that fails gives no output, so stop it at the end of each block. */
		size_t in_len = wanted > LZ4_OVERSHOOT ? wanted - LZ4_OVERSHOOT : 1;

		in_len = out_len == STEP_SIZE ? 0 : MIN(in_len, stream_held(stream));
		out_len = STEP_SIZE;
		wanted = LZ4F_decompress(decoder, out, &out_len, stream_data(stream), &in_len,
					 NULL);
		if (LZ4F_isError(wanted)) {
			refuse_frame(stream, offset, LZ4F_getErrorName(wanted));
			return;
		}
		stream_take(stream, in_len);
		if (!stream_write(stream, out, out_len))
			return;
	}
}

bool lz4_decode_linked(struct stream *stream)
{
	LZ4F_dctx *decoder = NULL;
	uint8_t *out;

	if (!stream_use_library(stream, "liblz4", "its blocks are linked"))
		return false;
	LZ4F_createDecompressionContext(&decoder, LZ4F_VERSION);
	out = must(malloc(STEP_SIZE));
	run_lz4(stream, must(decoder), out);
	free(out);
	LZ4F_freeDecompressionContext(decoder);
	return !stream->failed;
}

struct zstd_decoder {
	ZSTD_DCtx *context;
	uint8_t *out;		/* STEP_SIZE bytes */
	uint64_t offset;	/* of the frame */
};

static_assert(STEP_SIZE >= ZSTD_BLOCKSIZE_MAX, "one call must decode and flush a whole block");

/* Gives libzstd the next @count bytes as they arrive. They must be within one part of the frame. */
static bool feed_zstd(struct stream *stream, const struct zstd_decoder *decoder, size_t count)
{
	while (count && stream_need(stream, 1)) {
		ZSTD_inBuffer in = { stream_data(stream), MIN(count, stream_held(stream)), 0 };
		ZSTD_outBuffer out = { decoder->out, STEP_SIZE, 0 };
		size_t result = ZSTD_decompressStream(decoder->context, &out, &in);

		if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
			must(NULL);
		if (ZSTD_isError(result))
			return refuse_frame(stream, decoder->offset, ZSTD_getErrorName(result));
		stream_take(stream, in.pos);
		count -= in.pos;
		if (!stream_write(stream, decoder->out, out.pos))
			return false;
	}
	return !count;
}

static bool feed_zstd_block(struct stream *stream, const struct zstd_decoder *decoder, bool *last)
{
	struct block block;
	size_t length;

	if (!stream_need(stream, BLOCK_HEADER_SIZE))
		return false;
	block = block_at(stream_data(stream));
	*last = block.last;
	if (block.type == BLOCK_RESERVED || block.size > ZSTD_BLOCKSIZE_MAX)
		return stream_fail(stream, CORRUPT_AT "the block's header is not valid",
				   stream->taken);
	if (block.type != BLOCK_COMPRESSED)
		return feed_zstd(stream, decoder, block.length);
	if (!stream_need(stream, block.length))
		return false;
	length = block_trim(stream_data(stream));
	if (!feed_zstd(stream, decoder, length))
		return false;
	stream_take(stream, block.length - length);
	return true;
}

/*
 * libzstd gets one part of the frame at a time. A call that fails gives no output, so it would lose
 * the good blocks before a bad one. And given a whole frame it uses another decoder, with other
 * checks, so the result would depend on how much of a pipe had arrived.
 */
static bool feed_zstd_frame(struct stream *stream, const struct zstd_decoder *decoder)
{
	uint64_t before = stream->written;
	struct zstd_frame frame;
	bool last = false;

	if (!zstd_peek_header(stream, &frame) || !feed_zstd(stream, decoder, frame.header_size))
		return false;
	while (!last)
		if (!feed_zstd_block(stream, decoder, &last))
			return false;
	/* libzstd leaves this check out if the last block is empty. */
	if (frame.sized && frame.content_size != stream->written - before)
		return stream_fail(stream, FALSE_SIZE, decoder->offset, frame.content_size,
				   stream->written - before);
	return feed_zstd(stream, decoder, frame.checksum ? FRAME_CHECKSUM_SIZE : 0);
}

static bool run_zstd(struct stream *stream)
{
	const struct zstd_decoder decoder = {
		.context = must(ZSTD_createDCtx()),
		.out = must(malloc(STEP_SIZE)),
		.offset = stream->taken,
	};
	bool done;

	/* zstd_peek_header() holds the frame to the user's limit. */
	ZSTD_DCtx_setParameter(decoder.context, ZSTD_d_windowLogMax,
			       ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
	done = feed_zstd_frame(stream, &decoder);
	ZSTD_freeDCtx(decoder.context);
	free(decoder.out);
	return done;
}

bool zstd_decode_serially(struct stream *stream, const char *reason)
{
	return stream_use_library(stream, "libzstd", reason) && run_zstd(stream);
}

bool zstd_decode_refused(struct stream *stream, const struct chunk *chunk)
{
	/* It holds a whole frame with a good header, so it needs no descriptor and no queue. */
	struct stream part = {
		.settings = stream->settings,
		.output = stream->output,
		.name = stream->name,
		.ended = true,
		.buffer = chunk->in,
		.end = chunk->in_len,
		.taken = chunk->offset,
	};

	stream_note_library(stream, chunk->offset, "libzstd", "the kernel refused it");
	stream->failed = !run_zstd(&part);
	stream->written += part.written;
	return !stream->failed;
}

/* False at the end of the frame, which has no mark: the input ends, or a magic number comes. */
static bool decode_legacy_block(struct stream *stream, uint8_t *in, uint8_t *out)
{
	uint64_t offset = stream->taken;
	uint32_t length;
	int size;

	if (!stream_peek(stream, 1) || !stream_need(stream, sizeof(length)))
		return false;
	length = get_le(stream_data(stream), sizeof(length));
	if (length > LEGACY_MAX_PACKED)
		return false;
	stream_take(stream, sizeof(length));
	if (stream_read(stream, in, length) < length)
		return stream_refuse_short(stream);
	size = LZ4_decompress_safe((const char *)in, (char *)out, (int)length, LEGACY_BLOCK_SIZE);
	if (size < 0)
		return stream_fail(stream, CORRUPT_AT "the block does not decode", offset);
	return stream_write(stream, out, size);
}

bool lz4_decode_legacy(struct stream *stream)
{
	uint8_t *in, *out;

	if (!stream_use_library(stream, "liblz4", "the legacy format has blocks of 8 MiB"))
		return false;
	in = must(malloc(LEGACY_MAX_PACKED));
	out = must(malloc(LEGACY_BLOCK_SIZE));
	stream_take(stream, MAGIC_SIZE);
	while (decode_legacy_block(stream, in, out))
		continue;
	free(in);
	free(out);
	return !stream->failed;
}
