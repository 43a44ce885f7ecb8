// SPDX-License-Identifier: GPL-2.0
/* Adding a worker's time to that of the batch that it works for. */
#include <linux/sched/clock.h>

#include "dev.h"

static unsigned long context_switches(void)
{
	return READ_ONCE(current->nvcsw) + READ_ONCE(current->nivcsw);
}

void kws_billing_start(struct kws_billing *billing, atomic64_t *cpu_ns)
{
	billing->cpu_ns = cpu_ns;
	billing->switches = context_switches();
	billing->runtime = READ_ONCE(current->se.sum_exec_runtime);
	billing->clock = local_clock();
}

/*
 * A module cannot read a thread's exact CPU time. The clock is exact if the
 * thread kept its CPU throughout. If not, the scheduler's total leaves out the
 * time away, but is only as fresh as the last tick or switch.
 */
void kws_billing_stop(struct kws_billing *billing)
{
	u64 now = local_clock();
	s64 ns = now - billing->clock;

	billing->clock = now;
	if (context_switches() != billing->switches)
		ns = min_t(s64, ns, READ_ONCE(current->se.sum_exec_runtime) - billing->runtime);
	if (ns > 0)
		atomic64_add(ns, billing->cpu_ns);
}
