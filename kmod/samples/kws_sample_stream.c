// SPDX-License-Identifier: GPL-2.0
/*
 * Process packets in parallel, and send them on in the order of their arrival.
 * Every fourth goes to an accelerator, for which a delayed work stands in.
 */
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/workqueue.h>
#include <kws.h>

#define PACKETS 64

struct packet {
	struct kws_item item;
	struct delayed_work accelerator;
	unsigned int sequence;
	unsigned int payload;
};

/* Callbacks run one at a time, so this needs no lock. */
static unsigned int sent;

static void accelerate(struct work_struct *work)
{
	struct packet *packet = container_of(work, struct packet, accelerator.work);

	packet->payload = ~packet->sequence;
	kws_stream_finish(&packet->item, 0);
}

static int process(struct kws_ctx *ctx, struct kws_item *item)
{
	struct packet *packet = container_of(item, struct packet, item);

	if (packet->sequence % 4 == 0) {
		schedule_delayed_work(&packet->accelerator, 1);
		return -EINPROGRESS;
	}
	packet->payload = ~packet->sequence;
	return 0;
}

static void send(struct kws_item *item, int error)
{
	struct packet *packet = container_of(item, struct packet, item);

	if (!error && packet->payload == ~sent)
		sent++;
}

static int __init sample_init(void)
{
	struct packet *packets = kvcalloc(PACKETS, sizeof(*packets), GFP_KERNEL);
	struct kws_stream *stream;
	int err, i;

	if (!packets)
		return -ENOMEM;
	stream = kws_stream_create("sample_stream", process, send, NULL);
	if (IS_ERR(stream)) {
		kvfree(packets);
		return PTR_ERR(stream);
	}
	for (i = 0; i < PACKETS; i++) {
		packets[i].sequence = i;
		INIT_DELAYED_WORK(&packets[i].accelerator, accelerate);
	}
	for (i = 0, err = 0; !err && i < PACKETS; i++)
		err = kws_stream_submit(stream, &packets[i].item);
	kws_stream_destroy(stream);
	for (i = 0; i < PACKETS; i++)
		flush_delayed_work(&packets[i].accelerator);
	kvfree(packets);
	return err ?: sent == PACKETS ? 0 : -EBADMSG;
}
module_init(sample_init);

static void __exit sample_exit(void)
{
}
module_exit(sample_exit);

MODULE_DESCRIPTION("kws sample: an ordered stream");
MODULE_LICENSE("GPL");
