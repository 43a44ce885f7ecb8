/* SPDX-License-Identifier: GPL-2.0 */
/* What the shim stands on: either a real process (host.c), or a simulated machine (sim/). */
#ifndef KWS_SHIM_HOST_H
#define KWS_SHIM_HOST_H

#include "language.h"

struct cpumask;
struct task_struct;

/* How many CPUs in a row share each part. */
struct host_shape {
	unsigned int cpus, per_core, per_llc, per_node;
};

/* @cpus is a wish, and 0 is none. The caller is to be the first task. */
struct host_shape host_boot(struct task_struct *first, unsigned int cpus);

s64 host_now(void);
/* Cheaper, and may be some milliseconds behind. */
s64 host_roughly_now(void);
/* The CPU time that all threads have used. */
s64 host_busy_ns(void);

/* Return: 0, or a negative errno. */
int host_start(struct task_struct *task, void (*body)(struct task_struct *task));
void host_join(struct task_struct *task);
/* For a thread that nobody will join. */
__noreturn void host_exit(void);
void host_confine(struct task_struct *task, const struct cpumask *mask);
void host_yield(void);
/* A full barrier on every thread. */
void host_barrier(void);

/* A futex. The wait may end early, and the wake may name memory that is gone. */
void host_wait(int *word, int value, s64 deadline);
void host_wake(int *word);

/* Every marked access passes through host_touch(), which the simulation charges for. */
#ifdef SHIM_SIMULATED
void host_charge(uintptr_t address, bool write);
void host_spend(s64 ns);
#define host_touch(p, write) \
	({ __auto_type __at = (p); host_charge((uintptr_t)__at, write); __at; })
#define cpu_relax()		host_spend(20)
#else
#define host_touch(p, write)	(p)
#ifdef __x86_64__
#define cpu_relax()		__builtin_ia32_pause()
#else
#define cpu_relax()		barrier()
#endif
#endif

#endif
