// SPDX-License-Identifier: GPL-2.0
#include <linux/minmax.h>
#include <linux/sort.h>

#include "victims.h"

/* For two different CPUs. */
enum kws_tier kws_tier_between(const struct kws_site *a, const struct kws_site *b)
{
	if (READ_ONCE(a->core) == READ_ONCE(b->core))
		return KWS_TIER_SMT;
	if (READ_ONCE(a->cluster) == READ_ONCE(b->cluster))
		return KWS_TIER_CLUSTER;
	if (READ_ONCE(a->llc) == READ_ONCE(b->llc))
		return KWS_TIER_LLC;
	return READ_ONCE(a->node) == READ_ONCE(b->node) ? KWS_TIER_NODE : KWS_TIER_REMOTE;
}

static int compare_groups(const struct kws_victim *a, const struct kws_victim *b)
{
	return a->tier - b->tier ?: a->distance - b->distance;
}

static int compare_victims(const void *left, const void *right)
{
	const struct kws_victim *a = left, *b = right;

	return compare_groups(a, b) ?: a->index - b->index;
}

/* Fill @order with every site but @self, nearest first. */
void kws_victims_build(const struct kws_machine *machine, unsigned int self,
		       struct kws_victim *order)
{
	const struct kws_site *home = &machine->sites[self];
	unsigned int count = 0, end, i;

	for (i = 0; i < machine->nr_sites; i++) {
		const struct kws_site *site = &machine->sites[i];

		if (i == self)
			continue;
		order[count++] = (struct kws_victim) {
			.index = i,
			.tier = kws_tier_between(home, site),
			.distance = machine->distance(home->node, site->node),
		};
	}
	sort(order, count, sizeof(*order), compare_victims, NULL);
	for (end = count, i = count; i--;) {
		if (i + 1 < count && compare_groups(&order[i], &order[i + 1]))
			end = i + 1;
		order[i].group_end = end;
	}
}

/*
 * Return: the next victim's index, or -1 after the last.
 *
 * Hotplug may rewrite the order meanwhile. The tour then stays in bounds but may
 * skip a victim, which is harmless: nobody sleeps on a tour's word.
 */
int kws_tour_next(struct kws_tour *tour)
{
	unsigned int position;

	if (!tour->left) {
		if (tour->end == tour->count)
			return -1;
		tour->begin = tour->end;
		tour->end = tour->count;
		if (!tour->uniform)
			tour->end = clamp_t(unsigned int,
					    READ_ONCE(tour->order[tour->begin].group_end),
					    tour->begin + 1, tour->count);
		tour->left = tour->end - tour->begin;
		tour->next = tour->begin;
		if (tour->left > 1)
			tour->next += reciprocal_scale(prandom_u32_state(tour->random), tour->left);
		tour->step = 1;
		if (tour->sample && tour->left > tour->sample) {
			tour->step = tour->left / tour->sample;
			tour->left = tour->sample;
		}
	}
	position = tour->next;
	tour->next += tour->step;
	if (tour->next >= tour->end)
		tour->next -= tour->end - tour->begin;
	tour->left--;
	return READ_ONCE(tour->order[position].index);
}
