// SPDX-License-Identifier: GPL-2.0
/*
 * Sharing the workers between users.
 *
 * Requests wait on their user's own lists, not in the pool. What waits there is a
 * runner, and at most one for each user, however much that user has to do. So the
 * pool's order of arrival gives users turns. A runner that starts calls the next
 * if work is left, serves its user's batches in rotation for one turn, and ends.
 */
#include <linux/sched/clock.h>

#include "dev.h"

/* A turn ends with the first request to finish after this long. */
#define TURN_NS NSEC_PER_MSEC

/* @pipeline has ready requests. The caller must end with kws_runners_unlock(). */
void kws_runners_offer(struct kws_pipeline *pipeline)
{
	lockdep_assert_held(&pipeline->user->lock);
	if (list_empty(&pipeline->turn))
		list_add_tail(&pipeline->turn, &pipeline->user->ready);
}

/* Drops the user's lock, and sees to it that a runner will come for what is ready. */
void kws_runners_unlock(struct kws_user *user)
	__releases(&user->lock)
{
	struct kws_runner *runner = NULL;

	if (!user->called && !list_empty(&user->ready) && !list_empty(&user->idle)) {
		runner = list_first_entry(&user->idle, struct kws_runner, link);
		list_del(&runner->link);
		user->called = true;
		kws_user_get(user);
	}
	spin_unlock(&user->lock);
	/* The job is not pending, and the queue has no bound. */
	if (runner)
		WARN_ON_ONCE(kws_submit(kws_dev_queue, &runner->job));
}

/* Makes kws_error() true in the callbacks that are running for @pipeline. */
void kws_runners_cancel(struct kws_pipeline *pipeline)
{
	struct kws_user *user = pipeline->user;
	unsigned int i;

	lockdep_assert_held(&user->lock);
	for (i = 0; i < user->nr_runners; i++) {
		if (user->runners[i].pipeline == pipeline)
			kws_cancel(&user->runners[i].job);
	}
}

static struct kws_request *next_request(struct kws_user *user)
{
	struct kws_pipeline *pipeline = list_first_entry(&user->ready, struct kws_pipeline, turn);
	struct kws_request *req = list_first_entry(&pipeline->ready, struct kws_request, turn);

	list_del(&req->turn);
	if (list_empty(&pipeline->ready))
		list_del_init(&pipeline->turn);
	else
		list_move_tail(&pipeline->turn, &user->ready);
	return req;
}

static int runner_turn(struct kws_ctx *ctx, struct kws_task *task)
{
	struct kws_runner *runner = container_of(task, struct kws_runner, job.task);
	struct kws_billing billing = { .clock = local_clock() };
	struct kws_user *user = runner->user;
	struct kws_pipeline *dead = NULL;
	u64 start = billing.clock;

	spin_lock(&user->lock);
	user->called = false;
	while (!list_empty(&user->ready)) {
		struct kws_request *req = next_request(user);
		struct kws_pipeline *pipeline = req->pipeline;
		int err;

		runner->pipeline = pipeline;
		kws_runners_unlock(user);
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
	kws_runners_unlock(user);
	if (dead)
		kws_pipeline_free(dead);
	return 0;
}

static void runner_done(struct kws_job *job, int error)
{
	struct kws_runner *runner = container_of(job, struct kws_runner, job);
	struct kws_user *user = runner->user;

	spin_lock(&user->lock);
	/* Last, because a job that is called during its callback has to wait for that. */
	list_add_tail(&runner->link, &user->idle);
	kws_runners_unlock(user);
	kws_user_put(user);
}

void kws_runners_init(struct kws_user *user)
{
	static const struct kws_job_attr attr = { .done = runner_done };
	unsigned int i;

	spin_lock_init(&user->lock);
	INIT_LIST_HEAD(&user->ready);
	INIT_LIST_HEAD(&user->idle);
	for (i = 0; i < user->nr_runners; i++) {
		struct kws_runner *runner = &user->runners[i];

		kws_job_init(&runner->job, runner_turn, &attr);
		runner->user = user;
		list_add_tail(&runner->link, &user->idle);
	}
}
