/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Getting items out of a bag. Three protocols are the idempotent ones of Michael,
 * Vechev and Saraswat (PPoPP 2009), and the fourth is Chase and Lev's:
 *
 *   protocol      state     the owner takes   a thief steals   an item comes out
 *   LIFO          anchored  the newest        the newest       at least once
 *   double-ended  anchored  the newest        the oldest       at least once
 *   FIFO          indexed   the oldest        the oldest       at least once
 *   exact         indexed   the newest        the oldest       once
 *
 * An idempotent owner reads the state and later just stores the next one. That
 * undoes any steals in between, so their items come out again. Nothing is lost,
 * for only the owner writes slots, and only those that it has seen vacant. Only
 * the owner can fill a bag, too, so one that it has found empty stays empty.
 *
 * A thief reads the state, the ring and the slot, and then confirms all three by
 * one CAS on the state. Until then its item may be stale, unwritten or torn.
 *
 * Wrapping. A take and a put bring an anchor's head and size back, with another
 * item in the slot, so each put also counts in the tag. The tag has 16 bits, and
 * twice a lap the owner waits for any thief that is between its read and its CAS.
 * So no thief sees two laps, however long it stalls. Indices need no tag: an index
 * names one item until it wraps, after 2^64 steals or takes (2^32 on 32 bits),
 * which would all have to fall between two instructions of one thief.
 *
 * Barrier partners:
 * PUBLISH  a put's release of the state; a thief's acquire. The thief sees the
 *          ring, the slot, and all that the owner did before the put.
 * GROW     the release of a new ring; a thief's load of it. It sees the copy.
 * REUSE    a thief's CAS; a put's dependency on the state that it read. The
 *          thief has read the slot before the put overwrites it.
 * VACATE   a take's smp_wmb(); a thief's CAS. A thief that read a slot after the
 *          owner took from it and put there again also sees the take, and fails.
 * TURN     the owner's barrier before it reads visitors; a thief's after it adds
 *          itself. The owner waits for the thief, or the thief sees a fresh tag.
 * CONTEST  exact only: the take's barrier between storing tail and reading head;
 *          a thief's between reading head and tail. See <kws/deque.h>.
 */
#ifndef KWS_DEQUE_BAG_H
#define KWS_DEQUE_BAG_H

#include <linux/preempt.h>

#include "ring.h"

/* What a thief saw. */
struct kws_bag_view {
	u64 state;
	u64 item;
};

/* A hint for thieves. Most looks find nothing, and those need no barrier. */
static __always_inline bool kws_bag_looks_empty(const struct kws_bag *bag, bool anchored)
{
	if (anchored)
		return !kws_anchor_size(atomic64_read(&bag->anchor));
	return (long)(READ_ONCE(bag->tail) - READ_ONCE(bag->head)) <= 0;
}

/* The caller is a visitor. Return: false if the bag looks empty. */
static inline bool kws_peek_anchored(struct kws_bag *bag, bool oldest, struct kws_bag_view *view)
{
	/* PUBLISH: pairs with the release in __kws_put_anchored(). */
	u64 anchor = atomic64_read_acquire(&bag->anchor);
	unsigned long size = kws_anchor_size(anchor);

	if (!size)
		return false;
	kws_racy();
	view->state = anchor;
	view->item = kws_ring_peek(bag, kws_anchor_head(anchor) + (oldest ? 0 : size - 1));
	return true;
}

/* Return: whether the item in @view is real, and now the caller's to run. */
static inline bool kws_confirm_anchored(struct kws_bag *bag, bool oldest,
					const struct kws_bag_view *view)
{
	const u64 head_bits = (u64)KWS_ANCHOR_MASK << KWS_ANCHOR_BITS;
	u64 next = view->state - 1;

	if (oldest)
		next = (next & ~head_bits) | ((next + (1ULL << KWS_ANCHOR_BITS)) & head_bits);
	kws_racy();
	/* REUSE and VACATE: pairs with __kws_put_anchored() and __kws_take_anchored(). */
	return atomic64_cmpxchg(&bag->anchor, view->state, next) == view->state;
}

static inline bool kws_peek_indexed(struct kws_bag *bag, bool exact, struct kws_bag_view *view)
{
	unsigned long head = READ_ONCE(bag->head);

	if (exact)
		/* CONTEST: pairs with the smp_store_mb() in kws_take_exact(). */
		smp_mb();
	/* PUBLISH: pairs with the release in kws_put_indexed(). Head may seem to be past tail. */
	if ((long)(smp_load_acquire(&bag->tail) - head) <= 0)
		return false;
	kws_racy();
	view->state = head;
	view->item = kws_ring_peek(bag, head);
	return true;
}

static inline bool kws_confirm_indexed(struct kws_bag *bag, const struct kws_bag_view *view)
{
	unsigned long head = view->state;

	kws_racy();
	/* REUSE and VACATE: pairs with kws_put_indexed() and __kws_take_fifo(). */
	return cmpxchg(&bag->head, head, head + 1) == head;
}

/* Every steal returns false if the bag looks empty, or if someone else changed it meanwhile. */
static __always_inline bool kws_steal_anchored(struct kws_bag *bag, bool oldest, u64 *item)
{
	struct kws_bag_view view;
	bool won;

	if (kws_bag_looks_empty(bag, true))
		return false;
	/* The owner may spin until we have left. */
	preempt_disable();
	atomic_inc(&bag->visitors);
	/* TURN: pairs with the smp_mb() in kws_await_visitors(). */
	smp_mb__after_atomic();
	won = kws_peek_anchored(bag, oldest, &view) && kws_confirm_anchored(bag, oldest, &view);
	/* A CAS that won is a full barrier, and one that lost has changed nothing. */
	atomic_dec(&bag->visitors);
	preempt_enable();
	if (won)
		*item = view.item;
	return won;
}

static __always_inline bool kws_steal_indexed(struct kws_bag *bag, bool exact, u64 *item)
{
	struct kws_bag_view view;

	if (kws_bag_looks_empty(bag, false) || !kws_peek_indexed(bag, exact, &view) ||
	    !kws_confirm_indexed(bag, &view))
		return false;
	*item = view.item;
	return true;
}

static inline bool kws_steal_lifo(struct kws_bag *bag, u64 *item)
{
	return kws_steal_anchored(bag, false, item);
}

static inline bool kws_steal_double_ended(struct kws_bag *bag, u64 *item)
{
	return kws_steal_anchored(bag, true, item);
}

static inline bool kws_steal_fifo(struct kws_bag *bag, u64 *item)
{
	return kws_steal_indexed(bag, false, item);
}

static inline bool kws_steal_exact(struct kws_bag *bag, u64 *item)
{
	return kws_steal_indexed(bag, true, item);
}

#endif
