/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The leapfrog steal of sched/join.c, along a chain of THREADS workers. Worker 0
 * forks task 1 and joins it. Each other worker N steals task N from worker N - 1,
 * forks and joins task N + 1, completes, and then forks something unrelated.
 * Only worker 0 leapfrogs. With OLD_LEAD, worker 1 still shows worker 2 as its
 * lead from an earlier wait, and all that worker 2 forks is unrelated. With
 * STOLEN, the run starts once the whole chain of steals has been made.
 *
 * Checked: the joiner takes only descendants, and every join sees its result.
 */
#define SLOTS		2
#define FORKS(worker)	((worker) * (DEQUE_PLACES + 3))
#define LEAD(worker)	(FORKS(worker) + DEQUE_PLACES)
#define STATE(forker)	(LEAD(forker) + 1)	/* of the task that it forks */
#define RESULT(forker)	(LEAD(forker) + 2)
#define PLACES		FORKS(THREADS)

#include "memory.pml"
#include "chase_lev.pml"

#define UNRELATED	99
#define QUEUED		0
#define DONE		9	/* any other state is the thief's number */

#define shown(lead)		((lead) & 7)
#define next_lead(lead, slot)	(((lead) | 7) + 1 | (slot))

/* clear_lead(), after its load, which returned "got" */
inline clear_lead(worker)
{
	do
	:: lead = got;
		cmpxchg(LEAD(worker), lead, next_lead(lead, 0), order(CLEAR_LEAD_CAS, FULL));
		if
		:: got == lead -> break
		:: else
		fi
	od;
	lead = 0
}

inline clear_own_lead()
{
	load(LEAD(_pid), RELAXED);
	if
	:: shown(got) -> clear_lead(_pid)
	:: else
	fi
}

/* kws_fork() and offer(). deque.pml, offer.pml and joiner.pml have the rest of those. */
#define fork(task) deque_publish(FORKS(_pid), task)

/* kws_join(), up to the wait. Leaves "won" if the task was not stolen. */
#define pop() deque_pop(FORKS(_pid), won)

/* is_over() */
#define load_state() load(STATE(_pid), order(OVER_ACQUIRE, ACQUIRE))

/* show_lead(). The thief of our task is always the next worker. */
inline show_lead()
{
	load(LEAD(_pid), order(SHOW_LEAD_ACQUIRE, ACQUIRE));
	lead = got;
	load_state();
	if
	:: !shown(lead) && got != DONE ->
		cmpxchg(LEAD(_pid), lead, next_lead(lead, _pid + 2), order(SHOW_LEAD_CAS, FULL))
	:: else
	fi;
	lead = 0
}

/* The end of kws_join() */
inline read_result()
{
	load(RESULT(_pid), RELAXED);
	assert(got)
}

/* leapfrog() */
inline leapfrog()
{
	victim = 1;
	do
	:: deque_peek(FORKS(victim), won);
		if
		:: won -> break
		:: else -> goto give_up	/* to go on would be the other choice, plus a barrier */
		fi
	:: /* kws_has_forks() finds none */
		load(LEAD(victim), order(LEAPFROG_ACQUIRE, ACQUIRE));
		if
		:: shown(got) -> leads[victim] = got; victim = shown(got) - 1
		:: else -> goto give_up
		fi
	od;
	hop = victim;
	do
	:: smp_rmb(LEAPFROG_RMB);
		hop--;
		if
		:: !hop || !has(LEAPFROG_RECHECK_LEADS) -> break
		:: else
		fi;
		load(LEAD(hop), RELAXED);
		if
		:: got != leads[hop] -> goto give_up
		:: else
		fi
	od;
	if
	:: has(LEAPFROG_RECHECK_DONE) ->
		load_state();
		if
		:: got == DONE -> goto give_up
		:: else
		fi
	:: else
	fi;
	/* kws_steal_fork() */
	deque_take(FORKS(victim), won);
	assert(!won || (item && item != UNRELATED));
give_up:
	for (hop : 0 .. THREADS - 1) {
		leads[hop] = 0
	}
	victim = 0; top = 0; item = 0; won = false
}

active proctype joiner()
{
	byte bottom, top, item, victim, hop, leads[THREADS];
	short older;
	bool won;

	atomic {
		thread_begin();
#ifndef STOLEN
		fork(1);
		pop();
#endif
		if
		:: won
		:: else ->
			/* await_thief() */
			await_not(STATE(0), QUEUED, order(AWAIT_THIEF_ACQUIRE, ACQUIRE));
			if
			:: got == DONE -> read_result()
			:: got != DONE -> leapfrog()
			:: got != DONE ->
				/* help_until() */
				await(STATE(0), DONE, order(OVER_ACQUIRE, ACQUIRE));
				read_result()
			fi
		fi;
		thread_end()
	}
}

active [THREADS - 1] proctype thief()
{
	byte bottom, top, item, lead;
	short older;
	bool won;

	atomic {
		thread_begin();
#ifdef OLD_LEAD
		if
		:: _pid == 2 -> fork(UNRELATED); pop(); goto unlink
		:: else
		fi;
#endif
#ifndef STOLEN
		/* steal_task(), once there is a task */
		await(BOTTOM(FORKS(_pid - 1)), 1, ACQUIRE);
		deque_peek(FORKS(_pid - 1), won);
		if :: won && item == _pid :: else -> goto leave fi;
		deque_take(FORKS(_pid - 1), won);
		if :: won :: else -> goto leave fi;
		item = 0;

		/* kws_fork_stolen() */
		if
		:: has(STOLEN_CLEARS_LEAD) -> clear_own_lead()
		:: else
		fi;
		store(STATE(_pid - 1), _pid, order(STOLEN_RELEASE, RELEASE));
#else
		if
		:: _pid < THREADS - 1 -> goto join
		:: else
		fi;
#endif

		/* The task's body */
		fork(_pid + 1);
		pop();
join:
		if
		:: won
		:: else ->
			/* await_thief() */
			await_not(STATE(_pid), QUEUED, order(AWAIT_THIEF_ACQUIRE, ACQUIRE));
			if
			:: got != DONE ->
				show_lead();
				await(STATE(_pid), DONE, order(OVER_ACQUIRE, ACQUIRE));
				clear_own_lead()
			:: else
			fi;
			read_result()
		fi;

		/* kws_fork_complete() */
		store(RESULT(_pid - 1), 1, RELAXED);
		store(STATE(_pid - 1), DONE, order(DONE_RELEASE, RELEASE));
unlink:
		won = false;
		load(LEAD(_pid - 1), RELAXED);
		clear_lead(_pid - 1);

		fork(UNRELATED);
leave:
		top = 0; item = 0; won = false;
		thread_end()
	}
}

inline start()
{
#ifdef OLD_LEAD
	preset(LEAD(1), 3);
#endif
#ifdef STOLEN
	for (moves : 1 .. THREADS - 1) {
		preset(STATE(moves - 1), moves)
	}
#endif
	moves = 0
}

MEMORY(start(), skip)
