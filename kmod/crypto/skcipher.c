// SPDX-License-Identifier: GPL-2.0
/*
 * Symmetric ciphers. A request runs in its caller, or on a worker; they complete in any order. When
 * workers have enough the caller computes, so no request is ever refused or backlogged here.
 *
 * The child usually answers at once. But the drivers for AES instructions are asynchronous on
 * older kernels, where they defer a request if the vector registers are in use.
 */
#include <crypto/internal/skcipher.h>
#include <linux/bottom_half.h>
#include <linux/slab.h>

#include "compat.h"
#include "instance.h"
#include "pace.h"
#include "tray.h"

/* A transform's context. */
struct cipher {
	struct crypto_skcipher *child;	/* constant */
	struct pace paces[2];		/* for decrypting, and for encrypting */
};

/* A request's context. It belongs to the caller, and then to a worker. */
struct cipher_call {
	struct tray_item item;
	struct pace_ticket ticket;
	bool encrypt;
	struct skcipher_request sub;	/* the child's; its context follows */
};

static_assert(__alignof__(struct cipher_call) <= CRYPTO_MINALIGN);

static __always_inline int call_child(struct cipher *cipher, struct skcipher_request *req,
				      bool encrypt, u32 more_flags, crypto_completion_t done)
{
	struct cipher_call *call = skcipher_request_ctx(req);
	struct skcipher_request *sub = &call->sub;

	skcipher_request_set_tfm(sub, cipher->child);
	skcipher_request_set_callback(sub, req->base.flags | more_flags, done, req);
	skcipher_request_set_crypt(sub, req->src, req->dst, req->cryptlen, req->iv);
	return encrypt ? crypto_skcipher_encrypt(sub) : crypto_skcipher_decrypt(sub);
}

/* The caller got the child's own answer, so it also expects news of the child's backlog. */
static void child_done_for_caller(KWS_CRYPTO_DONE_ARG *arg, int err)
{
	skcipher_request_complete(kws_crypto_done_data(arg), err);
}

static void child_done_for_worker(KWS_CRYPTO_DONE_ARG *arg, int err)
{
	if (err != -EINPROGRESS)
		skcipher_request_complete(kws_crypto_done_data(arg), err);
}

void skcipher_compute(struct tray_item *item)
{
	struct cipher_call *call = container_of(item, struct cipher_call, item);
	struct skcipher_request *req = call->sub.base.data;
	struct cipher *cipher = crypto_skcipher_ctx(crypto_skcipher_reqtfm(req));
	int err;

	pace_worker_starts(&cipher->paces[call->encrypt], &call->ticket);
	err = call_child(cipher, req, call->encrypt, CRYPTO_TFM_REQ_MAY_BACKLOG,
			 child_done_for_worker);
	if (err == -EINPROGRESS || err == -EBUSY)
		return;
	/* Callbacks are written for a driver's softirq. */
	local_bh_disable();
	skcipher_request_complete(req, err);
	local_bh_enable();
}

static noinline int crypt_costly(struct cipher *cipher, struct skcipher_request *req, bool encrypt)
{
	struct cipher_call *call = skcipher_request_ctx(req);
	struct pace *pace = &cipher->paces[encrypt];
	unsigned int bytes = req->cryptlen;
	struct pace_ticket ticket;
	int err;

	if (pace_hand_over(pace, &ticket, false)) {
		call->ticket = ticket;
		call->encrypt = encrypt;
		call->sub.base.data = req;
		tray_put(&call->item);
		return -EINPROGRESS;
	}
	err = call_child(cipher, req, encrypt, 0, child_done_for_caller);
	/* A deferred request may have completed, and its transform be gone. */
	if (err != -EINPROGRESS && err != -EBUSY)
		pace_caller_done(pace, &ticket, bytes, err);
	return err;
}

static __always_inline int crypt(struct skcipher_request *req, bool encrypt)
{
	struct cipher *cipher = crypto_skcipher_ctx(crypto_skcipher_reqtfm(req));

	if (pace_is_cheap(&cipher->paces[encrypt], req->cryptlen) || pace_is_awaited(&req->base))
		return call_child(cipher, req, encrypt, 0, child_done_for_caller);
	return crypt_costly(cipher, req, encrypt);
}

static int cipher_encrypt(struct skcipher_request *req)
{
	return crypt(req, true);
}

static int cipher_decrypt(struct skcipher_request *req)
{
	return crypt(req, false);
}

static int cipher_setkey(struct crypto_skcipher *tfm, const u8 *key, unsigned int size)
{
	struct cipher *cipher = crypto_skcipher_ctx(tfm);

	pace_forget_cost(&cipher->paces[0]);
	pace_forget_cost(&cipher->paces[1]);
	crypto_skcipher_clear_flags(cipher->child, CRYPTO_TFM_REQ_MASK);
	crypto_skcipher_set_flags(cipher->child,
				  crypto_skcipher_get_flags(tfm) & CRYPTO_TFM_REQ_MASK);
	return crypto_skcipher_setkey(cipher->child, key, size);
}

static void cipher_exit(struct crypto_skcipher *tfm)
{
	struct cipher *cipher = crypto_skcipher_ctx(tfm);

	pace_exit(&cipher->paces[0]);
	pace_exit(&cipher->paces[1]);
	crypto_free_skcipher(cipher->child);
}

static int cipher_init(struct crypto_skcipher *tfm)
{
	struct cipher *cipher = crypto_skcipher_ctx(tfm);
	struct crypto_skcipher *child;
	int err;

	child = crypto_spawn_skcipher(skcipher_instance_ctx(skcipher_alg_instance(tfm)));
	if (IS_ERR(child))
		return PTR_ERR(child);
	*cipher = (struct cipher){ .child = child };
	crypto_skcipher_set_reqsize(tfm,
				    sizeof(struct cipher_call) + crypto_skcipher_reqsize(child));
	err = pace_init(&cipher->paces[0], false) ?: pace_init(&cipher->paces[1], false);
	if (err)
		cipher_exit(tfm);
	return err;
}

static void free_instance(struct skcipher_instance *inst)
{
	crypto_drop_skcipher(skcipher_instance_ctx(inst));
	kfree(inst);
}

static int describe(struct skcipher_alg *alg, const struct kws_skcipher_facts *child,
		    const struct instance_spec *spec)
{
	/* Such a cipher carries state from one request to the next, in the request's context. */
	if (kws_skcipher_statesize(child))
		return -EOPNOTSUPP;
	alg->base.cra_ctxsize = sizeof(struct cipher);
	alg->min_keysize = child->min_keysize;
	alg->max_keysize = child->max_keysize;
	alg->ivsize = child->ivsize;
	alg->chunksize = child->chunksize;
	alg->init = cipher_init;
	alg->exit = cipher_exit;
	alg->setkey = cipher_setkey;
	alg->encrypt = cipher_encrypt;
	alg->decrypt = cipher_decrypt;
	return instance_describe(&alg->base, &child->base, spec);
}

int skcipher_wrap(const struct instance_spec *spec)
{
	struct crypto_skcipher_spawn *spawn;
	struct skcipher_instance *inst;
	int err;

	inst = kzalloc(sizeof(*inst) + sizeof(*spawn), GFP_KERNEL);
	if (!inst)
		return -ENOMEM;
	inst->free = free_instance;
	spawn = skcipher_instance_ctx(inst);
	err = crypto_grab_skcipher(spawn, skcipher_crypto_instance(inst), spec->child, 0,
				   spec->mask | INSTANCE_MARK) ?:
	      describe(&inst->alg, kws_spawn_skcipher_facts(spawn), spec) ?:
	      skcipher_register_instance(spec->template, inst);
	if (err)
		free_instance(inst);
	return err;
}
