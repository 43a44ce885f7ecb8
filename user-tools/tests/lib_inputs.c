// SPDX-License-Identifier: MIT
/* kws_run_inputs(): order, descriptors, backpressure and threads. Needs a writable /tmp. */
#include <pthread.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "ioctl_common.h"

#define FILES 300
#define THREADS 4
/* A little over one of the library's slices. */
#define LONG_SIZE (32 * MIB + 5)

/* File i holds the first i bytes of the data. The last is long, and mostly a hole. */
static char paths[FILES + 1][32];
static uint64_t sums[FILES + 1];

struct job {
	struct kws_input inputs[FILES + 1];
	uint64_t out[FILES + 1];
	struct kws_progress last;
	size_t reports;
	bool disorder;
	ssize_t result;
};

static struct job jobs[THREADS];

static int make_files(void **state)
{
	set_up(state);
	for (size_t i = 0; i <= FILES; i++) {
		int fd = data_file("/tmp", i);

		if (i == FILES)
			assert_int_equal(pwrite(fd, data, 99, LONG_SIZE - 99), 99);
		memcpy(&sums[i], digest_of(xxh64, kws_file(fd, 0, KWS_TO_EOF)).bytes, 8);
		/* Out of the way of the limits that tests set. */
		assert_int_equal(dup2(fd, 500 + (int)i), 500 + i);
		snprintf(paths[i], sizeof(paths[i]), "/proc/self/fd/%zu", 500 + i);
		close(fd);
	}
	return 0;
}

static struct job *prepare(struct job *job)
{
	memset(job, 0, sizeof(*job));
	for (size_t i = 0; i <= FILES; i++)
		job->inputs[i] = (struct kws_input){
			.path = paths[i],
			.op = xxh64,
			.out = &job->out[i],
			.out_size = sizeof(job->out[i]),
		};
	return job;
}

static void assert_right(const struct job *job, size_t from, size_t to)
{
	for (size_t i = from; i < to; i++) {
		assert_int_equal(job->inputs[i].status, 0);
		assert_int_equal(job->inputs[i].in_len, i < FILES ? i : LONG_SIZE);
		assert_int_equal(job->inputs[i].out_len, sizeof(sums[i]));
		assert_int_equal(job->out[i], sums[i]);
	}
	assert_false(job->disorder);
}

/* Also needs a descriptor of its own, as the rest of a program would. */
static int watch(const struct kws_progress *progress, void *context)
{
	struct job *job = context;

	job->disorder |= progress->done < job->last.done || progress->bytes < job->last.bytes ||
			 close(dup(0));
	job->last = *progress;
	job->reports++;
	return 0;
}

static void *run_short_files(void *context)
{
	struct job *job = context;

	job->result = kws_run_inputs(dev, job->inputs, FILES, watch, job);
	return NULL;
}

static rlim_t limit_descriptors(rlim_t count)
{
	struct rlimit limit;
	rlim_t old;

	assert_int_equal(getrlimit(RLIMIT_NOFILE, &limit), 0);
	old = limit.rlim_cur;
	limit.rlim_cur = count;
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &limit), 0);
	return old;
}

static int lowest_free_descriptor(void)
{
	int fd = dup(0);

	close(fd);
	return fd;
}

DEFINE_TEST(threads_share_the_device_and_few_descriptors)
{
	int lowest = lowest_free_descriptor();
	rlim_t old = limit_descriptors(64);
	pthread_t threads[THREADS];

	for (size_t i = 0; i < THREADS; i++)
		assert_int_equal(pthread_create(&threads[i], NULL, run_short_files,
						prepare(&jobs[i])), 0);
	for (size_t i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	limit_descriptors(old);
	for (size_t i = 0; i < THREADS; i++) {
		assert_int_equal(jobs[i].result, 0);
		assert_right(&jobs[i], 0, FILES);
		assert_int_equal(jobs[i].last.done, FILES);
		assert_int_equal(jobs[i].last.bytes, FILES * (FILES - 1) / 2);
	}
	assert_int_equal(lowest_free_descriptor(), lowest);
}

DEFINE_TEST(each_failure_stays_with_its_input)
{
	struct kws_input *inputs = prepare(jobs)->inputs;

	inputs[0].path = "/missing";
	inputs[1].op = UINT32_MAX;
	inputs[2].path = "/tmp";
	inputs[3].out_size = 7;
	inputs[4].flags = 2;
	inputs[5].offset = UINT64_MAX;
	inputs[6].path = NULL;
	inputs[6].fd = -EMFILE;
	assert_int_equal(kws_run_inputs(dev, inputs, 10, NULL, NULL), 7);
	assert_true(inputs[0].status == -ENOENT && !inputs[0].opened);
	assert_true(inputs[1].status == -ENOENT && inputs[1].opened);
	assert_int_equal(inputs[2].status, -EISDIR);
	assert_true(inputs[3].status == -ENOSPC && inputs[3].out_len == 8);
	assert_int_equal(inputs[4].status, -EOPNOTSUPP);
	assert_int_equal(inputs[5].status, -EOVERFLOW);
	assert_int_equal(inputs[6].status, -EBADF);
	assert_right(jobs, 7, 10);

	assert_int_equal(kws_run_inputs(dev, NULL, 0, NULL, NULL), 0);
	assert_int_equal(kws_run_inputs(-1, inputs, 10, NULL, NULL), -EBADF);
	assert_int_equal(inputs[9].status, -ECANCELED);
}

DEFINE_TEST(ranges_of_files_and_pipes_agree)
{
	static const uint64_t ranges[][3] = {
		/* offset, length, and what that leaves of 200 bytes */
		{ 0, 0, 0 }, { 7, 100, 100 }, { 150, 100, 50 }, { 200, 1, 0 }, { 999, 1, 0 },
		{ 1, UINT64_MAX, 199 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++) {
		struct kws_input *inputs = prepare(jobs)->inputs;
		int ends[2];

		assert_int_equal(pipe(ends), 0);
		assert_int_equal(write(ends[1], data, 200), 200);
		close(ends[1]);
		inputs[0].path = paths[200];
		inputs[1].path = NULL;
		inputs[1].fd = ends[0];
		for (size_t j = 0; j < 2; j++) {
			inputs[j].offset = ranges[i][0];
			inputs[j].length = ranges[i][1];
			inputs[j].flags = KWS_INPUT_LENGTH;
		}
		assert_int_equal(kws_run_inputs(dev, inputs, 2, NULL, NULL), 0);
		for (size_t j = 0; j < 2; j++) {
			assert_int_equal(inputs[j].in_len, ranges[i][2]);
			assert_digest(inputs[j].out, xxh64, data + ranges[i][0], ranges[i][2]);
		}
		assert_int_equal(close(ends[0]), 0);
	}
}

static int stop(const struct kws_progress *progress, void *context)
{
	watch(progress, context);
	return 1;
}

DEFINE_TEST(a_long_file_reports_progress_and_can_be_stopped)
{
	struct kws_input *inputs = &prepare(jobs)->inputs[FILES - 1];
	int lowest = lowest_free_descriptor();

	assert_int_equal(kws_run_inputs(dev, inputs, 2, stop, jobs), -ECANCELED);
	assert_int_equal(jobs->reports, 1);
	assert_int_equal(jobs->last.done, 1);
	assert_in_range(jobs->last.bytes - inputs[0].in_len, 1, LONG_SIZE - 1);
	assert_right(jobs, FILES - 1, FILES);
	assert_int_equal(inputs[1].status, -ECANCELED);
	assert_int_equal(lowest_free_descriptor(), lowest);

	assert_int_equal(kws_run_inputs(dev, inputs, 2, watch, prepare(jobs)), 0);
	assert_right(jobs, FILES - 1, FILES + 1);
}

/* Takes the handles that the user has left, but for one. Closing the result gives them back. */
static int take_handles(void)
{
	int other = kws_open();

	for (uint32_t left = device_info().max_user_handles; left > 1; left--) {
		struct kws_entry entry = { .op = nop, .flags = KWS_ENTRY_MORE };

		assert_int_equal(kws_run_batch(other, &entry, 1, NULL), 0);
	}
	return other;
}

static int give_back_when_waiting(const struct kws_progress *progress, void *other)
{
	if (progress->flags & KWS_PROGRESS_WAITING && ++jobs->reports == 3)
		close(*(int *)other);
	return 0;
}

DEFINE_TEST(a_full_device_is_waited_for)
{
	struct kws_entry entry = { .op = nop };
	int other = take_handles();

	/* With no stream to be had, a long file goes in one piece. */
	assert_int_equal(kws_run_inputs(dev, &prepare(jobs)->inputs[FILES], 1, NULL, NULL), 0);
	assert_right(jobs, FILES, FILES + 1);

	/* A batch that is never collected holds the last handle. */
	assert_int_equal(kws_submit_batch(other, &entry, 1, 0, NULL), 0);
	assert_int_equal(kws_run_inputs(dev, prepare(jobs)->inputs, 9, stop, jobs), -ECANCELED);
	assert_int_equal(jobs->last.flags, KWS_PROGRESS_WAITING);
	assert_int_equal(jobs->inputs[0].status, -ECANCELED);
	assert_int_equal(kws_run_inputs(dev, prepare(jobs)->inputs, 9, give_back_when_waiting,
					&other), 0);
	assert_true(jobs->reports >= 3);
	assert_right(jobs, 0, 9);
}

DEFINE_TEST(a_stream_waits_for_its_handle)
{
	struct kws_input *input = prepare(jobs)->inputs;
	int other = take_handles();

	input->path = "/dev/zero";
	input->flags = KWS_INPUT_LENGTH;
	input->length = MIB + 1;
	assert_int_equal(kws_run_inputs(dev, input, 1, give_back_when_waiting, &other), 0);
	assert_true(jobs->reports >= 3);
	assert_digest(input->out, xxh64, map(MIB + 1, PROT_READ), MIB + 1);
}

/* Half a gigabyte past the user's limit is too far to go for real, so this plays the device. */
static int refusals;

int ioctl(int fd, unsigned long request, ...)
{
	struct kws_batch *batch;
	va_list arguments;

	va_start(arguments, request);
	batch = va_arg(arguments, void *);
	va_end(arguments);
	if (!refusals || request != KWS_IOCTL_RUN)
		return (int)syscall(SYS_ioctl, fd, request, batch);
	refusals--;
	batch->failed = 1;
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	((struct kws_entry *)(uintptr_t)batch->entries)->status = -EAGAIN;
	return 0;
}

DEFINE_TEST(a_whole_chunk_waits_for_its_memory)
{
	const char *const sources[] = { paths[200], "/dev/zero" };

	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		uint8_t packed[300];
		struct kws_input input = {
			.path = sources[i],
			.op = op_id("lz4-compress"),
			.out = packed,
			.out_size = sizeof(packed),
			.length = 200,
			.flags = KWS_INPUT_LENGTH,
		};

		refusals = 2;
		assert_int_equal(kws_run_inputs(dev, &input, 1, NULL, NULL), 0);
		assert_int_equal(refusals, 0);
		assert_int_equal(input.in_len, 200);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(threads_share_the_device_and_few_descriptors),
		TEST(each_failure_stays_with_its_input),
		TEST(ranges_of_files_and_pipes_agree),
		TEST(a_long_file_reports_progress_and_can_be_stopped),
		TEST(a_full_device_is_waited_for),
		TEST(a_stream_waits_for_its_handle),
		TEST(a_whole_chunk_waits_for_its_memory),
	};

	return cmocka_run_group_tests(tests, make_files, NULL);
}
