// SPDX-License-Identifier: GPL-2.0
/*
 * The pool of an annex is a child of its origin's pool, and has no name of its own. It follows
 * its parent's settings, and what it does counts as its parent's. The parent's mutex nests
 * outside a child's.
 */
#include "compat.h"
#include "pool.h"

static void pass_settings_to(struct kws_pool *child)
{
	const struct kws_pool *parent = child->parent;

	kws_child_lock(child);
	WRITE_ONCE(child->policy, parent->policy);
	WRITE_ONCE(child->spin_ns, parent->spin_ns);
	kws_pool_set_nice(child, parent->nice);
	mutex_unlock(&child->mutex);
	kws_gate_set_limit(child->queue, READ_ONCE(child->queue->origin->max_active));
}

/* A setting of @parent, or of one of its queues, has changed. Its mutex is held. */
void kws_pool_pass_settings(struct kws_pool *parent)
{
	struct kws_pool *child;

	list_for_each_entry(child, &parent->children, sibling) {
		pass_settings_to(child);
		/* A child leaves this list before its work items are cancelled. */
		queue_work(kws_unbound_wq, &child->isolation_work);
	}
}

/* @branch is the only queue of a new child. */
void kws_pool_adopt(struct kws_queue *branch)
{
	struct kws_pool *child = branch->pool;

	atomic_inc(&branch->references);
	child->queue = branch;
	mutex_lock(&child->parent->mutex);
	list_add(&child->sibling, &child->parent->children);
	pass_settings_to(child);
	mutex_unlock(&child->parent->mutex);
}

/* @pool has done its last job. Does nothing unless it was adopted. */
void kws_pool_disown(struct kws_pool *pool)
{
	if (!pool->queue)
		return;
	mutex_lock(&pool->parent->mutex);
	kws_stats_bequeath(pool);
	list_del(&pool->sibling);
	mutex_unlock(&pool->parent->mutex);
	kws_queue_put(pool->queue);
}

/* Return: the queue after @queue, of its origin and that one's annexes; or NULL. */
struct kws_queue *kws_next_branch(struct kws_queue *queue)
{
	struct kws_pool *parent = queue->origin->pool, *child = queue->pool;

	lockdep_assert_held(&parent->mutex);
	if (child == parent)
		child = list_entry(&parent->children, struct kws_pool, sibling);
	list_for_each_entry_continue(child, &parent->children, sibling)
		if (child->queue->origin == queue->origin)
			return child->queue;
	return NULL;
}
