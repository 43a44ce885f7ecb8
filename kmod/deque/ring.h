/* SPDX-License-Identifier: GPL-2.0 */
/* A bag's memory, and the rare puts that have more to do. bag.h names the barriers. */
#ifndef KWS_DEQUE_RING_H
#define KWS_DEQUE_RING_H

#include <linux/overflow.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include <kws/bag.h>

/* The bag's own tests shrink it. */
#ifndef KWS_RING_FIRST_SLOTS
#define KWS_RING_FIRST_SLOTS 256
#endif

/* An index has the same item in every ring that holds it. One slot is always vacant. */
struct kws_ring {
	struct kws_ring *older;		/* kept, because a thief may still be reading it */
	unsigned long mask;
	u64 items[];			/* written by the owner */
};

/* For a thief who has seen that the bag is not empty. */
static inline u64 kws_ring_peek(const struct kws_bag *bag, unsigned long index)
{
	/* GROW: the addresses below depend on this load; pairs with kws_ring_grow(). */
	const struct kws_ring *ring = READ_ONCE(bag->ring);

	kws_racy();
	return READ_ONCE(ring->items[index & ring->mask]);
}

/* Double the ring, whose newest item comes just before the index @end. May sleep. */
static inline int kws_ring_grow(struct kws_bag *bag, unsigned long end)
{
	unsigned long held = bag->ring ? bag->mask + 1 : 0;
	unsigned long slots = 2 * held ?: KWS_RING_FIRST_SLOTS, index;
	struct kws_ring *ring;

	if (slots - 1 > KWS_ANCHOR_MASK)
		return -ENOMEM;
	ring = kvmalloc(struct_size(ring, items, slots), GFP_KERNEL | __GFP_NOWARN);
	if (!ring)
		return -ENOMEM;
	ring->older = bag->ring;
	ring->mask = slots - 1;
	for (index = end - held; index != end; index++) {
		ring->items[index & ring->mask] = bag->items[index & bag->mask];
		if (!(index & 0xffff))
			cond_resched();
	}
	bag->items = ring->items;
	bag->mask = ring->mask;
	kws_racy();
	/* GROW: pairs with kws_ring_peek(). */
	smp_store_release(&bag->ring, ring);
	return 0;
}

/* It cannot starve: while we wait the bag runs empty, and then nobody visits it. */
static inline void kws_await_visitors(struct kws_bag *bag)
{
	/* TURN: pairs with the barrier in kws_steal_anchored(). */
	smp_mb();
	while (atomic_read(&bag->visitors)) {
		cpu_relax();
		cond_resched();
	}
}

/* Do a put that kws_put_anchored() or kws_put_indexed() has refused. May sleep. */
static inline int kws_put_slow(struct kws_bag *bag, bool anchored, u64 item)
{
	int err = 0;
	u64 anchor;

	if (!anchored) {
		while (!err && !kws_put_indexed(bag, item))
			err = kws_ring_grow(bag, bag->tail);
		return err;
	}
	anchor = atomic64_read(&bag->anchor);
	if (kws_anchor_size(anchor) >= bag->mask)
		err = kws_ring_grow(bag, kws_anchor_head(anchor) + kws_anchor_size(anchor));
	if (err)
		return err;
	if (kws_anchor_at_turn(anchor))
		kws_await_visitors(bag);
	/* Read it again, or all that was stolen meanwhile would come back. */
	__kws_put_anchored(bag, atomic64_read(&bag->anchor), item);
	return 0;
}

/* Nobody may be using @bag. */
static inline void kws_bag_free(struct kws_bag *bag)
{
	struct kws_ring *ring, *older;

	for (ring = bag->ring; ring; ring = older) {
		older = ring->older;
		kvfree(ring);
	}
}

#endif
