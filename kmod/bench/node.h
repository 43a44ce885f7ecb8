/* SPDX-License-Identifier: GPL-2.0 */
/* Memory for the nodes of a tree of tasks. Every engine that needs any gets it here. */
#ifndef KWS_BENCH_NODE_H
#define KWS_BENCH_NODE_H

int node_begin_round(size_t size);
void node_end_round(void);
void node_count(long change);

/* KASAN should see every free. */
#define STASH_SIZE	 (IS_ENABLED(CONFIG_KASAN) ? 0 : 256)
#define NODE_POLL_PERIOD 4096

/* Touched by its own CPU with preemption off, or between rounds. */
struct stash {
	void *head;		/* linked through each node's first word */
	int room;
	unsigned int allocs;
};

DECLARE_PER_CPU(struct stash, node_stashes);

void *node_alloc_slow(void *node, bool poll);
void node_free_slow(void *node);

/*
 * Returns uninitialised memory; or NULL once the round has failed, which makes
 * any tree die out. A breadth-first engine can want more than the machine has.
 */
static __always_inline void *node_alloc(void)
{
	struct stash *stash;
	bool poll;
	void *node;

	if (unlikely(READ_ONCE(bench.error)))
		return NULL;
	stash = get_cpu_ptr(&node_stashes);
	poll = !(++stash->allocs % NODE_POLL_PERIOD);
	node = stash->head;
	if (likely(node)) {
		stash->head = *(void **)node;
		stash->room++;
	}
	put_cpu_ptr(&node_stashes);
	return unlikely(poll || !node || bench.count_space) ? node_alloc_slow(node, poll) : node;
}

static __always_inline void node_free(void *node)
{
	struct stash *stash = get_cpu_ptr(&node_stashes);

	if (likely(stash->room)) {
		*(void **)node = stash->head;
		stash->head = node;
		stash->room--;
		node = NULL;
	}
	put_cpu_ptr(&node_stashes);
	if (unlikely(node || bench.count_space))
		node_free_slow(node);
}

#endif
