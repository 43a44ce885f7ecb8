/* SPDX-License-Identifier: GPL-2.0 */
/* Memory for the nodes of a tree of tasks. Every engine that needs any gets it here. */
#ifndef KWS_BENCH_NODE_H
#define KWS_BENCH_NODE_H

int node_begin_round(size_t size);
void node_end_round(void);
void *node_alloc(void);
void node_free(void *node);
void node_count(long change);

#endif
