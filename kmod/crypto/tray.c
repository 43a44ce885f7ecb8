// SPDX-License-Identifier: GPL-2.0
/*
 * Each CPU has a "tray" for the requests that it hands over. A "helper" is a job that computes
 * one request, and then takes more from that tray until it is empty.
 *
 * A job for each request would be simpler. But while jobs wait, kws wakes a worker on the
 * caller's own CPU too, which only takes turns with the caller. So there are no more helpers
 * than other CPUs, and kws does not see the requests that wait for one.
 */
#include <linux/jiffies.h>
#include <linux/percpu.h>
#include <linux/sched.h>
#include <linux/spinlock.h>

#include "pace.h"
#include "tray.h"

/* A job lasts no longer. Without memory there is one thread for the jobs of all trays. */
#define STINT_MS 20

struct tray {
	raw_spinlock_t lock;		/* protects the rest */
	struct list_head items;		/* oldest first; empty unless there is a helper */
	unsigned int helpers;		/* submitted or running */
};

static DEFINE_PER_CPU_ALIGNED(struct tray, trays);

/* Constant after trays_init(). It may free its item. */
static tray_fn compute_item __read_mostly;

void trays_init(tray_fn compute)
{
	unsigned int cpu;

	compute_item = compute;
	for_each_possible_cpu(cpu) {
		raw_spin_lock_init(&per_cpu(trays, cpu).lock);
		INIT_LIST_HEAD(&per_cpu(trays, cpu).items);
	}
}

/* Return: the next item; or NULL, and then the caller is a helper no longer. */
static struct tray_item *take_or_leave(struct tray *tray)
{
	struct tray_item *item;

	raw_spin_lock_irq(&tray->lock);
	item = list_first_entry_or_null(&tray->items, struct tray_item, link);
	if (item)
		list_del(&item->link);
	else
		tray->helpers--;
	raw_spin_unlock_irq(&tray->lock);
	return item;
}

static void start_helper(struct tray_item *item);

static void help(struct kws_ctx *ctx, struct kws_job *job)
{
	struct tray_item *item = container_of(job, struct tray_item, job);
	unsigned long end = jiffies + msecs_to_jiffies(STINT_MS);
	struct tray *tray = item->tray;

	do {
		compute_item(item);
		cond_resched();
		item = take_or_leave(tray);
	} while (item && time_before(jiffies, end));
	if (item)
		start_helper(item);
}

static void start_helper(struct tray_item *item)
{
	kws_job_init(&item->job, help, NULL);
	/* The job is new and the queue has no bound. */
	WARN_ON_ONCE(kws_submit(pace_queue, &item->job));
}

/* Have a worker compute @item. Any context. */
void tray_put(struct tray_item *item)
{
	unsigned int others = kws_queue_cpus(pace_queue) - 1;
	struct tray *tray = raw_cpu_ptr(&trays);
	unsigned long flags;
	bool recruit;

	item->tray = tray;
	raw_spin_lock_irqsave(&tray->lock, flags);
	/* If an item still waits, the helpers are too few to keep up. */
	recruit = !tray->helpers || (tray->helpers < others && !list_empty(&tray->items));
	if (recruit)
		tray->helpers++;
	else
		list_add_tail(&item->link, &tray->items);
	raw_spin_unlock_irqrestore(&tray->lock, flags);
	if (recruit)
		start_helper(item);
}
