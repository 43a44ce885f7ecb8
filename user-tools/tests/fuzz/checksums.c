// SPDX-License-Identifier: MIT
/* Checksum lists. */
#include "../../cli/list.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct list list = { .file = fuzz_open(data, size) };
	struct list_entry entry;
	enum list_item item;

	do {
		item = list_read(&list, &entry);
		require(item != LIST_ENTRY || (entry.hash && *entry.name));
	} while (item == LIST_ENTRY || item == LIST_BAD_LINE);
	fclose(list.file);
	return 0;
}
