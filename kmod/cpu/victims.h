/* SPDX-License-Identifier: GPL-2.0 */
/* The order in which a thief visits the other CPUs. Knows nothing of the real machine. */
#ifndef KWS_CPU_VICTIMS_H
#define KWS_CPU_VICTIMS_H

#include <linux/prandom.h>

#include <kws/pool.h>

/* Where a CPU sits. Equal numbers mean a shared part; they have no other meaning. */
struct kws_site {
	int core;
	int cluster;
	int llc;
	int node;
};

struct kws_machine {
	const struct kws_site *sites;
	unsigned int nr_sites;
	int (*distance)(int from_node, int to_node);
};

/* One entry of an order. Neighbours of equal tier and distance form a group. */
struct kws_victim {
	u16 index;	/* into the machine's sites */
	u16 group_end;	/* the position after this group's last */
	u8 tier;
	u8 distance;
};

/* A visit to the victims: group by group, each from a random start. */
struct kws_tour {
	const struct kws_victim *order;
	struct rnd_state *random;
	unsigned int count;
	unsigned int sample;		/* unless 0: of a larger group, so many, evenly spaced */
	unsigned int begin, end;	/* the current group */
	unsigned int next, left, step;
	bool uniform;			/* treat the whole order as one group */
};

enum kws_tier kws_tier_between(const struct kws_site *a, const struct kws_site *b);
void kws_victims_build(const struct kws_machine *machine, unsigned int self,
		       struct kws_victim *order);
int kws_tour_next(struct kws_tour *tour);

#endif
