// SPDX-License-Identifier: GPL-2.0
/* The target's registration and lifetime. */
#include <linux/module.h>
#include <linux/slab.h>

#include "verity.h"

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

static struct target_type verity_target = {
	.name = "kws-verity",
	.version = { 1, 0, 0 },
	/* No later table may put an unchecked target under those who have the device open. */
	.features = DM_TARGET_SINGLETON | DM_TARGET_IMMUTABLE,
	.module = THIS_MODULE,
	.ctr = verity_create,
	.dtr = verity_destroy,
	.map = verity_map,
	.end_io = verity_end_io,
	.postsuspend = verity_postsuspend,
	.status = verity_status,
	.iterate_devices = verity_iterate_devices,
	.io_hints = verity_io_hints,
};

static int __init verity_module_init(void)
{
	return dm_register_target(&verity_target);
}
module_init(verity_module_init);

static void __exit verity_module_exit(void)
{
	dm_unregister_target(&verity_target);
}
module_exit(verity_module_exit);

MODULE_DESCRIPTION("A dm-verity target that checks each read on every idle CPU");
MODULE_LICENSE("GPL");
