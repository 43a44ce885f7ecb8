/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Private: a bag is a growing ring of u64 items with one owner and any number of
 * thieves. This file has its layout and the owner's puts and takes;
 * deque/bag.h explains the four protocols, and names the barriers.
 */
#ifndef KWS_BAG_H
#define KWS_BAG_H

#include <linux/atomic.h>
#include <linux/bits.h>
#include <linux/compiler.h>
#include <linux/types.h>

#include <kws/chaos.h>

/*
 * An anchor is a bag's whole state in one word:
 *
 *   63      48 47          24 23           0
 *   [  tag   ] [    head    ] [    size    ]
 */
#define KWS_ANCHOR_BITS	24
#define KWS_ANCHOR_MASK	((1UL << KWS_ANCHOR_BITS) - 1)
#define KWS_ANCHOR_TAG	BIT_ULL(2 * KWS_ANCHOR_BITS)
#define KWS_ANCHOR_PUT	(KWS_ANCHOR_TAG + 1)

struct kws_ring;

/* All zero is an empty bag. One bag is either anchored or indexed for all its life. */
struct kws_bag {
	union {
		atomic64_t anchor;		/* stored by the owner; thieves CAS it */
		struct {			/* both run freely, and wrap */
			unsigned long head;	/* thieves CAS it; a FIFO's owner stores it */
			unsigned long tail;	/* stored by the owner */
		};
	};
	u64 *items;			/* the owner's copies of what is in @ring */
	unsigned long mask;
	struct kws_ring *ring;		/* stored by the owner */
	atomic_t visitors;		/* thieves who have read the anchor and may yet CAS it */
};

static __always_inline unsigned long kws_anchor_size(u64 anchor)
{
	return anchor & KWS_ANCHOR_MASK;
}

/* The bits above the head's are the tag's, which any ring's mask removes. */
static __always_inline unsigned long kws_anchor_head(u64 anchor)
{
	return anchor >> KWS_ANCHOR_BITS;
}

/* Would a put change the tag's top bit? */
static __always_inline bool kws_anchor_at_turn(u64 anchor)
{
	return (s64)(anchor ^ (anchor + KWS_ANCHOR_PUT)) < 0;
}

static __always_inline void __kws_put_anchored(struct kws_bag *bag, u64 anchor, u64 item)
{
	unsigned long index = kws_anchor_head(anchor) + kws_anchor_size(anchor);

	/* REUSE: the address depends on the anchor. */
	WRITE_ONCE(bag->items[index & bag->mask], item);
	kws_racy();
	/* PUBLISH: pairs with the acquire in kws_peek_anchored(). */
	atomic64_set_release(&bag->anchor, anchor + KWS_ANCHOR_PUT);
}

/* Both puts return false, having done nothing, if this one needs kws_put_slow(). */
static __always_inline bool kws_put_anchored(struct kws_bag *bag, u64 item)
{
	u64 anchor = atomic64_read(&bag->anchor);

	if (unlikely((kws_anchor_size(anchor) >= bag->mask) | kws_anchor_at_turn(anchor)))
		return false;
	__kws_put_anchored(bag, anchor, item);
	return true;
}

static __always_inline bool kws_put_indexed(struct kws_bag *bag, u64 item)
{
	unsigned long tail = bag->tail;

	/* REUSE: the store to the slot depends on this branch. */
	if (unlikely((long)(tail - READ_ONCE(bag->head)) >= (long)bag->mask))
		return false;
	WRITE_ONCE(bag->items[tail & bag->mask], item);
	kws_racy();
	/* PUBLISH: pairs with the acquire in kws_peek_indexed(). */
	smp_store_release(&bag->tail, tail + 1);
	return true;
}

/* Every take returns false if the bag is empty. This one serves LIFO and double-ended. */
static __always_inline bool __kws_take_anchored(struct kws_bag *bag, u64 anchor, u64 *item)
{
	if (unlikely(!kws_anchor_size(anchor)))
		return false;
	kws_racy();
	anchor--;
	*item = bag->items[(kws_anchor_head(anchor) + kws_anchor_size(anchor)) & bag->mask];
	/* PUBLISH: a thief's acquire may read this store, and not the put's. */
	smp_wmb();
	atomic64_set(&bag->anchor, anchor);
	/* VACATE: pairs with the CAS in kws_confirm_anchored(). */
	smp_wmb();
	return true;
}

static __always_inline bool kws_take_anchored(struct kws_bag *bag, u64 *item)
{
	return __kws_take_anchored(bag, atomic64_read(&bag->anchor), item);
}

static __always_inline bool __kws_take_fifo(struct kws_bag *bag, unsigned long head, u64 *item)
{
	if (unlikely(head == bag->tail))
		return false;
	*item = bag->items[head & bag->mask];
	kws_racy();
	WRITE_ONCE(bag->head, head + 1);
	/* VACATE: pairs with the CAS in kws_confirm_indexed(). */
	smp_wmb();
	return true;
}

static __always_inline bool kws_take_fifo(struct kws_bag *bag, u64 *item)
{
	return __kws_take_fifo(bag, READ_ONCE(bag->head), item);
}

static __always_inline bool kws_take_exact(struct kws_bag *bag, u64 *item)
{
	unsigned long tail = bag->tail - 1, head;
	bool won = true;

	/* PUBLISH: a thief's acquire may read this store, and not the put's. */
	smp_wmb();
	/* CONTEST: pairs with the smp_mb() in kws_peek_indexed(). */
	smp_store_mb(bag->tail, tail);
	kws_racy();
	head = READ_ONCE(bag->head);
	if (unlikely((long)(tail - head) <= 0)) {
		won = tail == head && cmpxchg(&bag->head, head, head + 1) == head;
		WRITE_ONCE(bag->tail, tail + 1);
	}
	if (likely(won))
		*item = bag->items[tail & bag->mask];
	return won;
}

#endif
