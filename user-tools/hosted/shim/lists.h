/* SPDX-License-Identifier: GPL-2.0 */
/* The three kinds of linked list. A list's emptiness may be tested without its lock. */
#ifndef KWS_SHIM_LISTS_H
#define KWS_SHIM_LISTS_H

#include "atomics.h"

#define shim_entry(node, type, member) \
	({ void *__node = (node); __node ? container_of(__node, type, member) : NULL; })

/* A ring. */
struct list_head {
	struct list_head *next, *prev;
};

#define LIST_HEAD(name) struct list_head name = { &name, &name }

static inline void shim_link(struct list_head *left, struct list_head *right)
{
	right->prev = left;
	WRITE_ONCE(left->next, right);
}

/* Put the run of nodes from @first to @last behind @left. */
static inline void shim_insert(struct list_head *first, struct list_head *last,
			       struct list_head *left)
{
	shim_link(last, left->next);
	shim_link(left, first);
}

#define INIT_LIST_HEAD(head)		shim_link(head, head)
#define list_add(node, head)		shim_insert(node, node, head)
#define list_add_tail(node, head)	shim_insert(node, node, ((struct list_head *)(head))->prev)
#define list_del(node)			shim_link((node)->prev, (node)->next)
#define list_empty(head)		(READ_ONCE((head)->next) == (head))
#define list_del_init(node)		(list_del(node), INIT_LIST_HEAD(node))

static inline void list_splice_tail(struct list_head *from, struct list_head *to)
{
	if (!list_empty(from))
		shim_insert(from->next, from->prev, to->prev);
}

#define list_splice_tail_init(from, to) (list_splice_tail(from, to), INIT_LIST_HEAD(from))

static inline void list_cut_before(struct list_head *to, struct list_head *from,
				   struct list_head *stop)
{
	INIT_LIST_HEAD(to);
	if (from->next != stop) {
		shim_insert(from->next, stop->prev, to);
		shim_link(from, stop);
	}
}

#define list_entry(node, type, member) container_of(node, type, member)
#define list_first_entry(head, type, member) container_of((head)->next, type, member)
#define list_first_entry_or_null(head, type, member) \
	(list_empty(head) ? NULL : list_first_entry(head, type, member))
#define list_next_entry(at, member) list_first_entry(&(at)->member, typeof(*(at)), member)

#define list_for_each_entry(at, head, member)						\
	for ((at) = list_first_entry(head, typeof(*(at)), member); &(at)->member != (head);	\
	     (at) = list_next_entry(at, member))
#define list_for_each_entry_continue(at, head, member)					\
	for ((at) = list_next_entry(at, member); &(at)->member != (head);		\
	     (at) = list_next_entry(at, member))
#define list_for_each_entry_safe(at, after, head, member)				\
	for ((at) = list_first_entry(head, typeof(*(at)), member);			\
	     &(at)->member != (head) && ((after) = list_next_entry(at, member)); (at) = (after))

/* A chain whose nodes can unlink themselves. */
struct hlist_node {
	struct hlist_node *next, **link;
};

struct hlist_head {
	struct hlist_node *first;
};

static inline void shim_chain(struct hlist_node **link, struct hlist_node *node)
{
	if (node)
		node->link = link;
	WRITE_ONCE(*link, node);
}

static inline void hlist_add_head(struct hlist_node *node, struct hlist_head *head)
{
	shim_chain(&node->next, head->first);
	shim_chain(&head->first, node);
}

#define hlist_del(node)		shim_chain((node)->link, (node)->next)
#define hlist_empty(head)	(!READ_ONCE((head)->first))

#define shim_for_chain(at, start, member)				\
	for ((at) = shim_entry(start, typeof(*(at)), member); (at);	\
	     (at) = shim_entry((at)->member.next, typeof(*(at)), member))
#define hlist_for_each_entry(at, head, member) shim_for_chain(at, (head)->first, member)

/* A stack that needs no lock to push. */
struct llist_node {
	struct llist_node *next;
};

struct llist_head {
	struct llist_node *first;
};

static inline void llist_add(struct llist_node *node, struct llist_head *head)
{
	do {
		node->next = READ_ONCE(head->first);
	} while (cmpxchg(&head->first, node->next, node) != node->next);
}

#define llist_for_each_entry	shim_for_chain
#define llist_for_each_entry_safe(at, after, start, member)				\
	for ((at) = shim_entry(start, typeof(*(at)), member);				\
	     (at) && ((after) = shim_entry((at)->member.next, typeof(*(at)), member), true);	\
	     (at) = (after))

#endif
