// SPDX-License-Identifier: GPL-2.0
/* Poll a device every few milliseconds, and withdraw the time-out when it is ready. */
#include <linux/completion.h>
#include <linux/module.h>
#include <kws.h>

#define POLLS 5
#define INTERVAL_MS 2

static struct kws_job poll_job, timeout_job;
static DECLARE_COMPLETION(ended);
static int polls;

static int poll_device(struct kws_ctx *ctx, struct kws_task *task)
{
	if (++polls < POLLS)
		return kws_submit_delayed(NULL, &poll_job, ms_to_ktime(INTERVAL_MS));
	complete(&ended);
	return 0;
}

static int give_up(struct kws_ctx *ctx, struct kws_task *task)
{
	complete(&ended);
	return 0;
}

static int __init sample_init(void)
{
	ktime_t start = ktime_get();
	bool in_time;

	kws_job_init(&poll_job, poll_device, NULL);
	kws_job_init(&timeout_job, give_up, NULL);
	kws_submit_delayed(NULL, &timeout_job, ms_to_ktime(10 * MSEC_PER_SEC));
	kws_submit_delayed(NULL, &poll_job, ms_to_ktime(INTERVAL_MS));
	wait_for_completion(&ended);

	in_time = kws_withdraw_sync(&timeout_job);
	kws_withdraw_sync(&poll_job);
	if (!in_time)
		return -ETIMEDOUT;
	return ktime_ms_delta(ktime_get(), start) >= POLLS * INTERVAL_MS ? 0 : -EBADMSG;
}
module_init(sample_init);

static void __exit sample_exit(void)
{
}
module_exit(sample_exit);

MODULE_DESCRIPTION("kws sample: a delayed job, and a time-out that is withdrawn");
MODULE_LICENSE("GPL");
