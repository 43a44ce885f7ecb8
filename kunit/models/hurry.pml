/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A thread in kws_wait() against a spare that finds the budget spent. job.pml has
 * each side as one step.
 *
 * Checked: the job is not left on the unstaffed list, nor both kept and posted.
 */
#define THREADS		2
#define WATCHED		0	/* in job->state */
#define HOLDER		1	/* it is KWS_UNSTAFFED */
#define LOCK		2	/* the queue's */
#define PLACES		3

#include "memory.pml"

byte takers;

active proctype spare()
{
	atomic {
		thread_begin();
		/* kws_budget_pass() and leave_unstaffed() */
		lock(LOCK);
		store(HOLDER, true, RELAXED);
		smp_mb(UNSTAFFED_MB);
		load(WATCHED, RELAXED);
		if
		:: got -> store(HOLDER, false, RELAXED); takers++
		:: else
		fi;
		unlock(LOCK);
		thread_end()
	}
}

active proctype waiter()
{
	atomic {
		thread_begin();
		/* kws_job_watch() */
		cmpxchg(WATCHED, false, true, ACQUIRE);
		/* hurry() */
		smp_mb(HURRY_MB);
		load(HOLDER, RELAXED);
		if
		:: got ->
			/* kws_budget_remove() */
			lock(LOCK);
			load(HOLDER, RELAXED);
			takers = takers + got;
			unlock(LOCK)
		:: else
		fi;
		thread_end()
	}
}

MEMORY(skip, assert(takers == 1))
