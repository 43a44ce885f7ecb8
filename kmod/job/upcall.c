// SPDX-License-Identifier: GPL-2.0
/*
 * The memory for upcalls. An idle job still points to the one that its last run used, and nobody
 * knows where such jobs are. So when a worker is freed, its upcall is kept for another.
 */
#include <linux/slab.h>

#include "job.h"

static DEFINE_MUTEX(unused_mutex);
static LIST_HEAD(unused);	/* unused_mutex */

struct kws_upcall *kws_upcall_get(int node)
{
	struct kws_upcall *upcall;

	mutex_lock(&unused_mutex);
	upcall = list_first_entry_or_null(&unused, struct kws_upcall, link);
	if (upcall)
		list_del(&upcall->link);
	mutex_unlock(&unused_mutex);
	return upcall ?: kzalloc_node(sizeof(*upcall), GFP_KERNEL, node);
}

/* @upcall may be NULL. */
void kws_upcall_put(struct kws_upcall *upcall)
{
	if (!upcall)
		return;
	mutex_lock(&unused_mutex);
	list_add(&upcall->link, &unused);
	mutex_unlock(&unused_mutex);
}

/* No client is left. */
void kws_upcalls_exit(void)
{
	struct kws_upcall *upcall, *next;

	list_for_each_entry_safe(upcall, next, &unused, link) {
		list_del(&upcall->link);
		kfree(upcall);
	}
}
