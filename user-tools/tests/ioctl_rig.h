/* SPDX-License-Identifier: MIT */
/* For tests that change the device's settings, or use the operations of kws_test_ops.ko. */
#ifndef IOCTL_RIG_H
#define IOCTL_RIG_H

#include <poll.h>
#include <sys/time.h>
#include <time.h>

#include "ioctl_common.h"

#define PARAMETERS "/sys/module/kws_dev/parameters/"
#define OPS_REFERENCES "/sys/module/kws_ops/refcnt"
#define TEST_OPS "/sys/kernel/debug/kws_test/"
#define TEST_OPS_REFERENCES "/sys/module/kws_test_ops/refcnt"
#define NOBODY 65534
#define SECOND 1000000000LL
/* Only a test that is failing waits this long. */
#define PATIENCE (60 * SECOND)

static uint8_t out[KWS_MAX_DIGEST_SIZE];
static struct kws_info defaults;
static uint32_t gate, ticket, reverse;

/* The number that follows @key in a file. */
static inline long read_number(const char *path, const char *key)
{
	static char text[16 * KIB];
	int fd = open(path, O_RDONLY);
	ssize_t got, len = 0;
	const char *found;

	assert_true(fd >= 0);
	while ((got = read(fd, text + len, sizeof(text) - 1 - (size_t)len)) > 0)
		len += got;
	close(fd);
	text[len] = '\0';
	found = strstr(text, key);
	assert_non_null(found);
	return found ? strtol(found + strlen(key), NULL, 10) : -1;
}

static inline void write_text(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);

	assert_true(fd >= 0);
	assert_int_equal(write(fd, text, strlen(text)), strlen(text));
	close(fd);
}

static inline void set_limit(const char *path, unsigned long long value)
{
	char text[24];

	assert_true(snprintf(text, sizeof(text), "%llu", value) > 0);
	write_text(path, text);
}

static inline void on_alarm(int signal)
{
	(void)signal;
}

/* Sends SIGALRM every @period microseconds, or no more if that is 0. */
static inline void send_signals(long period, int flags)
{
	struct sigaction action = { .sa_handler = on_alarm, .sa_flags = flags };
	struct itimerval timer = { { 0, period }, { 0, period } };

	assert_int_equal(sigaction(SIGALRM, &action, NULL), 0);
	assert_int_equal(setitimer(ITIMER_REAL, &timer, NULL), 0);
}

/* An entry that would run for hours: a hash of a 16 TiB hole. */
static inline struct kws_entry endless(void)
{
	int fd = data_file("/tmp", 0);

	assert_int_equal(ftruncate(fd, 1LL << 44), 0);
	return entry_for(verity, kws_file(fd, 0, KWS_TO_EOF), out, sizeof(out));
}

/* Short, but longer than the kernel takes to deliver a signal. */
static inline long signal_period(void)
{
	const char *kernel = getenv("KERNEL");

	return kernel && !strcmp(kernel, "debug") ? 30000 : 2000;
}

/* Opens the device for another user, with root's right to the file. */
static inline int open_as_nobody(void)
{
	int other;

	assert_int_equal(setresuid(NOBODY, 0, 0), 0);
	other = kws_open();
	assert_int_equal(setresuid(0, 0, 0), 0);
	assert_true(other >= 0);
	return other;
}

static inline long pins_held(void)
{
	write_text("/proc/sys/vm/stat_refresh", "1");
	return read_number("/proc/vmstat", "nr_foll_pin_acquired") -
	       read_number("/proc/vmstat", "nr_foll_pin_released");
}

static inline int64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * SECOND + time.tv_nsec;
}

#define assert_eventually(condition)					\
	do {								\
		int64_t give_up = now() + PATIENCE;			\
									\
		while (!(condition)) {					\
			assert_true(now() < give_up);			\
			usleep(2000);					\
		}							\
	} while (0)

static inline long test_ops_count(const char *name)
{
	char path[64];

	assert_true(snprintf(path, sizeof(path), TEST_OPS "%s", name) > 0);
	return read_number(path, "");
}

static inline void open_gate(void)
{
	write_text(TEST_OPS "open", "1");
}

/* An entry that does not end before open_gate(), unless it is cancelled. */
static inline struct kws_entry gated(void)
{
	return entry_for(gate, kws_memory(data, 10), out, sizeof(out));
}

static inline uint32_t submit(struct kws_entry *entries, size_t count)
{
	uint32_t id;

	assert_int_equal(kws_submit_batch(dev, entries, count, (uintptr_t)entries, &id), 0);
	assert_int_not_equal(id, 0);
	return id;
}

static inline struct kws_wait report_of(uint32_t id)
{
	struct kws_wait report;

	assert_int_equal(kws_wait_batch(dev, id, PATIENCE, &report), 0);
	return report;
}

/* Which of @events a descriptor has, or comes to have within @timeout_ns. */
static inline int polled(int fd, short events, int64_t timeout_ns)
{
	struct pollfd wanted = { .fd = fd, .events = events };

	assert_true(poll(&wanted, 1, (int)(timeout_ns / 1000000)) >= 0);
	return wanted.revents;
}

/* The letter that ps shows. */
static inline char state_of(pid_t task)
{
	char path[32], text[128] = "";
	int fd;

	assert_true(snprintf(path, sizeof(path), "/proc/%d/stat", task) > 0);
	fd = open(path, O_RDONLY);
	assert_true(read(fd, text, sizeof(text) - 1) > 0);
	close(fd);
	return strrchr(text, ')')[2];
}

static inline bool is_reversed(const uint8_t *output, const uint8_t *input, size_t len)
{
	for (size_t i = 0; i < len; i++) {
		if (output[i] != input[len - 1 - i])
			return false;
	}
	return true;
}

/* CRC32C by its definition. @crc is that of the bytes before. */
static inline uint32_t crc_extend(uint32_t crc, const uint8_t *bytes, size_t len)
{
	static __thread uint32_t table[256];

	for (uint32_t i = 1; !table[255]; i++) {
		table[i] = i;
		for (int bit = 0; bit < 8; bit++)
			table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0x82f63b78 : 0);
	}
	for (crc = ~crc; len; len--)
		crc = crc >> 8 ^ table[(uint8_t)crc ^ *bytes++];
	return ~crc;
}

static inline uint32_t crc_in(const uint8_t *output)
{
	return (uint32_t)output[0] << 24 | output[1] << 16 | output[2] << 8 | output[3];
}

/* They get new ids each time that they are registered. */
static inline void find_test_ops(void)
{
	gate = op_id("test-gate");
	ticket = op_id("test-ticket");
	reverse = op_id("test-reverse");
}

static inline void restore_settings(void)
{
	set_limit(PARAMETERS "max_user_handles", defaults.max_user_handles);
	set_limit(PARAMETERS "max_user_entries", defaults.max_user_entries);
	set_limit(PARAMETERS "max_user_bytes", defaults.max_user_bytes);
	set_limit(PARAMETERS "max_total_entries", defaults.max_total_entries);
	set_limit(PARAMETERS "max_total_bytes", defaults.max_total_bytes);
	write_text(PARAMETERS "operations", "*");
	write_text(TEST_OPS "deaf", "0");
	write_text(TEST_OPS "registered", "1");
	find_test_ops();
}

static inline bool all_is_released(void)
{
	struct kws_info info = device_info();

	return !info.user_handles && !info.user_entries && !info.user_bytes &&
	       !info.total_entries && !info.total_bytes && !test_ops_count("live") &&
	       !read_number(OPS_REFERENCES, "") && !read_number(TEST_OPS_REFERENCES, "");
}

static inline int restore(void **state)
{
	(void)state;
	send_signals(0, 0);
	restore_settings();
	assert_eventually(all_is_released());
	write_text(TEST_OPS "open", "0");
	return 0;
}

static inline int set_up_rig(void **state)
{
	set_up(state);
	defaults = device_info();
	find_test_ops();
	return 0;
}

#define RESTORING(fn) cmocka_unit_test_teardown(fn, restore)

#endif
