// SPDX-License-Identifier: GPL-2.0
/*
 * A driver with the usual idioms of workqueues. A timer stands in for its device's interrupt,
 * and goes on firing until the module is removed.
 *
 *   interrupt -> link_job     debounced: runs once the line has been quiet for a while
 *             -> a request    frees itself, after its blocks were unscrambled in parallel
 *   poll_job                  runs every few milliseconds
 */
#include <linux/delay.h>
#include <linux/mempool.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/timer.h>
#include <kws.h>

#define BURST		4	/* interrupts, a jiffy apart, and then a pause */
#define PAUSE_MS	60
#define DEBOUNCE_MS	30
#define POLL_MS		4

#define DEPTH		8	/* requests that the device can have outstanding */
#define BLOCKS		16
#define BLOCK_BYTES	128
#define SCRATCH_BYTES	SZ_64K

struct request {
	struct kws_job job;
	u8 data[BLOCKS][BLOCK_BYTES];
};

static struct timer_list interrupt;
static struct kws_queue *io_queue;
static mempool_t requests;
static struct kws_for_attr split;
static u8 (*scratch)[SCRATCH_BYTES];	/* one for each of split.max_workers */
static atomic_t interrupts, outstanding, served, damaged, link_changes, polls;

static void check_link(struct kws_ctx *ctx, struct kws_job *job)
{
	atomic_inc(&link_changes);
}

static void poll_device(struct kws_ctx *ctx, struct kws_job *job)
{
	atomic_inc(&polls);
	kws_submit_delayed(NULL, job, ms_to_ktime(POLL_MS));
}

static struct kws_job link_job = KWS_JOB_INITIALIZER(link_job, check_link);
static struct kws_job poll_job = KWS_JOB_INITIALIZER(poll_job, poll_device);

static int unscramble(struct kws_ctx *ctx, u64 begin, u64 end, void *arg)
{
	u8 *workspace = scratch[kws_loop_slot(ctx)];
	struct request *request = arg;
	int i;

	for (; begin < end; begin++) {
		for (i = 0; i < BLOCK_BYTES; i++)
			workspace[i] = request->data[begin][i] ^ begin;
		memcpy(request->data[begin], workspace, BLOCK_BYTES);
	}
	return 0;
}

/* The queue runs one request at a time, so the scratch memory is this loop's alone. */
static void serve(struct kws_ctx *ctx, struct kws_job *job)
{
	struct request *request = container_of(job, struct request, job);

	if (kws_for(io_queue, 0, BLOCKS, unscramble, request, &split) ||
	    memchr_inv(request->data, 'k', sizeof(request->data)))
		atomic_inc(&damaged);
	/* A block driver would call bio_endio() here. */
	mempool_free(request, &requests);
	atomic_inc(&served);
	atomic_dec(&outstanding);
}

static void receive(void)
{
	struct request *request = mempool_alloc(&requests, GFP_ATOMIC);
	int i;

	if (!request)
		return;
	for (i = 0; i < BLOCKS; i++)
		memset(request->data[i], 'k' ^ i, BLOCK_BYTES);
	atomic_inc(&outstanding);
	kws_job_init(&request->job, serve, NULL);
	kws_submit(io_queue, &request->job);
}

static void handle_interrupt(struct timer_list *timer)
{
	bool pause = atomic_inc_return(&interrupts) % BURST == 0;
	int i;

	kws_rearm(NULL, &link_job, ms_to_ktime(DEBOUNCE_MS));
	for (i = atomic_read(&outstanding); i < DEPTH; i++)
		receive();
	mod_timer(timer, jiffies + (pause ? msecs_to_jiffies(PAUSE_MS) : 1));
}

/* First the source of work, then the work, and last what the work uses. */
static void stop(void)
{
	timer_delete_sync(&interrupt);
	kws_withdraw_sync(&link_job);
	kws_withdraw_sync(&poll_job);
	kws_queue_destroy(io_queue);
	WARN_ON(atomic_read(&outstanding) || atomic_read(&damaged));
	mempool_exit(&requests);
	kvfree(scratch);
}

static bool has_worked(void)
{
	return atomic_read(&served) >= 2 * DEPTH && atomic_read(&link_changes) >= 2 &&
	       atomic_read(&polls) >= 2;
}

static int __init sample_init(void)
{
	/* Freeing memory may wait for I/O, so I/O must not wait for memory. */
	struct kws_queue_attr attr = { .flags = KWS_QUEUE_RECLAIM, .max_active = 1 };
	unsigned long deadline = jiffies + 20 * HZ;
	int err = -ENOMEM;

	timer_setup(&interrupt, handle_interrupt, 0);
	io_queue = kws_queue_create("sample_driver", &attr);
	if (IS_ERR(io_queue))
		return PTR_ERR(io_queue);
	split.max_workers = min_t(unsigned int, kws_queue_cpus(io_queue), BLOCKS);
	scratch = kvmalloc_array(split.max_workers, sizeof(*scratch), GFP_KERNEL);
	if (scratch)
		err = mempool_init_kmalloc_pool(&requests, DEPTH, sizeof(struct request));
	if (!err) {
		kws_submit(NULL, &poll_job);
		mod_timer(&interrupt, jiffies);
		while (!has_worked() && time_before(jiffies, deadline))
			msleep(PAUSE_MS);
		err = has_worked() && !atomic_read(&damaged) ? 0 : -EBADMSG;
	}
	if (err)
		stop();
	return err;
}
module_init(sample_init);
module_exit(stop);

MODULE_DESCRIPTION("kws sample: a driver with an interrupt, a poll and an I/O path");
MODULE_LICENSE("GPL");
