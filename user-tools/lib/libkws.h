/* SPDX-License-Identifier: MIT */
/*
 * libkws: the calls of /dev/kws.
 *
 * Every function returns a negative errno on failure; <linux/kws.h> says what
 * each means. The library keeps no state, so threads may share a descriptor.
 * Signal handlers run during a call, which then goes on.
 */
#ifndef LIBKWS_H
#define LIBKWS_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include <linux/kws.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * kws_open() - open the device
 *
 * Return: A close-on-exec descriptor, for close() to release; -ENOENT or
 * -ENODEV if kws_dev is not loaded; -EACCES or -EPERM if it is not permitted.
 */
int kws_open(void);

/**
 * kws_get_info() - read the device's limits
 * @dev: from kws_open()
 * @info: filled in
 *
 * Return: 0, or a negative errno.
 */
int kws_get_info(int dev, struct kws_info *info);

/**
 * kws_find_op() - look an operation up
 * @dev: from kws_open()
 * @name: such as "sha256"
 * @op: filled in
 *
 * Return: 0; -ENOENT if no loaded module offers it.
 */
int kws_find_op(int dev, const char *name, struct kws_op_info *op);

/**
 * kws_next_op() - list the operations
 * @dev: from kws_open()
 * @after: 0 for the first, then the id of the one before
 * @op: filled in
 *
 * Return: 0; -ENOENT after the last.
 */
int kws_next_op(int dev, uint32_t after, struct kws_op_info *op);

/**
 * kws_run_batch() - run entries in parallel, and wait for them all
 * @dev: from kws_open()
 * @entries: each gets its own status; -ECANCELED if the call failed before it ended
 * @count: at most &kws_info.max_batch_entries
 * @cpu_ns: gets the time that operations spent on the batch; may be NULL
 *
 * An entry whose file cannot be read in place (a pipe, a terminal, much of
 * /proc) fails with -ESPIPE and takes nothing from it. Give that descriptor to
 * kws_digest_fd().
 *
 * Return: The number of entries that failed, or a negative errno. With -EAGAIN
 * nothing was started.
 */
int kws_run_batch(int dev, struct kws_entry *entries, size_t count, uint64_t *cpu_ns);

/**
 * kws_submit_batch() - start entries, and return without waiting for them
 * @dev: from kws_open()
 * @entries: these, and all that they name, must last until kws_wait_batch() reports them
 * @count: at most &kws_info.max_batch_entries
 * @user_data: the caller's own, for kws_wait_batch() to hand back
 * @id: gets the batch's id, which is never 0; may be NULL
 *
 * A long batch advances only while some thread is in kws_wait_batch(). @dev polls
 * readable when that call has something to do.
 *
 * Return: 0; -EAGAIN if too much is in flight, and nothing was started. Then wait
 * for an earlier batch, or until @dev polls writable, and call again.
 */
int kws_submit_batch(int dev, struct kws_entry *entries, size_t count, uint64_t user_data,
		     uint32_t *id);

/**
 * kws_wait_batch() - wait until a submitted batch has finished
 * @dev: from kws_open()
 * @id: the batch, or 0 for any that this process submitted on @dev
 * @timeout_ns: the longest time to wait, which signals do not extend; 0 not to
 *              sleep; negative for no limit
 * @result: gets the batch's id, status, user_data, cpu_ns and count of failed entries
 *
 * Each batch is reported once, to one thread.
 *
 * Return: 0; -ETIME if the time ran out; -ESRCH if there is no such batch.
 */
int kws_wait_batch(int dev, uint32_t id, int64_t timeout_ns, struct kws_wait *result);

/**
 * kws_cancel_id() - give up a submitted batch or an open stream
 * @dev: from kws_open()
 * @id: from kws_submit_batch(), or a &kws_entry.stream
 *
 * This does not wait. A batch must still be collected with kws_wait_batch().
 *
 * Return: 0; -ESRCH if there is no such batch or stream.
 */
int kws_cancel_id(int dev, uint32_t id);

/* Take no more than &kws_input.length bytes. */
#define KWS_INPUT_LENGTH 0x1U

/**
 * struct kws_input - one operation on one file. Start from all zeros.
 * @path: in: the file to open, or NULL to read @fd
 * @fd: in: without @path, anything that read() works on. It is read from its
 *      position, which moves on, and it stays open.
 * @op: in: the operation's id
 * @params: in: its parameter block, or NULL
 * @params_len: in: the block's length
 * @out: in: where the output goes
 * @out_size: in: its size; &kws_op_info.max_output is always enough
 * @offset: in: how many bytes to pass over first
 * @length: in: with %KWS_INPUT_LENGTH, the most bytes to take
 * @flags: in: KWS_INPUT_*
 * @status: out: 0, or a negative errno; -ECANCELED if the call ended first
 * @in_len: out: the bytes taken; 0 on failure
 * @out_len: out: the bytes at @out; with -ENOSPC a size that is enough; else 0
 * @opened: out: 0 if @status is open()'s. This tells a missing file from a missing
 *          operation, which are both -ENOENT.
 * @reserved: in: zero
 */
struct kws_input {
	const char *path;
	int fd;
	uint32_t op;
	const void *params;
	size_t params_len;
	void *out;
	size_t out_size;
	uint64_t offset;
	uint64_t length;
	uint32_t flags;
	int status;
	uint64_t in_len;
	uint64_t out_len;
	uint32_t opened;
	uint32_t reserved;
};

/* Other work of this user's leaves no room on the device. The call sleeps and tries again. */
#define KWS_PROGRESS_WAITING 0x1U

/**
 * struct kws_progress - how far kws_run_inputs() has come. It may grow at the end.
 * @bytes: taken so far, from all inputs
 * @done: the inputs before this index have their results, and are the caller's again
 * @flags: KWS_PROGRESS_*
 */
struct kws_progress {
	uint64_t bytes;
	size_t done;
	uint32_t flags;
};

/**
 * kws_run_inputs() - run an operation on each of any number of files
 * @dev: from kws_open()
 * @inputs: each gets its own result
 * @count: their number
 * @progress: called in this thread as work advances, and last with every input
 *            done. It returns 0 to go on. May be NULL.
 * @context: for @progress
 *
 * Regular files that are named by path are read in place and in parallel. At most
 * 256 are open at once, and only one in the top quarter of RLIMIT_NOFILE, which is
 * left to the rest of the process. Anything else is read to its end before the next
 * input is opened. Memory use depends on neither the number nor the size of inputs.
 *
 * While the user is at the device's limits, the call waits and tries again.
 *
 * Return: The number of inputs that failed; -ECANCELED if @progress stopped the
 * call; or another negative errno if @dev cannot be used.
 */
ssize_t kws_run_inputs(int dev, struct kws_input *inputs, size_t count,
		       int (*progress)(const struct kws_progress *progress, void *context),
		       void *context);

/**
 * kws_digest_fd() - run an operation on all that is left to read from a descriptor
 * @dev: from kws_open()
 * @op: the operation's id
 * @params: its parameter block, or NULL
 * @params_len: the block's length
 * @fd: anything that read() works on. It is left at its end, as read() would.
 * @out: gets the output
 * @out_size: its size; %KWS_MAX_DIGEST_SIZE suits every built-in operation
 *
 * This is kws_run_inputs() for one input, so it too waits for room on the device.
 *
 * Return: The output's length, or a negative errno, which may be read()'s.
 */
int kws_digest_fd(int dev, uint32_t op, const void *params, size_t params_len, int fd,
		  void *out, size_t out_size);

/* Memory, as an entry's source or destination. */
static inline struct kws_buffer kws_memory(const void *start, size_t len)
{
	struct kws_buffer buffer = { KWS_BUFFER_MEMORY, 0, (uintptr_t)start, len };

	return buffer;
}

/* A file range, as an entry's source. @len may be KWS_TO_EOF. */
static inline struct kws_buffer kws_file(int fd, uint64_t offset, uint64_t len)
{
	struct kws_buffer buffer = { KWS_BUFFER_FILE, fd, offset, len };

	return buffer;
}

#ifdef __cplusplus
}
#endif

#endif
