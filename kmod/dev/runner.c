// SPDX-License-Identifier: GPL-2.0
/*
 * A runner's turn. A runner that starts calls the next if work is left, serves its
 * desk's batches in rotation for one turn, and ends.
 */
#include <linux/sched/clock.h>

#include "dev.h"

/* A turn ends with the first request to finish after this long. */
#define TURN_NS NSEC_PER_MSEC

static struct kws_request *next_request(struct kws_desk *desk)
{
	struct kws_pipeline *pipeline = list_first_entry(&desk->ready, struct kws_pipeline, turn);
	struct kws_request *req = list_first_entry(&pipeline->ready, struct kws_request, turn);

	list_del(&req->turn);
	if (list_empty(&pipeline->ready))
		list_del_init(&pipeline->turn);
	else
		list_move_tail(&pipeline->turn, &desk->ready);
	return req;
}

void kws_runner_turn(struct kws_ctx *ctx, struct kws_job *job)
{
	struct kws_runner *runner = container_of(job, struct kws_runner, job);
	struct kws_billing billing = { .clock = local_clock() };
	struct kws_desk *desk = runner->desk;
	struct kws_user *user = desk->user;
	struct kws_pipeline *dead = NULL;
	u64 start = billing.clock;

	spin_lock(&user->lock);
	desk->called = false;
	while (!list_empty(&desk->ready)) {
		struct kws_request *req = next_request(desk);
		struct kws_pipeline *pipeline = req->pipeline;
		int err;

		runner->pipeline = pipeline;
		kws_runners_unlock(desk);
		err = kws_request_run(ctx, req, &billing);
		spin_lock(&user->lock);
		runner->pipeline = NULL;
		kws_request_ran(req, err);

		if (pipeline->dropped && !pipeline->nr_busy)
			dead = pipeline;
		/* The job's error was for that request alone, and only a new run clears it. */
		if (dead || kws_error(ctx) || billing.clock - start >= TURN_NS || need_resched())
			break;
	}
	/* From here on the job may be initialised and submitted again. */
	list_add_tail(&runner->link, &desk->idle);
	kws_desk_put(desk);
	kws_runners_unlock(desk);
	if (dead)
		kws_pipeline_free(dead);
	kws_user_put(user);
}
