// SPDX-License-Identifier: GPL-2.0
/* Submit requests and forget them. Each one's callback takes its answer and frees it. */
#include <linux/module.h>
#include <linux/slab.h>
#include <kws.h>

#define REQUESTS 100

struct request {
	struct kws_job job;
	unsigned int n, odd;
};

static atomic_t sum;

static int serve(struct kws_ctx *ctx, struct kws_task *task)
{
	struct request *request = container_of(task, struct request, job.task);

	request->odd = 2 * request->n + 1;
	return 0;
}

static void reply(struct kws_job *job, int error)
{
	struct request *request = container_of(job, struct request, job);

	if (!error)
		atomic_add(request->odd, &sum);
	kfree(request);
}

static int __init sample_init(void)
{
	struct kws_queue *queue = kws_queue_create("sample_submit", NULL);
	struct kws_job_attr attr = { .done = reply };
	struct request *request;
	int n;

	if (IS_ERR(queue))
		return PTR_ERR(queue);
	for (n = 0; n < REQUESTS; n++) {
		request = kmalloc(sizeof(*request), GFP_KERNEL);
		if (!request)
			break;
		request->n = n;
		kws_job_init(&request->job, serve, &attr);
		/* A new job on a queue without a bound is never refused. */
		kws_submit(queue, &request->job);
	}
	/* After this no callback is running, so the module may go. */
	kws_queue_destroy(queue);
	if (n < REQUESTS)
		return -ENOMEM;
	return atomic_read(&sum) == REQUESTS * REQUESTS ? 0 : -EBADMSG;
}
module_init(sample_init);

static void __exit sample_exit(void)
{
}
module_exit(sample_exit);

MODULE_DESCRIPTION("kws sample: jobs that free themselves in a callback");
MODULE_LICENSE("GPL");
