// SPDX-License-Identifier: GPL-2.0
/* A user of the installed libkws: prints the SHA-256 of standard input, as sha256sum does. */
#include <libkws.h>
#include <stdio.h>
#include <string.h>

int main(void)
{
	unsigned char sum[32];
	struct kws_op_info op;
	int dev = kws_open();
	int ret = dev < 0 ? dev : kws_find_op(dev, "sha256", &op);

	if (ret >= 0)
		ret = kws_digest_fd(dev, op.id, NULL, 0, 0, sum, sizeof(sum));
	if (ret < 0) {
		fprintf(stderr, "%s\n", strerror(-ret));
		return 1;
	}
	for (size_t i = 0; i < sizeof(sum); i++)
		printf("%02x", sum[i]);
	puts("  -");
	return 0;
}
