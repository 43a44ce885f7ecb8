// SPDX-License-Identifier: GPL-2.0
/* A descriptor's table of batches and open streams. */
#include <linux/mm_types.h>
#include <linux/sched.h>

#include "dev.h"

/* On success the table owns @handle, and another thread may take it at once. */
int kws_handle_park(struct kws_client *client, struct kws_handle *handle, u32 *id)
{
	/* Cyclic, so that a stale id finds nothing. */
	int ret = xa_alloc_cyclic(&client->handles, id, handle, xa_limit_31b, &client->next_id,
				  GFP_KERNEL_ACCOUNT);

	return ret < 0 ? ret : 0;
}

/* Finds a stream, or a batch of the caller's process. It stays while the table is locked. */
struct kws_handle *kws_handle_find(struct kws_client *client, u32 id, enum kws_handle_kind kind)
{
	struct kws_handle *handle = xa_load(&client->handles, id);

	lockdep_assert_held(&client->handles.xa_lock);
	if (!handle || handle->kind != kind || (handle->mm && handle->mm != current->mm))
		return NULL;
	return handle;
}

struct kws_handle *kws_handle_take(struct kws_client *client, u32 id, enum kws_handle_kind kind)
{
	struct kws_handle *handle;

	xa_lock(&client->handles);
	handle = kws_handle_find(client, id, kind);
	if (handle)
		__xa_erase(&client->handles, id);
	xa_unlock(&client->handles);
	return handle;
}

int kws_handle_cancel(struct kws_client *client, u32 id)
{
	struct kws_handle *handle;
	bool stays;

	xa_lock(&client->handles);
	handle = xa_load(&client->handles, id);
	stays = handle && handle->kind == KWS_HANDLE_SUBMITTED;
	if (stays) {
		spin_lock(&client->user->lock);
		kws_pipeline_cancel(kws_pipeline_of(handle));
		spin_unlock(&client->user->lock);
	} else if (handle) {
		__xa_erase(&client->handles, id);
	}
	xa_unlock(&client->handles);

	if (!handle)
		return -ESRCH;
	if (!stays)
		handle->drop(handle);
	return 0;
}

/* Some kernels close files on exec before they let go of the memory, which a vfork shares. */
static bool is_gone(const struct mm_struct *mm)
{
	return atomic_read(&mm->mm_users) == (current->in_execve && mm == current->mm);
}

/* Drops the batches whose address space has gone, by exit or exec. No thread can have one. */
void kws_handle_cancel_orphans(struct kws_client *client)
{
	struct kws_handle *handle;
	unsigned long id;

	xa_for_each(&client->handles, id, handle) {
		xa_lock(&client->handles);
		handle = xa_load(&client->handles, id);
		if (handle && handle->mm && is_gone(handle->mm))
			__xa_erase(&client->handles, id);
		else
			handle = NULL;
		xa_unlock(&client->handles);
		if (handle)
			handle->drop(handle);
		cond_resched();
	}
}

/* Only once no call can be in progress. */
void kws_handle_cancel_all(struct kws_client *client)
{
	struct kws_handle *handle;
	unsigned long id;

	xa_for_each(&client->handles, id, handle) {
		handle->drop(handle);
		cond_resched();
	}
	xa_destroy(&client->handles);
}
