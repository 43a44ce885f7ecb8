// SPDX-License-Identifier: GPL-2.0
#include "kernel.h"

/* Besides two workers for each CPU: a default pool's spares, and a few others. */
#define EXTRA_THREADS 192

/* All but shim_online are constant after shim_boot(). That changes under hotplug_lock. */
unsigned int nr_cpu_ids;
struct cpumask shim_possible, shim_present, shim_online;
struct host_shape shim_shape;
struct shim_masks shim_masks[SHIM_MAX_ONLINE];
uintptr_t shim_percpu_offset;

static DEFINE_MUTEX(hotplug_lock);
static int (*hotplug_calls[2])(unsigned int cpu);	/* by whether it is coming */

/* The linker's. Weak, for a program without such variables. */
extern char __start_shim_percpu[] __attribute__((weak));
extern char __stop_shim_percpu[] __attribute__((weak));

static void place_static_percpu(void)
{
	static char copies[NR_CPUS][SHIM_PERCPU_STRIDE] ____cacheline_aligned;

	WARN_ON(__stop_shim_percpu - __start_shim_percpu > SHIM_PERCPU_STRIDE);
	shim_percpu_offset = (uintptr_t)copies - (uintptr_t)__start_shim_percpu;
}

struct task_struct shim_kthreadd;

void *shim_alloc_percpu(size_t size)
{
	void *copies = kcalloc(nr_cpu_ids, SHIM_PERCPU_STRIDE, GFP_KERNEL);

	WARN_ON(size > SHIM_PERCPU_STRIDE);
	return copies ? (void *)((uintptr_t)copies - shim_percpu_offset) : NULL;
}

void free_percpu(void *variable)
{
	if (variable)
		kfree(per_cpu_ptr(variable, 0));
}

static void set_group(struct cpumask *mask, unsigned int cpu, unsigned int size)
{
	bitmap_set(mask->bits, cpu - cpu % size, size);
}

void shim_boot(unsigned int cpus)
{
	WARN_ON(cpus > SHIM_MAX_ONLINE);
	shim_shape = host_boot(shim_adopt(), cpus);
	nr_cpu_ids = 3 * shim_shape.cpus + EXTRA_THREADS;
	set_group(&shim_possible, 0, nr_cpu_ids);
	set_group(&shim_present, 0, shim_shape.cpus);
	shim_online = shim_present;
	shim_kthreadd.cpus_mask = shim_present;
	for (unsigned int cpu = 0; cpu < shim_shape.cpus; cpu++) {
		set_group(&shim_masks[cpu].single, cpu, 1);
		set_group(&shim_masks[cpu].core, cpu, shim_shape.per_core);
		set_group(&shim_masks[cpu].llc, cpu, shim_shape.per_llc);
		set_group(&shim_masks[cpu].node, cpu, shim_shape.per_node);
	}
	place_static_percpu();
	host_confine(current, cpu_online_mask);
	shim_timers_start();
}

bool cpumask_and(struct cpumask *both, const struct cpumask *a, const struct cpumask *b)
{
	for (size_t i = 0; i < ARRAY_SIZE(both->bits); i++)
		both->bits[i] = READ_ONCE(a->bits[i]) & READ_ONCE(b->bits[i]);
	return !cpumask_empty(both);
}

unsigned int cpumask_weight(const struct cpumask *mask)
{
	unsigned int weight = 0;

	for (size_t i = 0; i < ARRAY_SIZE(mask->bits); i++)
		weight += hweight64(READ_ONCE(mask->bits[i]));
	return weight;
}

int cpuhp_setup_state_nocalls(enum cpuhp_state state, const char *name,
			      int (*came)(unsigned int cpu), int (*going)(unsigned int cpu))
{
	hotplug_calls[true] = came;
	hotplug_calls[false] = going;
	return state;
}

void cpus_read_lock(void)
{
	mutex_lock(&hotplug_lock);
}

void cpus_read_unlock(void)
{
	mutex_unlock(&hotplug_lock);
}

static int plug(unsigned int cpu, bool online)
{
	int error;

	mutex_lock(&hotplug_lock);
	assign_bit(cpu, shim_online.bits, online);
	error = hotplug_calls[online](cpu);
	mutex_unlock(&hotplug_lock);
	return error;
}

int add_cpu(unsigned int cpu)
{
	return plug(cpu, true);
}

int remove_cpu(unsigned int cpu)
{
	return plug(cpu, false);
}
