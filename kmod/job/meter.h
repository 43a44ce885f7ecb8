/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Counting a queue's runs, and how long they wait between falling due and starting.
 *
 * Two readings of the clock would cost a small job as much as all the rest. So of the runs
 * that a CPU submits in one jiffy, only the first KWS_METER_STRIDE are all timed. After
 * those, one in that many is, and has the weight of them all. The others go by the last reading,
 * which is of the same jiffy. job->due is that time in nanoseconds, with a KWS_METER_* in its
 * lowest bits.
 */
#ifndef KWS_JOB_METER_H
#define KWS_JOB_METER_H

#include <linux/jiffies.h>
#include <linux/ktime.h>

#include "queue.h"

/* Odd, so as not to keep step with batches. */
#define KWS_METER_STRIDE 17

#define KWS_METER_ALONE		1ULL	/* it is timed, and stands for itself */
#define KWS_METER_SAMPLE	2ULL	/* it stands for a stride */
#define KWS_METER_TIMED		(KWS_METER_ALONE | KWS_METER_SAMPLE)

/* One CPU's share. Only that CPU writes it, with interrupts off. */
struct kws_meter {
	unsigned long submitted;
	unsigned long started;
	unsigned long withdrawn;
	unsigned long jiffy;		/* of the last submission */
	u64 read_ns;			/* the last reading */
	unsigned int exact;		/* how many more runs of that jiffy stand for themselves */
	unsigned int skip;		/* runs to pass over before the next that is timed */
	atomic64_t waits;		/* the weights of the timed runs */
	atomic64_t wait_ns;		/* their waits, times their weights */
};

struct kws_queue_stats {
	u64 submitted, started, backlog, waits, wait_ns;
};

void kws_meter_stamp(struct kws_meter *meter, struct kws_job *job);
void kws_meter_wait(struct kws_meter *meter, const struct kws_job *job);
void kws_meter_at_once(struct kws_queue *queue);
void kws_meter_withdraw(struct kws_queue *queue);
void kws_meter_read(const struct kws_queue *queue, struct kws_queue_stats *stats);

/* @job's pending run is in transit, and has fallen due. */
static __always_inline void kws_meter_submit(struct kws_meter *meter, struct kws_job *job)
{
	unsigned long now = jiffies;

	kws_count(&meter->submitted);
	if (likely(meter->skip && meter->jiffy == now)) {
		meter->skip--;
		job->due = meter->read_ns;
	} else {
		kws_meter_stamp(meter, job);
	}
}

/* It is in transit, and about to start. */
static __always_inline void kws_meter_start(struct kws_queue *queue, const struct kws_job *job)
{
	struct kws_meter *meter = this_cpu_ptr(queue->meters);

	kws_count(&meter->started);
	if (unlikely(job->due & KWS_METER_TIMED))
		kws_meter_wait(meter, job);
}

/* It is in transit, or its list is locked. Return: when it fell due, by ktime_get_ns(). */
static inline u64 kws_meter_due(const struct kws_job *job)
{
	return job->due & ~KWS_METER_TIMED;
}

#endif
