// SPDX-License-Identifier: GPL-2.0
/* Limits, counted for the device and for each user, because anyone can open more descriptors. */
#include <linux/hashtable.h>
#include <linux/moduleparam.h>
#include <linux/slab.h>

#include "dev.h"

/* How far past its limit a user's batches can get by taking one chunk each. */
#define MAX_OVERDRAFT SZ_512M

/* Not a mutex, for its holder could be throttled. */
static DEFINE_SPINLOCK(users_lock);
static DEFINE_HASHTABLE(users, 6);
/* For a fall in the totals, or a change of any limit. */
static DECLARE_WAIT_QUEUE_HEAD(total_room);
static atomic_long_t totals[KWS_NR_RESOURCES];

static unsigned long user_limits[KWS_NR_RESOURCES] = {
	[KWS_HANDLES] = 1024,
	[KWS_ENTRIES] = 4096,
	[KWS_BYTES] = SZ_128M,
};

static unsigned long total_limits[KWS_NR_RESOURCES] = {
	[KWS_HANDLES] = LONG_MAX,
	[KWS_ENTRIES] = 32768,
	[KWS_BYTES] = SZ_1G,
};

static void announce(wait_queue_head_t *room)
{
	wake_up_interruptible_poll(room, EPOLLOUT | EPOLLWRNORM);
}

static int limit_set(const char *text, const struct kernel_param *param)
{
	unsigned long *limit = param->arg, value;
	bool bytes = limit == &user_limits[KWS_BYTES] || limit == &total_limits[KWS_BYTES];
	int err = kstrtoul(text, 0, &value);

	if (err)
		return err;
	if (value > (bytes ? LONG_MAX : INT_MAX))
		return -ERANGE;
	WRITE_ONCE(*limit, value);
	announce(&total_room);
	return 0;
}

static const struct kernel_param_ops limit_ops = { .set = limit_set, .get = param_get_ulong };

module_param_cb(max_user_handles, &limit_ops, &user_limits[KWS_HANDLES], 0644);
MODULE_PARM_DESC(max_user_handles, "Batches plus open streams that a user may have");
module_param_cb(max_user_entries, &limit_ops, &user_limits[KWS_ENTRIES], 0644);
MODULE_PARM_DESC(max_user_entries, "Entries in flight that a user's batches share");
module_param_cb(max_user_bytes, &limit_ops, &user_limits[KWS_BYTES], 0644);
MODULE_PARM_DESC(max_user_bytes, "Bytes of held input and output that a user's batches share");
module_param_cb(max_total_entries, &limit_ops, &total_limits[KWS_ENTRIES], 0644);
MODULE_PARM_DESC(max_total_entries, "Entries in flight that all users share");
module_param_cb(max_total_bytes, &limit_ops, &total_limits[KWS_BYTES], 0644);
MODULE_PARM_DESC(max_total_bytes, "Bytes of held input and output that all users share");

/* Returns a reference to the user with @uid; or else adds @fresh, which may be NULL. */
static struct kws_user *find_or_add(kuid_t uid, struct kws_user *fresh)
{
	struct kws_user *user;

	spin_lock(&users_lock);
	hash_for_each_possible(users, user, node, __kuid_val(uid))
		if (uid_eq(user->uid, uid))
			break;
	if (user)
		kws_user_get(user);
	else if (fresh)
		hash_add(users, &fresh->node, __kuid_val(uid));
	spin_unlock(&users_lock);
	return user ?: fresh;
}

/* Returns a reference, or NULL for lack of memory. */
struct kws_user *kws_user_of(kuid_t uid)
{
	struct kws_user *user = find_or_add(uid, NULL), *fresh;

	if (user)
		return user;
	fresh = kzalloc(sizeof(*fresh), GFP_KERNEL_ACCOUNT);
	if (!fresh)
		return NULL;
	fresh->uid = uid;
	refcount_set(&fresh->refs, 1);
	init_waitqueue_head(&fresh->room);
	spin_lock_init(&fresh->lock);
	INIT_LIST_HEAD(&fresh->desks);
	user = find_or_add(uid, fresh);
	if (user != fresh)
		kfree(fresh);
	return user;
}

struct kws_user *kws_user_get(struct kws_user *user)
{
	refcount_inc(&user->refs);
	return user;
}

void kws_user_put(struct kws_user *user)
{
	struct kws_desk *desk, *next;
	bool last;
	int what;

	if (refcount_dec_not_one(&user->refs))
		return;
	spin_lock(&users_lock);
	last = refcount_dec_and_test(&user->refs);
	if (last)
		hash_del(&user->node);
	spin_unlock(&users_lock);
	if (!last)
		return;
	for (what = 0; what < KWS_NR_RESOURCES; what++)
		WARN_ON_ONCE(atomic_long_read(&user->used[what]));
	list_for_each_entry_safe(desk, next, &user->desks, link)
		kvfree(desk);
	kfree(user);
}

static unsigned long used(const atomic_long_t *count)
{
	return atomic_long_read(count);
}

static unsigned long take(atomic_long_t *count, unsigned long limit, unsigned long amount,
			  bool whole)
{
	long old = atomic_long_read(count);
	unsigned long taken;

	do {
		if ((unsigned long)old >= limit)
			return 0;
		taken = whole ? amount : min(amount, limit - old);
	} while (!atomic_long_try_cmpxchg(count, &old, old + taken));
	return taken;
}

/* Returns what is left. Its full barrier pairs with the one in kws_user_poll_room(). */
static unsigned long give(atomic_long_t *count, unsigned long limit, unsigned long amount,
			  wait_queue_head_t *room)
{
	unsigned long left = atomic_long_sub_return(amount, count);

	if (left < limit && left + amount >= limit)
		announce(room);
	return left;
}

static void give_user(struct kws_user *user, enum kws_resource what, unsigned long amount)
{
	unsigned long limit = READ_ONCE(user_limits[what]);
	unsigned long left = give(&user->used[what], limit, amount, &user->room);

	/* With its last entry goes the hold that the totals have on a user. */
	if (!left && what == KWS_ENTRIES &&
	    (used(&totals[KWS_ENTRIES]) >= READ_ONCE(total_limits[KWS_ENTRIES]) ||
	     used(&totals[KWS_BYTES]) >= READ_ONCE(total_limits[KWS_BYTES])))
		announce(&user->room);
}

/*
 * Returns how much of @amount it has charged, which is 0 at a limit. Bytes are
 * charged whole, so the last charge can pass the limit.
 */
unsigned long kws_user_charge(struct kws_user *user, enum kws_resource what, unsigned long amount)
{
	bool whole = what == KWS_BYTES;
	unsigned long mine, taken;

	mine = take(&user->used[what], READ_ONCE(user_limits[what]), amount, whole);
	if (!mine)
		return 0;
	taken = take(&totals[what], READ_ONCE(total_limits[what]), mine, whole);
	if (taken != mine)
		give_user(user, what, mine - taken);
	return taken;
}

/*
 * For a batch that holds none of @what. It then never has to wait for another
 * batch, whose submitter may be stopped, or stuck in a file system, for ever.
 * The limit on handles bounds the excess.
 */
void kws_user_overdraw(struct kws_user *user, enum kws_resource what, unsigned long amount)
{
	atomic_long_add(amount, &user->used[what]);
	atomic_long_add(amount, &totals[what]);
}

bool kws_user_overdrawn(struct kws_user *user)
{
	return used(&user->used[KWS_BYTES]) >= READ_ONCE(user_limits[KWS_BYTES]) + MAX_OVERDRAFT;
}

void kws_user_uncharge(struct kws_user *user, enum kws_resource what, unsigned long amount)
{
	if (!amount)
		return;
	give(&totals[what], READ_ONCE(total_limits[what]), amount, &total_room);
	give_user(user, what, amount);
}

/* Whether a batch may be submitted. Other users cannot keep out one who has nothing in flight. */
bool kws_user_has_room(struct kws_user *user)
{
	bool active = used(&user->used[KWS_ENTRIES]);
	int what;

	for (what = 0; what < KWS_NR_RESOURCES; what++) {
		if (used(&user->used[what]) >= READ_ONCE(user_limits[what]) ||
		    (active && used(&totals[what]) >= READ_ONCE(total_limits[what])))
			return false;
	}
	return true;
}

bool kws_user_poll_room(struct kws_user *user, struct file *file, poll_table *table)
{
	poll_wait(file, &user->room, table);
	poll_wait(file, &total_room, table);
	/* Pairs with give(): we see the room, or its announcement finds us. */
	smp_mb();
	return kws_user_has_room(user);
}

void kws_user_describe(struct kws_user *user, struct kws_info *info)
{
	info->max_user_handles = READ_ONCE(user_limits[KWS_HANDLES]);
	info->max_user_entries = READ_ONCE(user_limits[KWS_ENTRIES]);
	info->max_user_bytes = READ_ONCE(user_limits[KWS_BYTES]);
	info->max_total_entries = READ_ONCE(total_limits[KWS_ENTRIES]);
	info->max_total_bytes = READ_ONCE(total_limits[KWS_BYTES]);
	info->user_handles = used(&user->used[KWS_HANDLES]);
	info->user_entries = used(&user->used[KWS_ENTRIES]);
	info->user_bytes = used(&user->used[KWS_BYTES]);
	info->total_entries = used(&totals[KWS_ENTRIES]);
	info->total_bytes = used(&totals[KWS_BYTES]);
}
