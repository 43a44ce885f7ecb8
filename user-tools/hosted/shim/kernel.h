/* SPDX-License-Identifier: GPL-2.0 */
/*
 * As much of the kernel's interface as kws uses, over pthreads and futexes. The build puts
 * this file in front of each kernel source, and makes their <linux/...> headers empty.
 *
 * These headers include little of the C library, whose names would clash with the sources'.
 */
#ifndef KWS_SHIM_KERNEL_H
#define KWS_SHIM_KERNEL_H

#include "language.h"

#include "atomics.h"
#include "lists.h"
#include "library.h"
#include "tasks.h"
#include "cpus.h"
#include "locks.h"
#include "timers.h"
#include "module.h"
#include "unsupported.h"

#endif
