// SPDX-License-Identifier: GPL-2.0
/*
 * The way of a request that does not complete in its caller:
 *
 *   flow_submit() -- a worker runs the body -- the stream restores the order -- its callback,
 *                                                                               on the home CPU
 *
 * Calling back in order is not enough. The network stack passes a packet on through queues that
 * belong to a CPU, so packets from two CPUs would overtake one another there. A flow's "home" is
 * the CPU whose request ended its idleness, and so the one that handled the packets before.
 *
 * Flows share a few streams, because destroying one sleeps and freeing a transform must not.
 */
#include <crypto/internal/aead.h>
#include <linux/bottom_half.h>
#include <linux/percpu.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "flow.h"

/* Each has a thread in reserve. */
#define MAX_STREAMS 16

/* The callbacks that are due on one CPU. The job never runs twice at once. */
struct mailbox {
	struct llist_head items;	/* lock-free: newest first */
	struct kws_job job;
	struct kws_job stand_in;	/* the job's, which runs it */
	unsigned int cpu;		/* constant */
};

/* These three are constant after flows_init(). */
static struct mailbox __percpu *mailboxes;
static struct kws_stream *streams[MAX_STREAMS];
static unsigned int nr_streams;

static atomic_t flows_made;

struct flow *flow_create(void)
{
	struct flow *flow = kzalloc(sizeof(*flow), GFP_KERNEL);

	if (!flow)
		return NULL;
	if (pace_init(&flow->pace, true)) {
		kfree(flow);
		return NULL;
	}
	raw_spin_lock_init(&flow->lock);
	/* A transform makes two flows, and IPsec uses one. So both get the same stream. */
	flow->stream = streams[(unsigned int)atomic_fetch_inc(&flows_made) / 2 % nr_streams];
	return flow;
}

static void flow_free(struct flow *flow)
{
	pace_exit(&flow->pace);
	kfree(flow);
}

/* Free @flow, which may be NULL, once its last callback has returned. Any context. */
void flow_abandon(struct flow *flow)
{
	unsigned long flags;
	bool idle;

	if (!flow)
		return;
	raw_spin_lock_irqsave(&flow->lock, flags);
	flow->abandoned = true;
	idle = !flow->in_flight;
	raw_spin_unlock_irqrestore(&flow->lock, flags);
	if (idle)
		flow_free(flow);
}

static void flow_leave(struct flow *flow)
{
	bool last;

	raw_spin_lock_irq(&flow->lock);
	/* Pairs with flow_is_idle(). */
	smp_store_release(&flow->in_flight, flow->in_flight - 1);
	last = flow->abandoned && !flow->in_flight;
	raw_spin_unlock_irq(&flow->lock);
	if (last)
		flow_free(flow);
}

/* Return: what to tell @req's caller: -EINPROGRESS, or -EBUSY if it went into the backlog. */
int flow_submit(struct flow *flow, struct flow_item *item, struct aead_request *req)
{
	unsigned long flags;
	bool backlogged;

	raw_spin_lock_irqsave(&flow->lock, flags);
	if (!flow->in_flight)
		flow->home = smp_processor_id();
	backlogged = flow_is_full(flow) && req->base.flags & CRYPTO_TFM_REQ_MAY_BACKLOG;
	WRITE_ONCE(flow->in_flight, flow->in_flight + 1);
	raw_spin_unlock_irqrestore(&flow->lock, flags);

	item->flow = flow;
	item->req = req;
	item->backlogged = backlogged;
	/* The stream has no bound. */
	WARN_ON_ONCE(kws_stream_submit(flow->stream, &item->item));
	return backlogged ? -EBUSY : -EINPROGRESS;
}

static void call_back(struct flow_item *item)
{
	struct flow *flow = item->flow;

	/* Callbacks are written for a driver's softirq. */
	local_bh_disable();
	if (item->backlogged)
		aead_request_complete(item->req, -EINPROGRESS);
	aead_request_complete(item->req, item->error);
	local_bh_enable();
	flow_leave(flow);
}

static void call_all_back(struct mailbox *mailbox)
{
	struct llist_node *oldest = llist_reverse_order(llist_del_all(&mailbox->items));
	struct flow_item *item, *next;

	llist_for_each_entry_safe(item, next, oldest, link) {
		call_back(item);
		cond_resched();
	}
}

static int stand_in(struct kws_ctx *ctx, struct kws_task *task)
{
	call_all_back(container_of(task, struct mailbox, stand_in.task));
	return 0;
}

/* A busy flow keeps its home while that is offline. One other CPU must then do for all runs. */
static void empty_mailbox(struct kws_ctx *ctx, struct kws_job *job)
{
	struct mailbox *mailbox = container_of(job, struct mailbox, job);
	struct kws_job_attr attr = {};

	if (unlikely(!cpu_active(mailbox->cpu))) {
		attr.near = kws_on_cpu(cpumask_first(cpu_active_mask));
		kws_job_init(&mailbox->stand_in, stand_in, &attr);
		if (!kws_run(pace_queue, &mailbox->stand_in))
			return;
	}
	call_all_back(mailbox);
}

static void send_home(struct kws_item *done, int error)
{
	struct flow_item *item = container_of(done, struct flow_item, item);
	struct mailbox *mailbox = per_cpu_ptr(mailboxes, item->flow->home);

	item->error = error;
	/* If the job is pending already, that run will see the item. */
	if (llist_add(&item->link, &mailbox->items))
		kws_submit(pace_queue, &mailbox->job);
}

/* @body computes a struct flow_item. */
int flows_init(kws_item_fn body)
{
	static const struct kws_queue_attr attr = {
		.flags = KWS_QUEUE_RECLAIM | KWS_QUEUE_HIGHPRI,
	};
	char name[KWS_NAME_SIZE];
	unsigned int cpu;

	mailboxes = alloc_percpu(struct mailbox);
	if (!mailboxes)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		struct kws_job_attr bound = { .near = kws_on_cpu(cpu) };

		per_cpu_ptr(mailboxes, cpu)->cpu = cpu;
		kws_job_init(&per_cpu_ptr(mailboxes, cpu)->job, empty_mailbox, &bound);
	}
	while (nr_streams < min_t(unsigned int, num_possible_cpus(), MAX_STREAMS)) {
		struct kws_stream *stream;

		snprintf(name, sizeof(name), "crypto-aead-%u", nr_streams);
		stream = kws_stream_create(name, body, send_home, &attr);
		if (IS_ERR(stream)) {
			flows_exit();
			return PTR_ERR(stream);
		}
		streams[nr_streams++] = stream;
	}
	return 0;
}

void flows_exit(void)
{
	while (nr_streams)
		kws_stream_destroy(streams[--nr_streams]);
	/* The last callback, which let the module go, may not have returned yet. */
	kws_queue_drain(pace_queue);
	free_percpu(mailboxes);
}
