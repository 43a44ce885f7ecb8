// SPDX-License-Identifier: GPL-2.0
/*
 * A walk runs a range in parallel, for kws_for(), kws_reduce() and asynchronous loops.
 *
 * Each thread that takes part has a segment of the range, and cuts chunks off its left end. One
 * that has run out takes the right half of another's, whatever that thread is doing. So only the
 * chunk in hand can be stuck with a thread.
 *
 * A walk has a fixed number of seats. The first thread forks a recruit for half of them, and
 * then for half of the rest; a thief does the same with the recruit that it has stolen. By the
 * time of the join nothing is left to take, so a recruit that was not stolen just returns.
 * A seat's number is its thread's kws_loop_slot().
 *
 * An asynchronous loop keeps what is shared in the client's struct, so no thread has to wait
 * for another, and the last to finish calls back. There each thread spawns the next recruit.
 *
 * A reduction must combine its pieces in order, yet may not allocate. A thread that has finished
 * a segment therefore passes the sum on: to the result if no segment to its left is unfinished,
 * and otherwise to the next one on its right, which keeps it ahead of its own.
 *
 *     result | carry  own | carry  own | carry
 *              segment      segment      the walk's
 */
#include <linux/container_of.h>
#include <linux/semaphore.h>
#include <linux/string.h>

#include "algo.h"

/*
 * Recruiting may use the stack that is left over after a body's full budget, or failing
 * that this much; but never the last quarter of the budget.
 */
#define RECRUIT_STACK	(THREAD_SIZE / 16)
#define ACC_WORDS	(KWS_REDUCE_MAX_SIZE / sizeof(u64))

/* The sum of the finished segments that lie just before something. */
struct carry {
	struct list_head link;		/* the walk's lock: in the order of the indices */
	bool used;			/* the walk's combining, as is acc */
	u64 acc[ACC_WORDS];
};

/* On the stack of its thread, which alone uses the fields that name no lock. */
struct segment {
	struct kws_task task;
	struct walk *walk;
	unsigned int seat;
	u64 chunk_begin, chunk_end;	/* the chunk in hand */
	struct kws_grain grain;
	void *acc;			/* own, or for the range's first segment the result */
	u64 own[ACC_WORDS];
	struct carry carry;
	struct list_head victim;	/* the walk's lock: in victims, or else empty */
	raw_spinlock_t lock;		/* nests inside the walk's */
	u64 next, end;			/* lock: what has not been started */
};

struct walk {
	const struct kws_range *range;	/* constant */
	const struct kws_walker *by;	/* constant */
	struct kws_segments *segments;	/* constant; its lock is "the walk's" */

	/* Only a reduction has these. */
	struct list_head carries;	/* the walk's lock; and combining, to remove one */
	/* Not a mutex: lockdep would connect the locks of all clients' callbacks through it. */
	struct semaphore combining;
	struct carry last;
};

struct recruit {
	struct kws_task task;
	struct walk *walk;
	unsigned int first_seat, seats;
};

/* The segment is locked, or not yet listed. The chunk is empty if nothing was left. */
static void cut_chunk(struct segment *segment)
{
	segment->chunk_begin = segment->next;
	segment->next = kws_range_chunk(segment->walk->range, &segment->grain, segment->next,
					segment->end);
	segment->chunk_end = segment->next;
}

static int chunk_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct segment *segment = container_of(task, struct segment, task);
	const struct kws_walker *by = segment->walk->by;

	if (by->ops)
		return by->ops->fold(ctx, segment->chunk_begin, segment->chunk_end, segment->acc,
				     by->arg);
	return by->fn(ctx, segment->chunk_begin, segment->chunk_end, by->arg);
}

/* Run the chunk in hand and those after it. Leaves the segment empty, after an error too. */
static int run_segment(struct kws_ctx *ctx, struct segment *segment)
{
	int err;

	segment->grain.since = kws_clock();
	do {
		err = kws_error(ctx) ?: __kws_run_checked(ctx, &segment->task, chunk_body);
		/* Other threads should not go on until the error has reached the root. */
		if (err)
			kws_fail(ctx, err);
		kws_count(&ctx->tasks);
		kws_grain_update(&segment->grain, segment->chunk_end - segment->chunk_begin,
				 kws_clock());
		raw_spin_lock(&segment->lock);
		if (err)
			segment->end = segment->next;
		cut_chunk(segment);
		raw_spin_unlock(&segment->lock);
	} while (segment->chunk_begin != segment->chunk_end);
	return err;
}

static void init_acc(const struct kws_walker *by, void *acc)
{
	if (by->ops->init)
		by->ops->init(acc, by->arg);
	else
		memset(acc, 0, KWS_REDUCE_MAX_SIZE);
}

/* Put what @segment has gathered in front of @right's sum. Accumulators may not be copied. */
static void carry_right(const struct kws_walker *by, struct segment *segment, struct carry *right)
{
	void *sum = segment->carry.used ? segment->carry.acc : segment->own;

	if (segment->carry.used)
		by->ops->combine(sum, segment->own, by->arg);
	if (right->used)
		by->ops->combine(sum, right->acc, by->arg);
	init_acc(by, right->acc);
	by->ops->combine(right->acc, sum, by->arg);
	right->used = true;
}

static void carry_to_result(const struct kws_walker *by, struct carry *carry)
{
	if (carry->used)
		by->ops->combine(by->result, carry->acc, by->arg);
}

/* @segment is empty, so no thief can put another between it and its right neighbour. */
static void pass_sum_on(struct walk *walk, struct segment *segment)
{
	const struct kws_walker *by = walk->by;
	struct carry *right;
	bool leftmost;

	down(&walk->combining);
	raw_spin_lock(&walk->segments->lock);
	leftmost = walk->carries.next == &segment->carry.link;
	right = list_next_entry(&segment->carry, link);
	list_del(&segment->carry.link);
	raw_spin_unlock(&walk->segments->lock);
	if (!leftmost) {
		carry_right(by, segment, right);
	} else if (segment->acc != by->result) {
		carry_to_result(by, &segment->carry);
		by->ops->combine(by->result, segment->own, by->arg);
	}
	up(&walk->combining);
}

/* Give @segment the right half of @victim, or all if that cannot be cut. Return: whether any. */
static bool take_half(struct segment *segment, struct segment *victim)
{
	u64 middle;

	raw_spin_lock(&victim->lock);
	middle = kws_range_cut(segment->walk->range, victim->next, victim->end,
			       (victim->end - victim->next) / 2);
	segment->next = middle == victim->end ? victim->next : middle;
	segment->end = victim->end;
	victim->end = segment->next;
	raw_spin_unlock(&victim->lock);
	return segment->next != segment->end;
}

/* @segment has a range. Take its first chunk, and offer the rest. @left is its neighbour's link. */
static void publish(struct walk *walk, struct segment *segment, struct list_head *left)
{
	cut_chunk(segment);
	list_add_tail(&segment->victim, &walk->segments->victims);
	segment->carry.used = false;
	if (walk->by->ops)
		list_add(&segment->carry.link, left);
}

/* Refill @segment, which is empty. Return: false, with it on no list, if the walk is exhausted. */
static bool steal(struct walk *walk, struct segment *segment, bool failed)
{
	struct list_head *victims = &walk->segments->victims;
	struct segment *victim = NULL;

	raw_spin_lock(&walk->segments->lock);
	list_del_init(&segment->victim);
	while (!failed && (victim = list_first_entry_or_null(victims, struct segment, victim))) {
		list_del_init(&victim->victim);
		if (take_half(segment, victim))
			break;
	}
	if (victim) {
		list_add_tail(&victim->victim, victims);
		publish(walk, segment, &victim->carry.link);
	} else {
		WRITE_ONCE(walk->segments->exhausted, true);
	}
	raw_spin_unlock(&walk->segments->lock);
	kws_racy();
	return victim;
}

/* Work until the walk is exhausted. */
static int take_part(struct kws_ctx *ctx, struct segment *segment)
{
	struct walk *walk = segment->walk;
	bool has_range = !segment->seat;
	unsigned int outer_slot = ctx->loop_slot;
	int err = 0;

	ctx->loop_slot = segment->seat;
	for (; has_range || steal(walk, segment, err); has_range = false) {
		if (walk->by->ops) {
			segment->acc = has_range ? walk->by->result : segment->own;
			if (!has_range)
				init_acc(walk->by, segment->own);
		}
		err = run_segment(ctx, segment);
		if (walk->by->ops)
			pass_sum_on(walk, segment);
	}
	ctx->loop_slot = outer_slot;
	return err;
}

static int recruit_body(struct kws_ctx *ctx, struct kws_task *task);

/* Offer @seats to thieves, but for the first, which is @segment's. */
static int fill_seats(struct kws_ctx *ctx, struct segment *segment, unsigned int seats,
		      unsigned long stack_floor)
{
	struct recruit recruit = {
		.walk = segment->walk,
		.first_seat = segment->seat + seats / 2,
		.seats = seats - seats / 2,
	};
	int err, recruit_err;

	if (seats < 2 || __kws_stack_pointer() < stack_floor) {
		kws_offer_forks(ctx);
		return take_part(ctx, segment);
	}
	kws_fork(ctx, &recruit.task, recruit_body);
	err = fill_seats(ctx, segment, seats / 2, stack_floor);
	recruit_err = kws_join(ctx, &recruit.task, recruit_body);
	return err ?: recruit_err;
}

/* The thread in seat 0 has the whole range, and a recruit has nothing. */
static void init_segment(struct segment *segment, struct walk *walk, unsigned int seat)
{
	segment->walk = walk;
	segment->seat = seat;
	segment->grain.length = 0;
	INIT_LIST_HEAD(&segment->victim);
	raw_spin_lock_init(&segment->lock);
	if (seat)
		return;
	raw_spin_lock_init(&walk->segments->lock);
	walk->segments->exhausted = false;
	INIT_LIST_HEAD(&walk->segments->victims);
	segment->next = walk->range->begin;
	segment->end = walk->range->end;
	publish(walk, segment, &walk->carries);
}

static noinline int enter(struct kws_ctx *ctx, struct walk *walk, unsigned int seat,
			  unsigned int seats)
{
	unsigned long stack_floor = clamp(__kws_stack_pointer() - RECRUIT_STACK,
					  ctx->stack_limit + KWS_STACK_BUDGET / 4,
					  ctx->stack_limit + KWS_STACK_BUDGET);
	struct segment segment;

	init_segment(&segment, walk, seat);
	return fill_seats(ctx, &segment, seats, stack_floor);
}

static int recruit_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct recruit *recruit = container_of(task, struct recruit, task);

	if (READ_ONCE(recruit->walk->segments->exhausted))
		return 0;
	return enter(ctx, recruit->walk, recruit->first_seat, recruit->seats);
}

/* Run @range as part of the caller's job. */
int kws_walk(struct kws_ctx *ctx, const struct kws_range *range, const struct kws_walker *by)
{
	struct kws_segments segments;
	struct walk walk;
	int err;

	if (range->begin == range->end)
		return 0;
	walk.range = range;
	walk.by = by;
	walk.segments = &segments;
	walk.last.used = false;
	INIT_LIST_HEAD(&walk.carries);
	list_add(&walk.last.link, &walk.carries);
	if (by->ops)
		sema_init(&walk.combining, 1);

	kws_crew_add_seats(ctx, range->crew_seats);
	err = enter(ctx, &walk, 0, range->seats);
	kws_crew_add_seats(ctx, -range->crew_seats);
	carry_to_result(by, &walk.last);
	return err;
}

static int loop_recruit_body(struct kws_ctx *ctx, struct kws_task *task);

static int enter_loop(struct kws_ctx *ctx, struct kws_loop *loop)
{
	struct kws_walker by = { .fn = loop->fn, .arg = loop->arg };
	struct segment segment;
	struct walk walk;

	walk.range = &loop->range;
	walk.by = &by;
	walk.segments = &loop->segments;
	init_segment(&segment, &walk, loop->seats_taken++);
	if (loop->seats_taken < loop->range.seats)
		__kws_spawn(ctx, &loop->recruit, loop_recruit_body);
	return take_part(ctx, &segment);
}

static int loop_recruit_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct kws_loop *loop = container_of(task, struct kws_loop, recruit);

	return READ_ONCE(loop->segments.exhausted) ? 0 : enter_loop(ctx, loop);
}

/* Start on @loop's range. The caller is the root of its job, which ends with the last chunk. */
int kws_walk_loop(struct kws_ctx *ctx, struct kws_loop *loop)
{
	if (loop->range.begin == loop->range.end)
		return 0;
	loop->seats_taken = 0;
	return enter_loop(ctx, loop);
}
