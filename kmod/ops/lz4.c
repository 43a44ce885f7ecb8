// SPDX-License-Identifier: GPL-2.0
/* One block in the LZ4 block format, each way. */
#include <linux/kws_codec.h>
#include <linux/lz4.h>

#include "ops.h"

#define MIN_MATCH	4
/* A length of this in a token goes on in the bytes that follow. */
#define LONG_LENGTH	15

static_assert(LZ4_COMPRESSBOUND(KWS_CODEC_MAX_PLAIN) <= KWS_CODEC_MAX_PACKED);

static size_t lz4_compress_bound(const void *state, size_t src_len)
{
	return LZ4_COMPRESSBOUND(src_len);
}

static int lz4_compress(struct kws_ctx *ctx, void *state, const struct kws_chunk *chunk)
{
	void *workspace = kws_workspace_alloc(LZ4_MEM_COMPRESS);
	int len;

	if (!workspace)
		return -ENOMEM;
	len = LZ4_compress_default(chunk->src, chunk->dst, chunk->src_len, chunk->dst_len,
				   workspace);
	kvfree(workspace);
	return len ?: -ENOSPC;
}

/* No byte of a block stands for more than 255. */
static size_t lz4_decompress_bound(const void *state, size_t src_len)
{
	return min_t(size_t, 255 * src_len, KWS_CODEC_MAX_PLAIN);
}

/* Adds the bytes at @at that extend @length, if any do. False if the block ends first. */
static bool read_length(const struct kws_chunk *chunk, size_t *at, size_t *length)
{
	bool more = *length == LONG_LENGTH;

	while (more && *at < chunk->src_len) {
		more = chunk->src[*at] == U8_MAX;
		*length += chunk->src[(*at)++];
	}
	return !more;
}

/* The decoder has one result for every failure. Adding up the block's lengths tells them apart. */
static int explain_failure(const struct kws_chunk *chunk)
{
	size_t at = 0, size = 0;

	for (;;) {
		size_t literals, match, distance;

		if (at == chunk->src_len)
			return -EBADMSG;
		literals = chunk->src[at] >> 4;
		match = chunk->src[at++] & 0xf;
		if (!read_length(chunk, &at, &literals) || literals > chunk->src_len - at)
			return -EBADMSG;
		at += literals;
		size += literals;
		if (at == chunk->src_len)
			break;

		if (chunk->src_len - at < 2)
			return -EBADMSG;
		distance = chunk->src[at] | chunk->src[at + 1] << 8;
		at += 2;
		if (distance > size || !read_length(chunk, &at, &match))
			return -EBADMSG;
		size += MIN_MATCH + match;
	}
	if (size > KWS_CODEC_MAX_PLAIN)
		return -EMSGSIZE;
	return size > chunk->dst_len ? -ENOSPC : -EBADMSG;
}

static int lz4_decompress(struct kws_ctx *ctx, void *state, const struct kws_chunk *chunk)
{
	int len = LZ4_decompress_safe(chunk->src, chunk->dst, chunk->src_len, chunk->dst_len);

	return len >= 0 ? len : explain_failure(chunk);
}

const struct kws_op kws_op_lz4_compress = {
	.name = "lz4-compress",
	.owner = THIS_MODULE,
	.max_input = KWS_CODEC_MAX_PLAIN,
	.max_output = KWS_CODEC_MAX_PACKED,
	.bound = lz4_compress_bound,
	.transform = lz4_compress,
};

const struct kws_op kws_op_lz4_decompress = {
	.name = "lz4-decompress",
	.owner = THIS_MODULE,
	.max_input = KWS_CODEC_MAX_PACKED,
	.max_output = KWS_CODEC_MAX_PLAIN,
	.bound = lz4_decompress_bound,
	.transform = lz4_decompress,
};
