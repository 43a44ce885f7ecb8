/* SPDX-License-Identifier: GPL-2.0 */
/* Worklists: u64 items whose body finds more of them. A NULL queue means the default queue. */
#ifndef KWS_WORKLIST_H
#define KWS_WORKLIST_H

#include <linux/bitops.h>

#include <kws/algo.h>
#include <kws/bag.h>
#include <kws/task.h>

struct kws_worklist;

/* The most items that can wait in one lane. */
#define KWS_LANE_MAX_ITEMS KWS_ANCHOR_MASK

/**
 * enum kws_worklist_kind - how each worker keeps its items
 * @KWS_WORKLIST_DEFAULT: exactly once, in no promised order
 * @KWS_WORKLIST_LIFO: at least once; the owner and thieves get the newest
 * @KWS_WORKLIST_FIFO: at least once; both get the oldest
 * @KWS_WORKLIST_DOUBLE_ENDED: at least once; the owner gets the newest, thieves the oldest
 * @KWS_WORKLIST_EXACT: the same order, but exactly once, for a memory barrier an item
 */
enum kws_worklist_kind {
	KWS_WORKLIST_DEFAULT,
	KWS_WORKLIST_LIFO,
	KWS_WORKLIST_FIFO,
	KWS_WORKLIST_DOUBLE_ENDED,
	KWS_WORKLIST_EXACT,
};

/**
 * struct kws_worklist_attr - a worklist's options; zero means the default
 * @kind: how items are kept
 * @claims: the number of bits for kws_worklist_claim()
 */
struct kws_worklist_attr {
	enum kws_worklist_kind kind;
	unsigned long claims;
};

/* Private. One thread's place in a run. Thieves use the bag; the rest is that thread's. */
struct kws_lane {
	struct kws_bag bag;
	struct kws_ctx *ctx;
	const int *wanted;		/* the worklist's: see algo/lane.c */
	unsigned long *claimed;		/* the worklist's */
	unsigned long claims;
	int ration;			/* how many more items may be taken before kws looks up */
	u8 kind;			/* its protocol's */
	bool anchored;
};

/**
 * typedef kws_worklist_fn - a worklist's body, for one item
 * @ctx: the context
 * @lane: where to push; like @ctx, valid only during this call and on this thread
 * @item: a seed, or a value that a body pushed
 * @arg: as given to kws_worklist_create()
 *
 * If the worklist is of an at-least-once kind, it may be called for one push any
 * number of times, also on two CPUs at once. It sees all that the pusher did
 * before the push.
 *
 * Return: 0, or a negative errno, which ends the run.
 */
typedef int (*kws_worklist_fn)(struct kws_ctx *ctx, struct kws_lane *lane, u64 item, void *arg);

struct kws_worklist *__must_check __kws_worklist_create(kws_worklist_fn fn, void *arg,
							const struct kws_worklist_attr *attr,
							struct lock_class_key *key);

/**
 * kws_worklist_create() - make a worklist, which can then run any number of times
 * @fn: its body
 * @arg: passed to @fn
 * @attr: options, or NULL
 *
 * Context: Process context. May sleep.
 * Return: The worklist; or an ERR_PTR(): -EINVAL for a NULL @fn or an unknown
 * kind, or -ENOMEM.
 */
#define kws_worklist_create(fn, arg, attr) __kws_worklist_create(fn, arg, attr, __KWS_SITE_KEY)

int __must_check kws_worklist_run(struct kws_queue *queue, struct kws_worklist *list,
				  const u64 *seeds, size_t count);
void kws_worklist_cancel(struct kws_worklist *list);
bool kws_worklist_claimed(const struct kws_worklist *list, u64 index);
void kws_worklist_destroy(struct kws_worklist *list);

int __kws_worklist_push(struct kws_lane *lane, u64 item);
void __kws_worklist_recruit(struct kws_lane *lane);

/**
 * kws_worklist_push() - add an item to the run
 * @lane: as given to the calling body
 * @item: any value; never a pointer to memory that is freed during the run
 *
 * Context: A worklist's body. May sleep, to make room.
 * Return: 0; or -ENOMEM, which has also failed the run, if there is no memory
 * or the lane holds %KWS_LANE_MAX_ITEMS.
 */
static __always_inline int kws_worklist_push(struct kws_lane *lane, u64 item)
{
	if (IS_ENABLED(CONFIG_DEBUG_ATOMIC_SLEEP))
		might_sleep();
	if (unlikely(lane->anchored ? !kws_put_anchored(&lane->bag, item) :
				      !kws_put_indexed(&lane->bag, item)))
		return __kws_worklist_push(lane, item);
	if (unlikely(READ_ONCE(*lane->wanted)))
		__kws_worklist_recruit(lane);
	return 0;
}

/**
 * kws_worklist_next() - take another item, without returning from the body
 * @lane: as given to the calling body
 * @item: receives it; the body must then do it, as it does the item that it was called for
 *
 * A body that loops on this has its work inline, and pays for a call only once in many items.
 *
 * Context: A worklist's body. Does not sleep.
 * Return: False if the body should return now. That does not mean that no item is left.
 */
static __always_inline bool __must_check kws_worklist_next(struct kws_lane *lane, u64 *item)
{
	if (unlikely(--lane->ration <= 0 || READ_ONCE(lane->ctx->run->error)))
		return false;
	if (lane->anchored)
		return kws_take_anchored(&lane->bag, item);
	if (lane->kind == KWS_WORKLIST_FIFO)
		return kws_take_fifo(&lane->bag, item);
	return lane->kind == KWS_WORKLIST_EXACT && kws_take_exact(&lane->bag, item);
}

/**
 * kws_worklist_claim() - be the one caller to get a bit of the worklist's bitmap
 * @lane: as given to the calling body
 * @index: below the attribute's @claims; any other fails the run with -ERANGE
 *
 * Claims last as long as the worklist. The winner gets a full memory barrier. A
 * loser gets none, and the winner may not have finished yet.
 *
 * Context: A worklist's body. Does not sleep.
 * Return: True for the first caller with @index, and false for all others.
 */
static __always_inline bool __must_check kws_worklist_claim(struct kws_lane *lane, u64 index)
{
	unsigned int bit = index % BITS_PER_LONG;
	unsigned long *word;

	if (unlikely(index >= lane->claims)) {
		kws_fail(lane->ctx, -ERANGE);
		return false;
	}
	/* On some machines the atomic bit operations take only 32 bits of an index. */
	word = lane->claimed + BIT_WORD((unsigned long)index);
	return !test_bit(bit, word) && !test_and_set_bit(bit, word);
}

#endif
