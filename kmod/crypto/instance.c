// SPDX-License-Identifier: GPL-2.0
/* The names, rank and flags of an instance. */
#include "instance.h"

static bool wrap_name(char *name, const char *before, const char *child, const char *after)
{
	return snprintf(name, CRYPTO_MAX_ALG_NAME, "%s%s%s", before, child, after) <
	       CRYPTO_MAX_ALG_NAME;
}

/*
 * To take over, it outranks the child by the least amount. A better driver that is loaded later
 * then still wins.
 */
int instance_describe(struct crypto_alg *alg, const struct crypto_alg *child,
		      const struct instance_spec *spec)
{
	bool fits;

	if (spec->take_over)
		fits = wrap_name(alg->cra_name, "", child->cra_name, "") &&
		       wrap_name(alg->cra_driver_name, "kws-", child->cra_driver_name, "");
	else
		fits = wrap_name(alg->cra_name, "kws(", child->cra_name, ")") &&
		       wrap_name(alg->cra_driver_name, "kws(", child->cra_driver_name, ")");
	if (!fits)
		return -ENAMETOOLONG;
	alg->cra_priority = child->cra_priority + spec->take_over;
	alg->cra_flags |= CRYPTO_ALG_ASYNC | INSTANCE_MARK;
	alg->cra_blocksize = child->cra_blocksize;
	alg->cra_alignmask = child->cra_alignmask;
	return 0;
}
