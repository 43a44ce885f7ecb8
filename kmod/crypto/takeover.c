// SPDX-License-Identifier: GPL-2.0
/*
 * The parameter take_over. Anyone may use an instance from the moment that it is registered, and
 * after that the module's loading cannot be undone. So every name is checked before the first.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <crypto/aead.h>
#include <crypto/skcipher.h>
#include <linux/module.h>
#include <linux/sched/signal.h>

#include "instance.h"
#include "takeover.h"

static char *take_over = "";
module_param(take_over, charp, 0444);
MODULE_PARM_DESC(take_over, "Ciphers and AEADs to stand in for, such as xts(aes),rfc4106(gcm(aes))");

/* Copy the first name of *@list, and step past it. Commas in brackets are part of a name. */
static int next_name(const char **list, char name[CRYPTO_MAX_ALG_NAME])
{
	const char *text = *list;
	int depth = 0, length;

	for (length = 0; text[length] && (text[length] != ',' || depth); length++)
		depth += (text[length] == '(') - (text[length] == ')');
	if (!length || length >= CRYPTO_MAX_ALG_NAME || depth) {
		pr_err("take_over: no algorithm's name at \"%s\"\n", text);
		return -EINVAL;
	}
	strscpy(name, text, length + 1);
	*list += length + !!text[length];
	return 0;
}

static bool is_skcipher(const char *name)
{
	return crypto_has_skcipher(name, 0, INSTANCE_MARK);
}

static bool is_aead(const char *name)
{
	return crypto_has_alg(name, CRYPTO_ALG_TYPE_AEAD, CRYPTO_ALG_TYPE_MASK | INSTANCE_MARK);
}

int takeover_check(void)
{
	char name[CRYPTO_MAX_ALG_NAME];
	const char *list = take_over;

	while (*list) {
		if (next_name(&list, name))
			return -EINVAL;
		/* Looking it up would wait for this very module to finish loading. */
		if (strstr(name, "kws(")) {
			pr_err("take_over: name the algorithm without kws(), not \"%s\"\n", name);
			return -EINVAL;
		}
		if (!is_skcipher(name) && !is_aead(name)) {
			pr_err("take_over: this kernel has no cipher or AEAD \"%s\"\n", name);
			return -EINVAL;
		}
	}
	return 0;
}

static void stand_in(struct crypto_template *template, const char *name)
{
	struct instance_spec spec = { .template = template, .child = name, .take_over = true };
	int err;

	/* -EAGAIN: a better child has just been registered. */
	do {
		err = is_skcipher(name) ? skcipher_wrap(&spec) : aead_wrap(&spec);
	} while (err == -EAGAIN && !fatal_signal_pending(current));
	if (err && err != -EEXIST)
		pr_warn("take_over: cannot wrap %s: error %d\n", name, err);
}

static void report_driver(const char *name, const struct crypto_tfm *tfm)
{
	const struct crypto_alg *alg = tfm->__crt_alg;

	if (alg->cra_module == THIS_MODULE)
		pr_info("%s is now %s\n", name, alg->cra_driver_name);
	else
		pr_warn("take_over: %s stays with %s\n", name, alg->cra_driver_name);
}

/* Say what a user of @name gets. Asking also waits for the kernel's self-test of it. */
static void report(const char *name)
{
	struct crypto_skcipher *cipher = crypto_alloc_skcipher(name, 0, 0);
	struct crypto_aead *aead;

	if (!IS_ERR(cipher)) {
		report_driver(name, crypto_skcipher_tfm(cipher));
		crypto_free_skcipher(cipher);
		return;
	}
	aead = crypto_alloc_aead(name, 0, 0);
	if (IS_ERR(aead)) {
		pr_warn("take_over: cannot try %s: error %ld\n", name, PTR_ERR(aead));
		return;
	}
	report_driver(name, crypto_aead_tfm(aead));
	crypto_free_aead(aead);
}

/* After takeover_check(). Wrapping one name can displace another, so the reports come last. */
void takeover_apply(struct crypto_template *template)
{
	char name[CRYPTO_MAX_ALG_NAME];
	const char *list;

	for (list = take_over; *list && !next_name(&list, name);)
		stand_in(template, name);
	for (list = take_over; *list && !next_name(&list, name);)
		report(name);
}
