// SPDX-License-Identifier: GPL-2.0
/* A worklist's life, as its client sees it. lane.c runs the items. */
#include <linux/err.h>
#include <linux/export.h>

#include <kws/job.h>

#include "algo.h"
#include "worklist.h"

#define MAX_SEED_BATCH 128

static bool drain_anchored(struct kws_lane *lane, kws_worklist_fn fn, void *arg)
{
	return kws_lane_drain(lane, fn, arg, kws_take_anchored);
}

static bool drain_fifo(struct kws_lane *lane, kws_worklist_fn fn, void *arg)
{
	return kws_lane_drain(lane, fn, arg, kws_take_fifo);
}

static bool drain_exact(struct kws_lane *lane, kws_worklist_fn fn, void *arg)
{
	return kws_lane_drain(lane, fn, arg, kws_take_exact);
}

static const struct kws_protocol protocols[] = {
	[KWS_WORKLIST_LIFO] = {
		true, drain_anchored, kws_steal_lifo, KWS_WORKLIST_LIFO
	},
	[KWS_WORKLIST_FIFO] = {
		false, drain_fifo, kws_steal_fifo, KWS_WORKLIST_FIFO
	},
	[KWS_WORKLIST_DOUBLE_ENDED] = {
		true, drain_anchored, kws_steal_double_ended, KWS_WORKLIST_DOUBLE_ENDED
	},
	[KWS_WORKLIST_EXACT] = {
		false, drain_exact, kws_steal_exact, KWS_WORKLIST_EXACT
	},
};

/* See kws_worklist_create(). */
struct kws_worklist *__kws_worklist_create(kws_worklist_fn fn, void *arg,
					   const struct kws_worklist_attr *attr,
					   struct lock_class_key *key)
{
	unsigned int kind = attr && attr->kind ? attr->kind : KWS_WORKLIST_EXACT;
	struct kws_worklist *list;

	if (!fn || kind >= ARRAY_SIZE(protocols))
		return ERR_PTR(-EINVAL);
	list = kzalloc(sizeof(*list), GFP_KERNEL);
	if (!list)
		return ERR_PTR(-ENOMEM);
	if (attr && attr->claims) {
		list->claims = attr->claims;
		list->claimed = kvcalloc(BIT_WORD(list->claims - 1) + 1, sizeof(long),
					 GFP_KERNEL | __GFP_NOWARN);
		if (!list->claimed) {
			kfree(list);
			return ERR_PTR(-ENOMEM);
		}
	}
	list->fn = fn;
	list->arg = arg;
	list->protocol = &protocols[kind];
	__kws_job_init(&list->job, kws_worklist_body, fn, NULL, NULL, "(kws_worklist)", key);
	return list;
}
EXPORT_SYMBOL_GPL(__kws_worklist_create);

void __kws_worklist_set_protocol(struct kws_worklist *list, const struct kws_protocol *protocol)
{
	list->protocol = protocol;
}
EXPORT_SYMBOL_GPL(__kws_worklist_set_protocol);

static int run_seeded(struct kws_queue *queue, struct kws_worklist *list)
{
	size_t share = list->nr_seeds / (4 * kws_queue_cpus(queue));
	int err;

	list->nr_stations = (queue ?: kws_default_queue)->pool->capacity;
	list->lanes = kvcalloc(list->nr_stations, sizeof(*list->lanes), GFP_KERNEL);
	if (!list->lanes)
		return -ENOMEM;
	list->seed_batch = clamp_t(size_t, share, 1, MAX_SEED_BATCH);
	list->wanted = true;
	atomic_long_set(&list->next_seed, 0);
	atomic_set(&list->nr_active, 0);
	atomic_set(&list->seats, kws_default_seats(queue) - 1);
	err = kws_run(queue, &list->job);
	kws_lanes_free(list);
	kvfree(list->lanes);
	return err;
}

/**
 * kws_worklist_run() - run the seeds and all that they lead to, and wait for that
 * @queue: where it runs, as one job
 * @list: the worklist
 * @seeds: the first items; read during the call
 * @count: how many; may be 0
 *
 * Context: As kws_run(); a body will do. May sleep.
 * Return: 0 once every item has run. Otherwise the items that were waiting are
 * dropped: the first error from the body; -ENOMEM; -ECANCELED; -ERANGE for a bad
 * claim; -EOVERFLOW as for kws_for(); or -EBUSY if @list is already running.
 */
int kws_worklist_run(struct kws_queue *queue, struct kws_worklist *list, const u64 *seeds,
		     size_t count)
{
	int err;

	might_sleep();
	/* Pairs with the release below: the last run is done with the fields. */
	if (atomic_xchg_acquire(&list->busy, 1))
		return -EBUSY;
	list->seeds = seeds;
	list->nr_seeds = count;
	err = READ_ONCE(list->cancelled) ? -ECANCELED : run_seeded(queue, list);
	/* Pairs with the exchange above. */
	atomic_set_release(&list->busy, 0);
	return err;
}
EXPORT_SYMBOL_GPL(kws_worklist_run);

/**
 * kws_worklist_cancel() - stop a worklist for good, without waiting
 * @list: the worklist, running or not
 *
 * A run in progress starts no more items, and returns -ECANCELED unless it had
 * already failed or finished. So does every later run.
 *
 * Context: Any but NMI.
 */
void kws_worklist_cancel(struct kws_worklist *list)
{
	/* Pairs with kws_worklist_body(): we find the job started, or it finds the flag. */
	smp_store_mb(list->cancelled, true);
	kws_cancel(&list->job);
}
EXPORT_SYMBOL_GPL(kws_worklist_cancel);

/**
 * kws_worklist_claimed() - has a body claimed this bit?
 * @list: the worklist
 * @index: as for kws_worklist_claim()
 *
 * Context: Any. The answer is final once the run has returned.
 * Return: Whether it has; false for an index past the bitmap.
 */
bool kws_worklist_claimed(const struct kws_worklist *list, u64 index)
{
	return index < list->claims &&
	       test_bit(index % BITS_PER_LONG, list->claimed + BIT_WORD((unsigned long)index));
}
EXPORT_SYMBOL_GPL(kws_worklist_claimed);

/**
 * kws_worklist_destroy() - free a worklist
 * @list: not running; NULL and an ERR_PTR() do nothing
 *
 * Context: Process context. May sleep.
 */
void kws_worklist_destroy(struct kws_worklist *list)
{
	if (IS_ERR_OR_NULL(list) ||
	    WARN(atomic_read(&list->busy), "kws: a worklist is destroyed while it runs\n"))
		return;
	kvfree(list->claimed);
	kfree(list);
}
EXPORT_SYMBOL_GPL(kws_worklist_destroy);
