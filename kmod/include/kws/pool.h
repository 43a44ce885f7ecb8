/* SPDX-License-Identifier: GPL-2.0 */
/* Pools: one worker thread for each CPU of a mask. Most clients share the default one. */
#ifndef KWS_POOL_H
#define KWS_POOL_H

#include <linux/cpumask.h>

#include <kws/types.h>

/* The size of a pool's or a queue's name, with its NUL. */
#define KWS_NAME_SIZE 32

/**
 * enum kws_policy - how a thief chooses its victim
 * @KWS_POLICY_DEFAULT: as the module parameter "policy" says
 * @KWS_POLICY_TOPOLOGY: nearest tier first, at random within a tier; in a large pool, now and then
 *                       a victim from anywhere before those
 * @KWS_POLICY_RANDOM: uniformly at random
 */
enum kws_policy {
	KWS_POLICY_DEFAULT,
	KWS_POLICY_TOPOLOGY,
	KWS_POLICY_RANDOM,
};

/**
 * enum kws_tier - the nearest thing that two CPUs share
 * @KWS_TIER_CPU: they are one CPU, as for a spare and the worker that it relieves
 * @KWS_TIER_SMT: a core
 * @KWS_TIER_CLUSTER: a cluster
 * @KWS_TIER_LLC: the last-level cache
 * @KWS_TIER_NODE: a NUMA node
 * @KWS_TIER_REMOTE: nothing
 * @KWS_NR_TIERS: the number of tiers
 */
enum kws_tier {
	KWS_TIER_CPU,
	KWS_TIER_SMT,
	KWS_TIER_CLUSTER,
	KWS_TIER_LLC,
	KWS_TIER_NODE,
	KWS_TIER_REMOTE,
	KWS_NR_TIERS
};

/**
 * struct kws_pool_attr - a pool's options; zero means the default
 * @cpus: its CPUs, online or not; by default, as the module parameter "cpus" says
 * @policy: how its thieves choose victims
 * @nice: its threads' nice value; by default, as the module parameter "nice" says
 * @max_spares: the most threads that it may add to relieve workers that sleep or
 *              run long, up to 4096; negative for none. One queue can then take
 *              them all. By default each queue has a budget of its own,
 *              and the pool a cap of 16384.
 */
struct kws_pool_attr {
	const struct cpumask *cpus;
	enum kws_policy policy;
	int nice;
	int max_spares;
};

/**
 * struct kws_stats - event counts since a pool was made; they wrap like unsigned long
 * @tasks: jobs, forked and spawned tasks, and frames run
 * @steals: jobs and tasks taken from another worker, by the victim's tier
 * @failed_steals: looks at another CPU's work that came away with nothing
 * @leapfrogs: those of @steals that a waiting join made
 * @sleeps: times that a worker slept, idle or in a join
 */
struct kws_stats {
	unsigned long tasks;
	unsigned long steals[KWS_NR_TIERS];
	unsigned long failed_steals;
	unsigned long leapfrogs;
	unsigned long sleeps;
};

struct kws_pool *__must_check kws_pool_create(const char *name, const struct kws_pool_attr *attr);
void kws_pool_destroy(struct kws_pool *pool);
void kws_pool_stats(struct kws_pool *pool, struct kws_stats *stats);

#endif
