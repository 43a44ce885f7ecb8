// SPDX-License-Identifier: MIT
/* An operation on a whole descriptor: in place if possible, else as a stream. */
#ifndef _FILE_OFFSET_BITS
#define _FILE_OFFSET_BITS 64
#endif

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "libkws.h"

#define STREAM_BUFFER_SIZE ((size_t)1 << 20)

static int run_entry(int dev, struct kws_entry *entry)
{
	int ret = kws_run_batch(dev, entry, 1, NULL);

	return ret < 0 ? ret : entry->status;
}

/* Returns the number of bytes read, which is less than @size only at the end. */
static ssize_t read_fully(int fd, char *buffer, size_t size)
{
	struct pollfd readable = { .fd = fd, .events = POLLIN };
	size_t len = 0;

	while (len < size) {
		ssize_t got = read(fd, buffer + len, size - len);

		if (!got)
			break;
		if (got > 0) {
			len += (size_t)got;
			continue;
		}
		/* Another process may have made a shared pipe or terminal non-blocking. */
		if (errno == EAGAIN && poll(&readable, 1, -1) >= 0)
			continue;
		if (errno != EINTR)
			return -errno;
	}
	return (ssize_t)len;
}

static int digest_stream(int dev, struct kws_entry *entry, int fd)
{
	/* Aligned, in case @fd was opened with O_DIRECT. */
	char *buffer = aligned_alloc(4096, STREAM_BUFFER_SIZE);
	int err;

	if (!buffer)
		return -ENOMEM;
	do {
		ssize_t len = read_fully(fd, buffer, STREAM_BUFFER_SIZE);

		if (len < 0) {
			err = (int)len;
			break;
		}
		entry->src = kws_memory(buffer, (size_t)len);
		entry->flags = (size_t)len == STREAM_BUFFER_SIZE ? KWS_ENTRY_MORE : 0;
		err = run_entry(dev, entry);
		entry->params = 0;
		entry->params_len = 0;
	} while (!err && entry->stream);

	if (entry->stream) {
		struct kws_cancel cancel = { .size = sizeof(cancel), .id = entry->stream };

		ioctl(dev, KWS_IOCTL_CANCEL, &cancel);
	}
	free(buffer);
	return err;
}

static int digest_in_place(int dev, struct kws_entry *entry, int fd)
{
	off_t offset = lseek(fd, 0, SEEK_CUR);
	int err;

	if (offset < 0)
		return -ESPIPE;
	entry->src = kws_file(fd, (uint64_t)offset, KWS_TO_EOF);
	err = run_entry(dev, entry);
	if (!err && lseek(fd, offset + (off_t)entry->in_len, SEEK_SET) < 0)
		return -errno;
	return err;
}

int kws_digest_fd(int dev, uint32_t op, const void *params, size_t params_len, int fd,
		  void *out, size_t out_size)
{
	struct kws_entry entry = {
		.op = op,
		.params = params_len ? (uintptr_t)params : 0,
		.params_len = (uint32_t)params_len,
		.dst = kws_memory(out, out_size < INT_MAX ? out_size : INT_MAX),
	};
	int err;

	if (entry.params_len != params_len)
		return -EMSGSIZE;
	err = digest_in_place(dev, &entry, fd);
	if (err == -ESPIPE)
		err = digest_stream(dev, &entry, fd);
	return err ? err : (int)entry.out_len;
}
