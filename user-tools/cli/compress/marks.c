// SPDX-License-Identifier: MIT
/*
 * Any run of whole frames is a valid .zst file, so a cut between two of them would not show.
 * kws compress puts a start mark before an input's frames and an end mark after them. Other
 * decoders make no output of either. docs/compression.md defines the format.
 */
#include <assert.h>
#include <endian.h>
#include <stddef.h>
#include <string.h>

#include "compress.h"

#define MARK_MAGIC	0x184d2a5bU
#define MARK_TAG	"kwsrun"
#define MARK_VERSION	1

/*
 * An empty frame, in a wasteful form that no encoder would choose. It is not a skippable
 * one, because programs such as tar know a .zst file by its first four bytes.
 */
const uint8_t start_mark[START_MARK_SIZE] = {
	0x28, 0xb5, 0x2f, 0xfd,
	0xc0, 0,		/* a size of 8 bytes follows; the window is 1 KiB */
	0, 0, 0, 0, 0, 0, 0, 0,
	3, 0, 0, 'k',		/* the last block: this byte, 0 times */
};

/* A skippable frame. Numbers are little-endian. Every version has the fields up to @version. */
struct end_mark {
	uint32_t magic;
	uint32_t size;
	char tag[sizeof(MARK_TAG) - 1];
	uint16_t version;
	uint64_t distance;
};

static_assert(sizeof(struct end_mark) == END_MARK_SIZE, "a mark has no padding");

void end_mark_make(uint8_t bytes[END_MARK_SIZE], uint64_t distance)
{
	const struct end_mark mark = {
		.magic = htole32(MARK_MAGIC),
		.size = htole32(END_MARK_SIZE - SKIPPABLE_HEADER_SIZE),
		.tag = MARK_TAG,
		.version = htole16(MARK_VERSION),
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

bool marks_at_start(struct stream *stream)
{
	/* A byte at a time, so as not to wait for more than a shorter frame has. */
	for (size_t i = 0; i < START_MARK_SIZE; i++)
		if (stream_peek(stream, i + 1) <= i || stream_data(stream)[i] != start_mark[i])
			return false;
	return true;
}

bool marks_take_start(struct stream *stream, struct marks *marks)
{
	if (!marks_check_closed(stream, marks))
		return false;
	*marks = (struct marks){ .open = true, .start = stream->taken };
	stream_take(stream, START_MARK_SIZE);
	return true;
}

static bool check_end(struct stream *stream, struct marks *marks, const struct end_mark *mark)
{
	uint64_t distance = le64toh(mark->distance);

	if (le32toh(mark->size) != END_MARK_SIZE - SKIPPABLE_HEADER_SIZE)
		return stream_refuse(stream, CORRUPT_AT "the mark is not valid", stream->taken);
	if (!marks->open)
		return stream_refuse(stream, CORRUPT_AT "the end mark has no start mark before it",
				     stream->taken);
	if (distance != stream->taken - marks->start)
		return stream_refuse(stream, CORRUPT_AT "the mark was written after %" PRIu64
				     " bytes of frames, and comes after %" PRIu64,
				     stream->taken, distance, stream->taken - marks->start);
	marks->open = false;
	return true;
}

bool marks_check_frame(struct stream *stream, struct marks *marks)
{
	const size_t common = offsetof(struct end_mark, distance);
	struct end_mark mark;

	memcpy(&mark, stream_data(stream), SKIPPABLE_HEADER_SIZE);
	if (le32toh(mark.magic) != MARK_MAGIC ||
	    le32toh(mark.size) < common - SKIPPABLE_HEADER_SIZE)
		return true;
	if (!stream_need(stream, common))
		return false;
	memcpy(&mark, stream_data(stream), common);
	if (memcmp(mark.tag, MARK_TAG, sizeof(mark.tag)) != 0)
		return true;
	if (le16toh(mark.version) != MARK_VERSION)
		return stream_refuse(stream, "the mark at byte %" PRIu64
				     " has version %u: use a newer kws, or zstd -d",
				     stream->taken, le16toh(mark.version));
	if (!stream_need(stream, sizeof(mark)))
		return false;
	memcpy(&mark, stream_data(stream), sizeof(mark));
	return check_end(stream, marks, &mark);
}
