// SPDX-License-Identifier: GPL-2.0
/* In place of core/sysfs*.c, freezer.c and watchdog.c: a process has no use for them. */
#include "kernel.h"

#include "core/pool.h"
#include "core/queue.h"

int kws_sysfs_init(void)
{
	return 0;
}

int kws_sysfs_add_pool(struct kws_pool *pool)
{
	return 0;
}

int kws_sysfs_add_station(struct kws_station *station)
{
	return 0;
}

int kws_sysfs_add_queue(struct kws_queue *queue)
{
	return 0;
}

int kws_freezer_add(struct kws_queue *queue)
{
	return -EOPNOTSUPP;
}

void kws_sysfs_exit(void) {}
void kws_sysfs_remove_pool(struct kws_pool *pool) {}
void kws_sysfs_remove_queue(struct kws_queue *queue) {}
void kws_freezer_remove(struct kws_queue *queue) {}
void kws_freezer_exit(void) {}
void kws_watchdog_init(struct kws_pool *pool) {}
void kws_watchdog_arm(struct kws_pool *pool) {}
void kws_watchdog_stop(struct kws_pool *pool) {}
