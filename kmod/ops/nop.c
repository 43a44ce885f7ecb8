// SPDX-License-Identifier: GPL-2.0
/* nop: fetches its input, visits a worker and writes nothing, to show what the device costs. */
#include "ops.h"

const struct kws_op kws_op_nop = {
	.name = "nop",
	.owner = THIS_MODULE,
};
