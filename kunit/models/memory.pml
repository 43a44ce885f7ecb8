/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel's primitives, on the weak memory of memory.h.
 *
 * A model defines THREADS and PLACES, includes this, declares its threads, and
 * ends with MEMORY(start, rest). "start" gives places their first values, and
 * "rest" checks each state in which no thread can move.
 *
 * A thread's whole body is one atomic block, which it leaves only to wait for the
 * memory. So Spin stores one state for each access. Ordinary Promela variables
 * are either private to a thread or kept only for the checks.
 */
#include "request.h"
#include "barriers.h"	/* scripts/models numbers the rows of "barriers" */

c_decl {
\#include "memory.h"
}
c_state "struct wm wm" "Global"

chan post = [0] of { byte, int };
chan turn = [0] of { byte };
byte without;		/* the barrier that this search leaves out, or 0 */
byte got;		/* what the last access read; the next one clears it */
byte mover, moves, started;
bool guessing;		/* an early store is outstanding */
int request;

#define has(barrier)		(without != barrier)
#define order(barrier, strong)	(has(barrier) -> strong : RELAXED)

#define ask(op, how, place, value, old) \
	post!_pid, REQUEST(op, how, place, value, old); turn?eval(_pid)

#define load(place, how)		ask(OP_LOAD, how, place, 0, 0)
#define await(place, value, how)	ask(OP_AWAIT, how, place, value, 0)
#define await_not(place, value, how)	ask(OP_AWAIT_NOT, how, place, value, 0)
#define store(place, value, how)	ask(OP_STORE, how, place, value, 0)
#define cmpxchg(place, old, new, how)	ask(OP_CAS, how, place, new, old)
#define xchg(place, value, how)		ask(OP_XCHG, how, place, value, 0)
#define fetch_add(place, value, how)	ask(OP_ADD, how, place, value, 0)
#define lock(place)			ask(OP_LOCK, ACQUIRE, place, 1, 0)
#define unlock(place)			ask(OP_UNLOCK, RELEASE, place, 0, 0)
#define await_rest()			ask(OP_REST, RELAXED, 0, 0, 0)

#define fence(barrier, op, how) \
	if :: has(barrier) -> ask(op, how, 0, 0, 0) :: else fi
#define smp_mb(barrier)		fence(barrier, OP_MB, FULL)
#define smp_rmb(barrier)	fence(barrier, OP_RMB, RELAXED)
#define smp_wmb(barrier)	fence(barrier, OP_WMB, RELAXED)
/* A full barrier here, then on thread 0, then here again. Thread 0 must end with one. */
#define interrupt(barrier)	ask(OP_MB, FULL, 0, (has(barrier) -> INTERRUPT : 0), 0)

/*
 * Views cannot let a store pass an earlier load, so a model says where one might.
 * The run counts only if the thread goes on to make that very store, relaxed,
 * with no barrier but a release in between.
 */
#define may_store_early(place, value) \
	if :: ask(OP_EARLY, RELAXED, place, value, 0) :: skip fi
#define check(condition) \
	if :: condition :: else -> !guessing; assert(condition) fi

/* The difference of two indices that wrap. */
#define ahead(a, b)	((((a) - (b) + 128) & 255) - 128)

#define thread_begin()	started == _pid + 1
#define thread_end()	post!_pid, REQUEST(OP_EXIT, RELAXED, 0, 0, 0)

#define preset(place, value) \
	mover = place; got = value; c_code { now.wm.values[now.mover] = now.got; }

#define MEMORY(start, rest) \
active proctype memory() \
{ \
	atomic { \
		mover = THREADS; \
		got = PLACES; \
		c_code { \
			wm_init(&now.wm, now.mover, now.got); \
			now.without = atoi(getenv("WITHOUT") ?: "0"); \
		}; \
		start; \
		started = 1 \
	} \
	do \
	:: atomic { \
		post?mover, request; \
		c_code { \
			wm_post(&now.wm, now.mover, now.request); \
			now.guessing = wm_is_guessing(&now.wm); \
		}; \
		request = 0; mover = 0; got = 0; \
		started = (started > THREADS -> started : started + 1) \
	} \
	:: atomic { \
		started > THREADS; \
		c_code { now.moves = wm_list_moves(&now.wm); }; \
		if \
		:: !moves -> !guessing; rest; break \
		:: else \
		fi; \
		do :: moves > 1 -> moves-- :: moves--; break od; \
		c_code { \
			int result = wm_make_move(&now.wm, now.moves); \
			now.mover = result >> 8; \
			now.got = result; \
			now.moves = 0; \
		}; \
		turn!mover \
	} \
	od \
}
