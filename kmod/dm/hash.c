// SPDX-License-Identifier: GPL-2.0
/* Salted digests. Format 1 hashes the salt before a block, and format 0 after it. */
#include <linux/highmem.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "verity.h"

static int hash_begin(const struct verity *v, struct shash_desc *desc)
{
	desc->tfm = v->tfm;
	return crypto_shash_import(desc, v->initial_state);
}

static int hash_end(const struct verity *v, struct shash_desc *desc, const void *data,
		    unsigned int size, u8 *digest)
{
	if (v->version || !v->salt_size)
		return crypto_shash_finup(desc, data, size, digest);
	return crypto_shash_update(desc, data, size) ?:
	       crypto_shash_finup(desc, v->salt, v->salt_size, digest);
}

int verity_hash_buffer(const struct verity *v, const void *data, unsigned int size, u8 *digest)
{
	SHASH_DESC_ON_STACK(desc, v->tfm);

	return hash_begin(v, desc) ?: hash_end(v, desc, data, size, digest);
}

/* Hash all of @iter, which is not empty. A direct read can spread one block over several pages. */
int verity_hash_bio(const struct verity *v, struct bio *bio, struct bvec_iter iter, u8 *digest)
{
	SHASH_DESC_ON_STACK(desc, v->tfm);
	int err = hash_begin(v, desc);

	while (!err && iter.bi_size) {
		struct bio_vec piece = bio_iter_iovec(bio, iter);
		void *data = bvec_kmap_local(&piece);

		bio_advance_iter_single(bio, &iter, piece.bv_len);
		if (iter.bi_size)
			err = crypto_shash_update(desc, data, piece.bv_len);
		else
			err = hash_end(v, desc, data, piece.bv_len, digest);
		kunmap_local(data);
	}
	return err;
}

/* Hash two data blocks. Some CPUs interleave them, in much less than twice the time of one. */
int verity_hash_pair(const struct verity *v, struct bio *bio, const struct bvec_iter range[2],
		     u8 *first, u8 *second)
{
	struct bio_vec a = bio_iter_iovec(bio, range[0]), b = bio_iter_iovec(bio, range[1]);
	void *data_a, *data_b;

	if (!v->has_pair_state || a.bv_len < v->data_size || b.bv_len < v->data_size)
		return verity_hash_bio(v, bio, range[0], first) ?:
		       verity_hash_bio(v, bio, range[1], second);
	data_a = bvec_kmap_local(&a);
	data_b = bvec_kmap_local(&b);
	kws_sha256_pair(&v->pair_state, data_a, data_b, v->data_size, first, second);
	kunmap_local(data_b);
	kunmap_local(data_a);
	return 0;
}

static int save_initial_state(struct verity *v)
{
	SHASH_DESC_ON_STACK(desc, v->tfm);
	int err;

	desc->tfm = v->tfm;
	err = crypto_shash_init(desc);
	if (!err && v->version && v->salt_size)
		err = crypto_shash_update(desc, v->salt, v->salt_size);
	return err ?: crypto_shash_export(desc, v->initial_state);
}

int verity_hash_init(struct verity *v)
{
	int err;

	v->initial_state = kzalloc(crypto_shash_statesize(v->tfm), GFP_KERNEL);
	if (!v->initial_state)
		return -ENOMEM;
	/* A table that names one driver of SHA-256 gets that driver. */
	v->has_pair_state = v->version && !strcmp(v->algorithm, "sha256") &&
			    kws_sha256_pair_init(&v->pair_state, v->salt, v->salt_size);
	err = save_initial_state(v) ?:
	      verity_hash_buffer(v, page_address(ZERO_PAGE(0)), v->data_size, v->zero_digest);
	return err ? verity_refuse(v, err, "<algorithm> fails to hash") : 0;
}

void verity_hash_exit(struct verity *v)
{
	kfree(v->initial_state);
}
