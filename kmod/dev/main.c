// SPDX-License-Identifier: GPL-2.0
/* /dev/kws: the device, and the decoding of its ioctls. */
#include <linux/cred.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "dev.h"
#include "minor.h"

union kws_argument {
	struct kws_info info;
	struct kws_op_info op_info;
	struct kws_batch batch;
	struct kws_cancel cancel;
	struct kws_wait wait;
};

struct kws_ioctl_call {
	struct kws_client *client;
	void __user *user_arg;
	size_t size;		/* what both sides know of the struct */
	union kws_argument arg;
};

static int respond(struct kws_ioctl_call *call)
{
	return copy_to_user(call->user_arg, &call->arg, call->size) ? -EFAULT : 0;
}

static int ioctl_info(struct kws_ioctl_call *call)
{
	struct kws_info *info = &call->arg.info;

	if (info->flags)
		return -EOPNOTSUPP;
	*info = (struct kws_info){
		.size = info->size,
		.workers = kws_queue_cpus(kws_dev_queue),
		.max_batch_entries = KWS_MAX_BATCH_ENTRIES,
		.max_struct_size = KWS_MAX_STRUCT_SIZE,
		.window_bytes = KWS_WINDOW_BYTES,
		.ahead_entries = kws_ahead_entries(),
		.ahead_bytes = kws_ahead_pages() * PAGE_SIZE,
	};
	kws_user_describe(call->client->user, info);
	return respond(call);
}

static int ioctl_op_info(struct kws_ioctl_call *call)
{
	if (call->arg.op_info.flags & ~KWS_OP_INFO_NEXT)
		return -EOPNOTSUPP;
	kws_offers_load();
	return kws_offer_describe(&call->arg.op_info) ?: respond(call);
}

static int batch_check(const struct kws_batch *batch)
{
	struct kws_buffer entries = {
		.type = KWS_BUFFER_MEMORY,
		.start = batch->entries,
		.len = (u64)batch->count * batch->entry_size,
	};

	if (batch->flags)
		return -EOPNOTSUPP;
	if (batch->entry_size < offsetofend(struct kws_entry, out_len))
		return -EINVAL;
	if (batch->count > KWS_MAX_BATCH_ENTRIES || batch->entry_size > KWS_MAX_STRUCT_SIZE)
		return -EMSGSIZE;
	return kws_buffer_check(&entries);
}

static int ioctl_run(struct kws_ioctl_call *call)
{
	struct kws_batch *batch = &call->arg.batch;
	int err = batch_check(batch);

	if (err)
		return err;
	err = kws_batch_run(call->client, batch);
	if (!respond(call))
		return err;
	/* Without its id the restarted call would begin again. */
	if (batch->id)
		kws_handle_cancel(call->client, batch->id);
	return -EFAULT;
}

static int ioctl_cancel(struct kws_ioctl_call *call)
{
	struct kws_cancel *cancel = &call->arg.cancel;

	if (cancel->flags || cancel->reserved)
		return -EOPNOTSUPP;
	return kws_handle_cancel(call->client, cancel->id);
}

static int ioctl_submit(struct kws_ioctl_call *call)
{
	struct kws_batch *batch = &call->arg.batch;
	struct kws_pipeline *pipeline;
	int err = batch_check(batch);

	if (err || batch->id)
		return err ?: -EINVAL;
	pipeline = kws_async_create(call->client, batch);
	if (IS_ERR(pipeline))
		return PTR_ERR(pipeline);

	/* First, so that a call that fails has started nothing. */
	batch->id = pipeline->id;
	batch->failed = 0;
	batch->cpu_ns = 0;
	err = respond(call);
	if (err)
		kws_async_destroy(pipeline);
	else
		kws_async_start(pipeline);
	return err;
}

static int ioctl_wait(struct kws_ioctl_call *call)
{
	struct kws_wait *wait = &call->arg.wait;
	struct kws_pipeline *pipeline;
	int err;

	if (wait->flags || wait->reserved)
		return -EOPNOTSUPP;
	pipeline = kws_async_wait(call->client, wait);
	if (IS_ERR(pipeline))
		return PTR_ERR(pipeline);

	/* A report that did not arrive is kept for the next call. */
	err = respond(call);
	if (err)
		kws_async_unclaim(pipeline, true);
	else
		kws_async_destroy(pipeline);
	return err;
}

/* @last is the last field of the call's first struct, which has had no other size but today's. */
#define IOCTL(cmd, fn, type, last) \
	[(cmd) - KWS_IOCTL_INFO] = { fn, sizeof(struct type), offsetofend(struct type, last) }

static const struct kws_ioctl {
	int (*fn)(struct kws_ioctl_call *call);
	u32 size;
	u32 first_size;
} ioctls[] = {
	IOCTL(KWS_IOCTL_INFO, ioctl_info, kws_info, user_bytes),
	IOCTL(KWS_IOCTL_OP_INFO, ioctl_op_info, kws_op_info, name),
	IOCTL(KWS_IOCTL_RUN, ioctl_run, kws_batch, cpu_ns),
	IOCTL(KWS_IOCTL_CANCEL, ioctl_cancel, kws_cancel, reserved),
	IOCTL(KWS_IOCTL_SUBMIT, ioctl_submit, kws_batch, user_data),
	IOCTL(KWS_IOCTL_WAIT, ioctl_wait, kws_wait, reserved),
};

/* A descriptor that is kept across exec is not flushed, but the next call gives that away. */
static void note_caller(struct kws_client *client)
{
	if (likely(READ_ONCE(client->caller) == current->mm))
		return;
	WRITE_ONCE(client->caller, current->mm);
	kws_handle_cancel_orphans(client);
}

static long kws_dev_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct kws_ioctl_call call = {
		.client = file->private_data,
		.user_arg = (void __user *)arg,
	};
	unsigned int index = cmd - KWS_IOCTL_INFO;
	const struct kws_ioctl *ioctl;
	u32 size;
	int err;

	if (index >= ARRAY_SIZE(ioctls))
		return -ENOTTY;
	ioctl = &ioctls[array_index_nospec(index, ARRAY_SIZE(ioctls))];

	if (get_user(size, (u32 __user *)call.user_arg))
		return -EFAULT;
	if (size < ioctl->size && size != ioctl->first_size)
		return -EINVAL;
	if (size > KWS_MAX_STRUCT_SIZE)
		return -EMSGSIZE;
	err = copy_struct_from_user(&call.arg, ioctl->size, call.user_arg, size);
	if (err)
		return err;
	call.size = min(size, ioctl->size);
	note_caller(call.client);
	return ioctl->fn(&call);
}

static int kws_dev_open(struct inode *inode, struct file *file)
{
	struct kws_client *client = kzalloc(sizeof(*client), GFP_KERNEL_ACCOUNT);

	if (!client)
		return -ENOMEM;
	client->user = kws_user_of(current_uid());
	if (!client->user) {
		kfree(client);
		return -ENOMEM;
	}
	xa_init_flags(&client->handles, XA_FLAGS_ALLOC1 | XA_FLAGS_ACCOUNT);
	INIT_LIST_HEAD(&client->submitted);
	INIT_LIST_HEAD(&client->due);
	init_waitqueue_head(&client->wait);
	file->private_data = client;
	return nonseekable_open(inode, file);
}

/* An exiting process has let go of its memory by the time that it closes its files. */
static int kws_dev_flush(struct file *file, fl_owner_t owner)
{
	kws_handle_cancel_orphans(file->private_data);
	return 0;
}

static int kws_dev_release(struct inode *inode, struct file *file)
{
	struct kws_client *client = file->private_data;

	kws_handle_cancel_all(client);
	kws_user_put(client->user);
	kfree(client);
	return 0;
}

static const struct file_operations kws_dev_fops = {
	.owner = THIS_MODULE,
	.open = kws_dev_open,
	.flush = kws_dev_flush,
	.release = kws_dev_release,
	.poll = kws_async_poll,
	.unlocked_ioctl = kws_dev_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice kws_dev_misc = {
	.minor = KWS_DEV_MINOR,
	.name = "kws",
	.fops = &kws_dev_fops,
	.mode = 0600,
};

static int __init kws_dev_init(void)
{
	int err;

	kws_runner_handler = kws_runner_turn;
	err = kws_dev_pool_create();
	if (err)
		return err;
	err = misc_register(&kws_dev_misc);
	if (err == -EBUSY) {
		kws_dev_misc.minor = MISC_DYNAMIC_MINOR;
		err = misc_register(&kws_dev_misc);
		if (!err)
			pr_warn("kws: another driver has misc minor %d: /dev/kws must have %d\n",
				KWS_DEV_MINOR, kws_dev_misc.minor);
	}
	if (err)
		kws_dev_pool_destroy();
	return err;
}

static void __exit kws_dev_exit(void)
{
	misc_deregister(&kws_dev_misc);
	kws_dev_pool_destroy();
}

module_init(kws_dev_init);
module_exit(kws_dev_exit);

MODULE_DESCRIPTION("Batches of operations for user space, run on kws");
MODULE_LICENSE("GPL");
