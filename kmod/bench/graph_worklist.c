// SPDX-License-Identifier: GPL-2.0
/* A graph search on a worklist: an item is a vertex. */
#include "algo/protocol.h"
#include "graph.h"
#include "the.h"

static __always_inline int visit(struct kws_lane *lane, u32 from, struct graph_tally *tally,
				 bool exclusive)
{
	u32 edge, end = graph.starts[from + 1];

	for (edge = graph.starts[from]; edge < end; edge++) {
		u32 to = graph.targets[edge];
		int err;

		if (!graph_mark(from, to, exclusive))
			continue;
		tally->insertions++;
		err = kws_worklist_push(lane, to);
		if (unlikely(err))
			return err;
	}
	return graph_extracted(tally);
}

static __always_inline int visit_all(struct kws_ctx *ctx, struct kws_lane *lane, u64 item,
				     struct graph_tally *tallies, bool exclusive)
{
	struct graph_tally *own = tallies + kws_slot(ctx);
	int err;

	do {
		err = visit(lane, item, own, exclusive);
	} while (!err && kws_worklist_next(lane, &item));
	return err;
}

static bench_hot int closure_body(struct kws_ctx *ctx, struct kws_lane *lane, u64 item, void *arg)
{
	return visit_all(ctx, lane, item, arg, false);
}

static bench_hot int tree_body(struct kws_ctx *ctx, struct kws_lane *lane, u64 item, void *arg)
{
	return visit_all(ctx, lane, item, arg, true);
}

static bool drain_the(struct kws_lane *lane, kws_worklist_fn fn, void *arg)
{
	return kws_lane_drain(lane, fn, arg, the_take);
}

static int search_worklist(struct graph_tally *tallies)
{
	static const struct kws_protocol the = { .drain = drain_the, .steal = the_steal };
	struct kws_worklist_attr attr = { .kind = bench.variant == BENCH_THE ? 0 : bench.variant };
	struct kws_worklist *list;
	u64 root = graph.root;
	int err;

	list = kws_worklist_create(graph.spanning ? tree_body : closure_body, tallies, &attr);
	if (IS_ERR(list))
		return PTR_ERR(list);
	if (bench.variant == BENCH_THE)
		__kws_worklist_set_protocol(list, &the);
	bench_start();
	err = kws_worklist_run(bench.queue, list, &root, 1);
	bench_stop();
	kws_worklist_destroy(list);
	return err;
}

int graph_worklist(void)
{
	return graph_run(search_worklist, kws_queue_slots(bench.queue));
}
