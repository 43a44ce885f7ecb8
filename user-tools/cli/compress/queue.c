// SPDX-License-Identifier: MIT
/*
 * A ring of chunks in flight. Each is a batch of its own, so the workers go on
 * with later chunks while this thread writes an earlier one or reads the next.
 */
#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "../common/device.h"
#include "compress.h"

/* Each worker has a chunk to run, and one that waits. The cap bounds memory. */
#define SLOTS_PER_WORKER	2
#define MAX_SLOTS		32

/* Between tries, while other programs hold all that may be in flight. */
#define PAUSE_US		10000
#define PAUSES_IN_SILENCE	200

static const char *const op_names[NR_CODEC_OPS] = {
	[OP_LZ4_COMPRESS] = "lz4-compress",
	[OP_LZ4_DECOMPRESS] = "lz4-decompress",
	[OP_ZSTD_COMPRESS] = "zstd-compress",
	[OP_ZSTD_DECOMPRESS] = "zstd-decompress",
};

struct slot {
	struct chunk chunk;
	struct kws_entry entry;
	enum codec_op op;
	uint32_t batch;		/* 0 unless the kernel has the entry */
};

struct queue {
	int dev;
	uint32_t ids[NR_CODEC_OPS];	/* each is looked up at its first use */
	size_t size;
	size_t oldest;
	size_t count;
	struct slot slots[MAX_SLOTS];
};

struct queue *queue_new(int dev, unsigned int workers)
{
	struct queue *queue = must(calloc(1, sizeof(*queue)));

	queue->dev = dev;
	queue->size = MIN(SLOTS_PER_WORKER * MAX(workers, 1), MAX_SLOTS);
	return queue;
}

void queue_free(struct queue *queue)
{
	for (size_t i = 0; i < queue->size; i++) {
		free(queue->slots[i].chunk.in);
		free(queue->slots[i].chunk.out);
	}
	free(queue);
}

static struct slot *slot_at(struct queue *queue, size_t age)
{
	return &queue->slots[(queue->oldest + age) % queue->size];
}

static void retire_failed(struct stream *stream, const struct slot *slot, int error)
{
	bool refused = error == EBADMSG || error == ENOSPC || error == EMSGSIZE;

	if (refused && slot->op == OP_ZSTD_DECOMPRESS)
		zstd_decode_refused(stream, &slot->chunk);
	else if (!refused || slot->op != OP_LZ4_DECOMPRESS)
		stream_fail(stream, "%s: %s", op_names[slot->op], device_error(error));
	else if (error == EBADMSG)
		stream_fail(stream, CORRUPT_AT "the block does not decode", slot->chunk.offset);
	else
		stream_fail(stream, CORRUPT_AT "the block holds more than its limit of %zu bytes",
			    slot->chunk.offset, slot->chunk.out_len);
}

static void collect(struct queue *queue, struct slot *slot)
{
	struct kws_wait result;
	int err;

	if (!slot->batch)
		return;
	err = kws_wait_batch(queue->dev, slot->batch, -1, &result) ?: result.status;
	if (err)
		slot->entry.status = err;
	slot->batch = 0;
}

/* The device had no room for the oldest chunk. Frees what later ones hold, and runs it alone. */
static void run_alone(struct stream *stream, struct slot *slot)
{
	struct queue *queue = stream->queue;

	for (size_t age = 1; age < queue->count; age++)
		collect(queue, slot_at(queue, age));
	for (unsigned int tries = 1;; tries++) {
		int err = kws_run_batch(queue->dev, &slot->entry, 1, NULL);

		if (err < 0)
			slot->entry.status = err;
		if (slot->entry.status != -EAGAIN)
			return;
		if (tries == PAUSES_IN_SILENCE && !stream->settings->quiet)
			report("%s: waiting, since other programs hold all that %s", stream->name,
			       "the device allows: see 'kws info'");
		usleep(PAUSE_US);
	}
}

/* Leaves the slot after the newest where it is, since a caller may be filling that. */
static void retire_oldest(struct stream *stream)
{
	struct queue *queue = stream->queue;
	struct slot *slot = slot_at(queue, 0);

	collect(queue, slot);
	if (slot->op != OP_NONE && slot->entry.status == -EAGAIN && !stream->failed)
		run_alone(stream, slot);
	queue->oldest = (queue->oldest + 1) % queue->size;
	queue->count--;
	if (stream->failed)
		return;
	if (slot->op != OP_NONE) {
		if (slot->entry.status) {
			retire_failed(stream, slot, -slot->entry.status);
			return;
		}
		slot->chunk.out_len = slot->entry.out_len;
		stream->kernel_chunks++;
	}
	slot->chunk.retire(stream, &slot->chunk);
}

struct chunk *queue_next(struct stream *stream)
{
	struct queue *queue = stream->queue;
	struct chunk *chunk;

	if (queue->count == queue->size)
		retire_oldest(stream);
	if (stream->failed)
		return NULL;
	chunk = &slot_at(queue, queue->count)->chunk;
	if (!chunk->in) {
		chunk->in = must(malloc(KWS_CODEC_MAX_PACKED));
		chunk->out = must(malloc(KWS_CODEC_MAX_PACKED));
	}
	return chunk;
}

static bool find_op(struct stream *stream, enum codec_op op)
{
	struct queue *queue = stream->queue;
	struct kws_op_info info;

	if (queue->ids[op])
		return true;
	if (device_find_op(queue->dev, op_names[op], &info))
		queue->ids[op] = info.id;
	else
		stream->failed = true;
	return !stream->failed;
}

static void start(struct stream *stream, struct slot *slot)
{
	struct queue *queue = stream->queue;
	int err;

	slot->entry = (struct kws_entry){
		.op = queue->ids[slot->op],
		.src = kws_memory(slot->chunk.in, slot->chunk.in_len),
		.dst = kws_memory(slot->chunk.out, slot->chunk.out_len),
	};
	if (slot->op == OP_ZSTD_COMPRESS) {
		slot->entry.params = (uintptr_t)&stream->settings->zstd;
		slot->entry.params_len = sizeof(stream->settings->zstd);
	}
	err = kws_submit_batch(queue->dev, &slot->entry, 1, 0, &slot->batch);
	while (err == -EAGAIN && queue->count) {
		retire_oldest(stream);
		err = kws_submit_batch(queue->dev, &slot->entry, 1, 0, &slot->batch);
	}
	if (err)
		slot->entry.status = err;
}

bool queue_push(struct stream *stream, enum codec_op op)
{
	struct queue *queue = stream->queue;
	struct slot *slot = slot_at(queue, queue->count);

	if (stream->failed || (op != OP_NONE && !find_op(stream, op)))
		return false;
	slot->op = op;
	if (op != OP_NONE)
		start(stream, slot);
	queue->count++;
	return !stream->failed;
}

bool queue_drain(struct stream *stream)
{
	struct queue *queue = stream->queue;

	while (queue->count && !stream->failed)
		retire_oldest(stream);
	for (size_t age = 0; age < queue->count; age++)
		if (slot_at(queue, age)->batch)
			kws_cancel_id(queue->dev, slot_at(queue, age)->batch);
	while (queue->count)
		retire_oldest(stream);
	return !stream->failed;
}
