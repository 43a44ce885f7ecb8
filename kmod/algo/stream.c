// SPDX-License-Identifier: GPL-2.0
/*
 * Ordered streams. Each item is a job on the stream's own queue, and sits on a
 * list in the order of submission. One thread at a time delivers the finished
 * items at the head of that list.
 *
 * Jobs are submitted under the stream's lock. Nothing can then be delivered, and
 * so the stream cannot be destroyed, while a submitter is still inside the core.
 */
#include <linux/completion.h>
#include <linux/container_of.h>
#include <linux/err.h>
#include <linux/export.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/spinlock.h>

#include <kws/algo.h>
#include <kws/job.h>
#include <kws/queue.h>

/* Lockdep wants one name, at one address, for each key. */
static const char kws_stream_class[] = "(kws_stream)";

/* Locking codes: I, constant after creation; L, @lock. */
struct kws_stream {
	struct kws_queue *queue;	/* I: has no bound, so submission cannot fail */
	kws_item_fn fn;			/* I */
	kws_item_done_fn done;		/* I */
	unsigned int bound;		/* I: on @count, or 0 */
	raw_spinlock_t lock;
	struct list_head items;		/* L: oldest first */
	unsigned long count;		/* L: the length of @items */
	bool delivering;		/* L: a thread is in kws_stream_deliver()'s loop */
	struct completion *drained;	/* L: kws_stream_destroy() waits here */
	struct kws_job delivery;	/* delivers for kws_stream_finish(), which cannot */
	struct lock_class_key key;	/* its jobs share no dependencies with other streams */
};

static struct kws_item *kws_stream_deliverable(struct kws_stream *stream)
{
	struct kws_item *item = list_first_entry_or_null(&stream->items, struct kws_item, link);

	lockdep_assert_held(&stream->lock);
	return item && item->ran && (!item->deferred || item->finished) ? item : NULL;
}

/* Drops the lock, which the caller took with raw_spin_lock_irq(). */
static void kws_stream_deliver(struct kws_stream *stream)
	__releases(&stream->lock)
{
	struct kws_item *item;

	if (stream->delivering)
		goto unlock;
	stream->delivering = true;
	while ((item = kws_stream_deliverable(stream))) {
		list_del(&item->link);
		stream->count--;
		raw_spin_unlock_irq(&stream->lock);
		stream->done(item, item->error);
		cond_resched();
		raw_spin_lock_irq(&stream->lock);
	}
	stream->delivering = false;
	if (stream->drained && !stream->count) {
		complete(stream->drained);
		stream->drained = NULL;
	}
unlock:
	raw_spin_unlock_irq(&stream->lock);
}

static int kws_stream_delivery_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct kws_stream *stream = container_of(task, struct kws_stream, delivery.task);

	raw_spin_lock_irq(&stream->lock);
	kws_stream_deliver(stream);
	return 0;
}

static int kws_item_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct kws_item *item = container_of(task, struct kws_item, job.task);
	int err = item->stream->fn(ctx, item);

	item->deferred = err == -EINPROGRESS;
	return item->deferred ? 0 : err;
}

static void kws_item_ran(struct kws_job *job, int error)
{
	struct kws_item *item = container_of(job, struct kws_item, job);
	struct kws_stream *stream = item->stream;

	raw_spin_lock_irq(&stream->lock);
	item->ran = true;
	item->error = item->error ?: error;
	kws_stream_deliver(stream);
}

/**
 * kws_stream_create() - make an ordered stream
 * @name: of the stream's own queue; as for kws_queue_create()
 * @fn: an item's body
 * @done: called once for each item, in the order of submission
 * @attr: options for the queue, or NULL. Its bound counts every item whose
 *        @done has not been called.
 *
 * Context: Process context. May sleep.
 * Return: The stream; or an ERR_PTR(): -EINVAL if @fn or @done is NULL, -ENOMEM,
 * or an error of kws_queue_create().
 */
struct kws_stream *kws_stream_create(const char *name, kws_item_fn fn, kws_item_done_fn done,
				     const struct kws_queue_attr *attr)
{
	struct kws_queue_attr queue_attr = {};
	struct kws_stream *stream;
	struct kws_queue *queue;

	if (!fn || !done)
		return ERR_PTR(-EINVAL);
	stream = kzalloc(sizeof(*stream), GFP_KERNEL);
	if (!stream)
		return ERR_PTR(-ENOMEM);
	if (attr)
		queue_attr = *attr;
	stream->bound = queue_attr.bound;
	queue_attr.bound = 0;
	queue = kws_queue_create(name, &queue_attr);
	if (IS_ERR(queue)) {
		kfree(stream);
		return ERR_CAST(queue);
	}
	stream->queue = queue;
	stream->fn = fn;
	stream->done = done;
	raw_spin_lock_init(&stream->lock);
	INIT_LIST_HEAD(&stream->items);
	lockdep_register_key(&stream->key);
	__kws_job_init(&stream->delivery, kws_stream_delivery_body, done, NULL, NULL,
		       kws_stream_class, &stream->key);
	return stream;
}
EXPORT_SYMBOL_GPL(kws_stream_create);

/**
 * kws_stream_submit() - add an item to a stream
 * @stream: the stream
 * @item: not in any stream; it belongs to this one until its callback is called
 *
 * Allocates nothing.
 *
 * Context: Any but NMI.
 * Return: 0, or -EAGAIN if the stream has a bound and is full.
 */
int kws_stream_submit(struct kws_stream *stream, struct kws_item *item)
{
	static const struct kws_job_attr attr = { .done = kws_item_ran };
	unsigned long flags;
	int err = -EAGAIN;

	__kws_job_init(&item->job, kws_item_body, stream->fn, &attr, NULL, kws_stream_class,
		       &stream->key);
	item->stream = stream;
	item->error = 0;
	item->deferred = false;
	item->ran = false;
	item->finished = false;

	raw_spin_lock_irqsave(&stream->lock, flags);
	if (!stream->bound || stream->count < stream->bound)
		err = kws_submit(stream->queue, &item->job);
	if (!err) {
		list_add_tail(&item->link, &stream->items);
		stream->count++;
	}
	raw_spin_unlock_irqrestore(&stream->lock, flags);
	return err;
}
EXPORT_SYMBOL_GPL(kws_stream_submit);

/**
 * kws_stream_finish() - finish an item whose body returns -EINPROGRESS
 * @item: the item, which may be gone when this returns
 * @error: 0 or a negative errno, for the callback
 *
 * Call it exactly once for such an item. Its body need not have returned yet.
 *
 * Context: Any but NMI. Never calls the callback itself.
 */
void kws_stream_finish(struct kws_item *item, int error)
{
	struct kws_stream *stream = item->stream;
	unsigned long flags;

	raw_spin_lock_irqsave(&stream->lock, flags);
	WARN_ONCE(item->finished, "kws: a stream's item was finished twice\n");
	item->finished = true;
	item->error = item->error ?: error;
	if (!stream->delivering && kws_stream_deliverable(stream) == item)
		kws_submit(stream->queue, &stream->delivery);
	raw_spin_unlock_irqrestore(&stream->lock, flags);
}
EXPORT_SYMBOL_GPL(kws_stream_finish);

/**
 * kws_stream_destroy() - wait for a stream's items, and free it
 * @stream: the stream; NULL and error pointers are ignored
 *
 * Returns once every item's callback has returned, even if that takes a call of
 * kws_stream_finish(). Meanwhile only the stream's own bodies and callbacks may
 * submit to it.
 *
 * Context: Process context, outside the stream's bodies and callbacks. May sleep.
 */
void kws_stream_destroy(struct kws_stream *stream)
{
	DECLARE_COMPLETION_ONSTACK(drained);
	bool busy;

	if (IS_ERR_OR_NULL(stream))
		return;
	might_sleep();
	raw_spin_lock_irq(&stream->lock);
	busy = stream->count || stream->delivering;
	if (busy)
		stream->drained = &drained;
	raw_spin_unlock_irq(&stream->lock);
	if (busy)
		wait_for_completion(&drained);
	/* This waits for the last threads to leave kws_stream_deliver(). */
	kws_queue_destroy(stream->queue);
	lockdep_unregister_key(&stream->key);
	kfree(stream);
}
EXPORT_SYMBOL_GPL(kws_stream_destroy);
