// SPDX-License-Identifier: GPL-2.0
/*
 * deque: what put, take and steal cost on each kind of queue, when nobody contends. One thread
 * fills a bag and takes it empty, again and again. Then, off the round's clock, it steals instead.
 */
#include <linux/ktime.h>

#include "algo/protocol.h"
#include "bench.h"
#include "the.h"

/* Each is a function of its own, with the operation inlined as a worklist has it. */
struct loops {
	int (*fill)(struct kws_bag *bag, u64 first, u32 count);
	u64 (*take)(struct kws_bag *bag);	/* these two return the sum of the items */
	u64 (*steal)(struct kws_bag *bag);
};

static noinline int put_slow(struct kws_bag *bag, bool anchored, u64 item)
{
	return kws_put_slow(bag, anchored, item);
}

static __always_inline int fill(struct kws_bag *bag, bool anchored, u64 first, u32 count)
{
	u64 item;

	for (item = first; item < first + count; item++) {
		if (likely(anchored ? kws_put_anchored(bag, item) : kws_put_indexed(bag, item)))
			continue;
		if (put_slow(bag, anchored, item))
			return bench_fail(-ENOMEM);
	}
	return 0;
}

static bench_hot int fill_anchored(struct kws_bag *bag, u64 first, u32 count)
{
	return fill(bag, true, first, count);
}

static bench_hot int fill_indexed(struct kws_bag *bag, u64 first, u32 count)
{
	return fill(bag, false, first, count);
}

/* The floor: the same ring, with no protocol. */
static __always_inline bool take_alone(struct kws_bag *bag, u64 *item)
{
	if (bag->tail == bag->head)
		return false;
	WRITE_ONCE(bag->tail, bag->tail - 1);
	*item = bag->items[bag->tail & bag->mask];
	return true;
}

#define DEFINE_EMPTY(get)					\
static bench_hot u64 empty_##get(struct kws_bag *bag)		\
{								\
	u64 sum = 0, item;					\
								\
	while (get(bag, &item))					\
		sum += item;					\
	return sum;						\
}

DEFINE_EMPTY(take_alone)
DEFINE_EMPTY(kws_take_anchored)
DEFINE_EMPTY(kws_take_fifo)
DEFINE_EMPTY(kws_take_exact)
DEFINE_EMPTY(the_take)
DEFINE_EMPTY(kws_steal_lifo)
DEFINE_EMPTY(kws_steal_fifo)
DEFINE_EMPTY(kws_steal_double_ended)
DEFINE_EMPTY(kws_steal_exact)
DEFINE_EMPTY(the_steal)

/* Pass the items 1 to n through @bag. Adds the time of each half to *@put_ns and *@get_ns. */
static int pass(struct kws_bag *bag, const struct loops *loops, u64 (*empty)(struct kws_bag *bag),
		u64 *put_ns, u64 *get_ns)
{
	u32 done, count;
	int err = 0;

	for (done = 0; !err && done < bench.params.n; done += count) {
		u64 start = ktime_get_ns(), middle;

		count = min(bench.params.n - done, bench.params.depth);
		err = loops->fill(bag, done + 1, count);
		middle = ktime_get_ns();
		bench.round->result += empty(bag);
		*get_ns += ktime_get_ns() - middle;
		*put_ns += middle - start;
		err = err ?: bench_poll();
	}
	return err;
}

static int run_loops(const struct loops *loops)
{
	u64 *phase_ns = bench.round->phase_ns, refill_ns = 0;
	struct kws_bag bag = {};
	/* Growing the ring is not timed. */
	int err = loops->fill(&bag, 0, bench.params.depth);

	loops->take(&bag);
	bench_start();
	err = err ?: pass(&bag, loops, loops->take, &phase_ns[BENCH_PUT], &phase_ns[BENCH_TAKE]);
	bench_stop();
	err = err ?: pass(&bag, loops, loops->steal, &refill_ns, &phase_ns[BENCH_STEAL]);
	kws_bag_free(&bag);
	return err;
}

static const struct loops kinds[] = {
	[KWS_WORKLIST_LIFO] = { fill_anchored, empty_kws_take_anchored, empty_kws_steal_lifo },
	[KWS_WORKLIST_FIFO] = { fill_indexed, empty_kws_take_fifo, empty_kws_steal_fifo },
	[KWS_WORKLIST_DOUBLE_ENDED] = {
		fill_anchored, empty_kws_take_anchored, empty_kws_steal_double_ended
	},
	[KWS_WORKLIST_EXACT] = { fill_indexed, empty_kws_take_exact, empty_kws_steal_exact },
	[BENCH_THE] = { fill_indexed, empty_the_take, empty_the_steal },
};

static int deque_serial(void)
{
	static const struct loops alone = { fill_indexed, empty_take_alone, empty_take_alone };

	return run_loops(&alone);
}

static int deque_kws(void)
{
	return run_loops(&kinds[bench.variant ?: KWS_WORKLIST_EXACT]);
}

static int deque_setup(const struct bench_params *params)
{
	return params->n && params->n <= BENCH_MAX_OPERATIONS && params->depth &&
	       params->depth <= BENCH_MAX_BURST ? 0 : -ERANGE;
}

static const struct bench_engine deque_engines[BENCH_MAX_ENGINES] = {
	{ "serial", BENCH_PLAIN, deque_serial },
	{ "kws", BENCH_PLAIN, deque_kws, .variant = KWS_WORKLIST_DEFAULT },
	{ "kws-lifo", BENCH_PLAIN, deque_kws, .variant = KWS_WORKLIST_LIFO },
	{ "kws-fifo", BENCH_PLAIN, deque_kws, .variant = KWS_WORKLIST_FIFO },
	{ "kws-double", BENCH_PLAIN, deque_kws, .variant = KWS_WORKLIST_DOUBLE_ENDED },
	{ "kws-chase-lev", BENCH_PLAIN, deque_kws, .variant = KWS_WORKLIST_EXACT },
	{ "kws-the", BENCH_PLAIN, deque_kws, .variant = BENCH_THE },
};

const struct bench_workload bench_deque = {
	.name = "deque",
	.setup = deque_setup,
	.engines = deque_engines,
};
