KWS(4)

; SPDX-License-Identifier: MIT

# NAME

kws - device that runs batches of operations on kernel workers

# SYNOPSIS

; text
```
#include <sys/ioctl.h>
#include <linux/kws.h>

int ioctl(int dev, unsigned long request, void *arg);
```

# DESCRIPTION

*/dev/kws* runs operations that kernel modules offer, on a process's memory or
on file pages. The header describes every field, and *libkws*(3) wraps the
calls. device.md, in the manual, lists the built-in operations.

The requests, each with its struct and that struct's size:

*KWS_IOCTL_INFO* (kws_info, 96)
	Reads the limits and their use.

*KWS_IOCTL_OP_INFO* (kws_op_info, 64)
	Finds an operation by name, or the next by id. The first such call loads the
	built-in operations, unless they have been unloaded before.

*KWS_IOCTL_RUN* (kws_batch, 48)
	Runs an array of struct kws_entry, of 104 bytes each, and waits for it.

*KWS_IOCTL_SUBMIT* (kws_batch, 48)
	Starts such an array and returns its id.

*KWS_IOCTL_WAIT* (kws_wait, 48)
	Sees submitted batches through, until one has finished or a deadline comes.

*KWS_IOCTL_CANCEL* (kws_cancel, 16)
	Gives up a batch or an open stream.

Any number of threads may make any of these calls on one descriptor. 32-bit and
64-bit callers use the same layout.

## Sizes

A call's struct begins with its size; _entry_size_ and _params_len_ give the
sizes of entries and parameter blocks.

Shorter
	A parameter block is padded with zeros. Otherwise the call fails with
	EINVAL, but for structs of 64 (info), 56 (op info) and 40 (run) bytes, which
	lack the last fields.

Longer
	Accepted if the tail is zero; it is not written. Otherwise the call, or for
	an entry or its parameters that entry, fails with E2BIG.

Over 4,096 bytes
	The call, or for parameters their entry, fails with EMSGSIZE.

## Batches

Entries run in parallel and in no order, so one must not read what another
writes. Each is read once, when its turn comes, and gets its own _status_,
_in_len_ and _out_len_. A bad entry fails alone, and the batch still succeeds,
with a count in _failed_.

If the array itself cannot be read or written, the batch fails with EFAULT. Its
unfinished entries are cancelled and get no status. It fails likewise, with
ENOMEM, if no threads can be made for it.

The work runs in the cgroups of the calling thread. It is charged to them, and
is under their limits. They can be removed about 0.1 s after it has ended.

_cpu_ns_ is the time that workers spent in the operations. It is exact for a
thread that keeps its CPU, and good to a scheduler tick for each time that one
does not.

## Submitting and waiting

Only the submitting process touches its memory and files. KWS_IOCTL_SUBMIT
fetches up to _ahead_entries_ entries and _ahead_bytes_ of input, at most two
windows of each entry, and workers go through that much by themselves.
KWS_IOCTL_WAIT fetches the rest and writes all results. So:

- The array, its buffers, parameter blocks and descriptors must stay valid until
  the report.
- A larger batch advances only while some thread waits for it, or answers POLLIN
  with a wait.
- Both calls can block in a file system or a page fault, as *read*(2) can,
  whatever the deadline.

Each batch is reported once, to one thread, and counts against its user until
then. In struct kws_wait:

_id_
	A batch, or 0 for any of this process's. With none to wait for, the call
	fails with ESRCH.

_deadline_ns_
	Absolute, on the caller's CLOCK_MONOTONIC. 0 does a share of what is due and
	does not sleep.

_status_
	0, -ECANCELED, -EFAULT or -ENOMEM.

The descriptor polls *POLLIN* while a batch of the polling process has finished,
has results to write or wants input; a wait may still give ETIME. It polls
*POLLOUT* while KWS_IOCTL_SUBMIT would be admitted. Both work edge-triggered: a
wait that leaves something to do raises POLLIN anew.

## Cancelling, signals and processes

A handled signal, a stop, the freezer
	The kernel keeps a run, and writes its _id_ into the struct. The call is
	restarted, or fails with EINTR. Repeat it with the same struct to go on: no
	entry runs twice, and each call makes progress. Resuming it with another
	array cancels it. A submitted batch is unaffected, and a wait is restarted
	or fails with EINTR.

KWS_IOCTL_CANCEL
	An interrupted run is gone at once. A submitted batch is reported when its
	workers have stopped, with -ECANCELED in unfinished entries.

The last close, exit, a fatal signal, exec
	The batch is gone. If a descriptor is kept across exec, that happens at the
	new program's first call, or at any close.

fork
	Batches stay the parent's. The child neither polls nor waits for them.

Unmapping a buffer
	EFAULT for that entry, if the buffer is still needed.

Nothing that cancels waits for a worker. A batch that is gone writes nothing
more to user memory, and holds its operations' modules until its workers have
stopped.

## Sources

Memory
	Pinned a window at a time. RLIMIT_MEMLOCK does not apply.

A regular file
	Read from _start_, whatever its position, to _len_ or its end, with the
	count in _in_len_. Holes and O_DIRECT work at any offset and length. A file
	that is truncated meanwhile gives a short count. A FUSE file is copied;
	other files are read in place in the page cache.

Files of /proc and /sys
	Read to the real end, whatever size they claim; or ESPIPE.

A pipe, socket or device
	ESPIPE, with nothing consumed. Send it as a stream.

If input is written meanwhile, the result may be of any mix of old and new
bytes. The calling thread does all the reading, so a stalled file system holds
up no one else.

## Streams

An entry with KWS_ENTRY_MORE gives no output and returns an id in _stream_. A
later entry with that id and the same _op_ continues the input; one without the
flag ends it and gets the output. Each id is good for one entry, and an entry
that fails ends the stream. Transforms have no streams.

## Limits

KWS_IOCTL_INFO gives each of these, and the present use of the last five.

_max_batch_entries_ (1,048,576), _max_struct_size_ (4,096 bytes)
	Past these, EMSGSIZE.

_window_bytes_ (2 MiB)
	Input is fetched in pieces of this size.

_ahead_entries_ (256, or 4 for each CPU if that is more)
	A batch starts no more entries until some end. For a run, 128 takes the
	place of 256.

_ahead_bytes_ (16 MiB, or two windows for each CPU and two more)
	A batch fetches no more until some is used.

_max_user_handles_ (1,024 batches and open streams)
	Past this, EAGAIN from a run, a submit, or an entry that opens a stream.

_max_user_entries_ (4,096 in flight), _max_user_bytes_ (128 MiB)
	Past these, backpressure on the user.

_max_total_entries_ (32,768 in flight), _max_total_bytes_ (1 GiB)
	Past these, backpressure on all.

The last five are parameters of kws_dev, writable under
/sys/module/kws_dev/parameters. A user is the real user id that opened the
descriptor. Bytes are the pages of windows, plus the most that a transform's
input and output can need.

Under backpressure KWS_IOCTL_SUBMIT fails with EAGAIN, except that the totals
never keep out a user who has no entry in flight. No batch ever waits for
another: runs, and batches that have begun, go on past the limits with one
entry, one window of 16 pages and one chunk each. Once a user is 512 MiB past
_max_user_bytes_, further transforms fail with EAGAIN.

# ERRORS

Every call can fail with the first six. "Entry" means an entry's _status_.

*ENOTTY*
	An unknown request.

*E2BIG* (also entry)
	Bytes past the known end of a struct are not zero.

*EOPNOTSUPP* (also entry)
	An unknown flag or buffer type, a file as destination, or a reserved field
	that is not zero.

*EINVAL* (also entry)
	A wrong value in a known field, or a struct that is too short.

*EMSGSIZE* (also entry)
	A struct that is too long, too many entries, or a chunk past _max_input_ or
	_max_output_.

*EFAULT* (also entry, report)
	Memory is not mapped, or lacks the access needed.

*EOVERFLOW* (run, submit, entry)
	A memory range wraps, or a file range ends past 2^63 - 1.

*ENOENT* (op info, entry)
	No such operation, or it has been withdrawn.

*EPERM* (op info, entry)
	The administrator does not allow the operation.

*ESRCH* (run, wait, cancel, entry)
	No such batch or open stream.

*EAGAIN* (run, submit, entry)
	At a limit. Nothing was started.

*EINTR* (run, wait)
	Interrupted. Repeat the call.

*ETIME* (wait)
	The deadline came first.

*ECANCELED* (entry, report)
	The batch was cancelled.

*EBADF* (entry)
	A source descriptor is closed, write-only or O_PATH.

*EISDIR* (entry)
	A source is a directory.

*ESPIPE* (entry)
	A source cannot be read in place.

*ENOSPC* (entry)
	The destination is too small; _out_len_ is a size that is enough.

*EBADMSG* (entry)
	The input is not in the operation's format.

*ENOPKG* (entry)
	The kernel lacks the algorithm.

*ENOMEM* (open, run, submit, entry)
	Out of memory.

Errors from reading a file, such as EIO or EACCES, and those of other modules'
operations, become the entry's status unchanged.

# FILES

*/dev/kws*
	Character device 10:246. Its mode is 0600, unless the installed udev rule
	has given it to the group *kws*.

# EXAMPLES

This submits one entry, waits for it, and prints e3069283:

; c
```
#include <fcntl.h>
#include <linux/kws.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/ioctl.h>

int main(void)
{
	struct kws_op_info op = { .size = sizeof(op), .name = "crc32c" };
	int dev = open("/dev/kws", O_RDWR);
	unsigned char crc[4];

	if (dev < 0 || ioctl(dev, KWS_IOCTL_OP_INFO, &op) < 0)
		return 2;
	struct kws_entry entry = {
		.op = op.id,
		.src = { KWS_BUFFER_MEMORY, 0, (uintptr_t)"123456789", 9 },
		.dst = { KWS_BUFFER_MEMORY, 0, (uintptr_t)crc, 4 },
	};
	struct kws_batch batch = {
		.size = sizeof(batch), .entries = (uintptr_t)&entry,
		.count = 1, .entry_size = sizeof(entry),
	};
	struct kws_wait wait = {
		.size = sizeof(wait), .deadline_ns = KWS_NO_DEADLINE,
	};

	if (ioctl(dev, KWS_IOCTL_SUBMIT, &batch) < 0 ||
	    ioctl(dev, KWS_IOCTL_WAIT, &wait) < 0 || wait.status || entry.status)
		return 1;
	printf("%02x%02x%02x%02x\\n", crc[0], crc[1], crc[2], crc[3]);
	return 0;
}
```

# SEE ALSO

*kws*(1), *libkws*(3), and the manual in the docs folder of the source.
