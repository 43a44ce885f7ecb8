/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's rcuwait, as two places that start at "wait". */
#define WAITER(wait)		(wait)
#define TASK_STATE(wait)	(wait + 1)
#define RUNNING			0
#define IDLE			1

#define prepare_to_rcuwait(wait) store(WAITER(wait), 1, RELEASE)

inline set_current_state(wait)
{
	store(TASK_STATE(wait), IDLE, RELAXED);
	smp_mb(SET_STATE_MB)
}

#define schedule(wait) await(TASK_STATE(wait), RUNNING, FULL)

inline finish_rcuwait(wait)
{
	store(WAITER(wait), 0, RELAXED);
	store(TASK_STATE(wait), RUNNING, RELAXED)
}

inline rcuwait_wake_up(wait)
{
	smp_mb(WAKE_UP_MB);
	load(WAITER(wait), RELAXED);
	if
	:: got ->
		/* try_to_wake_up() */
		ask(OP_MB, FULL, 0, 0, 0);
		cmpxchg(TASK_STATE(wait), IDLE, RUNNING, FULL)
	:: else
	fi
}
