/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Private. A client has kws's structs and fast paths compiled into it, so it is safe only with
 * a kws.ko made from the same headers. Both name a symbol after the headers' checksum; if they
 * differ, the kernel refuses the client for an unknown symbol.
 */
#ifndef KWS_LAYOUT_H
#define KWS_LAYOUT_H

#include <linux/compiler.h>

/* layout.mk computes it. This copy is for builds without that, and "make lint" checks it. */
#ifndef KWS_LAYOUT_SUM
#define KWS_LAYOUT_SUM 313368876
#endif

#define __KWS_LAYOUT __PASTE(kws_built_from_headers_, KWS_LAYOUT_SUM)

extern const char __KWS_LAYOUT;
static const char *const __kws_layout_needed __used = &__KWS_LAYOUT;

#endif
