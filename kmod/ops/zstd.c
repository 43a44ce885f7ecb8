// SPDX-License-Identifier: GPL-2.0
/*
 * One Zstandard frame, each way.
 *
 * The library never reschedules, so no call of it is given much to do. The limits
 * also keep callers off two of its paths. Higher levels reach the optimal parser,
 * whose block splitter can corrupt data in the zstd 1.5.2 of Linux 6.12, and need
 * tens of MiB. Windows past 16 MiB select a second decoder, of no use for 4 MiB.
 */
#include <linux/kws_codec.h>
#include <linux/zstd.h>

#include "ops.h"
#include "zstd_block.h"

static_assert(ZSTD_COMPRESSBOUND(KWS_CODEC_MAX_PLAIN) <= KWS_CODEC_MAX_PACKED);

static int zstd_compress_init(void *state, const void *params)
{
	struct kws_zstd_params *wanted = state;

	*wanted = *(const struct kws_zstd_params *)params;
	if (wanted->flags & ~KWS_ZSTD_NO_CHECKSUM)
		return -EOPNOTSUPP;
	if (wanted->level < 0 || wanted->level > KWS_ZSTD_MAX_LEVEL)
		return -EINVAL;
	wanted->level = wanted->level ?: KWS_ZSTD_DEFAULT_LEVEL;
	return KWS_CODEC_MAX_PACKED;
}

static size_t zstd_frame_bound(const void *state, size_t src_len)
{
	return zstd_compress_bound(src_len);
}

/* A block at a time. With room to spare the stream takes all that it is given. */
static int compress_blocks(struct kws_ctx *ctx, zstd_cstream *stream, const struct kws_chunk *chunk)
{
	zstd_out_buffer out = { .dst = chunk->dst, .size = chunk->dst_len };
	zstd_in_buffer in = { .src = chunk->src };
	size_t left;

	while (in.size < chunk->src_len) {
		int err = kws_error(ctx);

		if (err)
			return err;
		in.size = min_t(size_t, in.size + ZSTD_BLOCKSIZE_MAX, chunk->src_len);
		if (WARN_ON_ONCE(zstd_is_error(zstd_compress_stream(stream, &out, &in))))
			return -EIO;
		if (in.pos < in.size)
			return -ENOSPC;
		cond_resched();
	}
	left = zstd_end_stream(stream, &out);
	if (WARN_ON_ONCE(zstd_is_error(left)))
		return -EIO;
	return left ? -ENOSPC : out.pos;
}

static int zstd_compress(struct kws_ctx *ctx, void *state, const struct kws_chunk *chunk)
{
	const struct kws_zstd_params *wanted = state;
	/* To the library a size of 0 is an unknown one, which gets the largest tables. */
	zstd_parameters params = zstd_get_params(wanted->level, chunk->src_len ?: 1);
	size_t size = zstd_cstream_workspace_bound(&params.cParams);
	void *workspace = kws_workspace_alloc(size);
	zstd_cstream *stream;
	int len;

	if (!workspace)
		return -ENOMEM;
	params.fParams.contentSizeFlag = 1;
	params.fParams.checksumFlag = !(wanted->flags & KWS_ZSTD_NO_CHECKSUM);
	stream = zstd_init_cstream(&params, chunk->src_len, workspace, size);
	len = WARN_ON_ONCE(!stream) ? -EIO : compress_blocks(ctx, stream, chunk);
	kvfree(workspace);
	return len;
}

/*
 * Checks that the source is one whole frame, and returns the sum of its blocks' slack.
 * Blocks are counted because a few bytes of each can make the decoder build its tables
 * anew, which would add up to seconds.
 */
static int check_blocks(const struct kws_chunk *chunk, const zstd_frame_header *header)
{
	size_t at = header->headerSize, total = 0;
	unsigned int count = 0;
	struct block block;

	do {
		size_t slack;

		if (count++ == KWS_ZSTD_MAX_BLOCKS)
			return -EMSGSIZE;
		if (at + BLOCK_HEADER_SIZE > chunk->src_len)
			return -EBADMSG;
		block = block_at(chunk->src + at);
		if (at + block.length > chunk->src_len)
			return -EBADMSG;
		slack = block_slack(chunk->src + at);
		if (block.size - slack > header->blockSizeMax)
			return -EBADMSG;
		/* This is valid, but only newer kernels decode it, so refuse it on all. */
		if (block.type == BLOCK_COMPRESSED && block.size - slack == ZSTD_BLOCKSIZE_MAX)
			return -EMSGSIZE;
		total += slack;
		at += block.length;
	} while (!block.last);
	at += header->checksumFlag ? FRAME_CHECKSUM_SIZE : 0;
	return at == chunk->src_len ? total : -EBADMSG;
}

/* Returns an error, or as check_blocks() does. */
static int check_frame(const struct kws_chunk *chunk, zstd_frame_header *header)
{
	size_t result;
	bool sized;
	int slack;

	result = zstd_get_frame_header(header, chunk->src, chunk->src_len);
	if (zstd_get_error_code(result) == ZSTD_error_frameParameter_windowTooLarge)
		return -EMSGSIZE;
	if (result || header->frameType != ZSTD_frame)
		return -EBADMSG;
	sized = header->frameContentSize != ZSTD_CONTENTSIZE_UNKNOWN;
	if ((sized && header->frameContentSize > KWS_CODEC_MAX_PLAIN) ||
	    header->windowSize > KWS_ZSTD_MAX_WINDOW)
		return -EMSGSIZE;
	if (header->dictID)
		return -EOPNOTSUPP;
	slack = check_blocks(chunk, header);
	if (slack >= 0 && sized && header->frameContentSize > chunk->dst_len)
		return -ENOSPC;
	return slack;
}

/* Copies a checked frame without its slack. @to has room for the frame with it. */
static void trim_frame(u8 *to, const struct kws_chunk *chunk, const zstd_frame_header *header)
{
	size_t at = header->headerSize;
	struct block block;

	memcpy(to, chunk->src, at);
	to += at;
	do {
		block = block_at(chunk->src + at);
		memcpy(to, chunk->src + at, block.length);
		to += block_trim(to);
		at += block.length;
	} while (!block.last);
	memcpy(to, chunk->src + at, chunk->src_len - at);
}

static int zstd_decompress(struct kws_ctx *ctx, void *state, const struct kws_chunk *chunk)
{
	size_t size = zstd_dctx_workspace_bound(), len;
	const u8 *frame = chunk->src;
	zstd_frame_header header;
	zstd_dctx *decoder;
	void *workspace;
	int slack;

	slack = check_frame(chunk, &header);
	if (slack < 0)
		return slack;
	workspace = kws_workspace_alloc(size + (slack ? chunk->src_len : 0));
	decoder = zstd_init_dctx(workspace, size);
	if (!decoder) {
		kvfree(workspace);
		return -ENOMEM;
	}
	if (slack) {
		trim_frame(workspace + size, chunk, &header);
		frame = workspace + size;
	}
	len = zstd_decompress_dctx(decoder, chunk->dst, chunk->dst_len, frame,
				   chunk->src_len - slack);
	kvfree(workspace);
	if (!zstd_is_error(len))
		return len;
	/* A frame that gives its size had room for that, and so has lied. */
	if (zstd_get_error_code(len) != ZSTD_error_dstSize_tooSmall ||
	    header.frameContentSize != ZSTD_CONTENTSIZE_UNKNOWN)
		return -EBADMSG;
	return chunk->dst_len < KWS_CODEC_MAX_PLAIN ? -ENOSPC : -EMSGSIZE;
}

const struct kws_op kws_op_zstd_compress = {
	.name = "zstd-compress",
	.owner = THIS_MODULE,
	.params_size = sizeof(struct kws_zstd_params),
	.state_size = sizeof(struct kws_zstd_params),
	.max_input = KWS_CODEC_MAX_PLAIN,
	.max_output = KWS_CODEC_MAX_PACKED,
	.init = zstd_compress_init,
	.bound = zstd_frame_bound,
	.transform = zstd_compress,
};

const struct kws_op kws_op_zstd_decompress = {
	.name = "zstd-decompress",
	.owner = THIS_MODULE,
	.max_input = KWS_CODEC_MAX_PACKED,
	.max_output = KWS_CODEC_MAX_PLAIN,
	.transform = zstd_decompress,
};
