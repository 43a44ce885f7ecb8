/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The trees of the Unbalanced Tree Search. A node is a SHA-1 digest: that of its
 * parent and its own rank among the siblings. The digest's last 31 bits decide
 * how many children it has, so a subtree's size is known only by walking it.
 */
#ifndef KWS_BENCH_WORK_UTS_H
#define KWS_BENCH_WORK_UTS_H

#include "../abi.h"
#include "types.h"

#define UTS_WORDS 5

struct uts_node {
	__u32 digest[UTS_WORDS];
	__u32 depth;
	__u32 children;
};

struct uts_tally {
	__u64 nodes;
	__u64 leaves;
	__u32 depth;
};

static inline __u32 uts_rotate(__u32 x, unsigned int bits)
{
	return x << bits | x >> (32 - bits);
}

/* Word i of the message schedule. @w holds the latest 16. */
static inline __u32 uts_schedule(__u32 *w, unsigned int i)
{
	if (i >= 16)
		w[i % 16] = uts_rotate(w[(i - 3) % 16] ^ w[(i - 8) % 16] ^ w[(i - 14) % 16] ^
				       w[i % 16], 1);
	return w[i % 16];
}

/* One round on the working variables, given its function's value plus its constant and word. */
static inline void uts_round(__u32 *v, __u32 addend)
{
	__u32 next = uts_rotate(v[0], 5) + v[4] + addend;

	v[4] = v[3];
	v[3] = v[2];
	v[2] = uts_rotate(v[1], 30);
	v[1] = v[0];
	v[0] = next;
}

/*
 * SHA-1 of a message of whole words, at most 13, which is one block once padded.
 * @w holds it, followed by zeros. SHA-1's words are big-endian, as are UTS's
 * numbers, so no byte is ever swapped. A kernel need not have SHA-1 built in,
 * and the crypto API's set-up would cost as much as the hash.
 */
static __always_inline void uts_sha1(__u32 *digest, __u32 *w, unsigned int words)
{
	static const __u32 h[] = { 0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0 };
	__u32 v[] = { h[0], h[1], h[2], h[3], h[4] };
	unsigned int i;

	w[words] = 0x80000000;
	w[15] = words * 32;
	for (i = 0; i < 20; i++)
		uts_round(v, ((v[1] & v[2]) | (~v[1] & v[3])) + 0x5a827999 + uts_schedule(w, i));
	for (; i < 40; i++)
		uts_round(v, (v[1] ^ v[2] ^ v[3]) + 0x6ed9eba1 + uts_schedule(w, i));
	for (; i < 60; i++)
		uts_round(v, ((v[1] & v[2]) | (v[3] & (v[1] | v[2]))) + 0x8f1bbcdc +
			  uts_schedule(w, i));
	for (; i < 80; i++)
		uts_round(v, (v[1] ^ v[2] ^ v[3]) + 0xca62c1d6 + uts_schedule(w, i));
	digest[0] = h[0] + v[0];
	digest[1] = h[1] + v[1];
	digest[2] = h[2] + v[2];
	digest[3] = h[3] + v[3];
	digest[4] = h[4] + v[4];
}

static inline __u32 uts_children(const struct uts_tree *tree, const struct uts_node *node)
{
	__u32 r = node->digest[UTS_WORDS - 1] & 0x7fffffff;
	__u32 count = 0;

	if (!tree->geometric) {
		if (!node->depth)
			return tree->b0;
		return r < tree->q ? tree->m : 0;
	}
	if (node->depth >= tree->depth)
		return 0;
	while (count < UTS_THRESHOLDS && r >= tree->thresholds[count])
		count++;
	return count;
}

static inline void uts_root(const struct uts_tree *tree, struct uts_node *root)
{
	__u32 w[16] = { 0, 0, 0, 0, tree->seed };

	uts_sha1(root->digest, w, 5);
	root->depth = 0;
	root->children = uts_children(tree, root);
}

/* Not inline, so that every engine runs the very same instructions. */
static void uts_child(const struct uts_tree *tree, const struct uts_node *parent, __u32 rank,
		      struct uts_node *child)
{
	const __u32 *d = parent->digest;
	__u32 w[16] = { d[0], d[1], d[2], d[3], d[4], rank };

	uts_sha1(child->digest, w, 6);
	child->depth = parent->depth + 1;
	child->children = uts_children(tree, child);
}

static inline void uts_count(struct uts_tally *tally, const struct uts_node *node)
{
	tally->nodes++;
	tally->leaves += !node->children;
	if (node->depth > tally->depth)
		tally->depth = node->depth;
}

static inline void uts_report(struct bench_round *round, const struct uts_tally *tally)
{
	round->result += tally->nodes;
	round->leaves += tally->leaves;
	if (tally->depth > round->depth)
		round->depth = tally->depth;
}

/* A serial, depth-first walk. @path has room for tree->depth + 1 nodes. */
struct uts_walk {
	const struct uts_tree *tree;
	struct uts_node *path;
	__u32 length;		/* 0 when the walk is over */
	struct uts_tally tally;
};

static inline void uts_walk_begin(struct uts_walk *walk, const struct uts_tree *tree,
				  struct uts_node *path)
{
	*walk = (struct uts_walk){ .tree = tree, .path = path, .length = 1, .tally = {} };
	uts_root(tree, path);
	uts_count(&walk->tally, path);
}

/* Go on for some thousands of nodes. Returns false if the tree is deeper than the path. */
static inline bool uts_walk_on(struct uts_walk *walk)
{
	unsigned int budget = 4096;

	while (walk->length && budget) {
		struct uts_node *node = &walk->path[walk->length - 1];

		if (!node->children) {
			walk->length--;
			continue;
		}
		if (walk->length > walk->tree->depth)
			return false;
		uts_child(walk->tree, node, --node->children, node + 1);
		uts_count(&walk->tally, node + 1);
		walk->length += !!node[1].children;
		budget--;
	}
	return true;
}

#endif
