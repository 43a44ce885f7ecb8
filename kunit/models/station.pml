/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Who serves one CPU: cpu/station.c, wake.c, tick.c and sleep_hook.c, sched/park.c and
 * pool/spare.c. The station has its primary, room for SPARES spares, and a guest, which
 * comes VISITS times. JOBS jobs arrive. A section under the station's lock is one step,
 * but for the tick's, which reads what workers write without the lock. So are the looks
 * that decide on a wake-up, which idle.pml has load by load.
 *
 * Bodies sleep SLEEPS times in all, and STALLS of them never end, awake or asleep.
 * A guest that wakes may be on another CPU. With RIVALS all work is one queue's, so a
 * hog holds off the next job for a tick. With POLL there is no sleep hook. FAILURES
 * attempts to make a spare may fail. With JOINS, the sleeps are those of joins.
 *
 * With TICK, the tick fires at any moment and any number of times, until it chooses to
 * fire only when all else has stopped; and parked spares retire. Without it, bodies
 * stall only asleep, which shows that sleeps and guests need no tick.
 *
 * Checked: there is at most one server, which is awake and neither a hog nor the guest;
 * the station's counts match its workers' states; and every job starts, unless all threads
 * are stalled. In the end other threads have parked or retired; the tick is armed if a
 * primary or a spare is awake, and has stopped unless a job waits or it has a stalled body to
 * watch; and every sleeper has been found. Any body may be one that stalls, so the tick does
 * not stay stopped beside any of theirs.
 */
#include "steps.pml"

#ifndef VISITS
#define VISITS		0
#endif
#ifndef SLEEPS
#define SLEEPS		0
#endif
#ifndef STALLS
#define STALLS		0
#endif
#ifndef FAILURES
#define FAILURES	0
#endif
#ifdef POLL
#define SLEEP_HOOK	false
#else
#define SLEEP_HOOK	true
#endif

/* Workers are numbered as their threads are: the primary, the spares, the guest. */
#define PRIMARY		0
#define GUEST		(SPARES + 1)
#define WORKERS		(SPARES + 2)
#define NOBODY		WORKERS
#define ME		BIT(_pid)
#define ALL_SPARES	(BIT(GUEST) - 2)

#define ABSENT		0
#define PARKED		1
#define AWAKE		2
#define ASLEEP		3

/* So many ticks in a row, with nothing else to happen, must get a job started. */
#define PATIENCE	(5 + FAILURES)

#define lowest(set)	((set) & 1 -> 0 : ((set) & 2 -> 1 : ((set) & 4 -> 2 : 3)))
#define count(set) \
	(((set) & 1) + ((set) >> 1 & 1) + ((set) >> 2 & 1) + ((set) >> 3 & 1) + ((set) >> 4 & 1))

/* The station. Its lists, and its workers' flags, are sets of workers. */
byte server = NOBODY, nr_awake, nr_hogs;
byte parked = BIT(PRIMARY), awake, asleep;
byte hogs, busy, searching;
byte same_work;		/* pace.seen, and pace.starts is still worker->starts */
byte young;		/* hogs that kws_station_admits() still gives way to */
bool idle = true, spare_ordered, locked;
bool vacated;		/* the sleep hook's irq_work is queued */

/* The pool */
byte nr_jobs, nr_spares;
byte made, retired;	/* sets of spares */
bool tick_armed;

/* Sets of threads: not runnable, in a body that never ends, and appointed but not deposed */
byte sleeping, stalled, serving;
byte sleeps = SLEEPS, stalls = STALLS, failures = FAILURES;
byte late;		/* ticks since a job last started, once all else had stopped */

#define lock()		step(); !locked
#define lock_for_hook()	step(); !locked || !SLEEP_HOOK
#define is_hogged()	(nr_hogs && nr_hogs == nr_awake)
#define state_of(who) \
	(parked & BIT(who) -> PARKED : (awake & BIT(who) -> AWAKE : \
	 (asleep & BIT(who) -> ASLEEP : ABSENT)))
#define should_be_idle() (!nr_awake && (!spare_ordered || parked))

/* kws_station_admits(). The real wait is some ticks longer, but ends as surely. */
#define admits()	(!young)
#define rota_offers()	(nr_jobs && admits())

inline check_books()
{
	assert(serving == (server == NOBODY -> 0 : BIT(server)));
	assert(!(serving & (~awake | hogs | BIT(GUEST))));
	assert(nr_awake == count(awake) && nr_hogs == count(hogs) && !(hogs & ~awake));
	assert(idle == should_be_idle())
}

inline clear_hog(who)
{
	nr_hogs = nr_hogs - (hogs >> who & 1);
	hogs = hogs & ~BIT(who);
	young = young & hogs
}

inline depose(who)
{
	serving = serving & ~BIT(who);
	server = (server == who -> NOBODY : server)
}

/* kws_set_state_locked(). Leaves its result in "yes". */
inline set_state_locked(who, state)
{
	yes = state_of(who) != state;
	if
	:: yes ->
		if
		:: awake & BIT(who) ->
			/* end_waking() */
			if
			:: has(LEAVING_DEPOSES) -> depose(who)
			:: else
			fi;
			if
			:: has(LEAVING_CLEARS_HOG) -> clear_hog(who)
			:: else
			fi;
			same_work = same_work & ~BIT(who);
			nr_awake--
		:: else
		fi;
		parked = parked & ~BIT(who) | (state == PARKED) << who;
		awake = awake & ~BIT(who) | (state == AWAKE) << who;
		asleep = asleep & ~BIT(who) | (state == ASLEEP) << who;
		nr_awake = nr_awake + (state == AWAKE);
		idle = should_be_idle();
		yes = idle || is_hogged()
	:: else
	fi
}

/* kws_set_state(), on the caller's own worker */
inline set_state(state)
{
	lock();
	set_state_locked(_pid, state)
}

/* kws_appoint_locked() */
inline appoint_locked(who)
{
	if
	:: server == NOBODY || !has(APPOINT_ONLY_IF_FREE) ->
		server = who;
		serving = serving | BIT(who)
	:: else
	fi;
	clear_hog(who);
	set_state_locked(who, AWAKE);
	yes = false
}

/* kws_start_server(), with ORDER_SPARE. The effort below that is its first half. */
inline start_server(only_idle)
{
	lock();
	if
	:: (only_idle -> idle : server == NOBODY) ->
		if
		:: parked ->
			other = lowest(parked);
			searching = searching | idle << other;
			appoint_locked(other);
			other = 0
		:: !parked && nr_spares < SPARES ->
			spare_ordered = true;
			idle = should_be_idle()
		:: else
		fi
	:: else
	fi
}

#define relieve() start_server(false)

#define wake_one() start_server(true)

inline find_searcher()
{
	if
	:: idle && !searching -> wake_one()
	:: else
	fi
}

#ifdef TICK
#define tick_arm() tick_armed = true
#else
#define tick_arm() skip
#endif

/* What kws_survey() says of may_be_pushing() */
#define some_are_active() (busy & (SLEEP_HOOK -> ~asleep : 255))

/* kws_recheck() */
inline recheck()
{
	yes = false;
	step();
	if
	:: is_hogged() && rota_offers() -> relieve(); step()
	:: else
	fi;
	if
	:: idle && (nr_jobs || some_are_active() || count(searching) > 1) -> tick_arm()
	:: else
	fi;
	if
	:: nr_jobs -> find_searcher()
	:: else
	fi
}

/* The change of state in sched_out() and sched_in() */
inline hook(state)
{
#ifndef POLL
	set_state_locked(_pid, state);
	vacated = vacated || (yes && has(HOOK_RECHECKS));
	yes = false
#else
	skip
#endif
}

/* The end of kws_resume(). look.pml has its barrier. */
inline resume_arms()
{
#ifdef TICK
	step();
	tick_armed = tick_armed || has(RESUME_ARMS)
#else
	skip
#endif
}

/* sleep() in sched/join.c, which needs no hook */
inline join_sleep()
{
	busy = busy & ~ME;
	set_state(ASLEEP);
	sleeping = sleeping | ME;
	if
	:: yes -> recheck()
	:: else
	fi;
	if
	:: stalls -> stalls--; stalled = stalled | ME; step(); false
	:: step()
	fi;
	sleeping = sleeping & ~ME;
	busy = busy | ME;
	/* kws_resume() */
	if
	:: set_state(AWAKE)
	:: _pid == GUEST -> set_state(ABSENT)
	fi;
	resume_arms();
	if
	:: yes -> recheck()
	:: else
	fi
}

#ifdef TICK
#define MAY_HOG true
#else
#define MAY_HOG false
#endif

inline body()
{
	do
	:: break
	:: stalls && MAY_HOG -> stalls--; stalled = stalled | ME; step(); false
	:: sleeps ->
		sleeps--;
#ifdef JOINS
		join_sleep()
#else
		lock_for_hook();
		sleeping = sleeping | ME;
		hook(ASLEEP);
		if
		:: stalls -> stalls--; stalled = stalled | ME; step(); false
		:: lock_for_hook()
		fi;
		sleeping = sleeping & ~ME;
		if
		:: hook(AWAKE)
		:: _pid == GUEST -> hook(ABSENT)
		fi;
#ifndef POLL
		resume_arms()
#endif
#endif
	od
}

/* kws_take_job(). Leaves "found". */
inline take_job()
{
	step();
	found = rota_offers();
	nr_jobs = nr_jobs - found;
	late = (found -> 0 : late)
}

/* kws_execute() */
inline execute()
{
	busy = busy | ME;
	do
	:: found ->
		found = false;
		same_work = same_work & ~ME;
		body();
		/* may_go_on() */
		step();
		if
		:: server == _pid -> take_job()
		:: skip
		fi
	:: else -> break
	od;
	busy = busy & ~ME
}

/* serve(), for the primary and the spares */
active [SPARES + 1] proctype worker()
{
	byte other;
	bool yes, found;

	atomic {
		thread_begin();
		if
		:: _pid == PRIMARY -> goto sleep_parked
		:: else
		fi;
vacant:
		step();
		made & ~retired & ME;
next:
		if
		:: server != _pid ->
			/* kws_try_to_serve() */
			lock();
			appoint_locked(_pid)
		:: else
		fi;
		if
		:: server == _pid -> take_job()
		:: else -> goto park
		fi;
		if
		:: found -> goto work
		:: else
		fi;
		/* wait_for_work(). Any spin is as one look, or none. */
		step();
		searching = searching | (server == _pid -> ME : 0);
		if
		:: step(); goto look
		:: skip
		fi;
park:
		/* kws_park() */
		step();
		searching = searching & ~ME;
		set_state(PARKED);
		recheck();
sleep_parked:
		step();
		if
		:: !(parked & ME)
#ifdef TICK
		:: parked & ME && _pid != PRIMARY ->
			/* It has waited in vain. */
			lock();
			if
			:: parked & ME || !has(RETIRE_RECHECKS) ->
				set_state_locked(_pid, ABSENT);
				yes = false;
				assert(!(searching & ME));
				retired = retired | ME;
				goto vacant
			:: else
			fi
#endif
		fi;
		if
		:: has(PARK_ARMS) -> tick_arm()
		:: else
		fi;
#ifdef TICK
		step();
#endif
look:
		if
		:: server == _pid -> take_job()
		:: else
		fi;
		if
		:: !found -> goto park
		:: else
		fi;
work:
		/* end_search() */
		step();
		if
		:: searching & ME ->
			searching = searching & ~ME;
			if
			:: !searching -> recheck()
			:: else
			fi
		:: else
		fi;
		execute();
		step();
		goto next
	}
}

/* kws_run() */
active proctype guest()
{
	byte other, visits = VISITS;
	bool yes;

	atomic {
		thread_begin();
		do
		:: visits ->
			visits--;
			/* guest_enter() */
			set_state(AWAKE);
			yes = false;
			busy = busy | ME;
			body();
			/* guest_leave() */
			lock();
			busy = busy & ~ME;
			set_state_locked(_pid, ABSENT);
			if
			:: yes && has(GUEST_RECHECKS) -> recheck()
			:: else -> yes = false
			fi
		:: else -> break
		od;
		step();
		false
	}
}

/* kws_job_post() and kws_notify_jobs() */
active proctype submitter()
{
	byte other, left = JOBS;
	bool yes;

	atomic {
		thread_begin();
		do
		:: left ->
			left--;
			step();
			nr_jobs++;
			if
			:: nr_jobs == 1 ->
				step();
				tick_arm();
				find_searcher();
				if
				:: is_hogged() && !searching && admits() -> relieve()
				:: else
				fi
			:: else
			fi
		:: else -> break
		od;
		step();
		false
	}
}

/* kws_sleep_hook_fired() */
active proctype interrupt()
{
	byte other;
	bool yes;

	atomic {
		thread_begin();
		do
		:: step(); vacated; vacated = false; recheck()
		od
	}
}

/* kws_spare_work() and kws_reap_work(), which the pool's mutex keeps apart */
active proctype keeper()
{
	byte other;
	bool yes;

	atomic {
		thread_begin();
		do
		:: step();
			if
			:: spare_ordered ->
				/* fill_order() */
				if
				:: nr_spares < SPARES -> other = lowest(ALL_SPARES & ~made)
				:: nr_spares == SPARES
				:: failures -> failures--
				fi;
				lock();
				if
				:: other ->
					searching = searching | BIT(other);
					appoint_locked(other)
				:: else
				fi;
				spare_ordered = false;
				idle = should_be_idle();
				if
				:: other -> step(); nr_spares++; made = made | BIT(other); other = 0
				:: else
				fi;
				tick_arm()
			:: retired ->
				made = made & ~BIT(lowest(retired));
				retired = retired & (retired - 1);
				nr_spares--
			fi
		od
	}
}

#ifdef TICK
/* kws_sleep_poll() */
inline sleep_poll()
{
	for (other : 0 .. SPARES) {
		if
		:: busy & BIT(other) ->
			if
			:: sleeping & BIT(other) ->
				if :: awake & BIT(other) -> step() :: else fi;
				set_state_locked(other, ASLEEP)
			:: else ->
				if :: asleep & BIT(other) -> step() :: else fi;
				set_state_locked(other, AWAKE)
			fi;
			yes = false
		:: else
		fi
	}
}

/* check_pace(), for the worker "other" */
inline check_pace()
{
	yes = (same_work & busy & ~hogs & BIT(other)) != 0;
	same_work = same_work | BIT(other);
	if
	:: yes && has(TICK_MARKS_HOGS) ->
		/* kws_mark_hog_locked(). The worker may have moved on by now. */
		yes = false;
		step();
		depose(other);
		hogs = hogs | BIT(other);
#ifdef RIVALS
		young = young | BIT(other);
#endif
		nr_hogs++
	:: else -> yes = false
	fi
}

/* Leaves "again". */
inline check_workers()
{
	locked = true;
	young = 0;
#ifdef POLL
	if
	:: has(TICK_POLLS) -> sleep_poll()
	:: else
	fi;
#endif
	for (other : 0 .. WORKERS - 1) {
		if
		:: awake & BIT(other) -> check_pace()
		:: else
		fi
	}
	other = 0;
	again = nr_awake || (!SLEEP_HOOK && asleep);
	locked = false
}

inline attend()
{
	searching = searching & ~awake;
	if
	:: nr_awake && server == NOBODY && rota_offers() && has(TICK_RELIEVES) -> relieve()
	:: else
	fi
}

inline tick()
{
	tick_armed = false;
	check_workers();
	step();
	again = again || nr_jobs || some_are_active();
	if
	:: nr_jobs ->
		attend();
		if
		:: idle && has(TICK_WAKES) -> wake_one()
		:: else
		fi
	:: else
	fi;
	if
	:: again || !has(TICK_STOPS) -> again = false; tick_arm()
	:: else
	fi
}

bool tick_is_due;	/* all else has stopped */

active proctype timer()
{
	byte other;
	bool yes, again, only_at_rest;

	atomic {
		thread_begin();
		do
		:: step();
			if
			:: tick_armed && !only_at_rest
			:: tick_is_due -> tick_is_due = false
			fi;
			tick();
			if
			:: only_at_rest = true
			:: skip
			fi
		od
	}
}
#endif

#define ALL_THREADS	(BIT(GUEST) - 1)

inline rest()
{
	if
#ifdef TICK
	:: tick_armed && late < PATIENCE -> late++; tick_is_due = true
#endif
	:: else ->
		assert(!nr_jobs || (stalled & ALL_THREADS) == ALL_THREADS);
		assert(!((awake | asleep) & ~stalled) && !searching && !spare_ordered);
		assert(asleep == sleeping);
		assert(!tick_armed || nr_jobs || stalled & (SLEEP_HOOK -> ~sleeping : 255));
#ifdef TICK
		assert(tick_armed || !(awake & ALL_THREADS));
		assert(nr_spares == count(stalled & ALL_SPARES))
#endif
	fi
}

STEPS(skip, check_books(), rest())
