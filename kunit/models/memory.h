/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The weak memory under every model, compiled into Spin's verifier.
 *
 * A place holds a history of writes, in coherence order. A view is the set of
 * writes that are too old to be read. A load may return any write outside its
 * thread's view, and a store may go into the history after any such write.
 * Each write carries a view, and barriers only pass views on. So stores are
 * buffered, stores and loads are reordered, and two threads may see a third's
 * stores at different times.
 *
 * Views are bit masks over wm.writes[], which is sorted by place. Writes that
 * nobody can read any more are dropped, so equal memories have equal bytes.
 */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "request.h"

extern int readtrail;	/* Spin's: the verifier is replaying a failure */

#define WM_THREADS	4

/* A model with many places needs -DWIDE, which doubles the size of a state. */
#ifdef WIDE
#define wm_view		uint64_t
#else
#define wm_view		uint32_t
#endif
#define WM_WRITES	((int)sizeof(wm_view) * 8 - 1)

/*
 * With -DLEAN only releases carry a view, so a full barrier pairs only with another.
 * That is a weaker memory with far fewer states: what holds on it holds on the other.
 */
#ifdef LEAN
#define WM_LEAN		true
#else
#define WM_LEAN		false
#endif

/* With -DINTERRUPTS another thread may make thread 0 run a barrier. */
#ifdef INTERRUPTS
#define WM_INTERRUPTS	true
#else
#define WM_INTERRUPTS	false
#endif

struct wm_thread {
	wm_view seen;		/* binds every access */
	wm_view loaded;	/* also what relaxed loads carried: binds after smp_rmb() */
	wm_view stored;	/* what its stores carried */
	wm_view fenced;	/* what its next relaxed store will carry */
	int request;		/* 0 while the thread runs */
	int early;		/* the store that it has made ahead of time */
};

struct wm {
	struct wm_thread threads[WM_THREADS];
	wm_view fence;		/* shared by all full barriers, which gives them one order */
	wm_view views[WM_WRITES];
	wm_view glued;		/* read-modify-writes: nothing may come just before one */
	unsigned char places[WM_WRITES];
	unsigned char values[WM_WRITES];
	unsigned char nr_writes;
	unsigned char nr_threads;
};

static int wm_op(int request) { return request >> 25 & 15; }
static int wm_order(int request) { return request >> 22 & 7; }
static int wm_place(int request) { return request >> 16 & 63; }
static int wm_value(int request) { return request >> 8 & 255; }
static int wm_old(int request) { return request & 255; }

static bool wm_interrupts(int request) { return wm_value(request) == INTERRUPT; }

static wm_view wm_bit(int write) { return (wm_view)1 << write; }

/* Not an assertion, which would count as a removed barrier's failure. */
static void wm_require(bool fits)
{
	if (!fits) {
		puts("the model is too large: it needs WIDE, or fewer threads");
		exit(2);
	}
}

static void wm_init(struct wm *wm, int threads, int places)
{
	wm_require(threads <= WM_THREADS && places <= WM_WRITES);
	wm->nr_threads = threads;
	for (; wm->nr_writes < places; wm->nr_writes++)
		wm->places[wm->nr_writes] = wm->nr_writes;
}

static bool wm_is_newest(const struct wm *wm, int write)
{
	return write + 1 == wm->nr_writes || wm->places[write + 1] != wm->places[write];
}

/* The view of a thread that has seen @write and nothing else. */
static wm_view wm_before(const struct wm *wm, int write)
{
	wm_view view = 0;
	int i;

	for (i = write - 1; i >= 0 && wm->places[i] == wm->places[write]; i--)
		view |= wm_bit(i);
	return view;
}

static wm_view wm_all_landed(const struct wm *wm)
{
	wm_view view = 0;
	int i;

	for (i = 0; i < wm->nr_writes; i++)
		if (!wm_is_newest(wm, i))
			view |= wm_bit(i);
	return view;
}

/* A new write just after @write is too old for whoever finds @write too old. */
static wm_view wm_widen(wm_view view, int write)
{
	return (view & (wm_bit(write + 1) - 1)) | view >> write << (write + 1);
}

static wm_view wm_narrow(wm_view view, int write)
{
	return (view & (wm_bit(write) - 1)) | view >> (write + 1) << write;
}

static void wm_renumber(struct wm *wm, wm_view (*change)(wm_view view, int write), int write)
{
	struct wm_thread *thread;
	int i;

	for (thread = wm->threads; thread < wm->threads + wm->nr_threads; thread++) {
		thread->seen = change(thread->seen, write);
		thread->loaded = change(thread->loaded, write);
		thread->stored = change(thread->stored, write);
		thread->fenced = change(thread->fenced, write);
	}
	for (i = 0; i < wm->nr_writes; i++)
		wm->views[i] = change(wm->views[i], write);
	wm->fence = change(wm->fence, write);
	wm->glued = change(wm->glued, write);
}

static void wm_insert(struct wm *wm, int after, int value)
{
	int i;

	wm_require(wm->nr_writes < WM_WRITES);
	wm_renumber(wm, wm_widen, after);
	for (i = wm->nr_writes++; i > after; i--) {
		wm->views[i] = wm->views[i - 1];
		wm->places[i] = wm->places[i - 1];
		wm->values[i] = wm->values[i - 1];
	}
	wm->values[after + 1] = value;
	wm->glued &= ~wm_bit(after + 1);
}

/* All older writes to its place must go too. */
static void wm_drop(struct wm *wm, int write)
{
	int i;

	wm_renumber(wm, wm_narrow, write);
	for (i = write, wm->nr_writes--; i < wm->nr_writes; i++) {
		wm->views[i] = wm->views[i + 1];
		wm->places[i] = wm->places[i + 1];
		wm->values[i] = wm->values[i + 1];
	}
	wm->views[i] = 0;
	wm->places[i] = 0;
	wm->values[i] = 0;
	wm->glued &= ~wm_bit(write);
}

static void wm_catch_up(struct wm_thread *thread, wm_view view)
{
	thread->loaded |= view;
	thread->seen = thread->loaded;
	thread->stored = thread->loaded;
	thread->fenced = thread->loaded;
}

static void wm_mb(struct wm *wm, struct wm_thread *thread)
{
	wm_catch_up(thread, wm->fence);
	wm->fence = thread->seen;
}

/* The writes to other places than that of @request. */
static wm_view wm_elsewhere(const struct wm *wm, int request)
{
	wm_view writes = 0;
	int i;

	for (i = 0; i < wm->nr_writes; i++)
		if (wm->places[i] != wm_place(request))
			writes |= wm_bit(i);
	return writes;
}

static void wm_tidy(struct wm *wm)
{
	wm_view unreadable = wm_all_landed(wm);
	struct wm_thread *thread;
	int i;

	for (thread = wm->threads; thread < wm->threads + wm->nr_threads; thread++) {
		if (wm_op(thread->request) == OP_EXIT)
			continue;
		/* It will anyway; doing so now merges states. A CAS that fails has no barrier. */
		if (wm_order(thread->request) == FULL && wm_op(thread->request) != OP_CAS)
			wm_catch_up(thread, wm->fence);
		if (thread->request >> 25 & THEN_MB)
			unreadable &= thread->seen |
				      (wm->fence & wm_elsewhere(wm, thread->request));
		else if (wm_op(thread->request) != OP_REST)
			unreadable &= thread->seen;
	}
	for (i = wm->nr_writes - 1; i >= 0; i--)
		if (unreadable & wm_bit(i))
			wm_drop(wm, i);
	wm->glued &= wm_all_landed(wm) << 1;
}

static void wm_read(struct wm *wm, struct wm_thread *thread, int write, int order)
{
	thread->seen |= wm_before(wm, write);
	thread->loaded |= wm->views[write];
	if (order == ACQUIRE)
		thread->seen |= wm->views[write];
}

static void wm_write(struct wm *wm, struct wm_thread *thread, int after, int value, int order,
		     bool rmw)
{
	wm_view view;

	wm_insert(wm, after, value);
	view = wm_before(wm, after + 1);
	thread->seen |= view;
	thread->loaded |= view;
	if (order == RELEASE)
		view |= thread->loaded;
	else if (!WM_LEAN)
		view |= thread->fenced;
	if (rmw) {
		view |= wm->views[after];
		wm->glued |= wm_bit(after + 1);
	}
	wm->views[after + 1] = view;
	thread->stored |= view;
}

static bool wm_writes(const struct wm *wm, int request, int write)
{
	if (wm_op(request) == OP_CAS)
		return wm->values[write] == wm_old(request);
	return wm_op(request) >= OP_STORE;
}

/* May @thread's access read @write, or come just after it? */
static bool wm_allows(const struct wm *wm, const struct wm_thread *thread, int write)
{
	int request = thread->request, op = wm_op(request), order = wm_order(request);
	bool writes = wm_writes(wm, request, write);
	wm_view view = thread->seen;

	if (op == OP_CAS && !writes)
		order = RELAXED;
	/* An early store can pass a release, but no other barrier, nor an access to its place. */
	if (thread->early && (order == ACQUIRE || order == FULL || op == OP_EARLY ||
			      wm_place(thread->early) == wm_place(request)))
		return false;
	if (order == DEPENDENT || order >= RELEASE)
		view = thread->loaded;
	if (order == FULL)
		view |= wm->fence;
	if (view & wm_bit(write) || (writes && wm->glued & wm_bit(write + 1)))
		return false;
	if (op == OP_AWAIT || op == OP_AWAIT_NOT)
		return (wm->values[write] == wm_value(request)) == (op == OP_AWAIT);
	return op != OP_LOCK || (wm_is_newest(wm, write) && !wm->values[write]);
}

/* Return: the value read. */
static int wm_access(struct wm *wm, struct wm_thread *thread, int write)
{
	int request = thread->request, op = wm_op(request), order = wm_order(request);
	bool writes = wm_writes(wm, request, write);
	bool reads = op != OP_STORE && op != OP_EARLY && op != OP_UNLOCK;
	int old = wm->values[write];

	if (op == OP_CAS && !writes)
		order = RELAXED;
	if (order == FULL)
		wm_mb(wm, thread);
	if (reads)
		wm_read(wm, thread, write, order);
	if (writes)
		wm_write(wm, thread, write, wm_value(request) + (op == OP_ADD ? old : 0), order,
			 reads);
	if (order == FULL)
		wm_mb(wm, thread);
	/* Only a lock's newest state matters. */
	if (op == OP_LOCK || op == OP_UNLOCK)
		wm_drop(wm, write);
	if (op == OP_EARLY)
		thread->early = REQUEST(OP_STORE, RELAXED, wm_place(request), wm_value(request), 0);
	return reads ? old : 0;
}

/* Is there an early store that its thread may turn out never to make? */
static bool wm_is_guessing(const struct wm *wm)
{
	int i;

	for (i = 0; i < wm->nr_threads; i++)
		if (wm->threads[i].early)
			return true;
	return false;
}

struct wm_move {
	int thread;
	int write;
};

static struct wm_move wm_moves[WM_THREADS * WM_WRITES];

/* No other thread can tell when such a request is done, so it is done at once. */
static bool wm_is_private(const struct wm_thread *thread)
{
	if (thread->early && thread->request == thread->early)
		return true;
	return wm_op(thread->request) == OP_RMB ||
	       (wm_op(thread->request) == OP_WMB && !thread->early);
}

/* Fill wm_moves[] with all that can happen next. Return: their number. */
static int wm_list_moves(const struct wm *wm)
{
	int count = 0, i, write;

	for (i = 0; i < wm->nr_threads; i++) {
		const struct wm_thread *thread = &wm->threads[i];
		int op = wm_op(thread->request), first = count;

		if (wm_is_private(thread)) {
			wm_moves[0] = (struct wm_move) { i };
			return 1;
		}
		if (op == OP_MB && !thread->early &&
		    !(wm_interrupts(thread->request) && wm->threads[0].early))
			wm_moves[count++] = (struct wm_move) { i };
		for (write = 0; op && op < OP_MB && write < wm->nr_writes; write++)
			if (wm->places[write] == wm_place(thread->request) &&
			    wm_allows(wm, thread, write))
				wm_moves[count++] = (struct wm_move) { i, write };
		/* Only an interrupt has to notice a store, so the others are made at once. */
		if ((op == OP_STORE || op == OP_UNLOCK) && count > first && (i || !WM_INTERRUPTS)) {
			memmove(wm_moves, wm_moves + first, (count - first) * sizeof(*wm_moves));
			return count - first;
		}
	}
	for (i = 0; i < wm->nr_threads && !count; i++)
		if (wm_op(wm->threads[i].request) == OP_REST)
			wm_moves[count++] = (struct wm_move) { i };
	return count;
}

/* One line of a failure's replay, in a column for each thread. */
static void wm_trace(int thread, int request, int value)
{
	static const char * const ops[] = {
		"", "load", "await", "await_not", "store", "early", "cmpxchg", "xchg", "fetch_add",
		"lock", "unlock", "smp_mb", "smp_rmb", "smp_wmb", "await_rest",
	};
	static const char * const orders[] = { "", "_dependent", "_acquire", "_release", "" };
	int op = wm_op(request);

	printf("%*s%s%s", 30 * thread, "", ops[op], orders[wm_order(request)]);
	if (op < OP_MB)
		printf(" [%d]", wm_place(request));
	if (op == OP_LOAD || op == OP_AWAIT || op == OP_AWAIT_NOT || (op >= OP_CAS && op <= OP_ADD))
		printf(" reads %d", value);
	if (op >= OP_STORE && op <= OP_ADD && (op != OP_CAS || value == wm_old(request)))
		printf(" := %d", (wm_value(request) + (op == OP_ADD ? value : 0)) & 255);
	printf("\n");
}

/* Make the move at @index. Return: its thread's number times 256, plus the value read. */
static int wm_make_move(struct wm *wm, int index)
{
	struct wm_thread *thread;
	int value = 0, i;

	wm_list_moves(wm);
	thread = &wm->threads[wm_moves[index].thread];
	switch (wm_op(thread->request)) {
	case OP_REST:
		for (i = 0; i < wm->nr_threads; i++)
			if (wm_op(wm->threads[i].request) != OP_EXIT)
				wm_catch_up(&wm->threads[i], wm_all_landed(wm));
		break;
	case OP_MB:
		wm_mb(wm, thread);
		if (wm_interrupts(thread->request)) {
			if (wm_op(wm->threads[0].request) != OP_EXIT)
				wm_mb(wm, &wm->threads[0]);
			wm_mb(wm, thread);
		}
		break;
	case OP_RMB:
		thread->seen = thread->loaded;
		break;
	case OP_WMB:
		thread->fenced = thread->stored;
		break;
	default:
		if (thread->request == thread->early)
			thread->early = 0;
		else
			value = wm_access(wm, thread, wm_moves[index].write);
	}
	if (readtrail)
		wm_trace(wm_moves[index].thread, thread->request, value);
	thread->request = 0;
	return wm_moves[index].thread << 8 | value;
}

/* Take a thread's next request. */
static void wm_post(struct wm *wm, int number, int request)
{
	struct wm_thread *thread = &wm->threads[number];

	if (wm_op(request) == OP_EXIT)
		*thread = (struct wm_thread) { .early = thread->early };
	thread->request = request;
	wm_tidy(wm);
}
