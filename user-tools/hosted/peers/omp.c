// SPDX-License-Identifier: GPL-2.0
/* The workloads on OpenMP: tasks for the trees, and work-sharing for the loops. */
#include <omp.h>

#include "bench/work/quicksort.h"
#include "bench/work/spin.h"
#include "bench/work/uts.h"
#include "omp_trees.h"

static __u64 fib(__u32 n)
{
	__u64 a, b;

	if (n < 2)
		return n;
#pragma omp task default(none) shared(a) firstprivate(n)
	a = fib(n - 1);
	b = fib(n - 2);
#pragma omp taskwait
	return a + b;
}

static void run_fib(const struct peer_round *round)
{
#pragma omp parallel
#pragma omp single
	round->answer->result = fib(round->params->n);
}

static struct uts_tally tally;
#pragma omp threadprivate(tally)

/* No node waits for its children: the barrier at the end of the single does. */
static void visit(const struct bench_params *params, struct uts_node parent)
{
	struct uts_node child;

	while (parent.children) {
		uts_child(&params->tree, &parent, --parent.children, &child);
		uts_count(&tally, &child);
		if (!child.children && params->inner_only)
			continue;
#pragma omp task default(none) firstprivate(params, child)
		visit(params, child);
	}
}

static void run_uts(const struct peer_round *round)
{
#pragma omp parallel
	{
#pragma omp single
		{
			struct uts_node root;

			uts_root(&round->params->tree, &root);
			uts_count(&tally, &root);
			visit(round->params, root);
		}
#pragma omp critical
		uts_report(round->answer, &tally);
		tally = (struct uts_tally){};
	}
}

static void run_for(const struct peer_round *round)
{
	__u32 n = round->params->n, steps = round->params->steps;
	__u64 sum = 0;

	_Pragma("omp parallel for schedule(static) reduction(+ : sum)")
	for (__u32 i = 0; i < n; i++)
		sum += spin(i, steps);
	round->answer->result = sum;
}

static void run_skew(const struct peer_round *round)
{
	__u32 n = round->params->n, steps = round->params->steps;
	__u64 sum = 0;

	_Pragma("omp parallel for schedule(dynamic, 8) reduction(+ : sum)")
	for (__u32 i = 0; i < n; i++)
		sum += spin(i, steps * skew_units(i, n));
	round->answer->result = sum;
}

static void quicksort_offer(__u32 *keys, __u32 count, quicksort_cmp cmp)
{
#pragma omp task default(none) firstprivate(keys, count, cmp)
	quicksort(keys, count, cmp);
}

static void run_sort(const struct peer_round *round)
{
#pragma omp parallel
#pragma omp single
	quicksort(round->keys, round->params->n, round->compare);
}

static void start(unsigned int threads)
{
	omp_set_num_threads((int)threads);
}

static const struct peer_workload workloads[] = {
	{ "fib", run_fib }, { "nqueens", run_nqueens }, { "skynet", run_skynet },
	{ "uts", run_uts }, { "for", run_for }, { "skew", run_skew }, { "sort", run_sort },
	{}
};

const struct peer kws_peer = { start, workloads };
