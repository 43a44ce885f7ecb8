/* SPDX-License-Identifier: GPL-2.0 */
/* What the built-in operations share. */
#ifndef KWS_OPS_H
#define KWS_OPS_H

#include <crypto/hash.h>
#include <linux/module.h>
#include <linux/slab.h>

#include <kws.h>
#include <kws/op.h>

extern const struct kws_op kws_op_crc32c;
extern const struct kws_op kws_op_fsverity;
extern const struct kws_op kws_op_lz4_compress;
extern const struct kws_op kws_op_lz4_decompress;
extern const struct kws_op kws_op_nop;
extern const struct kws_op kws_op_sha256;
extern const struct kws_op kws_op_xxh64;
extern const struct kws_op kws_op_zstd_compress;
extern const struct kws_op kws_op_zstd_decompress;

/*
 * A codec's memory, for one body to use and kvfree(). It is charged to the submitter,
 * so it is never kept for another. It is zeroed, so that a decoder that a frame
 * leads astray has nothing of the kernel's to copy out.
 */
static inline void *kws_workspace_alloc(size_t size)
{
	return kvzalloc(size, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
}

enum kws_hash {
	KWS_HASH_CRC32C,
	KWS_HASH_SHA256,
	KWS_HASH_SHA512,
	KWS_NR_HASHES
};

/* Room for a struct shash_desc of any algorithm, within another struct. */
struct kws_hash_state {
	u8 bytes[sizeof(struct shash_desc) + HASH_MAX_DESCSIZE] __aligned(ARCH_SLAB_MINALIGN);
};

static inline struct shash_desc *kws_hash_desc(struct kws_hash_state *state)
{
	return (struct shash_desc *)state->bytes;
}

struct crypto_shash *kws_hash_get(enum kws_hash hash);
void kws_hash_free_all(void);
int __must_check kws_hash_window(struct shash_desc *desc, const struct kws_window *window,
				 size_t offset, size_t len);

#endif
