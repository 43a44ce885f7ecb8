// SPDX-License-Identifier: GPL-2.0
/* Making another worker's thread run a full barrier. It is interrupted only if it is running. */
#include <linux/rcupdate.h>

#include "compat.h"
#include "sched.h"

/*
 * Return: @worker's thread, if it may be running; or NULL if it will run a full barrier first. The
 * sleep hook has one for a thread that was preempted. Without it, only a wake-up is sure to.
 */
static struct task_struct *running_thread(const struct kws_worker *worker)
{
	struct task_struct *task = READ_ONCE(worker->task);

	return task && kws_task_is_active(task, !READ_ONCE(worker->hooked)) ? task : NULL;
}

bool kws_may_be_running(const struct kws_worker *worker)
{
	bool running;

	rcu_read_lock();
	running = running_thread(worker);
	rcu_read_unlock();
	return running;
}

static void run_barrier(void *unused)
{
	/* Pairs with those in kws_force_barrier(). */
	smp_mb();
}

/*
 * Interrupts are on. Return: whether that took an interrupt.
 *
 * The thread may leave the CPU before our interrupt arrives. If it does, or another guest comes,
 * a full barrier comes between that and its next fork or join: the scheduler's, or the CAS in
 * guest_enter(). If it left before we looked, we see all that it stored.
 */
bool kws_force_barrier(struct kws_worker *worker)
{
	struct task_struct *task;

	/* A task leaves its worker before it exits, and is freed a grace period after that. */
	rcu_read_lock();
	/* SEIZE: the alert, before our look at the thread. Pairs as said above, or kws_resume(). */
	smp_mb();
	task = running_thread(worker);
	/* This fails only on a CPU that is offline, and so has switched the task out. */
	if (task)
		smp_call_function_single(task_cpu(task), run_barrier, NULL, true);
	/* Pairs with run_barrier(), or with the scheduler's release of the thread. */
	smp_mb();
	rcu_read_unlock();
	return task;
}
