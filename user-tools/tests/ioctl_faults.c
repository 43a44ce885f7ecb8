// SPDX-License-Identifier: MIT
/*
 * Fails each allocation and each copy in turn, in every call. A call or an entry
 * may then fail, with ENOMEM or EFAULT, but no answer is wrong and nothing stays held.
 */
#include <glob.h>

#include "ioctl_rig.h"

static int counter, file;
static unsigned int nth, failures;
static bool reached;

/* The counter is read and written through copies, which can themselves be the nth. */
static void arm(void)
{
	char text[16];
	int len = snprintf(text, sizeof(text), "%u", nth);

	assert_int_equal(pwrite(counter, text, len, 0), len);
}

static void disarm(void)
{
	char text[16] = "";

	reached = pread(counter, text, sizeof(text) - 1, 0) > 0 && text[0] == '0';
	while (pwrite(counter, "0", 1, 0) != 1)
		;
}

static bool succeeded(int err)
{
	if (err && err != -ENOMEM && err != -EFAULT)
		fail_msg("fault %u gave %d", nth, err);
	failures += err != 0;
	return !err;
}

/* Runs a scenario, which arms and disarms, until the fault lies beyond its end. */
static void sweep(void **state)
{
	void (*scenario)(void) = *state;
	long pins = pins_held();

	failures = 0;
	nth = 0;
	do {
		unsigned int before = failures;

		assert_in_range(++nth, 1, 2000);
		/* A new descriptor, so that its table has yet to be allocated. */
		close(dev);
		dev = kws_open();
		scenario();
		assert_true(reached || failures == before);
		assert_eventually(all_is_released());
	} while (reached);
	assert_int_equal(pins_held(), pins);
	assert_true(failures > 0);
	print_message("%u faults, of which %u showed\n", nth - 1, failures);
}

static struct kws_entry entries[6];
static uint8_t outputs[ARRAY_SIZE(entries)][3 * PAGE];
static struct digest verity_answer;

/* One entry of each kind. */
static struct kws_batch mixed_batch(void)
{
	static const struct kws_verity_params params = { .block_size = 1024 };

	memset(outputs, 0, sizeof(outputs));
	entries[0] = entry_for(crc32c, kws_memory(data + 1, 9000), outputs[0], 4);
	entries[1] = entry_for(crc32c, kws_file(file, 1, 9000), outputs[1], 4);
	entries[2] = entry_for(reverse, kws_memory(data, 9000), outputs[2], 9000);
	entries[3] = entry_for(reverse, kws_file(file, 0, 9000), outputs[3], 9000);
	entries[4] = entry_for(verity, kws_memory(data, 40000), outputs[4], 32);
	entries[4].params = (uintptr_t)&params;
	entries[4].params_len = sizeof(params);
	entries[5] = (struct kws_entry){ .op = gate, .flags = KWS_ENTRY_MORE };
	if (!verity_answer.len)
		verity_answer = digest_with(verity, entries[4].src, &params);
	return batch_for(entries, ARRAY_SIZE(entries));
}

static void check_answers(void)
{
	for (int i = 0; i < 2; i++) {
		if (succeeded(entries[i].status))
			assert_int_equal(crc_in(outputs[i]), crc_extend(0, data + 1, 9000));
		if (succeeded(entries[2 + i].status))
			assert_true(is_reversed(outputs[2 + i], data, 9000));
	}
	if (succeeded(entries[4].status))
		assert_memory_equal(outputs[4], verity_answer.bytes, 32);
	succeeded(entries[5].status);
}

/* A stream whose id was delivered is the caller's, even if the call then failed. */
static void finish_batch(int err)
{
	if (succeeded(err))
		check_answers();
	if (entries[5].stream)
		assert_int_equal(cancel(entries[5].stream), 0);
}

static void opening(void)
{
	int fd;

	/* As a user who has no record yet. */
	assert_int_equal(setresuid(NOBODY, 0, 0), 0);
	arm();
	fd = kws_open();
	disarm();
	assert_int_equal(setresuid(0, 0, 0), 0);
	if (succeeded(fd < 0 ? fd : 0))
		close(fd);
}

static void asking(void)
{
	struct kws_op_info by_name, next;
	struct kws_info info;
	int err;

	arm();
	err = kws_get_info(dev, &info) ?: kws_find_op(dev, "nop", &by_name) ?:
	      kws_next_op(dev, 0, &next);
	disarm();
	if (succeeded(err))
		assert_int_equal(by_name.id, nop);
}

static void running(void)
{
	struct kws_batch batch = mixed_batch();
	int err;

	arm();
	err = try_ioctl(KWS_IOCTL_RUN, &batch);
	disarm();
	finish_batch(err);
}

static void submitting(void)
{
	struct kws_batch batch = mixed_batch();
	int err;

	arm();
	err = try_ioctl(KWS_IOCTL_SUBMIT, &batch);
	disarm();
	finish_batch(err ?: report_of(batch.id).status);
}

static void waiting(void)
{
	uint32_t id = submit(entries, mixed_batch().count);
	struct kws_wait report;
	int err;

	arm();
	err = kws_wait_batch(dev, id, -1, &report);
	disarm();
	finish_batch(succeeded(err) ? report.status : report_of(id).status);
}

static void cancelling(void)
{
	struct kws_entry entry = gated();
	uint32_t id = submit(&entry, 1);
	int err;

	arm();
	err = cancel(id);
	disarm();
	if (!succeeded(err))
		assert_int_equal(cancel(id), 0);
	assert_int_equal(report_of(id).status, -ECANCELED);
}

/* Parks a run and resumes it. By a stop, since a fault in delivering to a handler is fatal. */
static void interrupting(void)
{
	struct kws_entry entry = gated();
	struct kws_batch batch = batch_for(&entry, 1);
	pid_t self = getpid(), child;
	int err;

	write_text(TEST_OPS "open", "0");
	child = fork();
	if (!child) {
		while (!test_ops_count("waiting"))
			usleep(1000);
		kill(self, SIGSTOP);
		while (state_of(self) != 'T')
			usleep(1000);
		open_gate();
		_exit(kill(self, SIGCONT));
	}
	arm();
	err = try_ioctl(KWS_IOCTL_RUN, &batch);
	disarm();
	kill(child, SIGKILL);
	wait_for(child);
	/* If the restarted call could not read its struct, the run is still there to resume. */
	if (!succeeded(err ?: entry.status) && batch.id)
		cancel(batch.id);
}

static void registering(void)
{
	int err, fd = open(TEST_OPS "registered", O_WRONLY);
	struct kws_op_info op;

	assert_int_equal(write(fd, "0", 1), 1);
	arm();
	err = write(fd, "1", 1) < 0 ? -errno : 0;
	disarm();
	assert_int_equal(kws_find_op(dev, "test-gate", &op), succeeded(err) ? 0 : -ENOENT);
	assert_int_equal(write(fd, "1", 1), 1);
	close(fd);
}

static void set_workers_counters(unsigned int value)
{
	glob_t tasks;

	assert_int_equal(glob("/proc/[0-9]*/comm", 0, NULL, &tasks), 0);
	for (size_t i = 0; i < tasks.gl_pathc; i++) {
		char name[32] = "", path[48];
		int fd = open(tasks.gl_pathv[i], O_RDONLY);
		bool ours = read(fd, name, sizeof(name) - 1) > 0 && !strncmp(name, "kws/dev/", 8);

		close(fd);
		if (!ours || snprintf(path, sizeof(path), "/proc/%ld/fail-nth",
				      strtol(tasks.gl_pathv[i] + strlen("/proc/"), NULL, 10)) < 0)
			continue;
		/* A spare can have gone by now. */
		fd = open(path, O_WRONLY);
		if (fd >= 0)
			dprintf(fd, "%u", value);
		close(fd);
	}
	globfree(&tasks);
}

DEFINE_TEST(in_workers)
{
	failures = 0;
	for (nth = 1; nth <= 10; nth++) {
		struct kws_batch batch = mixed_batch();

		set_workers_counters(nth);
		finish_batch(try_ioctl(KWS_IOCTL_RUN, &batch));
	}
	set_workers_counters(0);
	assert_true(failures > 0);
}

static int set_up_faults(void **state)
{
	set_up_rig(state);
	counter = open("/proc/thread-self/fail-nth", O_RDWR);
	file = data_file("/tmp", 9001);
	return counter < 0;
}

#define SWEEP(scenario) ((struct CMUnitTest){ "while_" #scenario, sweep, NULL, restore, scenario })

int main(void)
{
	const struct CMUnitTest tests[] = {
		SWEEP(opening),
		SWEEP(asking),
		SWEEP(running),
		SWEEP(submitting),
		SWEEP(waiting),
		SWEEP(cancelling),
		SWEEP(interrupting),
		SWEEP(registering),
		RESTORING(in_workers),
	};

	return cmocka_run_group_tests(tests, set_up_faults, NULL);
}
