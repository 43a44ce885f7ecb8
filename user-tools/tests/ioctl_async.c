// SPDX-License-Identifier: MIT
/* Submitted batches: waiting, polling, cancelling, threads and processes. */
#include <pthread.h>
#include <sched.h>
#include <spawn.h>
#include <stdatomic.h>
#include <sys/epoll.h>

#include "ioctl_rig.h"

#define KEPT_FD 200

static int try_wait(uint32_t id, int64_t timeout_ns)
{
	struct kws_wait report;

	return kws_wait_batch(dev, id, timeout_ns, &report);
}

/* More entries than a batch starts at first, and one with more windows than it fetches. */
static struct kws_entry many[300];
static uint8_t crcs[ARRAY_SIZE(many)][4];

static size_t length_of(size_t i)
{
	return i == 3 ? DATA_SIZE : i;
}

static uint32_t submit_many(void)
{
	memset(crcs, 0, sizeof(crcs));
	for (size_t i = 0; i < ARRAY_SIZE(many); i++)
		many[i] = entry_for(crc32c, kws_memory(data, length_of(i)), crcs[i], 4);
	assert_true(ARRAY_SIZE(many) > defaults.ahead_entries);
	return submit(many, ARRAY_SIZE(many));
}

static void assert_many_are_right(void)
{
	static uint32_t whole;

	whole = whole ?: crc_extend(0, data, DATA_SIZE);
	for (size_t i = 0; i < ARRAY_SIZE(many); i++) {
		assert_int_equal(many[i].status, 0);
		assert_int_equal(many[i].in_len, length_of(i));
		assert_int_equal(crc_in(crcs[i]),
				 length_of(i) == i ? crc_extend(0, data, i) : whole);
	}
}

DEFINE_TEST(a_batch_is_reported_once)
{
	struct kws_entry entries[] = { { .op = nop }, { .op = 0 } };
	uint32_t id = submit(entries, 2);
	struct kws_wait report = report_of(0);

	assert_int_equal(report.id, id);
	assert_int_equal(report.user_data, (uintptr_t)entries);
	assert_int_equal(report.status, 0);
	assert_int_equal(report.failed, 1);
	assert_int_equal(entries[0].status, 0);
	assert_int_equal(entries[1].status, -ENOENT);
	assert_int_equal(try_wait(id, PATIENCE), -ESRCH);
	assert_int_equal(try_wait(0, PATIENCE), -ESRCH);
	assert_int_equal(cancel(id), -ESRCH);
	assert_int_equal(report_of(submit(NULL, 0)).status, 0);
}

DEFINE_TEST(ids_of_one_kind_do_not_pass_for_another)
{
	struct kws_entry entry = gated(), stream = { .op = gate, .flags = KWS_ENTRY_MORE };
	struct kws_batch batch = batch_for(&entry, 1);
	uint32_t id = submit(&entry, 1);

	batch.id = id;
	assert_int_equal(try_ioctl(KWS_IOCTL_SUBMIT, &batch), -EINVAL);
	assert_int_equal(try_ioctl(KWS_IOCTL_RUN, &batch), -ESRCH);
	stream.stream = id;
	assert_int_equal(run(&stream), -ESRCH);
	assert_int_equal(run(&stream), 0);
	assert_int_equal(try_wait(stream.stream, 0), -ESRCH);
	assert_int_equal(cancel(stream.stream), 0);
	open_gate();
	assert_int_equal(report_of(id).status, 0);
}

DEFINE_TEST(work_goes_on_without_the_submitter)
{
	struct kws_entry entries[] = { gated(), gated(), gated() };
	uint32_t id = submit(entries, 3);

	assert_eventually(test_ops_count("waiting") == 3);
	assert_int_equal(polled(dev, POLLIN | POLLOUT, 0), POLLOUT);
	open_gate();
	assert_int_equal(polled(dev, POLLIN, PATIENCE), POLLIN);
	assert_int_equal(try_wait(id, 0), 0);
	assert_int_equal(polled(dev, POLLIN, 0), 0);
}

static void assert_deadline_is_kept(void)
{
	struct kws_entry entry = gated();
	struct kws_wait report = { .size = sizeof(report), .id = submit(&entry, 1) }, before;

	assert_int_equal(try_ioctl(KWS_IOCTL_WAIT, &report), -ETIME);
	report.deadline_ns = now() + SECOND / 10;
	before = report;
	assert_int_equal(try_ioctl(KWS_IOCTL_WAIT, &report), -ETIME);
	assert_in_range(now(), report.deadline_ns, report.deadline_ns + PATIENCE);
	assert_memory_equal(&report, &before, sizeof(report));
	assert_int_equal(cancel(report.id), 0);
	report.deadline_ns = KWS_NO_DEADLINE - 1;
	assert_int_equal(try_ioctl(KWS_IOCTL_WAIT, &report), 0);
}

DEFINE_TEST(a_wait_ends_at_its_deadline)
{
	assert_deadline_is_kept();
}

DEFINE_TEST(a_deadline_is_on_the_clock_of_the_time_namespace)
{
	pid_t child;

	if (access("/proc/self/timens_offsets", F_OK))
		skip();
	child = fork();
	if (!child) {
		setenv("CMOCKA_TEST_ABORT", "1", 1);
		assert_int_equal(unshare(CLONE_NEWTIME), 0);
		write_text("/proc/self/timens_offsets", "monotonic 200 0");
		child = fork();
		if (!child)
			assert_deadline_is_kept();
		_exit(child && wait_for(child));
	}
	assert_int_equal(wait_for(child), 0);
}

DEFINE_TEST(a_wait_ends_at_its_deadline_while_it_has_work)
{
	struct kws_entry entry = endless(), quick = { .op = nop };
	uint32_t id = submit(&entry, 1), other = submit(&quick, 1);
	struct kws_wait report;

	assert_eventually(!kws_wait_batch(dev, 0, 0, &report));
	assert_int_equal(report.id, other);
	assert_int_equal(try_wait(id, SECOND / 10), -ETIME);
	assert_int_equal(cancel(id), 0);
	assert_int_equal(report_of(id).status, -ECANCELED);
	assert_int_equal(entry.status, -ECANCELED);
}

DEFINE_TEST(edge_triggered_epoll_sees_a_long_batch_through)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };
	int err, epoll = epoll_create1(0);

	assert_int_equal(epoll_ctl(epoll, EPOLL_CTL_ADD, dev, &event), 0);
	submit_many();
	do {
		assert_int_equal(epoll_wait(epoll, &event, 1, PATIENCE / 1000000), 1);
		err = try_wait(0, 0);
	} while (err == -ETIME);
	assert_int_equal(err, 0);
	assert_many_are_right();
	close(epoll);
}

DEFINE_TEST(signals_lose_nothing)
{
	struct kws_entry entry = gated();
	struct kws_wait report = { .size = sizeof(report), .deadline_ns = KWS_NO_DEADLINE };
	uint32_t id = submit(&entry, 1);

	send_signals(signal_period(), 0);
	assert_int_equal(try_ioctl(KWS_IOCTL_WAIT, &report), -EINTR);
	assert_int_equal(report_of(submit_many()).failed, 0);
	send_signals(0, 0);
	assert_many_are_right();
	open_gate();
	assert_int_equal(report_of(0).id, id);
}

DEFINE_TEST(cancel_gives_every_entry_a_status)
{
	struct kws_entry stream = { .op = gate, .flags = KWS_ENTRY_MORE }, bystander = gated();
	uint32_t id, other = submit(&bystander, 1);
	struct kws_wait report;

	assert_int_equal(run(&stream), 0);
	for (size_t i = 0; i < ARRAY_SIZE(many); i++)
		many[i] = gated();
	many[ARRAY_SIZE(many) - 1].stream = stream.stream;
	id = submit(many, ARRAY_SIZE(many));
	for (size_t i = 0; i < ARRAY_SIZE(many); i++)
		many[i].status = 1;
	assert_eventually(test_ops_count("waiting") > 2);

	assert_int_equal(cancel(id), 0);
	report = report_of(id);
	assert_int_equal(report.status, -ECANCELED);
	assert_int_equal(report.failed, ARRAY_SIZE(many));
	for (size_t i = 0; i < ARRAY_SIZE(many); i++)
		assert_int_equal(many[i].status, -ECANCELED);
	assert_int_equal(cancel(stream.stream), -ESRCH);
	open_gate();
	assert_int_equal(report_of(other).failed, 0);
}

DEFINE_TEST(a_cancelled_batch_holds_no_pages_until_its_report)
{
	struct kws_entry entries[] = { endless(), endless() };
	uint32_t id = submit(entries, 2);

	assert_int_equal(cancel(id), 0);
	assert_eventually(!device_info().user_bytes);
	assert_int_equal(report_of(id).failed, 2);
}

DEFINE_TEST(cancel_and_close_do_not_wait)
{
	struct kws_entry entry = gated();
	uint32_t id;

	write_text(TEST_OPS "deaf", "1");
	id = submit(&entry, 1);
	assert_eventually(test_ops_count("waiting") == 1);
	assert_int_equal(cancel(id), 0);
	assert_int_equal(try_wait(id, 0), -ETIME);
	close(dev);
	dev = kws_open();
	assert_int_equal(device_info().user_entries, 1);
	assert_int_equal(read_number(TEST_OPS_REFERENCES, ""), 1);
}

#define THREADS 6
#define ROUNDS 25

static struct slot {
	struct kws_entry entry;
	uint8_t crc[4];
	atomic_int reports;
} slots[THREADS][ROUNDS];

/* Half of the threads wait for their own batch, and half for anyone's. */
static void *submit_and_reap(void *arg)
{
	struct slot *own = arg;
	bool any = (own - slots[0]) / ROUNDS % 2;

	for (int i = 0; i < ROUNDS; i++) {
		struct kws_wait report;
		uint32_t id;
		int err;

		if (kws_submit_batch(dev, &own[i].entry, 1, &own[i] - slots[0], &id))
			return NULL;
		err = kws_wait_batch(dev, any ? 0 : id, PATIENCE, &report);
		if (!err)
			slots[report.user_data / ROUNDS][report.user_data % ROUNDS].reports++;
		else if (err != -ESRCH)
			return NULL;
	}
	return own;
}

DEFINE_TEST(threads_share_a_descriptor)
{
	pthread_t threads[THREADS];
	struct kws_wait report;

	for (size_t t = 0; t < THREADS; t++) {
		for (size_t i = 0; i < ROUNDS; i++)
			slots[t][i].entry = entry_for(crc32c, kws_memory(data + t, 300 * i),
						      slots[t][i].crc, 4);
		assert_int_equal(pthread_create(&threads[t], NULL, submit_and_reap, slots[t]), 0);
	}
	for (size_t t = 0; t < THREADS; t++) {
		void *succeeded;

		assert_int_equal(pthread_join(threads[t], &succeeded), 0);
		assert_non_null(succeeded);
	}
	while (!kws_wait_batch(dev, 0, PATIENCE, &report))
		slots[report.user_data / ROUNDS][report.user_data % ROUNDS].reports++;
	for (size_t t = 0; t < THREADS; t++) {
		for (size_t i = 0; i < ROUNDS; i++) {
			assert_int_equal(slots[t][i].reports, 1);
			assert_int_equal(crc_in(slots[t][i].crc), crc_extend(0, data + t, 300 * i));
		}
	}
}

DEFINE_TEST(a_forked_child_has_no_part_in_a_batch)
{
	char *const command[] = { "true", NULL };
	uint32_t id = submit_many();
	pid_t child;

	assert_int_equal(polled(dev, POLLIN, PATIENCE), POLLIN);
	child = fork();
	if (!child) {
		memset(data, 0, DATA_SIZE);
		_exit(try_wait(id, 0) != -ESRCH || try_wait(0, 0) != -ESRCH ||
		      polled(dev, POLLIN, 0));
	}
	assert_int_equal(wait_for(child), 0);
	/* This child shares our memory until its exec. */
	assert_int_equal(posix_spawn(&child, "/bin/true", NULL, NULL, command, environ), 0);
	assert_int_equal(wait_for(child), 0);
	assert_int_equal(report_of(id).failed, 0);
	assert_many_are_right();
}

/* Returns in the parent, once the child's batch is at work. The child goes on to call @then. */
static pid_t child_with_a_batch(void (*then)(void))
{
	struct kws_entry entries[] = { gated(), endless() };
	pid_t child = fork();
	int status;

	if (!child) {
		if (kws_submit_batch(dev, entries, 2, 0, NULL) || raise(SIGSTOP))
			_exit(1);
		then();
		_exit(0);
	}
	assert_int_equal(waitpid(child, &status, WUNTRACED), child);
	assert_true(WIFSTOPPED(status));
	assert_eventually(test_ops_count("waiting") == 1);
	assert_int_equal(kill(child, SIGCONT), 0);
	return child;
}

static void do_nothing(void)
{
}

static void wait_for_ever(void)
{
	try_wait(0, -1);
}

static void exec_sleep(void)
{
	execl("/bin/sleep", "sleep", "1000", NULL);
}

static void exec_with_the_descriptor(void)
{
	/* The old descriptor is closed first, because closing it on exec would be enough. */
	if (dup2(dev, KEPT_FD) == KEPT_FD && !close(dev))
		execl("/proc/self/exe", "ioctl_async", "--ask", NULL);
}

static int ask_after_exec(void)
{
	dev = KEPT_FD;
	if (try_wait(0, 0) != -ESRCH)
		return 1;
	for (;;)
		pause();
}

static void assert_released_before_death(pid_t child)
{
	assert_eventually(!test_ops_count("live"));
	assert_eventually(all_is_released());
	assert_int_equal(kill(child, SIGKILL), 0);
	assert_int_equal(wait_for(child), SIGKILL);
}

/* The parent keeps the descriptor open in these, so its last close cannot be what cleans up. */
DEFINE_TEST(exit_ends_a_batch)
{
	assert_int_equal(wait_for(child_with_a_batch(do_nothing)), 0);
	assert_eventually(!test_ops_count("live"));
}

DEFINE_TEST(sigkill_ends_a_wait)
{
	pid_t child = child_with_a_batch(wait_for_ever);

	assert_eventually(state_of(child) == 'S');
	assert_int_equal(kill(child, SIGKILL), 0);
	assert_int_equal(wait_for(child), SIGKILL);
	assert_eventually(!test_ops_count("live"));
}

DEFINE_TEST(exec_ends_a_batch)
{
	assert_released_before_death(child_with_a_batch(exec_sleep));
	assert_released_before_death(child_with_a_batch(exec_with_the_descriptor));
}

DEFINE_TEST(unmapping_fails_what_it_touches)
{
	const size_t size = 1024 * MIB;
	uint8_t *source = map(size, PROT_READ), *pages = map(2 * PAGE, PROT_READ | PROT_WRITE);
	struct kws_entry entries[] = {
		entry_for(crc32c, kws_memory(source, size), out, sizeof(out)),
		entry_for(gate, kws_memory(data, 1), pages, 1),
		gated(),
	};
	struct kws_entry *lost = (struct kws_entry *)(pages + PAGE);
	uint32_t id = submit(entries, 3), other;

	*lost = gated();
	other = submit(lost, 1);
	assert_int_equal(munmap(source, size) || munmap(pages, 2 * PAGE), 0);
	open_gate();
	assert_int_equal(report_of(id).status, 0);
	assert_int_equal(entries[0].status, -EFAULT);
	assert_int_equal(entries[1].status, -EFAULT);
	assert_int_equal(entries[2].status, 0);
	assert_int_equal(report_of(other).status, -EFAULT);
}

DEFINE_TEST(a_struct_that_cannot_be_written_starts_nothing_and_loses_nothing)
{
	struct calls {
		struct kws_batch batch;
		struct kws_wait wait;
	} *calls = map(PAGE, PROT_READ | PROT_WRITE);
	struct kws_entry entry = { .op = nop };

	calls->batch = batch_for(&entry, 1);
	calls->wait = (struct kws_wait){ .size = sizeof(calls->wait), .deadline_ns = INT64_MAX };
	assert_int_equal(mprotect(calls, PAGE, PROT_READ), 0);
	assert_int_equal(try_ioctl(KWS_IOCTL_SUBMIT, &calls->batch), -EFAULT);
	assert_int_equal(try_wait(0, 0), -ESRCH);
	submit(&entry, 1);
	assert_int_equal(try_ioctl(KWS_IOCTL_WAIT, &calls->wait), -EFAULT);
	assert_int_equal(try_wait(0, 0), 0);
}

/* The freezer cannot take a thread that waits uninterruptibly. */
DEFINE_TEST(the_system_freezes_around_waiters)
{
	struct kws_entry entry = gated();
	pid_t children[2];

	for (int i = 0; i < 2; i++) {
		children[i] = fork();
		if (children[i])
			continue;
		if (i)
			_exit(kws_run_batch(dev, &entry, 1, NULL));
		_exit(kws_submit_batch(dev, &entry, 1, 0, NULL) || try_wait(0, -1) || entry.status);
	}
	assert_eventually(test_ops_count("waiting") == 2);
	write_text("/sys/module/suspend/parameters/pm_test_delay", "0");
	write_text("/sys/power/pm_test", "freezer");
	write_text("/sys/power/state", "freeze");
	write_text("/sys/power/pm_test", "none");
	open_gate();
	assert_int_equal(wait_for(children[0]) || wait_for(children[1]), 0);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		RESTORING(a_batch_is_reported_once),
		RESTORING(ids_of_one_kind_do_not_pass_for_another),
		RESTORING(work_goes_on_without_the_submitter),
		RESTORING(a_wait_ends_at_its_deadline),
		RESTORING(a_deadline_is_on_the_clock_of_the_time_namespace),
		RESTORING(a_wait_ends_at_its_deadline_while_it_has_work),
		RESTORING(edge_triggered_epoll_sees_a_long_batch_through),
		RESTORING(signals_lose_nothing),
		RESTORING(cancel_gives_every_entry_a_status),
		RESTORING(a_cancelled_batch_holds_no_pages_until_its_report),
		RESTORING(cancel_and_close_do_not_wait),
		RESTORING(threads_share_a_descriptor),
		RESTORING(a_forked_child_has_no_part_in_a_batch),
		RESTORING(exit_ends_a_batch),
		RESTORING(sigkill_ends_a_wait),
		RESTORING(exec_ends_a_batch),
		RESTORING(unmapping_fails_what_it_touches),
		RESTORING(a_struct_that_cannot_be_written_starts_nothing_and_loses_nothing),
		RESTORING(the_system_freezes_around_waiters),
	};

	if (argc > 1 && !strcmp(argv[1], "--ask"))
		return ask_after_exec();
	return cmocka_run_group_tests(tests, set_up_rig, NULL);
}
