/* SPDX-License-Identifier: GPL-2.0 */
/* Parallel algorithms. A NULL queue means the default queue. */
#ifndef KWS_ALGO_H
#define KWS_ALGO_H

#include <linux/module.h>
#include <linux/spinlock.h>

#include <kws/queue.h>
#include <kws/types.h>

struct kws_item;
struct kws_loop;
struct kws_stream;

/**
 * typedef kws_for_fn - a loop's body, for one chunk
 * @ctx: the context
 * @begin: the chunk's first index
 * @end: one past its last
 * @arg: as given to the loop
 *
 * Return: 0, or a negative errno, which stops the loop.
 */
typedef int (*kws_for_fn)(struct kws_ctx *ctx, u64 begin, u64 end, void *arg);

/**
 * struct kws_for_attr - a loop's options; zero means the default
 * @align: a power of two; chunks meet only at multiples of it
 * @min_chunk: no chunk is shorter, unless the whole range is
 * @max_workers: the most chunks in progress at once; by default one more than the
 *               pool has CPUs. Raise it for bodies that sleep, up to 256. Each
 *               of them has a kws_loop_slot() below this.
 * @near: where the loop should start
 */
struct kws_for_attr {
	u64 align;
	u64 min_chunk;
	unsigned int max_workers;
	kws_near_t near;
};

/* Private. A range, and how it may be shared out; constant while a loop runs. */
struct kws_range {
	u64 begin;
	u64 end;
	u64 align_mask;
	u64 min_chunk;
	unsigned int share_shift;
	unsigned int seats;		/* the most threads that take part */
	int crew_seats;			/* the same if that is more than usual, or else 0 */
};

/* Private. What the threads of a loop have left of its range: see algo/walk.c. */
struct kws_segments {
	raw_spinlock_t lock;
	bool exhausted;			/* lock, and READ_ONCE(): nothing is left to run */
	struct list_head victims;	/* lock: the segment that was cut longest ago is first */
};

/* A lockdep class for each call site, so that unrelated loops do not share dependencies. */
#define __KWS_SITE_KEY ({ static struct lock_class_key __key; &__key; })

int __must_check __kws_for(struct kws_queue *queue, u64 begin, u64 end, kws_for_fn fn, void *arg,
			   const struct kws_for_attr *attr, struct lock_class_key *key);

/**
 * kws_for() - run a loop in parallel and wait for it
 * @queue: where it runs, as one job
 * @begin: the first index
 * @end: one past the last
 * @fn: called on chunks that cover the range exactly once, in any order
 * @arg: passed to @fn
 * @attr: options, or NULL
 *
 * Chunks are sized by timing them. Allocates nothing.
 *
 * Context: As kws_run(); a body will do. May sleep.
 * Return: 0; the first error from @fn, after which no more chunks start;
 * -ECANCELED if nested in a job that has failed or was cancelled, unless after
 * kws_nocancel_save(); -EOVERFLOW as for kws_run(); or -EINVAL for an inverted
 * range, a NULL @fn or a bad attribute.
 */
#define kws_for(queue, begin, end, fn, arg, attr) \
	__kws_for(queue, begin, end, fn, arg, attr, __KWS_SITE_KEY)

/**
 * typedef kws_loop_done_fn - an asynchronous loop's callback
 * @loop: the loop, which the callback may free or start again
 * @error: the first error of its chunks, -ECANCELED, or 0
 *
 * Runs in process context, after the last chunk has returned.
 */
typedef void (*kws_loop_done_fn)(struct kws_loop *loop, int error);

/*
 * An asynchronous for, embedded in the client's struct. Private.
 *
 * Locking codes:
 * I: set by kws_loop_init().
 * S: set by the start that took @busy, and constant for that run.
 * T: belongs to the thread that last joined the run, until it spawns @recruit.
 * A: atomic.
 */
struct kws_loop {
	struct kws_job job;
	kws_for_fn fn;			/* I */
	void *arg;			/* I */
	kws_loop_done_fn done;		/* I */
	struct kws_range range;		/* S */
	struct kws_segments segments;
	struct kws_task recruit;	/* T */
	unsigned int seats_taken;	/* T */
	atomic_t busy;			/* A: from a start to its callback */
};

void __kws_loop_init(struct kws_loop *loop, kws_for_fn fn, void *arg, kws_loop_done_fn done,
		     struct module *owner, struct lock_class_key *key);

/**
 * kws_loop_init() - prepare an asynchronous for, which can then start any number of times
 * @loop: the loop; not in progress. Its callback can start it again without this.
 * @fn: its body
 * @arg: passed to @fn
 * @done: called after each run, or NULL
 *
 * Context: Any.
 */
#define kws_loop_init(loop, fn, arg, done) \
	__kws_loop_init(loop, fn, arg, done, THIS_MODULE, __KWS_SITE_KEY)

int __must_check kws_loop_start(struct kws_queue *queue, struct kws_loop *loop, u64 begin, u64 end,
				const struct kws_for_attr *attr);
bool kws_loop_cancel(struct kws_loop *loop);
int kws_loop_wait(struct kws_loop *loop);

/* The largest accumulator, in bytes. They live on the workers' stacks. */
#define KWS_REDUCE_MAX_SIZE 64

/**
 * struct kws_reduce_ops - a reduction; it must be associative, and need not commute
 * @size: of an accumulator, from 1 to %KWS_REDUCE_MAX_SIZE. Accumulators are
 *        aligned as u64 is, and are never copied or moved.
 * @init: makes @acc the identity. By default it is filled with zeros.
 * @fold: a body that appends a chunk to @acc; otherwise like a &kws_for_fn
 * @combine: appends @right to @left, and releases whatever @right holds
 */
struct kws_reduce_ops {
	size_t size;
	void (*init)(void *acc, void *arg);
	int (*fold)(struct kws_ctx *ctx, u64 begin, u64 end, void *acc, void *arg);
	void (*combine)(void *left, void *right, void *arg);
};

int __must_check __kws_reduce(struct kws_queue *queue, u64 begin, u64 end,
			      const struct kws_reduce_ops *ops, void *result, void *arg,
			      const struct kws_for_attr *attr, struct lock_class_key *key);

/**
 * kws_reduce() - fold a range into one value in parallel, and wait for it
 * @queue: where it runs, as one job
 * @begin: the first index
 * @end: one past the last
 * @ops: the reduction
 * @result: an accumulator that the caller has initialised; the range is appended to it
 * @arg: passed to @ops
 * @attr: options, or NULL
 *
 * Every other accumulator is combined into @result, after an error too, so the
 * caller can release what the chunks gathered. Allocates nothing.
 *
 * Context: As kws_for().
 * Return: As kws_for(); -EINVAL also for bad @ops or a NULL @result.
 */
#define kws_reduce(queue, begin, end, ops, result, arg, attr) \
	__kws_reduce(queue, begin, end, ops, result, arg, attr, __KWS_SITE_KEY)

int __must_check kws_sort(struct kws_queue *queue, void *base, size_t num, size_t size,
			  cmp_r_func_t cmp, const void *priv);

/**
 * typedef kws_item_fn - the body of a stream's items
 * @ctx: the context; each item is a job of its own
 * @item: the item; use container_of() to reach the struct around it
 *
 * Return: 0 or a negative errno, for this item's callback alone; or
 * -EINPROGRESS, which promises a call of kws_stream_finish().
 */
typedef int (*kws_item_fn)(struct kws_ctx *ctx, struct kws_item *item);

/**
 * typedef kws_item_done_fn - a stream's callback
 * @item: the oldest item, which the callback may free or submit again
 * @error: the item's first error, or 0
 *
 * Runs in process context, for one item of a stream at a time.
 */
typedef void (*kws_item_done_fn)(struct kws_item *item, int error);

/*
 * An item of an ordered stream, embedded in the client's struct. Private, and
 * needs no initialisation. L is the stream's lock.
 */
struct kws_item {
	struct kws_job job;
	struct kws_stream *stream;	/* set by the submitter */
	struct list_head link;		/* L */
	int error;			/* L */
	bool deferred;			/* the body's; others read it only after @ran */
	bool ran;			/* L: the job has ended */
	bool finished;			/* L: kws_stream_finish() was called */
};

struct kws_stream *__must_check kws_stream_create(const char *name, kws_item_fn fn,
						  kws_item_done_fn done,
						  const struct kws_queue_attr *attr);
int __must_check kws_stream_submit(struct kws_stream *stream, struct kws_item *item);
void kws_stream_finish(struct kws_item *item, int error);
void kws_stream_destroy(struct kws_stream *stream);

#endif
