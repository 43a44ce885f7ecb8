/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The thieves' end of the Chase-Lev deque; <kws/deque.h> has the owner's end and
 * the barriers' names. A steal is two steps, so that a thief can decide between
 * them whether it wants the element.
 */
#ifndef KWS_CHASE_LEV_H
#define KWS_CHASE_LEV_H

#include <kws/deque.h>

/* What a thief saw. Until kws_deque_take() succeeds, compare these but never follow them. */
struct kws_deque_view {
	unsigned long top;
	void *item;
	void *tag;
};

/* Unlike kws_deque_size(), never takes a push and a steal during the call for an empty deque. */
static inline bool kws_deque_busy(const struct kws_deque *deque)
{
	/* Pairs with the CAS in kws_deque_take(): bottom is no older than top. */
	unsigned long top = smp_load_acquire(&deque->top);

	return (long)(READ_ONCE(deque->bottom) - top) > 0;
}

/* Return: false if the deque looks empty. */
static inline bool kws_deque_peek(struct kws_deque *deque, struct kws_deque_view *view)
{
	struct kws_deque_slot *slot;

	/* Most looks find nothing, and those need no barrier. */
	if (kws_deque_size(deque) <= 0)
		return false;
	view->top = READ_ONCE(deque->top);
	kws_racy();
	/* CONTEST: pairs with the smp_mb() in kws_deque_pop(). */
	smp_mb();
	/* PUBLISH: pairs with the release of bottom in kws_deque_push(). */
	if ((long)(smp_load_acquire(&deque->bottom) - view->top) <= 0)
		return false;
	kws_racy();
	slot = &deque->slots[view->top & KWS_DEQUE_MASK];
	view->item = READ_ONCE(slot->item);
	view->tag = READ_ONCE(slot->tag);
	return true;
}

/* Return: whether the element in @view is now the caller's. */
static inline bool kws_deque_take(struct kws_deque *deque, const struct kws_deque_view *view)
{
	kws_racy();
	/* REUSE: pairs with the acquire of top in kws_deque_push(). */
	return cmpxchg(&deque->top, view->top, view->top + 1) == view->top;
}

#endif
