// SPDX-License-Identifier: GPL-2.0
/* The crypto API's hashes, each found on first use so that a missing one fails only its entries. */
#include "ops.h"

static const char *const names[KWS_NR_HASHES] = {
	[KWS_HASH_CRC32C] = "crc32c",
	[KWS_HASH_SHA256] = "sha256",
	[KWS_HASH_SHA512] = "sha512",
};

/* Each is set once, and freed at unload. */
static struct crypto_shash *transforms[KWS_NR_HASHES];

/* May load a module, so only for the submitter's context. Returns an ERR_PTR() on failure. */
struct crypto_shash *kws_hash_get(enum kws_hash hash)
{
	/* Pairs with the cmpxchg() below, so that the transform is seen whole. */
	struct crypto_shash *tfm = smp_load_acquire(&transforms[hash]);
	struct crypto_shash *first;

	if (tfm)
		return tfm;
	tfm = crypto_alloc_shash(names[hash], 0, 0);
	if (IS_ERR(tfm))
		return PTR_ERR(tfm) == -ENOMEM ? tfm : ERR_PTR(-ENOPKG);
	first = cmpxchg(&transforms[hash], NULL, tfm);
	if (!first)
		return tfm;
	crypto_free_shash(tfm);
	return first;
}

void kws_hash_free_all(void)
{
	int hash;

	for (hash = 0; hash < KWS_NR_HASHES; hash++)
		crypto_free_shash(transforms[hash]);
}

static int hash_bytes(void *desc, const u8 *data, size_t len)
{
	return crypto_shash_update(desc, data, len);
}

int kws_hash_window(struct shash_desc *desc, const struct kws_window *window, size_t offset,
		    size_t len)
{
	return kws_window_read(window, offset, len, hash_bytes, desc);
}
