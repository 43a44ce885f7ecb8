// SPDX-License-Identifier: GPL-2.0
/* What a block that fails its check leads to. Whoever watches dm-verity sees the same signs. */
#include <linux/kernel.h>
#include <linux/kobject.h>
#include <linux/reboot.h>

#include "verity.h"

/* For each target, so that a ruined device does not flood udev. */
#define MAX_UEVENTS 100
/* Boot loaders look for this as the reason for a restart. */
#define REASON "dm-verity device corrupted"

static void announce(struct verity *v, enum verity_block_kind kind, u64 block)
{
	struct gendisk *disk = dm_disk(dm_table_get_md(v->ti->table));
	char variable[64], *environment[2] = { variable, NULL };

	DMERR_LIMIT("%s: %s block %llu is corrupted", v->data_dev->name,
		    kind == VERITY_DATA_BLOCK ? "data" : "metadata", block);
	if (!atomic_add_unless(&v->uevents, 1, MAX_UEVENTS))
		return;
	snprintf(variable, sizeof(variable), "DM_VERITY_ERR_BLOCK_NR=%d,%llu", kind, block);
	kobject_uevent_env(&disk_to_dev(disk)->kobj, KOBJ_CHANGE, environment);
}

static bool shutting_down(void)
{
	/* Nothing protects this. A shutdown sets it before it stops any device. */
	enum system_states state = READ_ONCE(system_state);

	return state == SYSTEM_HALT || state == SYSTEM_POWER_OFF || state == SYSTEM_RESTART;
}

/* Return: 0 if the read should go on as if the block were good, or -EIO. May sleep. */
int verity_corruption(struct verity *v, enum verity_block_kind kind, u64 block)
{
	static atomic_t restarting;

	WRITE_ONCE(v->corrupt, true);
	announce(v, kind, block);
	if (verity_has(v, VERITY_IGNORE_CORRUPTION))
		return 0;
	/* A stopped device may give anything, and a power-off must not turn into a restart. */
	if (shutting_down())
		return -EIO;
	if (verity_has(v, VERITY_PANIC_ON_CORRUPTION))
		panic(REASON);
	/* Several CPUs can get here for one read, and devices must be shut down only once. */
	if (verity_has(v, VERITY_RESTART_ON_CORRUPTION) && !atomic_xchg(&restarting, 1))
		kernel_restart(REASON);
	return -EIO;
}
