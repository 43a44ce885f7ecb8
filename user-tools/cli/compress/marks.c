// SPDX-License-Identifier: MIT
/*
 * Any run of whole frames is a valid .zst file, so a cut between two of them would not show.
 * kws compress puts a start mark before an input's frames and an end mark after them. These
 * are skippable frames, which other decoders ignore. docs/compression.md defines the format.
 */
#include <assert.h>
#include <endian.h>
#include <stddef.h>
#include <string.h>

#include "compress.h"

#define MARK_MAGIC	0x184d2a5bU
#define MARK_TAG	"kwsrun"
#define MARK_VERSION	1

/* Numbers are little-endian. Every version has the fields up to @version. */
struct mark {
	uint32_t magic;
	uint32_t size;
	char tag[sizeof(MARK_TAG) - 1];
	uint8_t version;
	uint8_t kind;
	uint64_t distance;
};

static_assert(sizeof(struct mark) == MARK_SIZE, "a mark has no padding");

void mark_make(uint8_t bytes[MARK_SIZE], enum mark_kind kind, uint64_t distance)
{
	const struct mark mark = {
		.magic = htole32(MARK_MAGIC),
		.size = htole32(MARK_SIZE - SKIPPABLE_HEADER_SIZE),
		.tag = MARK_TAG,
		.version = MARK_VERSION,
		.kind = kind,
		.distance = htole64(distance),
	};

	memcpy(bytes, &mark, sizeof(mark));
}

bool marks_check_closed(struct stream *stream, const struct marks *marks)
{
	return !marks->open ||
	       stream_refuse(stream, "truncated: the frames from byte %" PRIu64 " stop at byte %"
			     PRIu64 ", without their end mark", marks->start, stream->taken);
}

static bool check_mark(struct stream *stream, struct marks *marks, const struct mark *mark)
{
	uint64_t distance = le64toh(mark->distance);

	if (le32toh(mark->size) != MARK_SIZE - SKIPPABLE_HEADER_SIZE || mark->kind > MARK_END)
		return stream_refuse(stream, CORRUPT_AT "the mark is not valid", stream->taken);
	if (mark->kind == MARK_START) {
		if (!marks_check_closed(stream, marks))
			return false;
		marks->start = stream->taken;
	} else if (!marks->open) {
		return stream_refuse(stream, CORRUPT_AT "the end mark has no start mark before it",
				     stream->taken);
	}
	if (distance != stream->taken - marks->start)
		return stream_refuse(stream, CORRUPT_AT "the mark was written after %" PRIu64
				     " bytes of frames, and comes after %" PRIu64,
				     stream->taken, distance, stream->taken - marks->start);
	marks->open = mark->kind == MARK_START;
	return true;
}

bool marks_check_frame(struct stream *stream, struct marks *marks)
{
	const size_t common = offsetof(struct mark, kind);
	struct mark mark;

	memcpy(&mark, stream_data(stream), SKIPPABLE_HEADER_SIZE);
	if (le32toh(mark.magic) != MARK_MAGIC ||
	    le32toh(mark.size) < common - SKIPPABLE_HEADER_SIZE)
		return true;
	if (!stream_need(stream, common))
		return false;
	memcpy(&mark, stream_data(stream), common);
	if (memcmp(mark.tag, MARK_TAG, sizeof(mark.tag)) != 0)
		return true;
	if (mark.version != MARK_VERSION)
		return stream_refuse(stream, "the mark at byte %" PRIu64
				     " has version %u: use a newer kws, or zstd -d",
				     stream->taken, mark.version);
	if (!stream_need(stream, sizeof(mark)))
		return false;
	memcpy(&mark, stream_data(stream), sizeof(mark));
	return check_mark(stream, marks, &mark);
}
