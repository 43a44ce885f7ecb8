// SPDX-License-Identifier: GPL-2.0
/* The shim's host as a real process: pthreads, futexes and clocks. */
#include <linux/futex.h>
#include <linux/membarrier.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "kernel.h"

/* By the shim's numbers. Constant after host_boot(). */
static int real_cpus[SHIM_MAX_ONLINE];
/* By task. An entry belongs to whoever starts and joins the thread. */
static struct thread {
	pthread_t handle;
	struct task_struct *task;
	void (*body)(struct task_struct *task);
} threads[NR_CPUS];

/* It does not look at the real topology: all CPUs count as sharing one cache. */
struct host_shape host_boot(struct task_struct *first, unsigned int cpus)
{
	cpu_set_t allowed;
	int real = -1;

	WARN(syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) ||
	     sched_getaffinity(0, sizeof(allowed), &allowed),
	     "the hosted build needs membarrier() and sched_getaffinity(): %m\n");
	cpus = cpus ?: min(CPU_COUNT(&allowed), SHIM_MAX_ONLINE);
	/* If there are too few, go round again. */
	for (unsigned int cpu = 0; cpu < cpus; cpu++) {
		do {
			real = (real + 1) % CPU_SETSIZE;
		} while (!CPU_ISSET(real, &allowed));
		real_cpus[cpu] = real;
	}
	return (struct host_shape){ cpus, 1, cpus, cpus };
}

static s64 read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

s64 host_now(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

s64 host_roughly_now(void)
{
	return read_clock(CLOCK_MONOTONIC_COARSE);
}

s64 host_busy_ns(void)
{
	return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

static void *thread_main(void *data)
{
	struct thread *thread = data;

	thread->body(thread->task);
	return NULL;
}

int host_start(struct task_struct *task, void (*body)(struct task_struct *task))
{
	struct thread *thread = &threads[task->number];
	pthread_attr_t attr;
	int error;

	thread->task = task;
	thread->body = body;
	pthread_attr_init(&attr);
	/* The thread's own variables, and ThreadSanitizer's, come out of this too. */
	pthread_attr_setstacksize(&attr, THREAD_SIZE + 2UL * SZ_1M);
	error = pthread_create(&thread->handle, &attr, thread_main, thread);
	pthread_attr_destroy(&attr);
	return -error;
}

void host_join(struct task_struct *task)
{
	pthread_join(threads[task->number].handle, NULL);
}

void host_exit(void)
{
	pthread_detach(pthread_self());
	pthread_exit(NULL);
}

void host_confine(struct task_struct *task, const struct cpumask *mask)
{
	pthread_t thread = task == current ? pthread_self() : threads[task->number].handle;
	unsigned int cpu;
	cpu_set_t set;

	CPU_ZERO(&set);
	for_each_cpu(cpu, mask)
		CPU_SET(real_cpus[cpu], &set);
	WARN_ON(pthread_setaffinity_np(thread, sizeof(set), &set));
}

void host_yield(void)
{
	sched_yield();
}

void host_barrier(void)
{
	WARN_ON(syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0));
}

void host_wait(int *word, int value, s64 deadline)
{
	struct timespec at = { deadline / NSEC_PER_SEC, deadline % NSEC_PER_SEC };

	syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, value,
		deadline == KTIME_MAX ? NULL : &at, NULL, FUTEX_BITSET_MATCH_ANY);
}

void host_wake(int *word)
{
	syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX);
}
