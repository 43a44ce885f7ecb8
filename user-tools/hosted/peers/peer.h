/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A peer is the benchmark's work on another runtime. Each is a shared object of its own,
 * because two runtimes of OpenMP define the same symbols.
 */
#ifndef KWS_HOSTED_PEER_H
#define KWS_HOSTED_PEER_H

#include "bench/abi.h"

/* The caller makes the input, keeps the time and checks the answer. */
struct peer_round {
	const struct bench_params *params;
	struct bench_round *answer;	/* zero at first */
	__u32 *keys;			/* sort */
	int (*compare)(const void *a, const void *b, const void *priv);
};

struct peer_workload {
	const char *name;
	void (*run)(const struct peer_round *round);
};

struct peer {
	void (*start)(unsigned int threads);	/* the caller's own included */
	const struct peer_workload *workloads;	/* ends with one that has no name */
};

#ifdef __cplusplus
extern "C"
#else
extern
#endif
__attribute__((visibility("default"))) const struct peer kws_peer;

#endif
