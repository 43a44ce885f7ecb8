// SPDX-License-Identifier: GPL-2.0
/*
 * Counting each module's runs on the default queue, so that it can wait for its own. A tenant is
 * an entry of a small table, which a module takes with its first submission, in any context.
 * Racing for it can give a module more than one. If the table is full, modules share the last.
 *
 * Runs are counted as they are submitted and as they end, each on the CPU where that happens.
 */
#include "job.h"

/* Tenant 0 stands for none. */
#define NR_TENANTS	256
#define SHARED		(NR_TENANTS - 1)

struct tallies {
	atomic_long_t entered[NR_TENANTS], left[NR_TENANTS];
};

static const struct module *modules[SHARED] __read_mostly;	/* taken by CAS */
static struct tallies __percpu *tallies __read_mostly;

int kws_tenants_init(void)
{
	tallies = alloc_percpu(struct tallies);
	return tallies ? 0 : -ENOMEM;
}

void kws_tenants_exit(void)
{
	free_percpu(tallies);
}

static u8 tenant_of(const struct module *module)
{
	int tenant;

	for (tenant = 1; tenant < SHARED; tenant++)
		if (READ_ONCE(modules[tenant]) == module)
			return tenant;
	for (tenant = 1; tenant < SHARED; tenant++)
		if ((cmpxchg(&modules[tenant], NULL, module) ?: module) == module)
			break;
	return tenant;
}

/* @job has become pending on the default queue. Its run must leave job->tenant. */
void kws_tenant_enter(struct kws_job *job)
{
	if (unlikely(!job->tenant)) {
		if (!job->owner)
			return;
		job->tenant = tenant_of(job->owner);
	}
	atomic_long_inc(&raw_cpu_ptr(tallies)->entered[job->tenant]);
}

/* None of the module's code runs for the run any more. */
void kws_tenant_leave(u8 tenant)
{
	/* Pairs with the smp_mb() in kws_tenant_is_idle(). */
	if (tenant)
		atomic_long_inc_return_release(&raw_cpu_ptr(tallies)->left[tenant]);
}

static unsigned long add_up(const struct module *module, bool left)
{
	unsigned long sum = 0;
	int tenant, cpu;

	for (tenant = 1; tenant < NR_TENANTS; tenant++) {
		if (tenant != SHARED && READ_ONCE(modules[tenant]) != module)
			continue;
		for_each_possible_cpu(cpu) {
			const struct tallies *here = per_cpu_ptr(tallies, cpu);

			sum += atomic_long_read((left ? here->left : here->entered) + tenant);
		}
	}
	return sum;
}

/* Return: true only if, at some instant of the call, no run of @module was counted. */
bool kws_tenant_is_idle(const struct module *module)
{
	unsigned long left = add_up(module, true);

	/* Pairs with kws_tenant_leave(): we see those runs enter, and all that they submitted. */
	smp_mb();
	return left == add_up(module, false);
}

/* @module is idle for good. Its tallies are equal, so another can go on from them. */
void kws_tenant_forget(const struct module *module)
{
	int tenant;

	for (tenant = 1; tenant < SHARED; tenant++)
		if (READ_ONCE(modules[tenant]) == module)
			WRITE_ONCE(modules[tenant], NULL);
}
