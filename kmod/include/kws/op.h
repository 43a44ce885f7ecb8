/* SPDX-License-Identifier: GPL-2.0 */
/* Operations: what a module offers to user space through /dev/kws. Needs kws_dev.ko. */
#ifndef KWS_OP_H
#define KWS_OP_H

#include <linux/sizes.h>

#include <kws/algo.h>
#include <kws/types.h>

struct module;

/* A piece of an entry's input. User space can change its bytes at any moment. */
struct kws_window;

#define KWS_OP_MAX_PARAMS	SZ_4K
#define KWS_OP_MAX_STATE	SZ_1M
#define KWS_OP_MAX_OUTPUT	SZ_64K	/* of &kws_op.final */
#define KWS_OP_MAX_CHUNK	SZ_16M	/* the input, and the output, of &kws_op.transform */

/**
 * struct kws_chunk - an entry's whole source and its destination, in private memory
 * @src: a copy of the input, which user space cannot change; never NULL
 * @src_len: from 0 to &kws_op.max_input
 * @dst: zeros at first; never NULL. User space gets it only after a success.
 * @dst_len: the least of the caller's room and of what init and bound returned
 */
struct kws_chunk {
	const u8 *src;
	size_t src_len;
	u8 *dst;
	size_t dst_len;
};

/**
 * struct kws_op - an operation; every callback is optional
 * @name: 1 to 31 of [a-z0-9_-]
 * @owner: THIS_MODULE. It is held while an entry is in flight or a stream is open.
 * @params_size: the size of its parameter block
 * @state_size: the size of an entry's state, which starts as zeros
 * @max_input: with @transform, the longest input; else 0. A longer one fails
 *             with -EMSGSIZE, before any is fetched if its length is known.
 * @max_output: the most that @final or @transform ever writes
 * @init: checks the parameters, in the submitter's context. They are a private
 *        copy, padded with zeros, and last as long as the state. Returns the
 *        most output that they can give, or a negative errno.
 * @update: takes the next window, which is never empty and may have any length.
 *          Returns 0 or a negative errno.
 * @final: writes the output. Returns its length or a negative errno.
 * @transform: in place of @update and @final, turns a whole input into an output.
 *             Returns the output's length, -ENOSPC if it does not fit, or
 *             another negative errno. If it had all the room that @init and
 *             @bound allow, the caller sees -EMSGSIZE for -ENOSPC.
 * @bound: the most that @transform writes for an input of a given length. It
 *         saves memory, and is what the caller is told with -ENOSPC.
 * @exit: frees what the state holds. Called once unless @init failed, in
 *        process context, whether or not there was an output.
 *
 * One entry's callbacks never overlap. @update, @final and @transform are bodies:
 * they may sleep and fork, and should heed kws_error() if they run long. They
 * share their job with other entries, so they may spawn only within a kws_run()
 * of their own. They must not do file I/O or wait for user space. They run in the
 * submitter's cgroups, which can throttle them, so they should share no sleeping lock
 * with other entries. Their time, and what they allocate with GFP_KERNEL_ACCOUNT, is
 * charged there. An errno becomes the entry's status.
 */
struct kws_op {
	const char *name;
	struct module *owner;
	size_t params_size;
	size_t state_size;
	size_t max_input;
	size_t max_output;
	int (*init)(void *state, const void *params);
	int (*update)(struct kws_ctx *ctx, void *state, const struct kws_window *window);
	int (*final)(struct kws_ctx *ctx, void *state, u8 *out);
	int (*transform)(struct kws_ctx *ctx, void *state, const struct kws_chunk *chunk);
	size_t (*bound)(const void *state, size_t src_len);
	void (*exit)(void *state);
};

int __must_check kws_op_register(const struct kws_op *op);
unsigned int kws_op_slots(void);
void kws_op_unregister(const struct kws_op *op);

/**
 * typedef kws_bytes_fn - takes contiguous bytes of a window
 * @arg: as given to kws_window_read()
 * @data: mapped only during the call
 * @len: from 1 to PAGE_SIZE
 *
 * Return: 0, or a negative errno, which stops the read.
 */
typedef int (*kws_bytes_fn)(void *arg, const u8 *data, size_t len);

size_t kws_window_len(const struct kws_window *window);
int __must_check kws_window_read(const struct kws_window *window, size_t offset, size_t len,
				 kws_bytes_fn fn, void *arg);
int __must_check kws_window_for(const struct kws_window *window, u64 begin, u64 end, kws_for_fn fn,
				void *arg, const struct kws_for_attr *attr);

#endif
