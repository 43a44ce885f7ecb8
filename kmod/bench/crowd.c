// SPDX-License-Identifier: GPL-2.0
/* A thread on every CPU, which all begin their share of some work at once. */
#include <linux/kthread.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "bench.h"

struct crowd {
	void (*share)(unsigned int part);
	struct completion go;
	struct completion arrivals;	/* each thread comes twice: ready, and done */
};

struct member {
	struct crowd *crowd;
	struct task_struct *task;
	unsigned int part;
};

static int member_main(void *data)
{
	struct member *member = data;
	struct crowd *crowd = member->crowd;

	complete(&crowd->arrivals);
	wait_for_completion(&crowd->go);
	if (!READ_ONCE(bench.error))
		crowd->share(member->part);
	complete(&crowd->arrivals);
	return 0;
}

/* Time @share on each of the CPUs, and then @finish. Making the threads is not timed. */
void bench_run_crowd(void (*share)(unsigned int part), void (*finish)(void))
{
	struct member *members = bench_alloc_array(bench.nr_cpus, sizeof(*members));
	struct crowd crowd = { .share = share };
	struct task_struct *task;
	unsigned int count, i;

	init_completion(&crowd.go);
	init_completion(&crowd.arrivals);
	for (count = 0; members && count < bench.nr_cpus; count++) {
		task = kthread_create(member_main, &members[count], "kws-bench");
		if (IS_ERR(task)) {
			bench_fail(PTR_ERR(task));
			break;
		}
		members[count] = (struct member){ &crowd, get_task_struct(task), count };
		kthread_bind(task, bench.cpus[count]);
		wake_up_process(task);
		wait_for_completion(&crowd.arrivals);
	}
	bench_start();
	complete_all(&crowd.go);
	for (i = 0; i < count; i++)
		twin_wait(&crowd.arrivals);
	finish();
	bench_stop();
	for (i = 0; i < count; i++) {
		kthread_stop(members[i].task);
		put_task_struct(members[i].task);
	}
	kvfree(members);
}
