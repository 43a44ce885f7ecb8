// SPDX-License-Identifier: GPL-2.0
/* Find the squares that a bishop can reach. */
#include <linux/module.h>
#include <kws.h>

#define SIDE 64

static int visit_square(struct kws_ctx *ctx, struct kws_lane *lane, u64 square, void *arg)
{
	unsigned int way, row, column;
	int err = 0;

	for (way = 0; way < 4 && !err; way++) {
		row = (u32)square / SIDE + (way & 1 ? 1 : -1);
		column = (u32)square % SIDE + (way & 2 ? 1 : -1);
		/* Only one caller gets the claim, so the search ends. */
		if (row < SIDE && column < SIDE && kws_worklist_claim(lane, row * SIDE + column))
			err = kws_worklist_push(lane, row * SIDE + column);
	}
	return err;
}

/* The squares are tiny, so save a call for each. */
static int visit_many(struct kws_ctx *ctx, struct kws_lane *lane, u64 square, void *arg)
{
	int err;

	do {
		err = visit_square(ctx, lane, square, arg);
	} while (!err && kws_worklist_next(lane, &square));
	return err;
}

static int __init sample_init(void)
{
	struct kws_worklist_attr attr = { .claims = SIDE * SIDE };
	struct kws_worklist *list = kws_worklist_create(visit_many, NULL, &attr);
	unsigned int square;
	u64 corner = 0;
	int err;

	if (IS_ERR(list))
		return PTR_ERR(list);
	err = kws_worklist_run(NULL, list, &corner, 1);
	for (square = 0; square < SIDE * SIDE && !err; square++)
		if (kws_worklist_claimed(list, square) != (square / SIDE % 2 == square % 2))
			err = -EBADMSG;
	kws_worklist_destroy(list);
	return err;
}
module_init(sample_init);

static void __exit sample_exit(void)
{
}
module_exit(sample_exit);

MODULE_DESCRIPTION("kws sample: a worklist");
MODULE_LICENSE("GPL");
