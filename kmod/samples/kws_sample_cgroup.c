// SPDX-License-Identifier: GPL-2.0
/* Do a process's work in parallel, within its cgroup's limits and at its expense. */
#include <linux/cgroup.h>
#include <linux/delay.h>
#include <linux/module.h>
#include <kws.h>

#define ITEMS 64

/* A real driver would not need to look. */
static int work(struct kws_ctx *ctx, u64 begin, u64 end, void *caller)
{
	usleep_range(500, 1000);
#ifdef CONFIG_CGROUPS
	if (rcu_access_pointer(current->cgroups) !=
	    rcu_access_pointer(((struct task_struct *)caller)->cgroups))
		return -EBADMSG;
#endif
	return 0;
}

/* As an ioctl would. */
static int serve_caller(struct kws_queue *queue)
{
	struct kws_queue *theirs = kws_queue_get_cgroup(queue);
	int err;

	if (IS_ERR(theirs))
		return PTR_ERR(theirs);
	err = kws_for(theirs, 0, ITEMS, work, current, NULL);
	kws_queue_put_cgroup(theirs);
	return err;
}

static int __init sample_init(void)
{
	struct kws_queue *queue = kws_queue_create("sample_cgroup", NULL);
	int err = PTR_ERR_OR_ZERO(queue) ?: serve_caller(queue);

	kws_queue_destroy(queue);
	return err;
}
module_init(sample_init);

static void __exit sample_exit(void)
{
}
module_exit(sample_exit);

MODULE_DESCRIPTION("kws sample: work that is charged to its caller's cgroup");
MODULE_LICENSE("GPL");
