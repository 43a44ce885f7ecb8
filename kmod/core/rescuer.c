// SPDX-License-Identifier: GPL-2.0
/*
 * A reclaim queue cannot count on a spare, because making one takes memory. Its
 * jobs wait in an inbox of their own. Any worker may take them, and when none
 * has for a whole tick, the queue's rescuer does.
 */
#include <linux/kthread.h>
#include <linux/slab.h>

#include "queue.h"
#include "worker.h"

static struct kws_rescuer *rescuer_of(struct kws_worker *worker)
{
	unsigned int count = kws_nr_rescuers(worker->pool), i;

	for (i = 0; i < count; i++)
		if (READ_ONCE(worker->pool->rescuers[i]->worker) == worker)
			return worker->pool->rescuers[i];
	return NULL;
}

void kws_rescuer_loop(struct kws_worker *worker)
{
	struct kws_rescuer *rescuer = rescuer_of(worker);
	struct kws_work work;

	while (!kthread_should_stop()) {
		kws_worker_place(worker);
		while (kws_take_job(&rescuer->inbox, &work)) {
			kws_execute(worker, &work);
			cond_resched();
		}
		rcuwait_wait_event(&worker->wait,
				   kws_inbox_busy(&rescuer->inbox) || kthread_should_stop(),
				   TASK_IDLE);
	}
}

/* Wake the rescuers whose jobs are stuck. Return: whether any reclaim job is waiting. */
bool kws_rescuers_tick(struct kws_pool *pool)
{
	unsigned int count = kws_nr_rescuers(pool), i;
	bool waiting = false;

	for (i = 0; i < count; i++) {
		struct kws_rescuer *rescuer = pool->rescuers[i];
		struct kws_worker *worker = READ_ONCE(rescuer->worker);
		unsigned long seen = 0;

		if (worker && kws_inbox_busy(&rescuer->inbox)) {
			waiting = true;
			seen = READ_ONCE(rescuer->inbox.taken) + 1;
			if (seen == rescuer->seen)
				rcuwait_wake_up(&worker->wait);
		}
		rescuer->seen = seen;
	}
	return waiting;
}

static struct kws_rescuer *unused_rescuer(struct kws_pool *pool)
{
	struct kws_rescuer *rescuer;
	unsigned int i;

	for (i = 0; i < pool->nr_rescuers; i++)
		if (!pool->rescuers[i]->worker)
			return pool->rescuers[i];
	if (i == KWS_MAX_RESCUERS)
		return ERR_PTR(-ENOSPC);
	rescuer = kzalloc(sizeof(*rescuer), GFP_KERNEL);
	if (!rescuer)
		return ERR_PTR(-ENOMEM);
	kws_inbox_init(&rescuer->inbox, &pool->side_jobs);
	pool->rescuers[i] = rescuer;
	/* Pairs with kws_nr_rescuers(). */
	smp_store_release(&pool->nr_rescuers, i + 1);
	return rescuer;
}

static int attach_locked(struct kws_queue *queue)
{
	struct kws_rescuer *rescuer = unused_rescuer(queue->pool);
	struct kws_worker *worker;

	if (IS_ERR(rescuer))
		return PTR_ERR(rescuer);
	worker = kws_extra_create(kws_pool_station(queue->pool, queue->near), KWS_RESCUER,
				  queue->name);
	if (IS_ERR(worker))
		return PTR_ERR(worker);
	/* Pairs with the READ_ONCE() in kws_rescuers_tick(). */
	smp_store_release(&rescuer->worker, worker);
	queue->rescuer = rescuer;
	wake_up_process(worker->task);
	return 0;
}

int kws_rescuer_attach(struct kws_queue *queue)
{
	int err;

	mutex_lock(&queue->pool->mutex);
	err = attach_locked(queue);
	mutex_unlock(&queue->pool->mutex);
	return err;
}

/* The queue has been drained. Does nothing if it has no rescuer. */
void kws_rescuer_detach(struct kws_queue *queue)
{
	if (!queue->rescuer)
		return;
	mutex_lock(&queue->pool->mutex);
	kws_extra_destroy(queue->rescuer->worker);
	WRITE_ONCE(queue->rescuer->worker, NULL);
	mutex_unlock(&queue->pool->mutex);
}
