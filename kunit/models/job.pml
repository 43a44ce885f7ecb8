/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The states of JOBS jobs on one queue: job/state.h and the files around it.
 * A section under the queue's lock or a rota's is one step. One under a bucket's
 * lock is not, because job->state also changes without it.
 *
 * The threads, of which there are none unless an option says so:
 *
 *   PRIMARIES, SPARES  take any job that is in an inbox
 *   SUBMITTERS         each submits SUBMITS times, going round the jobs
 *   CANCELLERS         each calls kws_cancel() on some job; with SYNC, kws_cancel_sync()
 *   REARMERS           each calls kws_rearm() on some job, with no delay
 *   WAITERS            each calls kws_wait() on some job; with FLUSH_JOB, kws_flush()
 *   CALLERS            each runs job 0 itself, as a nested kws_run() does, past any gate
 *   FLUSHES            one thread flushes so many times, over the epochs of CPUS CPUs
 *
 * With POSTED, every job starts in an inbox. With CALLBACK or HANDLER, jobs have that
 * upcall, which submits its job RESUBMITS times in all.
 *
 * LIMIT is the queue's max_active: with CEILING the client's, and otherwise the
 * administrator's. BUDGET is its most spares. With STALLS, so many bodies may run for
 * ever, and a primary may leave for good.
 *
 * Checked: a job's runs and upcalls never overlap, nor exceed LIMIT; each accepted
 * submission is run or withdrawn, once; a wait or a flush returns, and only after the
 * runs that it covers and their upcalls; no run starts once kws_cancel_sync() has
 * cancelled; and nothing touches a job that its owner may have freed. With STALLS, a
 * job is left only at a gate that is shut, or unstaffed while the budget is spent and
 * nobody waits for it.
 */
#include "steps.pml"

#ifndef PRIMARIES
#define PRIMARIES	0
#endif
#ifndef SPARES
#define SPARES		0
#endif
#ifndef RESUBMITS
#define RESUBMITS	0
#endif
#ifndef STALLS
#define STALLS		0
#endif
#ifndef CPUS
#define CPUS		1
#endif

#define PENDING		1
#define RUNNING		2
#define CALLED		4
#define DEFERRED	8
#define WATCHED		16
#define BARRED		32
#define BUSY		(PENDING | RUNNING)

#define IN_TRANSIT	0	/* or not pending, or only deferred */
#define IN_INBOX	1
#define AT_GATE		2
#define UNSTAFFED	3

/* A waiter's stage, or 0 */
#define AT_PENDING	1
#define AT_RUNNING	2
#define AT_UPCALL	3
#define THREADS		8

typedef Job {
	byte state, holder, pending_epoch;
	bool gated;		/* in pending_scope */
	bool locked;		/* its bucket */
	bool in_upcall;		/* job->upcall points back to it, */
	bool upcall_watched, again;	/* and has these */
	byte ahead;		/* the set of jobs before it in the line */
	byte waiters;		/* a set of the threads that its bucket lists */

	/* Only for the checks */
	byte pending_run;	/* its bit in the sets of runs */
	bool in_use;		/* by a body or an upcall */
	bool found_idle;	/* by a waiter that has yet to return, and not submitted since */
	bool given_back;	/* its owner may have freed it */
	bool stopped		/* by kws_cancel_sync() */
}

Job jobs[JOBS];
#define job jobs[j]
byte stage[THREADS];

/* The queue */
byte line;		/* a set of jobs */
byte nr_active, nr_spares, nr_unstaffed;
byte entered[CPUS], flushing, flushed;
short balance[2 * CPUS];

/* Sets of runs that are not over: all, those in an epoch, and those that the flush covers */
byte due, released, covered;
byte awaited[THREADS];	/* those that each kws_flush() covers */
byte nr_running, nr_waiting;
byte resubmits = RESUBMITS, stalls = STALLS;
byte index;		/* used within a step */

#define RUNS_OF(j)	(3 << 2 * (j))
#define touch()		assert(!job.given_back)
#define lock_bucket()	step(); !job.locked; job.locked = true
#define unlock_bucket()	job.locked = false
#define upcall_runs()	(job.state & CALLED && job.in_upcall)

/* Set "which" to any job that meets a test, or wait for one. */
#define pick(which, test) \
	if \
	:: test(0) -> which = 0 \
	:: JOBS > 1 && test(1 % JOBS) -> which = 1 \
	:: JOBS > 2 && test(2 % JOBS) -> which = 2 \
	fi
#define exists(j)	true
#define in_inbox(j)	(jobs[j].holder == IN_INBOX)
#define unstaffed(j)	(jobs[j].holder == UNSTAFFED)

/* No flush waits for it any more. */
inline run_is_uncovered(bit_of_run)
{
	released = released & ~bit_of_run;
	covered = covered & ~bit_of_run;
	for (index : 0 .. THREADS - 1) {
		awaited[index] = awaited[index] & ~bit_of_run
	}
	index = 0
}

inline run_is_over(bit_of_run)
{
	assert(due & bit_of_run);
	due = due & ~bit_of_run;
	run_is_uncovered(bit_of_run)
}

/* kws_bucket_advance() */
inline advance(from, to)
{
	for (index : 0 .. THREADS - 1) {
		if
		:: job.waiters & BIT(index) && stage[index] == from -> stage[index] = to
		:: else
		fi
	}
	index = 0
}

/* kws_upcall_watch() and kws_job_stage(). They leave "found". */
inline upcall_watch()
{
	step();
	found = (upcall_runs() -> AT_UPCALL : 0);
	job.upcall_watched = job.upcall_watched || (found && has(WATCHES_UPCALL))
}

inline job_stage()
{
	if
	:: job.state & RUNNING -> found = AT_RUNNING
	:: else -> upcall_watch()
	fi
}

/* kws_job_unwatch() */
inline unwatch()
{
	job.state = job.state & ~(job.waiters && has(WAITERS_KEEP_WATCH) -> 0 : WATCHED)
}

/* kws_job_post() */
inline post(which)
{
	assert(!jobs[which].given_back && jobs[which].pending_run && !jobs[which].holder);
	jobs[which].holder = IN_INBOX
}

#ifdef FLUSHES
/* kws_epoch_enter() */
inline epoch_enter(into, bit_of_run)
{
	step();
	entered[_pid % CPUS] = entered[_pid % CPUS] + 2;
	into = 2 * (_pid % CPUS) + (entered[_pid % CPUS] & 1);
	released = released | bit_of_run
}

/* kws_epoch_leave() */
inline epoch_leave(which, count)
{
	step();
	balance[which] = balance[which] - count;
	if
	:: !balance[which] ->
		step();
		flushing--;
		flushed = flushed + !flushing
	:: else
	fi
}
#else
#define epoch_enter(into, bit_of_run)	skip
#define epoch_leave(which, count)	skip
#endif

#ifdef LIMIT
#define at_gate(j)	(jobs[j].holder == AT_GATE)
#define is_ready(j)	(at_gate(j) && !(jobs[j].state & DEFERRED && has(GATE_SKIPS_DEFERRED)))
#if defined(CEILING) && LIMIT == 1
#define may_go(j)	(is_ready(j) && !jobs[j].ahead)
#else
#define may_go(j)	is_ready(j)	/* in any order, which includes the real one */
#endif
#define gate_would_admit() \
	(nr_active < LIMIT && (may_go(0) || (JOBS > 1 && may_go(1 % JOBS)) || \
			       (JOBS > 2 && may_go(2 % JOBS))))

inline leave_line(which)
{
	line = line & ~BIT(which);
	jobs[which].ahead = 0;
	for (index : 0 .. JOBS - 1) {
		jobs[index].ahead = jobs[index].ahead & line
	}
	index = 0;
	jobs[which].holder = IN_TRANSIT
}

inline admit_next()
{
	if
	:: gate_would_admit() ->
		pick(other, may_go);
		leave_line(other);
		nr_active++;
		post(other);
		other = 0
	:: else
	fi
}

inline join_line()
{
	touch();
	job.ahead = line;
	line = line | BIT(j);
	job.holder = AT_GATE;
	admit_next()
}

/* kws_gate_leave() */
inline gate_leave()
{
	step();
	nr_active--;
	admit_next()
}

/* kws_gate_remove(). Leaves "yes". */
inline gate_remove()
{
	step();
	yes = at_gate(j);
	if
	:: yes ->
		leave_line(j);
		if
		:: has(GATE_REMOVE_ADMITS) -> admit_next()
		:: else
		fi
	:: else
	fi
}

/* kws_gate_pass(). Leaves "yes". */
inline gate_pass()
{
#ifdef CEILING
	yes = true
#else
	step();
	nr_active = nr_active - job.gated;
	yes = nr_active < LIMIT && (job.gated || !line);
	job.gated = true;
	if
	:: yes -> nr_active++
	:: else -> join_line()
	fi
#endif
}
#else
#define LIMIT			JOBS
#define gate_would_admit()	false
#define admit_next()		skip
#define join_line()		skip
#define gate_leave()		skip
#define gate_remove()		yes = false
#define gate_pass()		yes = true
#endif

#ifdef BUDGET
/* kws_budget_recall(). Any unstaffed job stands for the oldest. */
inline recall(row)
{
	step();
	if
	:: nr_unstaffed && has(row) ->
		pick(other, unstaffed);
		nr_unstaffed--;
		jobs[other].holder = IN_TRANSIT;
		step();
		post(other);
		other = 0
	:: else
	fi
}

/* kws_budget_remove(). Leaves "yes". */
inline budget_remove()
{
	step();
	yes = unstaffed(j);
	if
	:: yes -> nr_unstaffed--; job.holder = IN_TRANSIT
	:: else
	fi
}

/* kws_budget_pass(). hurry.pml has the inside of leave_unstaffed(). */
inline budget_pass()
{
	step();
	touch();
	if
	:: nr_spares >= BUDGET && !(job.state & WATCHED && has(AWAITED_IS_EXEMPT)) ->
		job.holder = UNSTAFFED;
		nr_unstaffed++
	:: else -> nr_spares++; charged = true
	fi
}

inline hurry()
{
	budget_remove();
	if
	:: yes -> yes = false; step(); post(j)
	:: else
	fi
}
#else
#define BUDGET		0
#define recall(row)	skip
#define budget_remove()	yes = false
#define budget_pass()	charged = true
#define hurry()		skip
#endif

/* A new run begins its life. */
inline accept_run(bit_of_run)
{
	bit_of_run = (due & BIT(2 * j) -> BIT(2 * j + 1) : BIT(2 * j));
	assert(!(due & bit_of_run));
	due = due | bit_of_run;
	job.found_idle = false;
	job.given_back = false
}

/* kws_job_defer(). Leaves "yes". */
inline defer()
{
	lock_bucket();
	touch();
	job_stage();
	job.again = found == AT_UPCALL && has(DEFER_TELLS_UPCALL);
	yes = found || !has(DEFER_RECHECKS);
	found = 0;
	step();
	job.state = job.state | (yes -> DEFERRED : 0);
	if
	:: yes && job.gated -> step(); join_line()
	:: else
	fi;
	unlock_bucket()
}

/* kws_job_release() */
inline release()
{
	epoch_enter(job.pending_epoch, job.pending_run);
#ifdef CEILING
	job.gated = true;
#endif
	step();
	touch();
	if
	:: (job.state & RUNNING || upcall_runs()) && has(RELEASE_DEFERS) -> defer()
	:: else
	fi;
	if
	:: yes -> yes = false
	:: else ->
		step();
		if
		:: job.gated -> join_line()
		:: else -> post(j)
		fi
	fi
}

/* kws_submit() */
inline submit()
{
	step();
	if
	:: job.state < BARRED && !(job.state & PENDING) ->
		job.state = job.state | PENDING;
		assert(!job.pending_run);
		accept_run(job.pending_run);
		job.gated = false;
		release()
	:: else
	fi
}

inline pass_on(flags)
{
	touch();
	yes = (job.state & DEFERRED) != 0;
	job.state = job.state & ~(flags | DEFERRED);
	if
	:: yes && job.gated ->
		/* kws_gate_resume() */
		yes = false;
		step();
		if
		:: has(GATE_RESUMES) -> admit_next()
		:: else
		fi
	:: yes && !job.gated -> yes = false; step(); post(j)
	:: else
	fi
}

inline begin_use()
{
	touch();
	assert(!job.in_use);
	job.in_use = true
}

/* The body, from the step that sets RUNNING */
inline body(counted)
{
	begin_use();
	assert(!job.stopped);
	nr_running = nr_running + counted;
	if
	:: stalls -> stalls--; step(); false
	:: step()
	fi;
	nr_running = nr_running - counted;
	job.in_use = false
}

/* The rest of a callback or a handler, and end_upcall() */
inline upcall()
{
	job.given_back = job.given_back || (!(job.state & PENDING) && !job.locked);
	if
	:: resubmits -> resubmits--; submit()
	:: skip
	fi;
	step();
	/* A canceller that holds the bucket has a reference. */
	job.given_back = job.given_back || (!(job.state & PENDING) && !job.locked);
	job.in_use = false;
	run_is_over(this_run);
	step();
	if
	:: !job.upcall_watched -> job.in_upcall = false
	:: else ->
		lock_bucket();
		job.in_upcall = false;
		job.upcall_watched = false;
		advance(AT_UPCALL, 0);
		if
		:: job.again -> job.again = false; step(); pass_on(0)
		:: else
		fi;
		unlock_bucket()
	fi
}

#ifdef CALLBACK
/* begin_callback() */
inline finish()
{
	begin_use();
	job.in_upcall = true;
	step();
	if
	:: job.state == RUNNING -> job.state = CALLED
	:: else ->
		lock_bucket();
		job.upcall_watched = has(CALLBACK_TAKES_WATCH);
		job.again = (job.state & DEFERRED) != 0;
		job.state = job.state ^ (RUNNING | CALLED);
		advance(AT_RUNNING, AT_UPCALL);
		unlock_bucket()
	fi;
	upcall()
}
#elif defined(HANDLER)
inline finish()
{
	assert(!job.in_use);
	job.in_use = true;
	upcall()
}
#else
/* kws_job_finish() */
inline finish()
{
	run_is_over(this_run);
	touch();
	if
	:: job.state == RUNNING -> job.state = 0
	:: else ->
		lock_bucket();
		advance(AT_RUNNING, 0);
		pass_on(RUNNING);
		unlock_bucket()
	fi
}
#endif

/* follow() */
inline follow()
{
	job.state = job.state | WATCHED;
	if
	:: job.state & PENDING -> found = AT_PENDING
	:: else -> job_stage()
	fi;
	stage[_pid] = found;
	found = 0
}

/* sleep_locked() */
inline sleep()
{
	if
	:: stage[_pid] ->
		if
		:: stage[_pid] == AT_PENDING && has(WAIT_HURRIES) -> hurry()
		:: else
		fi;
		unlock_bucket();
		step();
		!stage[_pid] && !job.locked;
		job.locked = true
	:: else
	fi
}

inline dismiss()
{
	job.waiters = job.waiters & ~BIT(_pid);
	unwatch();
	unlock_bucket()
}

/* kws_job_wait(). It need not wait for a run that another client submits meanwhile. */
inline wait()
{
	nr_waiting++;
	step();
	if
	:: !job.state -> assert(!(due & RUNS_OF(j))); job.given_back = true
	:: else ->
		lock_bucket();
		job.waiters = job.waiters | BIT(_pid);
		do
		:: follow();
			if
			:: stage[_pid] -> sleep()
			:: !stage[_pid] && job.state & PENDING && has(WAIT_LOOKS_AGAIN)
			:: else -> break
			fi
		od;
		assert(!(due & RUNS_OF(j)));
		job.found_idle = true;
		step();
		job.given_back = job.given_back || job.found_idle;
		job.found_idle = false;
		dismiss()
	fi;
	nr_waiting--
}

/* kws_flush() */
inline flush_job()
{
	nr_waiting++;
	lock_bucket();
	awaited[_pid] = due & RUNS_OF(j);
	job.waiters = job.waiters | BIT(_pid);
	follow();
	sleep();
	assert(!awaited[_pid]);
	dismiss();
	nr_waiting--
}

/* remove_due(). Leaves "yes". */
inline remove_due()
{
	touch();
	if
	:: job.state & DEFERRED ->
		upcall_watch();
		job.again = job.again && !(found && has(WITHDRAW_TELLS_UPCALL));
		found = 0;
		gate_remove();
		step();
		job.state = job.state & ~DEFERRED;
		yes = true
	:: else ->
		if
		:: job.holder == IN_TRANSIT
		:: job.holder == AT_GATE -> gate_remove()
		:: job.holder == IN_INBOX || job.holder == UNSTAFFED ->
			if
			:: in_inbox(j) ->
				job.holder = IN_TRANSIT; yes = true;
				recall(WITHDRAW_RECALLS)
			:: else -> budget_remove()
			fi;
			if
			:: yes && job.gated && has(WITHDRAW_LEAVES_GATE) -> gate_leave()
			:: else
			fi
		fi
	fi
}

/* take_pending(). Leaves "yes", and the bucket locked. */
inline take_pending()
{
	lock_bucket();
	do
	:: job.state = job.state | (has(CANCEL_WATCHES) -> WATCHED : 0);
		if
		:: !(job.state & PENDING) -> break
		:: else
		fi;
		step();
		remove_due();
		if
		:: yes ->
			epoch = job.pending_epoch;
			job.pending_epoch = 0;
			job.gated = false;
			run_is_uncovered(job.pending_run);
			job_stage();
			found = found * has(WAITER_FALLS_BACK);
			if
			:: has(WITHDRAW_ADVANCES) -> advance(AT_PENDING, found)
			:: else
			fi;
			found = 0;
			break
		:: else
		fi;
		/* It spins, which changes nothing while the run stays in transit. */
		unwatch();
		unlock_bucket();
		step();
		!job.locked && (job.holder || (job.state & (PENDING | DEFERRED)) != PENDING);
		job.locked = true
	od
}

/* let_go() */
inline let_go()
{
	if
	:: has(WITHDRAW_LEAVES_EPOCH) -> epoch_leave(epoch, 1)
	:: else
	fi;
	epoch = 0
}

/* withdraw() */
inline cancel()
{
	take_pending();
	if
	:: yes ->
		yes = false;
		step();
		touch();
		run_is_over(job.pending_run);
		job.pending_run = 0;
		job.state = job.state & ~PENDING;
		/* on_withdrawal() */
		step();
		touch();
		unwatch();
		let_go()
	:: else -> step(); unwatch()
	fi;
	unlock_bucket()
}

/* move_pending(), which kws_rearm() calls if the job is pending */
inline rearm()
{
	take_pending();
	step();
	unwatch();
	unlock_bucket();
	if
	:: yes -> yes = false; release(); let_go()
	:: else -> submit()
	fi
}

/* start(), with the flag that it sets and the stage that this is */
inline start_run(flag, at)
{
	assert(!job.in_upcall);
	job.in_upcall = flag == CALLED;
	step();
	if
	:: job.state & WATCHED && has(WATCHED_START_LOCKS) ->
		lock_bucket();
		job.upcall_watched = job.upcall_watched || (flag == CALLED && has(HANDLER_TAKES_WATCH));
		advance(AT_PENDING, at);
		unlock_bucket()
	:: else
	fi;
	touch();
	assert(job.pending_run && !(job.state & RUNNING));
	this_run = job.pending_run;
	epoch = job.pending_epoch;
	gated = job.gated;
	job.pending_run = 0; job.pending_epoch = 0; job.gated = false;
	job.state = job.state & ~(PENDING | CALLED) | flag
}

/* try_start(). Leaves "yes". */
inline try_start()
{
	touch();
	gate_pass();
	if
	:: yes && _pid >= PRIMARIES && !charged -> budget_pass(); yes = charged; held_back = !yes
	:: else
	fi;
	if
	:: held_back -> held_back = false
	:: else -> recall(TAKE_RECALLS)
	fi;
	if
#ifdef HANDLER
	:: yes -> start_run(CALLED, AT_UPCALL)
#else
	:: yes -> start_run(RUNNING, AT_RUNNING)
#endif
	:: else
	fi
}

/* kws_execute(): a row of runs leaves its epoch together, and is charged once */
active [PRIMARIES + SPARES] proctype worker()
{
	byte j, found, other, this_run, epoch, owed, runs;
	bool yes, gated, charged, held_back, in_row;

	atomic {
		thread_begin();
		do
		:: step();
			if
			:: pick(j, in_inbox);
				job.holder = IN_TRANSIT;
				try_start()
			:: in_row ->
				epoch_leave(owed, runs);
				in_row = false; owed = 0; runs = 0;
				if
				:: charged ->
					/* kws_budget_discharge() */
					step();
					charged = false;
					nr_spares--;
					recall(DISCHARGE_RECALLS)
				:: else
				fi
			:: STALLS && _pid < PRIMARIES && !in_row -> break
			fi;
			if
			:: yes ->
				yes = false;
				if
				:: runs && epoch != owed -> epoch_leave(owed, runs); runs = 0
				:: else
				fi;
				body(true);
				finish();
				this_run = 0; j = 0;
				if
				:: gated -> gated = false; gate_leave()
				:: else
				fi;
#ifdef FLUSHES
				owed = epoch; epoch = 0; runs++;
#endif
				in_row = true
			:: else -> j = 0
			fi
		od
	}
}

#ifdef SUBMITTERS
active [SUBMITTERS] proctype submitter()
{
	byte j, found, other, made;
	bool yes;

	atomic {
		thread_begin();
		for (made : 0 .. SUBMITS - 1) {
			j = made % JOBS;
			submit()
		}
	}
}
#endif

#ifdef CANCELLERS
active [CANCELLERS] proctype canceller()
{
	byte j, found, other, epoch;
	bool yes;

	atomic {
		thread_begin();
		pick(j, exists);
		nr_waiting++;
#ifdef SYNC
		/* kws_cancel_sync() */
		step();
		job.state = job.state + (has(SYNC_BARS) -> BARRED : 0);
		cancel();
		job.stopped = true;
		wait();
		step();
		job.stopped = false;
		job.state = job.state - (has(SYNC_BARS) -> BARRED : 0);
#else
		cancel();
#endif
		nr_waiting--;
		j = 0
	}
}
#endif

#ifdef REARMERS
active [REARMERS] proctype rearmer()
{
	byte j, found, other, epoch;
	bool yes;

	atomic {
		thread_begin();
		pick(j, exists);
		nr_waiting++;
		rearm();
		nr_waiting--;
		j = 0
	}
}
#endif

#ifdef WAITERS
active [WAITERS] proctype waiter()
{
	byte j, found;
	bool yes;

	atomic {
		thread_begin();
		pick(j, exists);
#ifdef FLUSH_JOB
		flush_job();
#else
		wait();
#endif
		j = 0
	}
}
#endif

#ifdef CALLERS
active [CALLERS] proctype caller()
{
	byte j, found, other, this_run, epoch;
	bool yes;

	atomic {
		thread_begin();
		/* start_here() */
		lock_bucket();
		if
		:: job.state & ~WATCHED -> unlock_bucket()
		:: else ->
			job.state = job.state | RUNNING;
			accept_run(this_run);
			epoch_enter(epoch, this_run);
			unlock_bucket();
			body(false);
			/* finish_here() */
			finish();
			epoch_leave(epoch, 1);
			step();
			if
			:: job.state && has(CALLER_WAITS) -> wait()
			:: else -> job.given_back = true
			fi
		fi
	}
}
#endif

#ifdef FLUSHES
#define CLOSING (2 * cpu + (made & 1))

/* kws_flush(). Its mutex makes all flushes one thread's. */
active proctype flusher()
{
	byte made, cpu, runs;

	atomic {
		thread_begin();
		nr_waiting++;
		for (made : 0 .. FLUSHES - 1) {
			step();
			covered = released;
			flushing = has(FLUSH_HOLDS_COUNT);
			for (cpu : 0 .. CPUS - 1) {
				step();
				runs = entered[cpu] >> 1;
				entered[cpu] = !(made & 1);
				if
				:: runs ->
					step();
					flushing++;
					step();
					balance[CLOSING] = balance[CLOSING] + runs;
					runs = 0;
					if
					:: !balance[CLOSING] -> step(); flushing--
					:: else
					fi
				:: else
				fi
			}
			step();
			flushing = flushing - has(FLUSH_HOLDS_COUNT);
			if
			:: flushing -> step(); flushed; flushed--
			:: else
			fi;
			assert(!covered && !flushed)
		}
		nr_waiting--
	}
}
#endif

inline start()
{
#ifdef POSTED
	for (index : 0 .. JOBS - 1) {
		jobs[index].state = PENDING;
		jobs[index].pending_run = BIT(2 * index);
		due = due | BIT(2 * index);
		post(index)
	}
#endif
	index = 0
}

inline rest()
{
	assert(!gate_would_admit());
	if
	:: stalls == STALLS -> assert(!due && !nr_waiting && !nr_active && !nr_spares)
	:: else
	fi;
	for (index : 0 .. JOBS - 1) {
		assert(!jobs[index].locked && !in_inbox(index));
		assert(jobs[index].waiters || !(jobs[index].state & WATCHED));
		assert(!unstaffed(index) || (nr_spares >= BUDGET && !jobs[index].waiters));
		assert(!jobs[index].waiters || due & RUNS_OF(index))
	}
	index = 0
}

STEPS(start(), assert(nr_running <= LIMIT), rest())
