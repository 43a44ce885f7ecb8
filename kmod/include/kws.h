/* SPDX-License-Identifier: GPL-2.0 */
/*
 * kws, a work-stealing executor. Clients include this file.
 *
 * Names that begin with two underscores, the kws_deque calls and the fields of
 * structs marked private are here only for the inline fast paths. They may
 * change in any release.
 */
#ifndef KWS_H
#define KWS_H

#include <kws/algo.h>
#include <kws/frame.h>
#include <kws/job.h>
#include <kws/pool.h>
#include <kws/queue.h>
#include <kws/task.h>
#include <kws/worklist.h>

#endif
