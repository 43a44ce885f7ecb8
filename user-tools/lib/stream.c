// SPDX-License-Identifier: MIT
/* Input that the kernel cannot read in place: pipes, terminals, devices and much of /proc. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "run.h"

#define BUFFER_SIZE ((size_t)1 << 20)
/* In case the descriptor was opened with O_DIRECT. */
#define BUFFER_ALIGNMENT 4096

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

/* Returns 1 if the input ended first, 0 if it may have more, or a negative errno. */
static int pass_over(int fd, uint64_t count, char *buffer, size_t size)
{
	if (!count || lseek(fd, (off_t)count, SEEK_CUR) >= 0)
		return 0;
	if (errno != ESPIPE)
		return -errno;
	while (count) {
		size_t wanted = MIN(count, size);
		ssize_t len = read_fully(fd, buffer, wanted);

		if (len != (ssize_t)wanted)
			return len < 0 ? (int)len : 1;
		count -= wanted;
	}
	return 0;
}

/* Returns the entry's status. */
static int send_piece(struct kws_run *run, struct kws_entry *entry)
{
	/* A new stream needs a handle beside the batch's own, and a whole chunk needs memory. */
	bool may_wait = !entry->stream && (!entry->flags || run->info.max_user_handles > 1);
	unsigned int tries = 0;

	while (__kws_run_entries(run, entry, 1)) {
		if (entry->status != -EAGAIN || !may_wait)
			return entry->status;
		if (!__kws_back_off(run, &tries))
			break;
	}
	return -ECANCELED;
}

int __kws_stream(struct kws_run *run, struct kws_input *input, int fd)
{
	uint64_t max_input = __kws_max_input(run, input->op);
	/* A byte too many is enough for the kernel to refuse. */
	size_t size = max_input ? roundup(max_input + 1, BUFFER_ALIGNMENT) : BUFFER_SIZE;
	char *buffer = aligned_alloc(BUFFER_ALIGNMENT, size);
	struct kws_entry entry = {};
	int status = buffer ? pass_over(fd, input->offset, buffer, size) : -ENOMEM;
	bool ended = status > 0;

	while (status >= 0) {
		ssize_t len = ended ? 0 : read_fully(fd, buffer, MIN(size, kws_input_left(input)));

		if (len < 0) {
			status = (int)len;
			break;
		}
		entry = __kws_entry_for(input, entry.stream);
		entry.src = kws_memory(buffer, (size_t)len);
		entry.flags = (size_t)len == size && !max_input ? KWS_ENTRY_MORE : 0;
		status = send_piece(run, &entry);
		input->in_len += entry.in_len;
		input->out_len = entry.out_len;
		run->progress.bytes += entry.in_len;
		if (!entry.stream)
			break;
		if (!__kws_report(run, 0))
			status = -ECANCELED;
	}
	if (entry.stream)
		kws_cancel_id(run->dev, entry.stream);
	free(buffer);
	return status;
}
