// SPDX-License-Identifier: GPL-2.0
#include "kernel.h"

__thread struct task_struct *current;
__thread int shim_resched;

/* Entries are reused a grace period after their thread's end, as the kernel's are freed. */
static struct task_struct tasks[NR_CPUS];

/* How many tasks are awake on each CPU. */
static struct {
	atomic_t count;
} ____cacheline_aligned awake[SHIM_MAX_ONLINE];

void shim_set_awake(bool is_awake)
{
	atomic_add(is_awake ? 1 : -1, &awake[current->cpu].count);
}

static void become(struct task_struct *task)
{
	current = task;
	task->stack_end = (unsigned long)__builtin_frame_address(0) - THREAD_SIZE;
}

struct task_struct *shim_adopt(void)
{
	tasks->taken = true;
	tasks->on_cpu = true;
	become(tasks);
	atomic_set(&awake->count, 1);
	return current;
}

static struct task_struct *take_task(void)
{
	for (unsigned int number = 0; number < nr_cpu_ids; number++) {
		struct task_struct *task = &tasks[number];

		if (!READ_ONCE(task->taken) && !xchg(&task->taken, true)) {
			task->number = number;
			task->cpu = 0;
			task->flags = PF_KTHREAD;
			task->real_parent = &shim_kthreadd;
			WRITE_ONCE(task->on_cpu, true);
			WRITE_ONCE(task->should_stop, false);
			WRITE_ONCE(task->__state, TASK_UNINTERRUPTIBLE);
			return task;
		}
	}
	return NULL;
}

static void release_task(struct task_struct *task)
{
	synchronize_rcu();
	/* Pairs with the exchange in take_task(). */
	smp_store_release(&task->taken, false);
}

static void thread_body(struct task_struct *task)
{
	become(task);
	/* Pairs with wake_up_process(): we see where we were bound. */
	while (smp_load_acquire(&task->__state) != TASK_RUNNING)
		host_wait(&task->__state, TASK_UNINTERRUPTIBLE, KTIME_MAX);
	shim_set_awake(true);
	if (!kthread_should_stop())
		task->fn(task->data);
	shim_set_awake(false);
}

struct task_struct *shim_kthread(int (*fn)(void *data), void *data)
{
	struct task_struct *task = take_task();
	int error;

	if (!task)
		return ERR_PTR(-EAGAIN);
	task->fn = fn;
	task->data = data;
	error = host_start(task, thread_body);
	if (error) {
		release_task(task);
		return ERR_PTR(error);
	}
	host_confine(task, cpu_online_mask);
	return task;
}

int kthread_stop(struct task_struct *task)
{
	/* Pairs with kthread_should_stop(). */
	smp_store_release(&task->should_stop, true);
	wake_up_process(task);
	host_join(task);
	release_task(task);
	return 0;
}

void shim_exit(void)
{
	shim_set_awake(false);
	release_task(current);
	host_exit();
}

void kthread_bind(struct task_struct *task, unsigned int cpu)
{
	task->cpu = cpu;
	host_confine(task, cpumask_of(cpu));
}

int set_cpus_allowed_ptr(struct task_struct *task, const struct cpumask *mask)
{
	struct cpumask online;

	/* Only a thread itself may change its CPU here. A worker does so before its next job. */
	if (task != current)
		return 0;
	if (!cpumask_and(&online, mask, cpu_online_mask))
		return -EINVAL;
	shim_set_awake(false);
	if (!cpumask_test_cpu(task->cpu, &online))
		task->cpu = cpumask_next(-1, &online);
	shim_set_awake(true);
	host_confine(task, &online);
	return 0;
}

void shim_block(int *word, int value, s64 deadline)
{
	struct preempt_notifier *notifier;

	WARN(current->depth, "sleep in atomic context\n");
	current->blocked = true;
	preempt_disable();
	hlist_for_each_entry(notifier, &current->preempt_notifiers, link)
		notifier->ops->sched_out(notifier, NULL);
	preempt_enable();
	shim_set_awake(false);
	/* Pairs with the barrier after a thief has read it. */
	smp_store_release(&current->on_cpu, false);
	host_wait(word, value, deadline);
	WRITE_ONCE(current->on_cpu, true);
	shim_set_awake(true);
	current->blocked = false;
	preempt_disable();
	hlist_for_each_entry(notifier, &current->preempt_notifiers, link)
		notifier->ops->sched_in(notifier, smp_processor_id());
	preempt_enable();
}

long schedule_timeout(long timeout)
{
	s64 deadline = shim_deadline(timeout);

	for (;;) {
		/* Pairs with wake_up_process(). */
		int state = smp_load_acquire(&current->__state);

		if (state == TASK_RUNNING || ktime_get() >= deadline)
			break;
		shim_block(&current->__state, state, deadline);
	}
	__set_current_state(TASK_RUNNING);
	return timeout == MAX_SCHEDULE_TIMEOUT ? timeout : shim_jiffies_until(deadline);
}

bool wake_up_process(struct task_struct *task)
{
	/* Pairs with set_current_state(): the sleeper sees our news, or we see it asleep. */
	if (xchg(&task->__state, TASK_RUNNING) == TASK_RUNNING)
		return false;
	host_wake(&task->__state);
	return true;
}

void rcuwait_wake_up(struct rcuwait *wait)
{
	struct task_struct *task;

	rcu_read_lock();
	/* Pairs with set_current_state() in the waiter. */
	smp_mb();
	task = READ_ONCE(wait->task);
	if (task)
		wake_up_process(task);
	rcu_read_unlock();
}

bool single_task_running(void)
{
	return atomic_read(&awake[current->cpu].count) <= 1;
}

/* The host preempts by itself. This only spares a thread that polls its whole time slice. */
void cond_resched(void)
{
	static __thread unsigned int calls;

	if (!(++calls % 64) && !single_task_running())
		host_yield();
}

void synchronize_rcu(void)
{
	/* Pairs with rcu_read_lock(). */
	host_barrier();
	for (unsigned int number = 0; number < nr_cpu_ids; number++)
		/* Pairs with rcu_read_unlock(). */
		while (smp_load_acquire(&tasks[number].depth))
			host_yield();
}
