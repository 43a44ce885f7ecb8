// SPDX-License-Identifier: GPL-2.0
/* Acts with loops, sorting, streams and worklists. */
#include <linux/delay.h>
#include <linux/hash.h>

#include "torture.h"

#define MAX_ITEMS	1500
#define STREAM_ITEMS	16

struct sweep {
	struct kws_loop loop;
	struct kws_queue *queue;
	struct kws_for_attr attr;
	unsigned int count, doomed;
	bool withdrawn;
	atomic_t chunks, callbacks;
	atomic_t ledger[MAX_ITEMS];
};

static struct sweep *new_sweep(struct actor *actor)
{
	struct sweep *sweep = torture_alloc(sizeof(*sweep));

	sweep->queue = actor->queue;
	sweep->count = roll(actor, MAX_ITEMS);
	sweep->doomed = roll(actor, 4 * MAX_ITEMS);
	sweep->attr.align = 1 << roll(actor, 4);
	sweep->attr.min_chunk = roll(actor, 20);
	sweep->attr.max_workers = roll(actor, 4);
	sweep->attr.near = torture_near(actor);
	return sweep;
}

static int sweep_chunk(struct kws_ctx *ctx, u64 begin, u64 end, void *arg)
{
	struct sweep *sweep = arg;

	atomic_inc(&sweep->chunks);
	for (; begin < end; begin++) {
		if (begin == sweep->doomed)
			return -EILSEQ;
		if (begin % 4 == 0)
			torture_linger(begin + sweep->count);
		atomic_inc(&sweep->ledger[begin]);
	}
	return 0;
}

static void close_sweep(struct actor *actor, struct sweep *sweep, int err, bool cancelled)
{
	unsigned int wrong = 0, i;

	if (!cancelled || err != -ECANCELED)
		torture_check(err == (sweep->doomed < sweep->count ? -EILSEQ : 0));
	for (i = 0; i < MAX_ITEMS; i++) {
		int runs = atomic_read(&sweep->ledger[i]), due = i < sweep->count;

		wrong += err ? runs > due : runs != due;
	}
	torture_check(!wrong);
	actor->tasks += atomic_read(&sweep->chunks);
	kfree(sweep);
}

void act_for(struct actor *actor)
{
	struct sweep *sweep = new_sweep(actor);
	int err = kws_for(actor->queue, 0, sweep->count, sweep_chunk, sweep, &sweep->attr);

	close_sweep(actor, sweep, err, false);
}

/* Joining two spans works only if they are neighbours, and in order. */
struct span {
	u64 begin, length;
};

static void join_spans(void *left, void *right, void *arg)
{
	struct span *a = left, *b = right;
	struct sweep *sweep = arg;

	if (!a->length)
		a->begin = b->begin;
	else if (b->length && sweep->doomed >= sweep->count)
		torture_check(a->begin + a->length == b->begin);
	a->length += b->length;
}

static int fold_span(struct kws_ctx *ctx, u64 begin, u64 end, void *acc, void *arg)
{
	join_spans(acc, &(struct span) { begin, end - begin }, arg);
	return sweep_chunk(ctx, begin, end, arg);
}

void act_reduce(struct actor *actor)
{
	static const struct kws_reduce_ops ops = {
		.size = sizeof(struct span), .fold = fold_span, .combine = join_spans,
	};
	struct sweep *sweep = new_sweep(actor);
	struct span all = {};
	int err = kws_reduce(actor->queue, 0, sweep->count, &ops, &all, sweep, &sweep->attr);

	torture_check(err || (!all.begin && all.length == sweep->count));
	close_sweep(actor, sweep, err, false);
}

static void loop_done(struct kws_loop *loop, int error)
{
	struct sweep *sweep = container_of(loop, struct sweep, loop);

	udelay(sweep->count % 100);
	atomic_inc(&sweep->callbacks);
}

static void start_loop(void *arg)
{
	struct sweep *sweep = arg;

	torture_check(!kws_loop_start(sweep->queue, &sweep->loop, 0, sweep->count, &sweep->attr));
}

static void cancel_loop(void *arg)
{
	struct sweep *sweep = arg;

	sweep->withdrawn = kws_loop_cancel(&sweep->loop);
}

void act_loop(struct actor *actor)
{
	struct sweep *sweep = new_sweep(actor);
	bool cancel = !roll(actor, 3);
	int err;

	kws_loop_init(&sweep->loop, sweep_chunk, sweep, loop_done);
	torture_in_some_context(actor, start_loop, sweep);
	udelay(roll(actor, 1 << roll(actor, 11)));
	if (cancel)
		torture_in_some_context(actor, cancel_loop, sweep);
	err = kws_loop_wait(&sweep->loop);
	if (torture_check(atomic_read(&sweep->callbacks) == !sweep->withdrawn))
		close_sweep(actor, sweep, err, cancel);
}

static int compare_u16(const void *a, const void *b, const void *priv)
{
	return *(const u16 *)a - *(const u16 *)b;
}

void act_sort(struct actor *actor)
{
	unsigned int count = roll(actor, 4096), spread = 1 << roll(actor, 17), wrong = 0, i;
	u16 *keys = torture_alloc(4096 * sizeof(*keys));
	u32 sum = 0;

	for (i = 0; i < count; i++) {
		keys[i] = roll(actor, spread);
		sum += __hash_32(keys[i]) >> 7;
	}
	torture_check(!kws_sort(actor->queue, keys, count, sizeof(*keys), compare_u16, NULL));
	for (i = 0; i < count; i++) {
		wrong += i && keys[i - 1] > keys[i];
		sum -= __hash_32(keys[i]) >> 7;
	}
	torture_check(!wrong && !sum);
	kfree(keys);
}

struct pipe {
	struct kws_stream *stream;
	struct parcel *subject;		/* of the call being made, perhaps in an interrupt */
	int err;			/* its result */
	unsigned int delivered;		/* the callbacks' */
};

struct parcel {
	struct kws_item item;
	struct pipe *pipe;
	unsigned int number;
	bool deferred;
	atomic_t runs;
};

static int parcel_body(struct kws_ctx *ctx, struct kws_item *item)
{
	struct parcel *parcel = container_of(item, struct parcel, item);

	torture_linger(hash_ptr(item, 32));
	atomic_inc(&parcel->runs);
	return parcel->deferred ? -EINPROGRESS : -parcel->number;
}

static void parcel_done(struct kws_item *item, int error)
{
	struct parcel *parcel = container_of(item, struct parcel, item);

	torture_check(atomic_read(&parcel->runs) == 1 && error == -parcel->number);
	torture_check(parcel->pipe->delivered++ == parcel->number);
	kfree(parcel);
}

static void submit_parcel(void *arg)
{
	struct pipe *pipe = arg;

	pipe->err = kws_stream_submit(pipe->stream, &pipe->subject->item);
}

static void finish_parcel(void *arg)
{
	struct parcel *parcel = arg;

	kws_stream_finish(&parcel->item, -parcel->number);
}

void act_stream(struct actor *actor)
{
	struct parcel *deferred[STREAM_ITEMS];
	unsigned int count = 0, waiting = 0, i;
	struct pipe pipe = {};

	pipe.stream = kws_stream_create("torture-stream", parcel_body, parcel_done, &actor->attr);
	if (IS_ERR(pipe.stream)) {
		torture_check_refusal("stream", PTR_ERR(pipe.stream));
		return;
	}
	for (i = 0; i < STREAM_ITEMS; i++) {
		struct parcel *parcel = torture_alloc(sizeof(*parcel));
		bool defer = !roll(actor, 4);

		*parcel = (struct parcel) { .pipe = &pipe, .number = count, .deferred = defer };
		pipe.subject = parcel;
		torture_in_some_context(actor, submit_parcel, &pipe);
		if (pipe.err) {
			torture_check(pipe.err == -EAGAIN && actor->attr.bound);
			kfree(parcel);
			continue;
		}
		count++;
		if (defer)
			deferred[waiting++] = parcel;
	}
	while (waiting--) {
		while (!atomic_read(&deferred[waiting]->runs))
			usleep_range(100, 200);
		torture_in_some_context(actor, finish_parcel, deferred[waiting]);
	}
	kws_stream_destroy(pipe.stream);
	torture_check(pipe.delivered == count);
	actor->tasks += count;
}

/* A tree in which item i leads to the items fan * i + 1 to fan * i + fan. */
struct search {
	struct kws_worklist *list;
	unsigned int count, fan, cancel_at;
	atomic_t ledger[MAX_ITEMS];
};

static int search_item(struct kws_ctx *ctx, struct kws_lane *lane, u64 item, void *arg)
{
	struct search *search = arg;
	unsigned int next, i;
	int err = 0;

	if (!torture_check(item < search->count))
		return -ERANGE;
	atomic_inc(&search->ledger[item]);
	if (!kws_worklist_claim(lane, item))
		return 0;
	if (item == search->cancel_at)
		kws_worklist_cancel(search->list);
	if (item % 4 == 0)
		torture_linger(item + search->count);
	for (i = 1; i <= search->fan && !err; i++) {
		next = search->fan * (u32)item + i;
		err = next < search->count ? kws_worklist_push(lane, next) : 0;
	}
	return err;
}

void act_worklist(struct actor *actor)
{
	struct search *search = torture_alloc(sizeof(*search));
	struct kws_worklist_attr attr = { .kind = roll(actor, KWS_WORKLIST_EXACT + 1) };
	unsigned int wrong = 0, i;
	u64 root = 0;
	int err;

	search->count = 1 + roll(actor, MAX_ITEMS);
	search->fan = 1 << roll(actor, 10);
	search->cancel_at = roll(actor, 4 * search->count);
	attr.claims = search->count;
	search->list = kws_worklist_create(search_item, search, &attr);
	err = PTR_ERR_OR_ZERO(search->list) ?:
	      kws_worklist_run(actor->queue, search->list, &root, 1);
	if (!torture_starved(err))
		torture_check(err == (search->cancel_at < search->count ? -ECANCELED : 0));
	for (i = 0; i < search->count; i++) {
		int runs = atomic_read(&search->ledger[i]);

		wrong += !err && (!runs || !kws_worklist_claimed(search->list, i));
		wrong += (!attr.kind || attr.kind == KWS_WORKLIST_EXACT) && runs > 1;
		actor->tasks += !!runs;
	}
	torture_check(!wrong);
	kws_worklist_destroy(search->list);
	kfree(search);
}
