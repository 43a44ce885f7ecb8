/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The blocks of a Zstandard frame (RFC 8878, 3.1.1.2), for the operation and for the command.
 *
 * A compressed block is a section of literals and then one of sequences. Some versions
 * of zstd refuse two valid ways to write a block that has no sequences:
 *
 * - Up to 1.5.2, as in Linux 6.12: no literals either, in two bytes.
 * - Up to 1.5.5, as in Debian 12: a count of zero sequences that takes two bytes.
 *
 * Each has a shorter form that all versions take. The bytes to spare are the block's
 * "slack", and trimming a block removes them.
 */
#ifndef KWS_OPS_ZSTD_BLOCK_H
#define KWS_OPS_ZSTD_BLOCK_H

#include <linux/types.h>
#ifndef __KERNEL__
#include <stdbool.h>
#include <stddef.h>
#endif

#define BLOCK_HEADER_SIZE	3
#define FRAME_CHECKSUM_SIZE	4

enum block_type { BLOCK_RAW, BLOCK_REPEATED, BLOCK_COMPRESSED, BLOCK_RESERVED };

struct block {
	enum block_type type;
	bool last;
	size_t size;	/* as the header states it */
	size_t length;	/* of the block in its frame, with the header */
};

static inline struct block block_at(const __u8 *bytes)
{
	__u32 header = bytes[0] | bytes[1] << 8 | bytes[2] << 16;
	struct block block = { .last = header & 1, .type = header >> 1 & 3, .size = header >> 3 };

	block.length = BLOCK_HEADER_SIZE + (block.type == BLOCK_REPEATED ? 1 : block.size);
	return block;
}

/* The length of the literals section at @bytes, of which @size can be read. */
static inline size_t literals_length(const __u8 *bytes, size_t size)
{
	enum { RAW, REPEATED };
	__u64 header = 0, count;
	unsigned int type, format;

	for (size_t i = 0; i < size && i < sizeof(header); i++)
		header |= (__u64)bytes[i] << 8 * i;
	type = header & 3;
	format = header >> 2 & 3;
	if (type != RAW && type != REPEATED) {
		/* Two sizes of equal width follow: before and after Huffman coding. */
		unsigned int length = format ? format + 2 : 3, width = 4 * length - 2;

		return length + (header >> (4 + width) & ((1U << width) - 1));
	}
	if (!(format & 1))
		return 1 + (type == RAW ? header >> 3 & 0x1f : 1);
	count = header >> 4 & (format == 1 ? 0xfff : 0xfffff);
	return (format == 1 ? 2 : 3) + (type == RAW ? count : 1);
}

/* The whole block must be at @bytes. */
static inline size_t block_slack(const __u8 *bytes)
{
	const __u8 *content = bytes + BLOCK_HEADER_SIZE;
	struct block block = block_at(bytes);
	size_t count_at;
	bool long_zero;

	if (block.type != BLOCK_COMPRESSED || block.size < 2 || content[block.size - 1])
		return 0;
	count_at = literals_length(content, block.size);
	long_zero = count_at + 2 == block.size && content[count_at] == 0x80;
	/* With no literals either, an empty raw block says the same. */
	if (!content[0] && (long_zero || block.size == 2))
		return block.size;
	return long_zero;
}

/* Rewrites the whole block at @bytes without its slack, and returns its new length. */
static inline size_t block_trim(__u8 *bytes)
{
	struct block block = block_at(bytes);
	size_t slack = block_slack(bytes), size = block.size - slack;
	__u32 header = size << 3 | (size ? BLOCK_COMPRESSED : BLOCK_RAW) << 1 | block.last;

	if (!slack)
		return block.length;
	for (int i = 0; i < BLOCK_HEADER_SIZE; i++)
		bytes[i] = header >> 8 * i;
	if (size)
		bytes[BLOCK_HEADER_SIZE + size - 1] = 0;
	return BLOCK_HEADER_SIZE + size;
}

#endif
