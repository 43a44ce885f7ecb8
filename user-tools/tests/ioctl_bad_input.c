// SPDX-License-Identifier: MIT
/* Bad input gets the documented error, and fails its own entry or call alone. */
#include "ioctl_layout.h"

#include "ioctl_common.h"

static uint8_t out[KWS_MAX_DIGEST_SIZE];

static struct kws_entry good(void)
{
	return entry_for(crc32c, kws_memory(data, 100), out, sizeof(out));
}

/* Runs @bad between two good entries. Returns its status. */
static int status_of(struct kws_entry bad)
{
	uint8_t before[4] = {}, after[4] = {};
	struct kws_entry entries[] = {
		entry_for(crc32c, kws_memory(data, 5000), before, sizeof(before)),
		bad,
		entry_for(crc32c, kws_memory(data, 7000), after, sizeof(after)),
	};
	int failed = kws_run_batch(dev, entries, ARRAY_SIZE(entries), NULL);

	assert_int_equal(failed, entries[1].status != 0);
	assert_digest(before, crc32c, data, 5000);
	assert_digest(after, crc32c, data, 7000);
	return entries[1].status;
}

#define assert_field_fails(field, value, error)			\
	do {							\
		struct kws_entry changed = good();		\
								\
		changed.field = (value);			\
		assert_int_equal(status_of(changed), error);	\
	} while (0)

DEFINE_TEST(wrong_fields)
{
	assert_int_equal(status_of(good()), 0);
	assert_field_fails(op, 0, -ENOENT);
	assert_field_fails(op, UINT32_MAX, -ENOENT);
	assert_field_fails(flags, 2, -EOPNOTSUPP);
	assert_field_fails(reserved, 1, -EOPNOTSUPP);
	assert_field_fails(src.type, 3, -EOPNOTSUPP);
	assert_field_fails(dst.type, KWS_BUFFER_FILE, -EOPNOTSUPP);
	assert_field_fails(src.type, KWS_BUFFER_NONE, -EINVAL);
	assert_field_fails(src.fd, 1, -EINVAL);
	assert_field_fails(dst.fd, 1, -EINVAL);
	assert_field_fails(stream, 12345, -ESRCH);
	assert_field_fails(params_len, device_info().max_struct_size + 1, -EMSGSIZE);
}

DEFINE_TEST(bad_memory)
{
	uint8_t *memory = map(3 * MIB, PROT_READ);

	assert_int_equal(mprotect(memory + 3 * MIB - PAGE, PAGE, PROT_NONE), 0);
	assert_field_fails(src, kws_memory(memory, 3 * MIB - PAGE), 0);
	assert_field_fails(src, kws_memory(memory, 3 * MIB - PAGE + 1), -EFAULT);
	assert_field_fails(src, kws_memory(NULL, 1), -EFAULT);
	assert_field_fails(src.start, UINT64_MAX - MIB, -EFAULT);
	assert_field_fails(dst, kws_memory(memory, 4), -EFAULT);
	assert_field_fails(dst, kws_memory(NULL, 4), -EFAULT);
	assert_field_fails(params_len, 1, -EFAULT);
}

DEFINE_TEST(overflowing_ranges)
{
	int fd = data_file("/tmp", 10);

	assert_field_fails(src.len, UINT64_MAX, -EOVERFLOW);
	assert_field_fails(dst.len, UINT64_MAX, -EOVERFLOW);
	assert_field_fails(src, kws_file(fd, 1, INT64_MAX), -EOVERFLOW);
	assert_field_fails(src, kws_file(fd, 2, UINT64_MAX - 1), -EOVERFLOW);
	assert_field_fails(src, kws_file(fd, 1ULL << 63, KWS_TO_EOF), -EOVERFLOW);
	assert_field_fails(src, kws_file(fd, 0, INT64_MAX), 0);
	assert_field_fails(src, kws_file(fd, INT64_MAX - 1, KWS_TO_EOF), 0);
	close(fd);
}

DEFINE_TEST(bad_descriptors)
{
	int fd = data_file("/tmp", 10), ends[2];

	assert_int_equal(pipe(ends), 0);
	assert_field_fails(src, kws_file(-1, 0, 1), -EBADF);
	assert_field_fails(src, kws_file(999, 0, 0), -EBADF);
	assert_field_fails(src, kws_file(reopen(fd, O_WRONLY), 0, 1), -EBADF);
	assert_field_fails(src, kws_file(reopen(fd, O_PATH), 0, 1), -EBADF);
	assert_field_fails(src, kws_file(open("/tmp", O_RDONLY), 0, 1), -EISDIR);
	assert_field_fails(src, kws_file(ends[0], 0, 1), -ESPIPE);
	assert_field_fails(src, kws_file(dev, 0, 1), -ESPIPE);
}

DEFINE_TEST(a_short_destination_is_left_alone)
{
	struct kws_entry entry = entry_for(sha256, kws_memory(data, 1), out, 31);
	const uint8_t zeros[sizeof(out)] = {};

	memset(out, 0, sizeof(out));
	assert_int_equal(run(&entry), -ENOSPC);
	assert_int_equal(entry.out_len, 32);
	assert_memory_equal(out, zeros, sizeof(out));
	entry.dst.len = sizeof(out);
	assert_int_equal(run(&entry), 0);
	assert_memory_equal(out + 32, zeros, sizeof(out) - 32);
}

static int status_with(uint32_t op, const void *params, uint32_t len)
{
	struct kws_entry entry = good();

	entry.op = op;
	entry.params = (uintptr_t)params;
	entry.params_len = len;
	return status_of(entry);
}

DEFINE_TEST(parameter_blocks)
{
	static const struct kws_verity_params invalid[] = {
		{ .hash_alg = 3 },
		{ .block_size = 32 },
		{ .block_size = 64, .hash_alg = KWS_VERITY_SHA512 },
		{ .block_size = 4097 },
		{ .block_size = 2 * KWS_VERITY_MAX_BLOCK_SIZE },
		{ .salt_size = KWS_VERITY_MAX_SALT_SIZE + 1 },
		{ .salt_size = 1, .salt = { 1, 1 } },
	};
	struct kws_verity_params two[2] = {};

	for (size_t i = 0; i < ARRAY_SIZE(invalid); i++)
		assert_int_equal(status_with(verity, &invalid[i], sizeof(invalid[i])), -EINVAL);
	assert_int_equal(status_with(verity, two, sizeof(two)), 0);
	assert_int_equal(status_with(nop, two, sizeof(two)), 0);
	two[1].salt[31] = 1;
	assert_int_equal(status_with(verity, two, sizeof(two)), -E2BIG);
	assert_int_equal(status_with(nop, two, sizeof(two)), -E2BIG);
	two[0].reserved = 1;
	assert_int_equal(status_with(verity, two, sizeof(two[0])), -EOPNOTSUPP);
	assert_int_equal(status_with(verity, two, offsetof(struct kws_verity_params, reserved)), 0);
}

static uint32_t open_stream(void)
{
	struct kws_entry entry = { .op = crc32c, .flags = KWS_ENTRY_MORE };

	assert_int_equal(run(&entry), 0);
	return entry.stream;
}

DEFINE_TEST(a_stream_is_used_up_by_any_entry_that_names_it)
{
	struct kws_entry entry = good();
	struct kws_batch batch = batch_for(&entry, 1);

	entry.stream = open_stream();
	batch.id = entry.stream;
	assert_int_equal(try_ioctl(KWS_IOCTL_RUN, &batch), -ESRCH);
	assert_int_equal(status_of(entry), 0);
	assert_int_equal(status_of(entry), -ESRCH);

	entry.stream = open_stream();
	entry.op = sha256;
	assert_int_equal(status_of(entry), -EINVAL);
	assert_int_equal(cancel(entry.stream), -ESRCH);

	entry = good();
	entry.stream = open_stream();
	entry.params_len = 1;
	assert_int_equal(status_of(entry), -EINVAL);
	assert_int_equal(cancel(entry.stream), -ESRCH);
}

/* @valid is a struct that the call accepts, and begins with a size and flags. */
static void check_struct(unsigned long request, const void *valid, uint32_t size, int result)
{
	const struct {
		uint32_t size, flags;
		uint8_t tail;
		int result;
	} cases[] = {
		{ size, 0, 1, result },
		{ size + 8, 0, 0, result },
		{ size + 8, 0, 1, -E2BIG },
		{ size - 1, 0, 0, -EINVAL },
		{ 0, 0, 0, -EINVAL },
		{ UINT32_MAX, 0, 0, -EMSGSIZE },
		{ size, 1U << 31, 0, -EOPNOTSUPP },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		uint8_t arg[128] = {};

		memcpy(arg, valid, size);
		memcpy(arg, &cases[i], 2 * sizeof(uint32_t));
		arg[size + 7] = cases[i].tail;
		assert_int_equal(try_ioctl(request, arg), cases[i].result);
		assert_int_equal(arg[size + 7], cases[i].tail);
	}
	assert_int_equal(try_ioctl(request, NULL), -EFAULT);
}

DEFINE_TEST(structs_can_grow)
{
	struct kws_op_info op = { .name = "nop" };
	struct kws_batch batch = batch_for(NULL, 0);
	struct kws_cancel unknown = { .id = 12345 };
	struct kws_wait none = {};
	struct kws_info info = {};

	check_struct(KWS_IOCTL_INFO, &info, sizeof(info), 0);
	check_struct(KWS_IOCTL_OP_INFO, &op, sizeof(op), 0);
	check_struct(KWS_IOCTL_RUN, &batch, sizeof(batch), 0);
	check_struct(KWS_IOCTL_CANCEL, &unknown, sizeof(unknown), -ESRCH);
	check_struct(KWS_IOCTL_WAIT, &none, sizeof(none), -ESRCH);
	check_struct(KWS_IOCTL_SUBMIT, &batch, sizeof(batch), 0);
	/* The two that were accepted. */
	for (int i = 0; i < 3; i++)
		assert_int_equal(kws_wait_batch(dev, 0, 0, &none), i < 2 ? 0 : -ESRCH);
}

DEFINE_TEST(a_struct_of_an_earlier_size_is_not_overrun)
{
	struct kws_op_info op = { .size = 56, .name = "nop", .max_input = 7 };
	struct kws_info info = { .size = 64, .max_total_entries = 7 };
	struct kws_batch batch = { .size = 40, .entry_size = 104, .cpu_ns = 7, .user_data = 7 };

	assert_int_equal(try_ioctl(KWS_IOCTL_INFO, &info), 0);
	assert_int_equal(info.workers, device_info().workers);
	assert_int_equal(info.max_total_entries, 7);
	assert_int_equal(try_ioctl(KWS_IOCTL_OP_INFO, &op), 0);
	assert_int_equal(op.id, nop);
	assert_int_equal(op.max_input, 7);
	assert_int_equal(try_ioctl(KWS_IOCTL_RUN, &batch), 0);
	assert_int_equal(batch.cpu_ns, 0);
	assert_int_equal(batch.user_data, 7);
}

DEFINE_TEST(entries_can_grow)
{
	struct {
		struct kws_entry entry;
		uint64_t tail;
	} longer[] = { { good(), 1 }, { good(), 0 } };
	struct kws_batch batch = batch_for(longer, 2);

	longer[0].entry.stream = open_stream();
	batch.entry_size = sizeof(longer[0]);
	assert_int_equal(try_ioctl(KWS_IOCTL_RUN, &batch), 0);
	assert_int_equal(batch.failed, 1);
	assert_int_equal(longer[0].entry.status, -E2BIG);
	assert_int_equal(longer[1].entry.out_len, 4);
	batch.entry_size = sizeof(struct kws_entry) - 1;
	assert_int_equal(try_ioctl(KWS_IOCTL_RUN, &batch), -EINVAL);
	batch.entry_size = device_info().max_struct_size + 1;
	assert_int_equal(try_ioctl(KWS_IOCTL_RUN, &batch), -EMSGSIZE);
}

DEFINE_TEST(bad_calls)
{
	struct kws_cancel reserved = { .size = sizeof(reserved), .reserved = 1 };
	struct kws_wait wait = { .size = sizeof(wait), .reserved = 1 };
	struct kws_op_info op = { .size = sizeof(op) };
	struct kws_batch batch = batch_for(NULL, 1);

	assert_int_equal(try_ioctl(KWS_IOCTL_INFO - 1, &op), -ENOTTY);
	assert_int_equal(try_ioctl(KWS_IOCTL_WAIT + 1, &op), -ENOTTY);
	assert_int_equal(try_ioctl(KWS_IOCTL_CANCEL, &reserved), -EOPNOTSUPP);
	assert_int_equal(try_ioctl(KWS_IOCTL_WAIT, &wait), -EOPNOTSUPP);
	assert_int_equal(try_ioctl(KWS_IOCTL_OP_INFO, &op), -ENOENT);
	memset(op.name, 'x', sizeof(op.name));
	assert_int_equal(try_ioctl(KWS_IOCTL_OP_INFO, &op), -EINVAL);
	assert_int_equal(try_ioctl(KWS_IOCTL_RUN, &batch), -EFAULT);
	batch.entries = UINT64_MAX;
	assert_int_equal(try_ioctl(KWS_IOCTL_RUN, &batch), -EOVERFLOW);
	batch = batch_for(data, device_info().max_batch_entries + 1);
	assert_int_equal(try_ioctl(KWS_IOCTL_RUN, &batch), -EMSGSIZE);
}

DEFINE_TEST(an_array_that_cannot_be_read_or_written_fails_the_call)
{
	uint8_t *pages = map(2 * PAGE, PROT_READ | PROT_WRITE);
	struct kws_entry *entries = (struct kws_entry *)(pages + PAGE) - 8;
	struct kws_batch batch = batch_for(entries, 9);

	for (int i = 0; i < 8; i++)
		entries[i] = entry_for(verity, kws_memory(data, MIB), out, sizeof(out));
	assert_int_equal(mprotect(pages + PAGE, PAGE, PROT_NONE), 0);
	assert_int_equal(try_ioctl(KWS_IOCTL_RUN, &batch), -EFAULT);

	/* The stream's id cannot be delivered, so the stream must not stay open. */
	entries[0] = (struct kws_entry){ .op = crc32c, .flags = KWS_ENTRY_MORE };
	batch.count = 1;
	assert_int_equal(mprotect(pages, PAGE, PROT_READ), 0);
	assert_int_equal(try_ioctl(KWS_IOCTL_RUN, &batch), -EFAULT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(wrong_fields),
		TEST(bad_memory),
		TEST(overflowing_ranges),
		TEST(bad_descriptors),
		TEST(a_short_destination_is_left_alone),
		TEST(parameter_blocks),
		TEST(a_stream_is_used_up_by_any_entry_that_names_it),
		TEST(structs_can_grow),
		TEST(a_struct_of_an_earlier_size_is_not_overrun),
		TEST(entries_can_grow),
		TEST(bad_calls),
		TEST(an_array_that_cannot_be_read_or_written_fails_the_call),
	};

	return cmocka_run_group_tests(tests, set_up, NULL);
}
