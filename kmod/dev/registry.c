// SPDX-License-Identifier: GPL-2.0
/* The operations on offer. */
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "dev.h"

/* Changes to the table and searches by name hold the lock. Look-ups by id use RCU. */
static DEFINE_MUTEX(offers_lock);
static DEFINE_XARRAY_ALLOC1(offers);
static u32 next_id;

static bool name_is_valid(const char *name)
{
	size_t len = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-");

	return len && len < KWS_OP_NAME_SIZE && !name[len];
}

static struct kws_offer *find_by_name(const char *name)
{
	struct kws_offer *offer;
	unsigned long id;

	lockdep_assert_held(&offers_lock);
	xa_for_each(&offers, id, offer) {
		if (!strcmp(offer->op->name, name))
			return offer;
	}
	return NULL;
}

/**
 * kws_op_register() - offer an operation through /dev/kws
 * @op: must not change or go away before kws_op_unregister() returns
 *
 * Whoever can open the device can run @op, from before this call returns.
 *
 * Context: Process context. May sleep.
 * Return: 0; -EINVAL for a bad name or a size past its KWS_OP_MAX_* limit;
 * -EEXIST if the name is taken; -ENOMEM.
 */
int kws_op_register(const struct kws_op *op)
{
	struct kws_offer *offer;
	int ret = -EEXIST;

	if (!op->name || !name_is_valid(op->name) || op->params_size > KWS_OP_MAX_PARAMS ||
	    op->state_size > KWS_OP_MAX_STATE || op->max_output > KWS_OP_MAX_OUTPUT)
		return -EINVAL;
	offer = kzalloc(sizeof(*offer), GFP_KERNEL);
	if (!offer)
		return -ENOMEM;
	offer->op = op;
	refcount_set(&offer->refs, 1);
	init_completion(&offer->unused);

	mutex_lock(&offers_lock);
	if (!find_by_name(op->name))
		ret = xa_alloc_cyclic(&offers, &offer->id, offer, xa_limit_31b, &next_id,
				      GFP_KERNEL);
	mutex_unlock(&offers_lock);
	if (ret >= 0)
		return 0;
	kfree(offer);
	return ret;
}
EXPORT_SYMBOL_GPL(kws_op_register);

static void offer_unref(struct kws_offer *offer)
{
	if (refcount_dec_and_test(&offer->refs))
		complete(&offer->unused);
}

/**
 * kws_op_unregister() - withdraw an operation
 * @op: as given to a successful kws_op_register()
 *
 * Afterwards none of its callbacks is running or will run. In a module's exit
 * function nothing can be using it. Anywhere else this waits for the entries
 * and streams that are, for as long as user space keeps them.
 *
 * Context: Process context. May sleep.
 */
void kws_op_unregister(const struct kws_op *op)
{
	struct kws_offer *offer;

	mutex_lock(&offers_lock);
	offer = find_by_name(op->name);
	if (WARN_ON(!offer || offer->op != op)) {
		mutex_unlock(&offers_lock);
		return;
	}
	xa_erase(&offers, offer->id);
	mutex_unlock(&offers_lock);

	offer_unref(offer);
	wait_for_completion(&offer->unused);
	kfree_rcu(offer, rcu);
}
EXPORT_SYMBOL_GPL(kws_op_unregister);

/*
 * The module reference makes rmmod refuse. It is not enough alone, because a
 * module whose init function fails is freed whatever references it has.
 */
struct kws_offer *kws_offer_get(u32 id)
{
	struct kws_offer *offer;

	rcu_read_lock();
	offer = xa_load(&offers, id);
	if (offer && !refcount_inc_not_zero(&offer->refs))
		offer = NULL;
	rcu_read_unlock();

	if (offer && !try_module_get(offer->op->owner)) {
		offer_unref(offer);
		return NULL;
	}
	return offer;
}

void kws_offer_put(struct kws_offer *offer)
{
	module_put(offer->op->owner);
	offer_unref(offer);
}

int kws_offer_describe(struct kws_op_info *info)
{
	bool next = info->flags & KWS_OP_INFO_NEXT;
	unsigned long id = info->id;
	struct kws_offer *offer;

	if (!next && !memchr(info->name, 0, sizeof(info->name)))
		return -EINVAL;

	mutex_lock(&offers_lock);
	offer = next ? xa_find_after(&offers, &id, U32_MAX, XA_PRESENT) : find_by_name(info->name);
	if (offer) {
		info->id = offer->id;
		info->params_size = offer->op->params_size;
		info->max_output = offer->op->max_output;
		strscpy_pad(info->name, offer->op->name, sizeof(info->name));
	}
	mutex_unlock(&offers_lock);
	return offer ? 0 : -ENOENT;
}

/**
 * kws_op_slots() - how many entries an operation's array indexed by kws_slot() needs
 *
 * Context: Any.
 * Return: As kws_queue_slots(), for the device's pool.
 */
unsigned int kws_op_slots(void)
{
	return kws_queue_slots(kws_dev_queue);
}
EXPORT_SYMBOL_GPL(kws_op_slots);
