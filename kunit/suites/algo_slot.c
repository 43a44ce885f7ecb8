// SPDX-License-Identifier: GPL-2.0
/* A loop's scratch memory: kws_loop_slot(). */
#include "rig.h"

#define ITEMS 200

struct scratch {
	struct kws_loop loop;
	unsigned int count;
	bool nests;
	atomic_t items, holders[];
};

static int idle_chunk(struct kws_ctx *ctx, u64 begin, u64 end, void *arg)
{
	udelay(5);
	return 0;
}

static int use_slot(struct kws_ctx *ctx, u64 begin, u64 end, void *arg)
{
	unsigned int slot = kws_loop_slot(ctx);
	struct scratch *scratch = arg;
	int err = 0;

	if (slot >= scratch->count)
		return -ERANGE;
	if (atomic_inc_return(&scratch->holders[slot]) != 1)
		return -EBUSY;
	usleep_range(100, 200);
	if (scratch->nests)
		err = kws_for(NULL, 0, 8, idle_chunk, NULL, NULL);
	atomic_add(end - begin, &scratch->items);
	atomic_dec_return(&scratch->holders[slot]);
	return err ?: kws_loop_slot(ctx) == slot ? 0 : -ESTALE;
}

static void each_chunk_in_progress_has_its_own_below_max_workers(struct kunit *test)
{
	static const unsigned int limits[] = { 0, 1, 2, 3, 7, 16 };
	unsigned int i;

	for (i = 0; i < 4 * ARRAY_SIZE(limits); i++) {
		struct kws_for_attr attr = { .max_workers = limits[i / 4] };
		unsigned int count = attr.max_workers ?: num_possible_cpus() + 1;
		struct scratch *scratch = rig_alloc(test, struct_size(scratch, holders, count));

		scratch->count = count;
		scratch->nests = i & 1;
		kws_loop_init(&scratch->loop, use_slot, scratch, NULL);
		KUNIT_EXPECT_EQ(test, i & 2 ? kws_for(NULL, 0, ITEMS, use_slot, scratch, &attr) :
				      kws_loop_start(NULL, &scratch->loop, 0, ITEMS, &attr) ?:
				      kws_loop_wait(&scratch->loop), 0);
		KUNIT_EXPECT_EQ(test, atomic_read(&scratch->items), ITEMS);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(each_chunk_in_progress_has_its_own_below_max_workers),
	{}
};

static struct kunit_suite suite = { .name = "kws_loop_slot", .test_cases = cases };

kunit_test_suite(suite);
