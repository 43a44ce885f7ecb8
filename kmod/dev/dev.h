/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The insides of kws_dev.
 *
 * A batch runs as a pipeline, and each of its entries in flight as a request.
 * The submitter does all that touches user space or a file: it decodes entries,
 * fetches their input a window at a time, and writes results. Workers only call
 * the operation. "The submitter" is whichever thread has the pipeline: the one
 * in the ioctl, or the one that takes it from the table of handles.
 *
 * Locking codes:
 * I: constant once set up.
 * S: the submitter's.
 * L: the pipeline's lock.
 * W: written under the pipeline's lock while the request is not busy; the
 *    worker's while it is.
 * A: atomic.
 */
#ifndef KWS_DEV_H
#define KWS_DEV_H

#include <linux/completion.h>
#include <linux/kws.h>
#include <linux/refcount.h>
#include <linux/spinlock.h>
#include <linux/uidgid.h>
#include <linux/xarray.h>

#include <kws.h>
#include <kws/op.h>

#define KWS_MAX_BATCH_ENTRIES	SZ_1M
#define KWS_MAX_STRUCT_SIZE	KWS_OP_MAX_PARAMS
#define KWS_WINDOW_BYTES	SZ_2M
#define KWS_WINDOW_PAGES	(KWS_WINDOW_BYTES / PAGE_SIZE)

extern struct kws_queue *kws_dev_queue;

/* user.c */

enum kws_resource {
	KWS_HANDLES,
	KWS_ENTRIES,
	KWS_BYTES,
	KWS_NR_RESOURCES
};

struct kws_user;

struct kws_user *kws_user_find(kuid_t uid);
struct kws_user *kws_user_get(struct kws_user *user);
void kws_user_put(struct kws_user *user);
bool __must_check kws_user_charge(struct kws_user *user, enum kws_resource what,
				  unsigned long amount, bool force);
void kws_user_uncharge(struct kws_user *user, enum kws_resource what, unsigned long amount);
void kws_user_describe(struct kws_user *user, struct kws_info *info);

/* handle.c */

/* An open /dev/kws. */
struct kws_client {
	struct kws_user *user;	/* I: who opened it */
	struct xarray handles;
	u32 next_id;		/* under the lock of @handles */
};

/* What waits in a client's table between calls. Taking it out gives sole ownership. */
struct kws_handle {
	void (*drop)(struct kws_handle *handle);
	struct mm_struct *mm;	/* who may resume a batch; NULL for a stream */
};

int __must_check kws_handle_park(struct kws_client *client, struct kws_handle *handle, u32 *id);
struct kws_handle *kws_handle_take(struct kws_client *client, u32 id, struct mm_struct *mm);
int kws_handle_cancel(struct kws_client *client, u32 id);
void kws_handle_cancel_orphans(struct kws_client *client);
void kws_handle_cancel_all(struct kws_client *client);

/* registry.c */

/* A registered operation. */
struct kws_offer {
	const struct kws_op *op;	/* I */
	u32 id;				/* I */
	refcount_t refs;
	struct completion unused;
	struct rcu_head rcu;
};

struct kws_offer *kws_offer_get(u32 id);
void kws_offer_put(struct kws_offer *offer);
int kws_offer_describe(struct kws_op_info *info);

/* meter.c */

/* Whom a batch's work is billed to. */
struct kws_bill {
	struct mem_cgroup *memcg;	/* I */
	atomic64_t cpu_ns;		/* A */
};

/* Bills what the current thread does between a start and a stop. */
struct kws_meter {
	struct kws_bill *bill;
	struct mem_cgroup *old_memcg;
	unsigned long switches;
	u64 clock;
	u64 runtime;
};

void kws_meter_start(struct kws_meter *meter, struct kws_bill *bill);
void kws_meter_stop(struct kws_meter *meter);

/* window.c */

/* Bytes within one page. */
struct kws_segment {
	struct page *page;
	u32 offset;	/* of its first byte, in the page */
	u32 start;	/* of its first byte, in the window */
};

/* The submitter's until it is pushed to a request, then that request's worker's. */
struct kws_window {
	struct kws_meter *meter;	/* running while the operation has the window */
	unsigned int len;
	unsigned int nr;
	unsigned int capacity;
	bool pinned;			/* else its pages have plain references */
	struct kws_segment segments[];
};

struct kws_window *kws_window_alloc(unsigned int capacity);
void kws_window_add(struct kws_window *window, struct page *page, unsigned int offset,
		    unsigned int len);
void kws_window_free(struct kws_window *window);

/* source.c */

struct kws_source {
	struct file *file;	/* NULL for memory */
	u64 pos;		/* the next address or offset */
	u64 left;		/* zero at the end, which a file may reach early */
	u64 taken;
};

int __must_check kws_buffer_check(const struct kws_buffer *buffer);
int __must_check kws_source_open(struct kws_source *source, const struct kws_buffer *buffer);
unsigned int kws_source_pages(const struct kws_source *source);
int __must_check kws_source_fill(struct kws_source *source, struct kws_window *window);
void kws_source_close(struct kws_source *source);

/* entry.c, request.c and pipeline.c */

/* An operation in progress. A stream carries it from one entry to the next. */
struct kws_instance {
	struct kws_offer *offer;	/* NULL if there is none */
	void *state;			/* one allocation: state, parameters, output */
	u8 *out;
	unsigned int out_size;
};

struct kws_stream;

struct kws_request {
	struct kws_job job;
	struct kws_pipeline *pipeline;	/* I */
	/* S on the free and feeding lists, L on the finished list, else on none */
	struct list_head link;

	/* S; the worker reads @instance and @more, which do not change under it */
	struct kws_entry __user *entry;
	struct kws_instance instance;
	struct kws_stream *stream;	/* emptied into @instance; keeps its charge */
	struct kws_source source;
	u8 __user *dst;
	bool more;

	struct kws_window *next;	/* L: fetched ahead */
	int error;			/* L: the first one */
	bool ended;			/* L: the submitter will push no more */
	bool busy;			/* L: the job is pending or running */

	struct kws_window *window;	/* W: may be NULL on the last run */
	bool last;			/* W */
	unsigned int out_len;		/* W */
};

struct kws_pipeline {
	struct kws_handle handle;	/* I */
	struct kws_user *user;		/* I */
	struct kws_bill bill;
	refcount_t refs;		/* the submitter, and each busy request */
	atomic_t pages;			/* A: the capacity of its windows */

	u64 entries;			/* I */
	u32 count;			/* I */
	u32 entry_size;			/* I */
	unsigned int width;		/* I: the most requests fed by turns */
	unsigned int nr_requests;	/* I */

	u32 started;			/* S: entries */
	u32 failed;			/* S */
	unsigned int nr_active;		/* S: requests that are not free */
	unsigned int nr_feeding;	/* S */
	struct list_head free;		/* S */
	struct list_head feeding;	/* S: requests with input left to fetch */

	spinlock_t lock;		/* see the locking codes */
	struct list_head finished;	/* L: requests whose result is to be written */
	unsigned int nr_busy;		/* L */
	unsigned int wake_at;		/* L: the @nr_busy that is worth a wake-up */
	bool news;			/* L: a run has ended since the submitter looked */
	bool waiting;			/* L */
	struct completion wake;

	struct kws_request requests[];
};

int __must_check kws_entry_begin(struct kws_client *client, struct kws_request *req, int *status);
int __must_check kws_entry_end(struct kws_client *client, struct kws_request *req, int *status);
void kws_entry_release(struct kws_request *req);

void kws_request_init(struct kws_request *req, struct kws_pipeline *pipeline);
bool kws_request_feed(struct kws_request *req);
void kws_request_cancel(struct kws_request *req);
void kws_request_reset(struct kws_request *req);

int kws_pipeline_run(struct kws_client *client, struct kws_batch *batch);
void kws_pipeline_put(struct kws_pipeline *pipeline);

#endif
