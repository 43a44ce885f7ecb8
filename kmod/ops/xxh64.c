// SPDX-License-Identifier: GPL-2.0
/* xxh64, with seed 0. One input cannot be split, so only separate entries run in parallel. */
#include <linux/xxhash.h>

#include "ops.h"

static int xxh64_op_init(void *state, const void *params)
{
	xxh64_reset(state, 0);
	return sizeof(__be64);
}

static int add_bytes(void *state, const u8 *data, size_t len)
{
	return xxh64_update(state, data, len);
}

static int xxh64_op_update(struct kws_ctx *ctx, void *state, const struct kws_window *window)
{
	return kws_window_read(window, 0, kws_window_len(window), add_bytes, state);
}

static int xxh64_op_final(struct kws_ctx *ctx, void *state, u8 *out)
{
	__be64 sum = cpu_to_be64(xxh64_digest(state));

	memcpy(out, &sum, sizeof(sum));
	return sizeof(sum);
}

const struct kws_op kws_op_xxh64 = {
	.name = "xxh64",
	.owner = THIS_MODULE,
	.state_size = sizeof(struct xxh64_state),
	.max_output = sizeof(__be64),
	.init = xxh64_op_init,
	.update = xxh64_op_update,
	.final = xxh64_op_final,
};
