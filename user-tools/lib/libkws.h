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
 * Return: The number of entries that failed, or a negative errno.
 */
int kws_run_batch(int dev, struct kws_entry *entries, size_t count, uint64_t *cpu_ns);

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
 * A regular file is read in place where it can be. Anything else passes through
 * a 1 MiB buffer as a stream, so input of any length takes constant memory.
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
