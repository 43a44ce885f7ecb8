// SPDX-License-Identifier: GPL-2.0
/* Sum a range by a recursion so lopsided that no kernel stack could hold it. */
#include <linux/module.h>
#include <linux/slab.h>
#include <kws.h>

#define COUNT 3000

struct sum {
	struct kws_frame frame;
	enum { FORK_FIRST, FORK_REST, JOIN, FINISH } stage;
	unsigned int begin, end;
	u64 first, rest;	/* the children's answers */
	u64 *answer;
};

static struct kws_frame *sum_step(struct kws_ctx *ctx, struct kws_frame *frame);

static struct kws_frame *sum_new(unsigned int begin, unsigned int end, u64 *answer)
{
	struct sum *sum = kmalloc(sizeof(*sum), GFP_KERNEL);

	if (!sum)
		return NULL;
	*sum = (struct sum){ .begin = begin, .end = end, .answer = answer };
	return kws_frame_init(&sum->frame, sum_step);
}

static struct kws_frame *sum_step(struct kws_ctx *ctx, struct kws_frame *frame)
{
	struct sum *sum = container_of(frame, struct sum, frame);
	bool leaf = sum->end - sum->begin == 1;
	struct kws_frame *child;

	if (leaf || sum->stage == FINISH) {
		*sum->answer = leaf ? sum->begin : sum->first + sum->rest;
		kfree(sum);
		return KWS_FRAME_DONE;
	}
	if (sum->stage != JOIN && !kws_error(ctx)) {
		if (sum->stage++ == FORK_FIRST)
			child = sum_new(sum->begin, sum->begin + 1, &sum->first);
		else
			child = sum_new(sum->begin + 1, sum->end, &sum->rest);
		if (child)
			return child;
		kws_fail(ctx, -ENOMEM);
	}
	/* After an error too: children write to this frame until they are done. */
	sum->stage = FINISH;
	return KWS_FRAME_JOIN;
}

static u64 total;

static int root(struct kws_ctx *ctx, struct kws_task *task)
{
	struct kws_frame *frame = sum_new(0, COUNT, &total);
	int err;

	if (!frame)
		return -ENOMEM;
	err = kws_spawn_frame(ctx, frame);
	if (err)
		kfree(container_of(frame, struct sum, frame));
	return err;
}

static int __init sample_init(void)
{
	struct kws_job job;

	kws_job_init(&job, root, NULL);
	return kws_run(NULL, &job) ?: total == COUNT * (COUNT - 1) / 2 ? 0 : -EBADMSG;
}
module_init(sample_init);

static void __exit sample_exit(void)
{
}
module_exit(sample_exit);

MODULE_DESCRIPTION("kws sample: fork and join deeper than any stack");
MODULE_LICENSE("GPL");
