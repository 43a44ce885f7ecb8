/* SPDX-License-Identifier: GPL-2.0 */
/* The kws-verity target: dm-verity's table line and format, with each read checked in parallel. */
#ifndef KWS_DM_VERITY_H
#define KWS_DM_VERITY_H

#include <crypto/hash.h>
#include <linux/device-mapper.h>
#include <linux/dm-bufio.h>
#include <linux/mempool.h>

#include <kws.h>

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
	u8 zero_digest[HASH_MAX_DIGESTSIZE];

	/* tree.c */
	struct dm_bufio_client *bufio;
	unsigned int fanout_shift;	/* log2 of the digests in a hash block */
	unsigned int digest_stride;
	unsigned int nr_levels;
	struct verity_level levels[VERITY_MAX_LEVELS];

	/* read.c */
	unsigned long *passed;		/* atomic bits, for check_at_most_once; or NULL */
	mempool_t private_pages;	/* for second reads; has its own lock */

	/* corruption.c */
	bool corrupt;			/* only ever set, with WRITE_ONCE() */
	atomic_t uevents;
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

int __must_check verity_tree_init(struct verity *v);
void verity_tree_exit(struct verity *v);
bool verity_tree_cached(const struct verity *v, u64 first, u64 last);
void verity_tree_prefetch(const struct verity *v, u64 first, u64 last, unsigned short ioprio);
const u8 *__must_check verity_tree_digest(struct verity *v, struct verity_cursor *cursor,
					  u64 block);
void verity_cursor_release(struct verity_cursor *cursor);

int __must_check verity_read_init(struct verity *v);
void verity_read_exit(struct verity *v);
int verity_map(struct dm_target *ti, struct bio *bio);
int verity_end_io(struct dm_target *ti, struct bio *bio, blk_status_t *status);

int __must_check verity_corruption(struct verity *v, enum verity_block_kind kind, u64 block);

#endif
