/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note OR MIT */
#ifndef _UAPI_LINUX_KWS_H
#define _UAPI_LINUX_KWS_H

#include <linux/ioctl.h>
#include <linux/types.h>

/**
 * DOC: The /dev/kws ABI
 *
 * Each ioctl takes a struct whose first field is its size. Structs grow only at
 * the end. The kernel accepts a longer struct if the part that it does not know
 * is zero. It accepts a shorter one of a size that the struct once had, and takes
 * the missing fields as zero. Layouts are the same for 32-bit and 64-bit callers.
 *
 * An errno has one meaning, whether a call returns it or an entry's status does:
 *
 * - ENOTTY: unknown ioctl.
 * - E2BIG: the part of a struct that the kernel does not know is not zero.
 * - EOPNOTSUPP: unknown flag or buffer type, or a reserved field is not zero.
 * - EINVAL: a known field has a wrong value, or a struct is too short.
 * - EMSGSIZE: a count or size is past a limit in &struct kws_info or &struct kws_op_info.
 * - EOVERFLOW: the end of a range cannot be represented.
 * - EFAULT: memory is not mapped, or lacks the access needed.
 * - ENOENT: no such operation, or it has been withdrawn.
 * - EPERM: the administrator does not allow the operation.
 * - ESRCH: no such batch or open stream on this descriptor.
 * - EBADF: a source descriptor is not open for reading.
 * - EISDIR: a source is a directory.
 * - ESPIPE: a source cannot be read in place. Read it and send it as a stream.
 * - ENOSPC: the destination is too small.
 * - EBADMSG: the input is not in the operation's format.
 * - ENOPKG: the kernel lacks an algorithm that the operation needs.
 * - EAGAIN: the user, or the device, has too much in flight. Nothing was started.
 * - EINTR: a signal interrupted the call. Repeat it with the same struct.
 * - ETIME: the deadline came before a batch had finished.
 * - ECANCELED: the entry's batch was cancelled first.
 * - ENOMEM: out of memory.
 *
 * Errors from reading a file, such as EIO, pass through to the entry.
 */

#define KWS_DEVICE_PATH "/dev/kws"

/* The size of an operation's name, with its NUL. */
#define KWS_OP_NAME_SIZE 32

/* The longest output of a built-in digest. */
#define KWS_MAX_DIGEST_SIZE 64

/**
 * struct kws_info - KWS_IOCTL_INFO: the device's limits, and the caller's use of them
 * @size: in: sizeof(struct kws_info)
 * @flags: in: zero
 * @features: out: one bit for each later addition to this ABI; none so far
 * @workers: out: online CPUs that run operations
 * @max_batch_entries: out: the most entries in a batch
 * @max_struct_size: out: the longest struct, entry or parameter block
 * @window_bytes: out: the most input that an operation is given at once
 * @max_user_handles: out: the most batches plus open streams that a user may have
 * @max_user_entries: out: a user's batches share this many entries in flight
 * @max_user_bytes: out: and this many bytes of held input and output
 * @user_handles: out: what the user who opened this descriptor has now, on
 *                all descriptors
 * @user_entries: out: likewise
 * @user_bytes: out: likewise
 * @max_total_entries: out: all users share this many entries in flight
 * @total_entries: out: what they have now
 * @max_total_bytes: out: all users share this many bytes
 * @total_bytes: out: what they have now
 * @ahead_entries: out: the most entries that a submitted batch has in flight
 * @ahead_bytes: out: the bytes past which it fetches no further ahead
 *
 * At a limit on entries or bytes KWS_IOCTL_SUBMIT fails with EAGAIN, but the totals
 * never keep out a user who has no entry in flight. Batches that have begun, and
 * KWS_IOCTL_RUN, go on with one entry and one window at a time.
 */
struct kws_info {
	__u32 size;
	__u32 flags;
	__aligned_u64 features;
	__u32 workers;
	__u32 max_batch_entries;
	__u32 max_struct_size;
	__u32 window_bytes;
	__u32 max_user_handles;
	__u32 max_user_entries;
	__aligned_u64 max_user_bytes;
	__u32 user_handles;
	__u32 user_entries;
	__aligned_u64 user_bytes;
	__u32 max_total_entries;
	__u32 total_entries;
	__aligned_u64 max_total_bytes;
	__aligned_u64 total_bytes;
	__u32 ahead_entries;
	__u32 ahead_bytes;
};

/* Describe the operation with the lowest id above the given one. Start from 0. */
#define KWS_OP_INFO_NEXT 0x1U

/**
 * struct kws_op_info - KWS_IOCTL_OP_INFO: find an operation by name, or list them
 * @size: in: sizeof(struct kws_op_info)
 * @flags: in: 0 to look @name up, or %KWS_OP_INFO_NEXT
 * @id: out, and in with %KWS_OP_INFO_NEXT: for &kws_entry.op; never 0. An
 *      operation gets a new id each time that its module is loaded.
 * @params_size: out: the size of its parameter block; 0 if it takes none
 * @max_output: out: a destination of this size is always enough
 * @name: out, and in without %KWS_OP_INFO_NEXT: of [a-z0-9_-], ended by a NUL
 * @max_input: out: 0 if it takes any amount. Else it takes its input whole, as
 *             one chunk of at most this size, and has no streams.
 */
struct kws_op_info {
	__u32 size;
	__u32 flags;
	__u32 id;
	__u32 params_size;
	__aligned_u64 max_output;
	char name[KWS_OP_NAME_SIZE];
	__aligned_u64 max_input;
};

/**
 * enum kws_buffer_type - what a &struct kws_buffer names
 * @KWS_BUFFER_NONE: no bytes; every other field is zero
 * @KWS_BUFFER_MEMORY: the caller's memory
 * @KWS_BUFFER_FILE: a range of a regular file; only as a source. The file's
 *                   position is neither used nor moved.
 */
enum kws_buffer_type {
	KWS_BUFFER_NONE = 0,
	KWS_BUFFER_MEMORY = 1,
	KWS_BUFFER_FILE = 2,
};

/* As the length of a file range: all that the file has. */
#define KWS_TO_EOF (~(__u64)0)

/**
 * struct kws_buffer - a source or a destination
 * @type: an &enum kws_buffer_type
 * @fd: the file's descriptor; zero for other types
 * @start: the address, or the offset in the file
 * @len: the length. A file range stops early at the end of the file.
 */
struct kws_buffer {
	__u32 type;
	__s32 fd;
	__aligned_u64 start;
	__aligned_u64 len;
};

/* More input follows: give no output yet, and return a stream to continue. */
#define KWS_ENTRY_MORE 0x1U

/**
 * struct kws_entry - one operation on one source
 * @op: an id from KWS_IOCTL_OP_INFO
 * @flags: KWS_ENTRY_*
 * @user_data: the caller's own
 * @params: the address of the operation's parameter block, which may grow as
 *          other structs do. Fields past @params_len are zero, the default.
 * @params_len: its length; 0 if there is none, and with @stream
 * @reserved: zero
 * @src: the input
 * @dst: where the output goes; checked but not used with %KWS_ENTRY_MORE
 * @stream: in: 0, or the stream that @src continues, which must be of @op.
 *          out: with %KWS_ENTRY_MORE and no error, the stream to name next;
 *          else 0. Naming a stream uses it up, even if the entry fails.
 * @status: out: 0, or a negative errno
 * @in_len: out: the bytes taken from @src; 0 on failure
 * @out_len: out: the bytes written to @dst; with -ENOSPC a size that is enough; else 0
 */
struct kws_entry {
	__u32 op;
	__u32 flags;
	__aligned_u64 user_data;
	__aligned_u64 params;
	__u32 params_len;
	__u32 reserved;
	struct kws_buffer src;
	struct kws_buffer dst;
	__u32 stream;
	__s32 status;
	__aligned_u64 in_len;
	__aligned_u64 out_len;
};

/**
 * struct kws_batch - KWS_IOCTL_RUN, KWS_IOCTL_SUBMIT: run entries, in parallel and in no order
 * @size: in: sizeof(struct kws_batch)
 * @flags: in: zero
 * @entries: in: the address of an array of &struct kws_entry
 * @count: in: its length
 * @entry_size: in: sizeof(struct kws_entry)
 * @id: in: 0, or the interrupted run to resume. out: the batch that the kernel
 *      keeps, if any.
 * @failed: out: how many entries have failed so far
 * @cpu_ns: out: the time that workers have spent on the batch so far
 * @user_data: in: the caller's own; KWS_IOCTL_WAIT hands it back
 *
 * KWS_IOCTL_RUN succeeds once every entry has a status, good or bad. If a signal
 * comes first, the kernel keeps the batch, sets @id, and restarts the call or
 * fails it with EINTR. Repeating the call with the struct as it was left goes
 * on from there, so no entry runs twice. KWS_IOCTL_CANCEL gives it up.
 *
 * KWS_IOCTL_SUBMIT fetches as much input as the limits allow, sets @id, and
 * returns without waiting for a worker. It never fails with EINTR. The entries,
 * and all that they name, must stay valid until KWS_IOCTL_WAIT reports the batch.
 */
struct kws_batch {
	__u32 size;
	__u32 flags;
	__aligned_u64 entries;
	__u32 count;
	__u32 entry_size;
	__u32 id;
	__u32 failed;
	__aligned_u64 cpu_ns;
	__aligned_u64 user_data;
};

#define KWS_NO_DEADLINE (~(__u64)0)

/**
 * struct kws_wait - KWS_IOCTL_WAIT: see submitted batches through, until one has finished
 * @size: in: sizeof(struct kws_wait)
 * @flags: in: zero
 * @id: in: a batch that this process submitted, or 0 for any. out: the batch.
 * @status: out: 0; -ECANCELED if it was cancelled; or -EFAULT if its array could
 *          not be read or written, and then some entries have no status
 * @deadline_ns: in: a time on CLOCK_MONOTONIC; 0 not to sleep; or %KWS_NO_DEADLINE
 * @user_data: out: as submitted
 * @cpu_ns: out: the time that workers spent on the batch
 * @failed: out: how many entries failed
 * @reserved: in: zero
 *
 * Each submitted batch is reported once, to one thread. A call that fails leaves
 * the struct alone, and one with no batch to wait for fails with ESRCH.
 *
 * Only the submitting process touches its memory and files: it is this call that
 * writes results, and that fetches what input did not fit at first. The descriptor
 * polls readable when there is either to do, so a call with no time to wait can
 * still fail with ETIME. It polls writable while KWS_IOCTL_SUBMIT would be admitted.
 */
struct kws_wait {
	__u32 size;
	__u32 flags;
	__u32 id;
	__s32 status;
	__aligned_u64 deadline_ns;
	__aligned_u64 user_data;
	__aligned_u64 cpu_ns;
	__u32 failed;
	__u32 reserved;
};

/**
 * struct kws_cancel - KWS_IOCTL_CANCEL: give up a batch or an open stream
 * @size: in: sizeof(struct kws_cancel)
 * @flags: in: zero
 * @id: in: a &kws_batch.id or a &kws_entry.stream
 * @reserved: in: zero
 *
 * Does not wait. An interrupted run or a stream is gone at once. A submitted batch
 * is still reported by KWS_IOCTL_WAIT, with -ECANCELED in its unfinished entries.
 * Closing the descriptor gives up all that it has.
 */
struct kws_cancel {
	__u32 size;
	__u32 flags;
	__u32 id;
	__u32 reserved;
};

/* The numbers encode no size, because the structs grow. */
#define KWS_IOCTL_TYPE 0xBD
#define KWS_IOCTL_INFO		_IO(KWS_IOCTL_TYPE, 0x40)
#define KWS_IOCTL_OP_INFO	_IO(KWS_IOCTL_TYPE, 0x41)
#define KWS_IOCTL_RUN		_IO(KWS_IOCTL_TYPE, 0x42)
#define KWS_IOCTL_CANCEL	_IO(KWS_IOCTL_TYPE, 0x43)
#define KWS_IOCTL_SUBMIT	_IO(KWS_IOCTL_TYPE, 0x44)
#define KWS_IOCTL_WAIT		_IO(KWS_IOCTL_TYPE, 0x45)

/*
 * The built-in digests are "nop", "crc32c", "xxh64", "sha256" and "fsverity".
 * Checksums are written most significant byte first, as programs print them.
 * Only "fsverity" takes parameters.
 */

/* The values are those of FS_VERITY_HASH_ALG_*. */
#define KWS_VERITY_SHA256 1
#define KWS_VERITY_SHA512 2

#define KWS_VERITY_MAX_BLOCK_SIZE 0x200000U
#define KWS_VERITY_MAX_SALT_SIZE 32

/**
 * struct kws_verity_params - the parameters of "fsverity"
 * @hash_alg: KWS_VERITY_SHA*; 0 means SHA-256
 * @block_size: a power of two from twice the digest's size to
 *              %KWS_VERITY_MAX_BLOCK_SIZE; 0 means 4096
 * @salt_size: the length of @salt
 * @reserved: zero
 * @salt: the salt, then zeros
 */
struct kws_verity_params {
	__u32 hash_alg;
	__u32 block_size;
	__u32 salt_size;
	__u32 reserved;
	__u8 salt[KWS_VERITY_MAX_SALT_SIZE];
};

#endif
