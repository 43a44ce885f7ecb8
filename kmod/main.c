// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading kws.ko. */
#include <linux/module.h>

#include "observe/observe.h"

/* This comes after a module's exit function, or its failed init, and before its text is freed. */
static int module_changed(struct notifier_block *block, unsigned long state, void *module)
{
	if (state == MODULE_STATE_GOING && module != THIS_MODULE) {
		__kws_module_drain(module);
		kws_tenant_forget(module);
	}
	return NOTIFY_DONE;
}

static struct notifier_block module_notifier = { .notifier_call = module_changed };

static int __init kws_init(void)
{
	int err;

	err = kws_affinity_init() ?: kws_tenants_init();
	if (err)
		return err;
	err = kws_annexes_init();
	if (err)
		goto err_tenants;
	kws_clock_init();
	kws_buckets_init();
	kws_sleep_hook_init();
	err = kws_observe_init();
	if (err)
		goto err_hook;
	err = kws_hotplug_init();
	if (err)
		goto err_observe;
	kws_default_pool = kws_pool_create("default", NULL);
	err = PTR_ERR_OR_ZERO(kws_default_pool);
	if (err)
		goto err_hotplug;
	kws_default_queue = kws_queue_create("default", NULL);
	err = PTR_ERR_OR_ZERO(kws_default_queue);
	if (err)
		goto err_pool;
	err = register_module_notifier(&module_notifier);
	if (err)
		goto err_queue;
	return 0;

err_queue:
	kws_queue_destroy(kws_default_queue);
err_pool:
	kws_pool_destroy(kws_default_pool);
err_hotplug:
	kws_hotplug_exit();
err_observe:
	kws_observe_exit();
err_hook:
	kws_sleep_hook_exit();
	kws_upcalls_exit();
	kws_annexes_exit();
err_tenants:
	kws_tenants_exit();
	rcu_barrier();
	return err;
}

static void __exit kws_exit(void)
{
	unregister_module_notifier(&module_notifier);
	kws_queue_destroy(kws_default_queue);
	kws_freezer_exit();
	kws_pool_destroy(kws_default_pool);
	kws_hotplug_exit();
	kws_observe_exit();
	kws_sleep_hook_exit();
	kws_upcalls_exit();
	kws_annexes_exit();
	kws_tenants_exit();
	/* Queues and annexes are freed by RCU callbacks in this module. */
	rcu_barrier();
}

module_init(kws_init);
module_exit(kws_exit);
MODULE_DESCRIPTION("A work-stealing executor");
MODULE_LICENSE("GPL");
