// SPDX-License-Identifier: MIT
/* Checksum lists, in every encoding. */
#include <string.h>

#include "../../cli/common/list.h"
#include "../../cli/common/names.h"
#include "fuzz.h"

/* Whatever name was read, the line that kws prints for it gives the same entry again. */
static void read_back(const struct list_entry *entry, bool tag)
{
	struct list_style style = { .tag = tag };
	struct list_reader reader = { .accepted = hash_bit(entry->hash) };
	struct list_entry again;
	FILE *real = stdout;
	size_t size;
	char *line;

	stdout = must(open_memstream(&line, &size));
	list_print(&style, entry->hash->tag, entry->name, entry->digest, entry->hash->size);
	fclose(stdout);
	stdout = real;

	require(strcspn(line, "\r\n") == size - 1);
	line[size - 1] = '\0';
	require(!list_parse(&reader, line, &again));
	require(again.hash == entry->hash && !strcmp(again.name, entry->name));
	require(!memcmp(again.digest, entry->digest, entry->hash->size));
	free(line);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct lines lines = { .file = fuzz_open(data, size), .prefer_lf = true };
	struct list_reader reader = { .accepted = ~0U };

	for (char *line = lines_read_content(&lines); line; line = lines_read_content(&lines)) {
		struct list_entry entry;

		if (list_parse(&reader, line, &entry))
			continue;
		require(*entry.name && name_hint(entry.name));
		read_back(&entry, false);
		read_back(&entry, true);
	}
	lines_close(&lines);
	return 0;
}
