/* SPDX-License-Identifier: GPL-2.0 */
/* The kws-verity target: dm-verity's table line and format, with each read checked in parallel. */
#ifndef KWS_DM_VERITY_H
#define KWS_DM_VERITY_H

#include <crypto/hash.h>
#include <linux/device-mapper.h>
#include <linux/dm-bufio.h>
#include <linux/mempool.h>
#include <linux/workqueue.h>

#include <kws.h>

#include "compat.h"

#define DM_MSG_PREFIX "kws-verity"

/* A device has under 2^54 blocks, and a hash block holds at least 2^3 digests. */
#define VERITY_MAX_LEVELS 18

/* The options, as bit numbers, in the order in which a table line is printed. */
enum verity_option {
	VERITY_IGNORE_CORRUPTION,
	VERITY_RESTART_ON_CORRUPTION,
	VERITY_PANIC_ON_CORRUPTION,
	VERITY_IGNORE_ZERO_BLOCKS,
	VERITY_CHECK_AT_MOST_ONCE,
	VERITY_TRY_VERIFY_IN_TASKLET,
	VERITY_NR_OPTIONS
};

#define VERITY_CORRUPTION_MODES GENMASK(VERITY_PANIC_ON_CORRUPTION, VERITY_IGNORE_CORRUPTION)

extern const char *const verity_option_names[VERITY_NR_OPTIONS];

/* User space sees these values in uevents. */
enum verity_block_kind {
	VERITY_DATA_BLOCK = 0,
	VERITY_HASH_BLOCK = 1,
};

/* One level of the tree, in hash blocks. Level 0 holds the digests of the data. */
struct verity_level {
	u64 start;
	u64 count;
};

/* One target. Constant after the constructor, but for the fields that say otherwise. */
struct verity {
	struct dm_target *ti;
	struct kws_queue *queue;

	/* The table line. */
	unsigned int version;
	struct dm_dev *data_dev;
	struct dm_dev *hash_dev;
	unsigned int data_size;
	unsigned int data_shift;
	unsigned int hash_size;
	u64 data_blocks;
	u64 hash_start;
	char *algorithm;
	struct crypto_shash *tfm;
	unsigned int digest_size;
	u8 root[HASH_MAX_DIGESTSIZE];
	u8 *salt;
	unsigned int salt_size;
	unsigned long options;

	/* hash.c */
	void *initial_state;
	bool has_pair_state;
	struct kws_sha256_pair pair_state;
	u8 zero_digest[HASH_MAX_DIGESTSIZE];

	/* tree.c */
	struct dm_bufio_client *bufio;
	unsigned int fanout_shift;	/* log2 of the digests in a hash block */
	unsigned int digest_stride;
	unsigned int nr_levels;
	struct verity_level levels[VERITY_MAX_LEVELS];

	/* read.c and check.c */
	unsigned int quick_bytes;	/* the longest read that a completion may check */
	unsigned long *passed;		/* atomic bits, for check_at_most_once; or NULL */
	mempool_t private_pages;	/* for second reads; has its own lock */

	/* corruption.c */
	bool corrupt;			/* only ever set, with WRITE_ONCE() */
	atomic_t uevents;
};

/* One bio. Each step owns this in turn. Those that overlap only read it, but for @pending. */
struct verity_read {
	struct verity *v;
	struct bio *bio;
	struct bvec_iter iter;	/* as mapped; the data device uses up the bio's own */
	u64 begin;		/* in data blocks */
	u64 end;
	unsigned short ioprio;	/* as mapped, for all that is read on the bio's behalf */
	bool exempt;		/* it has no block that needs a check */
	bool quick;		/* @digests is filled in, and there is no prefetch */
	bool settled;		/* the bio's next completion is its last */
	atomic_t pending;	/* the data and the prefetch */
	union {
		struct kws_job prefetch;	/* unless @quick */
		struct work_struct softirq;	/* if @quick */
	};
	struct kws_loop loop;
	u8 digests[];		/* what each block must hash to */
};

/* The leaf that a thread is taking digests from. Starts zeroed, but for @ioprio. */
struct verity_cursor {
	struct dm_buffer *buffer;
	u64 index;
	unsigned short ioprio;		/* for the hash blocks that must be read */
};

static inline bool verity_has(const struct verity *v, enum verity_option option)
{
	return v->options & BIT(option);
}

/* Fail the constructor. The device mapper logs @why, which must be a constant. */
static inline int verity_refuse(struct verity *v, int error, char *why)
{
	v->ti->error = why;
	return error;
}

/* Each _exit() copes with an _init() that failed or never ran. */

int __must_check verity_table_init(struct verity *v, unsigned int argc, char **argv);
void verity_table_exit(struct verity *v);

void verity_status(struct dm_target *ti, status_type_t type, unsigned int flags, char *result,
		   unsigned int maxlen);

int __must_check verity_hash_init(struct verity *v);
void verity_hash_exit(struct verity *v);
int __must_check verity_hash_buffer(const struct verity *v, const void *data, unsigned int size,
				    u8 *digest);
int __must_check verity_hash_bio(const struct verity *v, struct bio *bio, struct bvec_iter iter,
				 u8 *digest);
int __must_check verity_hash_pair(const struct verity *v, struct bio *bio,
				  const struct bvec_iter range[2], u8 *first, u8 *second);

int __must_check verity_tree_init(struct verity *v);
void verity_tree_exit(struct verity *v);
bool verity_tree_cached(const struct verity *v, u64 first, u64 last);
bool __must_check verity_tree_copy_digests(const struct verity *v, u64 begin, u64 end, u8 *digests);
void verity_tree_prefetch(const struct verity *v, u64 first, u64 last, unsigned short ioprio);
const u8 *__must_check verity_tree_digest(struct verity *v, struct verity_cursor *cursor,
					  u64 block);
void verity_cursor_release(struct verity_cursor *cursor);

int __must_check verity_check(struct verity_read *read, u64 begin, u64 end);
bool __must_check verity_check_atomic(struct verity_read *read);
void verity_zero_range(struct bio *bio, struct bvec_iter range);

int __must_check verity_read_init(struct verity *v);
void verity_read_exit(struct verity *v);
int verity_map(struct dm_target *ti, struct bio *bio);
int verity_end_io(struct dm_target *ti, struct bio *bio, blk_status_t *status);

int __must_check verity_corruption(struct verity *v, enum verity_block_kind kind, u64 block);

int __must_check verity_unsigned_allowed(void);

#endif
