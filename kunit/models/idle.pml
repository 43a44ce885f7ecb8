/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sleep and wake: cpu/wake.c, cpu/tick.c, sched/park.c and sched/worker.c. A producer
 * adds TASKS tasks to an inbox, with BATCH all at once; or, with DEQUE, to the deque of a
 * worker that stays busy, from which one more busy worker steals once. With PUSHED, that
 * deque starts with the first task. Each of WORKERS stations has only its primary;
 * station.pml has the others. They are one district; needy.pml has more. Those in the set
 * PARKED start asleep, and the rest have just finished a task. A task runs for ever; or,
 * with SHORT, it may also end.
 *
 * Without TICKS there is no tick, which shows that wake-ups alone are enough.
 * With it, the tick fires up to TICKS times at any moment, and after that only
 * once all else has stopped. With ARMED, earlier work has left it armed. With HOG,
 * worker 0 may never get its CPU back once it is a searcher. With RCUWAIT, the sleep
 * itself is spelt out. With CROWD, a waker may leave its work to a searcher, as when
 * it finds a station locked.
 *
 * Checked: it never ends with a task waiting and a worker parked. With RCUWAIT, a
 * woken worker finds that it is the server.
 */
#if defined(DEQUE)
#define THREADS		(WORKERS + 3)
#elif defined(TICKS)
#define THREADS		(WORKERS + 2)
#else
#define THREADS		(WORKERS + 1)
#endif
#define INBOX		0	/* how many it holds */
#define TOP		0
#define BOTTOM		1
#define NR_IDLE		2	/* stands for district->idle */
#define SEARCHERS	3	/* district->searching */
#define TICK_ARMED	4
#define BUSY		5	/* the deque's owner is running a task */
#ifdef RCUWAIT
#define LOCK(worker)	(6 + 7 * (worker))
#else
#define LOCK(worker)	(6 + 4 * (worker))
#endif
#define IS_IDLE(worker)	(LOCK(worker) + 1)	/* also stands for !station->nr_awake */
#define IS_PARKED(worker) (LOCK(worker) + 2)	/* worker->state */
#define SEARCHING(worker) (LOCK(worker) + 3)
#define SERVING(worker)	(LOCK(worker) + 4)	/* station->server */
#define WAIT(worker)	(LOCK(worker) + 5)
#define PLACES		LOCK(WORKERS)

#include "memory.pml"
#include "rcuwait.pml"

#define BIT(worker)		(1 << (worker))
#define then_mb(barrier)	(has(barrier) -> THEN_MB : 0)

#ifndef PUSHED
#define PUSHED 0
#endif

byte waiting = PUSHED;	/* tasks */
byte parked = PARKED;	/* station->idle, as read under its lock */
byte asleep = PARKED;

/* kws_search_begin() */
inline search_begin(worker)
{
	load(SEARCHING(worker), RELAXED);
	if
	:: !got ->
		xchg(SEARCHING(worker), 1, FULL);
		if
		:: !got -> fetch_add(SEARCHERS, 1, RELAXED)
		:: else
		fi
	:: else
	fi
}

/* kws_search_end(). Leaves "yes" if that was the last searcher. */
inline search_end(worker)
{
	yes = false;
	load(SEARCHING(worker), RELAXED);
	if
	:: got ->
		xchg(SEARCHING(worker), 0, FULL);
		if
		:: got -> fetch_add(SEARCHERS, -1, FULL); yes = ahead(got, 1) <= 0
		:: else
		fi
	:: else
	fi
}

/* kws_survey(). Leaves "yes", and may set "running" for its *active. */
inline survey()
{
#ifdef DEQUE
	/* may_be_pushing() */
	load(BUSY, RELAXED);
	running = running || got;
	/* kws_deque_busy() */
	load(TOP, ACQUIRE);
	index = got;
	load(BOTTOM, RELAXED);
	yes = got > index;
	index = 0
#else
	/* kws_rota_busy() */
	load(INBOX, RELAXED);
	yes = got > 0
#endif
}

/* kws_tick_arm() */
inline tick_arm()
{
#ifdef TICKS
	load(TICK_ARMED, RELAXED);
	if
	:: !got -> xchg(TICK_ARMED, 1, FULL)
	:: else
	fi
#else
	skip
#endif
}

#ifdef RCUWAIT
#define set_server(worker, serving) store(SERVING(worker), serving, RELAXED)
#else
#define set_server(worker, serving) skip
#endif

/* wake_if_idle() and kws_start_server(). Leaves "yes" if it woke a worker. */
inline wake_if_idle(worker)
{
	load(IS_IDLE(worker), RELAXED);
#ifdef CROWD
	/* Whether or not the lock is really taken, any searcher may stand in for the wake-up */
	if
	:: got -> load(SEARCHERS, RELAXED); yes = ahead(got, 0) > 0; got = !yes
	:: skip
	fi;
#endif
	if
	:: got ->
		lock(LOCK(worker));
		yes = (parked & BIT(worker)) != 0;
		if
		:: yes ->
			parked = parked & ~BIT(worker);
			search_begin(worker);
			/* kws_appoint_locked() */
			set_server(worker, true);
			store(IS_PARKED(worker), false, order(STATE_RELEASE, RELEASE));
			store(IS_IDLE(worker), false, RELAXED);
			fetch_add(NR_IDLE, -1, RELAXED)
		:: else
		fi;
		unlock(LOCK(worker));
		if
#ifdef RCUWAIT
		:: yes -> rcuwait_wake_up(WAIT(worker))
#else
		:: yes -> smp_mb(WAKE_UP_MB)
#endif
		:: else
		fi
	:: else
	fi
}

inline wake_one()
{
	yes = false;
	do
	:: !yes && index < WORKERS -> wake_if_idle(index); index++
	:: else -> break
	od;
	index = 0; yes = false
}

/* The end of kws_notify() and of look_after() */
inline find_searcher()
{
	load(SEARCHERS, RELAXED);
	if
	:: ahead(got, 0) <= 0 -> wake_one()
	:: else
	fi
}

/* kws_notify() */
inline notify()
{
	smp_mb(NOTIFY_MB);
	if
	:: has(NOTIFY_ARMS) -> tick_arm()
	:: else
	fi;
	load(NR_IDLE, RELAXED);
	if
	:: got -> find_searcher()
	:: else
	fi
}

inline look_after()
{
	yes = false;
	load(SEARCHERS, RELAXED);
	running = ahead(got, 0) > 0;
	if
	:: !running -> load(NR_IDLE, RELAXED); if :: got -> survey() :: else fi
	:: else
	fi;
	if
	:: (yes || running) && has(RECHECK_ARMS) -> running = false; tick_arm()
	:: else -> running = false
	fi;
	if
	:: yes -> yes = false; find_searcher()
	:: else
	fi
}

/* find_work(). Leaves "found". */
inline find_work()
{
#ifdef DEQUE
	/* kws_deque_peek() and kws_deque_take() */
	load(TOP, RELAXED);
	index = got;
	load(BOTTOM, RELAXED);
	if
	:: got > index -> cmpxchg(TOP, index, index + 1, FULL); found = got == index
	:: else
	fi;
#else
	/* kws_take_job(); the rota's lock makes a take one step */
	load(INBOX, RELAXED);
	do
	:: got && !found ->
		index = got;
		cmpxchg(INBOX, index, index - 1, ACQUIRE);
		found = got == index
	:: else -> break
	od;
#endif
	index = 0;
	waiting = waiting - found
}

/* sleep_parked() */
inline sleep_parked()
{
#ifdef RCUWAIT
	prepare_to_rcuwait(WAIT(_pid));
	do
	:: set_current_state(WAIT(_pid));
		load(IS_PARKED(_pid), order(PARKED_ACQUIRE, ACQUIRE));
		if
		:: got -> schedule(WAIT(_pid))
		:: else -> break
		fi
	od;
	finish_rcuwait(WAIT(_pid));
	/* kws_is_server() */
	load(SERVING(_pid), RELAXED);
	assert(got);
#else
	load(IS_PARKED(_pid), order(PARKED_ACQUIRE, ACQUIRE));
	if
	:: got -> await(IS_PARKED(_pid), false, FULL)
	:: else
	fi;
#endif
}

#ifdef HOG
#define may_lose_cpu() if :: _pid == 0 -> goto gone :: skip fi
#else
#define may_lose_cpu() skip
#endif

/* serve() */
active [WORKERS] proctype worker()
{
	byte index;
	bool yes, found, running;

	atomic {
		thread_begin();
		if
		:: PARKED & BIT(_pid) -> await(IS_PARKED(_pid), false, FULL); goto woken
		:: else
		fi;
next:
		find_work();
		if
		:: found -> goto execute
		:: else
		fi;
		/* wait_for_work() */
		search_begin(_pid);
		may_lose_cpu();
		do
		:: if
			:: /* kws_spin_more() */
				find_work();
				if :: found -> break :: else fi
			:: skip
			fi;
			/* kws_park() */
			search_end(_pid);
			yes = false;
			lock(LOCK(_pid));
			parked = parked | BIT(_pid);
			asleep = asleep | BIT(_pid);
			set_server(_pid, false);
			store(IS_PARKED(_pid), true, order(STATE_RELEASE, RELEASE));
			store(IS_IDLE(_pid), true, RELAXED);
			fetch_add(NR_IDLE, 1, RELAXED);
			unlock(LOCK(_pid));
			if
			:: has(PARK_RECHECKS) -> smp_mb(RECHECK_MB); look_after()
			:: else
			fi;
			sleep_parked();
woken:
			asleep = asleep & ~BIT(_pid);
			may_lose_cpu();
			find_work();
			if :: found -> break :: else fi
		od;
execute:
		found = false;
		/* end_search() */
		search_end(_pid);
		if
		:: yes && has(LAST_SEARCHER_RECHECKS) -> look_after()
		:: else -> yes = false
		fi;
#ifdef SHORT
		if :: goto next :: skip fi;
#endif
gone:
		thread_end()
	}
}

active proctype producer()
{
	byte index, made;
	bool yes;

	atomic {
		thread_begin();
#if defined(DEQUE) && !PUSHED
		/* kws_execute() */
		store(BUSY, true, RELAXED);
#endif
		for (made : PUSHED + 1 .. TASKS) {
			waiting++;
#ifdef DEQUE
			/* kws_deque_push(), and advertise() or __kws_spawned() */
			store(BOTTOM, made, RELEASE);
			ask(OP_LOAD | then_mb(NOTIFY_MB), ACQUIRE, TOP, 0, 0);
			yes = got >= made - 1;
#elif defined(BATCH)
			/* kws_job_post_all() */
			waiting = TASKS; made = TASKS;
			ask(OP_ADD | then_mb(NOTIFY_MB), RELAXED, INBOX, TASKS, 0);
			yes = true;
#else
			/* kws_job_post() */
			ask(OP_ADD | then_mb(NOTIFY_MB), RELAXED, INBOX, 1, 0);
			yes = !got;
#endif
			if
			:: yes -> yes = false; notify()
			:: else
			fi
		}
		thread_end()
	}
}

#ifdef DEQUE
/* serve(), going from one task straight to the next: it never becomes a searcher */
active proctype thief()
{
	byte index;
	bool found;

	atomic {
		thread_begin();
		find_work();
		found = false;
		thread_end()
	}
}
#endif

#ifdef TICKS
/* attend(). Every worker that is awake here is a server. */
inline attend(station)
{
	yes = false;
	load(IS_IDLE(station), RELAXED);
	if
	:: !got ->
		lock(LOCK(station));
		if
		:: !(parked & BIT(station)) -> search_end(station); yes = false
		:: else
		fi;
		unlock(LOCK(station))
	:: else
	fi
}

/* tick() */
active proctype tick()
{
	byte index, early = TICKS, late;
	bool yes, running;

	atomic {
		thread_begin();
		do
		:: if
			:: early -> early--; ask(OP_AWAIT | THEN_MB, ACQUIRE, TICK_ARMED, 1, 0)
			:: early = 0;
				await_rest();
				load(TICK_ARMED, RELAXED);
				/* Endless tasks keep it going. station.pml has its end. */
				if :: got && waiting && asleep :: else -> break fi;
				late++;
				assert(late <= WORKERS + 3)
			fi;
			store(TICK_ARMED, 0, RELAXED);
			smp_mb(TICK_MB);
			survey();
			/* check_workers(), only as far as its answer matters */
			do
			:: !yes && !running && index < WORKERS ->
				load(IS_IDLE(index), RELAXED);
				running = !got;
				index++
			:: else -> break
			od;
			index = 0;
			running = yes || (running && has(TICK_RUNS_ON));
			if
			:: yes ->
				for (index : 0 .. WORKERS - 1) {
					attend(index)
				}
				index = 0;
				/* kws_wake_for_all() */
				look_after();
				running = true
			:: else
			fi;
			if
			:: running -> running = false; tick_arm()
			:: else
			fi
		od;
		late = 0;
		thread_end()
	}
}
#endif

#define NR_PARKED ((PARKED & 1) + (PARKED >> 1 & 1) + (PARKED >> 2))

inline start()
{
	for (moves : 0 .. WORKERS - 1) {
		preset(IS_IDLE(moves), PARKED >> moves & 1);
		preset(IS_PARKED(moves), PARKED >> moves & 1)
	}
	moves = 0;
	preset(BOTTOM, PUSHED);
	preset(BUSY, PUSHED);
#ifdef ARMED
	preset(TICK_ARMED, true);
#endif
	preset(NR_IDLE, NR_PARKED)
}

MEMORY(start(), assert(!waiting || !asleep))
