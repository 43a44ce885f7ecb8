// SPDX-License-Identifier: GPL-2.0
/* The status line, the table line and IMA's measurement, each in dm-verity's form. */
#include <linux/bitops.h>

#include "verity.h"

/* Append at @sz, and return the new length. DMEMIT() uses the last three arguments by name. */
static unsigned int emit_hex(const u8 *bytes, unsigned int size, char *result, unsigned int maxlen,
			     unsigned int sz)
{
	if (!size)
		DMEMIT("-");
	while (size--)
		DMEMIT("%02x", *bytes++);
	return sz;
}

static void emit_table(const struct verity *v, char *result, unsigned int maxlen)
{
	unsigned int sz = 0, option;

	DMEMIT("%u %s %s %u %u %llu %llu %s ", v->version, v->data_dev->name, v->hash_dev->name,
	       v->data_size, v->hash_size, v->data_blocks, v->hash_start, v->algorithm);
	sz = emit_hex(v->root, v->digest_size, result, maxlen, sz);
	DMEMIT(" ");
	sz = emit_hex(v->salt, v->salt_size, result, maxlen, sz);
	if (v->options)
		DMEMIT(" %lu", hweight_long(v->options));
	for_each_set_bit(option, &v->options, VERITY_NR_OPTIONS)
		DMEMIT(" %s", verity_option_names[option]);
}

/* The fields are those of Documentation/admin-guide/device-mapper/dm-ima.rst. */
static void emit_measurement(const struct verity *v, char state, char *result, unsigned int maxlen)
{
	unsigned long mode = v->options & VERITY_CORRUPTION_MODES;
	unsigned int sz = 0;

	DMEMIT_TARGET_NAME_VERSION(v->ti->type);
	DMEMIT(",hash_failed=%c,verity_version=%u,data_device_name=%s,hash_device_name=%s", state,
	       v->version, v->data_dev->name, v->hash_dev->name);
	DMEMIT(",verity_algorithm=%s,root_digest=", v->algorithm);
	sz = emit_hex(v->root, v->digest_size, result, maxlen, sz);
	DMEMIT(",salt=");
	sz = emit_hex(v->salt, v->salt_size, result, maxlen, sz);
	DMEMIT(",ignore_zero_blocks=%c,check_at_most_once=%c",
	       verity_has(v, VERITY_IGNORE_ZERO_BLOCKS) ? 'y' : 'n',
	       verity_has(v, VERITY_CHECK_AT_MOST_ONCE) ? 'y' : 'n');
	if (mode)
		DMEMIT(",verity_mode=%s", verity_option_names[__ffs(mode)]);
	DMEMIT(";");
}

void verity_status(struct dm_target *ti, status_type_t type, unsigned int flags, char *result,
		   unsigned int maxlen)
{
	const struct verity *v = ti->private;
	char state = READ_ONCE(v->corrupt) ? 'C' : 'V';

	switch (type) {
	case STATUSTYPE_INFO:
		/* A dash says that there is no error correction. */
		scnprintf(result, maxlen, KWS_VERITY_COUNTS_CORRECTIONS ? "%c -" : "%c", state);
		break;
	case STATUSTYPE_TABLE:
		emit_table(v, result, maxlen);
		break;
	case STATUSTYPE_IMA:
		emit_measurement(v, state, result, maxlen);
		break;
	}
}
