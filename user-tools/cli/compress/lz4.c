// SPDX-License-Identifier: MIT
/*
 * The LZ4 frame format. The kernel sees only its blocks.
 *
 *   magic, flags, block size code, [content size], [dictionary], header checksum
 *   blocks of: length, bytes, [checksum]
 *   a length of zero, [content checksum]
 */
#include <endian.h>
#include <string.h>

#include <xxhash.h>

#include "compress.h"

#define FLAG_DICTIONARY		0x01
#define FLAG_CONTENT_CHECKSUM	0x04
#define FLAG_CONTENT_SIZE	0x08
#define FLAG_BLOCK_CHECKSUM	0x10
#define FLAG_INDEPENDENT	0x20
#define FLAG_VERSION_1		0x40
#define FLAG_FIXED_BITS		0xc2	/* the version, and a reserved bit */

#define SIZE_CODE_FIXED_BITS	0xcf	/* all but the choice among codes 4 to 7 */
#define SMALLEST_SIZE_CODE	0x40
#define SIZE_CODE_STEP		0x10

#define BLOCK_STORED		0x80000000U

#define SHORTEST_HEADER		7

/* The plain bytes of the frame that is being retired. */
struct lz4_content {
	XXH32_state_t *checksum;
	uint64_t size;
};

/* What a frame says of itself. It follows the frame's blocks through the queue. */
struct frame {
	uint64_t content_size;
	uint32_t content_checksum;
	uint8_t flags;
};

static void content_reset(struct lz4_content *content)
{
	XXH32_reset(content->checksum, 0);
	content->size = 0;
}

struct lz4_content *lz4_content_new(void)
{
	struct lz4_content *content = must(malloc(sizeof(*content)));

	content->checksum = must(XXH32_createState());
	content_reset(content);
	return content;
}

void lz4_content_free(struct lz4_content *content)
{
	XXH32_freeState(content->checksum);
	free(content);
}

static void content_add(struct lz4_content *content, const uint8_t *bytes, size_t count)
{
	XXH32_update(content->checksum, bytes, count);
	content->size += count;
}

static size_t block_size_of(uint8_t code)
{
	return 64 * KIB << 2 * ((code - SMALLEST_SIZE_CODE) / SIZE_CODE_STEP);
}

/* Of the bytes between the magic number and the checksum itself. */
static uint8_t header_checksum(const uint8_t *fields, size_t count)
{
	return XXH32(fields, count, 0) >> 8;
}

static bool write_le32(struct stream *stream, uint32_t value)
{
	uint32_t bytes = htole32(value);

	return stream_write(stream, (const uint8_t *)&bytes, sizeof(bytes));
}

static bool write_header(struct stream *stream)
{
	uint8_t fields[3] = {
		FLAG_VERSION_1 | FLAG_INDEPENDENT | FLAG_CONTENT_CHECKSUM, SMALLEST_SIZE_CODE
	};

	while (block_size_of(fields[1]) < stream->settings->chunk_size)
		fields[1] += SIZE_CODE_STEP;
	fields[2] = header_checksum(fields, 2);
	return write_le32(stream, LZ4_FRAME_MAGIC) && stream_write(stream, fields, sizeof(fields));
}

static bool write_block(struct stream *stream, const struct chunk *chunk)
{
	content_add(stream->format, chunk->in, chunk->in_len);
	if (chunk->out_len < chunk->in_len)
		return write_le32(stream, chunk->out_len) && stream_write_chunk(stream, chunk);
	return write_le32(stream, chunk->in_len | BLOCK_STORED) &&
	       stream_write(stream, chunk->in, chunk->in_len);
}

bool lz4_encode(struct stream *stream)
{
	struct lz4_content *content = lz4_content_new();

	stream->format = content;
	write_header(stream);
	while (stream_push_plain(stream, OP_LZ4_COMPRESS, write_block, false))
		continue;
	if (queue_drain(stream) && write_le32(stream, 0))
		write_le32(stream, XXH32_digest(content->checksum));
	lz4_content_free(content);
	return !stream->failed;
}

static bool retire_packed(struct stream *stream, const struct chunk *chunk)
{
	content_add(stream->format, chunk->out, chunk->out_len);
	return stream_write_chunk(stream, chunk);
}

static bool retire_stored(struct stream *stream, const struct chunk *chunk)
{
	content_add(stream->format, chunk->in, chunk->in_len);
	return stream_write(stream, chunk->in, chunk->in_len);
}

static bool retire_frame(struct stream *stream, const struct chunk *chunk)
{
	struct lz4_content *content = stream->format;
	struct frame frame;

	memcpy(&frame, chunk->in, sizeof(frame));
	if (frame.flags & FLAG_CONTENT_SIZE && frame.content_size != content->size)
		return stream_fail(stream, FALSE_SIZE, chunk->offset, frame.content_size,
				   content->size);
	if (frame.flags & FLAG_CONTENT_CHECKSUM &&
	    frame.content_checksum != XXH32_digest(content->checksum))
		return stream_fail(stream, CORRUPT_AT "the frame's checksum is wrong",
				   chunk->offset);
	content_reset(content);
	return true;
}

static bool take_le32(struct stream *stream, uint32_t *value)
{
	if (!stream_need(stream, sizeof(*value)))
		return false;
	*value = get_le(stream_data(stream), sizeof(*value));
	stream_take(stream, sizeof(*value));
	return true;
}

/* Takes what follows a block's @length. */
static bool push_block(struct stream *stream, uint32_t length, size_t limit, uint8_t flags)
{
	size_t checksum_size = flags & FLAG_BLOCK_CHECKSUM ? sizeof(uint32_t) : 0, got;
	struct chunk *chunk = queue_next(stream);

	if (!chunk)
		return false;
	chunk->offset = stream->taken - sizeof(length);
	chunk->in_len = length & ~BLOCK_STORED;
	chunk->out_len = limit;
	chunk->retire = length & BLOCK_STORED ? retire_stored : retire_packed;
	if (chunk->in_len > limit)
		return stream_refuse(stream, CORRUPT_AT
				     "a block claims %zu bytes, past its frame's limit of %zu",
				     chunk->offset, chunk->in_len, limit);
	got = stream_read(stream, chunk->in, chunk->in_len);
	if (got < chunk->in_len || stream_peek(stream, checksum_size) < checksum_size) {
		/* As liblz4 does, give what there is of a block that needs no decoding. */
		if (length & BLOCK_STORED && queue_drain(stream))
			stream_write(stream, chunk->in, got);
		return stream_refuse_short(stream);
	}
	if (checksum_size &&
	    get_le(stream_data(stream), checksum_size) != XXH32(chunk->in, chunk->in_len, 0))
		return stream_refuse(stream, CORRUPT_AT "the block's checksum is wrong",
				     chunk->offset);
	stream_take(stream, checksum_size);
	return queue_push(stream, length & BLOCK_STORED ? OP_NONE : OP_LZ4_DECOMPRESS);
}

static bool push_frame(struct stream *stream, struct frame *frame, size_t block_size, size_t header)
{
	uint64_t offset = stream->taken;
	struct chunk *chunk;
	uint32_t length;

	stream_take(stream, header);
	do {
		if (!take_le32(stream, &length) ||
		    (length && !push_block(stream, length, block_size, frame->flags)))
			return false;
	} while (length);
	if (frame->flags & FLAG_CONTENT_CHECKSUM && !take_le32(stream, &frame->content_checksum))
		return false;
	chunk = queue_next(stream);
	if (!chunk)
		return false;
	memcpy(chunk->in, frame, sizeof(*frame));
	chunk->offset = offset;
	chunk->retire = retire_frame;
	return queue_push(stream, OP_NONE);
}

bool lz4_decode_frame(struct stream *stream)
{
	size_t header = SHORTEST_HEADER;
	struct frame frame = {};
	const uint8_t *fields;

	if (!stream_need(stream, header))
		return false;
	fields = stream_data(stream) + MAGIC_SIZE;
	frame.flags = fields[0];
	if ((frame.flags & FLAG_FIXED_BITS) != FLAG_VERSION_1 ||
	    (fields[1] & SIZE_CODE_FIXED_BITS) != SMALLEST_SIZE_CODE)
		return stream_refuse(stream, CORRUPT_AT "the frame's header is not valid",
				     stream->taken);
	header += frame.flags & FLAG_CONTENT_SIZE ? 8 : 0;
	header += frame.flags & FLAG_DICTIONARY ? 4 : 0;
	if (!stream_need(stream, header))
		return false;
	fields = stream_data(stream) + MAGIC_SIZE;
	if (stream_data(stream)[header - 1] != header_checksum(fields, header - MAGIC_SIZE - 1))
		return stream_refuse(stream, CORRUPT_AT "the header's checksum is wrong",
				     stream->taken);
	if (frame.flags & FLAG_DICTIONARY)
		return stream_refuse(stream, NEEDS_DICTIONARY, stream->taken);
	if (!(frame.flags & FLAG_INDEPENDENT))
		return lz4_decode_linked(stream);
	if (frame.flags & FLAG_CONTENT_SIZE)
		frame.content_size = get_le(fields + 2, 8);
	/* liblz4 takes a size of zero as none. */
	if (!frame.content_size)
		frame.flags &= ~FLAG_CONTENT_SIZE;
	return push_frame(stream, &frame, block_size_of(fields[1]), header);
}
