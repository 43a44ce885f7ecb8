/* SPDX-License-Identifier: GPL-2.0 */
/* The simulated machine. Its costs are assumed, not measured: docs/performance.md lists them. */
#ifndef KWS_SIM_MACHINE_H
#define KWS_SIM_MACHINE_H

#include "../shim/kernel.h"

#define SIM_PER_CORE	2
#define SIM_PER_LLC	16
#define SIM_PER_NODE	64

/* A marked access, by where the cache line was last used. Plain accesses are free. */
#define SIM_HIT_NS	1
#define SIM_LLC_NS	25
#define SIM_NODE_NS	80
#define SIM_REMOTE_NS	200

#define SIM_CLOCK_NS	20
#define SIM_WAKER_NS	1000	/* what a wake-up costs the waker */
#define SIM_WAKE_NS	5000	/* and how much later the woken thread runs */

/* Outside a measurement accesses are free, and nothing is counted. */
extern bool sim_measuring;
extern u64 sim_wakeups;

/* cache.c: account for an access at @now. Return: when it is done. */
s64 sim_access(uintptr_t address, bool write, unsigned int cpu, s64 now);
/* Return: how long the CPU @to takes to get a line of data that the CPU @from has. */
s64 sim_fetch_ns(unsigned int from, unsigned int to);

#endif
