// SPDX-License-Identifier: GPL-2.0
/* The template kws(), and the module's lifetime. */
#include <linux/module.h>

#include "flow.h"
#include "instance.h"
#include "takeover.h"
#include "tray.h"

static int template_create(struct crypto_template *template, struct rtattr **attrs)
{
	struct instance_spec spec = {
		.template = template,
		.child = crypto_attr_alg_name(attrs[1]),
	};
	bool skcipher = !crypto_check_attr_type(attrs, CRYPTO_ALG_TYPE_SKCIPHER, &spec.mask);
	bool aead = !crypto_check_attr_type(attrs, CRYPTO_ALG_TYPE_AEAD, &spec.mask);
	int err = -EINVAL;

	if (IS_ERR(spec.child))
		return PTR_ERR(spec.child);
	if (attrs[2])
		return -EINVAL;
	/* The caller wants a synchronous algorithm, or one without kws in it. */
	if (spec.mask & (CRYPTO_ALG_ASYNC | INSTANCE_MARK))
		return -ENOENT;
	if (skcipher)
		err = skcipher_wrap(&spec);
	if (aead && (err == -EINVAL || err == -ENOENT))
		err = aead_wrap(&spec);
	return err;
}

static struct crypto_template kws_template = {
	.name = "kws",
	.create = template_create,
	.module = THIS_MODULE,
};

static int __init kws_crypto_init(void)
{
	/* No job waits for I/O, so devices that are stacked can share its thread in reserve. */
	static const struct kws_queue_attr attr = {
		.flags = KWS_QUEUE_RECLAIM | KWS_QUEUE_HIGHPRI,
	};
	int err = takeover_check();

	if (err)
		return err;
	pace_queue = kws_queue_create("crypto", &attr);
	if (IS_ERR(pace_queue))
		return PTR_ERR(pace_queue);
	trays_init(skcipher_compute);
	err = flows_init(aead_item_body);
	if (err)
		goto err_queue;
	err = crypto_register_template(&kws_template);
	if (err)
		goto err_flows;
	takeover_apply(&kws_template);
	return 0;

err_flows:
	flows_exit();
err_queue:
	kws_queue_destroy(pace_queue);
	return err;
}
module_init(kws_crypto_init);

static void __exit kws_crypto_exit(void)
{
	crypto_unregister_template(&kws_template);
	flows_exit();
	kws_queue_destroy(pace_queue);
}
module_exit(kws_crypto_exit);

/* Not MODULE_ALIAS_CRYPTO(), which would also claim the name of kws.ko. */
MODULE_ALIAS("crypto-kws");
MODULE_DESCRIPTION("A crypto template that spreads one caller's requests over idle CPUs");
MODULE_LICENSE("GPL");
