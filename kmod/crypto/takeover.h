/* SPDX-License-Identifier: GPL-2.0 */
/* The algorithms that the administrator has named, for kws to answer in their place. */
#ifndef KWS_CRYPTO_TAKEOVER_H
#define KWS_CRYPTO_TAKEOVER_H

struct crypto_template;

int takeover_check(void);
void takeover_apply(struct crypto_template *template);

#endif
