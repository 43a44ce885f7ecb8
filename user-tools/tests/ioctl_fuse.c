// SPDX-License-Identifier: MIT
/*
 * Sources on FUSE, where a user's process decides what a read does.
 *
 * Sources: tests/ioctl/fuse_server.c
 * Packages: fuse3
 */
#include <sys/mount.h>
#include <sys/stat.h>

#include "ioctl/fuse_server.h"
#include "ioctl_rig.h"

#define FOLDER "/tmp/kws-fuse"
#define SIZE (2 * MIB + 100 * KIB + 1)

static pid_t server;
static int stalls[2];

static int start_server(void **state)
{
	(void)state;
	assert_int_equal(mkdir(FOLDER, 0700) || pipe(stalls), 0);
	server = fork();
	if (!server)
		_exit(close(dev) || serve_fuse(FOLDER, data, SIZE, stalls[1]));
	assert_eventually(!access(FOLDER "/cached", F_OK));
	/* The first close asks the server, and teaches the kernel not to ask again. */
	close(open(FOLDER "/cached", O_RDONLY));
	return 0;
}

static int stop_server(void **state)
{
	assert_int_equal(kill(server, SIGKILL), 0);
	wait_for(server);
	assert_int_equal(umount2(FOLDER, MNT_DETACH) || rmdir(FOLDER), 0);
	return restore(state);
}

static int open_file(const char *path)
{
	int fd = open(path, O_RDONLY);

	assert_true(fd >= 0);
	return fd;
}

static void assert_right(int fd, size_t offset)
{
	struct digest got = digest_of(crc32c, kws_file(fd, offset, KWS_TO_EOF));

	assert_int_equal(got.in_len, SIZE - offset);
	assert_int_equal(crc_in(got.bytes), crc_extend(0, data + offset, SIZE - offset));
}

DEFINE_TEST(answers_are_right_and_errors_pass_through)
{
	struct kws_entry entry = entry_for(crc32c, kws_file(open_file(FOLDER "/broken"), 0, SIZE),
					   out, sizeof(out));

	assert_right(open_file(FOLDER "/cached"), 0);
	assert_right(open_file(FOLDER "/cached"), 4097);
	assert_right(open_file(FOLDER "/direct"), SIZE - 200 * KIB);
	assert_int_equal(run(&entry), -EIO);
}

static pid_t start_reader(int fd, bool submitting)
{
	struct kws_entry entry = entry_for(crc32c, kws_file(fd, 0, KWS_TO_EOF), out, sizeof(out));
	struct kws_wait report;
	pid_t child = fork();

	if (!child && submitting)
		_exit(kws_submit_batch(dev, &entry, 1, 0, NULL) ||
		      kws_wait_batch(dev, 0, -1, &report));
	if (!child)
		_exit(kws_run_batch(dev, &entry, 1, NULL));
	return child;
}

/*
 * The same user, the same descriptor, and more readers than there are workers and
 * runners. If @read_arrives, the server gets as far as taking the first one's read.
 */
static void assert_only_readers_stall(int fd, bool read_arrives)
{
	pid_t readers[20];
	char byte;

	for (size_t i = 0; i < ARRAY_SIZE(readers); i++) {
		readers[i] = start_reader(fd, i % 2);
		assert_eventually(device_info().user_entries == i + 1);
		if (read_arrives && !i)
			assert_int_equal(read(stalls[0], &byte, 1), 1);
	}

	assert_right(data_file("/tmp", SIZE), 0);
	assert_int_equal(report_of(submit(&(struct kws_entry){ .op = nop }, 1)).failed, 0);
	assert_int_equal(device_info().user_entries, ARRAY_SIZE(readers));
	for (size_t i = 0; i < ARRAY_SIZE(readers); i++) {
		int status;

		assert_int_equal(kill(readers[i], SIGKILL), 0);
		assert_eventually(waitpid(readers[i], &status, WNOHANG) == readers[i]);
		assert_int_equal(status, SIGKILL);
	}
	assert_eventually(all_is_released());
}

DEFINE_TEST(a_read_that_never_returns_stalls_only_its_killable_submitters)
{
	assert_only_readers_stall(open_file(FOLDER "/stalled"), true);
}

DEFINE_TEST(a_stopped_server_stalls_only_its_killable_submitters)
{
	int status, fd = open_file(FOLDER "/direct");

	assert_int_equal(kill(server, SIGSTOP), 0);
	assert_int_equal(waitpid(server, &status, WUNTRACED), server);
	assert_only_readers_stall(fd, false);
}

#define SERVED(fn) cmocka_unit_test_setup_teardown(fn, start_server, stop_server)

int main(void)
{
	const struct CMUnitTest tests[] = {
		SERVED(answers_are_right_and_errors_pass_through),
		SERVED(a_read_that_never_returns_stalls_only_its_killable_submitters),
		SERVED(a_stopped_server_stalls_only_its_killable_submitters),
	};

	return cmocka_run_group_tests(tests, set_up_rig, NULL);
}
