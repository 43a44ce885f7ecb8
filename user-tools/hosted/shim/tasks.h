/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Threads, their sleep, and RCU. Nothing can stop the host from preempting a thread, so a section
 * without preemption or interrupts is only what kws needs it to be: a read-side one of RCU.
 */
#ifndef KWS_SHIM_TASKS_H
#define KWS_SHIM_TASKS_H

#include "lists.h"

/* Large, for the sanitizers' frames. */
#define THREAD_SIZE (256UL * SZ_1K)

#ifdef __x86_64__
#define CONFIG_ARCH_HAS_CURRENT_STACK_POINTER 1
register unsigned long current_stack_pointer __asm__("rsp");
#endif

enum { TASK_RUNNING, TASK_UNINTERRUPTIBLE, TASK_IDLE };

#define PF_KTHREAD		0x1
#define PF_MEMALLOC		0x2
#define PF_MEMALLOC_NOIO	0x4
#define PF_MEMALLOC_NOFS	0x8

#define MIN_NICE		(-20)
#define MAX_NICE		19
#define MAX_SCHEDULE_TIMEOUT	LONG_MAX

#define NR_CPUS			4096

struct cpumask {
	DECLARE_BITMAP(bits, NR_CPUS);
};

struct mem_cgroup;

/*
 * I: constant while the thread lives.
 * O: only the thread itself, once it has started.
 * A: marked accesses.
 */
struct task_struct {
	unsigned int depth;			/* O, and read by synchronize_rcu() */
	unsigned int number;			/* I: which per-CPU copies are its own */
	unsigned int cpu;			/* O */
	unsigned int flags;			/* O */
	bool blocked;				/* O: in shim_block() */
	struct hlist_head preempt_notifiers;	/* O */
	unsigned long stack_end;		/* I */
	int (*fn)(void *data);			/* I */
	void *data;				/* I */
	bool is_interrupt;			/* O: it stands for those, and is no load */
	void *bio_list, *journal_info;		/* always NULL */
	struct task_struct *real_parent;	/* I */
	bool on_cpu;				/* A: not blocked; only the host knows better */
	bool on_rq;				/* unused, for there is a sleep hook */
	int policy;				/* always SCHED_NORMAL */
	int nr_cpus_allowed;			/* always 0 */
	struct { u64 sum_exec_runtime; } se;	/* likewise */

	int __state ____cacheline_aligned;	/* A: a futex */
	bool taken;				/* A: a thread has this entry */
	bool should_stop;			/* A */
	struct cpumask cpus_mask;		/* I: set only in kthreadd */
};

extern __thread struct task_struct *current;
/* Never set. It gives should_resched() the one load that it costs in the kernel. */
extern __thread int shim_resched;

/* Make the calling thread the first task. Only a task may call anything else here. */
struct task_struct *shim_adopt(void);

struct task_struct *shim_kthread(int (*fn)(void *data), void *data);
int kthread_stop(struct task_struct *task);
/* For a thread that nobody will stop. */
__noreturn void shim_exit(void);

#define kthread_create(fn, data, ...)	shim_kthread(fn, data)
#define kthread_create_on_node		kthread_create
/* Pairs with kthread_stop(). */
#define kthread_should_stop()		smp_load_acquire(&current->should_stop)
#define kthread_func(task)		((task)->fn)
#define kthread_data(task)		((task)->data)
#define kthread_complete_and_exit(done, code) (complete(done), shim_exit())
#define kthread_run(fn, data, ...)						\
	({									\
		struct task_struct *__task = shim_kthread(fn, data);		\
										\
		if (!IS_ERR(__task))						\
			wake_up_process(__task);				\
		__task;								\
	})

/* An entry lasts until kthread_stop() anyway. */
#define get_task_struct(task)		({ task; })
#define put_task_struct(task)		((void)0)
#define end_of_stack(task)		((unsigned long *)(task)->stack_end)
#define task_is_running(task) \
	(READ_ONCE((task)->__state) == TASK_RUNNING && !(task)->blocked)
#define task_nice(task)			0
#define set_user_nice(task, nice)	((void)(nice))
#define is_idle_task(task)		false
#define signal_pending(task)		false
#define in_task()			true

/* Pairs with the barrier in wake_up_process(). */
#define set_current_state(value)	smp_store_mb(current->__state, value)
#define __set_current_state(value)	WRITE_ONCE(current->__state, value)

bool wake_up_process(struct task_struct *task);
long schedule_timeout(long timeout);
#define schedule_timeout_uninterruptible(timeout) \
	(__set_current_state(TASK_UNINTERRUPTIBLE), schedule_timeout(timeout))
#define schedule() ((void)schedule_timeout(MAX_SCHEDULE_TIMEOUT))

/* Sleep while *@word is @value, at most until @deadline on ktime_get()'s clock. May end early. */
void shim_block(int *word, int value, s64 deadline);

/* Whether the caller counts as a load on its CPU. */
void shim_set_awake(bool is_awake);
bool single_task_running(void);
void cond_resched(void);
#define should_resched(offset)	unlikely(READ_ONCE(shim_resched))
#define need_resched()		should_resched(0)
#define might_sleep()		((void)0)

static inline unsigned int shim_scope_enter(unsigned int flag)
{
	unsigned int added = flag & ~current->flags;

	current->flags |= flag;
	return added;
}

#define memalloc_noio_save()		shim_scope_enter(PF_MEMALLOC_NOIO)
#define memalloc_nofs_save()		shim_scope_enter(PF_MEMALLOC_NOFS)
#define memalloc_noio_restore(added)	(current->flags &= ~(added))
#define memalloc_nofs_restore		memalloc_noio_restore

/* Only sleeps in this shim are reported. */
struct preempt_notifier {
	struct hlist_node link;
	struct preempt_ops *ops;
};

struct preempt_ops {
	void (*sched_in)(struct preempt_notifier *notifier, int cpu);
	void (*sched_out)(struct preempt_notifier *notifier, struct task_struct *next);
};

#define preempt_notifier_inc()			((void)0)
#define preempt_notifier_dec()			((void)0)
#define preempt_notifier_init(notifier, with)	((notifier)->ops = (with))
#define preempt_notifier_unregister(notifier)	hlist_del(&(notifier)->link)
#define preempt_notifier_register(notifier) \
	hlist_add_head(&(notifier)->link, &current->preempt_notifiers)

static inline void rcu_read_lock(void)
{
	WRITE_ONCE(current->depth, current->depth + 1);
	/* synchronize_rcu() makes this a full barrier when it matters. */
	barrier();
}

static inline void rcu_read_unlock(void)
{
	/* Pairs with the acquire in synchronize_rcu(). */
	smp_store_release(&current->depth, current->depth - 1);
}

#define rcu_dereference			READ_ONCE
#define preempt_disable			rcu_read_lock
#define preempt_enable			rcu_read_unlock
#define local_irq_disable		rcu_read_lock
#define local_irq_enable		rcu_read_unlock
#define local_irq_save(flags)		((flags) = 0, rcu_read_lock())
#define local_irq_restore(flags)	((void)(flags), rcu_read_unlock())

/* Only for a function that is a barrier. The host's is one on every thread. */
#define smp_call_function_single(cpu, fn, info, wait)	(host_barrier(), fn(info))

struct rcu_head {
	char unused;
};

void synchronize_rcu(void);
#define call_rcu(head, fn)	(synchronize_rcu(), fn(head))
#define rcu_barrier()		((void)0)

struct rcuwait {
	struct task_struct *task;
};

void rcuwait_wake_up(struct rcuwait *wait);
#define rcuwait_init(wait)		WRITE_ONCE((wait)->task, NULL)
#define prepare_to_rcuwait(wait)	WRITE_ONCE((wait)->task, current)
#define finish_rcuwait(wait)		(rcuwait_init(wait), __set_current_state(TASK_RUNNING))
#define rcuwait_wait_event(wait, condition, state)				\
	({									\
		prepare_to_rcuwait(wait);					\
		while (set_current_state(state), !(condition))			\
			schedule();						\
		finish_rcuwait(wait);						\
	})

/* Nobody sends these; the watchdog's types need them. */
typedef struct { char unused; } call_single_data_t;

#endif
