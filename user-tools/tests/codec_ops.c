// SPDX-License-Identifier: MIT
/*
 * The compression operations, against liblz4 and libzstd. The first argument multiplies
 * the number of random inputs, and the second is a pattern for the tests to run.
 *
 * Flags: -llz4 -lzstd
 */
#include <pthread.h>
#include <stdatomic.h>
#include <sys/param.h>

#include <linux/kws_codec.h>
#include <lz4.h>
#include <zstd.h>

#include "ioctl_common.h"

#define PLAIN ((size_t)KWS_CODEC_MAX_PLAIN)
#define PACKED ((size_t)KWS_CODEC_MAX_PACKED)
#define ZSTD_BLOCK (128 * KIB)

/* The library's two functions return a length, or a negative number. */
struct codec {
	long (*pack)(uint8_t *dst, const uint8_t *src, size_t len);
	long (*unpack)(uint8_t *dst, size_t room, const uint8_t *src, size_t len);
	uint32_t compress;
	uint32_t decompress;
};

static uint8_t *text, *packed, *out, *expected;
static unsigned long effort = 1;
static uint64_t seed = 1;

static size_t below(size_t limit)
{
	seed = seed * 6364136223846793005ULL + 1;
	return (seed >> 33) % limit;
}

static long lz4_pack(uint8_t *dst, const uint8_t *src, size_t len)
{
	return LZ4_compress_default((const char *)src, (char *)dst, (int)len, PACKED);
}

static long lz4_unpack(uint8_t *dst, size_t room, const uint8_t *src, size_t len)
{
	return LZ4_decompress_safe((const char *)src, (char *)dst, (int)len, (int)room);
}

static long zstd_pack_with(uint8_t *dst, const uint8_t *src, size_t len, int level, bool checked,
			   bool sized)
{
	ZSTD_CCtx *encoder = ZSTD_createCCtx();

	ZSTD_CCtx_setParameter(encoder, ZSTD_c_compressionLevel, level);
	ZSTD_CCtx_setParameter(encoder, ZSTD_c_checksumFlag, checked);
	ZSTD_CCtx_setParameter(encoder, ZSTD_c_contentSizeFlag, sized);
	len = ZSTD_compress2(encoder, dst, PACKED, src, len);
	ZSTD_freeCCtx(encoder);
	assert_false(ZSTD_isError(len));
	return (long)len;
}

static long zstd_pack(uint8_t *dst, const uint8_t *src, size_t len)
{
	return zstd_pack_with(dst, src, len, 1, true, true);
}

static long zstd_unpack(uint8_t *dst, size_t room, const uint8_t *src, size_t len)
{
	return (long)ZSTD_decompress(dst, room, src, len);
}

static struct codec codecs[] = { { lz4_pack, lz4_unpack, 0, 0 }, { zstd_pack, zstd_unpack, 0, 0 } };
static struct codec *const lz4 = &codecs[0], *const zstd = &codecs[1];

#define DEFINE_CODEC_TEST(fn) \
	static void fn##_with(const struct codec *codec); \
	DEFINE_TEST(lz4_##fn) { fn##_with(lz4); } \
	DEFINE_TEST(zstd_##fn) { fn##_with(zstd); } \
	static void fn##_with(const struct codec *codec)

/* Letters of uneven frequency, with repeats from near and far. */
static void make_text(void)
{
	for (size_t at = 0; at <= PLAIN;) {
		size_t letters = at ? below(12) : 1, distance, len;

		while (letters--)
			text[at++] = 'a' + below(1 + below(26));
		distance = 1 + below(1 + below(at) % ((size_t)16 << below(19)));
		len = 4 + below(at < 64 * KIB ? 20 : 400);
		for (; len--; at++)
			text[at] = text[at - distance];
	}
}

static int set_up_codecs(void **state)
{
	set_up(state);
	lz4->compress = op_id("lz4-compress");
	lz4->decompress = op_id("lz4-decompress");
	zstd->compress = op_id("zstd-compress");
	zstd->decompress = op_id("zstd-decompress");
	text = map(2 * PLAIN, PROT_READ | PROT_WRITE);
	packed = map(2 * PLAIN, PROT_READ | PROT_WRITE);
	out = map(2 * PLAIN, PROT_READ | PROT_WRITE);
	expected = map(2 * PLAIN, PROT_READ | PROT_WRITE);
	make_text();
	return 0;
}

/* These return the length of what is then in @out, or the entry's status. */
static long outcome(struct kws_entry entry)
{
	return run(&entry) ?: (long)entry.out_len;
}

static long apply(uint32_t op, const void *src, size_t len, size_t room)
{
	return outcome(entry_for(op, kws_memory(src, len), out, room));
}

static long zstd_with(struct kws_zstd_params params, const void *src, size_t len)
{
	struct kws_entry entry = entry_for(zstd->compress, kws_memory(src, len), out, PACKED);

	entry.params = (uintptr_t)&params;
	entry.params_len = sizeof(params);
	return outcome(entry);
}

/* cmocka compares a byte at a time, which is slow under emulation. */
static void assert_same(const void *a, const void *b, size_t len)
{
	assert_int_equal(memcmp(a, b, len), 0);
}

static void assert_unpacks_to(const struct codec *codec, long len, const uint8_t *plain,
			      size_t size)
{
	assert_in_range(len, 1, PACKED);
	assert_int_equal(codec->unpack(expected, size, out, len), size);
	assert_same(expected, plain, size);
}

static void check_both_ways(const struct codec *codec, const uint8_t *plain, size_t size)
{
	assert_unpacks_to(codec, apply(codec->compress, plain, size, PACKED), plain, size);
	assert_int_equal(apply(codec->decompress, packed, codec->pack(packed, plain, size), size),
			 size);
	assert_same(out, plain, size);
}

DEFINE_CODEC_TEST(agrees_with_its_library)
{
	static const size_t sizes[] = {
		0, 1, 12, 13, 255, 256, PAGE + 1, 64 * KIB + 11, ZSTD_BLOCK, ZSTD_BLOCK + 1, PLAIN
	};

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		check_both_ways(codec, text, sizes[i]);
		check_both_ways(codec, data + 1, sizes[i]);
	}
	/* Zeros, which expand the most. */
	check_both_ways(codec, text + PLAIN + PAGE, PLAIN - PAGE);
	assert_in_range(apply(codec->compress, text, MIB, PACKED), 1, MIB / 2);
}

DEFINE_CODEC_TEST(reads_a_file)
{
	int fd = data_file("/tmp", 0);
	long len = codec->pack(packed, text, 100000);

	assert_int_equal(pwrite(fd, packed, len, 7), len);
	assert_int_equal(outcome(entry_for(codec->decompress, kws_file(fd, 7, KWS_TO_EOF), out,
					   PLAIN)), 100000);
	assert_same(out, text, 100000);
	close(fd);
}

/* The library has other tables, and so needs other memory, on each side of these sizes. */
DEFINE_TEST(zstd_has_every_level)
{
	const size_t sizes[] = {
		0, 1, 16 * KIB, 16 * KIB + 1, ZSTD_BLOCK + 1, 256 * KIB + 1, PLAIN
	};
	long lengths[KWS_ZSTD_MAX_LEVEL + 1];

	for (int level = 0; level <= KWS_ZSTD_MAX_LEVEL; level++) {
		struct kws_zstd_params params = { .level = level };
		size_t count = ARRAY_SIZE(sizes) - (effort == 1 && level < KWS_ZSTD_MAX_LEVEL);

		for (size_t i = 0; i < count; i++) {
			long len = zstd_with(params, text, sizes[i]);

			assert_unpacks_to(zstd, len, text, sizes[i]);
			assert_int_equal(ZSTD_getFrameContentSize(out, len), sizes[i]);
			if (sizes[i] == ZSTD_BLOCK + 1)
				lengths[level] = len;
		}
	}
	assert_int_equal(lengths[0], lengths[KWS_ZSTD_DEFAULT_LEVEL]);
	assert_true(lengths[KWS_ZSTD_MAX_LEVEL] < lengths[1]);
}

DEFINE_TEST(zstd_checks_its_parameters)
{
	struct kws_zstd_params params = { .level = KWS_ZSTD_MAX_LEVEL + 1 };
	long checked = apply(zstd->compress, text, PAGE, PACKED);

	assert_int_equal(zstd_with(params, text, 1), -EINVAL);
	params.level = -1;
	assert_int_equal(zstd_with(params, text, 1), -EINVAL);
	params = (struct kws_zstd_params){ .flags = KWS_ZSTD_NO_CHECKSUM << 1 };
	assert_int_equal(zstd_with(params, text, 1), -EOPNOTSUPP);
	params.flags = KWS_ZSTD_NO_CHECKSUM;
	assert_int_equal(zstd_with(params, text, PAGE), checked - 4);
	assert_unpacks_to(zstd, checked - 4, text, PAGE);
}

static void check_no_room(uint32_t op, const uint8_t *src, size_t len, size_t room)
{
	struct kws_entry entry = entry_for(op, kws_memory(src, len), out, room);

	memset(out, 0xa5, room + 1);
	assert_int_equal(run(&entry), -ENOSPC);
	assert_true(out[0] == 0xa5 && !memcmp(out, out + 1, room));
	assert_true(apply(op, src, len, entry.out_len) > (long)room);
}

DEFINE_CODEC_TEST(tells_the_room_that_it_needs)
{
	const size_t size = 2 * ZSTD_BLOCK + 9;
	long ours = apply(codec->compress, text, size, PACKED);
	long theirs = codec->pack(packed, text, size);

	for (int eighths = 0; eighths <= 8; eighths += 1 + eighths) {
		check_no_room(codec->compress, text, size, (ours - 1) * eighths / 7);
		check_no_room(codec->decompress, packed, theirs, (size - 1) * eighths / 7);
	}
	if (codec == zstd)
		check_no_room(codec->decompress, packed,
			      zstd_pack_with(packed, text, size, 1, false, false), size - 1);
}

DEFINE_CODEC_TEST(refuses_sizes_past_the_limits)
{
	struct kws_entry entry = entry_for(codec->compress, kws_memory(text, 1), out, PACKED);

	assert_int_equal(apply(codec->compress, text, PLAIN + 1, 2 * PLAIN), -EMSGSIZE);
	assert_int_equal(apply(codec->decompress, text, PACKED + 1, 2 * PLAIN), -EMSGSIZE);
	assert_int_equal(apply(codec->decompress, packed, codec->pack(packed, text, PLAIN + 1),
			       2 * PLAIN), -EMSGSIZE);
	entry.flags = KWS_ENTRY_MORE;
	assert_int_equal(run(&entry), -EINVAL);
}

/* A frame with the given header, and then @count blocks that each repeat a byte @size times. */
static long decode_repeats(const char *header, size_t header_len, size_t count, size_t size)
{
	uint8_t *at = mempcpy(mempcpy(packed, "\x28\xb5\x2f\xfd", 4), header, header_len);

	while (count--) {
		uint32_t block = htole32('x' << 24 | size << 3 | 2 | !count);

		at = mempcpy(at, &block, sizeof(block));
	}
	return apply(zstd->decompress, packed, at - packed, 2 * PLAIN);
}

DEFINE_TEST(zstd_holds_frames_to_the_limits)
{
	/* No size, and windows of 8 MiB, 9 MiB and the most that can be written. */
	assert_int_equal(decode_repeats("\0\x68", 2, 32, ZSTD_BLOCK), PLAIN);
	assert_int_equal(decode_repeats("\0\x68", 2, 33, ZSTD_BLOCK), -EMSGSIZE);
	assert_int_equal(decode_repeats("\0\x68", 2, 1, ZSTD_BLOCK + 1), -EBADMSG);
	assert_int_equal(decode_repeats("\0\x68", 2, KWS_ZSTD_MAX_BLOCKS, 1), KWS_ZSTD_MAX_BLOCKS);
	assert_int_equal(decode_repeats("\0\x68", 2, KWS_ZSTD_MAX_BLOCKS + 1, 1), -EMSGSIZE);
	assert_int_equal(decode_repeats("\0\x69", 2, 1, 1), -EMSGSIZE);
	assert_int_equal(decode_repeats("\0\xff", 2, 1, 1), -EMSGSIZE);
	/* Sizes: true, too small, too large, and 2 to the power of 60. */
	assert_int_equal(decode_repeats("\x20\x09", 2, 1, 9), 9);
	assert_int_equal(decode_repeats("\x20\x08", 2, 1, 9), -EBADMSG);
	assert_int_equal(decode_repeats("\x20\x0a", 2, 1, 9), -EBADMSG);
	assert_int_equal(decode_repeats("\xc0\0\0\0\0\0\0\0\0\x10", 10, 1, 9), -EMSGSIZE);
	/* Dictionary number 7. */
	assert_int_equal(decode_repeats("\x21\x07\x09", 3, 1, 9), -EOPNOTSUPP);
	assert_int_equal(apply(zstd->decompress, "\x50\x2a\x4d\x18\0\0\0\0", 8, PAGE), -EBADMSG);
}

/* Decodes a frame with a window of 128 KiB, whose one block is compressed and has this content. */
static long decode_block(const void *content, size_t size)
{
	uint32_t block = htole32(size << 3 | 5);
	uint8_t *at = mempcpy(mempcpy(packed, "\x28\xb5\x2f\xfd\0\x38", 6), &block, 3);

	memcpy(at, content, size);
	return apply(zstd->decompress, packed, at + size - packed, PLAIN);
}

/* A block of these literals decodes, whether its count of no sequences has one byte or two. */
static void check_literals(const void *section, size_t len, const void *plain, size_t size)
{
	memcpy(expected, section, len);
	for (size_t count_len = 1; count_len <= 2; count_len++) {
		expected[len] = 0x80;
		expected[len + count_len - 1] = 0;
		memset(out, 0, size);
		assert_int_equal(decode_block(expected, len + count_len), size);
		assert_same(out, plain, size);
	}
}

DEFINE_TEST(zstd_takes_blocks_without_sequences)
{
	static const size_t sizes[] = { 200, 1000, 10000, 60000 };
	static uint8_t letters[60000];
	ZSTD_CCtx *encoder = ZSTD_createCCtx();

	/* Raw and repeated literals, with each length of header. */
	check_literals("\x00", 1, "", 0);
	check_literals("\x08\x80", 2, "\x80", 1);
	check_literals("\x24\0ab", 4, "ab", 2);
	check_literals("\x2c\0\0ab", 5, "ab", 2);
	check_literals("\x19x", 2, "xxx", 3);
	check_literals("\x35\0x", 3, "xxx", 3);
	check_literals("\x3d\0\0x", 4, "xxx", 3);
	assert_int_equal(decode_block("\x08x\x81\0", 4), -EBADMSG);

	/* Huffman-coded ones likewise: these letters have no match as long as 7. */
	for (size_t i = 0; i < sizeof(letters); i++)
		letters[i] = below(64);
	ZSTD_CCtx_setParameter(encoder, ZSTD_c_minMatch, 7);
	ZSTD_CCtx_setParameter(encoder, ZSTD_c_compressionLevel, 1);
	ZSTD_CCtx_setParameter(encoder, ZSTD_c_contentSizeFlag, 0);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		size_t len = ZSTD_compress2(encoder, packed, PACKED, letters, sizes[i]);

		/* The headers of the frame and the block take 9 bytes. */
		assert_int_equal(packed[9] & 0xf, i << 2 | 2);
		check_literals(packed + 9, len - 10, letters, sizes[i]);
	}
	ZSTD_freeCCtx(encoder);
}

DEFINE_TEST(zstd_keeps_what_follows_an_empty_block)
{
	static const char blocks[] = "\x14\0\0\0\0\x1c\0\0\0\x80\0";
	long len = zstd_pack(out, text, 300);

	/* The frame's header has 7 bytes. Its checksum must still be found. */
	memcpy(mempcpy(mempcpy(packed, out, 7), blocks, sizeof(blocks) - 1), out + 7, len - 7);
	len += sizeof(blocks) - 1;
	assert_int_equal(apply(zstd->decompress, packed, len, PAGE), 300);
	assert_same(out, text, 300);
	packed[len - 1] ^= 1;
	assert_int_equal(apply(zstd->decompress, packed, len, PAGE), -EBADMSG);
}

/* Raw literals, after a header of 3 bytes and before a count of 1. */
static long decode_block_of(size_t size)
{
	uint32_t header = htole32((size - 4) << 4 | 0xc);

	memset(mempcpy(expected, &header, 3), 0, size - 3);
	return decode_block(expected, size);
}

DEFINE_TEST(zstd_limits_blocks_alike_on_every_kernel)
{
	assert_int_equal(decode_block_of(ZSTD_BLOCK - 1), ZSTD_BLOCK - 5);
	assert_int_equal(decode_block_of(ZSTD_BLOCK), -EMSGSIZE);
	/* No block may be larger than the window, here of 1 KiB. */
	assert_int_equal(decode_repeats("\0\0", 2, 1, KIB), KIB);
	assert_int_equal(decode_repeats("\0\0", 2, 1, KIB + 1), -EBADMSG);
}

/* An lz4 block has no end mark, so one that is cut after some literals is whole. */
DEFINE_CODEC_TEST(refuses_cut_and_padded_input)
{
	long len = codec->pack(packed, text, 300);

	for (long cut = 0; cut < len; cut++) {
		long size = apply(codec->decompress, packed, cut, PAGE);

		if (codec == zstd || size < 0) {
			assert_int_equal(size, -EBADMSG);
		} else {
			assert_in_range(size, 0, 299);
			assert_same(out, text, size);
		}
	}
	memcpy(packed + len, packed, len);
	assert_int_equal(apply(codec->decompress, packed, len + 1, PAGE), -EBADMSG);
	if (codec == zstd)
		assert_int_equal(apply(codec->decompress, packed, 2 * len, PAGE), -EBADMSG);
}

static void assert_refusal(long status)
{
	if (status != -EBADMSG && status != -ENOSPC && status != -EMSGSIZE)
		assert_int_equal(status, -EOPNOTSUPP);
}

/* Headers and tables come first, so the early bytes get more than their share. */
static void corrupt(uint8_t *bytes, size_t len)
{
	for (size_t count = 1 + below(3); count--;) {
		uint8_t *byte = &bytes[below(below(2) ? len : MIN(len, 64))];
		const uint8_t choices[] = { *byte ^ 1 << below(8), below(256), 0, 0xff };

		*byte = choices[below(ARRAY_SIZE(choices))];
	}
}

/*
 * Decoders differ over which bad input they notice, but not over what good input means.
 * The room is often exact, so that KASAN sees a write just past it.
 */
static bool check_corrupt(const struct codec *codec, const uint8_t *plain, size_t size, size_t len,
			  bool checked)
{
	static uint8_t bad[2 * ZSTD_BLOCK];
	size_t room = below(2) ? size : below(2 * size);
	long ours, theirs;

	corrupt(memcpy(bad, packed, len), len);
	ours = apply(codec->decompress, bad, len, room);
	if (ours < 0) {
		assert_refusal(ours);
		return false;
	}
	assert_in_range(ours, 0, room);
	memset(expected, 0, room);
	theirs = codec->unpack(expected, room, bad, len);
	if (theirs >= 0)
		assert_int_equal(ours, theirs);
	if (checked) {
		assert_int_equal(ours, size);
		assert_same(out, plain, size);
	}
	return true;
}

DEFINE_CODEC_TEST(survives_corrupt_input)
{
	unsigned long verdicts[2] = {};

	for (unsigned long round = 0; round < 24 * effort; round++) {
		const uint8_t *plain = text + below(32 * KIB);
		size_t size = 1 + below(round % 8 ? 8 * KIB : ZSTD_BLOCK + 64 * KIB);
		bool checked = codec == zstd && round % 3 == 0;
		int level = 1 + (int)below(6);
		size_t len = codec == lz4 ? lz4_pack(packed, plain, size) :
			     zstd_pack_with(packed, plain, size, level, checked, below(2));

		for (int i = 0; i < 20; i++)
			verdicts[check_corrupt(codec, plain, size, len, checked)]++;
	}
	assert_true(verdicts[false] && verdicts[true]);
}

struct scribbler {
	uint8_t *bytes;
	size_t len;
	atomic_ulong passes;
	atomic_bool stop;
};

/* Flips the low bit of each of a few bytes, and flips it back. */
static void *scribble(void *arg)
{
	struct scribbler *scribbler = arg;

	for (size_t at = 0; !scribbler->stop; at = (at + 7919) % scribbler->len) {
		for (int i = 0; i < 16; i++) {
			size_t spot = (at + i % 8 * (scribbler->len / 8)) % scribbler->len;

			__atomic_fetch_xor(&scribbler->bytes[spot], 1, __ATOMIC_RELAXED);
		}
		scribbler->passes++;
	}
	return NULL;
}

static void check_changing_result(const struct codec *codec, uint32_t op, long len, size_t size)
{
	if (op == codec->compress) {
		assert_in_range(len, 1, PACKED);
		assert_int_equal(codec->unpack(expected, size, out, len), size);
		for (size_t i = 0; i < size; i++)
			if ((expected[i] ^ text[i]) > 1)
				fail_msg("byte %zu was never in the input", i);
	} else if (len < 0) {
		assert_refusal(len);
	} else if (codec == zstd) {
		assert_int_equal(len, size);
		assert_same(out, text, size);
	}
}

/* The input is a shared mapping, and is named as memory and as a file in turn. */
static void check_changing(const struct codec *codec, uint32_t op, const uint8_t *src, size_t len,
			   size_t size)
{
	struct scribbler scribbler = { .len = len };
	int fd = data_file("/tmp", len);
	pthread_t thread;

	scribbler.bytes = mmap(NULL, len, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	assert_true(scribbler.bytes != MAP_FAILED);
	memcpy(scribbler.bytes, src, len);
	assert_int_equal(pthread_create(&thread, NULL, scribble, &scribbler), 0);
	while (!scribbler.passes)
		usleep(1000);
	for (unsigned long round = 0; round < 16 * effort; round++) {
		struct kws_buffer input = round % 2 ? kws_file(fd, 0, len) :
						      kws_memory(scribbler.bytes, len);
		struct kws_entry entry = entry_for(op, input, out, 2 * size);

		check_changing_result(codec, op, outcome(entry), size);
	}
	scribbler.stop = true;
	pthread_join(thread, NULL);
	munmap(scribbler.bytes, len);
	close(fd);
}

DEFINE_CODEC_TEST(survives_input_that_changes)
{
	const size_t size = ZSTD_BLOCK + PAGE;

	check_changing(codec, codec->compress, text, size, size);
	check_changing(codec, codec->decompress, packed, codec->pack(packed, text, size), size);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		TEST(lz4_agrees_with_its_library),
		TEST(zstd_agrees_with_its_library),
		TEST(lz4_reads_a_file),
		TEST(zstd_reads_a_file),
		TEST(zstd_has_every_level),
		TEST(zstd_checks_its_parameters),
		TEST(lz4_tells_the_room_that_it_needs),
		TEST(zstd_tells_the_room_that_it_needs),
		TEST(lz4_refuses_sizes_past_the_limits),
		TEST(zstd_refuses_sizes_past_the_limits),
		TEST(zstd_holds_frames_to_the_limits),
		TEST(zstd_takes_blocks_without_sequences),
		TEST(zstd_keeps_what_follows_an_empty_block),
		TEST(zstd_limits_blocks_alike_on_every_kernel),
		TEST(lz4_refuses_cut_and_padded_input),
		TEST(zstd_refuses_cut_and_padded_input),
		TEST(lz4_survives_corrupt_input),
		TEST(zstd_survives_corrupt_input),
		TEST(lz4_survives_input_that_changes),
		TEST(zstd_survives_input_that_changes),
	};

	if (argc > 1)
		effort = strtoul(argv[1], NULL, 10);
	if (argc > 2)
		cmocka_set_test_filter(argv[2]);
	return cmocka_run_group_tests(tests, set_up_codecs, NULL);
}
