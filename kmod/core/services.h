/* SPDX-License-Identifier: GPL-2.0 */
/* What the algorithms may ask of the core beyond the public API. */
#ifndef KWS_CORE_SERVICES_H
#define KWS_CORE_SERVICES_H

#include <kws/types.h>

/* The online CPUs of the queue's pool; at least 1. */
unsigned int kws_queue_cpus(const struct kws_queue *queue);
bool kws_near_valid(kws_near_t near);
/* As kws_cancel(). @on_withdrawal runs in atomic context, before any waiter returns. */
bool kws_job_cancel(struct kws_job *job, void (*on_withdrawal)(struct kws_job *job));

#endif
