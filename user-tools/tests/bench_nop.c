// SPDX-License-Identifier: MIT
/*
 * bench_nop ROUNDS: what an entry that does nothing costs, alone and in a batch, on
 * /dev/kws and on io_uring. Prints "WAY NANOSECONDS" for each way in each round.
 *
 * Packages: liburing
 */
#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <liburing.h>

#include "libkws.h"

#define BATCH 256
#define SAMPLE_NS 200e6

static int dev;
static struct kws_entry entries[BATCH];
static struct io_uring ring;

static void require(bool good, const char *what)
{
	if (!good)
		errx(EXIT_FAILURE, "%s failed", what);
}

static void by_run(unsigned int count)
{
	require(!kws_run_batch(dev, entries, count, NULL), "kws_run_batch()");
}

static void by_submit(unsigned int count)
{
	struct kws_wait result;
	uint32_t id;

	require(!kws_submit_batch(dev, entries, count, 0, &id), "kws_submit_batch()");
	require(!kws_wait_batch(dev, id, -1, &result) && !result.status && !result.failed,
		"kws_wait_batch()");
}

static void by_ring(unsigned int count, unsigned int flags)
{
	struct io_uring_cqe *results[BATCH];

	for (unsigned int i = 0; i < count; i++) {
		struct io_uring_sqe *request = io_uring_get_sqe(&ring);

		io_uring_prep_nop(request);
		io_uring_sqe_set_flags(request, flags);
	}
	require(io_uring_submit_and_wait(&ring, count) == (int)count, "io_uring_submit_and_wait()");
	require(!io_uring_wait_cqe_nr(&ring, results, count), "io_uring_wait_cqe_nr()");
	require(io_uring_peek_batch_cqe(&ring, results, count) == count,
		"io_uring_peek_batch_cqe()");
	for (unsigned int i = 0; i < count; i++)
		require(!results[i]->res, "IORING_OP_NOP");
	io_uring_cq_advance(&ring, count);
}

static void by_ring_inline(unsigned int count)
{
	by_ring(count, 0);
}

/* Like kws, this hands each entry to another thread. */
static void by_ring_workers(unsigned int count)
{
	by_ring(count, IOSQE_ASYNC);
}

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void sample(const char *name, void (*way)(unsigned int count), unsigned int count)
{
	double start, elapsed, done = 0;

	way(count);
	start = now_ns();
	do {
		/* Reading the clock is not to count for more against single entries. */
		for (unsigned int i = 0; i < BATCH / count; i++)
			way(count);
		done += BATCH;
		elapsed = now_ns() - start;
	} while (elapsed < SAMPLE_NS);
	printf("%s-%u %.0f\n", name, count, elapsed / done);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*way)(unsigned int count);
	} ways[] = {
		{ "run", by_run },
		{ "submit", by_submit },
		{ "uring", by_ring_inline },
		{ "uring-async", by_ring_workers },
		{}
	};
	long rounds = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
	struct kws_op_info nop;

	if (rounds <= 0)
		errx(2, "usage: bench_nop ROUNDS");
	dev = kws_open();
	require(dev >= 0 && !kws_find_op(dev, "nop", &nop), "finding nop on " KWS_DEVICE_PATH);
	require(!io_uring_queue_init(BATCH, &ring, 0), "io_uring_queue_init()");
	for (size_t i = 0; i < BATCH; i++)
		entries[i].op = nop.id;
	while (rounds--) {
		for (size_t i = 0; ways[i].name; i++) {
			sample(ways[i].name, ways[i].way, 1);
			sample(ways[i].name, ways[i].way, BATCH);
		}
	}
	return 0;
}
