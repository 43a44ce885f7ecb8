// SPDX-License-Identifier: GPL-2.0
/* Parsing the table line. Errors name arguments as the kernel's verity.rst does. */
#include <linux/kernel.h>
#include <linux/log2.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "verity.h"

/* The most that veritysetup makes. */
#define MAX_HASH_BLOCK_SIZE SZ_512K

enum {
	ARG_VERSION,
	ARG_DATA_DEV,
	ARG_HASH_DEV,
	ARG_DATA_SIZE,
	ARG_HASH_SIZE,
	ARG_DATA_BLOCKS,
	ARG_HASH_START,
	ARG_ALGORITHM,
	ARG_ROOT,
	ARG_SALT,
	NR_ARGS
};

static char *const missing[NR_ARGS] = {
	[ARG_VERSION] = "<version> is missing",
	[ARG_DATA_DEV] = "<dev> is missing",
	[ARG_HASH_DEV] = "<hash_dev> is missing",
	[ARG_DATA_SIZE] = "<data_block_size> is missing",
	[ARG_HASH_SIZE] = "<hash_block_size> is missing",
	[ARG_DATA_BLOCKS] = "<num_data_blocks> is missing",
	[ARG_HASH_START] = "<hash_start_block> is missing",
	[ARG_ALGORITHM] = "<algorithm> is missing",
	[ARG_ROOT] = "<digest> is missing",
	[ARG_SALT] = "<salt> is missing; write - for none",
};

const char *const verity_option_names[VERITY_NR_OPTIONS] = {
	[VERITY_IGNORE_CORRUPTION] = "ignore_corruption",
	[VERITY_RESTART_ON_CORRUPTION] = "restart_on_corruption",
	[VERITY_PANIC_ON_CORRUPTION] = "panic_on_corruption",
	[VERITY_IGNORE_ZERO_BLOCKS] = "ignore_zero_blocks",
	[VERITY_CHECK_AT_MOST_ONCE] = "check_at_most_once",
	[VERITY_TRY_VERIFY_IN_TASKLET] = "try_verify_in_tasklet",
};

/* Options that only the in-tree target has. */
static const char *const unsupported_options[] = {
	"use_fec_from_device", "fec_roots", "fec_blocks", "fec_start", "root_hash_sig_key_desc",
	"restart_on_error", "panic_on_error",
};

static int parse_devices(struct verity *v, char **argv)
{
	struct dm_target *ti = v->ti;
	sector_t sectors;
	int err;

	if (dm_table_get_mode(ti->table) & KWS_BLK_OPEN_WRITE)
		return verity_refuse(v, -EINVAL, "The table must be read-only");
	err = dm_get_device(ti, argv[ARG_DATA_DEV], dm_table_get_mode(ti->table), &v->data_dev);
	if (err)
		return verity_refuse(v, err, "<dev> cannot be opened");
	err = dm_get_device(ti, argv[ARG_HASH_DEV], dm_table_get_mode(ti->table), &v->hash_dev);
	if (err)
		return verity_refuse(v, err, "<hash_dev> cannot be opened");
	/* A mapped device has no size until its first resume, which may come after this load. */
	sectors = bdev_nr_sectors(v->data_dev->bdev);
	if (sectors && sectors < ti->len)
		return verity_refuse(v, -EINVAL, "<dev> is shorter than the target");
	return 0;
}

static bool parse_block_size(const char *text, struct dm_dev *dev, unsigned int limit,
			     unsigned int *size)
{
	return !kstrtouint(text, 10, size) && is_power_of_2(*size) && *size <= limit &&
	       *size >= bdev_logical_block_size(dev->bdev);
}

static int parse_geometry(struct verity *v, char **argv)
{
	if (!parse_block_size(argv[ARG_DATA_SIZE], v->data_dev, PAGE_SIZE, &v->data_size))
		return verity_refuse(v, -EINVAL,
				     "<data_block_size> must be a power of 2, from the device's block size to a page");
	if (!parse_block_size(argv[ARG_HASH_SIZE], v->hash_dev, MAX_HASH_BLOCK_SIZE, &v->hash_size))
		return verity_refuse(v, -EINVAL,
				     "<hash_block_size> must be a power of 2, from the device's block size to 512 KiB");
	v->data_shift = ilog2(v->data_size);
	if (kstrtou64(argv[ARG_DATA_BLOCKS], 10, &v->data_blocks) ||
	    v->data_blocks > S64_MAX >> v->data_shift)
		return verity_refuse(v, -EINVAL, "<num_data_blocks> must be a number of blocks");
	if (v->ti->len > v->data_blocks << (v->data_shift - SECTOR_SHIFT))
		return verity_refuse(v, -EINVAL, "<num_data_blocks> does not cover the target");
	if (!IS_ALIGNED(v->ti->len, v->data_size >> SECTOR_SHIFT))
		return verity_refuse(v, -EINVAL,
				     "<data_block_size> does not divide the target's length");
	if (kstrtou64(argv[ARG_HASH_START], 10, &v->hash_start))
		return verity_refuse(v, -EINVAL, "<hash_start_block> must be a number of blocks");
	return 0;
}

static int parse_algorithm(struct verity *v, const char *name)
{
	struct crypto_shash *tfm = crypto_alloc_shash(name, 0, 0);

	if (IS_ERR(tfm))
		return verity_refuse(v, PTR_ERR(tfm),
				     "<algorithm> cannot be loaded as a synchronous hash");
	v->tfm = tfm;
	v->digest_size = crypto_shash_digestsize(tfm);
	if (!v->digest_size || (crypto_shash_get_flags(tfm) & CRYPTO_TFM_NEED_KEY))
		return verity_refuse(v, -EINVAL, "<algorithm> must give a digest, without a key");
	v->algorithm = kstrdup(name, GFP_KERNEL);
	return v->algorithm ? 0 : -ENOMEM;
}

static bool parse_hex(const char *text, u8 *bytes, size_t size)
{
	return strlen(text) == 2 * size && !hex2bin(bytes, text, size);
}

static int parse_root(struct verity *v, const char *text)
{
	if (!parse_hex(text, v->root, v->digest_size))
		return verity_refuse(v, -EINVAL,
				     "<digest> must be hexadecimal, and as long as the algorithm's");
	return 0;
}

static int parse_salt(struct verity *v, const char *text)
{
	if (!strcmp(text, "-"))
		return 0;
	v->salt_size = strlen(text) / 2;
	v->salt = kmalloc(v->salt_size, GFP_KERNEL | __GFP_NOWARN);
	if (!v->salt)
		return -ENOMEM;
	if (!parse_hex(text, v->salt, v->salt_size))
		return verity_refuse(v, -EINVAL, "<salt> must be hexadecimal bytes, or -");
	return 0;
}

/* The in-tree target takes options in either case. Return: the index of @word, or -1. */
static int find_option(const char *const *names, int count, const char *word)
{
	while (count-- && strcasecmp(names[count], word))
		;
	return count;
}

static int refuse_option(struct verity *v, const char *word, const char *why)
{
	DMERR("%s: option %*pE %s", dm_table_device_name(v->ti->table), (int)strnlen(word, 64),
	      word, why);
	return verity_refuse(v, -EINVAL, "<opt_params> has an option that cannot be used");
}

static int parse_option(struct verity *v, const char *word)
{
	int option = find_option(verity_option_names, VERITY_NR_OPTIONS, word);

	if (find_option(unsupported_options, ARRAY_SIZE(unsupported_options), word) >= 0)
		return refuse_option(v, word, "is not supported; the kernel's dm-verity has it");
	if (option < 0)
		return refuse_option(v, word, "is unknown");
	v->options |= BIT(option);
	if (hweight_long(v->options & VERITY_CORRUPTION_MODES) > 1)
		return refuse_option(v, word, "conflicts with an earlier corruption mode");
	return 0;
}

static int parse_options(struct verity *v, unsigned int argc, char **argv)
{
	unsigned int count, i;
	int err = 0;

	if (!argc)
		return 0;
	if (kstrtouint(argv[0], 10, &count) || count != argc - 1)
		return verity_refuse(v, -EINVAL,
				     "<#opt_params> must be the number of arguments after it");
	for (i = 1; i < argc && !err; i++)
		err = parse_option(v, argv[i]);
	return err;
}

int verity_table_init(struct verity *v, unsigned int argc, char **argv)
{
	if (argc < NR_ARGS)
		return verity_refuse(v, -EINVAL, missing[argc]);
	if (kstrtouint(argv[ARG_VERSION], 10, &v->version) || v->version > 1)
		return verity_refuse(v, -EINVAL, "<version> must be 0 or 1");
	return parse_devices(v, argv) ?: parse_geometry(v, argv) ?:
	       parse_algorithm(v, argv[ARG_ALGORITHM]) ?: parse_root(v, argv[ARG_ROOT]) ?:
	       parse_salt(v, argv[ARG_SALT]) ?: parse_options(v, argc - NR_ARGS, argv + NR_ARGS);
}

void verity_table_exit(struct verity *v)
{
	kfree(v->salt);
	kfree(v->algorithm);
	crypto_free_shash(v->tfm);
	if (v->hash_dev)
		dm_put_device(v->ti, v->hash_dev);
	if (v->data_dev)
		dm_put_device(v->ti, v->data_dev);
}
