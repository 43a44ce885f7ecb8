// SPDX-License-Identifier: GPL-2.0
/*
 * chunks: what a verity target does with a finished read. It hashes each block of
 * the request, compares the digests with known ones, and wakes the reader. Whoever
 * starts a request takes no part in it, as a bio's completion could not.
 */
#include <crypto/hash.h>
#include <crypto/sha2.h>
#include <linux/slab.h>

#include "bench.h"
#include "work/blocks.h"

/* A twin's work item. */
struct part {
	struct work_struct work;
	struct read *read;
};

/* One request. The plain fields are the reader's, and constant while it is in flight. */
struct read {
	struct kws_loop loop;
	struct completion done;
	u32 number;
	unsigned int nr_parts;
	struct part *parts;
	atomic_t unfinished;	/* parts */
	atomic_t cursor;	/* the first block that no part has claimed */
	atomic64_t sum;		/* the values of the blocks verified so far */
} ____cacheline_aligned;

/* Set with the workload. Every request reads the same blocks. */
static struct {
	struct crypto_shash *tfm;
	u8 (*blocks)[BENCH_BLOCK_SIZE];
	u8 (*digests)[SHA256_DIGEST_SIZE];
} disk __read_mostly;

static int hash_block(u32 block, u8 *digest)
{
	return crypto_shash_tfm_digest(disk.tfm, disk.blocks[block], BENCH_BLOCK_SIZE, digest);
}

static int verify(struct read *read, u32 begin, u32 end)
{
	u8 digest[SHA256_DIGEST_SIZE];
	u64 sum = 0;

	for (; begin < end; begin++) {
		int err = hash_block(begin, digest);

		if (err || memcmp(digest, disk.digests[begin], sizeof(digest)))
			return bench_fail(err ?: -EBADMSG);
		sum += block_value(read->number, begin);
	}
	atomic64_add(sum, &read->sum);
	return 0;
}

/*
 * Twice as many as are in flight. A work item that is queued again while it is still returning
 * would stay on its CPU, and a client, with new ones in each bio, does not suffer that.
 */
static u32 nr_reads(void)
{
	return 2 * bench.params.depth;
}

/* Keep params.depth requests in flight, waiting for the oldest. */
static void issue(struct read *reads, void (*start)(struct read *read))
{
	u32 started = 0, finished = 0;

	bench_start();
	for (;;) {
		struct read *read;

		if (started < bench.params.n && started - finished < bench.params.depth &&
		    !bench_poll()) {
			read = &reads[started % nr_reads()];
			read->number = started++;
			start(read);
		} else if (finished < started) {
			read = &reads[finished++ % nr_reads()];
			wait_for_completion(&read->done);
			bench.round->result += atomic64_xchg(&read->sum, 0);
		} else {
			break;
		}
	}
	bench_stop();
}

static int loop_body(struct kws_ctx *ctx, u64 begin, u64 end, void *read)
{
	return verify(read, begin, end);
}

static void loop_done(struct kws_loop *loop, int error)
{
	if (error)
		bench_fail(error);
	complete(&container_of(loop, struct read, loop)->done);
}

static void init_read(struct read *read, struct part *parts, unsigned int nr_parts,
		      work_func_t body)
{
	unsigned int i;

	kws_loop_init(&read->loop, loop_body, read, loop_done);
	init_completion(&read->done);
	read->parts = parts;
	read->nr_parts = nr_parts;
	for (i = 0; i < nr_parts; i++) {
		INIT_WORK(&parts[i].work, body);
		parts[i].read = read;
	}
}

/* A client has these structs in its bios anyway, so making them is not timed. */
static int run_reads(void (*start)(struct read *read), unsigned int nr_parts, work_func_t body)
{
	struct read *reads = bench_alloc_array(nr_reads(), sizeof(*reads));
	struct part *parts = bench_alloc_array(nr_reads() * nr_parts, sizeof(*parts));
	u32 i;

	if (reads && parts) {
		for (i = 0; i < nr_reads(); i++)
			init_read(&reads[i], parts + i * nr_parts, nr_parts, body);
		issue(reads, start);
		/* The last callbacks may still be returning. */
		if (bench.queue)
			kws_queue_flush(bench.queue);
		if (bench.wq)
			flush_workqueue(bench.wq);
	}
	kvfree(parts);
	kvfree(reads);
	return READ_ONCE(bench.error);
}

static void start_serial(struct read *read)
{
	verify(read, 0, bench.params.blocks);
	complete(&read->done);
}

static int chunks_serial(void)
{
	return run_reads(start_serial, 0, NULL);
}

static void start_loop(struct read *read)
{
	int err = kws_loop_start(bench.queue, &read->loop, 0, bench.params.blocks, NULL);

	if (err)
		loop_done(&read->loop, err);
}

static int chunks_kws(void)
{
	return run_reads(start_loop, 0, NULL);
}

static void start_parts(struct read *read)
{
	atomic_set(&read->unfinished, read->nr_parts);
	atomic_set(&read->cursor, 0);
	twin_queue_parts(&read->parts->work, sizeof(*read->parts), read->nr_parts);
}

static void finish_part(struct read *read)
{
	if (atomic_dec_and_test(&read->unfinished))
		complete(&read->done);
}

static void static_body(struct work_struct *work)
{
	struct part *part = container_of(work, struct part, work);
	struct read *read = part->read;
	u32 index = part - read->parts, blocks = bench.params.blocks;

	verify(read, blocks * index / read->nr_parts, blocks * (index + 1) / read->nr_parts);
	finish_part(read);
}

/* A block takes so much longer than a claim that the finest grain is the best. */
static void shared_body(struct work_struct *work)
{
	struct read *read = container_of(work, struct part, work)->read;
	u32 block;

	do {
		block = atomic_fetch_inc_relaxed(&read->cursor);
	} while (block < bench.params.blocks && !verify(read, block, block + 1));
	finish_part(read);
}

/* As dm-verity does it: one work item verifies the whole request. */
static int chunks_wq_whole(void)
{
	return run_reads(start_parts, 1, static_body);
}

static int chunks_wq_static(void)
{
	return run_reads(start_parts, min(bench.nr_cpus, bench.params.blocks), static_body);
}

static int chunks_wq_shared(void)
{
	return run_reads(start_parts, min(bench.nr_cpus, bench.params.blocks), shared_body);
}

static int chunks_setup(const struct bench_params *params)
{
	struct crypto_shash *tfm;
	u32 block, i;
	int err = 0;

	if (!params->n || params->n > BENCH_MAX_ITEMS || !params->blocks ||
	    params->blocks > BENCH_MAX_BLOCKS || !params->depth ||
	    params->depth > BENCH_MAX_IN_FLIGHT)
		return -ERANGE;
	tfm = crypto_alloc_shash("sha256", 0, 0);
	if (IS_ERR(tfm))
		return PTR_ERR(tfm) == -ENOENT ? -ENOPKG : PTR_ERR(tfm);
	disk.tfm = tfm;
	disk.blocks = kvmalloc_array(params->blocks, sizeof(*disk.blocks), GFP_KERNEL);
	disk.digests = kvmalloc_array(params->blocks, sizeof(*disk.digests), GFP_KERNEL);
	if (!disk.blocks || !disk.digests)
		return -ENOMEM;
	for (block = 0; !err && block < params->blocks; block++) {
		for (i = 0; i < BENCH_BLOCK_SIZE; i++)
			disk.blocks[block][i] = work_hash(block, i);
		err = hash_block(block, disk.digests[block]);
		cond_resched();
	}
	return err;
}

static void chunks_release(void)
{
	crypto_free_shash(disk.tfm);
	kvfree(disk.blocks);
	kvfree(disk.digests);
	memset(&disk, 0, sizeof(disk));
}

static const struct bench_engine chunks_engines[BENCH_MAX_ENGINES] = {
	{ "serial", BENCH_PLAIN, chunks_serial },
	{ "kws", BENCH_KWS, chunks_kws },
	{ "wq-whole", BENCH_WQ_UNBOUND, chunks_wq_whole },
	{ "wq-unbound", BENCH_WQ_UNBOUND, chunks_wq_shared },
	{ "wq-static", BENCH_WQ_RR, chunks_wq_static },
	{ "wq-shared", BENCH_WQ_RR, chunks_wq_shared },
};

const struct bench_workload bench_chunks = {
	.name = "chunks",
	.setup = chunks_setup,
	.release = chunks_release,
	.engines = chunks_engines,
};
