/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An annex does one queue's work inside one set of cgroups. It has a queue of its own, on a child
 * of the first one's pool. That has no primaries, so its threads come and go as spares do, and each
 * is put into the cgroups before it first runs.
 *
 * One more thread, the keeper, only sleeps there. The kernel exports no way to name a set of
 * cgroups but by a task that is in it; and the keeper's affinity is the cpuset's.
 *
 * Attaching holds locks that every fork and exit needs. So it is never done by a thread in the
 * cgroups, which could be throttled meanwhile.
 */
#ifndef KWS_POOL_ANNEX_H
#define KWS_POOL_ANNEX_H

#include "pool.h"

/* I: constant once it is in the table. X: kws_annex_mutex. A: atomic. */
struct kws_annex {
	struct hlist_node node;		/* X, and RCU: hashed by the keeper's first cgroups */
	struct kws_queue *origin;	/* I */
	struct task_struct *keeper;	/* I: held until the annex is freed, by RCU */
	struct kws_queue *queue;	/* I */
	struct mem_cgroup *memcg;	/* I */
	atomic_t references;		/* A: the table's, and its clients' */
	int used;			/* A: one has been put since the last review */
	struct list_head link;		/* X: in origin->annexes, or empty once it is ending */
	struct delayed_work review;
	struct rcu_head rcu;
};

/* cgroup.c */
int kws_keeper_start(struct kws_annex *annex, struct task_struct *member);
void kws_annex_vacate(struct kws_annex *annex, struct kws_pool *pool);

#endif
