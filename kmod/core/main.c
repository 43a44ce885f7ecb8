// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading kws.ko. */
#include <linux/module.h>

#include "job.h"
#include "pool.h"
#include "queue.h"

enum kws_policy kws_default_policy __read_mostly = KWS_POLICY_TOPOLOGY;

static int set_policy(const char *value, const struct kernel_param *param)
{
	int policy = sysfs_match_string(kws_policy_names, value);

	if (policy <= KWS_POLICY_DEFAULT)
		return -EINVAL;
	kws_default_policy = policy;
	return 0;
}

static int get_policy(char *buf, const struct kernel_param *param)
{
	return sysfs_emit(buf, "%s\n", kws_policy_names[kws_default_policy]);
}

static const struct kernel_param_ops policy_ops = { .set = set_policy, .get = get_policy };
module_param_cb(policy, &policy_ops, NULL, 0444);
MODULE_PARM_DESC(policy, "How thieves choose victims by default: topology or random");

static int __init kws_init(void)
{
	int err;

	kws_buckets_init();
	kws_sleep_hook_init();
	err = kws_sysfs_init();
	if (err)
		goto err_hook;
	err = kws_hotplug_init();
	if (err)
		goto err_sysfs;
	kws_default_pool = kws_pool_create("default", NULL);
	err = PTR_ERR_OR_ZERO(kws_default_pool);
	if (err)
		goto err_hotplug;
	kws_default_queue = kws_queue_create("default", NULL);
	err = PTR_ERR_OR_ZERO(kws_default_queue);
	if (err)
		goto err_pool;
	return 0;

err_pool:
	kws_pool_destroy(kws_default_pool);
err_hotplug:
	kws_hotplug_exit();
err_sysfs:
	kws_sysfs_exit();
err_hook:
	kws_sleep_hook_exit();
	return err;
}

static void __exit kws_exit(void)
{
	kws_queue_destroy(kws_default_queue);
	kws_freezer_exit();
	kws_pool_destroy(kws_default_pool);
	kws_hotplug_exit();
	kws_sysfs_exit();
	kws_sleep_hook_exit();
	/* Queues are freed by RCU callbacks in this module. */
	rcu_barrier();
}

module_init(kws_init);
module_exit(kws_exit);
MODULE_DESCRIPTION("A work-stealing executor");
MODULE_LICENSE("GPL");
