// SPDX-License-Identifier: GPL-2.0
/* Submit requests and forget them. Each one's handler frees it. */
#include <linux/module.h>
#include <linux/slab.h>
#include <kws.h>

#define REQUESTS 100

struct request {
	struct kws_job job;
	unsigned int n;
};

static atomic_t sum;

/* A body that returns nothing is a handler, and may free its job. */
static void serve(struct kws_ctx *ctx, struct kws_job *job)
{
	struct request *request = container_of(job, struct request, job);

	atomic_add(2 * request->n + 1, &sum);
	kfree(request);
}

static int __init sample_init(void)
{
	struct request *request;
	int n;

	for (n = 0; n < REQUESTS; n++) {
		request = kmalloc(sizeof(*request), GFP_KERNEL);
		if (!request)
			break;
		request->n = n;
		kws_job_init(&request->job, serve, NULL);
		/* A new job on a queue without a bound is never refused. */
		kws_submit(NULL, &request->job);
	}
	/* After this none of our handlers is running, so the module may go. */
	kws_module_drain();
	if (n < REQUESTS)
		return -ENOMEM;
	return atomic_read(&sum) == REQUESTS * REQUESTS ? 0 : -EBADMSG;
}
module_init(sample_init);

static void __exit sample_exit(void)
{
}
module_exit(sample_exit);

MODULE_DESCRIPTION("kws sample: jobs that free themselves");
MODULE_LICENSE("GPL");
