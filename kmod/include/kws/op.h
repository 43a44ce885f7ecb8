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
#define KWS_OP_MAX_OUTPUT	SZ_64K

/**
 * struct kws_op - an operation; every callback is optional
 * @name: 1 to 31 of [a-z0-9_-]
 * @owner: THIS_MODULE. Each entry in flight and each open stream holds it.
 * @params_size: the size of its parameter block
 * @state_size: the size of an entry's state, which starts as zeros
 * @max_output: the most that @final ever writes
 * @init: checks the parameters, in the submitter's context. They are a private
 *        copy, padded with zeros, and last as long as the state. Returns the
 *        most that @final will write for them, or a negative errno.
 * @update: takes the next window, which is never empty and may have any length.
 *          Returns 0 or a negative errno.
 * @final: writes the output. Returns its length or a negative errno.
 * @exit: frees what the state holds. Called once unless @init failed, in
 *        process context, whether or not @final was.
 *
 * One entry's callbacks never overlap. @update and @final are bodies: they may
 * sleep, and should heed kws_error() if they run long. They must not do file
 * I/O or wait for user space. What they allocate with GFP_KERNEL_ACCOUNT is
 * charged to the submitter. An errno becomes the entry's status.
 */
struct kws_op {
	const char *name;
	struct module *owner;
	size_t params_size;
	size_t state_size;
	size_t max_output;
	int (*init)(void *state, const void *params);
	int (*update)(struct kws_ctx *ctx, void *state, const struct kws_window *window);
	int (*final)(struct kws_ctx *ctx, void *state, u8 *out);
	void (*exit)(void *state);
};

int __must_check kws_op_register(const struct kws_op *op);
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
