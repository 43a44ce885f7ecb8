/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The sleeping joiner of sched/join.c. Its thief forks, or shows a lead to a
 * worker who has a fork, or neither; and then it completes, or runs for ever.
 * With SPAWNS, the wait is that of kws_run()'s caller, for its job's last spawn.
 *
 * Checked: the joiner never sleeps for good on a wait that is over, nor beside
 * a fork that it may take.
 */
#define THREADS		2
#define STATE		0	/* child->state, or job->live */
#define RESULT		1
#define BOTTOM		2	/* the thief's, like the next three */
#define LEAD		3
#define LOCK		4
#define WATCHERS	5
#define POKED		6	/* the joiner's, like the rest */
#define OWN_LEAD	7
#define WAIT		8
#define PLACES		10

#include "memory.pml"
#include "rcuwait.pml"

#define OVER 0

bool reason, awake;

/* is_over() */
inline is_over()
{
#ifdef SPAWNS
	load(STATE, order(OVER_LIVE_ACQUIRE, ACQUIRE));
#else
	load(STATE, order(OVER_ACQUIRE, ACQUIRE));
#endif
	over = got == OVER
}

/* find_help(): nobody else wants these forks, so one that is seen is taken */
inline find_help()
{
	load(BOTTOM, RELAXED);
	if
	:: !got -> load(LEAD, order(LEAPFROG_ACQUIRE, ACQUIRE))
	:: else
	fi;
	found = got
}

/* sleep(). What it tells its station is in station.pml. */
inline sleep()
{
	store(POKED, false, RELAXED);
#ifndef SPAWNS
	lock(LOCK);
	store(WATCHERS, 1, RELAXED);
	unlock(LOCK);
	smp_mb(SLEEP_MB);
	find_help();
#endif
	if
	:: !found ->
		/* rcuwait_wait_event() */
		prepare_to_rcuwait(WAIT);
		do
		:: set_current_state(WAIT);
			/* has_news() */
			is_over();
			load(POKED, RELAXED);
			if
			:: over || got -> break
			:: else -> schedule(WAIT)
			fi
		od;
		finish_rcuwait(WAIT)
	:: else
	fi;
#ifndef SPAWNS
	lock(LOCK);
	store(WATCHERS, 0, RELAXED);
	unlock(LOCK)
#endif
}

active proctype joiner()
{
	bool over, found;

	atomic {
		thread_begin();
		/* next_help() */
		do
		:: is_over();
			if
			:: over -> load(RESULT, RELAXED); assert(got); break
			:: else
			fi;
			sleep();
			if
			:: found -> break
			:: else
			fi
		od;
		awake = true;
		thread_end()
	}
}

inline poke_any_watchers()
{
	load(WATCHERS, RELAXED);
	if
	:: got ->
		/* kws_poke_watchers() */
		lock(LOCK);
		load(WATCHERS, RELAXED);
		if
		:: got -> store(POKED, true, RELAXED); rcuwait_wake_up(WAIT)
		:: else
		fi;
		unlock(LOCK)
	:: else
	fi
}

active proctype thief()
{
	atomic {
		thread_begin();
#ifdef SPAWNS
		/* settle() */
		store(RESULT, 1, RELAXED);
		fetch_add(STATE, -1, FULL);
		rcuwait_wake_up(WAIT);
		reason = true;
#else
		if
		:: /* kws_fork() and advertise(), on an empty deque */
			store(BOTTOM, 1, RELEASE);
			smp_mb(FORKED_EMPTY_MB);
			poke_any_watchers();
			reason = true
		:: /* show_lead() */
			cmpxchg(LEAD, 0, 1, order(SHOW_LEAD_CAS, FULL));
			poke_any_watchers();
			reason = true
		:: skip
		fi;
		if
		:: /* kws_fork_complete() */
			store(RESULT, 1, RELAXED);
			store(STATE, OVER, order(DONE_RELEASE, RELEASE));
			fetch_add(OWN_LEAD, 1, order(CLEAR_LEAD_CAS, FULL));
			rcuwait_wake_up(WAIT);
			reason = true
		:: skip
		fi;
#endif
		thread_end()
	}
}

MEMORY(preset(STATE, 1), assert(awake || !reason))
