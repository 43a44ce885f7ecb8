// SPDX-License-Identifier: GPL-2.0
/* Caches of unlimited size. A line changes hands once at a time, so writers of one line queue. */
#include <stdlib.h>

#include "machine.h"

#define TABLE_BITS 20

struct line {
	struct line *next;
	uintptr_t number;
	s64 free_at;
	unsigned int last;	/* the core that wrote it or fetched it last */
	bool shared;
	DECLARE_BITMAP(holders, SHIM_MAX_ONLINE / SIM_PER_CORE);
};

static struct line *line_of(uintptr_t address, unsigned int core)
{
	static struct line *table[BIT(TABLE_BITS)];
	uintptr_t number = address / L1_CACHE_BYTES;
	struct line **chain = &table[hash_64(number, TABLE_BITS)], *line = *chain;

	while (line && line->number != number)
		line = line->next;
	if (!line) {
		line = malloc(sizeof(*line));
		WARN_ON(!line);
		*line = (struct line){ .next = *chain, .number = number, .last = core };
		*chain = line;
	}
	return line;
}

static s64 distance_ns(unsigned int from, unsigned int to)
{
	if (from / SIM_PER_LLC == to / SIM_PER_LLC)
		return SIM_LLC_NS;
	return from / SIM_PER_NODE == to / SIM_PER_NODE ? SIM_NODE_NS : SIM_REMOTE_NS;
}

s64 sim_fetch_ns(unsigned int from, unsigned int to)
{
	return from / SIM_PER_CORE == to / SIM_PER_CORE ? 0 : distance_ns(from, to);
}

s64 sim_access(uintptr_t address, bool write, unsigned int cpu, s64 now)
{
	unsigned int core = cpu / SIM_PER_CORE;
	struct line *line = line_of(address, core);
	bool held = line->holders[BIT_WORD(core)] & BIT_MASK(core);

	if (held && !(write && line->shared))
		return now + SIM_HIT_NS;
	now = max(now, line->free_at) + distance_ns(line->last * SIM_PER_CORE, cpu);
	if (write) {
		memset(line->holders, 0, sizeof(line->holders));
		line->free_at = now;
	}
	line->holders[BIT_WORD(core)] |= BIT_MASK(core);
	line->shared = !write;
	line->last = core;
	return now;
}
