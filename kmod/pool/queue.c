// SPDX-License-Identifier: GPL-2.0
/* Creating and destroying queues. */
#include <linux/export.h>
#include <linux/slab.h>
#include <linux/string_helpers.h>

#include "pool.h"

#define KNOWN_FLAGS (KWS_QUEUE_HIGHPRI | KWS_QUEUE_FREEZABLE | KWS_QUEUE_RECLAIM)

static atomic64_t next_id;

static struct kws_queue *alloc_queue(const char *name, const struct kws_queue_attr *attr,
				     struct kws_queue *origin)
{
	struct kws_pool *pool = attr->pool ?: kws_default_pool;
	struct kws_queue *queue;
	int cpu;

	queue = kzalloc(struct_size(queue, slots, BITS_TO_LONGS(pool->nr_slots)), GFP_KERNEL);
	if (!queue)
		return NULL;
	atomic_set(&queue->references, 1);
	queue->pairs = alloc_percpu(struct kws_epoch_pair);
	queue->origin = origin ?: queue;
	queue->meters = origin ? origin->meters : alloc_percpu(struct kws_meter);
	queue->account.shares = alloc_percpu(struct kws_share);
	queue->account.cpu_ns = origin ? origin->account.cpu_ns : alloc_percpu(atomic64_t);
	if (!queue->pairs || !queue->meters || !queue->account.shares || !queue->account.cpu_ns) {
		kws_queue_put(queue);
		return NULL;
	}
	for_each_possible_cpu(cpu) {
		per_cpu_ptr(queue->pairs, cpu)->epochs[0].queue = queue;
		per_cpu_ptr(queue->pairs, cpu)->epochs[1].queue = queue;
		kws_inboxes_init(&queue->account, cpu);
	}
	strscpy(queue->name, name, sizeof(queue->name));
	string_escape_str(name, queue->label, sizeof(queue->label) - 1,
			  ESCAPE_HEX | ESCAPE_NAP | ESCAPE_APPEND, "\\");
	queue->id = origin ? origin->id : atomic64_inc_return(&next_id) - 1;
	queue->pool = pool;
	queue->flags = attr->flags;
	queue->near = attr->near;
	queue->bound = attr->bound;
	queue->ceiling = attr->max_active;
	/* The client may count on that many jobs being in progress at once. */
	queue->account.budget = min_t(unsigned int, queue->ceiling, KWS_MAX_SPARES);
	queue->account.budget = max(queue->account.budget, pool->budget);
	raw_spin_lock_init(&queue->lock);
	INIT_LIST_HEAD(&queue->line);
	INIT_LIST_HEAD(&queue->annexes);
	INIT_LIST_HEAD(&queue->unstaffed);
	sema_init(&queue->room, attr->bound);
	mutex_init(&queue->flush_mutex);
	init_completion(&queue->flushed);
	kws_delay_init(queue);
	kws_gate_set_limit(queue, 0);
	return queue;
}

/* An inbox that has jobs keeps its place in the rota, and gets its new share from there on. */
void kws_queue_set_priority(struct kws_queue *queue, bool high)
{
	WRITE_ONCE(queue->account.high_priority, high);
}

static struct kws_queue *create(const char *name, const struct kws_queue_attr *attr,
				struct kws_queue *origin)
{
	struct kws_queue *queue;
	int err;

	queue = alloc_queue(name, attr, origin);
	if (!queue)
		return ERR_PTR(-ENOMEM);
	if (queue->flags & KWS_QUEUE_RECLAIM) {
		err = kws_rescuer_attach(queue);
		if (err)
			goto err_free;
	}
	kws_queue_set_priority(queue, queue->flags & KWS_QUEUE_HIGHPRI);
	err = kws_observer->add_queue(queue);
	if (err)
		goto err_rescuer;
	if (queue->flags & KWS_QUEUE_FREEZABLE) {
		err = kws_freezer_add(queue);
		if (err)
			goto err_observer;
	}
#ifdef CONFIG_LOCKDEP
	lockdep_register_key(&queue->key);
	lockdep_init_map(&queue->lockdep_map, queue->name, &queue->key, 0);
#endif
	atomic_inc(&queue->pool->nr_queues);
	return queue;

err_observer:
	kws_observer->remove_queue(queue);
err_rescuer:
	kws_rescuer_detach(queue);
err_free:
	kws_queue_put(queue);
	return ERR_PTR(err);
}

/* Return: the queue of an annex of @origin, on @pool; or an ERR_PTR(). */
struct kws_queue *kws_queue_create_branch(struct kws_queue *origin, struct kws_pool *pool)
{
	struct kws_queue_attr attr = {
		.pool = pool,
		.flags = origin->flags,
		.max_active = origin->ceiling,
		.bound = origin->bound,
		.near = origin->near,
	};

	return create(origin->name, &attr, origin);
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

	attr = attr ?: &defaults;
	if (!name || !*name || strlen(name) >= KWS_NAME_SIZE || attr->flags & ~KNOWN_FLAGS ||
	    attr->bound > INT_MAX || !kws_near_valid(attr->near))
		return ERR_PTR(-EINVAL);
	return create(name, attr, NULL);
}
EXPORT_SYMBOL_GPL(kws_queue_create);

/**
 * kws_queue_destroy() - run all of a queue's jobs to their end, and free it
 * @queue: the queue; NULL and error pointers are ignored
 *
 * Delayed jobs run at once. From now on only the queue's own jobs and callbacks
 * may submit to it; this waits for those submissions too. It also waits until all that
 * kws_queue_get_cgroup() gave for it has been put, and lifts the cgroups' limits meanwhile.
 *
 * Context: Process context, outside @queue's own jobs; without cpus_read_lock() if it has
 * worked for cgroups. Sleeps uninterruptibly.
 */
void kws_queue_destroy(struct kws_queue *queue)
{
	struct kws_drain drain = {};
	struct kws_pool *pool;
	unsigned int i;

	if (IS_ERR_OR_NULL(queue))
		return;
	pool = queue->pool;
	kws_delay_drain(queue, &drain);
	kws_annexes_await(queue);
	kws_queue_drain(queue);
	kws_delay_resume(queue, &drain);
	kws_observer->remove_queue(queue);
	if (queue->flags & KWS_QUEUE_FREEZABLE)
		kws_freezer_remove(queue);
	kws_rescuer_detach(queue);
#ifdef CONFIG_LOCKDEP
	lockdep_unregister_key(&queue->key);
#endif
	for (i = 0; i < kws_nr_stations(pool); i++)
		kws_rota_forget(&pool->stations[i]->rota, &queue->account);
	kws_usage_forget(pool, &queue->account);
	kws_queue_put(queue);
	atomic_dec(&pool->nr_queues);
}
EXPORT_SYMBOL_GPL(kws_queue_destroy);

/**
 * kws_queue_slots() - how many entries an array indexed by kws_slot() needs
 * @queue: the queue, or NULL for the default one
 *
 * The number is fixed for the life of the queue's pool. It covers the queue's
 * usual budget of threads, most of which never exist, so fill large entries on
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
