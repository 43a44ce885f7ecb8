// SPDX-License-Identifier: GPL-2.0
/* The operations on offer, and which of them the administrator allows. */
#include <linux/kmod.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "dev.h"
#include "minor.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_-"

/*
 * Changes to the table hold the lock. Users, whom a cgroup can throttle, never do: they look ids up
 * under RCU, and read names under the table's own lock.
 */
static DEFINE_MUTEX(offers_lock);
static DEFINE_XARRAY_ALLOC1(offers);
static u32 next_id;
/* "*", or names with commas between them. Written under offers_lock and the parameter lock. */
static char allowed_names[1024] = "*";
/* Only ever set: what is on offer is now the administrator's choice. */
static bool settled;

/* Returns the length of the name that @text starts with, or 0 if it does not. */
static size_t name_length(const char *text)
{
	size_t len = strspn(text, NAME_CHARACTERS);

	return len < KWS_OP_NAME_SIZE ? len : 0;
}

static bool is_allowed(const char *name)
{
	const char *item = allowed_names;

	lockdep_assert_held(&offers_lock);
	while (*item && *item != '*') {
		size_t len = name_length(item);

		if (!strncmp(item, name, len) && !name[len])
			return true;
		item += len + (item[len] == ',');
	}
	return *item;
}

static bool list_is_valid(const char *text, const char *end)
{
	if (text == end || (*text == '*' && text + 1 == end))
		return true;
	for (;;) {
		size_t len = name_length(text);

		text += len;
		if (!len || *text != ',')
			return len && text == end;
		text++;
	}
}

static int operations_set(const char *text, const struct kernel_param *param)
{
	size_t len = strlen(text);
	struct kws_offer *offer;
	unsigned long id;

	if (len && text[len - 1] == '\n')
		len--;
	if (len >= sizeof(allowed_names))
		return -ENOSPC;
	if (!list_is_valid(text, text + len))
		return -EINVAL;

	mutex_lock(&offers_lock);
	memcpy(allowed_names, text, len);
	allowed_names[len] = '\0';
	xa_for_each(&offers, id, offer)
		WRITE_ONCE(offer->allowed, is_allowed(offer->op.name));
	mutex_unlock(&offers_lock);
	return 0;
}

static int operations_get(char *buffer, const struct kernel_param *param)
{
	return scnprintf(buffer, PAGE_SIZE, "%s\n", allowed_names);
}

static const struct kernel_param_ops operations_ops = {
	.set = operations_set,
	.get = operations_get,
};

module_param_cb(operations, &operations_ops, NULL, 0644);
MODULE_PARM_DESC(operations, "The operations to allow, with commas between them; * for all");

static struct kws_offer *find_by_name(const char *name)
{
	struct kws_offer *offer;
	unsigned long id;

	xa_for_each(&offers, id, offer) {
		if (!strcmp(offer->op.name, name))
			return offer;
	}
	return NULL;
}

/*
 * Whoever loaded the device may not have asked for the built-in operations, or may still be
 * loading them. open() cannot see to that: it holds a mutex that every misc device needs.
 */
void kws_offers_load(void)
{
	int ret;

	if (READ_ONCE(settled))
		return;
	ret = request_module("char-major-%d-%d", MISC_MAJOR, KWS_DEV_MINOR);
	/* modprobe has answered, or there is none. Other errors may be this caller's alone. */
	if (ret >= 0 || ret == -ENOENT)
		WRITE_ONCE(settled, true);
}

static bool op_is_valid(const struct kws_op *op)
{
	if (!op->name || !name_length(op->name) || op->name[name_length(op->name)] ||
	    op->params_size > KWS_OP_MAX_PARAMS || op->state_size > KWS_OP_MAX_STATE)
		return false;
	if (!op->transform)
		return !op->bound && !op->max_input && op->max_output <= KWS_OP_MAX_OUTPUT;
	return !op->update && !op->final && op->max_input && op->max_input <= KWS_OP_MAX_CHUNK &&
	       op->max_output <= KWS_OP_MAX_CHUNK;
}

/**
 * kws_op_register() - offer an operation through /dev/kws
 * @op: must not change or go away before kws_op_unregister() returns
 *
 * Whoever can open the device can run @op, from before this call returns,
 * unless the administrator has restricted the operations.
 *
 * Context: Process context. May sleep.
 * Return: 0; -EINVAL for a bad name, a size past its KWS_OP_MAX_* limit, or fields
 * that do not go together; -EEXIST if the name is taken; -ENOMEM.
 */
int kws_op_register(const struct kws_op *op)
{
	struct kws_offer *offer;
	int ret = -EEXIST;

	if (!op_is_valid(op))
		return -EINVAL;
	offer = kzalloc(sizeof(*offer), GFP_KERNEL);
	if (!offer)
		return -ENOMEM;
	offer->op = *op;
	offer->original = op;
	spin_lock_init(&offer->lock);
	INIT_LIST_HEAD(&offer->cells);
	refcount_set(&offer->calls, 1);
	init_completion(&offer->quiet);

	mutex_lock(&offers_lock);
	offer->allowed = is_allowed(op->name);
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

void kws_cell_put(struct kws_cell *cell)
{
	if (refcount_dec_and_test(&cell->refs))
		kvfree(cell);
}

/* Nobody has entered @offer and nobody can, so its list is the caller's. */
static void revoke_cells(struct kws_offer *offer)
{
	struct kws_cell *cell, *next;

	list_for_each_entry_safe(cell, next, &offer->cells, link) {
		offer->op.exit(cell->state);
		kws_cell_put(cell);
		cond_resched();
	}
}

/**
 * kws_op_unregister() - withdraw an operation
 * @op: as given to a successful kws_op_register()
 *
 * Waits for the callbacks that are running, but never for user space. Those on workers
 * are freed of their cgroups' limits; an init or an exit in a submitter is not.
 * It calls &kws_op.exit for the entries and streams that are left, which then fail
 * with -ENOENT. Afterwards no callback is running or will run, and nothing holds
 * &kws_op.owner. So a driver may call this when its device goes away.
 *
 * Context: Process context, without cpus_read_lock() or any lock that a callback
 * takes. May sleep.
 */
void kws_op_unregister(const struct kws_op *op)
{
	struct kws_offer *offer;

	mutex_lock(&offers_lock);
	offer = find_by_name(op->name);
	if (WARN_ON(!offer || offer->original != op)) {
		mutex_unlock(&offers_lock);
		return;
	}
	if (!strcmp(module_name(op->owner), "kws_ops"))
		WRITE_ONCE(settled, true);
	xa_erase(&offers, offer->id);
	mutex_unlock(&offers_lock);

	/* A module whose init function fails is freed whatever references it has: drop ours. */
	spin_lock(&offer->lock);
	WRITE_ONCE(offer->withdrawn, true);
	if (offer->users++)
		module_put(op->owner);
	spin_unlock(&offer->lock);

	kws_offer_leave(offer);
	if (!wait_for_completion_timeout(&offer->quiet, HZ / 10)) {
		/* A cgroup's limits may be holding a callback up. */
		kws_queue_lift_cgroups(kws_dev_queue);
		wait_for_completion(&offer->quiet);
		kws_queue_restore_cgroups(kws_dev_queue);
	}
	revoke_cells(offer);
	kws_offer_put(offer);
}
EXPORT_SYMBOL_GPL(kws_op_unregister);

/* An offer's users share one reference to its module, which makes rmmod refuse. */
static int offer_use(struct kws_offer *offer)
{
	int err = 0;

	if (!READ_ONCE(offer->allowed))
		return -EPERM;
	spin_lock(&offer->lock);
	if (offer->withdrawn || (!offer->users && !try_module_get(offer->op.owner)))
		err = -ENOENT;
	else
		offer->users++;
	spin_unlock(&offer->lock);
	return err;
}

struct kws_offer *kws_offer_get(u32 id)
{
	struct kws_offer *offer;
	int err;

	rcu_read_lock();
	offer = xa_load(&offers, id);
	err = offer ? offer_use(offer) : -ENOENT;
	rcu_read_unlock();
	return err ? ERR_PTR(err) : offer;
}

void kws_offer_put(struct kws_offer *offer)
{
	bool gone = false;

	spin_lock(&offer->lock);
	if (!--offer->users) {
		gone = offer->withdrawn;
		if (!gone)
			module_put(offer->op.owner);
	}
	spin_unlock(&offer->lock);
	if (gone)
		kfree_rcu(offer, rcu);
}

/* Returns true if the operation's callbacks may be called, until kws_offer_leave(). */
bool kws_offer_enter(struct kws_offer *offer)
{
	/* The count alone decides. The flag keeps overlapping calls from holding it up for ever. */
	return !READ_ONCE(offer->withdrawn) && refcount_inc_not_zero(&offer->calls);
}

void kws_offer_leave(struct kws_offer *offer)
{
	if (refcount_dec_and_test(&offer->calls))
		complete(&offer->quiet);
}

static struct kws_offer *next_allowed(unsigned long id)
{
	struct kws_offer *offer;

	do {
		offer = xa_find_after(&offers, &id, U32_MAX, XA_PRESENT);
	} while (offer && !READ_ONCE(offer->allowed));
	return offer;
}

int kws_offer_describe(struct kws_op_info *info)
{
	bool next = info->flags & KWS_OP_INFO_NEXT;
	struct kws_offer *offer;
	int err = -ENOENT;

	if (!next && !memchr(info->name, 0, sizeof(info->name)))
		return -EINVAL;

	xa_lock(&offers);
	offer = next ? next_allowed(info->id) : find_by_name(info->name);
	if (offer)
		err = READ_ONCE(offer->allowed) ? 0 : -EPERM;
	if (!err) {
		info->id = offer->id;
		info->params_size = offer->op.params_size;
		info->max_input = offer->op.max_input;
		info->max_output = offer->op.max_output;
		strscpy_pad(info->name, offer->op.name, sizeof(info->name));
	}
	xa_unlock(&offers);
	return err;
}
