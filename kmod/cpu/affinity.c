// SPDX-License-Identifier: GPL-2.0
/*
 * Which CPUs a pool's threads may run on.
 *
 * A thread sets its own affinity between two pieces of work, and others set it while it is in
 * one. Setting it can wait for the thread to get a CPU, so no lock covers that. Instead each
 * setter checks afterwards that the facts have not changed, and the last one therefore is right.
 * That is not enough for a bound job, so its thread first waits for setters with older facts.
 */
#include <linux/delay.h>
#include <linux/kthread.h>

#include "compat.h"
#include "cpu.h"

struct task_struct *kws_kthreadd __read_mostly;

static int never_runs(void *unused)
{
	return 0;
}

/* kthreadd is not exported, but it is the parent of every kthread, and it never exits. */
int kws_affinity_init(void)
{
	struct task_struct *task = kthread_create(never_runs, NULL, "kws-probe");

	if (IS_ERR(task))
		return PTR_ERR(task);
	rcu_read_lock();
	kws_kthreadd = rcu_dereference(task->real_parent);
	rcu_read_unlock();
	kthread_stop(task);
	return 0;
}

/*
 * Fill @mask with the CPUs that neither the kernel's command line nor a cpuset has isolated. For an
 * annex it is those of its cpuset that its parent has, or if there are none its whole cpuset.
 * Return: false if the fence would have left none, and was ignored. Any context.
 */
bool kws_derive_cpus(const struct kws_pool *pool, struct cpumask *mask)
{
	const struct kws_pool *parent = pool->parent;

	/* If one of these is changing under us, the tick notices: see isolation_changed(). */
	if (parent && !READ_ONCE(parent->derived)) {
		data_race(cpumask_and(mask, parent->cpus, parent->cpus)); /* as above */
	} else {
		/* Not from a parent's mask: while it idles, that follows no isolation. */
		kws_housekeeping_cpus(mask);
		data_race(cpumask_and(mask, mask, &kws_kthreadd->cpus_mask)); /* as above */
	}
	if (parent) {
		data_race(cpumask_and(mask, mask, pool->fence)); /* as above */
		if (!cpumask_intersects(mask, cpu_online_mask))
			data_race(cpumask_and(mask, pool->fence, pool->fence)); /* as above */
	}
	if (cpumask_intersects(mask, cpu_online_mask))
		return true;
	kws_housekeeping_cpus(mask);
	return false;
}

/* Have every worker set its affinity again before it takes more work. */
void kws_affinity_changed(struct kws_pool *pool)
{
	lockdep_assert_held(&pool->mutex);
	/* Pairs with the acquire in kws_set_affinity(). */
	smp_store_release(&pool->affinity, pool->affinity + 1);
}

/* The pool's mask may be changing, and a worker cannot wait for the mutex: ask the stations. */
static bool float_in_pool(const struct kws_pool *pool, struct task_struct *task,
			  struct cpumask *scratch)
{
	unsigned int count = kws_nr_stations(pool), i;

	cpumask_clear(scratch);
	for (i = 0; i < count; i++)
		if (READ_ONCE(pool->stations[i]->online))
			__cpumask_set_cpu(pool->stations[i]->cpu, scratch);
	return cpumask_intersects(scratch, cpu_active_mask) && !set_cpus_allowed_ptr(task, scratch);
}

/* Return: false if the thread should be pinned, but floats until the scheduler has that CPU. */
static bool apply(const struct kws_worker *worker, struct task_struct *task, int bound, bool loose,
		  bool retired, struct cpumask *scratch)
{
	const struct kws_station *station = READ_ONCE(worker->station);
	bool pin = !loose && !retired && READ_ONCE(worker->role) != KWS_RESCUER &&
		   READ_ONCE(station->online);

	/* A CPU that is coming is not active yet, but a hotplug callback may have a job for it. */
	if (bound >= 0 && cpu_online(bound) && !cpu_dying(bound) &&
	    !set_cpus_allowed_ptr(task, cpumask_of(bound)))
		return true;
	if (pin && cpu_active(station->cpu) &&
	    !set_cpus_allowed_ptr(task, cpumask_of(station->cpu)))
		return true;
	/* The reaper waits for a retired spare, which must not depend on the pool's CPUs. */
	if (retired || !float_in_pool(worker->pool, task, scratch)) {
		kws_derive_cpus(worker->pool, scratch);
		set_cpus_allowed_ptr(task, scratch);
	}
	return !pin;
}

/* Move @worker's thread @task to where it belongs. May sleep. Return: as apply(). */
bool kws_set_affinity(struct kws_worker *worker, struct task_struct *task, struct cpumask *scratch)
{
	const struct kws_pool *pool = worker->pool;
	bool loose, retired, done;
	unsigned int version;
	int bound;

	/* Pairs with the barrier in kws_bind(): we see the binding, or it waits for us. */
	atomic_inc_return(&worker->setters);
	do {
		/* Pairs with the release in kws_affinity_changed(). */
		version = smp_load_acquire(&pool->affinity);
		bound = READ_ONCE(worker->bound);
		loose = READ_ONCE(worker->loose);
		retired = READ_ONCE(worker->retired);
		done = apply(worker, task, bound, loose, retired, scratch);
		/* The scheduler's lock orders us after any setter whose mask we have replaced. */
	} while (version != READ_ONCE(pool->affinity) || loose != READ_ONCE(worker->loose) ||
		 retired != READ_ONCE(worker->retired) || bound != READ_ONCE(worker->bound));
	/* Pairs with the acquire in kws_bind(), which then sees the mask that we have set. */
	atomic_dec_return_release(&worker->setters);
	return done;
}

/* Called by @worker's own thread, between two pieces of work. */
void kws_repin(struct kws_worker *worker)
{
	unsigned int version = READ_ONCE(worker->pool->affinity);

	WRITE_ONCE(worker->loose, false);
	/* If it fails, leave the number out of date, so that we try again. */
	worker->affinity = version - !kws_set_affinity(worker, current, worker->scratch);
}

/* Keep @worker's own thread, which is the caller, on @cpu; or with -1, end that. */
void kws_bind(struct kws_worker *worker, int cpu)
{
	bool at_home = worker->bound == worker->station->cpu && worker->role != KWS_RESCUER;

	/* Pairs with the increment in kws_set_affinity(). */
	smp_store_mb(worker->bound, cpu);
	/* At home, if anything else has changed meanwhile, kws_must_repin() says so. */
	if (cpu < 0) {
		if (!at_home || !READ_ONCE(worker->station->online))
			kws_repin(worker);
		return;
	}
	/* Pairs with the decrement in kws_set_affinity(). */
	while (atomic_read_acquire(&worker->setters))
		usleep_range(50, 100);
	/* Only the kernel can change the mask now, as it takes the CPU away. */
	if (data_race(current->nr_cpus_allowed) != 1 || raw_smp_processor_id() != cpu)
		kws_set_affinity(worker, current, worker->scratch);
}
