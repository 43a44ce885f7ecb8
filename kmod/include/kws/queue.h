/* SPDX-License-Identifier: GPL-2.0 */
/* Queues: a client's named stream of jobs on a pool. */
#ifndef KWS_QUEUE_H
#define KWS_QUEUE_H

#include <linux/bits.h>

#include <kws/types.h>

/* Its jobs start sooner than those of other queues, and get a larger share of each CPU. */
#define KWS_QUEUE_HIGHPRI	BIT(0)
/* Suspend waits for its started jobs, and no more start until resume. */
#define KWS_QUEUE_FREEZABLE	BIT(1)
/* It has a thread in reserve and progresses without memory. Its jobs run in NOIO scope. */
#define KWS_QUEUE_RECLAIM	BIT(2)

/**
 * struct kws_queue_attr - a queue's options; zero means the default
 * @pool: where its jobs run; the default pool if NULL
 * @flags: KWS_QUEUE_*
 * @max_active: the most jobs in progress at once. The rest wait in order, so 1
 *              makes the queue ordered. Tasks within a job are not limited. The
 *              administrator can set a lower limit, but no higher one.
 * @bound: the most jobs that may be submitted and not yet started
 * @near: where its jobs should start, or with kws_on_cpu() must run
 */
struct kws_queue_attr {
	struct kws_pool *pool;
	unsigned int flags;
	unsigned int max_active;
	unsigned int bound;
	kws_near_t near;
};

struct kws_queue *__must_check kws_queue_create(const char *name,
						const struct kws_queue_attr *attr);
void kws_queue_flush(struct kws_queue *queue);
void kws_queue_drain(struct kws_queue *queue);
void kws_queue_destroy(struct kws_queue *queue);
struct kws_queue *__must_check kws_queue_get_cgroup(struct kws_queue *queue);
void kws_queue_put_cgroup(struct kws_queue *queue);
void kws_queue_lift_cgroups(struct kws_queue *queue);
void kws_queue_restore_cgroups(struct kws_queue *queue);
unsigned int kws_queue_slots(const struct kws_queue *queue);
unsigned int kws_queue_cpus(const struct kws_queue *queue);

#endif
