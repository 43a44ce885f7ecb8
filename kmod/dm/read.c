// SPDX-License-Identifier: GPL-2.0
/*
 * The life of a read.
 *
 *   map --+-- the data device reads --------+-- a parallel loop checks -- the bio ends
 *         +-- a job prefetches hash blocks -+   the blocks
 *             (only if some are missing)
 *
 * All its state is in the bio's per-target data, so only a mismatch allocates, and
 * the device mapper's wait for bios at a suspend is a wait for these jobs too.
 */
#include <linux/bitmap.h>
#include <linux/highmem.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "verity.h"

/* Hashing less than this takes no longer than waking a CPU. Reads under twice it are not split. */
#define MIN_CHUNK_BYTES SZ_16K

/* Each step owns this in turn. The two that overlap only read it, but for @pending. */
struct verity_read {
	struct verity *v;
	struct bio *bio;
	struct bvec_iter iter;	/* as mapped; the data device uses up the bio's own */
	u64 begin;		/* in data blocks */
	u64 end;
	unsigned short ioprio;	/* as mapped, for all that is read on the bio's behalf */
	bool exempt;		/* it has no block that needs a check */
	bool settled;		/* the bio's next completion is its last */
	atomic_t pending;	/* the data and the prefetch */
	struct kws_job prefetch;
	struct kws_loop loop;
};

static void zero_range(struct bio *bio, struct bvec_iter range)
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

static int check_block(struct verity_read *read, struct verity_cursor *cursor,
		       struct bvec_iter range, u64 block)
{
	struct verity *v = read->v;
	u8 digest[HASH_MAX_DIGESTSIZE];
	const u8 *want;
	int err;

	if (v->passed && test_bit(block, v->passed))
		return 0;
	want = verity_tree_digest(v, cursor, block);
	if (IS_ERR(want))
		return PTR_ERR(want);
	/* Such a block never counts as passed, because the device may hold anything there. */
	if (verity_has(v, VERITY_IGNORE_ZERO_BLOCKS) &&
	    !memcmp(want, v->zero_digest, v->digest_size)) {
		zero_range(read->bio, range);
		return 0;
	}
	err = verity_hash_bio(v, read->bio, range, digest);
	if (err)
		return err;
	if (memcmp(digest, want, v->digest_size) && !read_again(read, range, block, want))
		return verity_corruption(v, VERITY_DATA_BLOCK, block);
	if (v->passed)
		set_bit(block, v->passed);
	return 0;
}

static int check_chunk(struct kws_ctx *ctx, u64 begin, u64 end, void *arg)
{
	struct verity_read *read = arg;
	struct verity_cursor cursor = { .ioprio = read->ioprio };
	struct bvec_iter rest = read->iter;
	struct verity *v = read->v;
	int err = 0;

	bio_advance_iter(read->bio, &rest, (begin - read->begin) << v->data_shift);
	for (; begin < end && !err; begin++) {
		struct bvec_iter range = rest;

		range.bi_size = v->data_size;
		err = check_block(read, &cursor, range, begin);
		bio_advance_iter(read->bio, &rest, v->data_size);
	}
	verity_cursor_release(&cursor);
	return err;
}

static void end_read(struct kws_loop *loop, int error)
{
	struct verity_read *read = container_of(loop, struct verity_read, loop);
	struct bio *bio = read->bio;

	if (error)
		bio->bi_status = errno_to_blk_status(error);
	/* A direct reader gets its buffer back whatever the result. */
	if (bio->bi_status)
		zero_range(bio, read->iter);
	read->settled = true;
	bio_endio(bio);
}

/* The data has come, or the prefetch is over. The later one starts the check. Any context. */
static void arrive(struct verity_read *read)
{
	struct verity *v = read->v;
	struct kws_for_attr attr = { .min_chunk = MIN_CHUNK_BYTES >> v->data_shift };
	int err;

	/* Fully ordered, and pairs with itself: the later one sees all that the earlier did. */
	if (!atomic_dec_and_test(&read->pending))
		return;
	kws_loop_init(&read->loop, check_chunk, read, end_read);
	/* A failed read has nothing to check, but is wiped in process context all the same. */
	err = kws_loop_start(v->queue, &read->loop, read->begin,
			     read->bio->bi_status ? read->begin : read->end, &attr);
	if (WARN_ON_ONCE(err))
		end_read(&read->loop, err);
}

int verity_end_io(struct dm_target *ti, struct bio *bio, blk_status_t *status)
{
	struct verity_read *read = dm_per_bio_data(bio, sizeof(*read));

	if (read->settled || (read->exempt && !*status))
		return DM_ENDIO_DONE;
	arrive(read);
	return DM_ENDIO_INCOMPLETE;
}

static int prefetch_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct verity_read *read = container_of(task, struct verity_read, prefetch.task);

	verity_tree_prefetch(read->v, read->begin, read->end - 1, read->ioprio);
	return 0;
}

static void prefetch_done(struct kws_job *job, int error)
{
	arrive(container_of(job, struct verity_read, prefetch));
}

/* A job, because dm-bufio can start no I/O from within a map function. */
static void start_prefetch(struct verity_read *read)
{
	static const struct kws_job_attr attr = { .done = prefetch_done };

	atomic_inc(&read->pending);
	kws_job_init(&read->prefetch, prefetch_body, &attr);
	if (WARN_ON_ONCE(kws_submit(read->v->queue, &read->prefetch)))
		atomic_dec(&read->pending);
}

static bool all_passed(const struct verity_read *read)
{
	const unsigned long *passed = read->v->passed;

	return passed && find_next_zero_bit(passed, read->end, read->begin) == read->end;
}

int verity_map(struct dm_target *ti, struct bio *bio)
{
	struct verity_read *read = dm_per_bio_data(bio, sizeof(*read));
	sector_t sector = dm_target_offset(ti, bio->bi_iter.bi_sector);
	struct verity *v = ti->private;

	if (bio_op(bio) != REQ_OP_READ)
		return DM_MAPIO_KILL;
	if (!IS_ALIGNED(sector << SECTOR_SHIFT | bio->bi_iter.bi_size, v->data_size)) {
		DMERR_LIMIT("%s: a read is not of whole blocks", v->data_dev->name);
		return DM_MAPIO_KILL;
	}
	bio_set_dev(bio, v->data_dev->bdev);
	bio->bi_iter.bi_sector = sector;

	read->v = v;
	read->bio = bio;
	read->iter = bio->bi_iter;
	read->begin = sector >> (v->data_shift - SECTOR_SHIFT);
	read->end = read->begin + (bio->bi_iter.bi_size >> v->data_shift);
	read->ioprio = bio->bi_ioprio;
	read->exempt = read->begin == read->end || all_passed(read);
	read->settled = false;
	atomic_set(&read->pending, 1);
	if (!read->exempt && !verity_tree_cached(v, read->begin, read->end - 1))
		start_prefetch(read);
	return DM_MAPIO_REMAPPED;
}

static int create_queue(struct verity *v)
{
	/*
	 * A queue for each target: one that is stacked on another waits for it in its
	 * jobs, so they cannot share a thread in reserve.
	 */
	struct kws_queue_attr attr = { .flags = KWS_QUEUE_RECLAIM | KWS_QUEUE_HIGHPRI };
	struct kws_queue *queue;
	char name[32];

	snprintf(name, sizeof(name), "verity-%s", dm_table_device_name(v->ti->table));
	queue = kws_queue_create(name, &attr);
	if (IS_ERR(queue))
		return verity_refuse(v, PTR_ERR(queue), PTR_ERR(queue) == -ENOSPC ?
				     "Too many tables: kws has no reclaim queue left" :
				     "Cannot make a kws queue");
	v->queue = queue;
	return 0;
}

int verity_read_init(struct verity *v)
{
	u64 blocks = v->ti->len >> (v->data_shift - SECTOR_SHIFT);

	v->ti->per_io_data_size = sizeof(struct verity_read);
	/* Whoever has a page waits only for the data device, so one in reserve is enough. */
	if (mempool_init_page_pool(&v->private_pages, 1, 0))
		return -ENOMEM;
	if (verity_has(v, VERITY_CHECK_AT_MOST_ONCE)) {
		if (blocks > INT_MAX)
			return verity_refuse(v, -E2BIG,
					     "check_at_most_once needs fewer than 2^31 blocks");
		v->passed = kvcalloc(BITS_TO_LONGS(blocks), sizeof(long), GFP_KERNEL);
		if (!v->passed)
			return -ENOMEM;
	}
	return create_queue(v);
}

void verity_read_exit(struct verity *v)
{
	/* This also waits for the callback that ended the last bio to return. */
	kws_queue_destroy(v->queue);
	kvfree(v->passed);
	mempool_exit(&v->private_pages);
}
