/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The machine, in the shape that the host gives it.
 *
 * Threads on one CPU cannot keep each other out, so every thread has per-CPU variables of its
 * own. That is why there are more possible CPUs than online ones: one for each thread.
 */
#ifndef KWS_SHIM_CPUS_H
#define KWS_SHIM_CPUS_H

#include "library.h"
#include "tasks.h"

#define SHIM_MAX_ONLINE	1024
typedef struct cpumask cpumask_var_t[1];

extern unsigned int nr_cpu_ids;
extern struct cpumask shim_possible, shim_present, shim_online;

/* No thread: kws wants only its affinity. */
extern struct task_struct shim_kthreadd;

extern struct host_shape shim_shape;

/* Each CPU's own mask, and those of its core, its cache and its node. */
extern struct shim_masks {
	struct cpumask single, core, llc, node;
} shim_masks[SHIM_MAX_ONLINE];

/* Make the machine, and adopt the caller. With 0, it has as many CPUs as this process may use. */
void shim_boot(unsigned int cpus);
void kthread_bind(struct task_struct *task, unsigned int cpu);
int set_cpus_allowed_ptr(struct task_struct *task, const struct cpumask *mask);

bool cpumask_and(struct cpumask *both, const struct cpumask *a, const struct cpumask *b);
unsigned int cpumask_weight(const struct cpumask *mask);

#define cpu_possible_mask		(&shim_possible)
#define cpu_online_mask			(&shim_online)
#define cpu_active_mask			cpu_online_mask
#define housekeeping_cpumask(type)	(&shim_present)
#define cpumask_of(cpu)			(&shim_masks[cpu].single)
#define cpumask_bits(mask)		((mask)->bits)
#define cpumask_size()			sizeof(struct cpumask)
#define cpumask_test_cpu(cpu, mask)	test_bit(cpu, (mask)->bits)
#define cpumask_next(cpu, mask)		find_next_bit((mask)->bits, nr_cpu_ids, (cpu) + 1)
#define cpumask_copy(to, from)		cpumask_and(to, from, from)
#define cpumask_equal(a, b)		(!memcmp(a, b, cpumask_size()))
#define cpumask_empty(mask)		(!cpumask_weight(mask))
#define cpumask_intersects(a, b)	cpumask_and(&(struct cpumask){}, a, b)
#define cpumask_clear(mask)		memset(mask, 0, cpumask_size())
#define __cpumask_set_cpu(cpu, mask)	assign_bit(cpu, (mask)->bits, true)
#define zalloc_cpumask_var_node(mask, flags, node) zalloc_cpumask_var(mask, flags)
#define zalloc_cpumask_var(mask, flags)	memset(mask, 0, cpumask_size())
#define free_cpumask_var(mask)		((void)0)
#define cpu_possible(cpu)		cpumask_test_cpu(cpu, cpu_possible_mask)
#define cpu_active(cpu)			cpumask_test_cpu(cpu, cpu_active_mask)
#define cpu_online			cpu_active
#define cpu_dying(cpu)			false
/* Only these can ever be online. */
#define num_possible_cpus()		cpumask_weight(&shim_present)
#define num_online_cpus()		cpumask_weight(cpu_online_mask)
#define raw_smp_processor_id()		((int)current->cpu)
#define smp_processor_id		raw_smp_processor_id

#define for_each_cpu(cpu, mask) \
	for ((cpu) = cpumask_next(-1, mask); (cpu) < nr_cpu_ids; (cpu) = cpumask_next(cpu, mask))
#define for_each_cpu_wrap(cpu, mask, start) for_each_cpu(cpu, mask)
#define for_each_cpu_and(cpu, a, b)	for_each_cpu(cpu, a) if (cpumask_test_cpu(cpu, b))
#define for_each_possible_cpu(cpu)	for ((cpu) = 0; (cpu) < nr_cpu_ids; (cpu)++)
#define for_each_online_cpu(cpu)	for_each_cpu(cpu, cpu_online_mask)

#define NUMA_NO_NODE			(-1)
#define LOCAL_DISTANCE			10
#define MAX_NUMNODES			SHIM_MAX_ONLINE
#define nr_node_ids			((int)DIV_ROUND_UP(shim_shape.cpus, shim_shape.per_node))
#define node_possible(node)		((node) < nr_node_ids)
#define cpu_to_node(cpu)		((int)((cpu) / shim_shape.per_node))
#define cpumask_of_node(n)		(&shim_masks[(n) * shim_shape.per_node].node)
#define node_distance(from, to)		((from) == (to) ? LOCAL_DISTANCE : 2 * LOCAL_DISTANCE)
#define for_each_online_node(node)	for ((node) = 0; (node) < nr_node_ids; (node)++)
#define topology_sibling_cpumask(cpu)	(&shim_masks[cpu].core)
#define topology_cluster_cpumask	topology_sibling_cpumask
#define topology_core_cpumask(cpu)	(&shim_masks[cpu].llc)

/* Hotplug has one client, and only calls it: threads stay where they are. */
enum cpuhp_state { CPUHP_AP_ONLINE_DYN };

int cpuhp_setup_state_nocalls(enum cpuhp_state state, const char *name,
			      int (*came)(unsigned int cpu), int (*going)(unsigned int cpu));
#define cpuhp_remove_state_nocalls(state) ((void)(state))
void cpus_read_lock(void);
void cpus_read_unlock(void);
int add_cpu(unsigned int cpu);
int remove_cpu(unsigned int cpu);

/* A variable's copies lie this far apart, from its own address plus shim_percpu_offset. */
#define SHIM_PERCPU_STRIDE 256

extern uintptr_t shim_percpu_offset;

#define DEFINE_PER_CPU(type, name)	type name __section("_percpu")
#define DECLARE_PER_CPU(type, name)	extern type name
#define per_cpu_ptr(p, cpu) \
	((typeof(p))((uintptr_t)(p) + shim_percpu_offset + (uintptr_t)(cpu) * SHIM_PERCPU_STRIDE))
#define per_cpu(name, cpu)		(*per_cpu_ptr(&(name), cpu))
#define raw_cpu_ptr(p)			per_cpu_ptr(p, get_cpu())
#define this_cpu_ptr			raw_cpu_ptr
#define get_cpu()			(current->number)
#define put_cpu()			((void)0)
#define get_cpu_ptr			raw_cpu_ptr
#define put_cpu_ptr(p)			((void)0)
#define this_cpu_add(name, n)		(*raw_cpu_ptr(&(name)) += (n))
#define this_cpu_inc(name)		this_cpu_add(name, 1)
#define this_cpu_inc_return		this_cpu_inc

void *shim_alloc_percpu(size_t size);
void free_percpu(void *variable);
#define alloc_percpu(type) shim_alloc_percpu(sizeof(type))

#endif
