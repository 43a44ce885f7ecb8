// SPDX-License-Identifier: MIT
/* One function for each ioctl. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>

#include "libkws.h"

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

int kws_run_batch(int dev, struct kws_entry *entries, size_t count, uint64_t *cpu_ns)
{
	struct kws_batch batch = {
		.size = sizeof(batch),
		.entries = (uintptr_t)entries,
		.count = (uint32_t)count,
		.entry_size = sizeof(*entries),
	};
	int err;

	if (batch.count != count)
		return -EMSGSIZE;
	for (size_t i = 0; i < count; i++)
		entries[i].status = -ECANCELED;
	err = call(dev, KWS_IOCTL_RUN, &batch);
	if (cpu_ns)
		*cpu_ns = batch.cpu_ns;
	return err ? err : (int)batch.failed;
}
