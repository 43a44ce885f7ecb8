// SPDX-License-Identifier: GPL-2.0
/* Comparing the data blocks of a read with their digests, two blocks at a time. */
#include <linux/highmem.h>

#include "verity.h"

/* One thread's pass over some of a read's blocks. */
struct check {
	struct verity_read *read;
	struct verity_cursor *cursor;	/* NULL if the pass must not sleep */

	/* The blocks that wait to be hashed. */
	unsigned int count;
	u64 block[2];
	struct bvec_iter range[2];
	u8 want[2][HASH_MAX_DIGESTSIZE];
};

void verity_zero_range(struct bio *bio, struct bvec_iter range)
{
	struct bvec_iter iter;
	struct bio_vec piece;

	__bio_for_each_segment(piece, bio, iter, range)
		memzero_bvec(&piece);
}

static void fill_range(struct bio *bio, struct bvec_iter range, const char *data)
{
	struct bvec_iter iter;
	struct bio_vec piece;

	__bio_for_each_segment(piece, bio, iter, range) {
		memcpy_to_bvec(&piece, data);
		data += piece.bv_len;
	}
}

static int read_block(struct verity_read *read, u64 block, struct page *page)
{
	struct verity *v = read->v;
	struct bio_vec vector;
	struct bio bio;
	int err;

	bio_init(&bio, v->data_dev->bdev, &vector, 1, REQ_OP_READ);
	bio.bi_iter.bi_sector = block << (v->data_shift - SECTOR_SHIFT);
	bio.bi_ioprio = read->ioprio;
	__bio_add_page(&bio, page, v->data_size, 0);
	err = submit_bio_wait(&bio);
	bio_uninit(&bio);
	return err;
}

/*
 * A direct reader can write to its buffer during the read, or name one page twice.
 * That must not pass for corruption, which can restart the machine. So a block that
 * does not match gets a second chance, in a page that nobody else can reach.
 *
 * Return: whether that copy came and is good; @range then holds it. An I/O error
 * does not excuse the block, or a device could hide wrong data by failing afterwards.
 */
static noinline bool read_again(struct verity_read *read, struct bvec_iter range, u64 block,
				const u8 *want)
{
	struct verity *v = read->v;
	struct page *page = mempool_alloc(&v->private_pages, GFP_NOIO);
	void *data = page_address(page);
	u8 digest[HASH_MAX_DIGESTSIZE];
	bool good;

	good = !read_block(read, block, page) &&
	       !verity_hash_buffer(v, data, v->data_size, digest) &&
	       !memcmp(digest, want, v->digest_size);
	if (good)
		fill_range(read->bio, range, data);
	mempool_free(page, &v->private_pages);
	return good;
}

/* Hash the blocks that wait, and deal with those that do not match. */
static int judge_blocks(struct check *check)
{
	struct verity_read *read = check->read;
	unsigned int count = check->count, i;
	u8 digest[2][HASH_MAX_DIGESTSIZE];
	struct verity *v = read->v;
	int err;

	check->count = 0;
	if (count == 2)
		err = verity_hash_pair(v, read->bio, check->range, digest[0], digest[1]);
	else
		err = verity_hash_bio(v, read->bio, check->range[0], digest[0]);
	for (i = 0; i < count && !err; i++) {
		bool good = !memcmp(digest[i], check->want[i], v->digest_size);

		if (!good && !check->cursor)
			return -EAGAIN;
		if (!good && !read_again(read, check->range[i], check->block[i], check->want[i]))
			err = verity_corruption(v, VERITY_DATA_BLOCK, check->block[i]);
		else if (v->passed)
			set_bit(check->block[i], v->passed);
	}
	return err;
}

/* Make @block wait to be hashed, if it needs that. @range is its place in the bio. */
static int add_block(struct check *check, u64 block, struct bvec_iter range)
{
	struct verity_read *read = check->read;
	struct verity *v = read->v;
	const u8 *want;

	if (v->passed && test_bit(block, v->passed))
		return 0;
	if (check->cursor)
		want = verity_tree_digest(v, check->cursor, block);
	else
		want = read->digests + (block - read->begin) * v->digest_size;
	if (IS_ERR(want))
		return PTR_ERR(want);
	/* Such a block never counts as passed, because the device may hold anything there. */
	if (verity_has(v, VERITY_IGNORE_ZERO_BLOCKS) &&
	    !memcmp(want, v->zero_digest, v->digest_size)) {
		verity_zero_range(read->bio, range);
		return 0;
	}
	check->block[check->count] = block;
	check->range[check->count] = range;
	/* A copy, because the next block may move the cursor to another leaf. */
	memcpy(check->want[check->count], want, v->digest_size);
	check->count++;
	return 0;
}

static int check_blocks(struct verity_read *read, struct verity_cursor *cursor, u64 begin, u64 end)
{
	struct check check = { .read = read, .cursor = cursor };
	struct bvec_iter rest = read->iter;
	struct verity *v = read->v;
	int err = 0;

	bio_advance_iter(read->bio, &rest, (begin - read->begin) << v->data_shift);
	while (begin < end && !err) {
		struct bvec_iter range = rest;

		range.bi_size = v->data_size;
		bio_advance_iter(read->bio, &rest, v->data_size);
		err = add_block(&check, begin++, range);
		if (!err && check.count && (check.count == 2 || begin == end))
			err = judge_blocks(&check);
	}
	return err;
}

/* Check data blocks @begin up to @end of @read. May sleep. Return: 0 or a negative errno. */
int verity_check(struct verity_read *read, u64 begin, u64 end)
{
	struct verity_cursor cursor = { .ioprio = read->ioprio };
	int err = check_blocks(read, &cursor, begin, end);

	verity_cursor_release(&cursor);
	return err;
}

/*
 * Check all of @read against the digests that it carries. Does not sleep, but needs interrupts on.
 *
 * Return: whether it is good. If not, nothing was reported, and verity_check() must decide.
 */
bool verity_check_atomic(struct verity_read *read)
{
	return !check_blocks(read, NULL, read->begin, read->end);
}
