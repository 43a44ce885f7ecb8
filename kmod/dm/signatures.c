// SPDX-License-Identifier: GPL-2.0
/*
 * Whether the system wants every "verity" table signed. This target checks no signature,
 * so it must not take that name there.
 *
 * The wish is a parameter of the kernel's dm-verity, which is not loaded if its name is free.
 * So look in the two places where modprobe would have found it.
 */
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "verity.h"

/* Room for the longest command line, with all that a boot configuration adds to it. */
#define MAX_COMMAND_LINE SZ_128K

/* Constant once the module is loaded. */
static bool require_signatures;
module_param(require_signatures, bool, 0444);
MODULE_PARM_DESC(require_signatures, "dm-verity's parameter, passed on: as_verity is then refused");

/* @line is zeroed, and stays terminated. */
static int read_command_line(char *line)
{
	struct file *file = filp_open("/proc/cmdline", O_RDONLY, 0);
	loff_t length = 0;
	ssize_t got;

	if (IS_ERR(file))
		return PTR_ERR(file);
	do {
		got = kernel_read(file, line + length, MAX_COMMAND_LINE - 1 - length, &length);
	} while (got > 0 && length < MAX_COMMAND_LINE - 1);
	filp_close(file, NULL);
	if (got)
		return got < 0 ? got : -E2BIG;
	/* A real one has at least its newline. */
	return length ? 0 : -ENODATA;
}

/* In doubt it does: any mention counts, unless its value is a clear no. Overwrites @line. */
static bool asks_for_signatures(char *line)
{
	char *name, *value;
	bool wanted;

	for (line = skip_spaces(line); *line;) {
		line = next_arg(line, &name, &value);
		strreplace(name, '-', '_');
		if (!strcmp(name, "dm_verity.require_signatures") &&
		    (!value || kstrtobool(value, &wanted) || wanted))
			return true;
	}
	return false;
}

/* Return: 0 if "verity" tables need no signature; or else a negative errno, after logging why. */
int verity_unsigned_allowed(void)
{
	bool required = require_signatures;
	char *line = kvzalloc(MAX_COMMAND_LINE, GFP_KERNEL);
	int err = line ? read_command_line(line) : -ENOMEM;

	if (!err && !required)
		required = asks_for_signatures(line);
	kvfree(line);
	if (required) {
		DMERR("as_verity is refused: require_signatures is set; use dm-verity");
		return -EPERM;
	}
	if (err)
		DMERR("as_verity is refused: cannot read /proc/cmdline (%pe)", ERR_PTR(err));
	return err;
}
