// SPDX-License-Identifier: MIT
/* The benchmark module walks a graph without checks, so it must refuse a malformed one. */
#include <errno.h>
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cmocka.h>

#include "../../kmod/bench/abi.h"

/* 0 > 1 and 2 > 0, until a test spoils it. */
static struct input {
	uint32_t starts[4], targets[2], marks[3];
	struct bench_setup setup;
} input;

static void reset(void)
{
	input = (struct input){ .starts = { 0, 1, 1, 2 }, .targets = { 1, 0 } };
	input.setup = (struct bench_setup){ .version = BENCH_ABI_VERSION, .workload = "graph" };
	input.setup.params.n = 3;
	input.setup.params.graph = (struct bench_graph){
		.starts = (uintptr_t)input.starts, .targets = (uintptr_t)input.targets,
		.marks = (uintptr_t)input.marks, .edges = 2,
	};
}

static int call(int dev, unsigned long command, void *argument)
{
	return ioctl(dev, command, argument) ? errno : 0;
}

static int open_device(void **state)
{
	static int dev;

	reset();
	dev = open("/dev/" BENCH_DEVICE, O_RDWR);
	*state = &dev;
	return dev < 0;
}

static int close_device(void **state)
{
	return close(*(int *)*state);
}

static void a_malformed_graph_is_refused(void **state)
{
	struct bench_params *params = &input.setup.params;
	const struct {
		uint32_t *field, value;
	} faults[] = {
		{ &input.starts[0], 1 }, { &input.starts[1], 2 }, { &input.starts[2], 3 },
		{ &input.starts[3], 1 }, { &input.targets[1], 3 }, { &params->graph.root, 3 },
		{ &params->n, 0 }, { &params->n, UINT32_MAX }, { &params->graph.edges, 1 },
		{ &params->graph.edges, BENCH_MAX_EDGES + 1 }, { &params->graph.spanning, 2 },
	};
	struct bench_round round = {};
	int dev = *(int *)*state;

	for (size_t i = 0; i < sizeof(faults) / sizeof(*faults); i++) {
		*faults[i].field = faults[i].value;
		if (call(dev, BENCH_IOC_SETUP, &input.setup) != ERANGE)
			fail_msg("fault %zu is not refused", i);
		reset();
	}
	params->graph.targets = 0;
	assert_int_equal(call(dev, BENCH_IOC_SETUP, &input.setup), EFAULT);
	assert_int_equal(call(dev, BENCH_IOC_ROUND, &round), EINVAL);

	reset();
	assert_int_equal(call(dev, BENCH_IOC_SETUP, &input.setup), 0);
	/* The module has its own copy. */
	input.targets[0] = UINT32_MAX;
	assert_int_equal(call(dev, BENCH_IOC_ROUND, &round), 0);
	assert_int_equal(round.result, 2);
	assert_memory_equal(input.marks, ((uint32_t[]){ 1, 1, 0 }), sizeof(input.marks));
}

static void an_answer_needs_somewhere_to_go(void **state)
{
	struct bench_round round = {};
	int dev = *(int *)*state;

	input.setup.params.graph.marks = 0;
	assert_int_equal(call(dev, BENCH_IOC_SETUP, &input.setup), 0);
	assert_int_equal(call(dev, BENCH_IOC_ROUND, &round), EFAULT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(a_malformed_graph_is_refused, open_device,
						close_device),
		cmocka_unit_test_setup_teardown(an_answer_needs_somewhere_to_go, open_device,
						close_device),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
