// SPDX-License-Identifier: GPL-2.0
/* The table of built-in operations. */
#include <linux/miscdevice.h>

#include "dev/minor.h"
#include "ops.h"

static const struct kws_op *const ops[] = {
	&kws_op_nop,
	&kws_op_crc32c,
	&kws_op_xxh64,
	&kws_op_sha256,
	&kws_op_fsverity,
#if IS_ENABLED(CONFIG_LZ4_COMPRESS) && IS_ENABLED(CONFIG_LZ4_DECOMPRESS)
	&kws_op_lz4_compress,
	&kws_op_lz4_decompress,
#endif
#if IS_ENABLED(CONFIG_ZSTD_COMPRESS) && IS_ENABLED(CONFIG_ZSTD_DECOMPRESS)
	&kws_op_zstd_compress,
	&kws_op_zstd_decompress,
#endif
};

static void withdraw(size_t count)
{
	while (count--)
		kws_op_unregister(ops[count]);
	kws_hash_free_all();
}

static int __init kws_ops_init(void)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(ops); i++) {
		int err = kws_op_register(ops[i]);

		if (err) {
			withdraw(i);
			return err;
		}
	}
	return 0;
}

static void __exit kws_ops_exit(void)
{
	withdraw(ARRAY_SIZE(ops));
}

module_init(kws_ops_init);
module_exit(kws_ops_exit);

MODULE_DESCRIPTION("Checksums, digests and codecs for /dev/kws");
MODULE_LICENSE("GPL");
/* Opening the device loads this module, and so the two that it depends on. */
MODULE_ALIAS_MISCDEV(KWS_DEV_MINOR);
MODULE_ALIAS("devname:kws");
