// SPDX-License-Identifier: GPL-2.0
/* Limits, counted for each user because anyone can open more descriptors. */
#include <linux/hashtable.h>
#include <linux/moduleparam.h>
#include <linux/mutex.h>
#include <linux/slab.h>

#include "dev.h"

struct kws_user {
	struct hlist_node node;			/* under users_lock */
	kuid_t uid;				/* I */
	refcount_t refs;			/* falls to zero only under users_lock */
	atomic_long_t used[KWS_NR_RESOURCES];	/* A */
};

static DEFINE_MUTEX(users_lock);
static DEFINE_HASHTABLE(users, 6);

static unsigned int limits[KWS_NR_RESOURCES] = {
	[KWS_HANDLES] = 1024,
	[KWS_ENTRIES] = 4096,
	[KWS_BYTES] = SZ_128M,
};

module_param_named(max_user_handles, limits[KWS_HANDLES], uint, 0644);
MODULE_PARM_DESC(max_user_handles, "Batches plus open streams that a user may have");
module_param_named(max_user_entries, limits[KWS_ENTRIES], uint, 0644);
MODULE_PARM_DESC(max_user_entries, "Entries in flight that a user's batches share");
module_param_named(max_user_bytes, limits[KWS_BYTES], uint, 0644);
MODULE_PARM_DESC(max_user_bytes, "Bytes of held pages that a user's batches share");

/* Returns a reference, or NULL for lack of memory. */
struct kws_user *kws_user_find(kuid_t uid)
{
	struct kws_user *user;

	mutex_lock(&users_lock);
	hash_for_each_possible(users, user, node, __kuid_val(uid)) {
		if (uid_eq(user->uid, uid)) {
			kws_user_get(user);
			goto out;
		}
	}
	user = kzalloc(sizeof(*user), GFP_KERNEL_ACCOUNT);
	if (user) {
		user->uid = uid;
		refcount_set(&user->refs, 1);
		hash_add(users, &user->node, __kuid_val(uid));
	}
out:
	mutex_unlock(&users_lock);
	return user;
}

struct kws_user *kws_user_get(struct kws_user *user)
{
	refcount_inc(&user->refs);
	return user;
}

void kws_user_put(struct kws_user *user)
{
	int what;

	if (!refcount_dec_and_mutex_lock(&user->refs, &users_lock))
		return;
	hash_del(&user->node);
	mutex_unlock(&users_lock);
	for (what = 0; what < KWS_NR_RESOURCES; what++)
		WARN_ON_ONCE(atomic_long_read(&user->used[what]));
	kfree(user);
}

/*
 * A batch that holds nothing uses @force. It then never has to wait for another
 * batch, whose submitter may be stopped, or stuck in a file system, for ever.
 * The limit on handles bounds the excess.
 */
bool kws_user_charge(struct kws_user *user, enum kws_resource what, unsigned long amount,
		     bool force)
{
	long used = atomic_long_read(&user->used[what]);

	do {
		if (!force && (u64)(unsigned long)used + amount > READ_ONCE(limits[what]))
			return false;
	} while (!atomic_long_try_cmpxchg(&user->used[what], &used, used + amount));
	return true;
}

void kws_user_uncharge(struct kws_user *user, enum kws_resource what, unsigned long amount)
{
	atomic_long_sub(amount, &user->used[what]);
}

void kws_user_describe(struct kws_user *user, struct kws_info *info)
{
	info->max_user_handles = READ_ONCE(limits[KWS_HANDLES]);
	info->max_user_entries = READ_ONCE(limits[KWS_ENTRIES]);
	info->max_user_bytes = READ_ONCE(limits[KWS_BYTES]);
	info->user_handles = atomic_long_read(&user->used[KWS_HANDLES]);
	info->user_entries = atomic_long_read(&user->used[KWS_ENTRIES]);
	info->user_bytes = (unsigned long)atomic_long_read(&user->used[KWS_BYTES]);
}
