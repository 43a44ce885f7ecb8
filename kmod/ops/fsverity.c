// SPDX-License-Identifier: GPL-2.0
/*
 * fsverity: the fs-verity file digest, with the data blocks split across workers.
 *
 * The Merkle tree is never stored. Each level, the data included, is only the
 * running hash of its newest block, so memory does not depend on the block size
 * and grows with the logarithm of the input. A full block stays open until more
 * follows. Thus a level has one above it exactly if it has several blocks, and
 * the top level's one block gives the root hash.
 */
#include <crypto/sha2.h>
#include <linux/fsverity.h>
#include <linux/kws.h>
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "ops.h"

/* Data blocks hashed in one parallel loop: a whole window of the usual 4 KiB ones. */
#define MAX_LEAVES 512
/* Less than this is not worth another CPU's while. */
#define MIN_CHUNK SZ_16K

struct level {
	struct kws_hash_state hash;
	struct level *above;
	u32 fill;		/* bytes in the open block; 0 if none is open */
};

struct verity {
	struct level data;
	struct crypto_shash *tfm;
	const struct kws_verity_params *params;
	u64 size;
	u32 block_size;
	u32 digest_size;
	u32 prefix_size;
	u8 prefix[SHA512_BLOCK_SIZE];	/* the salt, padded to a block of the hash */
	u8 hash_alg;
};

/* A run of whole data blocks. Each chunk of the loop writes its own part of @digests. */
struct leaves {
	const struct verity *verity;
	const struct kws_window *window;
	size_t offset;
	u8 *digests;
};

static int verity_init(void *state, const void *data)
{
	const struct kws_verity_params *params = data;
	struct verity *verity = state;
	bool sha512 = params->hash_alg == KWS_VERITY_SHA512;

	if (params->reserved)
		return -EOPNOTSUPP;
	verity->params = params;
	verity->hash_alg = sha512 ? FS_VERITY_HASH_ALG_SHA512 : FS_VERITY_HASH_ALG_SHA256;
	verity->digest_size = sha512 ? SHA512_DIGEST_SIZE : SHA256_DIGEST_SIZE;
	verity->block_size = params->block_size ?: SZ_4K;
	if (params->hash_alg > KWS_VERITY_SHA512 || !is_power_of_2(verity->block_size) ||
	    verity->block_size < 2 * verity->digest_size ||
	    verity->block_size > KWS_VERITY_MAX_BLOCK_SIZE ||
	    params->salt_size > sizeof(params->salt) ||
	    memchr_inv(params->salt + params->salt_size, 0,
		       sizeof(params->salt) - params->salt_size))
		return -EINVAL;

	verity->tfm = kws_hash_get(sha512 ? KWS_HASH_SHA512 : KWS_HASH_SHA256);
	if (IS_ERR(verity->tfm))
		return PTR_ERR(verity->tfm);
	if (params->salt_size) {
		memcpy(verity->prefix, params->salt, sizeof(params->salt));
		verity->prefix_size = crypto_shash_blocksize(verity->tfm);
	}
	return verity->digest_size;
}

static int block_open(const struct verity *verity, struct shash_desc *desc)
{
	int err;

	desc->tfm = verity->tfm;
	err = crypto_shash_init(desc);
	if (err || !verity->prefix_size)
		return err;
	return crypto_shash_update(desc, verity->prefix, verity->prefix_size);
}

/* Adds the digest of a block of @level to the level above. A loop, as trees can be 58 deep. */
static int pass_up(const struct verity *verity, struct level *level, const u8 *digest)
{
	u8 carries[2][SHA512_DIGEST_SIZE];
	int turn;

	for (turn = 0; digest; turn ^= 1) {
		struct shash_desc *desc;
		u8 *carry = NULL;
		int err = 0;

		if (!level->above)
			level->above = kzalloc(sizeof(*level), GFP_KERNEL_ACCOUNT);
		level = level->above;
		if (!level)
			return -ENOMEM;
		desc = kws_hash_desc(&level->hash);

		if (level->fill == verity->block_size) {
			carry = carries[turn];
			err = crypto_shash_final(desc, carry);
			level->fill = 0;
		}
		if (!err && !level->fill)
			err = block_open(verity, desc);
		err = err ?: crypto_shash_update(desc, digest, verity->digest_size);
		if (err)
			return err;
		level->fill += verity->digest_size;
		digest = carry;
	}
	return 0;
}

/* Pads the open block with zeros and hashes it. A large block takes a while. */
static int block_close(struct kws_ctx *ctx, const struct verity *verity, struct level *level,
		       u8 *digest)
{
	struct shash_desc *desc = kws_hash_desc(&level->hash);

	while (level->fill < verity->block_size) {
		u32 len = min_t(u32, verity->block_size - level->fill, PAGE_SIZE);
		int err = kws_error(ctx) ?:
			  crypto_shash_update(desc, page_address(ZERO_PAGE(0)), len);

		if (err)
			return err;
		level->fill += len;
		cond_resched();
	}
	level->fill = 0;
	return crypto_shash_final(desc, digest);
}

static int hash_leaves(struct kws_ctx *ctx, u64 begin, u64 end, void *arg)
{
	const struct leaves *leaves = arg;
	const struct verity *verity = leaves->verity;
	SHASH_DESC_ON_STACK(desc, verity->tfm);
	int err = 0;
	size_t i;

	for (i = begin; i < end && !err; i++) {
		size_t offset = leaves->offset + i * verity->block_size;

		err = block_open(verity, desc) ?:
		      kws_hash_window(desc, leaves->window, offset, verity->block_size) ?:
		      crypto_shash_final(desc, leaves->digests + i * verity->digest_size);
	}
	return err;
}

/* Adds two or more whole blocks, while none is open. */
static int add_blocks(struct verity *verity, const struct kws_window *window, size_t offset,
		      size_t count)
{
	struct kws_for_attr attr = { .min_chunk = DIV_ROUND_UP(MIN_CHUNK, verity->block_size) };
	struct leaves leaves = { verity, window, offset };
	size_t i;
	int err;

	leaves.digests = kvmalloc_array(count, verity->digest_size, GFP_KERNEL_ACCOUNT);
	if (!leaves.digests)
		return -ENOMEM;
	err = kws_window_for(window, 0, count, hash_leaves, &leaves, &attr);
	for (i = 0; i < count && !err; i++)
		err = pass_up(verity, &verity->data, leaves.digests + i * verity->digest_size);
	kvfree(leaves.digests);
	return err;
}

/* Adds bytes that fit in one block. */
static int add_bytes(struct verity *verity, const struct kws_window *window, size_t offset,
		     size_t len)
{
	struct shash_desc *desc = kws_hash_desc(&verity->data.hash);
	int err = verity->data.fill ? 0 : block_open(verity, desc);

	verity->data.fill += len;
	return err ?: kws_hash_window(desc, window, offset, len);
}

static int verity_update(struct kws_ctx *ctx, void *state, const struct kws_window *window)
{
	size_t offset, len, end = kws_window_len(window);
	struct verity *verity = state;
	struct level *data = &verity->data;
	u8 digest[SHA512_DIGEST_SIZE];
	int err = 0;

	verity->size += end;
	for (offset = 0; offset < end && !err; offset += len) {
		size_t blocks = min_t(size_t, (end - offset) / verity->block_size, MAX_LEAVES);

		len = blocks * verity->block_size;
		if (data->fill == verity->block_size) {
			len = 0;
			err = block_close(ctx, verity, data, digest) ?:
			      pass_up(verity, data, digest);
		} else if (!data->fill && blocks >= 2 && len >= 2 * MIN_CHUNK) {
			err = add_blocks(verity, window, offset, blocks);
		} else {
			len = min_t(size_t, end - offset, verity->block_size - data->fill);
			err = add_bytes(verity, window, offset, len);
		}
	}
	return err;
}

/* Leaves @root alone, as zeros, for an empty input. */
static int find_root(struct kws_ctx *ctx, struct verity *verity, u8 *root)
{
	struct level *level;
	int err = 0;

	for (level = &verity->data; level && !err; level = level->above) {
		if (!level->fill)
			continue;
		err = block_close(ctx, verity, level, root);
		if (!err && level->above)
			err = pass_up(verity, level, root);
	}
	return err;
}

static int verity_final(struct kws_ctx *ctx, void *state, u8 *out)
{
	struct verity *verity = state;
	struct shash_desc *desc = kws_hash_desc(&verity->data.hash);
	struct fsverity_descriptor descriptor = {
		.version = 1,
		.hash_algorithm = verity->hash_alg,
		.log_blocksize = ilog2(verity->block_size),
		.salt_size = verity->params->salt_size,
		.data_size = cpu_to_le64(verity->size),
	};
	int err = find_root(ctx, verity, descriptor.root_hash);

	if (err)
		return err;
	memcpy(descriptor.salt, verity->params->salt, sizeof(descriptor.salt));
	desc->tfm = verity->tfm;
	return crypto_shash_digest(desc, (u8 *)&descriptor, sizeof(descriptor), out) ?:
	       verity->digest_size;
}

static void verity_exit(void *state)
{
	struct verity *verity = state;
	struct level *level, *above;

	for (level = verity->data.above; level; level = above) {
		above = level->above;
		kfree(level);
	}
}

const struct kws_op kws_op_fsverity = {
	.name = "fsverity",
	.owner = THIS_MODULE,
	.params_size = sizeof(struct kws_verity_params),
	.state_size = sizeof(struct verity),
	.max_output = SHA512_DIGEST_SIZE,
	.init = verity_init,
	.update = verity_update,
	.final = verity_final,
	.exit = verity_exit,
};
