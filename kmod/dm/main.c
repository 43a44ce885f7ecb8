// SPDX-License-Identifier: GPL-2.0
/* The target's registration and lifetime. */
#include <linux/module.h>
#include <linux/slab.h>

#include "verity.h"

/* Constant once the module is loaded. */
static bool as_verity;
module_param(as_verity, bool, 0444);
MODULE_PARM_DESC(as_verity, "Also answer to the name verity, in place of the kernel's dm-verity");

static void verity_destroy(struct dm_target *ti)
{
	struct verity *v = ti->private;

	verity_read_exit(v);
	verity_tree_exit(v);
	verity_hash_exit(v);
	verity_table_exit(v);
	kfree(v);
}

static int verity_create(struct dm_target *ti, unsigned int argc, char **argv)
{
	struct verity *v = kzalloc(sizeof(*v), GFP_KERNEL);
	int err;

	/* Any other failure says what it is. */
	ti->error = "Out of memory";
	if (!v)
		return -ENOMEM;
	v->ti = ti;
	ti->private = v;
	err = verity_table_init(v, argc, argv) ?: verity_hash_init(v) ?: verity_tree_init(v) ?:
	      verity_read_init(v);
	if (err)
		verity_destroy(ti);
	return err;
}

/* No bio is left, but hash blocks that were prefetched for one may still be on their way. */
static void verity_postsuspend(struct dm_target *ti)
{
	struct verity *v = ti->private;

	dm_bufio_client_reset(v->bufio);
}

/* Reads are remapped to the data device alone, so only its limits apply to them. */
static int verity_iterate_devices(struct dm_target *ti, iterate_devices_callout_fn fn, void *data)
{
	struct verity *v = ti->private;

	return fn(ti, v->data_dev, 0, ti->len, data);
}

static void verity_io_hints(struct dm_target *ti, struct queue_limits *limits)
{
	struct verity *v = ti->private;

	limits->logical_block_size = max(limits->logical_block_size, v->data_size);
	limits->physical_block_size = max(limits->physical_block_size, v->data_size);
	limits->io_min = max(limits->io_min, v->data_size);
}

/* A security module may have a rule against this root hash, and expects "verity" to declare it. */
static int verity_declare(struct dm_target *ti)
{
	struct gendisk *disk = dm_disk(dm_table_get_md(ti->table));
	struct verity *v = ti->private;

	return kws_declare_unsigned_verity(disk->part0, crypto_shash_alg_name(v->tfm), v->root,
					   v->digest_size);
}

/* The features: no later table may put an unchecked target under those who have the device open. */
#define VERITY_TARGET_COMMON					\
	.features = DM_TARGET_SINGLETON | DM_TARGET_IMMUTABLE,	\
	.module = THIS_MODULE,					\
	.ctr = verity_create,					\
	.dtr = verity_destroy,					\
	.map = verity_map,					\
	.end_io = verity_end_io,				\
	.postsuspend = verity_postsuspend,			\
	.status = verity_status,				\
	.iterate_devices = verity_iterate_devices,		\
	.io_hints = verity_io_hints

static struct target_type own_target = {
	.name = "kws-verity",
	.version = { 1, 1, 0 },
	VERITY_TARGET_COMMON,
};

static struct target_type standard_target = {
	.name = "verity",
	/* libcryptsetup takes 1.9 to have try_verify_in_tasklet, and not yet restart_on_error. */
	.version = { 1, 9, 0 },
	.preresume = verity_declare,
	VERITY_TARGET_COMMON,
};

static int __init take_standard_name(void)
{
	int err = verity_unsigned_allowed();

	if (err)
		return err;
	if (dm_register_target(&standard_target)) {
		DMERR("as_verity is refused: the kernel's dm-verity is loaded or built in");
		/* Not the -EEXIST of some kernels, which modprobe would take for a success. */
		return -EBUSY;
	}
	DMINFO("answering to the name verity");
	return 0;
}

static int __init verity_module_init(void)
{
	/* What can be refused comes first: a table may use a target as soon as it is registered. */
	int err = as_verity ? take_standard_name() : 0;

	if (err)
		return err;
	err = dm_register_target(&own_target);
	if (err && as_verity)
		dm_unregister_target(&standard_target);
	return err;
}
module_init(verity_module_init);

static void __exit verity_module_exit(void)
{
	if (as_verity)
		dm_unregister_target(&standard_target);
	dm_unregister_target(&own_target);
}
module_exit(verity_module_exit);

MODULE_DESCRIPTION("A dm-verity target that checks each read on every idle CPU");
MODULE_LICENSE("GPL");
