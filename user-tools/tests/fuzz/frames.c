// SPDX-License-Identifier: MIT
/*
 * The frames that kws decompress reads, judged by liblz4's and libzstd's own frame
 * decoders. The device is a model, which also pushes back as the real one may.
 */
#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <lz4.h>
#include <lz4frame.h>
#include <xxhash.h>
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include "../../../kmod/ops/zstd_block.h"
#include "../../cli/compress/compress.h"
#include "fuzz.h"

/* A few bytes can stand for gigabytes. Past this, both decoders are stopped. */
#define MAX_OUTPUT	(6 * MIB)
#define MAX_WINDOW_LOG	24

enum { LZ4_ID = 1, ZSTD_ID };

static struct kws_entry *batches[4];
static unsigned int submissions;
static bool refusing;

static void run_entry(struct kws_entry *entry)
{
	const char *src = (char *)(uintptr_t)entry->src.start; // NOLINT(performance-no-int-to-ptr)
	char *dst = (char *)(uintptr_t)entry->dst.start; // NOLINT(performance-no-int-to-ptr)
	long len;

	require(entry->src.len <= KWS_CODEC_MAX_PACKED && entry->dst.len <= KWS_CODEC_MAX_PLAIN);
	if (entry->op == LZ4_ID) {
		len = LZ4_decompress_safe(src, dst, (int)entry->src.len, (int)entry->dst.len);
	} else {
		/* The parser must have found the same end as the library does. */
		require(ZSTD_findFrameCompressedSize(src, entry->src.len) == entry->src.len);
		len = (long)ZSTD_decompress(dst, entry->dst.len, src, entry->src.len);
	}
	/* Some kernel may refuse any zstd frame. */
	if (entry->op == ZSTD_ID && refusing)
		len = -1;
	entry->status = len < 0 ? -EBADMSG : 0;
	entry->out_len = len < 0 ? 0 : len;
}

static struct kws_entry *entry_of(const struct kws_batch *batch)
{
	require(batch->count == 1);
	return (void *)(uintptr_t)batch->entries; // NOLINT(performance-no-int-to-ptr)
}

static int submit(struct kws_batch *batch)
{
	bool busy = ++submissions % 7 > 4;

	for (size_t i = 0; !busy && i < ARRAY_SIZE(batches); i++) {
		if (!batches[i]) {
			batches[i] = entry_of(batch);
			batch->id = i + 1;
			return 0;
		}
	}
	errno = EAGAIN;
	return -1;
}

static struct kws_entry **find_batch(uint32_t id)
{
	require(id >= 1 && id <= ARRAY_SIZE(batches) && batches[id - 1]);
	return &batches[id - 1];
}

int ioctl(int fd, unsigned long request, ...)
{
	struct kws_op_info *op;
	struct kws_entry **batch;
	va_list list;
	void *arg;

	(void)fd;
	va_start(list, request);
	arg = va_arg(list, void *);
	va_end(list);
	switch (request) {
	case KWS_IOCTL_OP_INFO:
		op = arg;
		op->id = strcmp(op->name, "lz4-decompress") ? ZSTD_ID : LZ4_ID;
		return 0;
	case KWS_IOCTL_SUBMIT:
		return submit(arg);
	case KWS_IOCTL_RUN:
		run_entry(entry_of(arg));
		return 0;
	case KWS_IOCTL_WAIT:
		batch = find_batch(((struct kws_wait *)arg)->id);
		run_entry(*batch);
		if (submissions % 5 == 0)
			(*batch)->status = -EAGAIN;
		*batch = NULL;
		return 0;
	case KWS_IOCTL_CANCEL:
		find_batch(((struct kws_cancel *)arg)->id);
		return 0;
	default:
		errno = ENOTTY;
		return -1;
	}
}

struct sink {
	XXH64_state_t *hash;
	size_t size;
};

static struct sink ours, theirs;

static void sink_reset(struct sink *sink)
{
	sink->hash = sink->hash ?: XXH64_createState();
	XXH64_reset(sink->hash, 0);
	sink->size = 0;
}

static bool sink_add(struct sink *sink, const uint8_t *bytes, size_t count)
{
	XXH64_update(sink->hash, bytes, count);
	sink->size += count;
	return sink->size <= MAX_OUTPUT;
}

/* In place of cli/common/output.c. */
bool output_write(struct output *output, const uint8_t *bytes, size_t count)
{
	(void)output;
	return sink_add(&ours, bytes, count);
}

static bool decode_ours(const uint8_t *data, size_t size)
{
	static const struct codec_settings settings = { .max_window = 1 << MAX_WINDOW_LOG };
	static struct queue *queue;
	static uint8_t *buffer;
	struct output output = {};
	struct stream stream = { .settings = &settings, .output = &output, .name = "input" };
	bool done;

	queue = queue ?: queue_new(-1, 3);
	stream.queue = queue;
	stream.buffer = buffer;
	stream.fd = memfd_create("input", 0);
	require(pwrite(stream.fd, data, size, 0) == (ssize_t)size);
	submissions = size;
	sink_reset(&ours);
	done = decode_frames(&stream);
	buffer = stream.buffer;
	close(stream.fd);
	require(done == !stream.failed && (!done || stream.taken == size));
	for (size_t i = 0; i < ARRAY_SIZE(batches); i++)
		require(!batches[i]);
	return done;
}

static uint8_t plain[MAX_OUTPUT];

/* These two return the length of the first frame, or 0 if it is bad. */
static size_t decode_lz4(const uint8_t *data, size_t size)
{
	size_t len = sizeof(plain), more;
	LZ4F_dctx *decoder;

	require(!LZ4F_createDecompressionContext(&decoder, LZ4F_VERSION));
	more = LZ4F_decompress(decoder, plain, &len, data, &size, NULL);
	LZ4F_freeDecompressionContext(decoder);
	return !more && sink_add(&theirs, plain, len) ? size : 0;
}

static size_t decode_zstd(const uint8_t *data, size_t size)
{
	size_t len;

	size = ZSTD_findFrameCompressedSize(data, size);
	if (ZSTD_isError(size))
		return 0;
	len = ZSTD_decompress(plain, sizeof(plain), data, size);
	return !ZSTD_isError(len) && sink_add(&theirs, plain, len) ? size : 0;
}

/* Whether a whole zstd frame has a block on which the versions and decoders of libzstd disagree. */
static bool is_disputed(const uint8_t *data, size_t size)
{
	struct block block = {};

	if (ZSTD_isError(ZSTD_findFrameCompressedSize(data, size)))
		return false;
	for (data += ZSTD_frameHeaderSize(data, size); !block.last; data += block.length) {
		block = block_at(data);
		if (block_slack(data) || (block.type == BLOCK_COMPRESSED && !block.size))
			return true;
	}
	return false;
}

enum verdict { GOOD, BAD, NO_VERDICT };

static enum verdict decode_theirs(const uint8_t *data, size_t size)
{
	sink_reset(&theirs);
	do {
		uint32_t magic = size < MAGIC_SIZE ? 0 : get_le(data, MAGIC_SIZE);
		size_t length;

		/* Only the lz4 program reads this format. */
		if (magic == LZ4_LEGACY_MAGIC)
			return NO_VERDICT;
		length = (magic == ZSTD_FRAME_MAGIC ? decode_zstd : decode_lz4)(data, size);
		if (!length)
			return magic == ZSTD_FRAME_MAGIC && is_disputed(data, size) ?
			       NO_VERDICT : BAD;
		data += length;
		size -= length;
	} while (size);
	return GOOD;
}

/* Bytes that the libraries make into frames, with options that those bytes choose, come back. */
static void check_round_trip(const uint8_t *data, size_t size)
{
	static ZSTD_CCtx *encoder;
	static uint8_t packed[MIB];
	const LZ4F_preferences_t options = {
		.frameInfo.blockMode = data[0] & 1,
		.frameInfo.contentChecksumFlag = data[0] >> 1 & 1,
		.frameInfo.blockChecksumFlag = data[0] >> 2 & 1,
		.frameInfo.contentSize = data[0] & 8 ? size : 0,
	};
	size_t cut = data[1] % size, first, second;

	encoder = encoder ?: ZSTD_createCCtx();
	ZSTD_CCtx_setParameter(encoder, ZSTD_c_checksumFlag, data[0] >> 4 & 1);
	ZSTD_CCtx_setParameter(encoder, ZSTD_c_contentSizeFlag, data[0] >> 5 & 1);
	ZSTD_CCtx_setParameter(encoder, ZSTD_c_windowLog, data[0] & 64 ? 10 : 0);
	first = LZ4F_compressFrame(packed, sizeof(packed), data, cut, &options);
	require(!LZ4F_isError(first));
	second = ZSTD_compress2(encoder, packed + first, sizeof(packed) - first, data + cut,
				size - cut);
	refusing = data[0] & 128;
	require(!ZSTD_isError(second) && decode_ours(packed, first + second));
	refusing = false;
	require(XXH64_digest(ours.hash) == XXH64(data, size, 0));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (decode_ours(data, size)) {
		enum verdict verdict = decode_theirs(data, size);

		require(verdict != BAD);
		require(verdict != GOOD || XXH64_digest(ours.hash) == XXH64_digest(theirs.hash));
	}
	if (size >= 2 && size <= 256 * KIB)
		check_round_trip(data, size);
	return 0;
}
