// SPDX-License-Identifier: GPL-2.0
/*
 * Sharing the workers between users and cgroups.
 *
 * Requests wait at a desk, which is one user's in one set of cgroups, and not in a pool. What
 * waits there is a runner, and at most one for each desk, however much that has to do. So a pool's
 * order of arrival gives its users turns, and the scheduler shares the CPUs among the cgroups.
 * runner.c has what a runner does in a turn.
 *
 * A pipeline holds its desk only while it has work for it, so an idle batch keeps no thread in
 * a cgroup, and one whose process has moved follows it.
 */
#include "compat.h"
#include "dev.h"

/* Beyond one for each CPU, runners serve operations that sleep. */
#define EXTRA_RUNNERS 14

kws_handler_fn kws_runner_handler __ro_after_init;

static struct kws_desk *desk_alloc(struct kws_user *user)
{
	unsigned int nr_runners = num_present_cpus() + EXTRA_RUNNERS, i;
	struct kws_desk *desk;

	desk = kvzalloc(struct_size(desk, runners, nr_runners), GFP_KERNEL_ACCOUNT);
	if (!desk)
		return NULL;
	desk->user = user;
	desk->nr_runners = nr_runners;
	INIT_LIST_HEAD(&desk->ready);
	INIT_LIST_HEAD(&desk->idle);
	for (i = 0; i < nr_runners; i++) {
		desk->runners[i].desk = desk;
		list_add_tail(&desk->runners[i].link, &desk->idle);
	}
	return desk;
}

/* Returns @user's desk on @queue, with a new holder and in charge of our reference; or NULL. */
static struct kws_desk *desk_get(struct kws_user *user, struct kws_queue *queue)
{
	struct kws_desk *desk;

	lockdep_assert_held(&user->lock);
	list_for_each_entry(desk, &user->desks, link) {
		if (desk->holders && desk->queue != queue)
			continue;
		if (desk->holders++)
			kws_queue_put_cgroup(queue);
		desk->queue = queue;
		return desk;
	}
	return NULL;
}

void kws_desk_put(struct kws_desk *desk)
{
	lockdep_assert_held(&desk->user->lock);
	if (--desk->holders)
		return;
	kws_queue_put_cgroup(desk->queue);
	list_move_tail(&desk->link, &desk->user->desks);
}

/*
 * The submitter is about to fetch. Returns 0, and then it must end with kws_desk_leave(); or 1 if
 * it has moved, and must wait for news from its former cgroups; or an error.
 */
int kws_desk_attend(struct kws_pipeline *pipeline)
{
	unsigned long cgroups = kws_cgroups_of(current);
	struct kws_user *user = pipeline->user;
	struct kws_desk *fresh = NULL;
	struct kws_queue *queue;
	bool found;

	spin_lock(&user->lock);
	found = pipeline->desk;
	pipeline->attended = found && pipeline->cgroups == cgroups;
	spin_unlock(&user->lock);
	if (found)
		return pipeline->cgroups != cgroups;

	pipeline->cgroups = cgroups;
	queue = kws_queue_get_cgroup(kws_dev_queue);
	/* To user space, -EAGAIN would mean a limit of its own. */
	if (IS_ERR(queue))
		return -ENOMEM;
	do {
		spin_lock(&user->lock);
		if (fresh)
			list_add_tail(&fresh->link, &user->desks);
		pipeline->desk = desk_get(user, queue);
		found = pipeline->desk;
		pipeline->attended = found;
		spin_unlock(&user->lock);
	} while (!found && (fresh = desk_alloc(user)));
	if (!found)
		kws_queue_put_cgroup(queue);
	return found ? 0 : -ENOMEM;
}

/* Lets @pipeline's desk go, if it has no more work for it. */
void kws_desk_review(struct kws_pipeline *pipeline)
{
	lockdep_assert_held(&pipeline->user->lock);
	if (pipeline->attended || pipeline->nr_busy)
		return;
	kws_desk_put(pipeline->desk);
	pipeline->desk = NULL;
}

void kws_desk_leave(struct kws_pipeline *pipeline)
{
	spin_lock(&pipeline->user->lock);
	pipeline->attended = false;
	kws_desk_review(pipeline);
	spin_unlock(&pipeline->user->lock);
}

/* @pipeline has ready requests. The caller must end with kws_runners_unlock(). */
void kws_runners_offer(struct kws_pipeline *pipeline)
{
	lockdep_assert_held(&pipeline->user->lock);
	if (list_empty(&pipeline->turn))
		list_add_tail(&pipeline->turn, &pipeline->desk->ready);
}

/* Drops the user's lock, and sees to it that a runner will come for what is ready at @desk. */
void kws_runners_unlock(struct kws_desk *desk)
	__releases(&desk->user->lock)
{
	struct kws_queue *queue = desk->queue;
	struct kws_runner *runner = NULL;

	if (!desk->called && !list_empty(&desk->ready) && !list_empty(&desk->idle)) {
		runner = list_first_entry(&desk->idle, struct kws_runner, link);
		list_del(&runner->link);
		desk->called = true;
		desk->holders++;
		kws_user_get(desk->user);
	}
	spin_unlock(&desk->user->lock);
	if (!runner)
		return;
	/* A new job each time, so as not to wait for the last one's throttled thread. */
	kws_job_init(&runner->job, kws_runner_handler, NULL);
	WARN_ON_ONCE(kws_submit(queue, &runner->job));
}

/* Makes kws_error() true in the callbacks that are running for @pipeline, which is busy. */
void kws_runners_cancel(struct kws_pipeline *pipeline)
{
	struct kws_desk *desk = pipeline->desk;
	unsigned int i;

	lockdep_assert_held(&pipeline->user->lock);
	for (i = 0; i < desk->nr_runners; i++) {
		if (desk->runners[i].pipeline == pipeline)
			kws_cancel(&desk->runners[i].job);
	}
}
