// SPDX-License-Identifier: MIT
/* Backpressure, fairness, worker time, and the administrator's settings. */
#include <sys/epoll.h>

#include "ioctl_rig.h"

static int try_submit(int fd, struct kws_entry *entry)
{
	return kws_submit_batch(fd, entry, 1, 0, NULL);
}

static int try_setting(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);
	int err = write(fd, text, strlen(text)) < 0 ? -errno : 0;

	close(fd);
	return err;
}

/* An edge-triggered epoll that has seen @fd unwritable, and so reports only a wake-up. */
static int watch_for_room(int fd)
{
	struct epoll_event event = { .events = EPOLLOUT | EPOLLET };
	int epoll = epoll_create1(0);

	assert_int_equal(epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event), 0);
	assert_int_equal(epoll_wait(epoll, &event, 1, 0), 0);
	return epoll;
}

static void assert_room_comes(int epoll)
{
	struct epoll_event event;

	assert_int_equal(epoll_wait(epoll, &event, 1, PATIENCE / 1000000), 1);
	close(epoll);
}

/* Three gated entries of a page each must reach the limit at @path. */
static void assert_backpressure(const char *path, size_t limit)
{
	struct kws_entry entries[] = { gated(), gated(), gated() }, extra = { .op = nop };
	int same_user = kws_open(), other_user = open_as_nobody(), epoll;
	uint32_t id;

	set_limit(path, limit);
	id = submit(entries, 3);
	assert_int_equal(device_info().user_entries, 3);
	assert_int_equal(device_info().total_entries, 3);
	assert_int_equal(device_info().user_bytes, 3 * PAGE);
	assert_int_equal(device_info().total_bytes, 3 * PAGE);
	assert_int_equal(try_submit(same_user, &extra), -EAGAIN);
	assert_int_equal(try_submit(other_user, &extra), 0);
	epoll = watch_for_room(same_user);
	close(other_user);

	open_gate();
	assert_int_equal(report_of(id).failed, 0);
	assert_room_comes(epoll);
	assert_int_equal(try_submit(same_user, &extra), 0);
	close(same_user);
}

DEFINE_TEST(a_users_handles_push_back)
{
	assert_backpressure(PARAMETERS "max_user_handles", 1);
}

DEFINE_TEST(a_users_entries_push_back)
{
	assert_backpressure(PARAMETERS "max_user_entries", 3);
}

DEFINE_TEST(a_users_bytes_push_back)
{
	assert_backpressure(PARAMETERS "max_user_bytes", 3 * PAGE);
}

DEFINE_TEST(total_entries_push_back)
{
	assert_backpressure(PARAMETERS "max_total_entries", 3);
}

DEFINE_TEST(total_bytes_push_back)
{
	assert_backpressure(PARAMETERS "max_total_bytes", 3 * PAGE);
}

DEFINE_TEST(the_totals_hold_back_only_users_with_work_in_flight)
{
	struct kws_entry theirs[] = { gated(), gated(), gated() }, mine = { .op = nop };
	int other_user = open_as_nobody(), epoll;
	uint32_t id;

	set_limit(PARAMETERS "max_total_entries", 2);
	assert_int_equal(kws_submit_batch(other_user, theirs, 3, 0, NULL), 0);
	assert_int_equal(device_info().total_entries, 2);
	assert_int_equal(device_info().user_entries, 0);

	id = submit(&mine, 1);
	assert_int_equal(try_submit(dev, &mine), -EAGAIN);
	epoll = watch_for_room(dev);
	report_of(id);
	assert_room_comes(epoll);

	id = submit(&mine, 1);
	epoll = watch_for_room(dev);
	set_limit(PARAMETERS "max_total_entries", 4);
	assert_room_comes(epoll);
	report_of(id);
	close(other_user);
}

DEFINE_TEST(a_batch_stays_within_what_it_may_fetch_ahead)
{
	static struct kws_entry entries[1000];
	uint32_t id;

	for (size_t i = 0; i < ARRAY_SIZE(entries); i++)
		entries[i] = gated();
	id = submit(entries, ARRAY_SIZE(entries));
	assert_int_equal(device_info().user_entries, defaults.ahead_entries);
	assert_int_equal(cancel(id), 0);
	report_of(id);

	for (size_t i = 0; i < ARRAY_SIZE(entries); i++)
		entries[i].src.len = MIB;
	id = submit(entries, ARRAY_SIZE(entries));
	assert_int_equal(device_info().user_bytes, defaults.ahead_bytes);
	assert_int_equal(cancel(id), 0);
	report_of(id);
}

DEFINE_TEST(past_the_limit_a_batch_gets_only_a_small_window)
{
	struct kws_entry first = gated(), large = gated();
	struct kws_batch batch = batch_for(&large, 1);
	uint32_t id = submit(&first, 1);

	set_limit(PARAMETERS "max_user_bytes", 1);
	large.src.len = MIB;
	send_signals(50000, 0);
	assert_eventually(try_ioctl(KWS_IOCTL_RUN, &batch) != -EINTR ||
			  test_ops_count("waiting") == 2);
	send_signals(0, 0);
	assert_int_equal(device_info().user_bytes, PAGE + 16 * PAGE);
	assert_int_equal(cancel(batch.id) || cancel(id), 0);
	report_of(id);
}

/* Counts turns and not time. In order of arrival, the late entry would wait for every other. */
static void assert_overtakes(int crowded, int late, uint32_t batches)
{
	static struct kws_entry entries[256];
	uint32_t drawn;
	struct kws_entry entry = entry_for(ticket, kws_memory(NULL, 0), &drawn, sizeof(drawn));
	long first = test_ops_count("tickets"), arrival, queued;
	struct kws_wait report;
	uint32_t id;

	for (size_t i = 0; i < ARRAY_SIZE(entries); i++)
		entries[i] = entry_for(ticket, kws_memory(NULL, 0), out, sizeof(out));
	for (uint32_t i = 0; i < batches; i++)
		assert_int_equal(kws_submit_batch(crowded, entries, 256, 0, NULL), 0);
	assert_int_equal(kws_submit_batch(late, &entry, 1, 0, &id), 0);
	arrival = test_ops_count("tickets");
	assert_int_equal(kws_wait_batch(late, id, PATIENCE, &report), 0);
	assert_int_equal(entry.status, 0);

	queued = first + 256L * batches - arrival;
	print_message("%ld entries were queued, and %ld went first\n", queued,
		      drawn > arrival ? drawn - arrival : 0);
	assert_true(drawn <= arrival + queued / 2);
	close(crowded);
}

DEFINE_TEST(a_user_overtakes_another_users_backlog)
{
	assert_overtakes(open_as_nobody(), dev, 16);
}

DEFINE_TEST(a_batch_overtakes_its_own_users_backlog)
{
	assert_overtakes(kws_open(), dev, 15);
}

DEFINE_TEST(a_user_whose_entries_all_sleep_holds_up_nobody_else)
{
	static struct kws_entry entries[256];
	int other_user = open_as_nobody();

	for (size_t i = 0; i < ARRAY_SIZE(entries); i++)
		entries[i] = gated();
	assert_int_equal(kws_submit_batch(other_user, entries, ARRAY_SIZE(entries), 0, NULL), 0);
	assert_eventually(test_ops_count("waiting") > defaults.workers);
	assert_int_equal(crc_in(digest_of(crc32c, kws_memory(data, 99)).bytes),
			 crc_extend(0, data, 99));
	close(other_user);
}

DEFINE_TEST(worker_time_counts_work_and_not_sleep)
{
	struct kws_entry entries[50], sleeper = gated();
	int64_t start = now(), slept;
	uint32_t id = submit(&sleeper, 1);
	uint64_t run_ns;

	assert_eventually(test_ops_count("waiting") == 1);
	for (size_t i = 0; i < ARRAY_SIZE(entries); i++)
		entries[i] = entry_for(ticket, kws_memory(NULL, 0), out, sizeof(out));
	assert_int_equal(kws_run_batch(dev, entries, ARRAY_SIZE(entries), &run_ns), 0);
	/* They spin for 100 ms in all, but a worker can lose its CPU for part of that. */
	assert_in_range(run_ns, SECOND / 200, (now() - start) * defaults.workers);
	run_ns = report_of(submit(entries, ARRAY_SIZE(entries))).cpu_ns;
	assert_in_range(run_ns, SECOND / 200, (now() - start) * defaults.workers);

	usleep(500000);
	slept = now() - start;
	open_gate();
	assert_in_range(report_of(id).cpu_ns, 0, slept / 4 * 3);
}

DEFINE_TEST(the_administrator_chooses_the_operations)
{
	struct kws_entry stream = { .op = sha256, .flags = KWS_ENTRY_MORE }, entry = { .op = nop };
	struct kws_op_info op;

	assert_int_equal(run(&stream), 0);
	write_text(PARAMETERS "operations", "sha2,crc32c,nop-x,test-ticket,later\n");
	assert_int_equal(run(&entry), -EPERM);
	assert_int_equal(run(&stream), -EPERM);
	assert_int_equal(kws_find_op(dev, "sha256", &op), -EPERM);
	assert_int_equal(kws_find_op(dev, "later", &op), -ENOENT);
	assert_int_equal(digest_of(crc32c, kws_memory(data, 1)).len, 4);

	/* The list also governs what is registered after it was set. */
	write_text(TEST_OPS "registered", "0");
	write_text(TEST_OPS "registered", "1");
	assert_int_equal(kws_next_op(dev, 0, &op), 0);
	assert_string_equal(op.name, "crc32c");
	assert_int_equal(kws_next_op(dev, op.id, &op), 0);
	assert_string_equal(op.name, "test-ticket");
	assert_int_equal(kws_next_op(dev, op.id, &op), -ENOENT);

	write_text(PARAMETERS "operations", "\n");
	assert_int_equal(kws_next_op(dev, 0, &op), -ENOENT);
	write_text(PARAMETERS "operations", "*\n");
	assert_int_equal(run(&entry), 0);
}

DEFINE_TEST(a_bad_setting_changes_nothing)
{
	static const char *const lists[] = {
		",", "nop,", ",nop", "nop,,xxh64", "nop xxh64", "NOP", "*,nop", "nop,*", "nop\n\n",
		"a-name-of-thirty-two-characters-",
	};
	char text[1100] = "";

	write_text(PARAMETERS "operations", "nop");
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		assert_int_equal(try_setting(PARAMETERS "operations", lists[i]), -EINVAL);
	for (size_t i = 0; i < 1025; i++)
		text[i] = i % 2 ? ',' : 'a';
	assert_int_equal(try_setting(PARAMETERS "operations", text), -ENOSPC);
	assert_int_equal(op_id("nop"), nop);

	assert_int_equal(try_setting(PARAMETERS "max_user_entries", "-1"), -EINVAL);
	assert_int_equal(try_setting(PARAMETERS "max_user_entries", "4294967296"), -ERANGE);
	assert_int_equal(device_info().max_user_entries, defaults.max_user_entries);
	set_limit(PARAMETERS "max_total_bytes", 1ULL << 33);
	assert_int_equal(device_info().max_total_bytes, 1ULL << 33);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RESTORING(a_users_handles_push_back),
		RESTORING(a_users_entries_push_back),
		RESTORING(a_users_bytes_push_back),
		RESTORING(total_entries_push_back),
		RESTORING(total_bytes_push_back),
		RESTORING(the_totals_hold_back_only_users_with_work_in_flight),
		RESTORING(a_batch_stays_within_what_it_may_fetch_ahead),
		RESTORING(past_the_limit_a_batch_gets_only_a_small_window),
		RESTORING(a_user_overtakes_another_users_backlog),
		RESTORING(a_batch_overtakes_its_own_users_backlog),
		RESTORING(a_user_whose_entries_all_sleep_holds_up_nobody_else),
		RESTORING(worker_time_counts_work_and_not_sleep),
		RESTORING(the_administrator_chooses_the_operations),
		RESTORING(a_bad_setting_changes_nothing),
	};

	return cmocka_run_group_tests(tests, set_up_rig, NULL);
}
