/* SPDX-License-Identifier: GPL-2.0 */
/*
 * kws_worklist_cancel() against the start of a run.
 *
 * Checked: the canceller finds the job started, or the job finds the flag.
 */
#define THREADS		2
#define CANCELLED	0
#define BUSY		1	/* job->state */
#define PLACES		2

#include "memory.pml"

bool stopped;

active proctype root()
{
	atomic {
		thread_begin();
		/* start(), or the CAS of a kws_run() that works inline */
		fetch_add(BUSY, 1, FULL);
		/* kws_worklist_body() */
		smp_mb(ROOT_MB);
		load(CANCELLED, RELAXED);
		stopped = stopped || got;
		thread_end()
	}
}

active proctype canceller()
{
	atomic {
		thread_begin();
		/* kws_worklist_cancel() */
		store(CANCELLED, true, RELAXED);
		smp_mb(CANCEL_MB);
		/* kws_job_watch() */
		load(BUSY, ACQUIRE);
		stopped = stopped || got;
		thread_end()
	}
}

MEMORY(skip, assert(stopped))
