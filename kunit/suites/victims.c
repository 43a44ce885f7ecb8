// SPDX-License-Identifier: GPL-2.0
/* Victim order on made-up machines. kws.ko does not export it, so this has its own copy. */
#include "cpu/victims.c"
#include "rig.h"

#define CPUS 64

/* Four nodes in a line, each of 2 caches, of 2 clusters, of 2 cores, of 2 threads. */
static int line_distance(int from, int to)
{
	return 10 + 10 * abs(from - to);
}

struct plan {
	struct kws_site sites[CPUS];
	struct kws_victim order[CPUS];
	struct rnd_state random;
};

static struct plan *big_machine(struct kunit *test, unsigned int self)
{
	struct plan *plan = rig_alloc(test, sizeof(*plan));
	struct kws_machine machine = { plan->sites, CPUS, line_distance };
	int cpu;

	/* As on x86, a core's second thread is numbered half the machine later. */
	for (cpu = 0; cpu < CPUS; cpu++)
		plan->sites[cpu] = (struct kws_site) { cpu % 32, cpu % 32 / 2, cpu % 32 / 4,
						       cpu % 32 / 8 };
	kws_victims_build(&machine, self, plan->order);
	prandom_seed_state(&plan->random, 2);
	return plan;
}

static void nearest_come_first(struct kunit *test)
{
	static const struct { enum kws_tier tier; int distance; u64 cpus; } groups[] = {
		{ KWS_TIER_SMT, 10, BIT_ULL(41) },
		{ KWS_TIER_CLUSTER, 10, BIT_ULL(8) | BIT_ULL(40) },
		{ KWS_TIER_LLC, 10, 0x00000c0000000c00 },
		{ KWS_TIER_NODE, 10, 0x0000f0000000f000 },
		{ KWS_TIER_REMOTE, 20, 0x00ff00ff00ff00ff },
		{ KWS_TIER_REMOTE, 30, 0xff000000ff000000 },
	};
	struct plan *plan = big_machine(test, 9);
	struct kws_tour tour = { .order = plan->order, .count = CPUS - 1, .random = &plan->random };
	unsigned int group, at = 0, end;

	for (group = 0; group < ARRAY_SIZE(groups); group++) {
		u64 listed = 0, visited = 0;

		for (end = at + hweight64(groups[group].cpus); at < end; at++) {
			KUNIT_EXPECT_EQ(test, plan->order[at].tier, groups[group].tier);
			KUNIT_EXPECT_EQ(test, plan->order[at].distance, groups[group].distance);
			KUNIT_EXPECT_EQ(test, plan->order[at].group_end, end);
			listed |= BIT_ULL(plan->order[at].index);
			visited |= BIT_ULL(kws_tour_next(&tour) & 63);
		}
		KUNIT_EXPECT_EQ(test, listed, groups[group].cpus);
		KUNIT_EXPECT_EQ(test, visited, groups[group].cpus);
	}
	KUNIT_EXPECT_EQ(test, kws_tour_next(&tour), -1);
}

/* Each of the @size victims from position @first is the @first-th visit about equally often. */
static void expect_uniform(struct kunit *test, bool uniform, unsigned int first, unsigned int size)
{
	struct plan *plan = big_machine(test, 9);
	unsigned int counts[CPUS] = {}, round, i;

	for (round = 0; round < 400 * size; round++) {
		struct kws_tour tour = { .order = plan->order, .count = CPUS - 1,
					 .random = &plan->random, .uniform = uniform };

		for (i = 0; i < first; i++)
			kws_tour_next(&tour);
		counts[kws_tour_next(&tour) & 63]++;
	}
	for (i = first; i < first + size; i++)
		KUNIT_EXPECT_LT(test, abs((int)counts[plan->order[i].index] - 400), 100);
}

static void uniform_within_a_tier(struct kunit *test)
{
	expect_uniform(test, false, 7, 8);
}

static void the_random_policy_is_uniform_over_all(struct kunit *test)
{
	expect_uniform(test, true, 0, CPUS - 1);
}

static void one_cpu_has_no_victim(struct kunit *test)
{
	struct kws_victim order = { .index = 77 };
	struct kws_site site = {};
	struct kws_machine machine = { &site, 1, line_distance };
	struct kws_tour tour = { .order = &order };

	kws_victims_build(&machine, 0, &order);
	KUNIT_EXPECT_EQ(test, order.index, 77);
	KUNIT_EXPECT_EQ(test, kws_tour_next(&tour), -1);
}

/* With sub-NUMA clustering, one cache spans two nodes. */
static void a_cache_may_span_nodes(struct kunit *test)
{
	static const struct kws_site sites[] = {
		{ 7, 7, 0, 0 }, { 1, 1, 5, 2 }, { 2, 2, 0, 1 }, { 3, 3, 0, 0 },
	};
	struct kws_machine machine = { sites, ARRAY_SIZE(sites), line_distance };
	struct kws_victim order[3];

	kws_victims_build(&machine, 0, order);
	KUNIT_EXPECT_EQ(test, order[0].index, 3);
	KUNIT_EXPECT_EQ(test, order[0].group_end, 1);
	KUNIT_EXPECT_EQ(test, order[1].index, 2);
	KUNIT_EXPECT_EQ(test, order[1].tier, KWS_TIER_LLC);
	KUNIT_EXPECT_EQ(test, order[2].tier, KWS_TIER_REMOTE);
}

static void a_sample_takes_a_few_different_victims_of_each_group(struct kunit *test)
{
	struct plan *plan = big_machine(test, 0);
	u64 ever = 0;
	int round, index;

	for (round = 0; round < 1000; round++) {
		struct kws_tour tour = { .order = plan->order, .count = CPUS - 1, .sample = 3,
					 .random = &plan->random };
		unsigned int begin, expected = 0, visits = 0;
		u64 visited = 0;

		for (begin = 0; begin < CPUS - 1; begin = plan->order[begin].group_end)
			expected += min(plan->order[begin].group_end - begin, 3U);
		for (; (index = kws_tour_next(&tour)) >= 0; visits++)
			visited |= BIT_ULL(index & 63);
		KUNIT_ASSERT_EQ(test, visits, expected);
		KUNIT_ASSERT_EQ(test, hweight64(visited), expected);
		ever |= visited;
	}
	KUNIT_EXPECT_EQ(test, hweight64(ever), CPUS - 1);
}

static void a_torn_order_keeps_a_tour_in_bounds(struct kunit *test)
{
	struct plan *plan = big_machine(test, 0);
	struct kws_tour tour = { .order = plan->order, .count = CPUS - 1, .random = &plan->random };
	unsigned int visits = 0, i;

	for (i = 0; i < CPUS - 1; i++)
		plan->order[i].group_end = i % 3 ? 0 : 1000;
	plan->order[0].group_end = 0;
	while (visits < CPUS && kws_tour_next(&tour) >= 0)
		visits++;
	KUNIT_EXPECT_EQ(test, visits, CPUS - 1);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(nearest_come_first),
	KUNIT_CASE(uniform_within_a_tier),
	KUNIT_CASE(the_random_policy_is_uniform_over_all),
	KUNIT_CASE(one_cpu_has_no_victim),
	KUNIT_CASE(a_cache_may_span_nodes),
	KUNIT_CASE(a_sample_takes_a_few_different_victims_of_each_group),
	KUNIT_CASE(a_torn_order_keeps_a_tour_in_bounds),
	{}
};

static struct kunit_suite suite = { .name = "kws_victims", .test_cases = cases };

kunit_test_suite(suite);
