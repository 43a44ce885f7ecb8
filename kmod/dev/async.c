// SPDX-License-Identifier: GPL-2.0
/*
 * Submitted batches, which have a submitter only now and then.
 *
 *   submit -> claimed -> resting -> due -> claimed -> ... -> claimed -> reported
 *
 * A claimed batch has a submitter, who leaves it resting or due. A worker or a
 * canceller makes a resting one due. Any thread of its process can claim a due one.
 */
#include <linux/hrtimer.h>
#include <linux/sched/signal.h>
#include <linux/time_namespace.h>

#include "dev.h"

/* Afterwards another thread may report the batch, and free it. */
void kws_async_unclaim(struct kws_pipeline *pipeline, bool due)
{
	struct kws_user *user = pipeline->user;

	spin_lock(&user->lock);
	if (due || kws_pipeline_over(pipeline) || !kws_pipeline_rest(pipeline))
		kws_pipeline_make_due(pipeline);
	spin_unlock(&user->lock);
}

/* It is out of the table, and no other thread has claimed it or can. */
static void async_drop(struct kws_handle *handle)
{
	struct kws_pipeline *pipeline = kws_pipeline_of(handle);
	struct kws_client *client = pipeline->client;

	spin_lock(&client->user->lock);
	pipeline->waiting = false;
	list_del(&pipeline->due);
	list_del(&pipeline->member);
	WRITE_ONCE(client->nr_submitted, client->nr_submitted - 1);
	spin_unlock(&client->user->lock);
	/* Other threads may be waiting for this very batch, or for any when it was the last. */
	kws_client_wake(client);
	kws_pipeline_drop(handle);
}

/* For a batch that the caller has claimed. */
void kws_async_destroy(struct kws_pipeline *pipeline)
{
	xa_erase(&pipeline->client->handles, pipeline->id);
	async_drop(&pipeline->handle);
}

/* Returns a claimed batch that has an id and has not begun. */
struct kws_pipeline *kws_async_create(struct kws_client *client, const struct kws_batch *batch)
{
	struct kws_pipeline *pipeline;
	int err;

	if (!kws_user_has_room(client->user))
		return ERR_PTR(-EAGAIN);
	pipeline = kws_pipeline_create(client, batch, KWS_HANDLE_SUBMITTED);
	if (IS_ERR(pipeline))
		return pipeline;
	pipeline->handle.drop = async_drop;
	err = kws_handle_park(client, &pipeline->handle, &pipeline->id);
	if (err) {
		kws_pipeline_drop(&pipeline->handle);
		return ERR_PTR(err);
	}
	spin_lock(&client->user->lock);
	list_add_tail(&pipeline->member, &client->submitted);
	WRITE_ONCE(client->nr_submitted, client->nr_submitted + 1);
	spin_unlock(&client->user->lock);
	return pipeline;
}

void kws_async_start(struct kws_pipeline *pipeline)
{
	kws_async_unclaim(pipeline, kws_pipeline_fetch(pipeline));
}

/* Returns the caller's batch that has been due longest; NULL if none is; -ESRCH if it has none. */
static struct kws_pipeline *first_due(struct kws_client *client)
{
	struct kws_pipeline *pipeline;

	lockdep_assert_held(&client->user->lock);
	list_for_each_entry(pipeline, &client->due, due) {
		if (pipeline->handle.mm == current->mm)
			return pipeline;
	}
	list_for_each_entry(pipeline, &client->submitted, member) {
		if (pipeline->handle.mm == current->mm)
			return NULL;
	}
	return ERR_PTR(-ESRCH);
}

/* As first_due(), for one batch. */
static struct kws_pipeline *if_due(struct kws_client *client, u32 id)
{
	struct kws_handle *handle = kws_handle_find(client, id, KWS_HANDLE_SUBMITTED);

	if (!handle)
		return ERR_PTR(-ESRCH);
	return list_empty(&kws_pipeline_of(handle)->due) ? NULL : kws_pipeline_of(handle);
}

static struct kws_pipeline *claim(struct kws_client *client, u32 id)
{
	struct kws_pipeline *pipeline;

	xa_lock(&client->handles);
	spin_lock(&client->user->lock);
	pipeline = id ? if_due(client, id) : first_due(client);
	if (!IS_ERR_OR_NULL(pipeline))
		list_del_init(&pipeline->due);
	spin_unlock(&client->user->lock);
	xa_unlock(&client->handles);
	return pipeline;
}

/* By the caller's clock, which a time namespace offsets. KTIME_MAX if it never comes. */
static ktime_t time_left(u64 deadline_ns)
{
	struct timespec64 now;

	if (deadline_ns >= KTIME_MAX)
		return KTIME_MAX;
	ktime_get_ts64(&now);
	timens_add_monotonic(&now);
	return max_t(s64, deadline_ns - timespec64_to_ns(&now), 0);
}

/* As claim(), but returns NULL only after a signal or at the deadline. */
static struct kws_pipeline *claim_by(struct kws_client *client, u32 id, u64 deadline_ns)
{
	struct kws_pipeline *pipeline;
	DEFINE_WAIT(wait);

	for (;;) {
		ktime_t left = time_left(deadline_ns);

		prepare_to_wait(&client->wait, &wait, TASK_INTERRUPTIBLE);
		pipeline = claim(client, id);
		if (pipeline || !left || signal_pending(current))
			break;
		schedule_hrtimeout_range(left == KTIME_MAX ? NULL : &left, current->timer_slack_ns,
					 HRTIMER_MODE_REL);
	}
	finish_wait(&client->wait, &wait);
	return pipeline;
}

static void describe(struct kws_pipeline *pipeline, struct kws_wait *wait)
{
	wait->id = pipeline->id;
	wait->status = pipeline->error ?: READ_ONCE(pipeline->cancelled) ? -ECANCELED : 0;
	wait->user_data = pipeline->user_data;
	wait->cpu_ns = atomic64_read(&pipeline->cpu_ns);
	wait->failed = pipeline->failed;
}

/* Returns a claimed batch that is over, and describes it in @wait. */
struct kws_pipeline *kws_async_wait(struct kws_client *client, struct kws_wait *wait)
{
	/* Even past the deadline each due batch has a turn, so that none hides a finished one. */
	unsigned int turns = wait->id ? 1 : READ_ONCE(client->nr_submitted);
	u64 deadline_ns = wait->deadline_ns;
	struct kws_pipeline *pipeline;

	while ((pipeline = claim_by(client, wait->id, deadline_ns))) {
		bool more;

		if (IS_ERR(pipeline))
			return pipeline;
		kws_pipeline_collect(pipeline);
		more = kws_pipeline_fetch(pipeline);
		if (kws_pipeline_over(pipeline)) {
			describe(pipeline, wait);
			return pipeline;
		}
		kws_async_unclaim(pipeline, more);
		turns -= !!turns;
		if (signal_pending(current) || (!turns && !time_left(deadline_ns)))
			break;
		cond_resched();
	}
	return ERR_PTR(time_left(deadline_ns) ? -ERESTARTSYS : -ETIME);
}

__poll_t kws_async_poll(struct file *file, poll_table *table)
{
	struct kws_client *client = file->private_data;
	__poll_t events = 0;

	poll_wait(file, &client->wait, table);
	if (kws_user_poll_room(client->user, file, table))
		events |= EPOLLOUT | EPOLLWRNORM;
	spin_lock(&client->user->lock);
	if (!IS_ERR_OR_NULL(first_due(client)))
		events |= EPOLLIN | EPOLLRDNORM;
	spin_unlock(&client->user->lock);
	return events;
}
