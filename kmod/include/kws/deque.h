/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Private: the layout and the owner's end of a bounded Chase-Lev deque. The
 * thieves' end is in deque/chase_lev.h.
 *
 *      top                       bottom
 *       v                          v
 *     [ oldest |   ...   | newest ]
 *     thieves: CAS top+1   owner: push and pop
 *
 * Both indices run freely and wrap, so only their difference means anything.
 * A thief's CAS could be fooled only if top came all the way round while that
 * thief stood between two instructions.
 *
 * Barrier partners:
 * PUBLISH  push's release of bottom; a thief's acquire of it. The thief sees
 *          the slot and the task behind it.
 * REUSE    a thief's CAS on top; push's acquire of it. The thief has read a
 *          slot before a later push overwrites it.
 * CONTEST  pop's barrier between writing bottom and reading top; a thief's
 *          between reading top and reading bottom. They cannot both think that
 *          the last element is theirs without meeting at the CAS.
 */
#ifndef KWS_DEQUE_H
#define KWS_DEQUE_H

#include <linux/atomic.h>
#include <linux/cache.h>
#include <linux/compiler.h>
#include <linux/types.h>

#include <kws/chaos.h>

#define KWS_DEQUE_SLOTS 256
/* The deque's own tests shrink it. */
#ifndef KWS_DEQUE_MASK
#define KWS_DEQUE_MASK (KWS_DEQUE_SLOTS - 1)
#endif

struct kws_deque_slot {
	void *item;
	void *tag;	/* lets a thief choose without touching the item */
};

/* All zero is an empty deque. */
struct kws_deque {
	unsigned long top ____cacheline_aligned_in_smp;		/* changed only by CAS */
	unsigned long bottom ____cacheline_aligned_in_smp;	/* written by the owner */
	struct kws_deque_slot slots[KWS_DEQUE_SLOTS];		/* written by the owner */
};

/* Exact for the owner but for steals in flight; a hint for anyone else. */
static __always_inline long kws_deque_size(const struct kws_deque *deque)
{
	return (long)(READ_ONCE(deque->bottom) - READ_ONCE(deque->top));
}

/*
 * Return: the number of elements older than the new one, or less than zero if
 * thieves have had them all and it too.
 *
 * There is no test for room, which saves the fast path a branch: a push that
 * returns KWS_DEQUE_MASK has filled the deque, and a pop or a steal must come next.
 */
static __always_inline long kws_deque_push(struct kws_deque *deque, void *item, void *tag)
{
	unsigned long bottom = deque->bottom, top;
	struct kws_deque_slot *slot = &deque->slots[bottom & KWS_DEQUE_MASK];

	WRITE_ONCE(slot->item, item);
	WRITE_ONCE(slot->tag, tag);
	kws_racy();
	/* PUBLISH: pairs with the acquire of bottom in kws_deque_peek(). */
	smp_store_release(&deque->bottom, bottom + 1);
	kws_racy();
	/* REUSE, for the next push: pairs with the CAS in kws_deque_take(). */
	top = smp_load_acquire(&deque->top);
	return (long)(bottom - top);
}

/* For a caller that would rather ask before each push. */
static __always_inline bool kws_deque_has_room(const struct kws_deque *deque)
{
	/* REUSE: pairs with the CAS in kws_deque_take(). */
	return deque->bottom - smp_load_acquire(&deque->top) <= KWS_DEQUE_MASK;
}

/* Does a push need attention, because the deque was empty or is now full? */
static __always_inline bool kws_deque_at_edge(long older)
{
	return (unsigned long)(older - 1) >= KWS_DEQUE_MASK - 1;
}

/* The slot that the next pop would take. Stale if the deque is empty. */
static __always_inline struct kws_deque_slot *kws_deque_newest(struct kws_deque *deque)
{
	return &deque->slots[(deque->bottom - 1) & KWS_DEQUE_MASK];
}

/* Return: whether the owner got the newest element. */
static __always_inline bool kws_deque_pop(struct kws_deque *deque)
{
	unsigned long bottom = deque->bottom - 1;
	long older;
	bool won;

	/* PUBLISH: a thief's acquire may read this store, and not the push's. */
	smp_wmb();
	WRITE_ONCE(deque->bottom, bottom);
	kws_racy();
	/* CONTEST: pairs with the smp_mb() in kws_deque_peek(). */
	smp_mb();
	older = (long)(bottom - READ_ONCE(deque->top));
	if (likely(older > 0))
		return true;
	kws_racy();
	won = !older &&
	      (cmpxchg(&deque->top, bottom, bottom + 1) == bottom || kws_flawed(MISSING_CAS));
	WRITE_ONCE(deque->bottom, bottom + 1);
	return won;
}

#endif
