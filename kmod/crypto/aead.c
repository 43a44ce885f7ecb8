// SPDX-License-Identifier: GPL-2.0
/*
 * AEADs. A request is computed by its caller or by a worker. Its result goes straight back only
 * if its flow is idle by then; otherwise it takes its turn in the stream, computed or not.
 */
#include <crypto/internal/aead.h>
#include <linux/slab.h>

#include "compat.h"
#include "flow.h"
#include "instance.h"

/* A transform's context. Constant. */
struct sealer {
	struct crypto_aead *child;
	struct flow *flows[2];		/* for decrypting, and for encrypting */
};

/* A request's context. It belongs to the caller and then to the stream, but as marked. */
struct sealer_call {
	struct flow_item turn;
	struct pace_ticket ticket;
	bool encrypt;
	bool handed_over;
	int result;			/* if not handed over: what the child returned */
	int late_result;		/* of a deferred request; published by @arrivals */
	atomic_t arrivals;		/* atomic: of the body and the child's callback */
	struct aead_request sub;	/* the child's; its context follows */
};

static_assert(__alignof__(struct sealer_call) <= CRYPTO_MINALIGN);

static bool is_deferred(int result)
{
	return result == -EINPROGRESS || result == -EBUSY;
}

/* A deferred request is over once its body has run and its child has called back. */
static bool arrives_last(struct sealer_call *call)
{
	/* Fully ordered, and pairs with itself: the later one sees all that the earlier did. */
	return atomic_inc_return(&call->arrivals) == 2;
}

static void child_done(KWS_CRYPTO_DONE_ARG *arg, int err)
{
	struct sealer_call *call = kws_crypto_done_data(arg);

	if (err == -EINPROGRESS)
		return;
	call->late_result = err;
	if (arrives_last(call))
		kws_stream_finish(&call->turn.item, err);
}

/* The child may always backlog a request, because the flow's own bound covers that. */
static int call_child(struct aead_request *req, bool encrypt)
{
	struct sealer *sealer = crypto_aead_ctx(crypto_aead_reqtfm(req));
	struct sealer_call *call = aead_request_ctx(req);
	struct aead_request *sub = &call->sub;

	atomic_set(&call->arrivals, 0);
	aead_request_set_tfm(sub, sealer->child);
	aead_request_set_callback(sub, req->base.flags | CRYPTO_TFM_REQ_MAY_BACKLOG, child_done,
				  call);
	aead_request_set_crypt(sub, req->src, req->dst, req->cryptlen, req->iv);
	aead_request_set_ad(sub, req->assoclen);
	return encrypt ? crypto_aead_encrypt(sub) : crypto_aead_decrypt(sub);
}

int aead_item_body(struct kws_ctx *ctx, struct kws_item *item)
{
	struct sealer_call *call = container_of(item, struct sealer_call, turn.item);

	if (call->handed_over) {
		pace_worker_starts(&call->turn.flow->pace, &call->ticket);
		call->result = call_child(call->turn.req, call->encrypt);
	}
	if (!is_deferred(call->result))
		return call->result;
	return arrives_last(call) ? call->late_result : -EINPROGRESS;
}

static int crypt(struct aead_request *req, bool encrypt)
{
	struct sealer *sealer = crypto_aead_ctx(crypto_aead_reqtfm(req));
	unsigned int bytes = req->assoclen + req->cryptlen;
	struct sealer_call *call = aead_request_ctx(req);
	struct flow *flow = sealer->flows[encrypt];
	struct pace *pace = &flow->pace;
	bool timed;

	if (flow_is_full(flow) && !(req->base.flags & CRYPTO_TFM_REQ_MAY_BACKLOG))
		return -ENOSPC;
	timed = !pace_is_cheap(pace, bytes) && !pace_is_awaited(&req->base);
	call->encrypt = encrypt;
	call->handed_over = timed && pace_hand_over(pace, &call->ticket, !flow_is_idle(flow));
	if (!call->handed_over) {
		call->result = call_child(req, encrypt);
		if (timed)
			pace_caller_done(pace, &call->ticket, bytes, call->result);
		if (!is_deferred(call->result) && flow_is_idle(flow))
			return call->result;
	}
	return flow_submit(flow, &call->turn, req);
}

static int sealer_encrypt(struct aead_request *req)
{
	return crypt(req, true);
}

static int sealer_decrypt(struct aead_request *req)
{
	return crypt(req, false);
}

static int sealer_setkey(struct crypto_aead *tfm, const u8 *key, unsigned int size)
{
	struct sealer *sealer = crypto_aead_ctx(tfm);

	pace_forget_cost(&sealer->flows[0]->pace);
	pace_forget_cost(&sealer->flows[1]->pace);
	crypto_aead_clear_flags(sealer->child, CRYPTO_TFM_REQ_MASK);
	crypto_aead_set_flags(sealer->child, crypto_aead_get_flags(tfm) & CRYPTO_TFM_REQ_MASK);
	return crypto_aead_setkey(sealer->child, key, size);
}

static int sealer_setauthsize(struct crypto_aead *tfm, unsigned int size)
{
	struct sealer *sealer = crypto_aead_ctx(tfm);

	return crypto_aead_setauthsize(sealer->child, size);
}

static void sealer_exit(struct crypto_aead *tfm)
{
	struct sealer *sealer = crypto_aead_ctx(tfm);

	flow_abandon(sealer->flows[0]);
	flow_abandon(sealer->flows[1]);
	crypto_free_aead(sealer->child);
}

static int sealer_init(struct crypto_aead *tfm)
{
	struct crypto_aead *child = crypto_spawn_aead(aead_instance_ctx(aead_alg_instance(tfm)));
	struct sealer *sealer = crypto_aead_ctx(tfm);

	if (IS_ERR(child))
		return PTR_ERR(child);
	*sealer = (struct sealer){ .child = child, .flows = { flow_create(), flow_create() } };
	if (!sealer->flows[0] || !sealer->flows[1]) {
		sealer_exit(tfm);
		return -ENOMEM;
	}
	crypto_aead_set_reqsize(tfm, sizeof(struct sealer_call) + crypto_aead_reqsize(child));
	return 0;
}

static void free_instance(struct aead_instance *inst)
{
	crypto_drop_aead(aead_instance_ctx(inst));
	kfree(inst);
}

static int describe(struct aead_alg *alg, const struct aead_alg *child,
		    const struct instance_spec *spec)
{
	alg->base.cra_ctxsize = sizeof(struct sealer);
	alg->ivsize = child->ivsize;
	alg->maxauthsize = child->maxauthsize;
	alg->chunksize = child->chunksize;
	alg->init = sealer_init;
	alg->exit = sealer_exit;
	alg->setkey = sealer_setkey;
	alg->setauthsize = sealer_setauthsize;
	alg->encrypt = sealer_encrypt;
	alg->decrypt = sealer_decrypt;
	return instance_describe(&alg->base, &child->base, spec);
}

int aead_wrap(const struct instance_spec *spec)
{
	struct crypto_aead_spawn *spawn;
	struct aead_instance *inst;
	int err;

	inst = kzalloc(sizeof(*inst) + sizeof(*spawn), GFP_KERNEL);
	if (!inst)
		return -ENOMEM;
	inst->free = free_instance;
	spawn = aead_instance_ctx(inst);
	err = crypto_grab_aead(spawn, aead_crypto_instance(inst), spec->child, 0,
			       spec->mask | INSTANCE_MARK) ?:
	      describe(&inst->alg, crypto_spawn_aead_alg(spawn), spec) ?:
	      aead_register_instance(spec->template, inst);
	if (err)
		free_instance(inst);
	return err;
}
