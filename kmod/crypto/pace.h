/* SPDX-License-Identifier: GPL-2.0 */
/* Whether a request runs in its caller, or is handed over to a worker. */
#ifndef KWS_CRYPTO_PACE_H
#define KWS_CRYPTO_PACE_H

#include <linux/atomic.h>
#include <linux/crypto.h>
#include <linux/types.h>

#include <kws.h>

/*
 * What is known of the requests to one transform, in one direction.
 *
 * Locking codes:
 * I: constant after pace_init().
 * A: atomic.
 * H: a hint, under READ_ONCE() and WRITE_ONCE(). A lost update costs only time.
 */
struct pace {
	unsigned int cheap_bytes;	/* H: shorter requests are not worth a job */
	bool ordered;			/* I: they complete in order */
	struct pace_burst __percpu *bursts;	/* I */
	u64 paused_at;			/* H */
	u32 pause_ns;			/* H: nothing is handed over for so long after that */
	u32 gain_ns;			/* H: work on free CPUs since then, up to a limit */
	int harm;			/* H: see pace.c */
	atomic_t pending;		/* A: requests that wait for a worker */
};

/* One request's passage. It belongs to whoever has the request. */
struct pace_ticket {
	u64 start;
	unsigned int cpu;		/* the caller's */
	u32 cost_ns;			/* as expected */
	bool first;			/* it was handed over with none pending */
};

/* Both are constant while any transform exists. */
extern struct kws_queue *pace_queue;
extern unsigned int pace_backlog;

extern bool pace_eager;

int pace_init(struct pace *pace, bool ordered);
void pace_exit(struct pace *pace);
void pace_forget_cost(struct pace *pace);

/* Return: whether the caller should just compute the request, and call nothing else here. */
static inline bool pace_is_cheap(const struct pace *pace, unsigned int bytes)
{
	return bytes < READ_ONCE(pace->cheap_bytes) && !READ_ONCE(pace_eager);
}

/* The same, for a request whose caller does nothing but wait for it. */
static inline bool pace_is_awaited(const struct crypto_async_request *req)
{
	return req->complete == crypto_req_done && !READ_ONCE(pace_eager);
}

bool pace_hand_over(struct pace *pace, struct pace_ticket *ticket, bool underway);
void pace_caller_done(struct pace *pace, const struct pace_ticket *ticket, unsigned int bytes,
		      int err);
void pace_worker_starts(struct pace *pace, const struct pace_ticket *ticket);

#endif
