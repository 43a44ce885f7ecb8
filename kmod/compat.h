/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between kernels and architectures. Kbuild probes the KWS_HAVE_* names. */
#ifndef KWS_COMPAT_H
#define KWS_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/topology.h>

#ifdef CONFIG_STACK_GROWSUP
#error "the stack guard needs a stack that grows down"
#endif

#ifdef KWS_HAVE_BLK_MODE
#define KWS_BLK_OPEN_WRITE BLK_OPEN_WRITE
#else
#define KWS_BLK_OPEN_WRITE FMODE_WRITE
#endif

static inline void kws_hrtimer_setup(struct hrtimer *timer,
				     enum hrtimer_restart (*fn)(struct hrtimer *),
				     enum hrtimer_mode mode)
{
#ifdef KWS_HAVE_HRTIMER_SETUP
	hrtimer_setup(timer, fn, CLOCK_MONOTONIC, mode);
#else
	hrtimer_init(timer, CLOCK_MONOTONIC, mode);
	timer->function = fn;
#endif
}

/* These two need both CPUs online. */
static inline bool kws_cpus_share_cluster(unsigned int a, unsigned int b)
{
#if defined(CONFIG_X86) && !defined(KWS_HAVE_CLUSTER_MASK)
	return false;
#else
	return cpumask_test_cpu(b, topology_cluster_cpumask(a));
#endif
}

static inline bool kws_cpus_share_llc(unsigned int a, unsigned int b)
{
#if defined(CONFIG_X86) && defined(KWS_HAVE_PER_CPU_LLC_ID)
	return per_cpu_llc_id(a) == per_cpu_llc_id(b);
#elif defined(CONFIG_X86)
	return get_llc_id(a) == get_llc_id(b);
#elif defined(CONFIG_GENERIC_ARCH_TOPOLOGY)
	return cpumask_test_cpu(b, &cpu_topology[a].llc_sibling);
#else
	return cpumask_test_cpu(b, topology_core_cpumask(a));
#endif
}

#endif
