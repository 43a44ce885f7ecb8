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

/* Touched by its own kws slot, or its own CPU with preemption off, or between rounds. */
struct stash {
	void *head;		/* linked through each node's first word */
	int room;
	unsigned int allocs;
};

DECLARE_PER_CPU(struct stash, node_stashes);

void *node_alloc_slow(void *node, bool poll);
void node_free_slow(void *node);

void node_stash_init(struct stash *stash);
void node_stash_drain(struct stash *stash);

/* Returns a node, or NULL for node_alloc_slow() to supply. */
static __always_inline void *stash_take(struct stash *stash, bool *poll)
{
	void *node = stash->head;

	*poll = !(++stash->allocs % NODE_POLL_PERIOD);
	if (likely(node)) {
		stash->head = *(void **)node;
		stash->room++;
	}
	return node;
}

/* Returns false if the stash is full. */
static __always_inline bool stash_give(struct stash *stash, void *node)
{
	if (unlikely(!stash->room))
		return false;
	*(void **)node = stash->head;
	stash->head = node;
	stash->room--;
	return true;
}

/*
 * Takes from @own, a stash that is the caller's alone, or else from the CPU's.
 *
 * Returns uninitialised memory; or NULL once the round has failed, which makes
 * any tree die out. A breadth-first engine can want more than the machine has.
 */
static __always_inline void *node_alloc_from(struct stash *own)
{
	bool poll;
	void *node;

	if (unlikely(READ_ONCE(bench.error)))
		return NULL;
	node = stash_take(own ?: get_cpu_ptr(&node_stashes), &poll);
	if (!own)
		put_cpu_ptr(&node_stashes);
	return unlikely(poll || !node) ? node_alloc_slow(node, poll) : node;
}

static __always_inline void node_free_to(struct stash *own, void *node)
{
	bool kept = stash_give(own ?: get_cpu_ptr(&node_stashes), node);

	if (!own)
		put_cpu_ptr(&node_stashes);
	if (unlikely(!kept))
		node_free_slow(node);
}

static __always_inline void *node_alloc(void)
{
	return node_alloc_from(NULL);
}

static __always_inline void node_free(void *node)
{
	node_free_to(NULL, node);
}

#endif
