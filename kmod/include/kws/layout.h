/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Private. A client has kws's structs and fast paths compiled into it, so it is safe only with
 * a kws.ko that has the same ones. Both name a symbol after a checksum of the headers' types,
 * macros and inline functions; if they differ, the kernel refuses the client for an unknown symbol.
 *
 * Prototypes are left out, so that a new function locks no client out. A changed prototype is
 * caught only by CONFIG_MODVERSIONS: rename a function when its arguments or result change.
 */
#ifndef KWS_LAYOUT_H
#define KWS_LAYOUT_H

#include <linux/compiler.h>

/* layout.mk computes it. This copy is for builds without that, and "make lint" checks it. */
#ifndef KWS_LAYOUT_SUM
#define KWS_LAYOUT_SUM 1981590890
#endif

#define __KWS_LAYOUT __PASTE(kws_built_from_headers_, KWS_LAYOUT_SUM)

extern const char __KWS_LAYOUT;
static const char *const __kws_layout_needed __used = &__KWS_LAYOUT;

#endif
