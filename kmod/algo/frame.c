// SPDX-License-Identifier: GPL-2.0
/*
 * Continuation stealing. A frame that forks is pushed as a spawn while its child
 * runs. Either its own worker pops it again when the child is done, or a thief
 * has resumed it. A frame that must wait at a join belongs to nobody until its
 * last child ends and carries it on, so no worker ever waits for a frame.
 */
#include <linux/export.h>

#include <kws/frame.h>

#include "sched/sched.h"

/* Drop a hold on @frame. Return: whether it was the last, and the caller steps it next. */
static bool drop_hold(struct kws_frame *frame)
{
	/* Pairs with the other holders' decrements: the next step sees all that they did. */
	if (atomic_read_acquire(&frame->holds) != 1 && !atomic_dec_and_test(&frame->holds))
		return false;
	atomic_set(&frame->holds, 1);
	return true;
}

static int resume(struct kws_ctx *ctx, struct kws_task *task);

/* @forked: the frame's last step was a fork. Every other step follows a start or a join. */
static __always_inline int trampoline(struct kws_ctx *ctx, struct kws_task *task, bool forked)
{
	struct kws_frame *frame = container_of(task, struct kws_frame, task);

	for (;; forked = false) {
		struct kws_frame *parent = frame->parent;
		kws_step_fn step = frame->step;
		struct kws_frame *next = step(ctx, frame);

		if (next == KWS_FRAME_DONE) {
			if (unlikely(forked))
				kws_botch(ctx, step, "ended a frame without joining its children");
			if (!parent || !drop_hold(parent))
				return 0;
			frame = parent;
		} else if (next == KWS_FRAME_JOIN) {
			if (!drop_hold(frame))
				return 0;
		} else {
			next->parent = frame;
			atomic_inc(&frame->holds);
			__kws_spawn(ctx, &frame->task, resume);
			kws_racy();
			frame = next;
		}
		if (need_resched())
			cond_resched();
	}
}

static int resume(struct kws_ctx *ctx, struct kws_task *task)
{
	return trampoline(ctx, task, true);
}

static int start(struct kws_ctx *ctx, struct kws_task *task)
{
	return trampoline(ctx, task, false);
}

/**
 * kws_spawn_frame() - add a tree of frames to the job
 * @ctx: the calling body's context
 * @frame: the tree's root, from kws_frame_init()
 *
 * Context: A body. Does not sleep or allocate.
 * Return: As kws_spawn().
 */
int kws_spawn_frame(struct kws_ctx *ctx, struct kws_frame *frame)
{
	return kws_spawn(ctx, &frame->task, start);
}
EXPORT_SYMBOL_GPL(kws_spawn_frame);
