// SPDX-License-Identifier: GPL-2.0
/*
 * CPUs coming to a pool and leaving it, by hotplug, by isolation or with a new mask. Nothing here
 * waits for a worker to finish its work, for it may be deep in a join or want the hotplug lock.
 * A station that leaves is closed, its threads move to the pool's other CPUs with whatever they
 * are running, and its jobs stay where thieves find them.
 */
#define pr_fmt(fmt) "kws: " fmt

#include <linux/cpu.h>
#include <linux/cpuhotplug.h>

#include "pool.h"

static enum cpuhp_state hotplug_state;
/* Changed under both the hotplug lock, held for reading, and pools_mutex. */
static LIST_HEAD(pools);
static DEFINE_MUTEX(pools_mutex);

static void set_open(struct kws_station *station, bool open)
{
	kws_station_open(station, open);
	kws_recheck(station, false);
}

static void set_online(struct kws_station *station, bool online)
{
	struct kws_pool *pool = station->pool;
	unsigned int i;

	lockdep_assert_held(&pool->mutex);
	if (station->online == online)
		return;
	WRITE_ONCE(station->online, online);
	WRITE_ONCE(pool->nr_online, pool->nr_online + (online ? 1 : -1));
	kws_affinity_changed(pool);

	kws_racy();
	/* The last station to go offline stays open, until another is back. */
	set_open(station, online || !pool->nr_online);
	for (i = 0; online && pool->nr_online == 1 && i < pool->nr_stations; i++)
		if (pool->stations[i] != station && pool->stations[i]->open)
			set_open(pool->stations[i], false);
}

/* Does all that can fail in giving @pool a CPU. A new station is not open yet. */
static struct kws_station *station_for(struct kws_pool *pool, unsigned int cpu)
{
	struct kws_station *station = pool->by_cpu[cpu] ?: kws_station_create(pool, cpu);
	int err = PTR_ERR_OR_ZERO(station) ?: kws_observer->add_station(station);

	return err ? ERR_PTR(err) : station;
}

/* Return: 1 if the victim orders are out of date, 0 if not, or an error. */
static int add_cpu_to_pool(struct kws_pool *pool, unsigned int cpu)
{
	struct kws_station *station = station_for(pool, cpu);
	bool moved;

	if (IS_ERR(station))
		return PTR_ERR(station);
	moved = kws_topology_locate(station);
	set_online(station, true);
	return moved;
}

static int cpu_came(unsigned int cpu)
{
	struct kws_pool *pool;
	int ret;

	list_for_each_entry(pool, &pools, hotplug) {
		if (!cpumask_test_cpu(cpu, pool->cpus))
			continue;
		mutex_lock(&pool->mutex);
		ret = add_cpu_to_pool(pool, cpu);
		if (ret || pool->stations[0]->nr_victims + 1 < pool->nr_stations)
			kws_topology_order(pool);
		mutex_unlock(&pool->mutex);
		/* The pool works without it, so that is no reason to keep the CPU offline. */
		if (ret < 0)
			pr_warn("pool %s cannot use CPU %u: error %d\n", pool->name, cpu, ret);
	}
	return 0;
}

static int cpu_going(unsigned int cpu)
{
	struct kws_pool *pool;

	list_for_each_entry(pool, &pools, hotplug) {
		if (!pool->by_cpu[cpu] || !pool->by_cpu[cpu]->online)
			continue;
		mutex_lock(&pool->mutex);
		set_online(pool->by_cpu[cpu], false);
		mutex_unlock(&pool->mutex);
		/* Or the scheduler would pick any CPU for them, an isolated one included. */
		kws_pool_move_threads(pool);
	}
	return 0;
}

/* Give @pool its online CPUs, and follow them from now on. */
int kws_hotplug_attach(struct kws_pool *pool)
{
	int cpu, ret = -EINVAL;

	cpus_read_lock();
	mutex_lock(&pool->mutex);
	for_each_cpu_and(cpu, pool->cpus, cpu_online_mask) {
		ret = add_cpu_to_pool(pool, cpu);
		if (ret < 0)
			break;
	}
	kws_topology_order(pool);
	pool->attached = ret >= 0;
	mutex_unlock(&pool->mutex);
	if (ret >= 0) {
		mutex_lock(&pools_mutex);
		list_add(&pool->hotplug, &pools);
		mutex_unlock(&pools_mutex);
	}
	cpus_read_unlock();
	return min(ret, 0);
}

void kws_hotplug_detach(struct kws_pool *pool)
{
	cpus_read_lock();
	mutex_lock(&pools_mutex);
	list_del(&pool->hotplug);
	mutex_unlock(&pools_mutex);
	mutex_lock(&pool->mutex);
	pool->attached = false;
	mutex_unlock(&pool->mutex);
	cpus_read_unlock();
}

static int prepare_stations(struct kws_pool *pool, const struct cpumask *cpus)
{
	int cpu, err = 0;

	for_each_cpu_and(cpu, cpus, cpu_online_mask) {
		err = PTR_ERR_OR_ZERO(station_for(pool, cpu));
		if (err)
			break;
	}
	return err;
}

static void change_cpus(struct kws_pool *pool, const struct cpumask *cpus)
{
	unsigned int i;
	int cpu;

	cpumask_copy(pool->cpus, cpus);
	for_each_cpu_and(cpu, cpus, cpu_online_mask) {
		kws_topology_locate(pool->by_cpu[cpu]);
		set_online(pool->by_cpu[cpu], true);
	}
	/* The old ones close only when the new ones are open, and know where to steal. */
	kws_topology_order(pool);
	for (i = 0; i < pool->nr_stations; i++)
		if (!cpumask_test_cpu(pool->stations[i]->cpu, cpus))
			set_online(pool->stations[i], false);
}

/* After an error the pool works where it did, though it may have gained closed stations. */
static int set_cpus(struct kws_pool *pool, const struct cpumask *cpus, bool derived, bool follows)
{
	int err = -ENODEV;

	lockdep_assert_held(&pool->mask_mutex);
	cpus_read_lock();
	mutex_lock(&pool->mutex);
	if (!cpumask_intersects(cpus, cpu_online_mask))
		err = -EINVAL;
	else if (pool->attached)
		err = prepare_stations(pool, cpus);
	if (!err) {
		WRITE_ONCE(pool->derived, derived);
		WRITE_ONCE(pool->follows, follows);
		change_cpus(pool, cpus);
	} else if (pool->attached) {
		kws_topology_order(pool);
	}
	mutex_unlock(&pool->mutex);
	cpus_read_unlock();
	if (!err)
		kws_pool_move_threads(pool);
	return err;
}

/* From now on the pool keeps to @cpus, isolated or not. */
int kws_pool_set_cpus(struct kws_pool *pool, const struct cpumask *cpus)
{
	int err;

	mutex_lock(&pool->mask_mutex);
	err = set_cpus(pool, cpus, false, false);
	mutex_unlock(&pool->mask_mutex);
	return err;
}

/* If this fails, a later tick asks again, and kws_cpu_barred() keeps work off isolated CPUs. */
void kws_isolation_work(struct work_struct *work)
{
	struct kws_pool *pool = container_of(work, struct kws_pool, isolation_work);
	cpumask_var_t cpus;
	bool follows;

	if (!zalloc_cpumask_var(&cpus, GFP_KERNEL))
		return;
	mutex_lock(&pool->mask_mutex);
	follows = kws_derive_cpus(pool, cpus);
	if (pool->derived)
		set_cpus(pool, cpus, true, follows);
	mutex_unlock(&pool->mask_mutex);
	free_cpumask_var(cpus);
}

int kws_hotplug_init(void)
{
	int ret = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "kws:online", cpu_came, cpu_going);

	if (ret < 0)
		return ret;
	hotplug_state = ret;
	return 0;
}

void kws_hotplug_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
}
