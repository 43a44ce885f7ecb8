// SPDX-License-Identifier: MIT
/* A compressed file is a run of frames, each of which begins with its format's magic number. */
#include <string.h>
#include <sys/param.h>

#include "compress.h"

/* Both formats let a frame with one of these 16 numbers hold anything. */
#define SKIPPABLE_MAGIC	0x184d2a50U
#define SKIPPABLE_MASK	0xfffffff0U

static bool skip_frame(struct stream *stream, struct marks *marks)
{
	uint64_t left;

	if (!stream_need(stream, SKIPPABLE_HEADER_SIZE) || !marks_check_frame(stream, marks))
		return false;
	left = SKIPPABLE_HEADER_SIZE + get_le(stream_data(stream) + MAGIC_SIZE, 4);
	while (left && stream_need(stream, 1)) {
		size_t count = MIN(left, stream_held(stream));

		stream_take(stream, count);
		left -= count;
	}
	return !left;
}

static bool refuse_foreign(struct stream *stream)
{
	static const struct {
		const char *magic;
		const char *name;
	} others[] = {
		{ "\037\213", "gzip" }, { "\3757zX", "xz" }, { "BZh", "bzip2" },
		{ "PK\3\4", "zip" },
	};

	if (stream->taken)
		return stream_refuse(stream, "the data from byte %" PRIu64 " on is not lz4 or zstd",
				     stream->taken);
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		if (!memcmp(stream_data(stream), others[i].magic, strlen(others[i].magic)))
			return stream_refuse(stream, "not lz4 or zstd: it looks like %s",
					     others[i].name);
	return stream_refuse(stream, "not lz4 or zstd");
}

static bool decode_frame(struct stream *stream, struct marks *marks)
{
	uint32_t magic;

	if (!stream_need(stream, MAGIC_SIZE))
		return false;
	magic = get_le(stream_data(stream), MAGIC_SIZE);
	if (magic == LZ4_FRAME_MAGIC)
		return lz4_decode_frame(stream);
	if (magic == LZ4_LEGACY_MAGIC)
		return lz4_decode_legacy(stream);
	if (marks_at_start(stream))
		return marks_take_start(stream, marks);
	if (magic == ZSTD_FRAME_MAGIC)
		return zstd_decode_frame(stream);
	if ((magic & SKIPPABLE_MASK) == SKIPPABLE_MAGIC)
		return skip_frame(stream, marks);
	return refuse_foreign(stream);
}

bool decode_frames(struct stream *stream)
{
	struct marks marks = {};

	if (!stream_peek(stream, 1))
		return stream_fail(stream, "empty, so not lz4 or zstd");
	stream->format = lz4_content_new();
	while (decode_frame(stream, &marks) && stream_peek(stream, 1))
		continue;
	if (queue_drain(stream))
		marks_check_closed(stream, &marks);
	lz4_content_free(stream->format);
	return !stream->failed;
}
