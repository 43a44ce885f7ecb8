/* SPDX-License-Identifier: GPL-2.0 */
/* Spinlocks, and what sleeps: semaphores, mutexes and completions. There is no lockdep. */
#ifndef KWS_SHIM_LOCKS_H
#define KWS_SHIM_LOCKS_H

#include "tasks.h"

typedef struct { unsigned int asked, served; } raw_spinlock_t, spinlock_t;

void shim_spin(raw_spinlock_t *lock);

#define raw_spin_is_locked(lock)	(READ_ONCE((lock)->asked) != READ_ONCE((lock)->served))
#define raw_spin_lock_init(lock)	(*(lock) = (raw_spinlock_t){})

#ifdef SHIM_SIMULATED

/* In order of arrival, as the kernel's is. */
static inline void do_raw_spin_lock(raw_spinlock_t *lock)
{
	unsigned int ticket = shim_rmw(fetch_add, &lock->asked, 1, __ATOMIC_ACQUIRE);

	while (READ_ONCE(lock->served) != ticket)
		cpu_relax();
}

#define do_raw_spin_unlock(lock)	WRITE_ONCE((lock)->served, (lock)->served + 1)

#else

/* In no order, since a thread that the host has preempted would hold up all behind it. */
static inline void do_raw_spin_lock(raw_spinlock_t *lock)
{
	/* Pairs with do_raw_spin_unlock(). */
	while (unlikely(shim_rmw(exchange_n, &lock->asked, 1, __ATOMIC_ACQUIRE)))
		shim_spin(lock);
}

/* Pairs with do_raw_spin_lock(). */
#define do_raw_spin_unlock(lock)	smp_store_release(&(lock)->asked, 0)

#endif

#define raw_spin_lock(lock)		(rcu_read_lock(), do_raw_spin_lock(lock))
#define raw_spin_unlock(lock)		(do_raw_spin_unlock(lock), rcu_read_unlock())
#define raw_spin_lock_irq(lock)		(local_irq_disable(), raw_spin_lock(lock))
#define raw_spin_unlock_irq(lock)	(raw_spin_unlock(lock), local_irq_enable())
#define raw_spin_lock_irqsave(lock, flags)	(local_irq_save(flags), raw_spin_lock(lock))
#define raw_spin_unlock_irqrestore(lock, flags)	(raw_spin_unlock(lock), local_irq_restore(flags))
#define spin_lock_init			raw_spin_lock_init
#define spin_lock			raw_spin_lock
#define spin_unlock			raw_spin_unlock

/* Unlike the kernel's, it does not serve its waiters in order. */
struct semaphore {
	atomic_t count;		/* a futex; -1 is none free, and someone may be waiting */
};

void shim_up(struct semaphore *sem, int count);
/* Return: the jiffies left, or 0 if they ran out. */
long shim_down(struct semaphore *sem, long timeout);

#define sema_init(sem, n)	atomic_set(&(sem)->count, n)
#define up(sem)			shim_up(sem, 1)
#define down(sem)		((void)shim_down(sem, MAX_SCHEDULE_TIMEOUT))
#define down_killable(sem)	(down(sem), 0)
#define down_trylock(sem)	(atomic_dec_if_positive(&(sem)->count) < 0)

struct mutex {
	struct semaphore sem;
};

#define DEFINE_MUTEX(name)		struct mutex name = { { ATOMIC_INIT(1) } }
#define mutex_init(mutex)		sema_init(&(mutex)->sem, 1)
#define mutex_lock(mutex)		down(&(mutex)->sem)
#define mutex_lock_nested(mutex, depth)	mutex_lock(mutex)
#define mutex_lock_killable(mutex)	down_killable(&(mutex)->sem)
#define mutex_unlock(mutex)		up(&(mutex)->sem)

struct completion {
	struct semaphore sem;
};

#define DECLARE_COMPLETION(name)		struct completion name = {}
#define DECLARE_COMPLETION_ONSTACK		DECLARE_COMPLETION
#define init_completion(done)			sema_init(&(done)->sem, 0)
#define complete(done)				up(&(done)->sem)
#define completion_done(done)			(atomic_read(&(done)->sem.count) > 0)
#define complete_all(done)			shim_up(&(done)->sem, INT_MAX / 2)
#define wait_for_completion(done)		down(&(done)->sem)
#define wait_for_completion_interruptible(done)	down_killable(&(done)->sem)
#define wait_for_completion_timeout(done, time)	shim_down(&(done)->sem, time)

struct lock_class_key {};

#define lockdep_init_map(...)			((void)0)
#define lockdep_register_key(key)		((void)0)
#define lockdep_unregister_key(key)		((void)0)
#define lock_map_acquire(map)			((void)0)
#define lock_map_release(map)			((void)0)
#define lockdep_assert_held(lock)		((void)0)
#define lockdep_assert_irqs_disabled()		((void)0)
#define lockdep_assert_preemption_disabled()	((void)0)

#endif
