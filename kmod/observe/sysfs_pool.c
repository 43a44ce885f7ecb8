// SPDX-License-Identifier: GPL-2.0
/* The files of a pool and of its stations. Their functions are called with the pool's mutex. */
#include "settings.h"
#include "sysfs.h"

static const char * const tier_names[KWS_NR_TIERS] = {
	"cpu", "smt", "cluster", "llc", "node", "remote",
};

static ssize_t show_cpus(const struct kws_subject *of, char *buf)
{
	return sysfs_emit(buf, "%*pbl\n", cpumask_pr_args(of->pool->cpus));
}

static int store_cpus(const struct kws_subject *of, const char *text)
{
	cpumask_var_t cpus;
	int err;

	if (!zalloc_cpumask_var(&cpus, GFP_KERNEL))
		return -ENOMEM;
	/* The hotplug lock has to come before the mutex. */
	mutex_unlock(&of->pool->mutex);
	err = kws_parse_cpus(text, cpus) ?: kws_pool_set_cpus(of->pool, cpus);
	mutex_lock(&of->pool->mutex);
	free_cpumask_var(cpus);
	return err;
}

static ssize_t show_policy(const struct kws_subject *of, char *buf)
{
	return sysfs_emit(buf, "%s\n", kws_policy_names[of->pool->policy]);
}

static int store_policy(const struct kws_subject *of, const char *text)
{
	return kws_parse_policy(text, &of->pool->policy);
}

static ssize_t show_nice(const struct kws_subject *of, char *buf)
{
	return sysfs_emit(buf, "%d\n", of->pool->nice);
}

static int store_nice(const struct kws_subject *of, const char *text)
{
	int nice, err = kws_parse_int(text, MIN_NICE, MAX_NICE, &nice);

	if (!err)
		kws_pool_set_nice(of->pool, nice);
	return err;
}

static ssize_t show_spin(const struct kws_subject *of, char *buf)
{
	return sysfs_emit(buf, "%lu\n", of->pool->spin_ns / NSEC_PER_USEC);
}

static int store_spin(const struct kws_subject *of, const char *text)
{
	int us, err = kws_parse_int(text, 0, KWS_MAX_SPIN_US, &us);

	if (!err)
		WRITE_ONCE(of->pool->spin_ns, us * NSEC_PER_USEC);
	return err;
}

static ssize_t show_spares(const struct kws_subject *of, char *buf)
{
	return sysfs_emit(buf, "%u\n", kws_pool_spares(of->pool));
}

static ssize_t show_online(const struct kws_subject *of, char *buf)
{
	return sysfs_emit(buf, "%d\n", of->station->online);
}

static ssize_t show_node(const struct kws_subject *of, char *buf)
{
	return sysfs_emit(buf, "%d\n", of->pool->sites[of->station->index].node);
}

static ssize_t show_busy(const struct kws_subject *of, char *buf)
{
	return sysfs_emit(buf, "%llu\n", kws_station_busy_ns(of->station));
}

static ssize_t show_depth(const struct kws_subject *of, char *buf)
{
	return sysfs_emit(buf, "%lu\n", kws_station_depth(of->station));
}

static ssize_t show_counter(const struct kws_subject *of, char *buf)
{
	struct kws_stats stats = {};

	kws_station_stats(of->station, &stats);
	return sysfs_emit(buf, "%lu\n", *(unsigned long *)((char *)&stats + of->offset));
}

static ssize_t show_victims(const struct kws_subject *of, char *buf)
{
	const struct kws_station *station = of->station;
	cpumask_var_t group;
	ssize_t length = 0;
	unsigned int i;

	if (!zalloc_cpumask_var(&group, GFP_KERNEL))
		return -ENOMEM;
	for (i = 0; i < station->nr_victims; i++) {
		const struct kws_victim *victim = &station->victims[i];

		cpumask_set_cpu(of->pool->stations[victim->index]->cpu, group);
		if (i + 1 < victim->group_end)
			continue;
		length += sysfs_emit_at(buf, length, "%s %u %*pbl\n", tier_names[victim->tier],
					victim->distance, cpumask_pr_args(group));
		cpumask_clear(group);
	}
	free_cpumask_var(group);
	return kws_whole_lines(buf, length);
}

static ssize_t show_stolen_from(const struct kws_subject *of, char *buf)
{
	ssize_t length = 0;
	int cpu;

	for_each_possible_cpu(cpu) {
		unsigned long count = kws_station_stolen_from(of->station, cpu);

		if (count)
			length += sysfs_emit_at(buf, length, "%d %lu\n", cpu, count);
	}
	return kws_whole_lines(buf, length);
}

#define COUNTER(name, field) \
	KWS_FILE(name, 0444, .show = show_counter, .offset = offsetof(struct kws_stats, field))

static struct attribute *pool_attrs[] = {
	KWS_FILE_RW("cpus", show_cpus, store_cpus),
	KWS_FILE_RW("policy", show_policy, store_policy),
	KWS_FILE_RW("nice", show_nice, store_nice),
	KWS_FILE_RW("spin_us", show_spin, store_spin),
	KWS_FILE_RO("spares", show_spares),
	NULL
};
ATTRIBUTE_GROUPS(pool);

static struct attribute *station_attrs[] = {
	KWS_FILE_RO("online", show_online),
	KWS_FILE_RO("node", show_node),
	KWS_FILE_RO("victims", show_victims),
	KWS_FILE_RO("stolen_from", show_stolen_from),
	KWS_FILE_RO("busy_ns", show_busy),
	KWS_FILE_RO("depth", show_depth),
	COUNTER("tasks", tasks),
	COUNTER("steals_cpu", steals[KWS_TIER_CPU]),
	COUNTER("steals_smt", steals[KWS_TIER_SMT]),
	COUNTER("steals_cluster", steals[KWS_TIER_CLUSTER]),
	COUNTER("steals_llc", steals[KWS_TIER_LLC]),
	COUNTER("steals_node", steals[KWS_TIER_NODE]),
	COUNTER("steals_remote", steals[KWS_TIER_REMOTE]),
	COUNTER("failed_steals", failed_steals),
	COUNTER("leapfrogs", leapfrogs),
	COUNTER("sleeps", sleeps),
	NULL
};
ATTRIBUTE_GROUPS(station);

static const struct kobj_type pool_type = KWS_FOLDER_TYPE(pool_groups);
static const struct kobj_type station_type = KWS_FOLDER_TYPE(station_groups);

int kws_sysfs_add_pool(struct kws_pool *pool)
{
	const struct kws_subject of = { .pool = pool };

	/* A child has no folders: its parent's show it. */
	return pool->parent ? 0 : kws_folder_add_top(&pool->kobj, &pool_type, &of, pool->name);
}

/* Does nothing if the station has its folder. */
int kws_sysfs_add_station(struct kws_station *station)
{
	struct kws_pool *pool = station->pool;
	const struct kws_subject of = { .pool = pool, .station = station };

	if (station->kobj || pool->parent)
		return 0;
	return kws_folder_add(&station->kobj, &station_type, &of, pool->kobj, "cpu", station->cpu);
}

/* Waits for readers and writers, so the pool's mutex must not be held. */
void kws_sysfs_remove_pool(struct kws_pool *pool)
{
	unsigned int i;

	for (i = 0; i < pool->nr_stations; i++)
		kws_folder_remove(pool->stations[i]->kobj);
	kws_folder_remove_top(pool->kobj);
}
