// SPDX-License-Identifier: GPL-2.0
/* In place of the observe layer, tenants, the freezer and annexes, which a process lacks. */
#include "kernel.h"

#include "observe/observe.h"

static int add_pool(struct kws_pool *pool)
{
	return 0;
}

static int add_station(struct kws_station *station)
{
	return 0;
}

static int add_queue(struct kws_queue *queue)
{
	return 0;
}

static void ignore_pool(struct kws_pool *pool) {}
static void ignore_queue(struct kws_queue *queue) {}

int kws_observe_init(void)
{
	static const struct kws_observer nobody = {
		.add_pool = add_pool,
		.add_station = add_station,
		.remove_pool = ignore_pool,
		.pool_stopped = ignore_pool,
		.add_queue = add_queue,
		.remove_queue = ignore_queue,
	};

	kws_observer = &nobody;
	return 0;
}

int kws_freezer_add(struct kws_queue *queue)
{
	return -EOPNOTSUPP;
}

int kws_tenants_init(void)
{
	return 0;
}

bool kws_tenant_is_idle(const struct module *module)
{
	return true;
}

DEFINE_MUTEX(kws_annex_mutex);	/* never taken */

int kws_annexes_init(void)
{
	return 0;
}

int kws_cgroup_admit(struct kws_annex *annex, struct task_struct *task)
{
	return -EOPNOTSUPP;
}

void kws_cgroup_dismiss(struct task_struct *task) {}
void kws_annexes_await(struct kws_queue *queue) {}
void kws_annexes_exit(void) {}
void kws_tenant_enter(struct kws_job *job) {}
void kws_tenant_leave(u8 tenant) {}
void kws_tenant_forget(const struct module *module) {}
void kws_tenants_exit(void) {}
void kws_observe_exit(void) {}
void kws_freezer_remove(struct kws_queue *queue) {}
void kws_freezer_exit(void) {}
