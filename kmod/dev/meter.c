// SPDX-License-Identifier: GPL-2.0
/* Billing a worker's time and memory to the batch that it works for. */
#include <linux/sched/clock.h>
#include <linux/sched/mm.h>

#include "dev.h"

static unsigned long context_switches(void)
{
	return READ_ONCE(current->nvcsw) + READ_ONCE(current->nivcsw);
}

void kws_meter_start(struct kws_meter *meter, struct kws_bill *bill)
{
	meter->bill = bill;
	meter->old_memcg = set_active_memcg(bill->memcg);
	meter->switches = context_switches();
	meter->runtime = READ_ONCE(current->se.sum_exec_runtime);
	meter->clock = local_clock();
}

/*
 * A module cannot read a thread's exact CPU time. The clock is exact if the
 * thread kept its CPU throughout. If not, the scheduler's total leaves out the
 * time away, but is only as fresh as the last tick or switch.
 */
void kws_meter_stop(struct kws_meter *meter)
{
	u64 now = local_clock();
	s64 ns = now - meter->clock;

	meter->clock = now;
	if (context_switches() != meter->switches)
		ns = min_t(s64, ns, READ_ONCE(current->se.sum_exec_runtime) - meter->runtime);
	if (ns > 0)
		atomic64_add(ns, &meter->bill->cpu_ns);
	set_active_memcg(meter->old_memcg);
}
