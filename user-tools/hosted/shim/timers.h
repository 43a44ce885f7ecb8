/* SPDX-License-Identifier: GPL-2.0 */
/* Clocks, delays, and deferred calls. One thread runs all timers, and another all work items. */
#ifndef KWS_SHIM_TIMERS_H
#define KWS_SHIM_TIMERS_H

#include "tasks.h"

#define NSEC_PER_USEC	1000L
#define USEC_PER_MSEC	1000L
#define NSEC_PER_MSEC	1000000L
#define NSEC_PER_SEC	1000000000L
#define HZ		1000
#define KTIME_MAX	S64_MAX

typedef s64 ktime_t;

void usleep_range(unsigned long least_us, unsigned long most_us);
void udelay(unsigned long us);
#define ndelay(ns) udelay(((ns) + 500) / 1000)
/* For how long the average CPU has not been running this process, from some arbitrary start. */
u64 shim_idle_us(void);

#define ktime_get		host_now
#define ktime_get_ns()		((u64)ktime_get())
#define local_clock		ktime_get_ns
#define ktime_add_safe(a, b)	((a) + min(KTIME_MAX - (a), b))
#define jiffies			((unsigned long)(host_roughly_now() / NSEC_PER_MSEC))
#define time_before(a, b)	((long)((a) - (b)) < 0)
#define time_after(a, b)	time_before(b, a)
#define msleep(ms)		usleep_range((ms) * USEC_PER_MSEC, 0)
#define get_cpu_idle_time_us(cpu, when)		shim_idle_us()
#define get_cpu_iowait_time_us(cpu, when)	0

static inline ktime_t shim_deadline(long timeout)
{
	return timeout == MAX_SCHEDULE_TIMEOUT ? KTIME_MAX : ktime_get() + timeout * NSEC_PER_MSEC;
}

static inline long shim_jiffies_until(ktime_t deadline)
{
	return DIV_ROUND_UP(max(deadline - ktime_get(), 0), NSEC_PER_MSEC);
}

/* A sorted list. */
struct timerqueue_node {
	struct list_head link;
	struct timerqueue_head *head;
	ktime_t expires;
};

struct timerqueue_head {
	struct list_head nodes;
};

/* Return: whether @node is now the first. */
bool timerqueue_add(struct timerqueue_head *head, struct timerqueue_node *node);
#define timerqueue_del(head, node)	list_del(&(node)->link)
#define timerqueue_init(node)		((void)0)
#define timerqueue_init_head(head)	INIT_LIST_HEAD(&(head)->nodes)
#define timerqueue_iterate_next(node) \
	((node)->link.next == &(node)->head->nodes ? NULL : list_next_entry(node, link))
#define timerqueue_getnext(head) \
	list_first_entry_or_null(&(head)->nodes, struct timerqueue_node, link)

/* A call that one of the two threads is to make. All under that thread's lock. */
struct shim_errand {
	struct timerqueue_node node;
	bool queued;
};

enum hrtimer_restart { HRTIMER_NORESTART };
enum hrtimer_mode { HRTIMER_MODE_REL_HARD, HRTIMER_MODE_REL_SOFT, HRTIMER_MODE_ABS_SOFT };

struct hrtimer {
	struct shim_errand errand;
	enum hrtimer_restart (*function)(struct hrtimer *timer);
};

void shim_timers_start(void);
void hrtimer_start_range_ns(struct hrtimer *timer, ktime_t time, u64 slack, enum hrtimer_mode mode);
void hrtimer_try_to_cancel(struct hrtimer *timer);
void hrtimer_cancel(struct hrtimer *timer);
#define hrtimer_init(timer, clock, mode)	((timer)->errand.queued = false)
#define hrtimer_start(timer, time, mode)	hrtimer_start_range_ns(timer, time, 0, mode)

struct work_struct;
typedef void (*work_func_t)(struct work_struct *work);

struct work_struct {
	struct shim_errand errand;
	work_func_t func;
};

struct delayed_work {
	struct work_struct work;
};

void shim_queue_work(struct work_struct *work, long timeout);
void flush_work(struct work_struct *work);
void cancel_work_sync(struct work_struct *work);
#define INIT_WORK(work, fn)			(*(work) = (struct work_struct){ .func = (fn) })
#define INIT_DELAYED_WORK(delayed, fn)		INIT_WORK(&(delayed)->work, fn)
#define queue_work(queue, work)			shim_queue_work(work, 0)
#define schedule_delayed_work(delayed, timeout)	shim_queue_work(&(delayed)->work, timeout)

/* No lock of a scheduler is ever held here, so this interrupt can come at once. */
struct irq_work {
	void (*func)(struct irq_work *work);
};

#define IRQ_WORK_INIT_HARD(fn)	((struct irq_work){ fn })
#define irq_work_queue(work)	(local_irq_disable(), (work)->func(work), local_irq_enable())
#define irq_work_sync(work)	((void)0)

#endif
