/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KWS_HOSTED_OMP_TREES_H
#define KWS_HOSTED_OMP_TREES_H

#include "peer.h"

void run_nqueens(const struct peer_round *round);
void run_skynet(const struct peer_round *round);

#endif
