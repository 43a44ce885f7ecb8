/* SPDX-License-Identifier: MIT */
/* What the tests of the device and of libkws share. They run as root in a guest. */
#ifndef IOCTL_COMMON_H
#define IOCTL_COMMON_H

#include <errno.h>
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "libkws.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define KIB ((size_t)1024)
#define MIB (KIB * KIB)
#define PAGE (4 * KIB)

/* More than two windows of seeded random bytes, at a page boundary. */
#define DATA_SIZE (4 * MIB + 3 * PAGE + 5)

static uint8_t *data;
static int dev;
static uint32_t nop, crc32c, xxh64, sha256, verity;

static inline uint32_t op_id(const char *name)
{
	struct kws_op_info op;

	assert_int_equal(kws_find_op(dev, name, &op), 0);
	return op.id;
}

static inline void *map(size_t size, int protection)
{
	void *memory = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	assert_true(memory != MAP_FAILED);
	return memory;
}

static inline int set_up(void **state)
{
	uint64_t random = 1;

	(void)state;
	dev = kws_open();
	assert_true(dev >= 0);
	nop = op_id("nop");
	crc32c = op_id("crc32c");
	xxh64 = op_id("xxh64");
	sha256 = op_id("sha256");
	verity = op_id("fsverity");
	data = map(DATA_SIZE, PROT_READ | PROT_WRITE);
	for (size_t i = 0; i < DATA_SIZE; i++) {
		random = random * 6364136223846793005ULL + 1;
		data[i] = (uint8_t)(random >> 56);
	}
	return 0;
}

static inline struct kws_info device_info(void)
{
	struct kws_info info;

	assert_int_equal(kws_get_info(dev, &info), 0);
	return info;
}

/* Cancelled work stops a little after the call that cancels it, so this polls. */
static inline int nothing_is_held(void **state)
{
	(void)state;
	for (int tries = 0; tries < 1000; tries++) {
		struct kws_info info = device_info();

		if (!info.user_handles && !info.user_entries && !info.user_bytes)
			return 0;
		usleep(10000);
	}
	print_error("the user's accounting did not return to zero\n");
	return -1;
}

#define TEST(fn) cmocka_unit_test_teardown(fn, nothing_is_held)
/* Defines a test, which has no use for cmocka's state. */
#define DEFINE_TEST(fn) static void fn(void **state __attribute__((unused)))

static inline struct kws_entry entry_for(uint32_t op, struct kws_buffer src, void *out, size_t size)
{
	return (struct kws_entry){ .op = op, .src = src, .dst = kws_memory(out, size) };
}

static inline struct kws_batch batch_for(void *entries, uint32_t count)
{
	return (struct kws_batch){
		.size = sizeof(struct kws_batch),
		.entries = (uintptr_t)entries,
		.count = count,
		.entry_size = sizeof(struct kws_entry),
	};
}

static inline int try_ioctl(unsigned long request, void *arg)
{
	return ioctl(dev, request, arg) < 0 ? -errno : 0;
}

static inline int cancel(uint32_t id)
{
	struct kws_cancel arg = { .size = sizeof(arg), .id = id };

	return try_ioctl(KWS_IOCTL_CANCEL, &arg);
}

/* Returns the entry's status. */
static inline int run(struct kws_entry *entry)
{
	int failed = kws_run_batch(dev, entry, 1, NULL);

	assert_int_equal(failed, entry->status != 0);
	return entry->status;
}

struct digest {
	uint8_t bytes[KWS_MAX_DIGEST_SIZE];
	uint64_t len;
	uint64_t in_len;
};

static inline struct digest digest_with(uint32_t op, struct kws_buffer src,
					const struct kws_verity_params *params)
{
	struct digest digest = {};
	struct kws_entry entry = entry_for(op, src, digest.bytes, sizeof(digest.bytes));

	entry.params = (uintptr_t)params;
	entry.params_len = params ? sizeof(*params) : 0;
	assert_int_equal(run(&entry), 0);
	digest.len = entry.out_len;
	digest.in_len = entry.in_len;
	return digest;
}

static inline struct digest digest_of(uint32_t op, struct kws_buffer src)
{
	return digest_with(op, src, NULL);
}

/* Asserts that @out is what @op makes of some memory. */
static inline void assert_digest(const void *out, uint32_t op, const void *input, size_t len)
{
	struct digest expected = digest_of(op, kws_memory(input, len));

	assert_memory_equal(out, expected.bytes, expected.len);
}

/* A nameless file that starts with @len bytes of the data. */
static inline int data_file(const char *folder, size_t len)
{
	int fd = open(folder, O_TMPFILE | O_RDWR, 0600);

	assert_true(fd >= 0);
	assert_int_equal(pwrite(fd, data, len, 0), len);
	return fd;
}

static inline int reopen(int fd, int flags)
{
	char path[32];

	assert_true(snprintf(path, sizeof(path), "/proc/self/fd/%d", fd) > 0);
	fd = open(path, flags);
	assert_true(fd >= 0);
	return fd;
}

static inline int wait_for(pid_t child)
{
	int status;

	assert_int_equal(waitpid(child, &status, 0), child);
	return status;
}

#endif
