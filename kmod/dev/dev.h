/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The insides of kws_dev.
 *
 * A batch runs as a pipeline, and each of its entries in flight as a request.
 * The submitter does all that touches user space or a file: it decodes entries,
 * fetches their input a window at a time, and writes results. Workers only call
 * the operation. "The submitter" is whichever thread has the pipeline: the one
 * in the ioctl, the one that takes it from the table of handles, or the one that
 * has claimed a submitted batch.
 *
 * Each file calls only those that come before it in Kbuild.
 *
 * Locking codes:
 * I: constant once set up.
 * S: the submitter's.
 * L: the user's lock. It nests inside the lock of a table of handles.
 * W: written under the user's lock while the request is not busy; the
 *    worker's while it is.
 * A: atomic.
 * +: also read without the lock.
 */
#ifndef KWS_DEV_H
#define KWS_DEV_H

#include <linux/completion.h>
#include <linux/kws.h>
#include <linux/poll.h>
#include <linux/refcount.h>
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <linux/uidgid.h>
#include <linux/xarray.h>

#include <kws.h>
#include <kws/op.h>

#define KWS_MAX_BATCH_ENTRIES	SZ_1M
#define KWS_MAX_STRUCT_SIZE	KWS_OP_MAX_PARAMS
#define KWS_WINDOW_BYTES	SZ_2M
#define KWS_WINDOW_PAGES	(KWS_WINDOW_BYTES / PAGE_SIZE)

struct kws_pipeline;
struct kws_request;

/* pool.c */

extern struct kws_queue *kws_dev_queue;

int __must_check kws_dev_pool_create(void);
void kws_dev_pool_destroy(void);

/* user.c */

enum kws_resource {
	KWS_HANDLES,
	KWS_ENTRIES,
	KWS_BYTES,
	KWS_NR_RESOURCES
};

/* A job that works through one desk's requests. */
struct kws_runner {
	struct kws_job job;
	struct kws_desk *desk;		/* I: it holds that and its user, unless it is idle */
	struct list_head link;		/* L: on the idle list */
	struct kws_pipeline *pipeline;	/* L: whose request it is running */
};

/* One user's work in one set of cgroups. Without holders it is free for any other. */
struct kws_desk {
	struct kws_user *user;		/* I */
	struct list_head link;		/* L: on the user's list, where the free ones are last */
	unsigned int holders;		/* L: pipelines and runners */
	struct kws_queue *queue;	/* L: from kws_queue_get_cgroup(), while it has any */
	struct list_head ready;		/* L: pipelines with requests to run */
	struct list_head idle;		/* L: runners */
	bool called;			/* L: a runner is yet to start */
	unsigned int nr_runners;	/* I */
	struct kws_runner runners[];
};

struct kws_user {
	struct hlist_node node;			/* under users_lock */
	kuid_t uid;				/* I */
	refcount_t refs;			/* falls to zero only under users_lock */
	atomic_long_t used[KWS_NR_RESOURCES];	/* A */
	wait_queue_head_t room;			/* for a fall in @used */

	spinlock_t lock ____cacheline_aligned_in_smp;	/* see the locking codes */
	struct list_head desks;			/* L; freed with the user */
};

struct kws_user *kws_user_of(kuid_t uid);
struct kws_user *kws_user_get(struct kws_user *user);
void kws_user_put(struct kws_user *user);
unsigned long __must_check kws_user_charge(struct kws_user *user, enum kws_resource what,
					   unsigned long amount);
void kws_user_overdraw(struct kws_user *user, enum kws_resource what, unsigned long amount);
bool kws_user_overdrawn(struct kws_user *user);
void kws_user_uncharge(struct kws_user *user, enum kws_resource what, unsigned long amount);
bool kws_user_has_room(struct kws_user *user);
bool kws_user_poll_room(struct kws_user *user, struct file *file, poll_table *table);
void kws_user_describe(struct kws_user *user, struct kws_info *info);

/* dispatch.c */

/* What every runner does. Constant once the module is loaded. */
extern kws_handler_fn kws_runner_handler;

int __must_check kws_desk_attend(struct kws_pipeline *pipeline);
void kws_desk_leave(struct kws_pipeline *pipeline);
void kws_desk_review(struct kws_pipeline *pipeline);
void kws_desk_put(struct kws_desk *desk);
void kws_runners_offer(struct kws_pipeline *pipeline);
void kws_runners_unlock(struct kws_desk *desk) __releases(&desk->user->lock);
void kws_runners_cancel(struct kws_pipeline *pipeline);

/* handle.c */

/* An open /dev/kws. */
struct kws_client {
	struct kws_user *user;		/* I: who opened it */
	struct xarray handles;
	u32 next_id;			/* under the lock of @handles */
	const struct mm_struct *caller;	/* A: the latest; only compared */
	struct list_head submitted;	/* L: pipelines */
	struct list_head due;		/* L: those that want a submitter and have none */
	unsigned int nr_submitted;	/* L+ */
	wait_queue_head_t wait;		/* for a change in either list */
};

enum kws_handle_kind {
	KWS_HANDLE_STREAM,
	KWS_HANDLE_RUN,
	KWS_HANDLE_SUBMITTED,
};

/*
 * What waits in a client's table between calls. Taking it out gives sole
 * ownership, except of a submitted batch, which stays there until it is reported.
 */
struct kws_handle {
	enum kws_handle_kind kind;
	void (*drop)(struct kws_handle *handle);
	struct mm_struct *mm;	/* whose batch it is; NULL for a stream */
};

int __must_check kws_handle_park(struct kws_client *client, struct kws_handle *handle, u32 *id);
struct kws_handle *kws_handle_find(struct kws_client *client, u32 id, enum kws_handle_kind kind);
struct kws_handle *kws_handle_take(struct kws_client *client, u32 id, enum kws_handle_kind kind);
int kws_handle_cancel(struct kws_client *client, u32 id);
void kws_handle_cancel_orphans(struct kws_client *client);
void kws_handle_cancel_all(struct kws_client *client);

/* registry.c */

/* A registered operation. It outlives its withdrawal for as long as it has instances. */
struct kws_offer {
	struct kws_op op;		/* I: a copy, whose pointers need kws_offer_enter() */
	const struct kws_op *original;	/* I: only compared */
	u32 id;				/* I */
	bool allowed;			/* offers_lock+ */

	spinlock_t lock;		/* for the next three */
	bool withdrawn;			/* + */
	unsigned int users;		/* instances, and a withdrawal in progress */
	struct list_head cells;		/* the states that op.exit has yet to see */

	/* Callbacks in progress, plus one until it is withdrawn. */
	refcount_t calls ____cacheline_aligned_in_smp;
	struct completion quiet;
	struct rcu_head rcu;
};

/*
 * User space can keep an instance for ever, but an operation that is withdrawn
 * needs its exit called now. So a state that is owed an exit has a second owner,
 * its offer's list, and whoever takes it off the list makes the call.
 */
struct kws_cell {
	struct list_head link;	/* under the offer's lock */
	refcount_t refs;
	u8 state[] __aligned(ARCH_KMALLOC_MINALIGN);
};

struct kws_offer *kws_offer_get(u32 id);
void kws_offer_put(struct kws_offer *offer);
bool __must_check kws_offer_enter(struct kws_offer *offer);
void kws_offer_leave(struct kws_offer *offer);
void kws_offers_load(void);
int kws_offer_describe(struct kws_op_info *info);
void kws_cell_put(struct kws_cell *cell);

/* instance.c */

/* An operation in progress. A stream carries it from one entry to the next. */
struct kws_instance {
	struct kws_offer *offer;	/* NULL if there is none */
	void *state;			/* one allocation: state, parameters, output */
	u8 *out;
	unsigned int out_size;
};

int __must_check kws_instance_start(struct kws_instance *instance, const struct kws_entry *entry);
void kws_instance_release(struct kws_instance *instance);

/* bill.c */

/* Adds the CPU time that the current thread uses, between a start and a stop, to a batch's. */
struct kws_billing {
	atomic64_t *cpu_ns;
	unsigned long switches;
	u64 clock;			/* at the latest start or stop */
	u64 runtime;
};

void kws_billing_start(struct kws_billing *billing, atomic64_t *cpu_ns);
void kws_billing_stop(struct kws_billing *billing);

/* window.c */

/* Bytes within one page. */
struct kws_segment {
	struct page *page;
	u32 offset;	/* of its first byte, in the page */
	u32 start;	/* of its first byte, in the window */
};

/* The submitter's until it is pushed to a request, then that request's worker's. */
struct kws_window {
	struct kws_billing *billing;	/* running while the operation has the window */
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
	bool stale;		/* a signal kept the file's size from being refreshed */
};

int __must_check kws_buffer_check(const struct kws_buffer *buffer);
int __must_check kws_source_open(struct kws_source *source, const struct kws_buffer *buffer);
u64 kws_source_expected(const struct kws_source *source);
unsigned int kws_source_pages(const struct kws_source *source);
int __must_check kws_source_fill(struct kws_source *source, struct kws_window *window);
void kws_source_close(struct kws_source *source);

/* chunk.c */

/* The private input and output of an entry whose operation is a transform. */
struct kws_copy {
	unsigned int max_src;	/* I */
	unsigned int max_dst;	/* I */
	unsigned int src_len;	/* W */
	bool charged;		/* S: for both maxima */
	u8 *src;		/* set before the first run, and freed by the last */
	u8 *dst;		/* set before the last run */
	unsigned int enough;	/* likewise: the most output that this input can give */
};

int __must_check kws_chunk_prepare(struct kws_request *req, const struct kws_entry *entry);
int __must_check kws_chunk_charge(struct kws_request *req);
int __must_check kws_chunk_allocate(struct kws_request *req);
int __must_check kws_chunk_run(struct kws_ctx *ctx, struct kws_request *req);
void kws_chunk_release(struct kws_request *req);

/* wake.c, entry.c, request.c and pipeline.c */

struct kws_open_stream;

struct kws_request {
	struct kws_pipeline *pipeline;	/* I */
	struct list_head link;		/* S: on the free or the feeding list */
	struct list_head turn;		/* S on the staged list, L on the ready and finished ones */

	/* S; the worker reads @instance and @more, which do not change under it */
	struct kws_entry __user *entry;
	struct kws_instance instance;
	struct kws_open_stream *stream;	/* emptied into @instance; keeps its charge */
	struct kws_source source;
	struct kws_copy copy;
	u8 __user *dst;
	bool more;
	bool shared;			/* until it is set, all of the request is S */

	bool ended;			/* L: the submitter will push no more */
	bool busy;			/* L: ready or running */
	int error;			/* L+: the first one */
	struct kws_window *next;	/* L+: fetched ahead */

	struct kws_window *window;	/* W: may be NULL on the last run */
	unsigned int out_len;		/* W */
	bool last;			/* W */
};

struct kws_pipeline {
	struct kws_handle handle;	/* I */
	struct kws_client *client;	/* I: may be gone once @dropped is set */
	struct kws_user *user;		/* I */
	u64 entries;			/* I */
	u64 user_data;			/* I */
	u32 count;			/* I */
	u32 entry_size;			/* I */
	u32 id;				/* I: if it was submitted */
	unsigned int width;		/* I: the most requests fed by turns */
	unsigned int ahead;		/* I: in pages */
	unsigned int nr_requests;	/* I */

	int error;			/* S: -EFAULT for the array, or the lack of a desk */
	unsigned long cgroups;		/* S: the submitter's, when it took its desk */
	u32 started;			/* S: entries */
	u32 failed;			/* S */
	int budget;			/* S: pages that this call to fetch may yet take */
	unsigned int credit;		/* S: entries that are charged and not started */
	unsigned int nr_active;		/* S: requests that are not free */
	unsigned int nr_feeding;	/* S */
	unsigned int nr_staged;		/* S */
	unsigned int nr_copies;		/* S: requests whose copy is charged */
	unsigned long copy_bytes;	/* S: and for how much */
	struct list_head free;		/* S */
	struct list_head feeding;	/* S: requests with input left to fetch */
	struct list_head staged;	/* S: requests to be made ready together */

	atomic64_t cpu_ns;		/* A */
	struct kws_desk *desk;		/* L: constant while it is attended or busy, else NULL */
	bool attended;			/* L: its submitter is fetching */
	atomic_t pages;			/* A: the capacity of its windows */
	struct list_head turn;		/* L: on its desk's ready list, while @ready has any */
	struct list_head ready;		/* L: requests that wait for a runner */
	struct list_head finished;	/* L: requests whose result is to be written */
	unsigned int nr_busy;		/* L */
	unsigned int wake_at;		/* L: the @nr_busy that is worth a wake-up */
	bool news;			/* L: something has ended since the submitter looked */
	bool waiting;			/* L: for kws_pipeline_wake() */
	bool cancelled;			/* L+ */
	bool dropped;			/* L: it is freed as soon as no request is busy */
	struct completion wake;		/* of a run */
	struct list_head member;	/* L: on the client's submitted list */
	struct list_head due;		/* L: on the client's due list, or empty */

	struct kws_request requests[];
};

static inline struct kws_pipeline *kws_pipeline_of(struct kws_handle *handle)
{
	return container_of(handle, struct kws_pipeline, handle);
}

void kws_client_wake(struct kws_client *client);
void kws_pipeline_make_due(struct kws_pipeline *pipeline);
bool kws_pipeline_rest(struct kws_pipeline *pipeline);
void kws_pipeline_wake(struct kws_pipeline *pipeline);
void kws_pipeline_cancel(struct kws_pipeline *pipeline);

int __must_check kws_entry_begin(struct kws_request *req, int *status);
int __must_check kws_entry_end(struct kws_request *req, int *status);
void kws_entry_release(struct kws_request *req);

bool kws_request_feed(struct kws_request *req);
void kws_request_refuse(struct kws_request *req, int error);
void kws_request_publish(struct kws_pipeline *pipeline);
int kws_request_run(struct kws_ctx *ctx, struct kws_request *req, struct kws_billing *billing);
void kws_request_ran(struct kws_request *req, int error);
void kws_request_reset(struct kws_request *req);

unsigned int kws_ahead_entries(void);
unsigned int kws_ahead_pages(void);
struct kws_pipeline *kws_pipeline_create(struct kws_client *client, const struct kws_batch *batch,
					 enum kws_handle_kind kind);
void kws_pipeline_collect(struct kws_pipeline *pipeline);
bool kws_pipeline_fetch(struct kws_pipeline *pipeline);
bool kws_pipeline_over(const struct kws_pipeline *pipeline);
void kws_pipeline_drop(struct kws_handle *handle);
void kws_pipeline_free(struct kws_pipeline *pipeline);

/* runner.c */

void kws_runner_turn(struct kws_ctx *ctx, struct kws_job *job);

/* run.c and async.c */

int kws_batch_run(struct kws_client *client, struct kws_batch *batch);

struct kws_pipeline *kws_async_create(struct kws_client *client, const struct kws_batch *batch);
void kws_async_start(struct kws_pipeline *pipeline);
struct kws_pipeline *kws_async_wait(struct kws_client *client, struct kws_wait *wait);
void kws_async_unclaim(struct kws_pipeline *pipeline, bool due);
void kws_async_destroy(struct kws_pipeline *pipeline);
__poll_t kws_async_poll(struct file *file, poll_table *table);

#endif
