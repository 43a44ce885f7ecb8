// SPDX-License-Identifier: GPL-2.0
/* Finding, making and ending annexes. annex.h has the design. */
#include <linux/export.h>
#include <linux/hashtable.h>
#include <linux/kthread.h>
#include <linux/memcontrol.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "annex.h"
#include "compat.h"

/* An annex ends once it has had no client from one review to the next. */
#define REVIEW_JIFFIES (HZ / 20)

static DEFINE_HASHTABLE(table, 8);
/* Ordered, which makes looking for an annex and adding it one step. */
static struct workqueue_struct *orders;
/* Ending one waits for grace periods, which must not hold up the making of another. */
static struct workqueue_struct *reviews;

/* A member of some cgroups waits for a worker outside them to make its annex. */
struct order {
	struct work_struct work;
	struct kws_queue *origin;	/* constant */
	struct task_struct *member;	/* constant */
	struct kws_annex *annex;	/* the result, or an ERR_PTR() */
};

/* Return: the annex of @origin in @member's cgroups, with a reference; or NULL. */
static struct kws_annex *find(const struct kws_queue *origin, const struct task_struct *member)
{
	unsigned long cgroups = kws_cgroups_of(member);
	struct kws_annex *annex;

	rcu_read_lock();
	/* The keeper may have been moved, and its first cgroups' address be in use again. */
	hash_for_each_possible_rcu(table, annex, node, cgroups)
		if (annex->origin == origin && kws_cgroups_of(annex->keeper) == cgroups &&
		    atomic_inc_not_zero(&annex->references))
			break;
	rcu_read_unlock();
	return annex;
}

static void free_annex(struct rcu_head *rcu)
{
	struct kws_annex *annex = container_of(rcu, struct kws_annex, rcu);

	if (annex->keeper)
		put_task_struct(annex->keeper);
	kfree(annex);
}

/* Its threads have left its cgroups, and its pool is gone. */
static void finish(struct kws_annex *annex)
{
	if (annex->keeper)
		kthread_stop(annex->keeper);
	mem_cgroup_put(annex->memcg);
	call_rcu(&annex->rcu, free_annex);
}

static void review(struct work_struct *work)
{
	struct kws_annex *annex = container_of(work, struct kws_annex, review.work);
	struct kws_queue *origin = annex->origin, *queue = annex->queue;
	struct kws_pool *pool = queue->pool;

	/* Pairs with kws_queue_put_cgroup(). */
	if (xchg(&annex->used, false) || atomic_cmpxchg(&annex->references, 1, 0) != 1) {
		queue_delayed_work(reviews, &annex->review, REVIEW_JIFFIES);
		return;
	}
	mutex_lock(&kws_annex_mutex);
	hash_del_rcu(&annex->node);
	list_del_init(&annex->link);
	mutex_unlock(&kws_annex_mutex);
	kws_annex_vacate(annex, pool);
	kws_queue_destroy(queue);
	kws_pool_destroy(pool);
	finish(annex);
	/* Pairs with kws_annexes_await(), after which the origin is freed. */
	atomic_dec_return_release(&origin->nr_annexes);
}

/* @annex has its keeper. Return: its queue, or an ERR_PTR(). */
static struct kws_queue *make_queue(struct kws_annex *annex)
{
	struct kws_pool *pool = kws_pool_create_child(annex->origin, annex, annex->keeper);
	struct kws_queue *queue;

	if (IS_ERR(pool))
		return ERR_CAST(pool);
	queue = kws_queue_create_branch(annex->origin, pool);
	if (IS_ERR(queue))
		kws_pool_destroy(pool);
	else
		kws_pool_adopt(queue);
	return queue;
}

static struct kws_annex *make(struct order *order)
{
	struct kws_annex *annex = kzalloc(sizeof(*annex), GFP_KERNEL);
	int err;

	if (!annex)
		return ERR_PTR(-ENOMEM);
	annex->origin = order->origin;
	INIT_LIST_HEAD(&annex->link);
	err = kws_keeper_start(annex, order->member);
	if (!err) {
		annex->queue = make_queue(annex);
		err = PTR_ERR_OR_ZERO(annex->queue);
	}
	if (err) {
		if (annex->keeper)
			kws_annex_vacate(annex, NULL);
		finish(annex);
		return ERR_PTR(err);
	}
	atomic_set(&annex->references, 2);
	atomic_inc(&annex->origin->nr_annexes);
	mutex_lock(&kws_annex_mutex);
	list_add(&annex->link, &annex->origin->annexes);
	hash_add_rcu(table, &annex->node, kws_cgroups_of(annex->keeper));
	mutex_unlock(&kws_annex_mutex);
	INIT_DELAYED_WORK(&annex->review, review);
	queue_delayed_work(reviews, &annex->review, REVIEW_JIFFIES);
	return annex;
}

static void fill_order(struct work_struct *work)
{
	struct order *order = container_of(work, struct order, work);

	order->annex = find(order->origin, order->member) ?: make(order);
}

static noinline struct kws_annex *order_annex(struct kws_queue *origin)
{
	struct order order = { .origin = origin, .member = current };

	INIT_WORK_ONSTACK(&order.work, fill_order);
	queue_work(orders, &order.work);
	/* Not killably: if we were gone, so might our cgroups be. */
	flush_work(&order.work);
	destroy_work_on_stack(&order.work);
	return order.annex;
}

/**
 * kws_queue_get_cgroup() - get a queue whose jobs run in the caller's cgroups
 * @queue: one of your own, without %KWS_QUEUE_RECLAIM
 *
 * The jobs of the result have threads of their own in those cgroups. Their CPU time,
 * I/O and accounted memory are charged there, and are under the cgroups' limits, as far
 * as the kernel holds kthreads to those. So are runs that they nest on @queue. Callers
 * in the same cgroups get the same queue.
 *
 * It has @queue's attributes, though its own count against max_active and the bound.
 * It shares @queue's slots and its figures in sysfs, and follows the settings of
 * @queue and its pool. kws_queue_flush() of either does not cover the other.
 *
 * Hold it only while there is work, for its cgroups cannot be removed or finish
 * freezing until about a tenth of a second after the last put.
 *
 * Context: Process context. May sleep. Neither call this nor wait for its jobs under
 * cpus_read_lock() or in a hotplug callback: making their threads needs that lock.
 * Return: The queue, which is @queue itself for a caller in the root cgroups; or an
 * ERR_PTR(): -EINVAL if @queue will not do; -ENOMEM; or another error from creating
 * a thread.
 */
struct kws_queue *kws_queue_get_cgroup(struct kws_queue *queue)
{
	struct kws_annex *annex;

	might_sleep();
	if (!queue || queue->origin != queue || queue->flags & KWS_QUEUE_RECLAIM)
		return ERR_PTR(-EINVAL);
	if (kws_cgroups_of(current) == kws_cgroups_of(kws_kthreadd))
		return queue;
	annex = find(queue, current) ?: order_annex(queue);
	return IS_ERR(annex) ? ERR_CAST(annex) : annex->queue;
}
EXPORT_SYMBOL_GPL(kws_queue_get_cgroup);

/**
 * kws_queue_put_cgroup() - give back what kws_queue_get_cgroup() returned
 * @queue: that; the caller's jobs on it have ended, or are in their last handler or
 *         callback
 *
 * Context: Any.
 */
void kws_queue_put_cgroup(struct kws_queue *queue)
{
	struct kws_annex *annex = queue->pool->annex;

	if (!annex)
		return;
	if (!READ_ONCE(annex->used))
		WRITE_ONCE(annex->used, true);
	/* Pairs with the CAS in review(), after which the annex is freed. */
	atomic_dec_return_release(&annex->references);
}
EXPORT_SYMBOL_GPL(kws_queue_put_cgroup);

/* @queue is being destroyed. Its clients will put its annexes without waiting for anything else. */
void kws_annexes_await(struct kws_queue *queue)
{
	/* Pairs with the decrement in review(). */
	if (!atomic_read_acquire(&queue->nr_annexes))
		return;
	kws_queue_lift_cgroups(queue);
	/* Likewise. */
	while (atomic_read_acquire(&queue->nr_annexes))
		schedule_timeout_uninterruptible(1);
}

int kws_annexes_init(void)
{
	orders = alloc_ordered_workqueue("kws-annex", 0);
	if (!orders)
		return -ENOMEM;
	reviews = alloc_workqueue("kws-annex-end", WQ_UNBOUND, 0);
	if (reviews)
		return 0;
	destroy_workqueue(orders);
	return -ENOMEM;
}

void kws_annexes_exit(void)
{
	destroy_workqueue(reviews);
	destroy_workqueue(orders);
}
