// SPDX-License-Identifier: GPL-2.0
/* What kws_op_register() accepts and refuses. The module loads only if every answer is right. */
#include <linux/module.h>

#include <kws/op.h>

static int update(struct kws_ctx *ctx, void *state, const struct kws_window *window)
{
	return 0;
}

static int final(struct kws_ctx *ctx, void *state, u8 *out)
{
	return 0;
}

static int transform(struct kws_ctx *ctx, void *state, const struct kws_chunk *chunk)
{
	return 0;
}

static size_t bound(const void *state, size_t src_len)
{
	return 0;
}

#define NAMED .name = "test-row"
#define CHUNKED NAMED, .transform = transform

static const struct kws_op taken = { .name = "test-taken" };

static const struct {
	int result;
	struct kws_op op;
} rows[] = {
	{ 0, { NAMED } },
	{ 0, { .name = "0123456789_abcdefghij-qrstuvwxy" } },
	{ -EINVAL, { .name = "0123456789_abcdefghij-qrstuvwxyz" } },
	{ -EINVAL, { .name = NULL } },
	{ -EINVAL, { .name = "" } },
	{ -EINVAL, { .name = "Capital" } },
	{ -EINVAL, { .name = "a,b" } },
	{ -EINVAL, { .name = "*" } },
	{ -EEXIST, { .name = "test-taken" } },
	{ 0, { NAMED, .params_size = KWS_OP_MAX_PARAMS } },
	{ -EINVAL, { NAMED, .params_size = KWS_OP_MAX_PARAMS + 1 } },
	{ 0, { NAMED, .state_size = KWS_OP_MAX_STATE } },
	{ -EINVAL, { NAMED, .state_size = KWS_OP_MAX_STATE + 1 } },
	{ 0, { NAMED, .final = final, .max_output = KWS_OP_MAX_OUTPUT } },
	{ -EINVAL, { NAMED, .final = final, .max_output = KWS_OP_MAX_OUTPUT + 1 } },
	{ -EINVAL, { NAMED, .max_input = 1 } },
	{ -EINVAL, { NAMED, .bound = bound } },
	{ 0, { CHUNKED, .max_input = KWS_OP_MAX_CHUNK, .max_output = KWS_OP_MAX_CHUNK } },
	{ -EINVAL, { CHUNKED } },
	{ -EINVAL, { CHUNKED, .max_input = KWS_OP_MAX_CHUNK + 1 } },
	{ -EINVAL, { CHUNKED, .max_input = 1, .max_output = KWS_OP_MAX_CHUNK + 1 } },
	{ -EINVAL, { CHUNKED, .max_input = 1, .update = update } },
	{ -EINVAL, { CHUNKED, .max_input = 1, .final = final } },
};

static int __init test_register_init(void)
{
	int err = kws_op_register(&taken);
	size_t i;

	if (err)
		return err;
	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		int result = kws_op_register(&rows[i].op);

		if (!result)
			kws_op_unregister(&rows[i].op);
		if (result != rows[i].result) {
			pr_err("kws_test_register: row %zu gave %d\n", i, result);
			err = -EBADMSG;
		}
	}
	kws_op_unregister(&taken);
	return err;
}

static void __exit test_register_exit(void)
{
}

module_init(test_register_init);
module_exit(test_register_exit);

MODULE_DESCRIPTION("Tests of kws_op_register()");
MODULE_LICENSE("GPL");
