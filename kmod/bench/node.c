// SPDX-License-Identifier: GPL-2.0
/*
 * A slab cache behind a short free list on each CPU. Tasks here are so small
 * that the slab allocator alone would cost more than the executors under test.
 */
#include <linux/percpu.h>
#include <linux/slab.h>

#include "bench.h"
#include "node.h"

DEFINE_PER_CPU(struct stash, node_stashes);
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

void *node_alloc_slow(void *node, bool poll)
{
	if (poll && !bench_poll() && !bench_fits(0))
		bench_fail(-E2BIG);
	node = node ?: kmem_cache_alloc(cache, GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN);
	if (!node)
		bench_fail(-ENOMEM);
	else if (bench.count_space)
		node_count(1);
	return node;
}

void node_free_slow(void *node)
{
	if (bench.count_space)
		node_count(-1);
	kmem_cache_free(cache, node);
}

void node_stash_init(struct stash *stash)
{
	/* Only the slow paths count nodes, so a round that counts them stashes none. */
	*stash = (struct stash){ .room = bench.count_space ? 0 : STASH_SIZE };
}

void node_stash_drain(struct stash *stash)
{
	void *node, *next;

	for (node = stash->head; node; node = next) {
		next = *(void **)node;
		kmem_cache_free(cache, node);
	}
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
		node_stash_init(per_cpu_ptr(&node_stashes, cpu));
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
	for_each_possible_cpu(cpu)
		node_stash_drain(per_cpu_ptr(&node_stashes, cpu));
	kmem_cache_destroy(cache);
}
