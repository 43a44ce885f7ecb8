/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A bag of one KIND. Its owner puts ITEMS items and takes some, in every order,
 * and then takes until it finds the bag empty. THIEVES thieves try STEALS times
 * each. The bag starts with no ring and grows one of 2 slots, then 4; or, with
 * GROWN, starts with the larger. The head, the indices and the tag of TAG_BITS
 * bits all start near their wrap.
 *
 * Checked: only items that were put come out, each at least once (EXACT: once),
 * and a thief sees what the owner did before the put.
 */
#define LIFO		1
#define DOUBLE_ENDED	2
#define FIFO		3
#define EXACT		4
#define ANCHORED	(KIND <= DOUBLE_ENDED)

#define THREADS		(1 + THIEVES)
#define ANCHOR		0
#define HEAD		0
#define VISITORS	1
#define TAIL		1
#define WORK		2	/* the newest item whose pusher's work is done */
#define RING		3	/* a ring is known by its number of slots */
#define SLOT(ring, index) (2 + (ring) + ((index) & (ring) - 1))
#define PLACES		10

#include "memory.pml"

#ifdef GROWN
#define FIRST_RING	4
#else
#define FIRST_RING	0
#endif
#ifndef TAG_BITS
#define TAG_BITS	3
#endif

/* An anchor is a byte: the tag on top, 3 bits of head, 2 of size. */
#define size_of(anchor)	((anchor) & 3)
#define head_of(anchor)	((anchor) >> 2 & 7)
#define end_of(anchor)	(head_of(anchor) + size_of(anchor))
#define PUT		((has(PUT_TAG) -> 256 >> TAG_BITS : 0) + 1)
#define at_turn(anchor)	(((anchor) ^ (anchor) + PUT) & 128)
#define FIRST_STATE	(ANCHORED -> 7 << 2 | 128 : 255)

#define BIT(item)	(1 << (item))

byte made;		/* items count from 1 */
byte ran;		/* a set */
byte slots[PLACES];	/* what the owner would read there, as their only writer */

inline run_item(item)
{
	check(item && (KIND != EXACT || !(ran & BIT(item))));
	ran = ran | BIT(item)
}

#define mask (ring -> ring - 1 : 0)

inline fill(place, item, how)
{
	slots[place] = item;
	store(place, slots[place], how)
}

/* kws_ring_grow() */
inline grow(end)
{
	if
	:: ring ->
		fill(SLOT(4, end - 2), slots[SLOT(2, end - 2)], RELAXED);
		fill(SLOT(4, end - 1), slots[SLOT(2, end - 1)], RELAXED)
	:: else
	fi;
	ring = ring + 2;
	store(RING, ring, order(GROW_RELEASE, RELEASE))
}

/* But for the dependency, this put's or the next's store to a slot could pass the load. */
inline put_may_start(dependency)
{
	if
	:: !has(dependency) && ring ->
		select (state : 0 .. 3);
		select (item : 0 .. 1);
		may_store_early(SLOT(ring, state), made + item)
	:: else
	fi;
	state = 0; item = 0
}

/* kws_ring_peek() */
inline ring_peek(index)
{
	load(RING, RELAXED);
	ring = got;
	check(ring);
	load(SLOT(ring, index), order(RING_DEPENDENCY, DEPENDENT));
	item = got;
	ring = 0
}

#if ANCHORED
/* kws_put_anchored(). A put that needs more than 4 slots fails, as for want of memory. */
inline put()
{
	put_may_start(PUT_ANCHORED_DEPENDENCY);
	load(ANCHOR, RELAXED);
	state = got;
	if
	:: size_of(state) == 3 -> ran = ran | BIT(made)
	:: else ->
		if
		:: size_of(state) >= mask || at_turn(state) ->
			/* kws_put_slow(), whose first load may as well return the same */
			if
			:: size_of(state) >= mask -> grow(end_of(state))
			:: else
			fi;
			if
			:: at_turn(state) && has(TURN_WAIT) ->
				/* kws_await_visitors() */
				smp_mb(TURN_OWNER_MB);
				await(VISITORS, 0, RELAXED)
			:: else
			fi;
			state = 0;
			load(ANCHOR, RELAXED);
			state = got
		:: else
		fi;
		/* __kws_put_anchored() */
		fill(SLOT(ring, end_of(state)), made, order(PUT_ANCHORED_DEPENDENCY, DEPENDENT));
		store(ANCHOR, state + PUT, order(PUT_ANCHORED_RELEASE, RELEASE))
	fi
}

/* kws_take_anchored() */
inline take()
{
	load(ANCHOR, RELAXED);
	won = size_of(got) > 0;
	if
	:: won ->
		state = got - 1;
		item = slots[SLOT(ring, end_of(state))];
		smp_wmb(TAKE_ANCHORED_PUBLISH);
		store(ANCHOR, state, DEPENDENT);
		smp_wmb(TAKE_ANCHORED_VACATE)
	:: else
	fi
}

/* kws_steal_anchored(), after its first look, which can only send the thief away */
inline steal()
{
	fetch_add(VISITORS, 1, RELAXED);
	smp_mb(TURN_THIEF_MB);
	/* kws_peek_anchored() */
	load(ANCHOR, order(PEEK_ANCHORED_ACQUIRE, ACQUIRE));
	if
	:: size_of(got) ->
		state = got;
		item = (KIND == LIFO -> end_of(state) - 1 : head_of(state));
		ring_peek(item);
		/* kws_confirm_anchored() */
		cmpxchg(ANCHOR, state,
			(KIND == LIFO -> state - 1 : (state - 1) & ~28 | (state + 4) & 28),
			order(CONFIRM_ANCHORED_CAS, FULL));
		won = got == state;
		item = (won -> item : 0);
		state = 0
	:: else
	fi;
	fetch_add(VISITORS, -1, RELAXED)
}
#else
/* kws_put_indexed() and kws_put_slow(). A put that needs more than 4 slots fails. */
inline put()
{
	put_may_start(PUT_INDEXED_DEPENDENCY);
	do
	:: load(HEAD, RELAXED);
		if
		:: ahead(tail, got) < mask ->
			fill(SLOT(ring, tail), made, order(PUT_INDEXED_DEPENDENCY, DEPENDENT));
			tail++;
			store(TAIL, tail, order(PUT_INDEXED_RELEASE, RELEASE));
			break
		:: ahead(tail, got) >= 3 -> ran = ran | BIT(made); break
		:: else -> grow(tail)
		fi
	od
}

#if KIND == FIFO
/* kws_take_fifo() */
inline take()
{
	load(HEAD, RELAXED);
	won = got != tail;
	if
	:: won ->
		item = slots[SLOT(ring, got)];
		store(HEAD, got + 1, DEPENDENT);
		smp_wmb(TAKE_FIFO_VACATE)
	:: else
	fi
}
#else
/* kws_take_exact() */
inline take()
{
	tail--;
	smp_wmb(TAKE_EXACT_PUBLISH);
	store(TAIL, tail, RELAXED);
	smp_mb(TAKE_EXACT_MB);
	load(HEAD, RELAXED);
	won = ahead(tail, got) > 0;
	if
	:: won -> item = slots[SLOT(ring, tail)]
	:: else ->
		if
		:: got == tail ->
			cmpxchg(HEAD, tail, tail + 1, FULL);
			won = got == tail;
			item = (won -> slots[SLOT(ring, tail)] : 0)
		:: else
		fi;
		tail++;
		store(TAIL, tail, RELAXED)
	fi
}
#endif

/* kws_steal_indexed(), after its first look, which can only send the thief away */
inline steal()
{
	/* kws_peek_indexed() */
	load(HEAD, RELAXED);
	state = got;
#if KIND == EXACT
	smp_mb(PEEK_EXACT_MB);
#endif
	load(TAIL, order(PEEK_INDEXED_ACQUIRE, ACQUIRE));
	if
	:: ahead(got, state) > 0 ->
		ring_peek(state);
		/* kws_confirm_indexed() */
		cmpxchg(HEAD, state, state + 1, order(CONFIRM_INDEXED_CAS, FULL));
		won = got == state;
		item = (won -> item : 0)
	:: else
	fi;
	state = 0
}
#endif

active proctype owner()
{
	byte ring = FIRST_RING, tail = FIRST_STATE, state, item;
	bool won, empty_seen = true;

	atomic {
		thread_begin();
		do
		:: made < ITEMS ->
			made++;
			empty_seen = false;
			store(WORK, made, RELAXED);
			put();
			state = 0
		:: !empty_seen ->
			take();
			if
			:: won -> run_item(item)
			:: else -> empty_seen = true
			fi;
			state = 0; item = 0; won = false
		:: else -> break
		od;
		for (state : 0 .. PLACES - 1) {
			slots[state] = 0
		}
		ring = 0; tail = 0;
		thread_end()
	}
}

active [THIEVES] proctype thief()
{
	byte ring, state, item, tries;
	bool won;

	atomic {
		thread_begin();
		for (tries : 1 .. STEALS) {
			steal();
			if
			:: won ->
				load(WORK, RELAXED);
				state = got;
				check(state >= item);
				run_item(item);
				state = 0; item = 0; won = false
			:: else
			fi
		}
		thread_end()
	}
}

inline start()
{
	preset(ANCHOR, FIRST_STATE);
	preset(TAIL, (ANCHORED -> 0 : FIRST_STATE));
	preset(RING, FIRST_RING)
}

MEMORY(start(), assert(made == ITEMS && ran == BIT(ITEMS + 1) - 2))
