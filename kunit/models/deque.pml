/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A worker's deque of SLOTS slots, whose indices wrap during the run. The owner
 * forks TASKS tasks and joins them, in every legal order; with SPAWNS, it spawns
 * and pops instead. The first of THIEVES thieves tries STEALS times, and any other
 * once. offer.pml has the list in which forks wait first.
 *
 * Checked: every task runs exactly once, and whoever runs it sees its fields.
 */
#define THREADS	(1 + THIEVES)
#define FIELDS	DEQUE_PLACES	/* the newest task whose fields have been written */
#define PLACES	(FIELDS + 1)
#define FIRST	254

#include "memory.pml"
#include "chase_lev.pml"

#define BIT(task) (1 << (task))

byte made;	/* tasks count from 1 */
byte ran;	/* a set */

inline run_task(task)
{
	check(task && !(ran & BIT(task)));
	ran = ran | BIT(task)
}

/* steal_task(), or take_oldest() */
inline steal()
{
	deque_peek(0, won);
	if
	:: won -> deque_take(0, won)
	:: else
	fi;
	if
	:: won ->
		load(FIELDS, RELAXED);
		fields = got;
		check(fields >= item);
		run_task(item);
		fields = 0; item = 0; won = false
	:: else
	fi
}

/* The next push's store to its slot must not pass the load that shows the slot free. */
#define next_push_may_start() \
	if :: made < TASKS -> may_store_early(SLOT(0, bottom), made + 1) :: else fi

#ifdef SPAWNS
/* spill(). The overflow list is locked: a task there counts as run. */
inline make_room()
{
	do
	:: next_push_may_start();
		load(TOP(0), RELAXED);
		if
		:: ahead(bottom, got) > SLOTS / 2 -> steal()
		:: else -> break
		fi
	od;
	smp_mb(SPILL_MB)
}
#endif

active proctype owner()
{
	byte bottom = FIRST, top, item, fields, depth, stack[TASKS], unqueued;
	short older;
	bool won;

	atomic {
		thread_begin();
		do
		:: made < TASKS ->
			made++;
			stack[depth] = made;
			depth++;
			store(FIELDS, made, RELAXED);
#ifdef SPAWNS
			/* __kws_spawn() */
			deque_publish(0, made);
			next_push_may_start();
			deque_count_older(0);
			if
			:: older >= SLOTS - 1 -> older = 0; make_room()
			:: else -> older = 0
			fi
#else
			/* offer() and kws_deque_has_room() */
			may_store_early(SLOT(0, bottom), made);
			load(TOP(0), order(ROOM_ACQUIRE, ACQUIRE));
			if
			:: ahead(bottom, got) < SLOTS -> deque_publish(0, made)
			:: else -> unqueued = unqueued | BIT(made)
			fi
#endif
		:: depth ->
			/* __kws_join_offered(), or pop_spawn() */
			depth--;
			if
			:: unqueued & BIT(stack[depth]) ->
				unqueued = unqueued & ~BIT(stack[depth]);
				won = true
			:: else -> deque_pop(0, won)
			fi;
			if
			:: won -> run_task(stack[depth]); won = false
			:: else
			fi;
			stack[depth] = 0
		:: else -> break
		od;
		bottom = 0;
		thread_end()
	}
}

active [THIEVES] proctype thief()
{
	byte top, item, fields, tries;
	bool won;

	atomic {
		thread_begin();
		for (tries : 1 .. (_pid == 1 -> STEALS : 1)) {
			steal()
		}
		thread_end()
	}
}

MEMORY(preset(TOP(0), FIRST); preset(BOTTOM(0), FIRST), \
       assert(ran == BIT(TASKS + 1) - 2))
