// SPDX-License-Identifier: GPL-2.0
/*
 * Handing a request over pays only if it is costly, its caller has more to send meanwhile, and
 * another CPU is free. The crypto API tells none of that, so this file finds it out.
 *
 * Cost. Requests that run in their caller are timed. Disturbances only add time, so a length
 * that was cheap once is cheap until the key changes, and is never timed again.
 *
 * More to send. A "burst" is a run of requests from one CPU with short gaps, such as the sectors
 * of a bio. It is expected to be as long as recent ones; or, once it is longer, to go on for as
 * long again. Its first request always runs in the caller, and so do those that workers would
 * finish after the expected end.
 *
 * A free CPU. It counts as "harm" if a worker starts late or keeps another task from its CPU, or
 * if a caller only waits for it. Work on a free CPU makes up for harm. Too much begins a "pause",
 * in which callers do all the work. So does the sight of a caller on every CPU. Pauses double for
 * as long as workers do little good between them.
 */
#include <linux/moduleparam.h>
#include <linux/percpu.h>
#include <linux/sched/clock.h>
#include <linux/sched/stat.h>

#include "pace.h"

/* A job, and moving the request and its data to another CPU, cost about this much. */
#define CHEAP_NS		1000
#define MIN_GAP_NS		1500
/* The most that a sleeping worker should need to start, and what counts as far too long. */
#define WAKE_NS			(50 * NSEC_PER_USEC)
#define LATE_NS			(500 * NSEC_PER_USEC)
#define MAX_COST_NS		NSEC_PER_SEC

#define MIN_PAUSE_NS		NSEC_PER_MSEC
#define MAX_PAUSE_NS		(256 * NSEC_PER_MSEC)
/* So much work on free CPUs shows that the last pause was long enough. */
#define ENOUGH_GAIN_NS		(2 * NSEC_PER_MSEC)

/* Harm is in nanoseconds. No single request does enough to begin a pause. */
#define HARM_CROWDED_MAX	(50 * NSEC_PER_USEC)
#define HARM_AWAITED		(150 * NSEC_PER_USEC)
#define HARM_LATE		(250 * NSEC_PER_USEC)
#define MAX_HARM		(500 * NSEC_PER_USEC)

/*
 * Pending requests for each other CPU. A few keep it fed while the caller computes one of its
 * own. The caller of an ordered flow gives up its CPU to the completions, so it leaves more.
 */
#define DEPTH_UNORDERED		2
#define DEPTH_ORDERED		128

/* Hints, as in struct pace: callers may be preempted, and move to another CPU. */
struct pace_burst {
	u64 last_seen;		/* when its latest request ended, or was handed over */
	u32 cost_ns;		/* of a request, smoothed */
	u32 length;		/* in requests, so far */
	u32 previous;		/* the length of the burst before */
	u32 expected;		/* the greater of that and the one before it */
	u32 handed;		/* how many of its latest requests were handed over, in a row */
};

struct kws_queue *pace_queue;

bool pace_eager __read_mostly;
module_param_named(eager, pace_eager, bool, 0644);
MODULE_PARM_DESC(eager, "Hand over every request, even at a loss; for tests");

unsigned int pace_backlog __read_mostly = 4096;

static int set_backlog(const char *text, const struct kernel_param *param)
{
	return param_set_uint_minmax(text, param, 1, 1 << 20);
}

static const struct kernel_param_ops backlog_ops = { .set = set_backlog, .get = param_get_uint };
module_param_cb(backlog, &backlog_ops, &pace_backlog, 0444);
MODULE_PARM_DESC(backlog, "The most requests in flight for one key and direction, 1 to 1048576");

int pace_init(struct pace *pace, bool ordered)
{
	*pace = (struct pace){ .ordered = ordered };
	pace->bursts = alloc_percpu(struct pace_burst);
	return pace->bursts ? 0 : -ENOMEM;
}

/* Any context. */
void pace_exit(struct pace *pace)
{
	free_percpu(pace->bursts);
}

void pace_forget_cost(struct pace *pace)
{
	WRITE_ONCE(pace->cheap_bytes, 0);
}

static void begin_pause(struct pace *pace)
{
	u64 now = local_clock(), since = now - READ_ONCE(pace->paused_at);
	u64 pause = READ_ONCE(pace->pause_ns);

	/* This harm is from requests from before the pause. */
	if (since < pause)
		return;
	pause = READ_ONCE(pace->gain_ns) < ENOUGH_GAIN_NS ? pause * 2 : pause / 4;
	WRITE_ONCE(pace->gain_ns, 0);
	WRITE_ONCE(pace->pause_ns, clamp_t(u64, pause, MIN_PAUSE_NS, MAX_PAUSE_NS));
	WRITE_ONCE(pace->paused_at, now);
}

static void add_harm(struct pace *pace, int more)
{
	int before = READ_ONCE(pace->harm), harm = max(before + more, 0);

	if (harm >= MAX_HARM) {
		begin_pause(pace);
		harm = 0;
	}
	if (harm != before)
		WRITE_ONCE(pace->harm, harm);
}

/* Add a request to @burst, or start another with it. Return: how many more to expect. */
static u32 count_request(struct pace *pace, struct pace_burst *burst, u64 now, bool busy)
{
	u32 length = READ_ONCE(burst->length), expected = READ_ONCE(burst->expected);
	u32 handed = READ_ONCE(burst->handed);
	u64 cost = READ_ONCE(burst->cost_ns);
	/* Between two packets lies the network stack; between two sectors, next to nothing. */
	u64 gap = pace->ordered ? 3 * cost : max_t(u64, cost / 4, MIN_GAP_NS);

	/* Waking a worker may take the caller longer than any such gap. */
	if (handed && busy)
		gap = U64_MAX;
	/* A caller that waits for its request cannot be back before that is computed. */
	else if (handed == 1)
		gap = cost;
	if (now - READ_ONCE(burst->last_seen) > gap) {
		if (handed == 1)
			add_harm(pace, HARM_AWAITED);
		WRITE_ONCE(burst->handed, 0);
		/* An interrupt can cut a burst in two, so one short burst proves little. */
		WRITE_ONCE(burst->expected, max(length, READ_ONCE(burst->previous)));
		WRITE_ONCE(burst->previous, length);
		WRITE_ONCE(burst->length, 1);
		return 0;
	}
	WRITE_ONCE(burst->length, length + 1);
	return length < expected ? expected - length - 1 : length;
}

static bool is_paused(const struct pace *pace, u64 now)
{
	return now - READ_ONCE(pace->paused_at) < READ_ONCE(pace->pause_ns);
}

static bool pays(const struct pace *pace, u64 cost, u32 to_come, unsigned int pending,
		 bool underway)
{
	unsigned int helpers = kws_queue_cpus(pace_queue) - 1;

	if (pending >= helpers * (pace->ordered ? DEPTH_ORDERED : DEPTH_UNORDERED))
		return false;
	if (underway)
		return true;
	if (pending)
		return to_come > pending / helpers;
	return to_come * cost > WAKE_NS + cost;
}

/* It stops at the first CPU that is not, so it is slow only just before a pause. */
static bool all_are_callers(const struct pace *pace, const struct pace_ticket *ticket, u64 cost)
{
	unsigned int cpu;

	for_each_online_cpu(cpu) {
		u64 seen = READ_ONCE(per_cpu_ptr(pace->bursts, cpu)->last_seen);

		if (cpu != ticket->cpu && (s64)(ticket->start - seen) > (s64)(cost + MIN_GAP_NS))
			return false;
	}
	return true;
}

/**
 * pace_hand_over() - decide where a request runs
 * @pace: of its transform and direction
 * @ticket: filled in
 * @underway: it must complete after earlier ones that are in flight, wherever it runs
 *
 * Return: true if a worker must call pace_worker_starts() and compute it; false if the caller
 * must compute it, and call pace_caller_done() unless the child has deferred it.
 */
bool pace_hand_over(struct pace *pace, struct pace_ticket *ticket, bool underway)
{
	unsigned int pending = atomic_read(&pace->pending);
	struct pace_burst *burst;
	bool hand_over;
	u32 to_come, cost;

	ticket->cpu = raw_smp_processor_id();
	ticket->start = local_clock();
	burst = per_cpu_ptr(pace->bursts, ticket->cpu);
	cost = READ_ONCE(burst->cost_ns);
	to_come = count_request(pace, burst, ticket->start, pending || underway);
	hand_over = !is_paused(pace, ticket->start) && pays(pace, cost, to_come, pending, underway);
	if (hand_over && !underway && all_are_callers(pace, ticket, cost)) {
		begin_pause(pace);
		hand_over = false;
	}
	hand_over = (hand_over || READ_ONCE(pace_eager)) && pending < pace_backlog;
	WRITE_ONCE(burst->handed, hand_over ? READ_ONCE(burst->handed) + 1 : 0);
	if (hand_over) {
		WRITE_ONCE(burst->last_seen, ticket->start);
		ticket->cost_ns = cost;
		ticket->first = atomic_inc_return(&pace->pending) == 1;
	}
	return hand_over;
}

void pace_caller_done(struct pace *pace, const struct pace_ticket *ticket, unsigned int bytes,
		      int err)
{
	struct pace_burst *burst = per_cpu_ptr(pace->bursts, ticket->cpu);
	u64 now = local_clock(), cost = READ_ONCE(burst->cost_ns);
	u64 took = min_t(u64, now - ticket->start, MAX_COST_NS);

	WRITE_ONCE(burst->last_seen, now);
	/* A refusal takes no time, and the clocks of two CPUs need not agree. */
	if (err || ticket->cpu != raw_smp_processor_id())
		return;
	if (took < CHEAP_NS && bytes >= READ_ONCE(pace->cheap_bytes))
		WRITE_ONCE(pace->cheap_bytes, bytes + 1);
	/* It falls at once and rises slowly, because the caller may have been interrupted. */
	WRITE_ONCE(burst->cost_ns, cost ? min(took, cost + cost / 8 + 1) : took);
}

void pace_worker_starts(struct pace *pace, const struct pace_ticket *ticket)
{
	int harm = 0, weight = min_t(u32, ticket->cost_ns, HARM_CROWDED_MAX);

	/* Waiting for the requests before it would say nothing about the CPUs. */
	if (ticket->first && (s64)(local_clock() - ticket->start) > LATE_NS + ticket->cost_ns)
		harm += HARM_LATE;
	/* On the caller's own CPU, the task that waits is likely to be the caller. */
	if (ticket->cpu != raw_smp_processor_id())
		harm += single_task_running() ? -weight : weight;
	if (harm < 0 && READ_ONCE(pace->gain_ns) < ENOUGH_GAIN_NS)
		WRITE_ONCE(pace->gain_ns, READ_ONCE(pace->gain_ns) + ticket->cost_ns);
	add_harm(pace, harm);
	atomic_dec(&pace->pending);
}
