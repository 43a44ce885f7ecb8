/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Termination and recruiting in algo/lane.c, on THREADS workers. Items 1 to SEEDS
 * are seeds, and the first run of item 1 pushes the others, up to ITEMS. Lanes
 * give up their slice SLICES times in all. A bag is one word, the set of its
 * items, which its owner stores and thieves CAS: bag.pml shows that the real
 * ones behave so.
 *
 * Checked: the job ends, and only after every item has run; a lane has one owner;
 * a new holder finds the bag empty; the recruit is never spawned twice.
 *
 * With STALL any item may run for ever, and a push's store lands before it reads
 * "wanted", which the code does not promise. Checked: but for that race, no
 * pushed item is left waiting beside an idle worker. With ENDLESS too, every item
 * runs for ever.
 */
#define SPAWNED		0	/* the set of tasks in all the pool's deques */
#define WANTED		1
#define NEXT_SEED	2
#define LANES		3	/* list->lanes, as a set */
#define AT(slot)	(4 + (slot))	/* lanes count from 1 */
#define BAG(lane)	(AT(THREADS) + 3 * ((lane) - 1))
#define HELD(lane)	(BAG(lane) + 1)
#define FIELDS(lane)	(BAG(lane) + 2)
#define PLACES		BAG(THREADS + 1)

#include "memory.pml"

#define BIT(number)	(1 << (number))
#define RECRUIT		0	/* any other task is a lane's */
#define ALL_ITEMS	(BIT(ITEMS + 1) - 2)
#define lowest(set) \
	((set) & 1 -> 0 : ((set) & 2 -> 1 : ((set) & 4 -> 2 : ((set) & 8 -> 3 : 4))))

byte live = 1;			/* job->live */
byte nr_lanes;			/* list->nr_lanes */
byte slices = SLICES;
byte spawned, owned, ran;	/* sets of tasks, lanes and items */
byte stalled;			/* workers */

/* __kws_spawn() */
inline spawn(which)
{
	assert(!(spawned & BIT(which)));
	spawned = spawned | BIT(which);
	live++;
	fetch_add(SPAWNED, BIT(which), RELEASE)
}

/* recruit_if_wanted() and __kws_worklist_recruit() */
inline recruit_if_wanted()
{
	load(WANTED, RELAXED);
	if
	:: got ->
		xchg(WANTED, false, FULL);
		if
		:: got -> spawn(RECRUIT)
		:: else
		fi
	:: else
	fi
}

/* The client's body */
inline call()
{
	assert(item);
	other = (item == 1 && !(ran & BIT(1)) -> SEEDS + 1 : ITEMS + 1);
	ran = ran | BIT(item);
	item = 0;
	do
	:: other <= ITEMS ->
		/* kws_worklist_push() */
		load(BAG(lane), RELAXED);
		store(BAG(lane), got | BIT(other), RELEASE);
#ifdef STALL
		ask(OP_MB, FULL, 0, 0, 0);
#endif
		recruit_if_wanted();
		other++
	:: else -> break
	od;
	other = 0;
#ifdef STALL
	if
	:: stalled++; goto gone
#ifndef ENDLESS
	:: skip
#endif
	fi
#endif
}

/* run_fetched() */
inline run_fetched()
{
	recruit_if_wanted();
	call()
}

/* try_hold(). Sets "lane" if it succeeds. */
inline try_hold(which)
{
	cmpxchg(HELD(which), false, true, order(HOLD_CAS, FULL));
	if
	:: !got -> lane = which; load(BAG(lane), RELAXED); assert(!got)
	:: else
	fi
}

/* lane_enter() */
inline lane_enter()
{
	assert(!(owned & BIT(lane)));
	owned = owned | BIT(lane);
	if
	:: at != lane -> at = lane; store(AT(_pid), lane, order(ENTER_RELEASE, RELEASE))
	:: else
	fi
}

/* lane_get() and lane_find() */
inline lane_get()
{
	load(LANES, RELAXED);
	set = got;
	if
	:: at -> try_hold(at)
	:: else
	fi;
	do
	:: !lane && set -> other = lowest(set); set = set & ~BIT(other); try_hold(other)
	:: else -> break
	od;
	set = 0; other = 0;
	if
	:: !lane && nr_lanes < THREADS ->
		/* lane_create() */
		nr_lanes++;
		lane = nr_lanes;
		store(FIELDS(lane), true, RELAXED);
		fetch_add(LANES, BIT(lane), FULL)
	:: else
	fi;
	if
	:: lane -> lane_enter()
	:: else
	fi
}

/* steal_from(). Sets "item" if it succeeds. */
inline steal_from(slot)
{
	load(AT(slot), RELAXED);
	victim = got;
	if
	:: victim ->
		load(FIELDS(victim), DEPENDENT);
		assert(got);
		load(BAG(victim), ACQUIRE);
		set = got;
		if
		:: set ->
			cmpxchg(BAG(victim), set, set & ~BIT(lowest(set)), FULL);
			item = (got == set -> lowest(set) : 0);
			missed = missed || got != set
		:: else
		fi
	:: else
	fi;
	victim = 0; set = 0
}

/* fetch(), for a worker that may not spin. Sets "item" if it succeeds. */
inline fetch()
{
	missed = false;
	/* take_seeds(), one at a time */
	load(NEXT_SEED, RELAXED);
	if
	:: got < SEEDS -> fetch_add(NEXT_SEED, 1, RELAXED); item = (got < SEEDS -> got + 1 : 0)
	:: else
	fi;
	/* kws_hunt() */
	do
	:: !item && other < THREADS - 1 -> other++; steal_from((_pid + other) % THREADS)
	:: else -> break
	od;
	other = 0
}

/* lane_body(), after lane_enter(), with batches of one */
inline lane_body()
{
	do
	:: /* kws_lane_drain() */
		load(BAG(lane), RELAXED);
		if
		:: got ->
			item = lowest(got);
			store(BAG(lane), got & ~BIT(item), DEPENDENT);
			call();
			recruit_if_wanted()
		:: else ->
			fetch();
			if
			:: item -> missed = false; run_fetched()
			:: !item && missed && has(MISSED_RETRIES) -> missed = false
			:: else ->
				/* lane_put() */
				owned = owned & ~BIT(lane);
				store(HELD(lane), false, order(LANE_PUT_RELEASE, RELEASE));
				break
			fi
		fi;
		if
		:: slices -> slices--; owned = owned & ~BIT(lane); spawn(lane); break
		:: skip
		fi
	od;
	lane = 0
}

/* recruit_body(), up to lane_body() */
inline recruit_body()
{
	lane_get();
	if
	:: lane -> fetch()
	:: else
	fi;
	missed = false;
	store(WANTED, true, order(WANTED_RELEASE, RELEASE));
	smp_mb(RECRUIT_MB);
	if
	:: item -> run_fetched()
	:: else
	fi
}

active [THREADS] proctype worker()
{
	byte lane, at, item, victim, other, set;
	bool missed;

	atomic {
		thread_begin();
		if
		:: _pid == 0 -> lane_get(); goto body	/* kws_worklist_body() */
		:: else
		fi;
		do
		:: /* The pool runs a spawn. idle.pml shows that an idle worker does. */
			await_not(SPAWNED, 0, RELAXED);
			set = got;
			select (other : 0 .. THREADS);
			other = (set & BIT(other) -> other : lowest(set));
			cmpxchg(SPAWNED, set, set & ~BIT(other), FULL);
			if
			:: got == set ->
				spawned = spawned & ~BIT(other);
				lane = other; other = 0; set = 0;
				if
				:: lane == RECRUIT -> recruit_body()
				:: else -> lane_enter()
				fi;
body:
				if
				:: lane -> lane_body()
				:: else
				fi;
				live--;
				assert(live || ran == ALL_ITEMS)
			:: else -> other = 0; set = 0
			fi
		od;
gone:
		lane = 0; at = 0;
		thread_end()
	}
}

inline start()
{
	preset(WANTED, true);
	for (moves : 1 .. THREADS) {
		preset(HELD(moves), true)
	}
	moves = 0
}

#ifdef STALL
MEMORY(start(), assert(ran == ALL_ITEMS || stalled == THREADS))
#else
MEMORY(start(), assert(!live && !owned))
#endif
