// SPDX-License-Identifier: GPL-2.0
/* From an entry in user memory to a request, and from its result back. */
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "dev.h"

/* An instance between two entries. Its client or pipeline keeps @user alive. */
struct kws_open_stream {
	struct kws_handle handle;
	struct kws_user *user;
	struct kws_instance instance;
};

static void stream_drop(struct kws_handle *handle)
{
	struct kws_open_stream *stream = container_of(handle, struct kws_open_stream, handle);

	kws_instance_release(&stream->instance);
	kws_user_uncharge(stream->user, KWS_HANDLES, 1);
	kfree(stream);
}

static int stream_create(struct kws_client *client, struct kws_request *req)
{
	if (!kws_user_charge(client->user, KWS_HANDLES, 1))
		return -EAGAIN;
	req->stream = kzalloc(sizeof(*req->stream), GFP_KERNEL_ACCOUNT);
	if (!req->stream) {
		kws_user_uncharge(client->user, KWS_HANDLES, 1);
		return -ENOMEM;
	}
	req->stream->handle.kind = KWS_HANDLE_STREAM;
	req->stream->handle.drop = stream_drop;
	req->stream->user = client->user;
	return 0;
}

static int stream_take(struct kws_client *client, struct kws_request *req, u32 id)
{
	struct kws_handle *handle = kws_handle_take(client, id, KWS_HANDLE_STREAM);

	if (!handle)
		return -ESRCH;
	req->stream = container_of(handle, struct kws_open_stream, handle);
	swap(req->instance, req->stream->instance);
	return 0;
}

static int stream_park(struct kws_client *client, struct kws_request *req, u32 *id)
{
	int err;

	swap(req->instance, req->stream->instance);
	err = kws_handle_park(client, &req->stream->handle, id);
	if (!err)
		req->stream = NULL;
	return err;
}

static int entry_check(const struct kws_entry *entry)
{
	if (entry->flags & ~KWS_ENTRY_MORE || entry->reserved || entry->dst.type == KWS_BUFFER_FILE)
		return -EOPNOTSUPP;
	if (entry->params_len > KWS_MAX_STRUCT_SIZE)
		return -EMSGSIZE;
	if (entry->stream && entry->params_len)
		return -EINVAL;
	return kws_buffer_check(&entry->dst);
}

static int entry_prepare(struct kws_client *client, struct kws_request *req,
			 const struct kws_entry *entry)
{
	int err = entry_check(entry);

	if (err)
		return err;
	if (READ_ONCE(req->pipeline->cancelled))
		return -ECANCELED;
	if (!entry->stream)
		err = kws_instance_start(&req->instance, entry);
	else if (req->instance.offer->id != entry->op)
		err = -EINVAL;
	else if (!READ_ONCE(req->instance.offer->allowed))
		err = -EPERM;
	if (!err)
		err = kws_source_open(&req->source, &entry->src);
	if (err)
		return err;

	req->dst = u64_to_user_ptr(entry->dst.start);
	req->more = entry->flags & KWS_ENTRY_MORE;
	if (req->instance.offer->op.transform)
		return kws_chunk_prepare(req, entry);
	if (req->more)
		return req->stream ? 0 : stream_create(client, req);
	if (entry->dst.len < req->instance.out_size) {
		req->out_len = req->instance.out_size;
		return -ENOSPC;
	}
	return 0;
}

/*
 * Reads @req->entry, once, and sets @req up from it. @status says whether the
 * entry can run. Returns -EFAULT, which fails the call, if it cannot be read.
 */
int kws_entry_begin(struct kws_request *req, int *status)
{
	struct kws_client *client = req->pipeline->client;
	struct kws_entry entry;
	int err;

	*status = copy_struct_from_user(&entry, sizeof(entry), req->entry,
					req->pipeline->entry_size);
	if (*status == -EFAULT || (*status && get_user(entry.stream, &req->entry->stream)))
		return -EFAULT;

	/* Before any check: the result overwrites the id, so a failure must not keep the stream. */
	err = entry.stream ? stream_take(client, req, entry.stream) : 0;
	if (!*status)
		*status = err ?: entry_prepare(client, req, &entry);
	return 0;
}

static int write_output(struct kws_request *req)
{
	const u8 *out = req->copy.dst ?: req->instance.out;
	size_t done, len;

	for (done = 0; done < req->out_len; done += len) {
		len = min_t(size_t, req->out_len - done, SZ_256K);
		if (done)
			cond_resched();
		if (copy_to_user(req->dst + done, out + done, len))
			return -EFAULT;
	}
	return 0;
}

/*
 * Writes the output and the result, and updates @status if that fails the
 * entry. Returns -EFAULT, which fails the call, if the entry cannot be written.
 */
int kws_entry_end(struct kws_request *req, int *status)
{
	struct kws_client *client = req->pipeline->client;
	const size_t from = offsetof(struct kws_entry, stream);
	const size_t to = offsetofend(struct kws_entry, out_len);
	struct kws_entry result = {};
	u32 id = 0;

	if (!*status)
		*status = req->more ? stream_park(client, req, &id) : write_output(req);

	result.status = *status;
	if (!*status) {
		result.stream = id;
		result.in_len = req->source.taken;
	}
	if (!*status || *status == -ENOSPC)
		result.out_len = req->out_len;
	if (!copy_to_user((u8 __user *)req->entry + from, (u8 *)&result + from, to - from))
		return 0;

	if (result.stream)
		kws_handle_cancel(client, result.stream);
	return -EFAULT;
}

/* Undoes kws_entry_begin(), however far that got. */
void kws_entry_release(struct kws_request *req)
{
	kws_source_close(&req->source);
	kws_chunk_release(req);
	kws_instance_release(&req->instance);
	if (req->stream)
		stream_drop(&req->stream->handle);
	req->stream = NULL;
	req->source = (struct kws_source){};
}
