/* SPDX-License-Identifier: GPL-2.0 */
/* The observe layer shows the administrator what the other layers do. */
#ifndef KWS_OBSERVE_OBSERVE_H
#define KWS_OBSERVE_OBSERVE_H

#include "pool/pool.h"

/* A thread that works for a queue. */
struct kws_thread_view {
	const struct kws_run *run;	/* only for comparing */
	const void *fn;
	int pid;
	bool asleep;
};

struct kws_activity {
	struct kws_thread_view *threads;	/* those of one job are together */
	unsigned int nr_threads;
	unsigned int running, sleeping;		/* jobs */
};

struct kws_oldest {
	const char *reason;	/* docs/administration.md lists them */
	const void *fn;
	u64 due;		/* by ktime_get_ns() */
};

/* activity.c; the pool's mutex is held, and all cover the queue's annexes too */
int kws_activity_read(struct kws_queue *queue, struct kws_activity *activity);
u64 kws_activity_cpu_ns(struct kws_queue *queue);
void kws_activity_oldest(struct kws_queue *queue, struct kws_oldest *oldest);

/* observe.c */
int kws_observe_init(void);
void kws_observe_exit(void);

/* sysfs.c */
int kws_sysfs_init(void);
void kws_sysfs_exit(void);

/* sysfs_pool.c */
int kws_sysfs_add_pool(struct kws_pool *pool);
int kws_sysfs_add_station(struct kws_station *station);
void kws_sysfs_remove_pool(struct kws_pool *pool);

/* sysfs_queue.c */
int kws_sysfs_add_queue(struct kws_queue *queue);
void kws_sysfs_remove_queue(struct kws_queue *queue);

/* watchdog.c */
void kws_watchdog_init(struct kws_pool *pool);
void kws_watchdog_stop(struct kws_pool *pool);

#endif
