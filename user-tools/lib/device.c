// SPDX-License-Identifier: MIT
/* One function for each ioctl. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>

#include "libkws.h"

/*
 * Programs have these sizes compiled in. Once a release is out, a struct that grows
 * needs a new version in libkws.map of each call that takes it, beside the old one.
 */
_Static_assert(sizeof(struct kws_info) == 96, "kws_get_info@KWS_1.0");
_Static_assert(sizeof(struct kws_op_info) == 64, "kws_find_op@KWS_1.0, kws_next_op@KWS_1.0");
_Static_assert(sizeof(struct kws_entry) == 104, "kws_run_batch@KWS_1.0, kws_submit_batch@KWS_1.0");
_Static_assert(sizeof(struct kws_wait) == 48, "kws_wait_batch@KWS_1.0");

static int call(int dev, unsigned long request, void *arg)
{
	/* An interrupted batch leaves its id in @arg, so repeating the call resumes it. */
	while (ioctl(dev, request, arg) < 0) {
		if (errno != EINTR)
			return -errno;
	}
	return 0;
}

int kws_open(void)
{
	int dev = open(KWS_DEVICE_PATH, O_RDWR | O_CLOEXEC);

	return dev < 0 ? -errno : dev;
}

int kws_get_info(int dev, struct kws_info *info)
{
	*info = (struct kws_info){ .size = sizeof(*info) };
	return call(dev, KWS_IOCTL_INFO, info);
}

int kws_find_op(int dev, const char *name, struct kws_op_info *op)
{
	struct kws_op_info found = { .size = sizeof(found) };
	size_t len = strlen(name);
	int err;

	if (len >= sizeof(found.name))
		return -ENOENT;
	memcpy(found.name, name, len + 1);
	err = call(dev, KWS_IOCTL_OP_INFO, &found);
	*op = found;
	return err;
}

int kws_next_op(int dev, uint32_t after, struct kws_op_info *op)
{
	*op = (struct kws_op_info){ .size = sizeof(*op), .flags = KWS_OP_INFO_NEXT, .id = after };
	return call(dev, KWS_IOCTL_OP_INFO, op);
}

static int start_batch(int dev, unsigned long request, struct kws_batch *batch,
		       struct kws_entry *entries, size_t count)
{
	batch->size = sizeof(*batch);
	batch->entries = (uintptr_t)entries;
	batch->count = (uint32_t)count;
	batch->entry_size = sizeof(*entries);
	if (batch->count != count)
		return -EMSGSIZE;
	for (size_t i = 0; i < count; i++)
		entries[i].status = -ECANCELED;
	return call(dev, request, batch);
}

int kws_run_batch(int dev, struct kws_entry *entries, size_t count, uint64_t *cpu_ns)
{
	struct kws_batch batch = {};
	int err = start_batch(dev, KWS_IOCTL_RUN, &batch, entries, count);

	if (cpu_ns)
		*cpu_ns = batch.cpu_ns;
	return err ? err : (int)batch.failed;
}

int kws_submit_batch(int dev, struct kws_entry *entries, size_t count, uint64_t user_data,
		     uint32_t *id)
{
	struct kws_batch batch = { .user_data = user_data };
	int err = start_batch(dev, KWS_IOCTL_SUBMIT, &batch, entries, count);

	if (id)
		*id = err ? 0 : batch.id;
	return err;
}

int kws_wait_batch(int dev, uint32_t id, int64_t timeout_ns, struct kws_wait *result)
{
	struct timespec now;

	*result = (struct kws_wait){ .size = sizeof(*result), .id = id };
	if (timeout_ns < 0) {
		result->deadline_ns = KWS_NO_DEADLINE;
	} else if (timeout_ns) {
		clock_gettime(CLOCK_MONOTONIC, &now);
		result->deadline_ns = (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec + timeout_ns;
	}
	return call(dev, KWS_IOCTL_WAIT, result);
}

int kws_cancel_id(int dev, uint32_t id)
{
	struct kws_cancel cancel = { .size = sizeof(cancel), .id = id };

	return call(dev, KWS_IOCTL_CANCEL, &cancel);
}
