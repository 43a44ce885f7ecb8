/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Waking across districts, in cpu/wake.c. A producer adds TASKS endless tasks, AT_ONCE to each
 * source, in a district that has no idle station. Each of WORKERS stations elsewhere becomes idle
 * at some time, without having searched. If it is woken in vain it parks again, RETRIES times, and
 * then turns to other work. There is no tick. idle.pml has one district in full.
 *
 * Checked: it never ends with a task waiting and a station idle.
 */
#define THREADS		(WORKERS + 1)
#define WORK		0	/* how many tasks the district has */
#define SEARCHERS	1	/* that stand for it */
#define NEEDY		2
#define IDLE(worker)	(3 + (worker))
#define PLACES		IDLE(WORKERS)

#include "memory.pml"

#define WOKEN		2	/* a value of IDLE(), once the waker has counted the searcher */
#define CLAIMED		3

byte waiting, nr_idle;

/* kws_wake_from(). Leaves "yes" if it woke a station and stopped there. */
inline wake_from(all)
{
	yes = false;
	do
	:: !yes && index < WORKERS ->
		load(IDLE(index), RELAXED);
		if
		:: got == true ->
			/* kws_start_server(), whose lock makes this one step */
			cmpxchg(IDLE(index), true, CLAIMED, ACQUIRE);
			if
			:: got == true ->
				nr_idle--;
				fetch_add(SEARCHERS, 1, RELAXED);
				store(IDLE(index), WOKEN, RELEASE);
				yes = !all
			:: else
			fi
		:: else
		fi;
		index++
	:: else -> break
	od;
	index = 0
}

inline plead()
{
	load(NEEDY, RELAXED);
	if
	:: !got ->
		xchg(NEEDY, true, RELAXED);
		smp_mb(PLEAD_MB);
		if
		:: has(PLEAD_LOOKS_AGAIN) -> wake_from(has(PLEAD_WAKES_ALL))
		:: else
		fi
	:: else
	fi;
	yes = false
}

/* may_wake_for(). Leaves "yes". */
inline may_wake_for()
{
	load(NEEDY, RELAXED);
	if
	:: !got ->
		/* kws_pool_has_idle() */
		do
		:: !yes && index < WORKERS -> load(IDLE(index), RELAXED); yes = got == true; index++
		:: else -> break
		od;
		index = 0;
		if
		:: !yes -> plead()
		:: else
		fi
	:: else
	fi
}

/* kws_notify() after its barrier; or, if it @surveys, look_after() */
inline find_searcher(surveys)
{
	load(SEARCHERS, RELAXED);
	if
	:: !got -> may_wake_for()
	:: else
	fi;
	if
	:: yes && surveys -> load(WORK, RELAXED); yes = got > 0
	:: else
	fi;
	if
	:: yes ->
		/* wake_one() */
		wake_from(false);
		if
		:: !yes -> plead()
		:: else -> yes = false
		fi
	:: else
	fi
}

active [WORKERS] proctype station()
{
	byte index, retries;
	bool yes, found, last;

	atomic {
		thread_begin();
		do
		:: /* update_idle(), begin_recheck() and answer_pleas() */
			store(IDLE(_pid), true, RELAXED);
			nr_idle++;
			smp_mb(RECHECK_MB);
			load(NEEDY, RELAXED);
			if
			:: got && has(ANSWERS_PLEAS) ->
				xchg(NEEDY, false, FULL);
				if
				:: got -> find_searcher(true)
				:: else
				fi
			:: else
			fi;
			/* The end of kws_park() */
			if
			:: last -> last = false; find_searcher(true)
			:: else
			fi;
			await(IDLE(_pid), WOKEN, ACQUIRE);

			/* kws_steal(), at its quarry */
			load(WORK, RELAXED);
			do
			:: got && !found ->
				index = got;
				cmpxchg(WORK, index, index - 1, ACQUIRE);
				found = got == index
			:: else -> break
			od;
			index = 0;
			waiting = waiting - found;
			/* kws_search_end() */
			fetch_add(SEARCHERS, -1, FULL);
			last = got == 1;
			if
			:: found || retries == RETRIES -> break
			:: else -> retries++
			fi
		od;
		/* kws_search_hand_on() */
		if
		:: last -> find_searcher(true)
		:: else
		fi;
		thread_end()
	}
}

active proctype producer()
{
	byte index, made;
	bool yes;

	atomic {
		thread_begin();
		for (made : 1 .. TASKS / AT_ONCE) {
			waiting = waiting + AT_ONCE;
			fetch_add(WORK, AT_ONCE, RELAXED);
			smp_mb(NOTIFY_MB);
			find_searcher(false)
		}
		thread_end()
	}
}

MEMORY(skip, assert(!waiting || !nr_idle))
