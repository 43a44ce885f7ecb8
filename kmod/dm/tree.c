// SPDX-License-Identifier: GPL-2.0
/*
 * The hash tree: its layout, and trusted digests out of it.
 *
 * dm-bufio caches the hash blocks. Trust belongs to a buffer, not to a block
 * number, so a block that is evicted is checked again when it comes back. A
 * thread holds one buffer at a time: dm-bufio then needs no memory to progress.
 */
#include <linux/log2.h>
#include <linux/sizes.h>

#include "verity.h"

/* A miss fetches the aligned run of leaves around it, for the reads that tend to follow. */
#define PREFETCH_BYTES SZ_256K

static_assert(SECTOR_SIZE / HASH_MAX_DIGESTSIZE >= 8, "VERITY_MAX_LEVELS is too small");

struct buffer_state {
	/*
	 * Cleared before the buffer is shared, and then only set. It publishes
	 * nothing: dm-bufio shows the contents to each holder, and they never change.
	 */
	bool trusted;
};

static struct buffer_state *state_of(struct dm_buffer *buffer)
{
	return dm_bufio_get_aux_data(buffer);
}

/* dm-bufio calls this whenever it gives a buffer, new or used, to a block. */
static void distrust(struct dm_buffer *buffer)
{
	state_of(buffer)->trusted = false;
}

/* Return: the index of data block @block's ancestor, @height levels above the data. */
static u64 ancestor(const struct verity *v, u64 block, unsigned int height)
{
	unsigned int shift = height * v->fanout_shift;

	return shift < BITS_PER_TYPE(block) ? block >> shift : 0;
}

/* Return: where on the hash device @level's block above data block @block is. */
static u64 position(const struct verity *v, u64 block, unsigned int level)
{
	return v->levels[level].start + ancestor(v, block, level + 1);
}

/* Return: the digest that leads to data block @block, in @level's block above it. */
static const u8 *digest_in(const struct verity *v, struct dm_buffer *buffer, u64 block,
			   unsigned int level)
{
	unsigned int slot = ancestor(v, block, level) & (BIT(v->fanout_shift) - 1);

	return dm_bufio_get_block_data(buffer) + slot * v->digest_stride;
}

/* Return: a held buffer that hashes to @want, unless corruption is ignored; or an ERR_PTR(). */
static struct dm_buffer *read_checked(struct verity *v, u64 where, const u8 *want,
				      unsigned short ioprio)
{
	u8 digest[HASH_MAX_DIGESTSIZE];
	struct dm_buffer *buffer;
	void *data = dm_bufio_read_with_ioprio(v->bufio, where, &buffer, ioprio);
	int err;

	if (IS_ERR(data))
		return ERR_CAST(data);
	if (READ_ONCE(state_of(buffer)->trusted))
		return buffer;
	err = verity_hash_buffer(v, data, v->hash_size, digest);
	if (!err && !memcmp(digest, want, v->digest_size))
		WRITE_ONCE(state_of(buffer)->trusted, true);
	else if (!err)
		err = verity_corruption(v, VERITY_HASH_BLOCK, where);
	if (!err)
		return buffer;
	dm_bufio_release(buffer);
	/* The fault may be a passing one, so let the next read ask the device again. */
	dm_bufio_forget(v->bufio, where);
	return ERR_PTR(err);
}

/* Return: the held leaf above data block @block if it is in memory and trusted, or NULL. */
static struct dm_buffer *get_trusted_leaf(const struct verity *v, u64 block)
{
	struct dm_buffer *buffer;

	if (IS_ERR_OR_NULL(dm_bufio_get(v->bufio, position(v, block, 0), &buffer)))
		return NULL;
	if (READ_ONCE(state_of(buffer)->trusted))
		return buffer;
	dm_bufio_release(buffer);
	return NULL;
}

/* Return: the held leaf above data block @block, or an ERR_PTR(). */
static struct dm_buffer *read_leaf(struct verity *v, u64 block, unsigned short ioprio)
{
	struct dm_buffer *buffer = get_trusted_leaf(v, block);
	unsigned int level = v->nr_levels;
	u8 want[HASH_MAX_DIGESTSIZE];

	if (buffer)
		return buffer;
	memcpy(want, v->root, v->digest_size);
	for (;;) {
		level--;
		buffer = read_checked(v, position(v, block, level), want, ioprio);
		if (IS_ERR(buffer) || !level)
			return buffer;
		memcpy(want, digest_in(v, buffer, block, level), v->digest_size);
		dm_bufio_release(buffer);
	}
}

void verity_cursor_release(struct verity_cursor *cursor)
{
	if (cursor->buffer)
		dm_bufio_release(cursor->buffer);
	cursor->buffer = NULL;
}

/*
 * Return: what data block @block must hash to, valid until @cursor is next used
 * or released; or an ERR_PTR(). May sleep.
 */
const u8 *verity_tree_digest(struct verity *v, struct verity_cursor *cursor, u64 block)
{
	u64 index = ancestor(v, block, 1);

	/* A single block has no tree. */
	if (!v->nr_levels)
		return v->root;
	if (!cursor->buffer || cursor->index != index) {
		struct dm_buffer *leaf;

		verity_cursor_release(cursor);
		leaf = read_leaf(v, block, cursor->ioprio);
		if (IS_ERR(leaf))
			return ERR_CAST(leaf);
		cursor->buffer = leaf;
		cursor->index = index;
	}
	return digest_in(v, cursor->buffer, block, 0);
}

/* Return: whether the leaves above data blocks @first to @last are in memory. Starts no I/O. */
bool verity_tree_cached(const struct verity *v, u64 first, u64 last)
{
	struct dm_buffer *buffer;
	u64 where;

	if (!v->nr_levels)
		return true;
	for (where = position(v, first, 0); where <= position(v, last, 0); where++) {
		if (IS_ERR_OR_NULL(dm_bufio_get(v->bufio, where, &buffer)))
			return false;
		dm_bufio_release(buffer);
	}
	return true;
}

/*
 * Copy what data blocks @begin up to @end must hash to. Starts no I/O, but may sleep.
 *
 * Return: whether all those digests were in memory and trusted.
 */
bool verity_tree_copy_digests(const struct verity *v, u64 begin, u64 end, u8 *digests)
{
	if (!v->nr_levels) {
		memcpy(digests, v->root, v->digest_size);
		return true;
	}
	while (begin < end) {
		struct dm_buffer *leaf = get_trusted_leaf(v, begin);
		u64 stop = min(end, (ancestor(v, begin, 1) + 1) << v->fanout_shift);

		if (!leaf)
			return false;
		for (; begin < stop; begin++, digests += v->digest_size)
			memcpy(digests, digest_in(v, leaf, begin, 0), v->digest_size);
		dm_bufio_release(leaf);
	}
	return true;
}

/* Start reading what lies above data blocks @first to @last. Not from a map function. */
void verity_tree_prefetch(const struct verity *v, u64 first, u64 last, unsigned short ioprio)
{
	unsigned int level = v->nr_levels;

	while (level--) {
		u64 run = level ? 1 : DIV_ROUND_UP(PREFETCH_BYTES, v->hash_size);
		u64 begin = round_down(ancestor(v, first, level + 1), run);
		u64 end = round_up(ancestor(v, last, level + 1) + 1, run);

		dm_bufio_prefetch_with_ioprio(v->bufio, v->levels[level].start + begin,
					      min(end, v->levels[level].count) - begin, ioprio);
	}
}

/* The levels lie one after another, from the top. Return: whether the device holds them. */
static bool lay_out(struct verity *v)
{
	u64 size = bdev_nr_bytes(v->hash_dev->bdev) >> ilog2(v->hash_size);
	u64 count = v->data_blocks, next = v->hash_start;
	unsigned int level;

	/* Both formats round the digests in a block down to a power of 2. */
	v->fanout_shift = ilog2(v->hash_size / v->digest_size);
	v->digest_stride = v->version ? v->hash_size >> v->fanout_shift : v->digest_size;
	while (count > 1) {
		count = ancestor(v, count - 1, 1) + 1;
		v->levels[v->nr_levels++].count = count;
	}
	for (level = v->nr_levels; level-- && next <= size; next += v->levels[level].count)
		v->levels[level].start = next;
	return next <= size;
}

int verity_tree_init(struct verity *v)
{
	struct dm_bufio_client *bufio;

	if (!lay_out(v))
		return verity_refuse(v, -E2BIG,
				     "<hash_dev> is too short for the tree at <hash_start_block>");
	bufio = dm_bufio_client_create(v->hash_dev->bdev, v->hash_size, 1,
				       sizeof(struct buffer_state), distrust, NULL, 0);
	if (IS_ERR(bufio))
		return verity_refuse(v, PTR_ERR(bufio), "Cannot make a cache for the hash blocks");
	v->bufio = bufio;
	return 0;
}

void verity_tree_exit(struct verity *v)
{
	if (v->bufio)
		dm_bufio_client_destroy(v->bufio);
}
