// SPDX-License-Identifier: GPL-2.0
/* The asynchronous for: a job that is one walk, and has a callback. */
#include <linux/container_of.h>
#include <linux/export.h>

#include "algo.h"

static int kws_loop_body(struct kws_ctx *ctx, struct kws_task *task)
{
	return kws_walk_loop(ctx, container_of(task, struct kws_loop, job.task));
}

static void kws_loop_release(struct kws_job *job)
{
	/* Pairs with the exchange in kws_loop_start(): this run is done with the fields. */
	atomic_set_release(&container_of(job, struct kws_loop, job)->busy, 0);
}

static void kws_loop_done(struct kws_job *job, int error)
{
	struct kws_loop *loop = container_of(job, struct kws_loop, job);
	kws_loop_done_fn done = loop->done;

	kws_loop_release(job);
	if (done)
		done(loop, error);
}

/* See kws_loop_init(). */
void __kws_loop_init(struct kws_loop *loop, kws_for_fn fn, void *arg, kws_loop_done_fn done,
		     struct module *owner, struct lock_class_key *key)
{
	static const struct kws_job_attr attr = { .done = kws_loop_done };

	__kws_job_init(&loop->job, kws_loop_body, fn, &attr, owner, "(kws_loop)", key);
	loop->fn = fn;
	loop->arg = arg;
	loop->done = done;
	atomic_set(&loop->busy, 0);
}
EXPORT_SYMBOL_GPL(__kws_loop_init);

/**
 * kws_loop_start() - start a parallel loop and return
 * @queue: where it runs, as one job
 * @loop: from kws_loop_init(); must stay valid until its callback is called
 * @begin: the first index
 * @end: one past the last
 * @attr: options, or NULL; not needed after the call
 *
 * Chunks are as for kws_for(). The callback follows the last of them, or comes
 * alone if the range is empty. Allocates nothing.
 *
 * Context: Any but NMI.
 * Return: 0; or, with nothing started, -EBUSY if the loop's last start has not
 * reached its callback, -EAGAIN if a bounded queue is full, or -EINVAL as for
 * kws_for().
 */
int kws_loop_start(struct kws_queue *queue, struct kws_loop *loop, u64 begin, u64 end,
		   const struct kws_for_attr *attr)
{
	int err;

	attr = kws_for_attr_or_default(attr);
	if (!loop->fn || !kws_range_valid(begin, end, attr))
		return -EINVAL;
	/* Pairs with kws_loop_release(). */
	if (atomic_xchg_acquire(&loop->busy, 1))
		return -EBUSY;
	kws_range_init(&loop->range, queue, begin, end, attr);
	loop->job.near = attr->near;
	err = kws_submit(queue, &loop->job);
	if (err)
		kws_loop_release(&loop->job);
	return err;
}
EXPORT_SYMBOL_GPL(kws_loop_start);

/**
 * kws_loop_cancel() - stop a loop, without waiting
 * @loop: started or not; its callback must not free it meanwhile
 *
 * A loop that has begun starts no more chunks, and its callback gets -ECANCELED
 * unless it had already failed or finished. Follow with kws_loop_wait().
 *
 * Context: Any but NMI.
 * Return: True if the loop had not begun; then its callback is not called.
 */
bool kws_loop_cancel(struct kws_loop *loop)
{
	return kws_job_cancel(&loop->job, kws_loop_release);
}
EXPORT_SYMBOL_GPL(kws_loop_cancel);

/**
 * kws_loop_wait() - wait until a loop has ended and its callback has returned
 * @loop: started or not; its callback must not free it
 *
 * Context: As kws_wait(). May sleep.
 * Return: As kws_wait(): the error of the latest run.
 */
int kws_loop_wait(struct kws_loop *loop)
{
	return kws_wait(&loop->job);
}
EXPORT_SYMBOL_GPL(kws_loop_wait);
