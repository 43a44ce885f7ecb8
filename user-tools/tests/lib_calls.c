// SPDX-License-Identifier: MIT
/* What libkws adds to the ioctls. */
#include <time.h>

#include "ioctl_common.h"

static uint8_t out[KWS_MAX_DIGEST_SIZE];

static int digest_fd(uint32_t op, int fd)
{
	return kws_digest_fd(dev, op, NULL, 0, fd, out, sizeof(out));
}

DEFINE_TEST(listing_and_finding_agree)
{
	struct kws_op_info op = {}, found;
	int err, built_in = 0;

	while (!(err = kws_next_op(dev, op.id, &op))) {
		assert_int_equal(kws_find_op(dev, op.name, &found), 0);
		found.flags = op.flags;
		assert_memory_equal(&found, &op, sizeof(op));
		built_in += op.id == nop || op.id == crc32c || op.id == xxh64 || op.id == sha256 ||
			    op.id == verity;
	}
	assert_int_equal(err, -ENOENT);
	assert_int_equal(built_in, 5);
	assert_int_equal(kws_next_op(dev, UINT32_MAX, &op), -ENOENT);
	assert_int_equal(kws_find_op(dev, "a-name-that-is-longer-than-any-can-be", &op), -ENOENT);
	assert_int_equal(kws_find_op(dev, "fsverity", &op), 0);
	assert_int_equal(op.params_size, sizeof(struct kws_verity_params));
	assert_int_equal(op.max_output, KWS_MAX_DIGEST_SIZE);
}

DEFINE_TEST(a_failed_call_leaves_no_entry_looking_done)
{
	struct kws_entry entry = { .op = nop };

	assert_int_equal(kws_run_batch(-1, &entry, 1, NULL), -EBADF);
	assert_int_equal(entry.status, -ECANCELED);
}

DEFINE_TEST(a_file_is_read_from_its_position_to_its_end)
{
	int fd = data_file("/tmp", 10000);

	assert_int_equal(lseek(fd, 123, SEEK_SET), 123);
	assert_int_equal(digest_fd(sha256, fd), 32);
	assert_digest(out, sha256, data + 123, 10000 - 123);
	assert_int_equal(lseek(fd, 0, SEEK_CUR), 10000);
	assert_int_equal(digest_fd(sha256, reopen(fd, O_WRONLY)), -EBADF);
	assert_int_equal(digest_fd(sha256, open("/tmp", O_RDONLY)), -EISDIR);
}

DEFINE_TEST(pipes_of_any_length)
{
	const size_t lengths[] = { 0, 1, MIB, 2 * MIB + 1 };
	struct kws_verity_params params = { .block_size = 1024, .salt_size = 1, .salt = { 7 } };

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		struct digest expected = digest_with(verity, kws_memory(data, lengths[i]), &params);
		pid_t child;
		int ends[2];

		assert_int_equal(pipe(ends), 0);
		assert_int_equal(fcntl(ends[0], F_SETFL, i % 2 ? O_NONBLOCK : 0), 0);
		child = fork();
		if (!child)
			_exit(write(ends[1], data, lengths[i]) != (ssize_t)lengths[i]);
		close(ends[1]);
		assert_int_equal(kws_digest_fd(dev, verity, &params, sizeof(params), ends[0], out,
					       sizeof(out)), 32);
		assert_memory_equal(out, expected.bytes, 32);
		assert_int_equal(wait_for(child), 0);
		close(ends[0]);
	}
}

/* /proc/self/mem cannot be read in place, and fails where nothing is mapped. */
DEFINE_TEST(a_read_error_closes_the_stream)
{
	uint8_t *memory = map(2 * MIB + 2 * PAGE, PROT_READ);
	int fd = open("/proc/self/mem", O_RDONLY);

	assert_int_equal(munmap(memory + 2 * MIB, PAGE), 0);
	assert_int_equal(lseek(fd, (off_t)memory, SEEK_SET), (off_t)memory);
	assert_int_equal(digest_fd(xxh64, fd), -EIO);
	assert_int_equal(lseek(fd, 0, SEEK_CUR), (off_t)memory + 2 * MIB);
}

/* Some of these can be read in place, and some cannot. */
DEFINE_TEST(files_that_misstate_their_size)
{
	static const char *const paths[] = {
		"/proc/version", "/proc/filesystems", "/proc/self/cmdline", "/proc/self/mounts",
		"/proc/sys/kernel/ostype", "/sys/devices/system/cpu/possible",
	};
	static char text[64 * KIB];

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		int fd = open(paths[i], O_RDONLY);
		ssize_t len = pread(fd, text, sizeof(text), 0);

		assert_true(len > 0);
		assert_int_equal(digest_fd(xxh64, fd), 8);
		assert_digest(out, xxh64, text, (size_t)len);
		close(fd);
	}
}

DEFINE_TEST(submitted_batches_come_back_by_id_or_as_any)
{
	struct kws_entry entries[2][2];
	struct kws_wait result;
	uint8_t sums[2][8];
	uint32_t ids[2];

	for (size_t i = 0; i < 2; i++) {
		entries[i][0] = entry_for(xxh64, kws_memory(data, 100 + i), sums[i], 8);
		entries[i][1] = (struct kws_entry){ .op = i ? nop : UINT32_MAX };
		assert_int_equal(kws_submit_batch(dev, entries[i], 2, 70 + i, &ids[i]), 0);
	}
	assert_int_equal(kws_wait_batch(dev, ids[1], -1, &result), 0);
	assert_true(result.id == ids[1] && result.user_data == 71 && !result.failed);
	assert_int_equal(kws_wait_batch(dev, 0, INT64_MAX, &result), 0);
	assert_true(result.id == ids[0] && result.user_data == 70 && result.failed == 1);
	for (size_t i = 0; i < 2; i++)
		assert_digest(sums[i], xxh64, data, 100 + i);
	assert_int_equal(kws_wait_batch(dev, ids[0], 0, &result), -ESRCH);
	assert_int_equal(kws_cancel_id(dev, ids[0]), -ESRCH);
}

DEFINE_TEST(a_wait_times_out_and_a_batch_is_cancelled)
{
	const int64_t timeout_ns = 20000000;
	int fd = data_file("/tmp", 0);
	struct kws_entry entry = entry_for(sha256, kws_file(fd, 0, KWS_TO_EOF), out, sizeof(out));
	struct timespec before, after;
	struct kws_wait result;
	uint32_t id;

	/* No machine hashes this in the time. */
	assert_int_equal(ftruncate(fd, (off_t)1 << 40), 0);
	assert_int_equal(kws_submit_batch(dev, &entry, 1, 0, &id), 0);
	assert_int_equal(kws_wait_batch(dev, id, 0, &result), -ETIME);
	clock_gettime(CLOCK_MONOTONIC, &before);
	assert_int_equal(kws_wait_batch(dev, id, timeout_ns, &result), -ETIME);
	clock_gettime(CLOCK_MONOTONIC, &after);
	assert_true((after.tv_sec - before.tv_sec) * 1000000000 + after.tv_nsec - before.tv_nsec >=
		    timeout_ns);
	assert_int_equal(kws_cancel_id(dev, id), 0);
	assert_int_equal(kws_wait_batch(dev, id, -1, &result), 0);
	assert_int_equal(result.status, -ECANCELED);
	assert_int_equal(entry.status, -ECANCELED);
	close(fd);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(listing_and_finding_agree),
		TEST(a_failed_call_leaves_no_entry_looking_done),
		TEST(a_file_is_read_from_its_position_to_its_end),
		TEST(pipes_of_any_length),
		TEST(a_read_error_closes_the_stream),
		TEST(files_that_misstate_their_size),
		TEST(submitted_batches_come_back_by_id_or_as_any),
		TEST(a_wait_times_out_and_a_batch_is_cancelled),
	};

	return cmocka_run_group_tests(tests, set_up, NULL);
}
