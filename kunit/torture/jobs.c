// SPDX-License-Identifier: GPL-2.0
/* Acts with whole jobs: every way to submit, cancel and wait. */
#include <linux/delay.h>

#include "torture.h"

#define JOBS 12

/* Each count is atomic. In the end, every accepted run was withdrawn or has ended. */
struct entry {
	struct kws_job job;
	struct troupe *troupe;
	atomic_t accepted, withdrawn, cancels, runs, callbacks, inside, encores;
	u32 dice;
};

struct troupe {
	struct actor *actor;
	struct entry *entries[JOBS];
	atomic_t active;
	/* The step that is being taken, perhaps in an interrupt. */
	struct entry *subject;
	u32 step;
};

static void tally(struct entry *entry, int err)
{
	if (!err)
		atomic_inc(&entry->accepted);
	else if (err == -EAGAIN)
		torture_check(entry->troupe->actor->attr.bound);
	else
		torture_check(err == -EALREADY ||
			      (err == -ECANCELED && atomic_read(&entry->cancels)));
}

static void encore(struct entry *entry)
{
	if (atomic_dec_if_positive(&entry->encores) >= 0)
		tally(entry, kws_submit(entry->troupe->actor->queue, &entry->job));
}

static int entry_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct entry *entry = container_of(task, struct entry, job.task);
	struct troupe *troupe = entry->troupe;
	unsigned int most = troupe->actor->attr.max_active ?: JOBS;

	torture_check(atomic_inc_return(&entry->inside) == 1);
	torture_check(atomic_inc_return(&troupe->active) <= most);
	torture_linger(entry->dice + atomic_inc_return(&entry->runs));
	if (entry->dice & 1)
		encore(entry);
	atomic_dec(&troupe->active);
	atomic_dec(&entry->inside);
	return 0;
}

static void entry_handler(struct kws_ctx *ctx, struct kws_job *job)
{
	torture_check(kws_current_job() == job);
	entry_body(ctx, &job->task);
}

static void entry_done(struct kws_job *job, int error)
{
	struct entry *entry = container_of(job, struct entry, job);

	torture_check(atomic_inc_return(&entry->inside) == 1);
	torture_check(!error || (error == -ECANCELED && atomic_read(&entry->cancels)));
	encore(entry);
	torture_linger(~entry->dice);
	atomic_inc(&entry->callbacks);
	atomic_dec(&entry->inside);
}

static struct entry *new_entry(struct troupe *troupe)
{
	struct entry *entry = torture_alloc(sizeof(*entry));
	struct actor *actor = troupe->actor;
	struct kws_job_attr attr = { .near = torture_near(actor) };

	attr.done = roll(actor, 2) ? entry_done : NULL;
	entry->troupe = troupe;
	entry->dice = roll(actor, U32_MAX);
	atomic_set(&entry->encores, roll(actor, 3));
	if (attr.near > 0 && roll(actor, 2))
		attr.near = kws_on_cpu(attr.near - 1);
	if (roll(actor, 2))
		kws_job_init(&entry->job, entry_body, &attr);
	else
		kws_job_init(&entry->job, entry_handler, &attr);
	return entry;
}

/* kws has said that it is done with @entry, so free it at once. */
static void close_entry(struct entry *entry)
{
	int started = atomic_read(&entry->accepted) - atomic_read(&entry->withdrawn);
	int runs = atomic_read(&entry->runs);

	if (torture_check(!atomic_read(&entry->inside)) && torture_check(runs == started) &&
	    torture_check(!entry->job.done || atomic_read(&entry->callbacks) == started)) {
		entry->troupe->actor->tasks += runs;
		kfree(entry);
	}
}

static void step_in_any_context(void *arg)
{
	struct troupe *troupe = arg;
	struct kws_queue *queue = troupe->actor->queue;
	struct entry *entry = troupe->subject;

	if (troupe->step % 8 == 0) {
		atomic_add(troupe->step / 8 % 2, &entry->cancels);
		atomic_add((troupe->step / 8 % 2 ? kws_cancel : kws_withdraw)(&entry->job),
			   &entry->withdrawn);
	} else if (troupe->step % 8 == 2) {
		tally(entry, kws_rearm(queue, &entry->job, (int)(troupe->step % 500000) - 100000));
	} else if (troupe->step % 8 == 1) {
		tally(entry, kws_submit_delayed(queue, &entry->job, troupe->step % 500000));
	} else {
		tally(entry, kws_submit(queue, &entry->job));
	}
}

static void cancel_and_wait(struct entry *entry)
{
	atomic_inc(&entry->cancels);
	atomic_add((entry->dice & 2 ? kws_cancel_sync : kws_withdraw_sync)(&entry->job),
		   &entry->withdrawn);
}

/* Only the actor takes runs back, so every run that was accepted before this must have begun. */
static void flush_entry(struct entry *entry)
{
	int owed = atomic_read(&entry->accepted) - atomic_read(&entry->withdrawn);

	kws_flush(&entry->job);
	torture_check(atomic_read(entry->job.done ? &entry->callbacks : &entry->runs) >= owed);
}

static void take_step(struct troupe *troupe)
{
	struct actor *actor = troupe->actor;
	unsigned int index = roll(actor, JOBS);
	struct entry *entry = troupe->entries[index];
	int err;

	switch (roll(actor, 16)) {
	case 0:
		tally(entry, kws_submit_wait(actor->queue, &entry->job));
		return;
	case 1:
		(roll(actor, 2) ? kws_queue_flush : kws_queue_drain)(actor->queue);
		return;
	case 5:
		flush_entry(entry);
		return;
	case 2:
		cancel_and_wait(entry);
		break;
	case 3:
		kws_wait(&entry->job);
		break;
	case 4:
		kws_wait(&entry->job);
		err = kws_run(actor->queue, &entry->job);
		torture_check(!err);
		atomic_inc(&entry->accepted);
		break;
	default:
		troupe->subject = entry;
		troupe->step = roll(actor, U32_MAX);
		torture_in_some_context(actor, step_in_any_context, troupe);
		return;
	}
	close_entry(entry);
	troupe->entries[index] = new_entry(troupe);
}

static void submit_all(void *arg)
{
	struct troupe *troupe = arg;
	struct kws_job *jobs[JOBS];
	int taken, i;

	for (i = 0; i < JOBS; i++)
		jobs[i] = &troupe->entries[i]->job;
	taken = kws_submit_batch(troupe->actor->queue, jobs, JOBS);
	torture_check(taken == JOBS || (troupe->actor->attr.bound && taken > 0));
	for (i = 0; i < taken; i++)
		atomic_inc(&troupe->entries[i]->accepted);
}

void act_jobs(struct actor *actor)
{
	struct troupe *troupe = torture_alloc(sizeof(*troupe));
	unsigned int i;

	troupe->actor = actor;
	for (i = 0; i < JOBS; i++)
		troupe->entries[i] = new_entry(troupe);
	if (roll(actor, 2))
		torture_in_some_context(actor, submit_all, troupe);
	for (i = roll(actor, 100); i; i--)
		take_step(troupe);
	for (i = 0; i < JOBS; i++) {
		if (roll(actor, 4))
			kws_wait(&troupe->entries[i]->job);
		else
			cancel_and_wait(troupe->entries[i]);
		close_entry(troupe->entries[i]);
	}
	/* After a failure, jobs may still be using it. */
	if (!torture_failed())
		kfree(troupe);
}

/* Freed by whoever drops the last reference. Each accepted run holds one. */
struct parcel {
	struct kws_job job;
	refcount_t references;
	atomic_t inside, *left;
	u32 dice;
};

static void put_parcel(struct parcel *parcel)
{
	atomic_t *left = parcel->left;

	if (!refcount_dec_and_test(&parcel->references))
		return;
	memset(parcel, 0x5a, sizeof(*parcel));
	barrier_data(parcel);
	kfree(parcel);
	atomic_dec_return(left);
}

static void open_parcel(struct kws_ctx *ctx, struct kws_job *job)
{
	struct parcel *parcel = container_of(job, struct parcel, job);
	u32 dice = parcel->dice;

	torture_check(atomic_inc_return(&parcel->inside) == 1);
	torture_linger(dice);
	atomic_dec(&parcel->inside);
	put_parcel(parcel);
	torture_linger(~dice);
}

/* Handlers that free their jobs, while the sender rearms, flushes and withdraws them. */
void act_parcels(struct actor *actor)
{
	unsigned int count = roll(actor, 30), step;
	atomic_t left = ATOMIC_INIT(count);

	actor->tasks += count;
	while (count--) {
		struct parcel *parcel = torture_alloc(sizeof(*parcel));

		parcel->left = &left;
		parcel->dice = roll(actor, U32_MAX);
		refcount_set(&parcel->references, 1);
		kws_job_init(&parcel->job, open_parcel, NULL);
		for (step = roll(actor, 5); step; step--) {
			refcount_inc(&parcel->references);
			if (kws_rearm(actor->queue, &parcel->job, roll(actor, 8) * 9000LL - 20000))
				put_parcel(parcel);
			udelay(roll(actor, 1 << roll(actor, 7)));
			if (!roll(actor, 8))
				kws_flush(&parcel->job);
			if (!roll(actor, 4) && kws_withdraw(&parcel->job))
				put_parcel(parcel);
		}
		put_parcel(parcel);
	}
	while (atomic_read_acquire(&left)) {
		kws_queue_drain(actor->queue);
		usleep_range(50, 100);
	}
}

struct ping {
	struct kws_job job;
	unsigned int runs;	/* the job's */
};

static int ping_body(struct kws_ctx *ctx, struct kws_task *task)
{
	container_of(task, struct ping, job.task)->runs++;
	return 0;
}

/* One job at a time, each at another point of the workers' way to sleep. */
void act_ping(struct actor *actor)
{
	unsigned int rounds = roll(actor, 50), round;
	struct ping ping = {};

	kws_job_init(&ping.job, ping_body, NULL);
	for (round = 1; round <= rounds; round++) {
		torture_check(!kws_submit(actor->queue, &ping.job));
		udelay(roll(actor, 1 << roll(actor, 8)));
		torture_check(!kws_wait(&ping.job) && ping.runs == round);
		udelay(roll(actor, 1 << roll(actor, 8)));
	}
	actor->tasks += rounds;
}
