// SPDX-License-Identifier: MIT
/* A 32-bit client, with no library. Exits with 0 if all is well. */
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "ioctl_layout.h"

static int fail(const char *what)
{
	perror(what);
	return 1;
}

int main(void)
{
	static const char input[] = "123456789", crc[] = "\xe3\x06\x92\x83";
	struct kws_op_info op = { .size = sizeof(op), .name = "crc32c" };
	int fd = open("/tmp", O_TMPFILE | O_RDWR, 0600);
	int dev = open(KWS_DEVICE_PATH, O_RDWR);
	const int64_t far = 5LL << 30;
	struct kws_entry entries[3] = {
		{ .src = { KWS_BUFFER_MEMORY, 0, (uintptr_t)input, 9 } },
		{ .src = { KWS_BUFFER_FILE, fd, far, KWS_TO_EOF } },
		/* Would work if the address were cut to 32 bits. */
		{ .src = { KWS_BUFFER_MEMORY, 0, (uintptr_t)input + (1ULL << 32), 9 } },
	};
	struct kws_batch batch = {
		.size = sizeof(batch),
		.entries = (uintptr_t)entries,
		.count = 3,
		.entry_size = sizeof(entries[0]),
	};
	char out[3][4] = {};

	if (pwrite(fd, input, 9, far) != 9)
		return fail("writing a file");
	if (ioctl(dev, KWS_IOCTL_OP_INFO, &op))
		return fail("KWS_IOCTL_OP_INFO");
	for (int i = 0; i < 3; i++) {
		entries[i].op = op.id;
		entries[i].dst = (struct kws_buffer){ KWS_BUFFER_MEMORY, 0, (uintptr_t)out[i], 4 };
	}
	if (ioctl(dev, KWS_IOCTL_RUN, &batch))
		return fail("KWS_IOCTL_RUN");
	if (batch.failed == 1 && entries[2].status == -EFAULT && !memcmp(out[0], crc, 4) &&
	    !memcmp(out[1], crc, 4))
		return 0;
	printf("wrong results; statuses %d %d %d\n", entries[0].status, entries[1].status,
	       entries[2].status);
	return 1;
}
