// SPDX-License-Identifier: GPL-2.0
/* Moving an annex's threads into its cgroups, and out again. annex.h has the design. */
#include <linux/cgroup.h>
#include <linux/export.h>
#include <linux/kthread.h>
#include <linux/sched/task.h>
#include <linux/umh.h>

#include "annex.h"
#include "compat.h"

/* Nests outside the hotplug lock and all of the pools' mutexes. */
DEFINE_MUTEX(kws_annex_mutex);

/* Put @task into the cgroups of @member, which cannot exit meanwhile. */
static int attach(struct task_struct *member, struct task_struct *task)
{
	int err;

	/* The kernel waits for a grace period here, which is longer than most batches. */
	kws_rcu_expedite(true);
	err = cgroup_attach_task_all(member, task);
	kws_rcu_expedite(false);
	return err;
}

/* So that @task can be stopped, whatever limits its cgroups have. Only memory can be lacking. */
static void leave(struct task_struct *task)
{
	kws_task_set_memcg(task, NULL);
	while (attach(kws_kthreadd, task) == -ENOMEM)
		schedule_timeout_uninterruptible(1);
}

/* @task is one of @annex's threads, or is about to be. */
static int enter(struct kws_annex *annex, struct task_struct *task)
{
	lockdep_assert_held(&kws_annex_mutex);
	if (annex->origin->lifted || list_empty(&annex->link))
		return 0;
	/* What a kthread allocates is charged only if it says to whom. */
	kws_task_set_memcg(task, annex->memcg);
	return attach(annex->keeper, task);
}

/*
 * A cpuset refuses a bound thread. But newer kernels keep resetting the affinity of one that first
 * runs unbound, under a global mutex. So let the new @task start, and leave it parked and unbound.
 */
static void park_unbound(struct task_struct *task)
{
	unsigned long flags;

	set_cpus_allowed_ptr(task, &kws_kthreadd->cpus_mask);
	kthread_park(task);
	raw_spin_lock_irqsave(&task->pi_lock, flags);
	task->flags &= ~PF_NO_SETAFFINITY;
	raw_spin_unlock_irqrestore(&task->pi_lock, flags);
}

/* @task is a new spare of @annex. It will start when it is unparked. */
int kws_cgroup_admit(struct kws_annex *annex, struct task_struct *task)
{
	park_unbound(task);
	return enter(annex, task);
}

/* @task is a spare that has retired, so move_threads() will not put it back. */
void kws_cgroup_dismiss(struct task_struct *task)
{
	mutex_lock(&kws_annex_mutex);
	leave(task);
	mutex_unlock(&kws_annex_mutex);
}

static void move_threads(struct kws_annex *annex, struct kws_pool *pool, bool inside)
{
	struct kws_worker *worker;
	struct task_struct *task;
	unsigned int cursor = 0;

	while ((worker = kws_pool_next_worker(pool, &cursor))) {
		mutex_lock(&pool->mutex);
		task = worker->role == KWS_SPARE && worker->task ? get_task_struct(worker->task) :
								   NULL;
		mutex_unlock(&pool->mutex);
		if (!task)
			continue;
		if (!inside) {
			leave(task);
			/* It may be asleep for having passed memory.high. */
			wake_up_process(task);
		} else if (!READ_ONCE(worker->retired)) {
			/* If that fails, the thread goes on uncharged until it retires. */
			enter(annex, task);
		}
		put_task_struct(task);
	}
	/* A cpuset has reset their affinities. */
	mutex_lock(&pool->mutex);
	kws_affinity_changed(pool);
	mutex_unlock(&pool->mutex);
}

static void change_lifts(struct kws_queue *queue, int change)
{
	struct kws_annex *annex;
	bool was_lifted;

	mutex_lock(&kws_annex_mutex);
	was_lifted = queue->lifted;
	queue->lifted += change;
	if (!was_lifted || !queue->lifted)
		list_for_each_entry(annex, &queue->annexes, link)
			move_threads(annex, annex->queue->pool, !queue->lifted);
	mutex_unlock(&kws_annex_mutex);
}

/**
 * kws_queue_lift_cgroups() - let a queue's work for cgroups run outside them for a while
 * @queue: as given to kws_queue_get_cgroup()
 *
 * Until kws_queue_restore_cgroups(), that work is neither limited nor charged. Use it
 * around a wait for such jobs that no cgroup may hold up. Such sections can overlap.
 *
 * Context: Process context, without cpus_read_lock(). Sleeps.
 */
void kws_queue_lift_cgroups(struct kws_queue *queue)
{
	change_lifts(queue, 1);
}
EXPORT_SYMBOL_GPL(kws_queue_lift_cgroups);

/**
 * kws_queue_restore_cgroups() - end the section that kws_queue_lift_cgroups() began
 * @queue: the same queue
 *
 * Context: As kws_queue_lift_cgroups().
 */
void kws_queue_restore_cgroups(struct kws_queue *queue)
{
	change_lifts(queue, -1);
}
EXPORT_SYMBOL_GPL(kws_queue_restore_cgroups);

/* A keeper stays parked until it is stopped. */
static int keeper_main(void *unused)
{
	return 0;
}

/* Give @annex a keeper in the cgroups of @member. If it has one after a failure, stop that. */
int kws_keeper_start(struct kws_annex *annex, struct task_struct *member)
{
	struct task_struct *task;
	int err;

	task = kthread_create(keeper_main, NULL, "kws/%s/cgroup", annex->origin->pool->name);
	if (IS_ERR(task))
		return PTR_ERR(task);
	annex->keeper = get_task_struct(task);
	kthread_bind(task, raw_smp_processor_id());
	park_unbound(task);
	set_cpus_allowed_ptr(task, cpu_possible_mask);
	err = attach(member, task);
	if (!err)
		annex->memcg = kws_task_get_memcg(task);
	return err;
}

/*
 * A cgroup that is being frozen counts a kthread as running, and does not count again when that
 * leaves: it would never become frozen. So the last to leave is an usher, which is no kthread.
 * The only such task that a module can make is a user-mode helper; this one never gets to exec.
 */
struct ushering {
	struct work_struct work;
	struct task_struct *keeper, *usher;	/* constant while the work is queued */
};

static void usher_out(struct work_struct *work)
{
	struct ushering *ushering = container_of(work, struct ushering, work);

	attach(ushering->keeper, ushering->usher);
	leave(ushering->keeper);
	leave(ushering->usher);
}

static int usher_main(struct subprocess_info *info, struct cred *cred)
{
	struct ushering *ushering = info->data;

	ushering->usher = current;
	queue_work(kws_unbound_wq, &ushering->work);
	flush_work(&ushering->work);
	return -ECANCELED;
}

/* @annex is on no list. Take its keeper out of its cgroups, and the threads of @pool if any. */
void kws_annex_vacate(struct kws_annex *annex, struct kws_pool *pool)
{
	struct ushering ushering = { .keeper = annex->keeper };
	struct subprocess_info *info;
	char *none = NULL;

	if (pool)
		move_threads(annex, pool, false);
	INIT_WORK_ONSTACK(&ushering.work, usher_out);
	info = call_usermodehelper_setup("kws-usher", &none, &none, GFP_KERNEL, usher_main, NULL,
					 &ushering);
	if (info)
		call_usermodehelper_exec(info, UMH_WAIT_EXEC);
	destroy_work_on_stack(&ushering.work);
	if (!ushering.usher)
		leave(annex->keeper);
}
