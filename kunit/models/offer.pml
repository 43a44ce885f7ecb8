/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A worker's list of forks and its alert: <kws/task.h> and sched/offer.c. The worker forks up to
 * TASKS tasks and joins them, in every legal order, and may stop anywhere for good. It keeps one on
 * offer. A thief tries STEALS times, and seizes the list whenever the deque looks empty; or, with
 * FAIL, it fails the run. With LOOK nothing is joined or stolen: the worker starts with a task in
 * its list, and a third thread surveys it. deque.pml has the deque, whose steps are whole here.
 *
 * Checked: no task runs twice, and none is touched after its join; a thief sees the links as they
 * were made; in the end the alert is raised if the deque is empty or the run has failed; and a
 * survey misses no task.
 */
#ifdef LOOK
#define THREADS		3
#define KEPT		1
#else
#define THREADS		2
#define KEPT		0
#endif
#define NEWEST		0
#define ALERT		1
#define LOCK		2
#define SEIZED		3
#define SIZE		4	/* of the deque */
#ifdef FAIL
#define ERROR		5
#define UNCHECKED	6
#define LINK(task)	(6 + (task))
#else
#define LINK(task)	(4 + (task))
#endif
#define PLACES		(LINK(TASKS) + 1)

#include "memory.pml"

#define BIT(task)	(1 << (task))
#define QUEUED		99
#define UNWRITTEN	98

/* Tasks count from 1. These are sets, but for the first, and are kept only for the checks. */
byte links[TASKS + 1];
byte live = 2 * KEPT, offered, in_deque, ran;
bool failed;
bool demanded;	/* only used under the lock */

inline run_task(task)
{
	assert(live & BIT(task) && !(ran & BIT(task)));
	ran = ran | BIT(task)
}

/* offer(), from "item" down to "stop". Its two passes are one here. */
inline offer()
{
	do
	:: item != stop ->
		assert(item && item <= TASKS && live & BIT(item) && !(offered & BIT(item)));
		offered = offered | BIT(item);
		batch = batch | BIT(item);
		load(LINK(item), RELAXED);
		assert(got == links[item]);
		store(LINK(item), QUEUED, RELAXED);
		item = links[item]
	:: else -> break
	od;
	for (item : 1 .. TASKS) {
		if
		:: batch & BIT(item) -> fetch_add(SIZE, 1, RELEASE); in_deque = in_deque | BIT(item)
		:: else
		fi
	}
	item = 0; stop = 0; batch = 0
}

/* Take one from the deque's count. Leaves "won". */
inline take()
{
	load(SIZE, RELAXED);
	do
	:: got && !won -> item = got; cmpxchg(SIZE, item, item - 1, FULL); won = got == item
	:: else -> break
	od;
	item = 0
}

/* The test of kws_offers_few() after a steal or a pop, and kws_alert() */
inline alert_if_few()
{
	load(SIZE, RELAXED);
	if
	:: !got -> alert()
	:: else
	fi
}

inline alert()
{
	load(ALERT, RELAXED);
	if
	:: !got -> store(ALERT, true, RELAXED)
	:: else
	fi
}

/* needs_alert(). Leaves "won". */
inline needs_alert()
{
	load(SIZE, RELAXED);
	won = !got;
#ifdef FAIL
	load(ERROR, RELAXED);
	won = won || got
#endif
}

/* kws_answer_alert(). Leaves "lost" if a thief has seized the task "joined". */
inline answer_alert(joined)
{
	lock(LOCK);
	load(SEIZED, RELAXED);
	stop = got;
	lost = joined && stop == joined && has(JOIN_ASKS_SEIZED);
	if
	:: !lost -> item = newest; offer()
	:: else -> stop = 0
	fi;
	/* empty_list() */
	newest = 0;
	store(NEWEST, 0, order(EMPTY_RELEASE, RELEASE));
	store(SEIZED, 0, RELAXED);
	/* calm_down() */
	needs_alert();
	if
	:: !won && !(demanded && has(DEMAND_BARS_CALM)) ->
#ifdef FAIL
		store(UNCHECKED, true, RELAXED);
#endif
		store(ALERT, false, RELAXED);
		smp_mb(CALM_MB);
		needs_alert();
		if
		:: won -> alert()
		:: else
		fi
	:: else
	fi;
	won = false;
	unlock(LOCK)
}

active proctype owner()
{
	byte newest = KEPT, made = KEPT, depth, stack[TASKS], item, stop, batch;
	bool won, lost;

	atomic {
		thread_begin();
		do
		:: made < TASKS ->
			/* kws_fork() */
			made++;
			stack[depth] = made;
			depth++;
			live = live | BIT(made);
			links[made] = newest;
			store(LINK(made), newest, RELAXED);
			newest = made;
			store(NEWEST, made, order(LINK_RELEASE, RELEASE));
			load(ALERT, RELAXED);
			if
			:: got -> answer_alert(0)
			:: else
			fi
		:: depth && !KEPT ->
			/* kws_join() */
			depth--;
			lost = newest != stack[depth];
			if
			:: !lost ->
				load(LINK(newest), RELAXED);
				newest = got;
				store(NEWEST, newest, RELAXED);
				load(ALERT, RELAXED);
				if
				:: got -> answer_alert(stack[depth])
				:: else
				fi
			:: else
			fi;
			if
			:: lost ->
				/* __kws_join_offered() */
				assert(!newest && offered & BIT(stack[depth]));
				take();
				if
				:: won -> in_deque = in_deque & ~BIT(stack[depth]); run_task(stack[depth])
				:: else -> assert(ran & BIT(stack[depth]))
				fi;
				alert_if_few()
			:: else -> assert(!(offered & BIT(stack[depth]))); run_task(stack[depth])
			fi;
			live = live & ~BIT(stack[depth]);
			stack[depth] = 0; won = false; lost = false
		:: break
		od;
		/* The switch to another task */
		ask(OP_MB, FULL, 0, 0, 0);
		thread_end()
	}
}

/* kws_keeps_forks(). Leaves "won". */
inline keeps_forks()
{
	load(NEWEST, order(KEEPS_ACQUIRE, ACQUIRE));
	won = got != 0;
	if
	:: won -> load(SEIZED, order(UNSEIZED_ACQUIRE, ACQUIRE)); won = !got
	:: else
	fi
}

/* insist() and seize(). The looks at the deque can only send a thief away. */
inline demand()
{
	lock(LOCK);
	demanded = true;
	alert();
	unlock(LOCK);
	interrupt(SEIZE_INTERRUPT);
	lock(LOCK);
	keeps_forks();
	if
	:: won ->
		won = false;
		load(NEWEST, order(LINK_ACQUIRE, ACQUIRE));
		item = got; newest = got;
		offer();
		store(SEIZED, newest, order(SEIZED_RELEASE, RELEASE));
		newest = 0
	:: else
	fi;
	demanded = false;
	unlock(LOCK)
}

active proctype thief()
{
	byte tries, newest, item, stop, batch;
	bool won;

	atomic {
		thread_begin();
#if defined(FAIL)
		/* kws_run_fail() */
		cmpxchg(ERROR, 0, 1, FULL);
		failed = true;
		load(UNCHECKED, RELAXED);
		if
		:: got && has(FAILURE_ALERTS) -> alert()
		:: else
		fi;
#elif defined(LOOK)
		if :: demand() :: skip fi;
#else
		for (tries : 1 .. STEALS) {
			load(SIZE, RELAXED);
			if
			:: !got -> demand()
			:: else
			fi;
			/* kws_steal_fork() */
			take();
			if
			:: won ->
				won = false;
				do
				:: in_deque & BIT(item) -> break
				:: else -> item++
				od;
				in_deque = in_deque & ~BIT(item);
				run_task(item);
				item = 0;
				if
				:: has(STEAL_ALERTS) -> alert_if_few()
				:: else
				fi
			:: else
			fi
		}
#endif
#ifndef LOOK
		await_rest();
		load(ALERT, RELAXED);
		assert(got || (in_deque && !failed));
#endif
		thread_end()
	}
}

#ifdef LOOK
/* kws_task_takers() */
active proctype looker()
{
	bool won;

	atomic {
		thread_begin();
		keeps_forks();
		if
		:: !won -> load(SIZE, RELAXED); assert(got)
		:: else
		fi;
		thread_end()
	}
}
#endif

inline start()
{
	for (moves : 1 + KEPT .. TASKS) {
		preset(LINK(moves), UNWRITTEN)
	}
	moves = 0;
	preset(NEWEST, KEPT);
	preset(ALERT, true)
}

MEMORY(start(), skip)
