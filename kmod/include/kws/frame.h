/* SPDX-License-Identifier: GPL-2.0 */
/* Frames: fork-join of any depth on a constant amount of kernel stack. */
#ifndef KWS_FRAME_H
#define KWS_FRAME_H

#include <kws/types.h>

struct kws_frame;

/* Step again once every child forked so far is done. */
#define KWS_FRAME_JOIN ((struct kws_frame *)1)
/* The frame has joined its children and is finished. The step may have freed it. */
#define KWS_FRAME_DONE ((struct kws_frame *)NULL)

/*
 * A step advances a frame to its next fork, join or end.
 * @ctx: the context; it may differ from step to step
 * @frame: the frame, embedded in the struct that holds its state
 *
 * A step is a body in every other respect. It is called even after the job has
 * failed, so that it can unwind: see kws_error() and kws_fail().
 *
 * Return: A child made with kws_frame_init(), which runs at once while thieves
 * may take this frame's next step; or %KWS_FRAME_JOIN; or %KWS_FRAME_DONE. The
 * last, straight after a fork, fails the job with -EPROTO.
 */
typedef struct kws_frame *(*kws_step_fn)(struct kws_ctx *ctx, struct kws_frame *frame);

/* Private. All but @holds belongs to the thread that steps the frame. */
struct kws_frame {
	struct kws_task task;
	kws_step_fn step;
	struct kws_frame *parent;
	atomic_t holds;		/* unfinished children, plus one unless it waits at a join */
};

/**
 * kws_frame_init() - prepare a frame to be forked or spawned
 * @frame: must stay valid until its step returns %KWS_FRAME_DONE
 * @step: its step function
 *
 * Context: Any.
 * Return: @frame, for a step to return.
 */
static inline struct kws_frame *kws_frame_init(struct kws_frame *frame, kws_step_fn step)
{
	frame->step = step;
	frame->parent = NULL;
	atomic_set(&frame->holds, 1);
	return frame;
}

int __must_check kws_spawn_frame(struct kws_ctx *ctx, struct kws_frame *frame);

#endif
