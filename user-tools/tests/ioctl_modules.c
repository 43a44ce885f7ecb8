// SPDX-License-Identifier: MIT
/* Other modules' operations: transforms, the sample, and going away under load. */
#include <limits.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include "ioctl_rig.h"

#define REVERSE_MAX (5 * MIB)

static uint8_t *output;

static void load(const char *module)
{
	pid_t child = fork();

	if (!child)
		_exit(execl("/bin/modprobe", "modprobe", module, NULL));
	assert_int_equal(wait_for(child), 0);
}

static int unload(const char *module)
{
	return syscall(SYS_delete_module, module, O_NONBLOCK) ? -errno : 0;
}

static struct kws_entry reversing(struct kws_buffer src)
{
	return entry_for(reverse, src, output, REVERSE_MAX);
}

DEFINE_TEST(the_sample_checks_its_parameters_and_works)
{
	struct { uint32_t key_size; char key[12]; } params = { 3, "abc" };
	struct kws_entry entry = entry_for(0, kws_memory("ABCab", 5), out, 5);

	load("kws_sample_op");
	entry.op = op_id("sample-xor");
	assert_int_equal(run(&entry), -EINVAL);
	entry.params = (uintptr_t)&params;
	entry.params_len = sizeof(params);
	assert_int_equal(run(&entry), 0);
	assert_int_equal(entry.out_len, 5);
	assert_memory_equal(out, "   \0", 5);
	assert_int_equal(unload("kws_sample_op"), 0);
	assert_int_equal(run(&entry), -ENOENT);
}

DEFINE_TEST(a_transform_gets_its_input_whole)
{
	static const size_t lengths[] = { 0, 1, PAGE + 1, 2 * MIB + 1 };
	int fd = data_file("/tmp", DATA_SIZE);
	struct kws_entry entry;

	for (size_t i = 0; i < 2 * ARRAY_SIZE(lengths); i++) {
		size_t len = lengths[i / 2], from = DATA_SIZE - len;

		entry = reversing(i % 2 ? kws_memory(data + from, len) :
					  kws_file(fd, from, KWS_TO_EOF));
		memset(output, 7, len + 1);
		assert_int_equal(run(&entry), 0);
		assert_int_equal(entry.in_len, len);
		assert_int_equal(entry.out_len, len);
		assert_true(is_reversed(output, data + from, len));
		assert_int_equal(output[len], 7);
	}
	close(fd);
}

DEFINE_TEST(a_transform_refuses_what_does_not_fit)
{
	struct kws_entry entry = reversing(kws_memory(data, 100));
	struct kws_op_info op;

	assert_int_equal(kws_find_op(dev, "test-reverse", &op), 0);
	assert_int_equal(op.max_input, REVERSE_MAX);
	output[0] = data[99] + 1;
	entry.dst.len = 99;
	assert_int_equal(run(&entry), -ENOSPC);
	assert_int_equal(entry.out_len, 100);
	assert_int_not_equal(output[0], data[99]);

	entry.dst = kws_memory(map(PAGE, PROT_READ), PAGE);
	assert_int_equal(run(&entry), -EFAULT);
	entry.flags = KWS_ENTRY_MORE;
	assert_int_equal(run(&entry), -EINVAL);
	/* It would be EFAULT if any had been fetched. */
	entry = reversing(kws_memory(NULL, REVERSE_MAX + 1));
	assert_int_equal(run(&entry), -EMSGSIZE);
	entry = reversing(endless().src);
	assert_int_equal(run(&entry), -EMSGSIZE);
}

DEFINE_TEST(a_file_that_grows_past_the_limit_is_refused)
{
	int fd = data_file("/tmp", 10);
	struct kws_entry entries[] = {
		reversing(kws_memory(data, 10)), reversing(kws_file(fd, 0, KWS_TO_EOF)),
	};
	uint32_t id;

	/* The second entry is checked, but must wait for the first one's bytes. */
	set_limit(PARAMETERS "max_user_bytes", 1);
	id = submit(entries, 2);
	assert_int_equal(device_info().user_entries, 2);
	assert_int_equal(ftruncate(fd, REVERSE_MAX + 1), 0);
	assert_int_equal(report_of(id).failed, 1);
	assert_int_equal(entries[1].status, -EMSGSIZE);
	close(fd);
}

DEFINE_TEST(transforms_finish_at_any_limit)
{
	static const size_t limits[] = { 1, 100 * KIB, 128 * MIB };
	const size_t len = 20 * KIB + 1;
	struct kws_entry entries[24];

	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		set_limit(PARAMETERS "max_user_bytes", limits[i]);
		memset(output, 0, ARRAY_SIZE(entries) * len);
		for (size_t j = 0; j < ARRAY_SIZE(entries); j++)
			entries[j] = entry_for(reverse, kws_memory(data + j, len), output + j * len,
					       len);
		assert_int_equal(report_of(submit(entries, ARRAY_SIZE(entries))).failed, 0);
		for (size_t j = 0; j < ARRAY_SIZE(entries); j++)
			assert_true(is_reversed(output + j * len, data + j, len));
	}
}

/* Each unreported batch keeps a chunk, charged as 10 MiB because a file could need that much. */
DEFINE_TEST(parked_chunks_cannot_take_memory_without_end)
{
	int fd = data_file("/tmp", 1), parking = kws_open();
	struct kws_entry entry = reversing(kws_file(fd, 0, KWS_TO_EOF));
	int count = 0;

	set_limit(PARAMETERS "max_user_bytes", 1024 * MIB);
	while (device_info().user_bytes <= 513 * MIB) {
		assert_int_equal(kws_submit_batch(parking, &entry, 1, 0, NULL), 0);
		assert_in_range(++count, 1, 52);
	}
	set_limit(PARAMETERS "max_user_bytes", 16 * MIB);
	assert_int_equal(run(&entry), 0);
	set_limit(PARAMETERS "max_user_bytes", MIB);
	assert_int_equal(run(&entry), -EAGAIN);
	close(parking);
	close(fd);
}

DEFINE_TEST(a_module_in_use_stays_until_its_work_has_stopped)
{
	struct kws_entry entry = gated();
	uint32_t id = submit(&entry, 1);

	assert_eventually(test_ops_count("waiting") == 1);
	assert_int_equal(unload("kws_test_ops"), -EWOULDBLOCK);
	assert_int_equal(cancel(id), 0);
	report_of(id);
	assert_int_equal(unload("kws_test_ops"), 0);
	assert_int_equal(run(&entry), -ENOENT);
	load("kws_test_ops");
}

DEFINE_TEST(unregistering_waits_for_callbacks_and_not_for_user_space)
{
	struct kws_entry stream = { .op = gate, .flags = KWS_ENTRY_MORE }, running = gated();
	struct kws_entry unfed = entry_for(gate, endless().src, out, 1);
	uint32_t first = submit(&running, 1), second = submit(&unfed, 1);
	struct kws_op_info op;
	pid_t child;

	assert_int_equal(run(&stream), 0);
	assert_eventually(test_ops_count("waiting") == 1);
	child = fork();
	if (!child) {
		write_text(TEST_OPS "registered", "0");
		_exit(0);
	}
	assert_eventually(kws_find_op(dev, "test-gate", &op) == -ENOENT);
	assert_int_equal(test_ops_count("live"), 3);
	assert_int_equal(test_ops_count("registered"), 1);
	open_gate();
	assert_int_equal(wait_for(child), 0);
	assert_int_equal(test_ops_count("live"), 0);

	/* All three outlive the module. */
	assert_int_equal(unload("kws_test_ops"), 0);
	assert_int_equal(run(&stream), -ENOENT);
	assert_int_equal(report_of(first).failed, 0);
	assert_int_equal(report_of(second).failed, 1);
	assert_int_equal(unfed.status, -ENOENT);
	load("kws_test_ops");
}

DEFINE_TEST(a_module_can_fail_to_load_while_in_use)
{
	struct kws_entry stream = { .flags = KWS_ENTRY_MORE };
	char path[PATH_MAX];
	struct kws_op_info op;
	struct utsname system;
	pid_t child;

	assert_int_equal(unload("kws_test_ops") || uname(&system), 0);
	assert_true(snprintf(path, sizeof(path), "/lib/modules/%s/kws_test_ops.ko",
			     system.release) > 0);
	child = fork();
	/* Not modprobe, which would try again. */
	if (!child) {
		int fd = open(path, O_RDONLY);

		_exit(syscall(SYS_finit_module, fd, "fail_load=1", 0) ? errno : 0);
	}
	assert_eventually(!kws_find_op(dev, "test-gate", &op));
	stream.op = op.id;
	run(&stream);
	assert_int_equal(WEXITSTATUS(wait_for(child)), EIO);
	assert_int_equal(run(&stream), -ENOENT);
	load("kws_test_ops");
}

/* Runs batches until it is killed. Exits if an entry is neither right nor withdrawn. */
static void keep_reversing(atomic_uint *successes)
{
	for (;;) {
		struct kws_entry entries[16];
		struct kws_op_info op;

		usleep(1000);
		if (kws_find_op(dev, "test-reverse", &op))
			continue;
		memset(output, 0, ARRAY_SIZE(entries) * PAGE);
		for (size_t i = 0; i < ARRAY_SIZE(entries); i++)
			entries[i] = entry_for(op.id, kws_memory(data + i, PAGE), output + i * PAGE,
					       PAGE);
		if (kws_run_batch(dev, entries, ARRAY_SIZE(entries), NULL) < 0)
			_exit(1);
		for (size_t i = 0; i < ARRAY_SIZE(entries); i++) {
			/* It can go, or be forbidden, between the look-up and the batch. */
			if (entries[i].status == -ENOENT || entries[i].status == -EPERM)
				continue;
			if (entries[i].status || !is_reversed(output + i * PAGE, data + i, PAGE)) {
				print_error("a wrong entry, with status %d\n", entries[i].status);
				_exit(1);
			}
			++*successes;
		}
	}
}

DEFINE_TEST(a_module_comes_and_goes_under_load)
{
	atomic_uint *successes = mmap(NULL, PAGE, PROT_READ | PROT_WRITE,
				      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t child = fork();

	if (!child)
		keep_reversing(successes);
	for (int round = 1; round <= 30; round++) {
		unsigned int before = *successes;

		assert_eventually(*successes != before);
		if (round % 10) {
			write_text(TEST_OPS "registered", "0");
			write_text(TEST_OPS "registered", "1");
			continue;
		}
		/* As an administrator would, so that the load cannot keep the module for ever. */
		write_text(PARAMETERS "operations", "nop");
		assert_eventually(!unload("kws_test_ops"));
		write_text(PARAMETERS "operations", "*");
		load("kws_test_ops");
	}
	assert_int_equal(kill(child, SIGKILL), 0);
	assert_int_equal(wait_for(child), SIGKILL);
}

static int set_up_output(void **state)
{
	output = map(REVERSE_MAX, PROT_READ | PROT_WRITE);
	return set_up_rig(state);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RESTORING(the_sample_checks_its_parameters_and_works),
		RESTORING(a_transform_gets_its_input_whole),
		RESTORING(a_transform_refuses_what_does_not_fit),
		RESTORING(a_file_that_grows_past_the_limit_is_refused),
		RESTORING(transforms_finish_at_any_limit),
		RESTORING(parked_chunks_cannot_take_memory_without_end),
		RESTORING(a_module_in_use_stays_until_its_work_has_stopped),
		RESTORING(unregistering_waits_for_callbacks_and_not_for_user_space),
		RESTORING(a_module_can_fail_to_load_while_in_use),
		RESTORING(a_module_comes_and_goes_under_load),
	};

	return cmocka_run_group_tests(tests, set_up_output, NULL);
}
