// SPDX-License-Identifier: GPL-2.0
/*
 * Running a worklist's items.
 *
 * A thread takes part by holding a lane, which is a bag that belongs to its station.
 * It runs its own items, then seeds, then what it can steal.
 *
 * Termination. Duplicates make it useless to count items, so the job counts
 * lanes: it ends with its last task. A lane ends only once its owner has found
 * its bag empty, and then nothing can refill it. So no item is left behind.
 *
 * Recruiting. Idle workers know nothing of bags, so one task, the recruit, stands
 * for them all. While it is neither spawned nor searching, list->wanted is set,
 * and the next push or steal spawns it. A push has no barrier and can miss a flag
 * set in that instant; so the recruit searches again after setting it, and the
 * owner looks again between batches. A recruit that takes the run's last seat leaves
 * the flag clear, and the next thread to give up its seat sets it and looks again.
 */
#include <linux/export.h>

#include "algo.h"
#include "worklist.h"

#define HUNT_NS		(50 * NSEC_PER_USEC)
/* The most items between two looks at list->wanted. */
#define MAX_BATCH	256

/* Stays allocated until the run ends, so a stale pointer to one is safe to steal from. */
struct lane {
	struct kws_lane shared;
	struct kws_worklist *list;	/* constant */
	struct llist_node link;		/* constant once in list->lanes */
	int held;			/* taken by CAS */
} ____cacheline_aligned_in_smp;

struct loot {
	struct lane *thief;
	u64 item;
	bool missed;	/* a steal lost its race, so the search is not over */
};

static struct lane *lane_of(struct kws_lane *shared)
{
	return container_of(shared, struct lane, shared);
}

static bool try_hold(struct lane *lane)
{
	/* Pairs with the release in lane_put(): we see the bag as its last owner left it. */
	return !READ_ONCE(lane->held) && !cmpxchg(&lane->held, 0, 1);
}

static struct lane *lane_create(struct kws_worklist *list, struct llist_head *home)
{
	struct lane *lane = kzalloc(sizeof(*lane), GFP_KERNEL | __GFP_NOWARN);

	if (!lane)
		return NULL;
	lane->shared.wanted = &list->wanted;
	lane->shared.claimed = list->claimed;
	lane->shared.claims = list->claims;
	lane->shared.anchored = list->protocol->anchored;
	lane->shared.kind = list->protocol->kind;
	lane->list = list;
	lane->held = 1;
	/* Pairs with the loads of home->first, on which the readers' addresses depend. */
	llist_add(&lane->link, home);
	return lane;
}

static struct lane *lane_find(struct kws_worklist *list, struct llist_head *home)
{
	struct llist_node *first = READ_ONCE(home->first);
	struct lane *lane;

	llist_for_each_entry(lane, first, link)
		if (try_hold(lane))
			return lane;
	return lane_create(list, home);
}

/* Return: a lane whose owner this thread now is; or NULL, for lack of memory. */
static struct lane *lane_get(struct kws_worklist *list, struct kws_ctx *ctx)
{
	struct lane *lane = lane_find(list, &list->lanes[kws_worker_of(ctx)->station->index]);

	if (lane) {
		atomic_inc(&list->nr_active);
		lane->shared.ctx = ctx;
	}
	return lane;
}

static void want_recruit(struct kws_worklist *list)
{
	kws_racy();
	/* Pairs with the exchange in spawn_recruit(): the task is free. */
	smp_store_release(&list->wanted, true);
	/* A push has no partner for this; it only keeps the next search from coming too early. */
	smp_mb();
}

static void lane_put(struct lane *lane)
{
	atomic_dec(&lane->list->nr_active);
	kws_racy();
	/* Pairs with the CAS in try_hold(). */
	smp_store_release(&lane->held, 0);
}

/* The run is over. */
void kws_lanes_free(struct kws_worklist *list)
{
	struct lane *lane, *next;
	unsigned int i;

	for (i = 0; i < list->nr_stations; i++) {
		llist_for_each_entry_safe(lane, next, list->lanes[i].first, link) {
			kws_bag_free(&lane->shared.bag);
			kfree(lane);
		}
	}
}

/* Take a batch of seeds: the first for *@item, and the others for the bag. */
static bool take_seeds(struct lane *lane, u64 *item)
{
	struct kws_worklist *list = lane->list;
	size_t index, end;

	if (atomic_long_read(&list->next_seed) >= list->nr_seeds)
		return false;
	index = atomic_long_fetch_add_relaxed(list->seed_batch, &list->next_seed);
	if (index >= list->nr_seeds)
		return false;
	end = min(index + list->seed_batch, list->nr_seeds);
	*item = list->seeds[index];
	while (++index < end && !kws_worklist_push(&lane->shared, list->seeds[index]))
		;
	return true;
}

static bool steal_from(unsigned int station, void *arg)
{
	struct loot *loot = arg;
	struct kws_worklist *list = loot->thief->list;
	struct llist_node *first = READ_ONCE(list->lanes[station].first);
	struct lane *victim;

	llist_for_each_entry(victim, first, link) {
		if (kws_bag_looks_empty(&victim->shared.bag, victim->shared.anchored))
			continue;
		if (list->protocol->steal(&victim->shared.bag, &loot->item))
			return true;
		loot->missed = true;
	}
	return false;
}

/* Find an item for a lane whose bag is empty, trying for a while if others may yet push one. */
static bool fetch(struct lane *lane, struct loot *loot)
{
	struct kws_worklist *list = lane->list;
	struct kws_ctx *ctx = lane->shared.ctx;
	struct kws_spin spin;
	bool found;

	*loot = (struct loot) { lane };
	if (kws_error(ctx))
		return false;
	if (take_seeds(lane, &loot->item) || kws_hunt(ctx, steal_from, loot))
		return true;
	atomic_dec(&list->nr_active);
	kws_spin_start(&spin, HUNT_NS);
	for (found = false; !found && atomic_read(&list->nr_active) && kws_spin_more(&spin);)
		found = kws_hunt(ctx, steal_from, loot);
	atomic_inc(&list->nr_active);
	return found;
}

static int recruit_body(struct kws_ctx *ctx, struct kws_task *task);

static void spawn_recruit(struct kws_worklist *list, struct kws_ctx *ctx)
{
	/* Pairs with the release in want_recruit(). */
	if (xchg(&list->wanted, false))
		__kws_spawn(ctx, &list->recruit, recruit_body);
}

static void recruit_if_wanted(struct lane *lane)
{
	if (READ_ONCE(lane->list->wanted))
		__kws_worklist_recruit(&lane->shared);
}

/* Run what fetch() found. There may be more where that came from. */
static int run_fetched(struct lane *lane, u64 item)
{
	recruit_if_wanted(lane);
	return kws_lane_call(&lane->shared, lane->list->fn, lane->list->arg, item);
}

static bool any_items(struct kws_worklist *list)
{
	struct llist_node *first;
	struct lane *lane;
	unsigned int i;

	for (i = 0; i < list->nr_stations; i++) {
		first = READ_ONCE(list->lanes[i].first);
		llist_for_each_entry(lane, first, link)
			if (!kws_bag_looks_empty(&lane->shared.bag, lane->shared.anchored))
				return true;
	}
	return false;
}

static void leave_seat(struct kws_worklist *list, struct kws_ctx *ctx)
{
	if (atomic_inc_return(&list->seats) != 1)
		return;
	want_recruit(list);
	if (any_items(list))
		spawn_recruit(list, ctx);
}

/* A lane that fails is not put, for its bag may not be empty; the run is ending anyway. */
static int run_lane(struct lane *lane)
{
	struct kws_worklist *list = lane->list;
	struct kws_ctx *ctx = lane->shared.ctx;
	int batch = 1, err = 0;
	struct loot loot;

	while (!err) {
		/* Shows the tick and the watchdog that this thread is getting on. */
		kws_count(&ctx->tasks);
		lane->shared.ration = batch;
		if (list->protocol->drain(&lane->shared, list->fn, list->arg)) {
			batch = min(2 * batch, MAX_BATCH);
			recruit_if_wanted(lane);
		} else if (fetch(lane, &loot)) {
			err = run_fetched(lane, loot.item);
		} else if (!loot.missed) {
			break;
		}
		/* Only this looks at the jobs that the run is nested in. */
		err = err ?: kws_error(ctx);
	}
	err = err ?: kws_error(ctx);
	if (!err) {
		lane_put(lane);
		leave_seat(list, ctx);
	}
	return err;
}

static int recruit_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct kws_worklist *list = container_of(task, struct kws_worklist, recruit);
	struct lane *lane = lane_get(list, ctx);
	struct loot loot;
	bool found = lane && fetch(lane, &loot);

	if (!lane || atomic_dec_return(&list->seats))
		want_recruit(list);
	if (!lane)
		return 0;
	return (found ? run_fetched(lane, loot.item) : 0) ?: run_lane(lane);
}

void __kws_worklist_recruit(struct kws_lane *shared)
{
	spawn_recruit(lane_of(shared)->list, shared->ctx);
}
EXPORT_SYMBOL_GPL(__kws_worklist_recruit);

/* The slow side of kws_worklist_push(). */
int __kws_worklist_push(struct kws_lane *shared, u64 item)
{
	int err = kws_put_slow(&shared->bag, shared->anchored, item);

	if (err)
		kws_fail(shared->ctx, err);
	else
		recruit_if_wanted(lane_of(shared));
	return err;
}
EXPORT_SYMBOL_GPL(__kws_worklist_push);

/* The job's root. */
int kws_worklist_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct kws_worklist *list = container_of(task, struct kws_worklist, job.task);
	struct lane *lane;

	/* Pairs with kws_worklist_cancel(). */
	smp_mb();
	if (READ_ONCE(list->cancelled))
		return -ECANCELED;
	lane = lane_get(list, ctx);
	return lane ? run_lane(lane) : -ENOMEM;
}
