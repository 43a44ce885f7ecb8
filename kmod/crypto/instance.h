/* SPDX-License-Identifier: GPL-2.0 */
/* An instance is one of the kernel's algorithms, its "child", wrapped by the template. */
#ifndef KWS_CRYPTO_INSTANCE_H
#define KWS_CRYPTO_INSTANCE_H

#include <crypto/algapi.h>

#include <kws.h>

struct tray_item;

/*
 * Every instance has this flag, and so has whatever another template builds on one. A lookup
 * that masks it therefore never finds kws: not that of a driver for its software fallback, and
 * not ours for a child.
 */
#define INSTANCE_MARK CRYPTO_ALG_NEED_FALLBACK

/* What to make an instance of. */
struct instance_spec {
	struct crypto_template *template;
	const char *child;
	u32 mask;		/* flags that the child must not have */
	bool take_over;		/* it answers to the child's own name */
};

int instance_describe(struct crypto_alg *alg, const struct crypto_alg *child,
		      const struct instance_spec *spec);

int skcipher_wrap(const struct instance_spec *spec);
void skcipher_compute(struct tray_item *item);

int aead_wrap(const struct instance_spec *spec);
int aead_item_body(struct kws_ctx *ctx, struct kws_item *item);

#endif
