// SPDX-License-Identifier: GPL-2.0
#include "kernel.h"

/* By then the holder has probably been preempted. */
#define SPINS_BEFORE_YIELD 256

void shim_spin(raw_spinlock_t *lock)
{
	for (unsigned int spins = 0; raw_spin_is_locked(lock); spins++) {
		if (spins < SPINS_BEFORE_YIELD)
			cpu_relax();
		else
			host_yield();
	}
}

/* The exchange is our last touch: a waiter may free @sem as soon as it sees that. */
void shim_up(struct semaphore *sem, int count)
{
	int seen = atomic_read(&sem->count);

	while (!atomic_try_cmpxchg(&sem->count, &seen, max(seen, 0) + count))
		;
	if (seen < 0)
		host_wake(&sem->count.counter);
}

long shim_down(struct semaphore *sem, long timeout)
{
	s64 deadline = shim_deadline(timeout);

	while (down_trylock(sem)) {
		if (ktime_get() >= deadline)
			return 0;
		if (atomic_cmpxchg(&sem->count, 0, -1) <= 0)
			shim_block(&sem->count.counter, -1, deadline);
	}
	return timeout == MAX_SCHEDULE_TIMEOUT ? timeout : shim_jiffies_until(deadline) ?: 1;
}
