// SPDX-License-Identifier: MIT
/*
 * ioctl_files FOLDER: file sources on the file system that FOLDER is in.
 * ioctl_files --read FILE...: each file's digest is that of what read() gives.
 * ioctl_files --large: inputs far past the memlock limit, for a user without privilege.
 */
#include <grp.h>
#include <sys/resource.h>

#include "ioctl_rig.h"

#define SIZE (2 * MIB + 3 * PAGE + 5)

static char **arguments;

static int new_file(size_t len)
{
	char path[256];
	int fd;

	assert_true(snprintf(path, sizeof(path), "%s/kws-XXXXXX", arguments[1]) > 0);
	fd = mkstemp(path);
	assert_true(fd >= 0);
	assert_int_equal(pwrite(fd, data, len, 0), len);
	assert_int_equal(fsync(fd) || posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED), 0);
	assert_int_equal(unlink(path), 0);
	return fd;
}

static void assert_gives(struct kws_buffer src, uint32_t crc, size_t len)
{
	struct digest got = digest_of(crc32c, src);

	assert_int_equal(got.in_len, len);
	assert_int_equal(crc_in(got.bytes), crc);
}

/* The product of two polynomials modulo CRC32C's, with x^0 in the top bit. */
static uint32_t multiply(uint32_t a, uint32_t b)
{
	uint32_t product = 0;

	for (; a; a <<= 1) {
		product ^= a >> 31 ? b : 0;
		b = b >> 1 ^ (b & 1 ? 0x82f63b78 : 0);
	}
	return product;
}

/* As crc_extend() on @len zeros. */
static uint32_t crc_skip(uint32_t crc, uint64_t len)
{
	crc = ~crc;
	for (uint32_t power = 1U << 23; len; len >>= 1, power = multiply(power, power))
		crc = len & 1 ? multiply(crc, power) : crc;
	return ~crc;
}

DEFINE_TEST(cold_and_cached_ranges)
{
	int fd = new_file(SIZE);

	assert_gives(kws_file(fd, 0, KWS_TO_EOF), crc_extend(0, data, SIZE), SIZE);
	assert_gives(kws_file(fd, PAGE - 1, 9000), crc_extend(0, data + PAGE - 1, 9000), 9000);
	assert_gives(kws_file(fd, SIZE - 2, 100), crc_extend(0, data + SIZE - 2, 2), 2);
	assert_gives(kws_file(fd, SIZE + 1, 100), 0, 0);
	close(fd);
}

DEFINE_TEST(holes)
{
	uint32_t crc = crc_extend(crc_skip(crc_extend(0, data, 10), MIB - 1), data, 5000);
	int fd = new_file(10);

	assert_int_equal(pwrite(fd, data, 5000, MIB + 9), 5000);
	assert_int_equal(ftruncate(fd, SIZE), 0);
	assert_gives(kws_file(fd, 0, KWS_TO_EOF), crc_skip(crc, SIZE - MIB - 5009), SIZE);
	close(fd);
}

/* Workers may still have the pages that go. They must see zeros in them, and nothing else. */
DEFINE_TEST(truncation_mid_run)
{
	int fd = new_file(0);
	struct kws_entry entry = entry_for(crc32c, kws_file(fd, 0, KWS_TO_EOF), out, sizeof(out));
	uint32_t id;

	assert_int_equal(ftruncate(fd, 1LL << 36), 0);
	id = submit(&entry, 1);
	assert_int_equal(ftruncate(fd, 100), 0);
	close(fd);
	assert_int_equal(report_of(id).failed, 0);
	assert_in_range(entry.in_len, 100, 2ULL * defaults.ahead_bytes);
	assert_int_equal(crc_in(out), crc_skip(0, entry.in_len));
}

DEFINE_TEST(as_read)
{
	for (char **path = arguments + 2; *path; path++) {
		int fd = open(*path, O_RDONLY);
		struct kws_entry entry = entry_for(crc32c, kws_file(fd, 0, KWS_TO_EOF), out, 4);
		uint32_t crc = 0;
		ssize_t got;

		while ((got = read(fd, data, 64 * KIB)) > 0)
			crc = crc_extend(crc, data, got);
		assert_int_equal(got || !crc || lseek(fd, 0, SEEK_SET), 0);
		/* Some files of /proc can only be read, and then the library sends a stream. */
		if (run(&entry) == -ESPIPE && !strncmp(*path, "/proc/self/", 11))
			assert_int_equal(kws_digest_fd(dev, crc32c, NULL, 0, fd, out, 4), 4);
		else
			assert_int_equal(entry.status, 0);
		assert_int_equal(crc_in(out), crc);
		close(fd);
	}
}

DEFINE_TEST(a_sparse_file_of_1_gib)
{
	const size_t size = 1024 * MIB, middle = 700 * MIB + 1;
	uint32_t crc = crc_extend(crc_skip(crc_extend(0, data, 99), middle - 99), data, 5000);
	int fd = data_file("/tmp", 99);

	assert_int_equal(pwrite(fd, data, 5000, middle), 5000);
	assert_int_equal(pwrite(fd, data, 1, size - 1), 1);
	crc = crc_extend(crc_skip(crc, size - 1 - middle - 5000), data, 1);
	assert_gives(kws_file(fd, 0, KWS_TO_EOF), crc, size);
	close(fd);
}

DEFINE_TEST(an_unaligned_buffer_of_256_mib)
{
	const size_t size = 256 * MIB, step = 32 * KIB;
	uint8_t *buffer = (uint8_t *)map(size + PAGE, PROT_READ | PROT_WRITE) + 5;
	uint32_t crc = 0;

	/* One page in eight gets memory of its own: 32 MiB, or all with huge pages. */
	for (size_t at = 0; at < size; at += step) {
		buffer[at] = data[at / step];
		crc = crc_skip(crc_extend(crc, buffer + at, 1), step - 1);
	}
	assert_gives(kws_memory(buffer, size), crc, size);
}

static int set_up_as_nobody(void **state)
{
	struct rlimit memlock;

	assert_int_equal(setgroups(0, NULL) || setgid(NOBODY) || setuid(NOBODY), 0);
	assert_int_equal(getrlimit(RLIMIT_MEMLOCK, &memlock), 0);
	assert_in_range(memlock.rlim_cur, 0, 8 * MIB);
	return set_up(state);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest in_folder[] = {
		RESTORING(cold_and_cached_ranges),
		RESTORING(holes),
		RESTORING(truncation_mid_run),
	};
	const struct CMUnitTest large[] = {
		TEST(a_sparse_file_of_1_gib),
		TEST(an_unaligned_buffer_of_256_mib),
	};
	const struct CMUnitTest named[] = { TEST(as_read) };

	arguments = argv;
	if (argc == 2 && !strcmp(argv[1], "--large"))
		return cmocka_run_group_tests(large, set_up_as_nobody, NULL);
	if (argc > 2 && !strcmp(argv[1], "--read"))
		return cmocka_run_group_tests(named, set_up, NULL);
	return argc == 2 ? cmocka_run_group_tests(in_folder, set_up_rig, NULL) : 2;
}
