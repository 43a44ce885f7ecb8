// SPDX-License-Identifier: MIT
/* Signals, death, limits and accounting. */
#include <pthread.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "ioctl_rig.h"

#define CGROUPS "/tmp/kws-cgroups"

static struct kws_batch interrupted(struct kws_entry *entries, uint32_t count)
{
	struct kws_batch batch = batch_for(entries, count);

	send_signals(50000, 0);
	assert_int_equal(try_ioctl(KWS_IOCTL_RUN, &batch), -EINTR);
	send_signals(0, 0);
	assert_int_not_equal(batch.id, 0);
	return batch;
}

/* Each small entry writes over its own input, so running twice would change its answer. */
static int run_under_signals(int flags)
{
	static uint8_t cells[150][32];
	static struct kws_entry entries[ARRAY_SIZE(cells) + 1];
	struct kws_batch batch = batch_for(entries, ARRAY_SIZE(entries));
	int fd = data_file("/disk", DATA_SIZE), direct = reopen(fd, O_RDONLY | O_DIRECT);
	int err, interruptions = 0;

	memcpy(cells, data, sizeof(cells));
	entries[0] = entry_for(sha256, kws_file(direct, 0, KWS_TO_EOF), out, sizeof(out));
	for (size_t i = 0; i < ARRAY_SIZE(cells); i++)
		entries[i + 1] = entry_for(sha256, kws_memory(cells[i], 32), cells[i], 32);

	send_signals(signal_period(), flags);
	while ((err = try_ioctl(KWS_IOCTL_RUN, &batch)) == -EINTR)
		interruptions++;
	send_signals(0, 0);

	assert_int_equal(err, 0);
	assert_int_equal(batch.id, 0);
	assert_int_equal(batch.failed, 0);
	assert_digest(out, sha256, data, DATA_SIZE);
	for (size_t i = 0; i < ARRAY_SIZE(cells); i++)
		assert_digest(cells[i], sha256, data + 32 * i, 32);
	close(direct);
	close(fd);
	return interruptions;
}

DEFINE_TEST(a_resumed_batch_runs_each_entry_once)
{
	assert_true(run_under_signals(0) > 0);
}

DEFINE_TEST(a_restarted_call_runs_each_entry_once)
{
	assert_int_equal(run_under_signals(SA_RESTART), 0);
}

DEFINE_TEST(an_interrupted_batch_holds_its_module_until_cancelled)
{
	struct kws_entry entry = endless();
	struct kws_batch batch = interrupted(&entry, 1);

	assert_int_equal(device_info().user_handles, 1);
	assert_int_equal(device_info().user_entries, 1);
	assert_int_equal(read_number(OPS_REFERENCES, ""), 1);
	assert_int_equal(cancel(batch.id), 0);
	assert_int_equal(cancel(batch.id), -ESRCH);
	assert_int_equal(try_ioctl(KWS_IOCTL_RUN, &batch), -ESRCH);
	assert_int_equal(nothing_is_held(NULL), 0);
	assert_int_equal(read_number(OPS_REFERENCES, ""), 0);
}

DEFINE_TEST(only_the_same_call_from_the_same_process_resumes)
{
	struct kws_entry entry = endless();
	struct kws_batch batch = interrupted(&entry, 1);
	pid_t child = fork();

	if (!child)
		_exit(try_ioctl(KWS_IOCTL_RUN, &batch) != -ESRCH);
	assert_int_equal(wait_for(child), 0);
	batch.count = 2;
	assert_int_equal(try_ioctl(KWS_IOCTL_RUN, &batch), -EINVAL);
}

DEFINE_TEST(close_cancels_batches_and_streams)
{
	struct kws_entry entries[8], stream = { .op = sha256, .flags = KWS_ENTRY_MORE };

	for (size_t i = 0; i < ARRAY_SIZE(entries); i++)
		entries[i] = endless();
	assert_int_equal(run(&stream), 0);
	interrupted(entries, ARRAY_SIZE(entries));
	assert_int_equal(device_info().user_handles, 2);
	close(dev);
	dev = kws_open();
}

/* The parent keeps the descriptor open, so closing it cannot be what cleans up. */
static void die_mid_batch(int number)
{
	struct kws_entry entries[] = { endless(), endless(), endless(), endless() };
	pid_t child = fork();

	if (!child)
		_exit(kws_run_batch(dev, entries, ARRAY_SIZE(entries), NULL));
	while (!device_info().user_bytes)
		usleep(1000);
	assert_int_equal(kill(child, number), 0);
	assert_int_equal(wait_for(child), number);
	assert_int_equal(nothing_is_held(NULL), 0);
}

DEFINE_TEST(sigkill_ends_a_batch)
{
	die_mid_batch(SIGKILL);
}

/* The kernel does not count this one as fatal until the call has returned. */
DEFINE_TEST(a_core_dumping_signal_ends_a_batch)
{
	die_mid_batch(SIGQUIT);
}

DEFINE_TEST(truncation_gives_a_short_count)
{
	struct kws_entry entry = endless();
	struct kws_batch batch = interrupted(&entry, 1);

	assert_int_equal(ftruncate(entry.src.fd, 0), 0);
	close(entry.src.fd);
	assert_int_equal(try_ioctl(KWS_IOCTL_RUN, &batch), 0);
	assert_int_equal(entry.status, 0);
	assert_in_range(entry.in_len, 1, 1ULL << 32);
	assert_digest(out, verity, map(entry.in_len, PROT_READ), entry.in_len);
}

DEFINE_TEST(unmapping_the_source_fails_its_entry)
{
	const size_t size = 1024 * MIB;
	void *memory = map(size, PROT_READ);
	struct kws_entry entry = entry_for(sha256, kws_memory(memory, size), out, sizeof(out));
	struct kws_batch batch = interrupted(&entry, 1);

	assert_int_equal(munmap(memory, size), 0);
	assert_int_equal(try_ioctl(KWS_IOCTL_RUN, &batch), 0);
	assert_int_equal(entry.status, -EFAULT);
}

static void *run_large(void *results)
{
	struct kws_entry entries[4];

	for (size_t i = 0; i < ARRAY_SIZE(entries); i++)
		entries[i] = entry_for(crc32c, kws_memory(data + 1, DATA_SIZE - 1),
				       (uint32_t *)results + i, sizeof(uint32_t));
	return kws_run_batch(dev, entries, ARRAY_SIZE(entries), NULL) ? NULL : results;
}

DEFINE_TEST(batches_finish_past_the_shared_limits)
{
	struct kws_entry entries[] = { endless(), endless() };
	struct digest expected = digest_of(crc32c, kws_memory(data + 1, DATA_SIZE - 1));
	uint32_t results[3][4];
	struct kws_batch batch;
	pthread_t threads[3];

	set_limit(PARAMETERS "max_user_entries", 1);
	set_limit(PARAMETERS "max_user_bytes", 1);
	batch = interrupted(entries, ARRAY_SIZE(entries));
	assert_int_equal(device_info().user_entries, 1);
	assert_in_range(device_info().user_bytes, 0, defaults.window_bytes);

	for (int i = 0; i < 3; i++)
		assert_int_equal(pthread_create(&threads[i], NULL, run_large, results[i]), 0);
	for (int i = 0; i < 3; i++) {
		void *succeeded;

		assert_int_equal(pthread_join(threads[i], &succeeded), 0);
		assert_non_null(succeeded);
		for (int j = 0; j < 4; j++)
			assert_memory_equal(&results[i][j], expected.bytes, expected.len);
	}
	assert_int_equal(cancel(batch.id), 0);
}

DEFINE_TEST(handles_are_limited_for_each_user)
{
	struct kws_entry entry = { .op = xxh64, .flags = KWS_ENTRY_MORE }, second = entry;
	int same_user = kws_open(), other_user = open_as_nobody();
	struct kws_entry empty = { .op = nop };

	set_limit(PARAMETERS "max_user_handles", 2);
	assert_int_equal(run(&entry), 0);
	assert_int_equal(kws_run_batch(same_user, &second, 1, NULL), 1);
	assert_int_equal(second.status, -EAGAIN);
	assert_int_equal(run(&entry), 0);

	set_limit(PARAMETERS "max_user_handles", 1);
	assert_int_equal(kws_run_batch(same_user, &empty, 1, NULL), -EAGAIN);
	assert_int_equal(kws_run_batch(other_user, &empty, 1, NULL), 0);
	assert_int_equal(cancel(entry.stream), 0);
	close(same_user);
	close(other_user);
}

DEFINE_TEST(pins_need_no_memlock_and_are_all_released)
{
	struct kws_entry entry = entry_for(xxh64, kws_memory(data + 9, DATA_SIZE - 9), out, 8);
	long before = pins_held();
	pid_t child = fork();

	if (!child) {
		const struct rlimit none = {};

		_exit(setrlimit(RLIMIT_MEMLOCK, &none) || setuid(NOBODY) ||
		      kws_run_batch(dev, &entry, 1, NULL));
	}
	assert_int_equal(wait_for(child), 0);
	assert_int_equal(pins_held(), before);
}

static void enter_cgroup(void)
{
	assert_int_equal(mkdir(CGROUPS, 0700), 0);
	assert_int_equal(mount("none", CGROUPS, "cgroup2", 0, NULL), 0);
	write_text(CGROUPS "/cgroup.subtree_control", "+memory");
	assert_int_equal(mkdir(CGROUPS "/test", 0700), 0);
	write_text(CGROUPS "/test/cgroup.procs", "0");
}

static void leave_cgroup(void)
{
	write_text(CGROUPS "/cgroup.procs", "0");
	assert_eventually(!rmdir(CGROUPS "/test") || errno == ENOENT);
	assert_int_equal(umount(CGROUPS) || rmdir(CGROUPS), 0);
}

/* The levels of a Merkle tree are allocated by workers, as the input reaches them. */
DEFINE_TEST(what_workers_allocate_is_charged_to_the_submitter)
{
	struct kws_verity_params params = { .block_size = 64 };
	static struct kws_entry entries[600];
	int other = kws_open();
	long before, after;

	enter_cgroup();
	for (size_t i = 0; i < ARRAY_SIZE(entries); i++) {
		entries[i] = (struct kws_entry){ .op = verity, .flags = KWS_ENTRY_MORE };
		entries[i].params = (uintptr_t)&params;
		entries[i].params_len = sizeof(params);
	}
	assert_int_equal(kws_run_batch(other, entries, ARRAY_SIZE(entries), NULL), 0);
	before = read_number(CGROUPS "/test/memory.current", "");
	for (size_t i = 0; i < ARRAY_SIZE(entries); i++) {
		entries[i].params_len = 0;
		entries[i].src = kws_memory(data, 4 * KIB);
	}
	assert_int_equal(kws_run_batch(other, entries, ARRAY_SIZE(entries), NULL), 0);
	after = read_number(CGROUPS "/test/memory.current", "");

	close(other);
	leave_cgroup();
	/* Five levels each come to 1.5 MiB, and a cgroup's count can be 0.5 MiB ahead. */
	assert_true(after - before > (long)(768 * KIB));
}

DEFINE_TEST(the_pages_of_uncached_reads_are_charged_to_the_submitter)
{
	int fd = data_file("/disk", DATA_SIZE), direct = reopen(fd, O_RDONLY | O_DIRECT);
	long runners = sysconf(_SC_NPROCESSORS_ONLN) + 14, charged, held;
	struct kws_entry blocker = gated(), readers[2];

	enter_cgroup();
	/* With every runner at the gate, the readers' windows have to wait. */
	for (long i = 0; i < runners; i++)
		submit(&blocker, 1);
	assert_eventually(test_ops_count("waiting") == runners);
	charged = -read_number(CGROUPS "/test/memory.current", "");
	for (size_t i = 0; i < ARRAY_SIZE(readers); i++) {
		readers[i] = entry_for(xxh64, kws_file(direct, 0, KWS_TO_EOF), out, 8);
		submit(&readers[i], 1);
	}
	held = (long)device_info().user_bytes;
	charged += read_number(CGROUPS "/test/memory.current", "");
	close(dev);
	dev = kws_open();
	leave_cgroup();
	close(direct);
	close(fd);
	assert_true(held >= (long)(4 * MIB));
	assert_true(charged > held * 3 / 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RESTORING(a_resumed_batch_runs_each_entry_once),
		RESTORING(a_restarted_call_runs_each_entry_once),
		RESTORING(an_interrupted_batch_holds_its_module_until_cancelled),
		RESTORING(only_the_same_call_from_the_same_process_resumes),
		RESTORING(close_cancels_batches_and_streams),
		RESTORING(sigkill_ends_a_batch),
		RESTORING(a_core_dumping_signal_ends_a_batch),
		RESTORING(truncation_gives_a_short_count),
		RESTORING(unmapping_the_source_fails_its_entry),
		RESTORING(batches_finish_past_the_shared_limits),
		RESTORING(handles_are_limited_for_each_user),
		RESTORING(pins_need_no_memlock_and_are_all_released),
		RESTORING(what_workers_allocate_is_charged_to_the_submitter),
		RESTORING(the_pages_of_uncached_reads_are_charged_to_the_submitter),
	};

	return cmocka_run_group_tests(tests, set_up_rig, NULL);
}
