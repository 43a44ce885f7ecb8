// SPDX-License-Identifier: GPL-2.0
/*
 * A slab cache behind a short free list on each CPU. Tasks here are so small
 * that the slab allocator alone would cost more than the executors under test.
 */
#include <linux/percpu.h>
#include <linux/slab.h>

#include "bench.h"
#include "node.h"

/* KASAN should see every free. */
#define STASH_SIZE	(IS_ENABLED(CONFIG_KASAN) ? 0 : 256)
#define POLL_PERIOD	4096

/* Touched by its own CPU with preemption off, or between rounds. */
struct stash {
	void *head;		/* linked through each node's first word */
	int room;
	unsigned int allocs;
};

static DEFINE_PER_CPU(struct stash, stashes);
static struct kmem_cache *cache __read_mostly;
static size_t node_size __read_mostly;

/* Shared by all CPUs, and so kept only in rounds that are not timed. */
static struct {
	atomic_long_t live;
	atomic_long_t peak;
} space ____cacheline_aligned;

void node_count(long change)
{
	long live = atomic_long_add_return(change, &space.live);
	long peak = atomic_long_read(&space.peak);

	while (live > peak && !atomic_long_try_cmpxchg(&space.peak, &peak, live))
		;
}

/*
 * Returns uninitialised memory; or NULL once the round has failed, which makes
 * any tree die out. A breadth-first engine can want more than the machine has.
 */
void *node_alloc(void)
{
	struct stash *stash;
	bool poll;
	void *node;

	if (unlikely(READ_ONCE(bench.error)))
		return NULL;
	stash = get_cpu_ptr(&stashes);
	poll = !(++stash->allocs % POLL_PERIOD);
	node = stash->head;
	if (likely(node)) {
		stash->head = *(void **)node;
		stash->room++;
	}
	put_cpu_ptr(&stashes);

	if (unlikely(poll) && !bench_poll() && !bench_fits(0))
		bench_fail(-E2BIG);
	if (unlikely(!node)) {
		node = kmem_cache_alloc(cache, GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN);
		if (!node) {
			bench_fail(-ENOMEM);
			return NULL;
		}
	}
	if (unlikely(bench.count_space))
		node_count(1);
	return node;
}

void node_free(void *node)
{
	struct stash *stash;

	if (unlikely(bench.count_space))
		node_count(-1);
	stash = get_cpu_ptr(&stashes);
	if (likely(stash->room)) {
		*(void **)node = stash->head;
		stash->head = node;
		stash->room--;
		node = NULL;
	}
	put_cpu_ptr(&stashes);
	if (unlikely(node))
		kmem_cache_free(cache, node);
}

/* Having a constructor exempts the cache from init_on_alloc, which would tax the twins most. */
static void construct(void *node)
{
}

int node_begin_round(size_t size)
{
	unsigned int cpu;

	atomic_long_set(&space.live, 0);
	atomic_long_set(&space.peak, 0);
	node_size = size;
	if (!size)
		return 0;
	for_each_possible_cpu(cpu)
		per_cpu(stashes, cpu) = (struct stash){ .room = STASH_SIZE };
	cache = kmem_cache_create("kws_bench_node", size, 0, SLAB_HWCACHE_ALIGN, construct);
	return cache ? 0 : -ENOMEM;
}

void node_end_round(void)
{
	unsigned int cpu;

	if (!node_size)
		return;
	bench.round->peak_nodes = atomic_long_read(&space.peak);
	bench.round->peak_bytes = bench.round->peak_nodes * node_size;
	for_each_possible_cpu(cpu) {
		void *node, *next;

		for (node = per_cpu(stashes, cpu).head; node; node = next) {
			next = *(void **)node;
			kmem_cache_free(cache, node);
		}
	}
	kmem_cache_destroy(cache);
}
