// SPDX-License-Identifier: MIT
/* The operations give the right answers, however their input arrives. */
#include <endian.h>
#include <linux/fsverity.h>

#include "ioctl_common.h"

#define SHA256_SIZE 32

static void assert_hex(struct digest digest, const char *expected)
{
	char hex[2 * KWS_MAX_DIGEST_SIZE + 1] = "";

	for (size_t i = 0; i < digest.len; i++)
		assert_int_equal(snprintf(hex + 2 * i, 3, "%02x", digest.bytes[i]), 2);
	assert_string_equal(hex, expected);
}

/* The expected values are what sha256sum, rhash, xxhsum and fsverity print. */
DEFINE_TEST(known_vectors)
{
	struct kws_verity_params params = { KWS_VERITY_SHA512, 128, 2, 0, { 1, 2 } };
	char *letters = map(1000000, PROT_READ | PROT_WRITE);
	struct kws_buffer million = kws_memory(letters, 1000000), none = {};

	memset(letters, 'a', million.len);
	assert_hex(digest_of(nop, million), "");
	assert_hex(digest_of(crc32c, none), "00000000");
	assert_hex(digest_of(crc32c, kws_memory("123456789", 9)), "e3069283");
	assert_hex(digest_of(xxh64, none), "ef46db3751d8e999");
	assert_hex(digest_of(xxh64, million), "dc483aaa9b4fdc40");
	assert_hex(digest_of(sha256, none),
		   "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
	assert_hex(digest_of(sha256, million),
		   "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0");
	assert_hex(digest_of(verity, none),
		   "3d248ca542a24fc62d1c43b916eae5016878e2533c88238480b26128a1f1af95");
	assert_hex(digest_with(verity, million, &params),
		   "ac35326331a68585166a419f9741e014456b4ca4537dae5a28566c478de1bd929cd54f3ae61acb5ca60142ff1b0287e9e7daa0c8fad93c8997e0cd5c9aeaf759");
}

DEFINE_TEST(crc32c_matches_the_bitwise_definition)
{
	const size_t lengths[] = { 1, PAGE, 256 * KIB - 1, 256 * KIB, MIB + 1, 2 * MIB - 3,
				   2 * MIB - 2, DATA_SIZE - 3 };
	const uint8_t *input = data + 3;
	uint32_t crc = ~0U;
	size_t done = 0;

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		uint32_t expected;

		for (; done < lengths[i]; done++) {
			crc ^= input[done];
			for (int bit = 0; bit < 8; bit++)
				crc = (crc >> 1) ^ (0x82f63b78 & -(crc & 1));
		}
		expected = htobe32(~crc);
		assert_digest(&expected, crc32c, input, done);
	}
}

/* Builds each level of the tree in full, with the sha256 operation. */
static struct digest plain_verity(const uint8_t *input, size_t len,
				  const struct kws_verity_params *params)
{
	size_t size = params->block_size, prefix = params->salt_size ? 64 : 0;
	struct fsverity_descriptor descriptor = {
		.version = 1,
		.hash_algorithm = FS_VERITY_HASH_ALG_SHA256,
		.log_blocksize = (uint8_t)__builtin_ctzl(size),
		.salt_size = (uint8_t)params->salt_size,
		.data_size = htole64(len),
	};
	size_t count;

	do {
		struct kws_entry *entries;
		uint8_t *digests;

		count = (len + size - 1) / size;
		entries = map(count * sizeof(*entries), PROT_READ | PROT_WRITE);
		digests = map(count * (SHA256_SIZE + prefix + size), PROT_READ | PROT_WRITE);
		for (size_t i = 0; i < count; i++) {
			uint8_t *block = digests + count * SHA256_SIZE + i * (prefix + size);

			memcpy(block, params->salt, params->salt_size);
			memcpy(block + prefix, input + i * size,
			       i + 1 < count ? size : len - i * size);
			entries[i] = entry_for(sha256, kws_memory(block, prefix + size),
					       digests + i * SHA256_SIZE, SHA256_SIZE);
		}
		assert_int_equal(kws_run_batch(dev, entries, count, NULL), 0);
		input = digests;
		len = count * SHA256_SIZE;
	} while (count > 1);

	memcpy(descriptor.root_hash, input, SHA256_SIZE);
	memcpy(descriptor.salt, params->salt, params->salt_size);
	return digest_of(sha256, kws_memory(&descriptor, sizeof(descriptor)));
}

static void assert_verity(size_t len, uint32_t block_size, uint32_t salt_size)
{
	struct kws_verity_params params = { .block_size = block_size, .salt_size = salt_size };
	struct digest got, expected;

	memcpy(params.salt, data, salt_size);
	got = digest_with(verity, kws_memory(data + 1, len), &params);
	expected = plain_verity(data + 1, len, &params);
	assert_memory_equal(got.bytes, expected.bytes, sizeof(got.bytes));
}

DEFINE_TEST(verity_at_each_level_boundary)
{
	for (size_t full = 64; full <= 4 * KIB; full *= 2) {
		for (size_t len = full - 1; len <= full + 1; len++)
			assert_verity(len, 64, len % 2 ? 0 : 32);
	}
	/* From here on, blocks are hashed in parallel. */
	for (size_t len = 32 * KIB - 1; len <= 32 * KIB + 1; len++)
		assert_verity(len, 1024, 7);
	assert_verity(70 * KIB, 512, 0);
}

DEFINE_TEST(verity_with_blocks_that_cross_windows)
{
	assert_verity(2 * MIB + PAGE, 4096, 0);
	assert_verity(2 * MIB + 1, 512 * KIB, 1);
	assert_verity(2 * MIB + 1, KWS_VERITY_MAX_BLOCK_SIZE, 0);
}

static void assert_ranges_agree(int fd)
{
	static const struct { size_t offset, len; } ranges[] = {
		{ 0, 0 }, { 0, 1 }, { PAGE - 1, 2 }, { 511, 3 * PAGE }, { 0, 2 * MIB },
		{ 0, 2 * MIB + 1 }, { 1, 2 * MIB - 1 }, { 1, 2 * MIB }, { 77, KWS_TO_EOF },
		{ DATA_SIZE - 2, 100 }, { DATA_SIZE, KWS_TO_EOF },
	};

	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++) {
		size_t offset = ranges[i].offset, len = ranges[i].len;
		struct digest got = digest_of(xxh64, kws_file(fd, offset, len));

		assert_int_equal(got.in_len, len < DATA_SIZE - offset ? len : DATA_SIZE - offset);
		assert_digest(got.bytes, xxh64, data + offset, got.in_len);
	}
	assert_int_equal(digest_of(xxh64, kws_file(fd, DATA_SIZE + MIB, PAGE)).in_len, 0);
	assert_int_equal(lseek(fd, 0, SEEK_CUR), 0);
	close(fd);
}

DEFINE_TEST(tmpfs_agrees_with_memory)
{
	assert_ranges_agree(data_file("/tmp", DATA_SIZE));
}

DEFINE_TEST(cold_and_direct_disk_reads_agree_with_memory)
{
	int fd = data_file("/disk", DATA_SIZE);
	int direct = reopen(fd, O_RDONLY | O_DIRECT);

	assert_int_equal(fsync(fd), 0);
	assert_int_equal(posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED), 0);
	assert_ranges_agree(fd);
	assert_ranges_agree(direct);
}

DEFINE_TEST(holes_read_as_zeros)
{
	static const char *const folders[] = { "/tmp", "/disk" };
	uint8_t *expected = map(3 * MIB, PROT_READ | PROT_WRITE);

	memcpy(expected + MIB + 9, data, 100);
	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		int fd = data_file(folders[i], 0);

		assert_int_equal(pwrite(fd, data, 100, MIB + 9), 100);
		assert_int_equal(ftruncate(fd, 3 * MIB), 0);
		assert_digest(digest_of(crc32c, kws_file(fd, 0, KWS_TO_EOF)).bytes, crc32c,
			      expected, 3 * MIB);
		close(fd);
	}
}

DEFINE_TEST(streams_agree_with_one_entry)
{
	const size_t pieces[] = { 0, 1, 4095, 4096, 8193, 300 * KIB, 0, 36 * KIB - 1 };
	const uint32_t ops[] = { crc32c, xxh64, sha256, verity };
	int fd = data_file("/tmp", MIB);

	for (size_t op = 0; op < ARRAY_SIZE(ops); op++) {
		uint8_t out[KWS_MAX_DIGEST_SIZE];
		struct kws_entry entry = { .op = ops[op], .dst = kws_memory(out, sizeof(out)) };
		size_t done = 0;

		for (size_t i = 0; i < ARRAY_SIZE(pieces); done += pieces[i++]) {
			bool more = i + 1 < ARRAY_SIZE(pieces);

			entry.flags = more ? KWS_ENTRY_MORE : 0;
			entry.src = i % 2 ? kws_file(fd, done, pieces[i]) :
					    kws_memory(data + done, pieces[i]);
			assert_int_equal(run(&entry), 0);
			assert_int_equal(entry.stream != 0, more);
			assert_int_equal(entry.out_len == 0, more);
		}
		assert_digest(out, ops[op], data, done);
	}
	close(fd);
}

DEFINE_TEST(a_mixed_batch_gives_each_entry_its_own_answer)
{
	static uint8_t out[150][KWS_MAX_DIGEST_SIZE];
	static struct kws_entry entries[ARRAY_SIZE(out)];
	const uint32_t ops[] = { crc32c, xxh64, sha256, verity, nop };
	int fd = data_file("/tmp", DATA_SIZE);
	uint64_t cpu_ns = 0;

	for (size_t i = 0; i < ARRAY_SIZE(entries); i++) {
		size_t len = i % 50 < 2 ? DATA_SIZE - i : i * 13;

		entries[i] = entry_for(ops[i % ARRAY_SIZE(ops)],
				       i % 3 ? kws_file(fd, i, len) : kws_memory(data + i, len),
				       out[i], sizeof(out[i]));
		entries[i].user_data = ~i;
	}
	assert_int_equal(kws_run_batch(dev, entries, ARRAY_SIZE(entries), &cpu_ns), 0);
	assert_true(cpu_ns > 0);
	for (size_t i = 0; i < ARRAY_SIZE(entries); i++) {
		assert_int_equal(entries[i].user_data, ~i);
		assert_int_equal(entries[i].in_len, entries[i].src.len);
		assert_digest(out[i], entries[i].op, data + i, entries[i].src.len);
	}
	close(fd);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(known_vectors),
		TEST(crc32c_matches_the_bitwise_definition),
		TEST(verity_at_each_level_boundary),
		TEST(verity_with_blocks_that_cross_windows),
		TEST(tmpfs_agrees_with_memory),
		TEST(cold_and_direct_disk_reads_agree_with_memory),
		TEST(holes_read_as_zeros),
		TEST(streams_agree_with_one_entry),
		TEST(a_mixed_batch_gives_each_entry_its_own_answer),
	};

	return cmocka_run_group_tests(tests, set_up, NULL);
}
