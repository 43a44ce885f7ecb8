/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Jobs that must run on one CPU.
 *
 * With WAKE: a submitter fills a bound inbox as the station's last worker parks. Checked: one of
 * them gives the station a server.
 *
 * Otherwise: a worker binds itself while another thread sets its affinity. Checked: from the
 * start of its body on, it is pinned.
 */
#define THREADS		2
#define PLACES		3

#include "memory.pml"

#ifdef WAKE
#define ENROLLED	0
#define ASLEEP		1	/* station->nr_awake is 0 */

bool relieved;

active proctype submitter()
{
	atomic {
		thread_begin();
		store(ENROLLED, true, RELAXED);
		/* notify_bound() and serve_own_jobs() */
		smp_mb(BOUND_MB);
		load(ASLEEP, RELAXED);
		relieved = relieved || got;
		thread_end()
	}
}

active proctype worker()
{
	atomic {
		thread_begin();
		store(ASLEEP, true, RELAXED);
		/* kws_recheck() and serve_own_jobs() */
		smp_mb(RECHECK_MB);
		load(ENROLLED, RELAXED);
		relieved = relieved || got;
		thread_end()
	}
}

MEMORY(skip, assert(relieved))
#else
#define BOUND		0
#define SETTERS		1
#define FLOATS		2	/* the thread's mask */

bool let_loose;

active proctype setter()
{
	atomic {
		thread_begin();
		/* kws_set_affinity() */
		fetch_add(SETTERS, 1, order(SETTER_ENTERS, FULL));
		load(BOUND, RELAXED);
		if
		:: !got -> store(FLOATS, true, RELAXED); let_loose = true
		:: else
		fi;
		xchg(SETTERS, 0, order(SETTER_RELEASE, RELEASE));
		thread_end()
	}
}

bool pinned_itself;

active proctype worker()
{
	atomic {
		thread_begin();
		/* kws_bind() */
		store(BOUND, true, RELAXED);
		smp_mb(BIND_MB);
		await(SETTERS, 0, order(BIND_ACQUIRE, ACQUIRE));
		load(FLOATS, RELAXED);
		pinned_itself = got;
		thread_end()
	}
}

MEMORY(skip, assert(pinned_itself == let_loose))
#endif
