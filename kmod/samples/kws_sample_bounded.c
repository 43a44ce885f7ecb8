// SPDX-License-Identifier: GPL-2.0
/* A producer that cannot get far ahead of its slow, ordered consumer. */
#include <linux/delay.h>
#include <linux/module.h>
#include <kws.h>

#define RECORDS 16
#define BOUND 3

static struct record {
	struct kws_job job;
	int number;
} records[RECORDS];

static atomic_t written;

static int write_record(struct kws_ctx *ctx, struct kws_task *task)
{
	struct record *record = container_of(task, struct record, job.task);

	usleep_range(500, 1000);
	atomic_cmpxchg(&written, record->number, record->number + 1);
	return 0;
}

static int __init sample_init(void)
{
	struct kws_queue_attr attr = { .max_active = 1, .bound = BOUND };
	struct kws_queue *queue = kws_queue_create("sample_bounded", &attr);
	int err = 0, i;

	if (IS_ERR(queue))
		return PTR_ERR(queue);
	for (i = 0; !err && i < RECORDS; i++) {
		records[i].number = i;
		kws_job_init(&records[i].job, write_record, NULL);
		/* Where it cannot sleep, a producer calls kws_submit() and handles -EAGAIN. */
		err = kws_submit_wait(queue, &records[i].job);
		if (!err && i - atomic_read(&written) > BOUND)
			err = -EBADMSG;
	}
	kws_queue_destroy(queue);
	return err ?: atomic_read(&written) == RECORDS ? 0 : -EBADMSG;
}
module_init(sample_init);

static void __exit sample_exit(void)
{
}
module_exit(sample_exit);

MODULE_DESCRIPTION("kws sample: backpressure from a bounded queue");
MODULE_LICENSE("GPL");
