// SPDX-License-Identifier: GPL-2.0
/* /sys/kernel/kws: a folder for each pool, and in it one for each station. */
#include <linux/delay.h>
#include <linux/kobject.h>
#include <linux/slab.h>
#include <linux/sysfs.h>

#include "pool.h"

/* A folder. Its kobject may outlive what it shows, but no file is read by then. */
struct folder {
	struct kobject kobj;
	struct kws_pool *pool;
	struct kws_station *station;
};

struct file_type {
	struct attribute attr;
	ssize_t (*show)(const struct folder *folder, const struct file_type *type, char *buf);
	size_t offset;		/* of a counter in struct kws_stats */
};

const char * const kws_policy_names[] = {
	[KWS_POLICY_DEFAULT] = "",
	[KWS_POLICY_TOPOLOGY] = "topology",
	[KWS_POLICY_RANDOM] = "random",
};

static const char * const tier_names[KWS_NR_TIERS] = {
	"cpu", "smt", "cluster", "llc", "node", "remote",
};

static struct kset *root;
/* Their release is our code, and a debug option delays it. */
static atomic_t nr_folders;
/* Makes looking for a pool's name and adding it one step. */
static DEFINE_MUTEX(names_mutex);

static ssize_t show_cpus(const struct folder *folder, const struct file_type *type, char *buf)
{
	return sysfs_emit(buf, "%*pbl\n", cpumask_pr_args(folder->pool->cpus));
}

static ssize_t show_policy(const struct folder *folder, const struct file_type *type, char *buf)
{
	return sysfs_emit(buf, "%s\n", kws_policy_names[folder->pool->policy]);
}

static ssize_t show_spares(const struct folder *folder, const struct file_type *type, char *buf)
{
	return sysfs_emit(buf, "%u\n", folder->pool->nr_spares);
}

static ssize_t show_online(const struct folder *folder, const struct file_type *type, char *buf)
{
	return sysfs_emit(buf, "%d\n", folder->station->online);
}

static ssize_t show_node(const struct folder *folder, const struct file_type *type, char *buf)
{
	return sysfs_emit(buf, "%d\n", folder->pool->sites[folder->station->index].node);
}

static ssize_t show_counter(const struct folder *folder, const struct file_type *type, char *buf)
{
	struct kws_stats stats = {};

	kws_station_stats(folder->station, &stats);
	return sysfs_emit(buf, "%lu\n", *(unsigned long *)((char *)&stats + type->offset));
}

/* A list that fills the page ends with its last whole line. */
static ssize_t whole_lines(const char *buf, ssize_t length)
{
	while (length && buf[length - 1] != '\n')
		length--;
	return length;
}

static ssize_t show_victims(const struct folder *folder, const struct file_type *type, char *buf)
{
	const struct kws_station *station = folder->station;
	cpumask_var_t group;
	ssize_t length = 0;
	unsigned int i;

	if (!zalloc_cpumask_var(&group, GFP_KERNEL))
		return -ENOMEM;
	for (i = 0; i < station->nr_victims; i++) {
		const struct kws_victim *victim = &station->victims[i];

		cpumask_set_cpu(folder->pool->stations[victim->index]->cpu, group);
		if (i + 1 < victim->group_end)
			continue;
		length += sysfs_emit_at(buf, length, "%s %u %*pbl\n", tier_names[victim->tier],
					victim->distance, cpumask_pr_args(group));
		cpumask_clear(group);
	}
	free_cpumask_var(group);
	return whole_lines(buf, length);
}

static ssize_t show_stolen_from(const struct folder *folder, const struct file_type *type,
				char *buf)
{
	ssize_t length = 0;
	int cpu;

	for_each_cpu(cpu, folder->pool->cpus) {
		const struct kws_station *victim = folder->pool->by_cpu[cpu];
		unsigned long count;

		count = victim ? kws_station_stolen_from(folder->station, victim->index) : 0;
		if (count)
			length += sysfs_emit_at(buf, length, "%d %lu\n", cpu, count);
	}
	return whole_lines(buf, length);
}

#define FILE_TYPE(file, fn, at) \
	(&(&(struct file_type) { { .name = file, .mode = 0444 }, fn, at })->attr)
#define COUNTER(file, field) FILE_TYPE(file, show_counter, offsetof(struct kws_stats, field))

static struct attribute *pool_attrs[] = {
	FILE_TYPE("cpus", show_cpus, 0),
	FILE_TYPE("policy", show_policy, 0),
	FILE_TYPE("spares", show_spares, 0),
	NULL
};
ATTRIBUTE_GROUPS(pool);

static struct attribute *station_attrs[] = {
	FILE_TYPE("online", show_online, 0),
	FILE_TYPE("node", show_node, 0),
	FILE_TYPE("victims", show_victims, 0),
	FILE_TYPE("stolen_from", show_stolen_from, 0),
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

static ssize_t show(struct kobject *kobj, struct attribute *attr, char *buf)
{
	const struct file_type *type = container_of(attr, struct file_type, attr);
	const struct folder *folder = container_of(kobj, struct folder, kobj);
	ssize_t ret;

	mutex_lock(&folder->pool->mutex);
	ret = type->show(folder, type, buf);
	mutex_unlock(&folder->pool->mutex);
	return ret;
}

static void release(struct kobject *kobj)
{
	kfree(container_of(kobj, struct folder, kobj));
	atomic_dec(&nr_folders);
}

static const struct sysfs_ops ops = { .show = show };

static const struct kobj_type pool_type = {
	.release = release,
	.sysfs_ops = &ops,
	.default_groups = pool_groups,
};

static const struct kobj_type station_type = {
	.release = release,
	.sysfs_ops = &ops,
	.default_groups = station_groups,
};

/* Make @station's folder, or @pool's if @station is NULL. */
static int add_folder(struct kws_pool *pool, struct kws_station *station)
{
	struct folder *folder = kzalloc(sizeof(*folder), GFP_KERNEL);
	int err;

	if (!folder)
		return -ENOMEM;
	atomic_inc(&nr_folders);
	folder->pool = pool;
	folder->station = station;
	if (station) {
		err = kobject_init_and_add(&folder->kobj, &station_type, pool->kobj, "cpu%u",
					   station->cpu);
	} else {
		folder->kobj.kset = root;
		err = kobject_init_and_add(&folder->kobj, &pool_type, NULL, "%s", pool->name);
	}
	if (err)
		kobject_put(&folder->kobj);
	else if (station)
		station->kobj = &folder->kobj;
	else
		pool->kobj = &folder->kobj;
	return err;
}

int kws_sysfs_add_pool(struct kws_pool *pool)
{
	struct kobject *twin;
	int err;

	/* Look first, because sysfs answers a duplicate with a stack trace. */
	mutex_lock(&names_mutex);
	twin = kset_find_obj(root, pool->name);
	err = twin ? -EEXIST : add_folder(pool, NULL);
	kobject_put(twin);
	mutex_unlock(&names_mutex);
	return err;
}

/* Does nothing if the station has its folder. */
int kws_sysfs_add_station(struct kws_station *station)
{
	return station->kobj ? 0 : add_folder(station->pool, station);
}

/* Waits for readers, so the pool's mutex must not be held. */
void kws_sysfs_remove_pool(struct kws_pool *pool)
{
	unsigned int i;

	for (i = 0; i < pool->nr_stations; i++) {
		kobject_del(pool->stations[i]->kobj);
		kobject_put(pool->stations[i]->kobj);
	}
	mutex_lock(&names_mutex);
	kobject_del(pool->kobj);
	mutex_unlock(&names_mutex);
	kobject_put(pool->kobj);
}

int kws_sysfs_init(void)
{
	root = kset_create_and_add("kws", NULL, kernel_kobj);
	return root ? 0 : -ENOMEM;
}

void kws_sysfs_exit(void)
{
	while (atomic_read(&nr_folders))
		msleep(20);
	kset_unregister(root);
}
