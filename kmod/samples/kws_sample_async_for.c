// SPDX-License-Identifier: GPL-2.0
/*
 * Unscramble the sectors of a finished read. An irq_work stands in for the
 * device's interrupt, in which a block driver would call bi_end_io.
 */
#include <linux/completion.h>
#include <linux/irq_work.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <kws.h>

#define SECTORS 64
#define SECTOR_BYTES 512

struct read {
	struct irq_work interrupt;
	struct kws_loop loop;
	u8 data[SECTORS][SECTOR_BYTES];
};

static struct kws_queue *queue;
static DECLARE_COMPLETION(ended);
static int status;

static int unscramble(struct kws_ctx *ctx, u64 begin, u64 end, void *arg)
{
	struct read *read = arg;
	int i;

	for (; begin < end; begin++)
		for (i = 0; i < SECTOR_BYTES; i++)
			read->data[begin][i] ^= begin;
	return 0;
}

/* A driver would call bio_endio() here. */
static void end_read(struct kws_loop *loop, int error)
{
	struct read *read = container_of(loop, struct read, loop);

	status = error ?: memchr_inv(read->data, 'k', sizeof(read->data)) ? -EBADMSG : 0;
	complete(&ended);
}

static void interrupt(struct irq_work *work)
{
	struct read *read = container_of(work, struct read, interrupt);
	int err = kws_loop_start(queue, &read->loop, 0, SECTORS, NULL);

	if (err)
		end_read(&read->loop, err);
}

static int __init sample_init(void)
{
	/* Freeing memory may wait for I/O, so I/O must not wait for memory. */
	struct kws_queue_attr attr = { .flags = KWS_QUEUE_RECLAIM };
	struct read *read = kvmalloc(sizeof(*read), GFP_KERNEL);
	int i;

	if (!read)
		return -ENOMEM;
	queue = kws_queue_create("sample_async_for", &attr);
	if (IS_ERR(queue)) {
		kvfree(read);
		return PTR_ERR(queue);
	}
	for (i = 0; i < SECTORS; i++)
		memset(read->data[i], 'k' ^ i, SECTOR_BYTES);
	kws_loop_init(&read->loop, unscramble, read, end_read);
	read->interrupt = IRQ_WORK_INIT_HARD(interrupt);
	irq_work_queue(&read->interrupt);

	wait_for_completion(&ended);
	irq_work_sync(&read->interrupt);
	kws_queue_destroy(queue);
	kvfree(read);
	return status;
}
module_init(sample_init);

static void __exit sample_exit(void)
{
}
module_exit(sample_exit);

MODULE_DESCRIPTION("kws sample: a parallel loop started from an I/O completion");
MODULE_LICENSE("GPL");
