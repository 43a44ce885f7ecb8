/* SPDX-License-Identifier: GPL-2.0 */
/* A flow is the requests to one AEAD transform in one direction. They complete in order. */
#ifndef KWS_CRYPTO_FLOW_H
#define KWS_CRYPTO_FLOW_H

#include <linux/llist.h>
#include <linux/spinlock.h>

#include "pace.h"

/*
 * It is allocated apart from its transform, which a request's callback may free.
 *
 * Locking codes: I, constant after creation; L, @lock.
 */
struct flow {
	struct pace pace;
	struct kws_stream *stream;	/* I: shared with other flows */
	raw_spinlock_t lock;
	unsigned int in_flight;		/* L, and READ_ONCE(): their callbacks have yet to return */
	unsigned int home;		/* L: the CPU for the callbacks; constant while in flight */
	bool abandoned;			/* L: the transform is gone */
};

/* A request in flight. It belongs to the caller, the stream and its home CPU in turn. */
struct flow_item {
	struct kws_item item;
	struct llist_node link;
	struct flow *flow;
	struct aead_request *req;
	int error;
	bool backlogged;		/* its caller was told -EBUSY */
};

int flows_init(kws_item_fn body);
void flows_exit(void);

struct flow *flow_create(void);
void flow_abandon(struct flow *flow);
int flow_submit(struct flow *flow, struct flow_item *item, struct aead_request *req);

/* Return: whether a result may go straight back to its caller, and overtake nothing. */
static inline bool flow_is_idle(const struct flow *flow)
{
	/* Pairs with flow_leave(): all that the callbacks did comes before what the caller does. */
	return !smp_load_acquire(&flow->in_flight);
}

static inline bool flow_is_full(const struct flow *flow)
{
	return READ_ONCE(flow->in_flight) >= pace_backlog;
}

#endif
