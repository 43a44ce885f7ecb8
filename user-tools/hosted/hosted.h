/* SPDX-License-Identifier: GPL-2.0 */
/* Between the command's side of the hosted benchmark and the kernel's, whose headers do not mix. */
#ifndef KWS_HOSTED_H
#define KWS_HOSTED_H

#include <stdbool.h>

#include "bench/abi.h"

#define HOSTED_MAX_WORKERS 1024

/* modules.c */

/* Load kws with this many CPUs, or with all for 0. Returns how many, or a negative errno. */
int hosted_load(unsigned int cpus);
void hosted_unload(void);
/* As the benchmark device's calls, but they return a negative errno. */
int hosted_open(void);
int hosted_ioctl(unsigned int command, void *argument);
void hosted_close(void);

/* peers.c */

#define HOSTED_PEERS 3

extern const char *const hosted_peer_names[HOSTED_PEERS];

/* A peer that was not built has no workloads. False after saying why one that was will not load. */
bool hosted_peers_load(unsigned int threads);
bool hosted_peer_has(unsigned int peer, const char *workload);
void hosted_peer_round(unsigned int peer, const struct bench_setup *setup,
		       struct bench_round *round);

#endif
