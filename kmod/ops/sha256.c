// SPDX-License-Identifier: GPL-2.0
/* sha256. One input cannot be split, so only separate entries run in parallel. */
#include <crypto/sha2.h>

#include "ops.h"

static int sha256_op_init(void *state, const void *params)
{
	struct crypto_shash *tfm = kws_hash_get(KWS_HASH_SHA256);
	struct shash_desc *desc = kws_hash_desc(state);

	if (IS_ERR(tfm))
		return PTR_ERR(tfm);
	desc->tfm = tfm;
	return crypto_shash_init(desc) ?: SHA256_DIGEST_SIZE;
}

static int sha256_op_update(struct kws_ctx *ctx, void *state, const struct kws_window *window)
{
	return kws_hash_window(kws_hash_desc(state), window, 0, kws_window_len(window));
}

static int sha256_op_final(struct kws_ctx *ctx, void *state, u8 *out)
{
	return crypto_shash_final(kws_hash_desc(state), out) ?: SHA256_DIGEST_SIZE;
}

const struct kws_op kws_op_sha256 = {
	.name = "sha256",
	.owner = THIS_MODULE,
	.state_size = sizeof(struct kws_hash_state),
	.max_output = SHA256_DIGEST_SIZE,
	.init = sha256_op_init,
	.update = sha256_op_update,
	.final = sha256_op_final,
};
