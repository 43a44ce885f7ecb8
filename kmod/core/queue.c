// SPDX-License-Identifier: GPL-2.0
/* Creating, flushing and destroying queues. */
#include <linux/export.h>
#include <linux/slab.h>
#include <linux/string_helpers.h>

#include "services.h"
#include "pool.h"
#include "queue.h"

#define KNOWN_FLAGS (KWS_QUEUE_HIGHPRI | KWS_QUEUE_FREEZABLE | KWS_QUEUE_RECLAIM)

struct kws_queue *kws_default_queue __read_mostly;
static atomic64_t next_id;

static void free_queue(struct rcu_head *rcu)
{
	struct kws_queue *queue = container_of(rcu, struct kws_queue, rcu);

	free_percpu(queue->meters);
	free_percpu(queue->pairs);
	kfree(queue);
}

static struct kws_queue *alloc_queue(const char *name, const struct kws_queue_attr *attr)
{
	struct kws_queue *queue = kzalloc(sizeof(*queue), GFP_KERNEL);
	int cpu;

	if (!queue)
		return NULL;
	queue->pairs = alloc_percpu(struct kws_epoch_pair);
	queue->meters = alloc_percpu(struct kws_meter);
	if (!queue->pairs || !queue->meters) {
		free_queue(&queue->rcu);
		return NULL;
	}
	for_each_possible_cpu(cpu) {
		per_cpu_ptr(queue->pairs, cpu)->epochs[0].queue = queue;
		per_cpu_ptr(queue->pairs, cpu)->epochs[1].queue = queue;
	}
	strscpy(queue->name, name, sizeof(queue->name));
	string_escape_str(name, queue->label, sizeof(queue->label) - 1,
			  ESCAPE_HEX | ESCAPE_NAP | ESCAPE_APPEND, "\\");
	queue->id = atomic64_inc_return(&next_id) - 1;
	queue->pool = attr->pool ?: kws_default_pool;
	queue->flags = attr->flags;
	queue->near = attr->near;
	queue->bounded = attr->bound;
	queue->ceiling = attr->max_active;
	raw_spin_lock_init(&queue->lock);
	INIT_LIST_HEAD(&queue->held);
	sema_init(&queue->room, attr->bound);
	mutex_init(&queue->flush_mutex);
	init_completion(&queue->flushed);
	kws_delay_init(queue);
	kws_gate_set_limit(queue, 0);
	return queue;
}

/* Unless the queue has a rescuer, jobs that wait in an inbox keep their place. */
void kws_queue_set_urgent(struct kws_queue *queue, bool urgent)
{
	raw_spin_lock_irq(&queue->lock);
	WRITE_ONCE(queue->urgent, urgent);
	if (queue->rescuer) {
		WRITE_ONCE(queue->rescuer->urgent, urgent);
		WRITE_ONCE(queue->inbox, &queue->rescuer->inbox);
	} else {
		WRITE_ONCE(queue->inbox, urgent ? &queue->pool->urgent : NULL);
	}
	raw_spin_unlock_irq(&queue->lock);
}

/**
 * kws_queue_create() - make a queue
 * @name: for sysfs, traces and messages; any bytes, but not none, and fewer than
 *        %KWS_NAME_SIZE
 * @attr: options, or NULL
 *
 * Context: Process context. Sleeps.
 * Return: The queue, or an ERR_PTR(): -EINVAL for a bad name, flag, bound or
 * hint; -ENOSPC if the pool has 256 reclaim queues already; -ENOMEM; or another
 * error from creating a thread.
 */
struct kws_queue *kws_queue_create(const char *name, const struct kws_queue_attr *attr)
{
	static const struct kws_queue_attr defaults;
	struct kws_queue *queue;
	int err;

	attr = attr ?: &defaults;
	if (!name || !*name || strlen(name) >= KWS_NAME_SIZE || attr->flags & ~KNOWN_FLAGS ||
	    attr->bound > INT_MAX || !kws_near_valid(attr->near))
		return ERR_PTR(-EINVAL);
	queue = alloc_queue(name, attr);
	if (!queue)
		return ERR_PTR(-ENOMEM);
	if (queue->flags & KWS_QUEUE_RECLAIM) {
		err = kws_rescuer_attach(queue);
		if (err)
			goto err_free;
	}
	kws_queue_set_urgent(queue, queue->flags & KWS_QUEUE_HIGHPRI);
	err = kws_sysfs_add_queue(queue);
	if (err)
		goto err_rescuer;
	if (queue->flags & KWS_QUEUE_FREEZABLE) {
		err = kws_freezer_add(queue);
		if (err)
			goto err_sysfs;
	}
#ifdef CONFIG_LOCKDEP
	lockdep_register_key(&queue->key);
	lockdep_init_map(&queue->lockdep_map, queue->name, &queue->key, 0);
#endif
	atomic_inc(&queue->pool->nr_queues);
	return queue;

err_sysfs:
	kws_sysfs_remove_queue(queue);
err_rescuer:
	kws_rescuer_detach(queue);
err_free:
	free_queue(&queue->rcu);
	return ERR_PTR(err);
}
EXPORT_SYMBOL_GPL(kws_queue_create);

/* Close the open epoch and wait for it. Return: whether it had any runs. */
static bool flush(struct kws_queue *queue)
{
	unsigned int closing;
	bool any = false;
	int cpu;

	kws_queue_might_wait(queue);
	mutex_lock(&queue->flush_mutex);
	closing = queue->open_epoch;
	queue->open_epoch = !closing;
	atomic_set(&queue->flushing, 1);
	for_each_possible_cpu(cpu) {
		struct kws_epoch_pair *pair = per_cpu_ptr(queue->pairs, cpu);
		s64 runs = atomic64_xchg(&pair->entered, !closing) >> 1;

		if (!runs)
			continue;
		any = true;
		kws_racy();
		atomic_inc(&queue->flushing);
		/* Pairs with the subtraction in kws_epoch_leave(). */
		if (!atomic64_add_return(runs, &pair->epochs[closing].balance))
			atomic_dec(&queue->flushing);
	}
	if (!atomic_dec_and_test(&queue->flushing))
		wait_for_completion(&queue->flushed);
	mutex_unlock(&queue->flush_mutex);
	return any;
}

/**
 * kws_queue_flush() - wait for the jobs submitted so far, and their callbacks
 * @queue: the queue; not the default one
 *
 * Flushes of one queue take turns, and jobs submitted after this one's turn has
 * come do not hold it up. Nor do delayed jobs that are not yet due. After
 * -EALREADY the other submitter may still be at work, and only kws_wait() is sure
 * to cover its run.
 *
 * Context: Process context, outside @queue's own jobs. Sleeps uninterruptibly.
 */
void kws_queue_flush(struct kws_queue *queue)
{
	if (!WARN_ONCE(!queue, "kws: the default queue is shared and cannot be flushed\n"))
		flush(queue);
}
EXPORT_SYMBOL_GPL(kws_queue_flush);

/**
 * kws_queue_destroy() - run all of a queue's jobs to their end, and free it
 * @queue: the queue; NULL and error pointers are ignored
 *
 * Delayed jobs run at once. From now on only the queue's own jobs and callbacks
 * may submit to it; this waits for those submissions too.
 *
 * Context: Process context, outside @queue's own jobs. Sleeps uninterruptibly.
 */
void kws_queue_destroy(struct kws_queue *queue)
{
	if (IS_ERR_OR_NULL(queue))
		return;
	kws_delay_drain(queue);
	while (flush(queue))
		cond_resched();
	kws_sysfs_remove_queue(queue);
	if (queue->flags & KWS_QUEUE_FREEZABLE)
		kws_freezer_remove(queue);
	kws_rescuer_detach(queue);
#ifdef CONFIG_LOCKDEP
	lockdep_unregister_key(&queue->key);
#endif
	atomic_dec(&queue->pool->nr_queues);
	/* Submitters and cancellers may still be on their way out: see job.h. */
	call_rcu(&queue->rcu, free_queue);
}
EXPORT_SYMBOL_GPL(kws_queue_destroy);

/**
 * kws_queue_slots() - how many entries an array indexed by kws_slot() needs
 * @queue: the queue, or NULL for the default one
 *
 * The number is fixed for the life of the queue's pool. It counts every thread
 * that could ever run a body, and most never exist, so fill large entries on
 * first use.
 *
 * Context: Any.
 * Return: One more than the highest slot.
 */
unsigned int kws_queue_slots(const struct kws_queue *queue)
{
	return (queue ?: kws_default_queue)->pool->nr_slots;
}
EXPORT_SYMBOL_GPL(kws_queue_slots);

/**
 * kws_queue_cpus() - how many CPUs work for a queue
 * @queue: the queue, or NULL for the default one
 *
 * Only a hint: hotplug and the administrator can change it at any moment.
 *
 * Context: Any.
 * Return: The online CPUs of the queue's pool, and at least 1.
 */
unsigned int kws_queue_cpus(const struct kws_queue *queue)
{
	return READ_ONCE((queue ?: kws_default_queue)->pool->nr_online) ?: 1;
}
EXPORT_SYMBOL_GPL(kws_queue_cpus);
