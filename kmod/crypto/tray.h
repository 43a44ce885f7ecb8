/* SPDX-License-Identifier: GPL-2.0 */
/* Passing requests that need no order from a busy caller to workers on other CPUs. */
#ifndef KWS_CRYPTO_TRAY_H
#define KWS_CRYPTO_TRAY_H

#include <kws.h>

/* It belongs to the caller, then to its tray, and then to a helper. */
struct tray_item {
	union {
		struct list_head link;
		struct kws_job job;	/* if a helper starts with this item */
	};
	struct tray *tray;
};

typedef void (*tray_fn)(struct tray_item *item);

void trays_init(tray_fn compute);
void tray_put(struct tray_item *item);

#endif
