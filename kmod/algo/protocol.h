/* SPDX-License-Identifier: GPL-2.0 */
/* How a worklist gets items out of its bags. Private to kws; the benchmark adds a rival. */
#ifndef KWS_ALGO_PROTOCOL_H
#define KWS_ALGO_PROTOCOL_H

#include <kws/worklist.h>

#include "deque/bag.h"

struct kws_protocol {
	bool anchored;
	/* kws_lane_drain() with the protocol's take, so that no item pays for calling that. */
	bool (*drain)(struct kws_lane *lane, kws_worklist_fn fn, void *arg);
	bool (*steal)(struct kws_bag *bag, u64 *item);
	u8 kind;	/* whose take kws_worklist_next() uses; with none, it takes nothing */
};

static __always_inline int kws_lane_call(struct kws_lane *lane, kws_worklist_fn fn, void *arg,
					 u64 item)
{
	struct kws_ctx *ctx = lane->ctx;
	int err = unlikely(__kws_trouble(ctx)) ? __kws_check(ctx) : 0;

	return err ?: fn(ctx, lane, item, arg);
}

/* Run the lane's ration of its own items. Return: false if it ran empty or the run has failed. */
static __always_inline bool kws_lane_drain(struct kws_lane *lane, kws_worklist_fn fn, void *arg,
					   bool (*take)(struct kws_bag *bag, u64 *item))
{
	u64 item;

	while (take(&lane->bag, &item)) {
		int err = kws_lane_call(lane, fn, arg, item);

		if (unlikely(err)) {
			kws_fail(lane->ctx, err);
			break;
		}
		if (--lane->ration <= 0)
			return true;
	}
	return false;
}

/* @list is not running. */
void __kws_worklist_set_protocol(struct kws_worklist *list, const struct kws_protocol *protocol);

#endif
