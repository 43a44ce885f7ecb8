/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What shares a source file with code that runs here, but does not run itself: the benchmark's
 * twins on the kernel's executors, annexes, and a helper of the suites. A call ends the program.
 */
#ifndef KWS_SHIM_UNSUPPORTED_H
#define KWS_SHIM_UNSUPPORTED_H

#include "library.h"

static inline __noreturn void *shim_unsupported(int unused, ...)
{
	shim_die("that needs a kernel\n");
}

#define WQ_MAX_ACTIVE		1
#define WQ_UNBOUND		0
#define WQ_SYSFS		0
#define WORK_CPU_UNBOUND	0

struct kthread_work {
	char unused;
};

struct kthread_worker {
	struct task_struct *task;
};

struct timer_list {
	char unused;
};

#define alloc_workqueue(...)		shim_unsupported(0, __VA_ARGS__)
#define destroy_workqueue(...)		shim_unsupported(0, __VA_ARGS__)
#define flush_workqueue(...)		shim_unsupported(0, __VA_ARGS__)
#define queue_work_on(...)		shim_unsupported(0, __VA_ARGS__)
#define kthread_create_worker(...)	shim_unsupported(0, __VA_ARGS__)
#define kthread_destroy_worker(...)	shim_unsupported(0, __VA_ARGS__)
#define kthread_flush_worker(...)	shim_unsupported(0, __VA_ARGS__)
#define kthread_unpark(...)		shim_unsupported(0, __VA_ARGS__)
#define kthread_init_work(...)		shim_unsupported(0, __VA_ARGS__)
#define kthread_queue_work(...)		shim_unsupported(0, __VA_ARGS__)
#define timer_setup_on_stack(...)	shim_unsupported(0, __VA_ARGS__)
#define mod_timer(...)			shim_unsupported(0, __VA_ARGS__)
#define timer_delete_sync(...)		shim_unsupported(0, __VA_ARGS__)
#define destroy_timer_on_stack(...)	shim_unsupported(0, __VA_ARGS__)

#endif
