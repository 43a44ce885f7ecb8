/* SPDX-License-Identifier: GPL-2.0 */
/*
 * kws_rearm() asks which queue a pending run is on, without that queue's lock.
 *
 * Checked: once it has seen the run land, it reads that run's queue and not an earlier one's.
 */
#define THREADS		2
#define QUEUE		0	/* job->pending_queue is the new one */
#define HOLDER		1
#define PLACES		2

#include "memory.pml"

active proctype submitter()
{
	atomic {
		thread_begin();
		/* kws_job_aim() and kws_job_set_holder() */
		store(QUEUE, true, RELAXED);
		store(HOLDER, true, order(HOLDER_RELEASE, RELEASE));
		thread_end()
	}
}

active proctype rearmer()
{
	atomic {
		thread_begin();
		/* try_take() */
		await(HOLDER, true, order(HOLDER_ACQUIRE, ACQUIRE));
		load(QUEUE, RELAXED);
		assert(got);
		thread_end()
	}
}

MEMORY(skip, skip)
