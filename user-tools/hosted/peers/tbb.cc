// SPDX-License-Identifier: GPL-2.0
/* The workloads on oneTBB, each with the construct that its guide gives for that shape. */
#include <numeric>
#include <vector>

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_invoke.h>
#include <oneapi/tbb/parallel_reduce.h>
#include <oneapi/tbb/parallel_sort.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include "bench/work/spin.h"
#include "bench/work/uts.h"
#include "peer.h"

namespace nqueens {
#include "bench/work/nqueens.h"
}

namespace skynet {
#include "bench/work/skynet.h"
}

namespace {

tbb::task_arena arena;

__u64 fib(__u32 n)
{
	__u64 a, b;

	if (n < 2)
		return n;
	tbb::parallel_invoke([&] { a = fib(n - 1); }, [&] { b = fib(n - 2); });
	return a + b;
}

template <typename Tree> __u64 sum_of(Tree tree)
{
	Tree child;

	if (!tree_next(&tree, &child))
		return tree_value(&tree);

	__u64 sums[BENCH_MAX_QUEENS], *end = sums;
	tbb::task_group group;

	do {
		group.run([child, sum = end++] { *sum = sum_of(child); });
	} while (tree_next(&tree, &child));
	group.wait();
	return std::accumulate(sums, end, tree_value(&tree));
}

/* One group for the whole tree, so that no node waits for its children. */
class uts_search {
	struct alignas(64) slot : uts_tally {};

	const bench_params &params;
	std::vector<slot> tallies;
	tbb::task_group group;

	void visit(uts_node parent)
	{
		uts_tally *tally = &tallies[tbb::this_task_arena::current_thread_index()];
		uts_node child;

		while (parent.children) {
			uts_child(&params.tree, &parent, --parent.children, &child);
			uts_count(tally, &child);
			if (child.children || !params.inner_only)
				group.run([this, child] { visit(child); });
		}
	}

public:
	explicit uts_search(const peer_round *round) :
		params(*round->params), tallies(arena.max_concurrency())
	{
		uts_node root;

		uts_root(&params.tree, &root);
		uts_count(tallies.data(), &root);
		group.run_and_wait([&] { visit(root); });
		for (const uts_tally &tally : tallies)
			uts_report(round->answer, &tally);
	}
};

template <typename Value> void loop(const peer_round *round, Value value)
{
	using range = tbb::blocked_range<__u32>;

	round->answer->result = tbb::parallel_reduce(
		range(0, round->params->n), __u64{},
		[&](const range &part, __u64 sum) {
			for (__u32 i = part.begin(); i != part.end(); i++)
				sum += value(i);
			return sum;
		},
		std::plus<>());
}

void run_fib(const peer_round *round)
{
	round->answer->result = fib(round->params->n);
}

void run_nqueens(const peer_round *round)
{
	round->answer->result = sum_of(nqueens::tree_root(round->params->n));
}

void run_skynet(const peer_round *round)
{
	round->answer->result = sum_of(skynet::tree_root(round->params->n));
}

void run_uts(const peer_round *round)
{
	uts_search search(round);
}

void run_for(const peer_round *round)
{
	loop(round, [steps = round->params->steps](__u32 i) { return spin(i, steps); });
}

void run_skew(const peer_round *round)
{
	const bench_params *params = round->params;

	loop(round, [params](__u32 i) { return spin(i, params->steps * skew_units(i, params->n)); });
}

void run_sort(const peer_round *round)
{
	tbb::parallel_sort(round->keys, round->keys + round->params->n,
			   [compare = round->compare](const __u32 &a, const __u32 &b) {
				   return compare(&a, &b, nullptr) < 0;
			   });
}

template <void (*run)(const peer_round *)> void in_arena(const peer_round *round)
{
	arena.execute([round] { run(round); });
}

void start(unsigned int threads)
{
	static tbb::global_control most(tbb::global_control::max_allowed_parallelism, threads);

	arena.initialize(static_cast<int>(threads));
}

const peer_workload workloads[] = {
	{ "fib", in_arena<run_fib> },	  { "nqueens", in_arena<run_nqueens> },
	{ "skynet", in_arena<run_skynet> }, { "uts", in_arena<run_uts> },
	{ "for", in_arena<run_for> },	  { "skew", in_arena<run_skew> },
	{ "sort", in_arena<run_sort> },	  {}
};

} /* namespace */

const peer kws_peer = { start, workloads };
