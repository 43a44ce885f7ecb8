// SPDX-License-Identifier: GPL-2.0
/*
 * The CPU time that queues use. A thread's time is charged to its payer, which is the queue that
 * it last worked for, so that includes its search for more. A row of one queue's jobs therefore
 * reads no clock; only a new payer and a context switch do.
 *
 * worker->paid_until says how far the thread's time has been added to the payer's. It is 0 while
 * the sleep hook knows the thread to be off its CPU.
 */
#include <linux/rcupdate.h>

#include "cpu.h"

/* Without the hook, the scheduler's own count has to do, which moves only at ticks and switches. */
static u64 clock_of(const struct kws_worker *worker, const struct task_struct *task)
{
	if (READ_ONCE(worker->hooked))
		return kws_clock();
	/* The scheduler writes it under a lock that is not ours. A clock must not read 0. */
	return data_race(task->se.sum_exec_runtime) + 1;
}

static u64 unpaid(const struct kws_worker *worker, u64 now)
{
	u64 since = atomic64_read(&worker->paid_until);

	return since && now > since ? now - since : 0;
}

/* Preemption is off, which keeps the payer from being freed. */
static void pay(struct kws_worker *worker, u64 now, u64 from_now)
{
	struct kws_account *payer = READ_ONCE(worker->payer);
	u64 due = unpaid(worker, now);

	atomic64_set(&worker->paid_until, from_now);
	if (!payer)
		return;
	/* Pairs with the smp_rmb() in kws_usage_paid(). */
	smp_wmb();
	atomic64_add(due, per_cpu_ptr(payer->cpu_ns, smp_processor_id()));
}

/* Called by @worker's own thread, which holds a job of @payer unless that is NULL. */
void kws_usage_switch(struct kws_worker *worker, struct kws_account *payer)
{
	u64 now;

	preempt_disable();
	now = clock_of(worker, current);
	pay(worker, now, now);
	/* Pairs with the acquire in owed_by(): the new payer owes nothing from before. */
	smp_store_release(&worker->payer, payer);
	preempt_enable();
}

/* These two are for the sleep hook. */
void kws_usage_pause(struct kws_worker *worker)
{
	pay(worker, kws_clock(), 0);
}

void kws_usage_resume(struct kws_worker *worker)
{
	atomic64_set(&worker->paid_until, kws_clock());
}

/* Return: the time that @worker has used for @account, and not yet added to its sum. */
static u64 owed_by(const struct kws_worker *worker, const struct kws_account *account)
{
	struct task_struct *task;
	u64 owed = 0;

	/* This also keeps the task, which is cleared before it is stopped, from being freed. */
	preempt_disable();
	task = READ_ONCE(worker->task);
	/* Pairs with the release in kws_usage_switch(). */
	if (task && smp_load_acquire(&worker->payer) == account)
		owed = unpaid(worker, clock_of(worker, task));
	preempt_enable();
	return READ_ONCE(worker->payer) == account ? owed : 0;
}

/* Return: the time that has been added to @account's sum, which its annexes share. */
u64 kws_usage_paid(const struct kws_account *account)
{
	u64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += atomic64_read(per_cpu_ptr(account->cpu_ns, cpu));
	/* Pairs with the smp_wmb() in pay(). */
	smp_rmb();
	return sum;
}

/* Return: the rest. After kws_usage_paid(), this can miss a payment but counts none twice. */
u64 kws_usage_owed(struct kws_pool *pool, const struct kws_account *account)
{
	struct kws_worker *worker;
	unsigned int cursor = 0;
	u64 sum = 0;

	while ((worker = kws_pool_next_worker(pool, &cursor)))
		sum += owed_by(worker, account);
	return sum;
}

/* @account's last job has ended. It may be freed a grace period after this. */
void kws_usage_forget(struct kws_pool *pool, struct kws_account *account)
{
	struct kws_worker *worker;
	unsigned int cursor = 0;

	while ((worker = kws_pool_next_worker(pool, &cursor)))
		if (READ_ONCE(worker->payer) == account)
			cmpxchg(&worker->payer, account, NULL);
}
