// SPDX-License-Identifier: GPL-2.0
/* The rarer halves of meter.h, and adding the meters up. */
#include "job.h"

void kws_meter_stamp(struct kws_meter *meter, struct kws_job *job)
{
	unsigned long now = jiffies;

	if (meter->jiffy != now) {
		meter->jiffy = now;
		meter->exact = KWS_METER_STRIDE;
	}
	meter->read_ns = ktime_get_ns() & ~KWS_METER_TIMED;
	job->due = meter->read_ns | (meter->exact ? KWS_METER_ALONE : KWS_METER_SAMPLE);
	if (meter->exact)
		/* The first sample is the middle one of its stride. */
		meter->skip = --meter->exact ? 0 : KWS_METER_STRIDE / 2;
	else
		meter->skip = KWS_METER_STRIDE - 1;
}

/* Atomic only so that a 32-bit reader sees it whole. */
static void add(atomic64_t *sum, u64 amount)
{
	atomic64_set(sum, atomic64_read(sum) + amount);
}

void kws_meter_wait(struct kws_meter *meter, const struct kws_job *job)
{
	unsigned int weight = job->due & KWS_METER_SAMPLE ? KWS_METER_STRIDE : 1;

	add(&meter->waits, weight);
	add(&meter->wait_ns, (ktime_get_ns() - kws_meter_due(job)) * weight);
}

/* A run starts without ever being pending. Interrupts are off, as for kws_meter_withdraw(). */
void kws_meter_at_once(struct kws_queue *queue)
{
	struct kws_meter *meter = this_cpu_ptr(queue->meters);

	kws_count(&meter->submitted);
	kws_count(&meter->started);
	add(&meter->waits, 1);
}

void kws_meter_withdraw(struct kws_queue *queue)
{
	kws_count(&this_cpu_ptr(queue->meters)->withdrawn);
}

void kws_meter_read(const struct kws_queue *queue, struct kws_queue_stats *stats)
{
	unsigned long submitted = 0, started = 0, withdrawn = 0;
	int cpu;

	memset(stats, 0, sizeof(*stats));
	for_each_possible_cpu(cpu) {
		const struct kws_meter *meter = per_cpu_ptr(queue->meters, cpu);

		started += READ_ONCE(meter->started);
		withdrawn += READ_ONCE(meter->withdrawn);
		submitted += READ_ONCE(meter->submitted);
		stats->waits += atomic64_read(&meter->waits);
		stats->wait_ns += atomic64_read(&meter->wait_ns);
	}
	stats->submitted = submitted;
	stats->started = started;
	/* We may have seen a run start on one CPU, having missed its submission on another. */
	stats->backlog = max_t(long, submitted - started - withdrawn, 0);
}
