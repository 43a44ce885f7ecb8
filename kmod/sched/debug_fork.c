// SPDX-License-Identifier: GPL-2.0
/* On kernels that check for sleeping in atomic context, check every fork and join exactly. */
#include <linux/export.h>

#include <kws/task.h>

void __kws_debug_fork(struct kws_ctx *ctx, struct kws_task *task)
{
	task->depth = ++ctx->unjoined;
}
EXPORT_SYMBOL_GPL(__kws_debug_fork);

void __kws_debug_join(struct kws_ctx *ctx, struct kws_task *task, kws_fn fn)
{
	might_sleep();
	WARN_ONCE(task->depth != ctx->unjoined, "kws: %ps is joined out of order\n", fn);
	WARN_ONCE(task->fn != fn, "kws: forked %ps but joined %ps\n", task->fn, fn);
	ctx->unjoined--;
}
EXPORT_SYMBOL_GPL(__kws_debug_join);

void __kws_debug_returned(struct kws_ctx *ctx, unsigned int unjoined, kws_fn fn)
{
	WARN_ONCE(ctx->unjoined != unjoined, "kws: %ps returned without joining\n", fn);
	ctx->unjoined = unjoined;
}
EXPORT_SYMBOL_GPL(__kws_debug_returned);
