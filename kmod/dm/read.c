// SPDX-License-Identifier: GPL-2.0
/*
 * The life of a read.
 *
 *   map --+-- the data device reads --------+-- a parallel loop checks -- the bio ends
 *         +-- a job prefetches hash blocks -+   the blocks
 *             (only if some are missing)
 *
 * With try_verify_in_tasklet, a small read whose digests are cached is "quick": map copies
 * them, and the data's completion checks it. It gets a loop only if that check fails.
 *
 * All its state is in the bio's per-target data, so only a mismatch allocates, and
 * the device mapper's wait for bios at a suspend is a wait for these jobs too.
 */
#include <linux/bitmap.h>
#include <linux/ioprio.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "verity.h"

/* Hashing less than this takes no longer than waking a CPU. Reads under twice it are not split. */
#define MIN_CHUNK_BYTES SZ_16K
/* The most that try_verify_in_tasklet hashes in a completion, where it holds up the whole CPU. */
#define MAX_QUICK_BYTES SZ_8K

static struct verity_read *read_of(struct dm_target *ti, struct bio *bio)
{
	return dm_per_bio_data(bio, ti->per_io_data_size);
}

/* The loop counts blocks from the start of the read. */
static int check_chunk(struct kws_ctx *ctx, u64 begin, u64 end, void *arg)
{
	struct verity_read *read = arg;

	return verity_check(read, read->begin + begin, read->begin + end);
}

static void end_read(struct verity_read *read, int error)
{
	struct bio *bio = read->bio;

	if (error)
		bio->bi_status = errno_to_blk_status(error);
	/* A direct reader gets its buffer back whatever the result. */
	if (bio->bi_status)
		verity_zero_range(bio, read->iter);
	read->settled = true;
	bio_endio(bio);
}

static void loop_done(struct kws_loop *loop, int error)
{
	end_read(container_of(loop, struct verity_read, loop), error);
}

/* The data has come, or the prefetch is over. The later one starts the check. Any context. */
static void arrive(struct verity_read *read)
{
	struct verity *v = read->v;
	/* Chunks of an even length, because blocks are hashed in pairs. */
	struct kws_for_attr attr = { .align = 2, .min_chunk = MIN_CHUNK_BYTES >> v->data_shift };
	int err;

	/* Fully ordered, and pairs with itself: the later one sees all that the earlier did. */
	if (!atomic_dec_and_test(&read->pending))
		return;
	kws_loop_init(&read->loop, check_chunk, read, loop_done);
	/* A failed read has nothing to check, but is wiped in process context all the same. */
	err = kws_loop_start(v->queue, &read->loop, 0,
			     read->bio->bi_status ? 0 : read->end - read->begin, &attr);
	if (WARN_ON_ONCE(err))
		end_read(read, err);
}

static void check_in_softirq(struct work_struct *work)
{
	struct verity_read *read = container_of(work, struct verity_read, softirq);

	if (verity_check_atomic(read))
		end_read(read, 0);
	else
		arrive(read);
}

int verity_end_io(struct dm_target *ti, struct bio *bio, blk_status_t *status)
{
	struct verity_read *read = read_of(ti, bio);

	if (read->settled || (read->exempt && !*status))
		return DM_ENDIO_DONE;
	if (read->quick && !*status) {
		/* The crypto API cannot be used in a hard interrupt. */
		if (in_hardirq() || irqs_disabled()) {
			INIT_WORK(&read->softirq, check_in_softirq);
			if (kws_queue_softirq_work(&read->softirq))
				return DM_ENDIO_INCOMPLETE;
		} else if (verity_check_atomic(read)) {
			return DM_ENDIO_DONE;
		}
	}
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

/* A reader of the idle class has asked to wait for others, so it gets no time in interrupts. */
static bool may_be_quick(const struct verity_read *read)
{
	return read->iter.bi_size <= read->v->quick_bytes &&
	       IOPRIO_PRIO_CLASS(read->ioprio) != IOPRIO_CLASS_IDLE;
}

int verity_map(struct dm_target *ti, struct bio *bio)
{
	struct verity_read *read = read_of(ti, bio);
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
	read->quick = !read->exempt && may_be_quick(read) &&
		      verity_tree_copy_digests(v, read->begin, read->end, read->digests);
	read->settled = false;
	atomic_set(&read->pending, 1);
	if (!read->exempt && !read->quick && !verity_tree_cached(v, read->begin, read->end - 1))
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

	if (verity_has(v, VERITY_TRY_VERIFY_IN_TASKLET))
		v->quick_bytes = MAX_QUICK_BYTES;
	v->ti->per_io_data_size = ALIGN(sizeof(struct verity_read) +
					(v->quick_bytes >> v->data_shift) * v->digest_size,
					__alignof__(struct verity_read));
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
