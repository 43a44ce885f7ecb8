LIBKWS(3)

; SPDX-License-Identifier: MIT

# NAME

libkws - run batches of operations on the kernel's work-stealing executor

# SYNOPSIS

; text
```
#include <libkws.h>

int kws_open(void);
int kws_get_info(int dev, struct kws_info *info);
int kws_find_op(int dev, const char *name, struct kws_op_info *op);
int kws_next_op(int dev, uint32_t after, struct kws_op_info *op);

ssize_t kws_run_inputs(int dev, struct kws_input *inputs, size_t count,
        int (*progress)(const struct kws_progress *, void *context),
        void *context);
int kws_digest_fd(int dev, uint32_t op, const void *params,
        size_t params_len, int fd, void *out, size_t out_size);

int kws_run_batch(int dev, struct kws_entry *entries, size_t count,
        uint64_t *cpu_ns);
int kws_submit_batch(int dev, struct kws_entry *entries, size_t count,
        uint64_t user_data, uint32_t *id);
int kws_wait_batch(int dev, uint32_t id, int64_t timeout_ns,
        struct kws_wait *result);
int kws_cancel_id(int dev, uint32_t id);

struct kws_buffer kws_memory(const void *start, size_t len);
struct kws_buffer kws_file(int fd, uint64_t offset, uint64_t len);
```

Compile and link with the flags of *pkg-config --cflags --libs libkws*.

# DESCRIPTION

libkws is the C library for *kws*(4). Its header describes every argument and
field.

*kws_open*()
	Opens the device; *close*(2) releases it.

*kws_get_info*()
	Reads the limits, and how much of them is in use.

*kws_find_op*(), *kws_next_op*()
	Look an operation up by name; list them.

*kws_run_inputs*()
	Runs operations on any number of paths or descriptors, and returns how many
	failed. Waits if the device is full.

*kws_digest_fd*()
	Runs one operation on the rest of one descriptor, and returns the output's
	length. Waits if the device is full.

*kws_run_batch*()
	Runs an array of entries, and returns how many failed. Gives -EAGAIN if the
	device is full.

*kws_submit_batch*()
	Starts an array of entries, and returns. Gives -EAGAIN if the device is
	full.

*kws_wait_batch*()
	Waits for one submitted batch, or any, with a time limit.

*kws_cancel_id*()
	Gives up a submitted batch or an open stream.

*kws_memory*(), *kws_file*()
	Make an entry's source or destination.

The library has no global state, starts no thread and needs only the C library.
Threads may share a descriptor. A thread that is cancelled inside a call leaks
what that call holds.

## Many files

*kws_run_inputs*() leaves each result in its own struct kws_input. A bad input
fails alone. Each may have its own operation, parameters and byte range.

- A regular file named by path is read in place, in parallel with the others,
  32 MiB at a time.
- A regular file given by descriptor is read in place from its position, which
  moves on, before the next input is opened.
- A pipe, socket, terminal or device, and a file that cannot be read in place,
  as much of /proc, goes through a 1 MiB buffer before the next input is opened.

An operation that takes its input whole, such as lz4-compress, gets it in one
piece, or fails with -EMSGSIZE past its max_input.

A call has at most 256 files open. It opens no more once it holds a descriptor
in the top quarter of RLIMIT_NOFILE, so other threads keep theirs. One free
descriptor is enough.

The optional callback gets the bytes taken so far and _done_, the number of
leading inputs that have their results. Print from there to get output in order
while work goes on. It is also called, with KWS_PROGRESS_WAITING, before each
sleep for room on the device; sleeps grow from 1 to 64 ms. Returning non-zero
stops the call, which is how to put a time limit on that wait.

## Without blocking

A submitted batch runs while the caller does something else. The descriptor
polls readable when *kws_wait_batch*() has work to do: results to write, or more
input to fetch. So a wait with no time can give -ETIME even then.

The entries, and the memory and descriptors that they name, must last until the
batch is reported. That goes for a cancelled batch too.

# RETURN VALUE

A failure is a negative errno, with the meaning that *kws*(4) gives it. A call
goes on after a signal handler returns, so none fails with -EINTR.

# VERSIONS

The soname is libkws.so.1, and every symbol has a version. A struct that grows
gets new versions of its calls, so programs that were built earlier keep
working.

# EXAMPLES

This prints the SHA-256 of each argument:

; c
```
#include <libkws.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
	struct kws_input *inputs = calloc(argc, sizeof(*inputs));
	unsigned char (*sums)[32] = calloc(argc, sizeof(*sums));
	struct kws_op_info op;
	int dev = kws_open();

	if (!inputs || !sums || dev < 0 || kws_find_op(dev, "sha256", &op) < 0)
		return 2;
	for (int i = 1; i < argc; i++)
		inputs[i] = (struct kws_input){
			.path = argv[i], .op = op.id, .out = sums[i], .out_size = 32,
		};
	ssize_t failed = kws_run_inputs(dev, inputs + 1, argc - 1, NULL, NULL);

	for (int i = 1; i < argc; i++) {
		for (size_t j = 0; j < inputs[i].out_len; j++)
			printf("%02x", sums[i][j]);
		printf("%s  %s\\n", inputs[i].status ? strerror(-inputs[i].status) : "", argv[i]);
	}
	return failed != 0;
}
```

This waits in *poll*(2), and prints e3069283:

; c
```
#include <errno.h>
#include <libkws.h>
#include <poll.h>
#include <stdio.h>

int main(void)
{
	struct pollfd dev = { .fd = kws_open(), .events = POLLIN };
	struct kws_op_info op;
	struct kws_wait result;
	unsigned char crc[4];
	int err;

	if (dev.fd < 0 || kws_find_op(dev.fd, "crc32c", &op) < 0)
		return 2;
	struct kws_entry entry = {
		.op = op.id, .src = kws_memory("123456789", 9), .dst = kws_memory(crc, 4),
	};

	if (kws_submit_batch(dev.fd, &entry, 1, 0, NULL) < 0)
		return 1;
	do {
		poll(&dev, 1, -1);	/* with the program's other descriptors */
		err = kws_wait_batch(dev.fd, 0, 0, &result);
	} while (err == -ETIME);
	if (err || result.status || entry.status)
		return 1;
	printf("%02x%02x%02x%02x\\n", crc[0], crc[1], crc[2], crc[3]);
	return 0;
}
```

# SEE ALSO

*kws*(1), *kws*(4)
