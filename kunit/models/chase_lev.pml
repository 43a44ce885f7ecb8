/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The steps of <kws/deque.h> and deque/chase_lev.h, for the models that use them.
 * A deque is SLOTS + 2 places, starting at "deque". One place stands for both
 * words of a slot. The owner keeps "bottom" and "older", a thief "top" and "item".
 */
#define TOP(deque)		(deque)
#define BOTTOM(deque)		(deque + 1)
#define SLOT(deque, index)	(deque + 2 + (index) % SLOTS)
#define DEQUE_PLACES		(SLOTS + 2)

/* kws_deque_push(), up to its load of top */
inline deque_publish(deque, task)
{
	store(SLOT(deque, bottom), task, RELAXED);
	bottom++;
	store(BOTTOM(deque), bottom, order(PUSH_RELEASE, RELEASE))
}

/* kws_deque_push(), that load */
inline deque_count_older(deque)
{
	load(TOP(deque), order(PUSH_ACQUIRE, ACQUIRE));
	older = ahead(bottom - 1, got)
}

/* kws_deque_pop() */
inline deque_pop(deque, won)
{
	bottom--;
	smp_wmb(POP_WMB);
	store(BOTTOM(deque), bottom, RELAXED);
	smp_mb(POP_MB);
	load(TOP(deque), RELAXED);
	older = ahead(bottom, got);
	won = older > 0;
	if
	:: older == 0 ->
		cmpxchg(TOP(deque), bottom, bottom + 1, FULL);
		won = got == bottom
	:: else
	fi;
	if
	:: older <= 0 -> older = 0; bottom++; store(BOTTOM(deque), bottom, RELAXED)
	:: else -> older = 0
	fi
}

/* kws_deque_peek(), after its first look, which can only send the thief away */
inline deque_peek(deque, found)
{
	load(TOP(deque), RELAXED);
	top = got;
	smp_mb(PEEK_MB);
	load(BOTTOM(deque), order(PEEK_ACQUIRE, ACQUIRE));
	found = ahead(got, top) > 0;
	if
	:: found -> load(SLOT(deque, top), RELAXED); item = got
	:: else -> top = 0
	fi
}

/* kws_deque_take() */
inline deque_take(deque, won)
{
	cmpxchg(TOP(deque), top, top + 1, order(TAKE_CAS, FULL));
	won = got == top;
	if
	:: won && !has(TAKE_CAS) ->
		/* A relaxed CAS may pass the load of the slot. */
		load(SLOT(deque, top), RELAXED);
		item = got
	:: !won -> item = 0
	:: else
	fi;
	top = 0
}
