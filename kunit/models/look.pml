/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The looks of kws_work_visible(), which take no lock, at a SOURCE that changes:
 *
 *   INBOX    its one job moves from "incoming" to "ready"
 *   DEQUE    it gains a second task, and then loses its first
 *   SLEEPER  a deque's owner pushes, and then its task blocks
 *
 * Checked: the look finds the work, or a worker that may still be pushing.
 */
#define INBOX		1
#define DEQUE		2
#define SLEEPER		3

#define THREADS		2
#define INCOMING	0
#define READY		1
#define TOP		2
#define BOTTOM		3
#define COUNTED		4
#define PLACES		5

#include "memory.pml"

active proctype changer()
{
	atomic {
		thread_begin();
#if SOURCE == INBOX
		/* kws_inbox_refill() */
		store(READY, 1, RELAXED);
		smp_wmb(REFILL_WMB);
		store(INCOMING, 0, RELAXED);
#elif SOURCE == DEQUE
		/* kws_deque_push(), and kws_deque_take() by a thief who has seen that */
		store(BOTTOM, 2, RELEASE);
		cmpxchg(TOP, 0, 1, FULL);
#else
		/* kws_deque_push(), schedule(), and the sleep hook's kws_count_locked() */
		store(BOTTOM, 2, RELEASE);
		ask(OP_MB, FULL, 0, 0, 0);
		store(COUNTED, false, RELAXED);
#endif
		thread_end()
	}
}

active proctype looker()
{
	byte top;

	atomic {
		thread_begin();
#if SOURCE == INBOX
		/* kws_inbox_busy() */
		load(READY, RELAXED);
		if
		:: !got -> load(INCOMING, RELAXED)
		:: else
		fi;
		if
		:: !got -> smp_rmb(BUSY_RMB); load(READY, RELAXED)
		:: else
		fi;
		assert(got);
#elif SOURCE == DEQUE
		/* kws_deque_busy() */
		load(TOP, order(BUSY_ACQUIRE, ACQUIRE));
		top = got;
		load(BOTTOM, RELAXED);
		assert(got > top);
#else
		/* may_be_pushing() */
		load(COUNTED, order(PUSHING_ACQUIRE, ACQUIRE));
		if
		:: !got -> load(BOTTOM, RELAXED); assert(got == 2)
		:: else
		fi;
#endif
		thread_end()
	}
}

MEMORY(preset(INCOMING, 1); preset(BOTTOM, 1); preset(COUNTED, true), skip)
