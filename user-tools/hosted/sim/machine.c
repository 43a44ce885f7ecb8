// SPDX-License-Identifier: GPL-2.0
/*
 * The shim's host as a simulation. Each thread is a coroutine with a clock of its own, and the
 * one whose clock is earliest runs. Threads of one CPU do not slow each other down.
 *
 * Nothing here may use a marked access, which would be charged for.
 */
#undef _FORTIFY_SOURCE	/* it forbids a jump to another stack */
#include <setjmp.h>
#include <stdlib.h>
#include <ucontext.h>

#include "machine.h"

/* A thread may get this far ahead of the others before it gives way. */
#define LEAD_NS		100
#define STACK_SIZE	(THREAD_SIZE + 64UL * SZ_1K)
#define FUTEX_BITS	12

struct fiber {
	struct task_struct *task;
	void (*body)(struct task_struct *task);
	s64 now;		/* while it waits: its deadline */
	s64 slept;		/* when its latest wait began */
	unsigned int place;	/* in the heap; 0 if it runs, or has no deadline */
	int *word;		/* what it waits on, or NULL */
	struct fiber *next;	/* among those whose words hash alike */
	bool started;
	int ended;
	void *stack;
	jmp_buf resume;
};

bool sim_measuring;
u64 sim_wakeups;

static struct fiber fibers[NR_CPUS], *running;
static struct fiber *heap[NR_CPUS + 1], *waiting[BIT(FUTEX_BITS)];
static unsigned int heap_size;
static s64 busy_ns;

/* Put @fiber into the heap, starting from the vacant @place. */
static void sift(struct fiber *fiber, unsigned int place)
{
	for (;;) {
		unsigned int other = 2 * place;

		if (other < heap_size && heap[other + 1]->now < heap[other]->now)
			other++;
		if (place > 1 && fiber->now < heap[place / 2]->now)
			other = place / 2;
		else if (other > heap_size || heap[other]->now >= fiber->now)
			break;
		heap[place] = heap[other];
		heap[place]->place = place;
		place = other;
	}
	heap[place] = fiber;
	fiber->place = place;
}

static void resume_at(struct fiber *fiber, s64 when)
{
	fiber->now = when;
	sift(fiber, fiber->place ?: ++heap_size);
}

static void fiber_main(void)
{
	running->body(running->task);
	host_exit();
}

static __noreturn void run_earliest(void)
{
	static ucontext_t context;

	WARN(!heap_size, "every simulated thread is asleep\n");
	running = heap[1];
	if (--heap_size)
		sift(heap[heap_size + 1], 1);
	running->place = 0;
	current = running->task;
	if (running->started)
		_longjmp(running->resume, 1);
	running->started = true;
	getcontext(&context);
	context.uc_stack = (stack_t){ .ss_sp = running->stack, .ss_size = STACK_SIZE };
	makecontext(&context, fiber_main, 0);
	setcontext(&context);
	abort();
}

static noinline void pause_until(s64 when)
{
	if (when != KTIME_MAX)
		resume_at(running, when);
	if (!_setjmp(running->resume))
		run_earliest();
}

void host_spend(s64 ns)
{
	running->now += ns;
	busy_ns += ns;
	if (heap_size && running->now > heap[1]->now + LEAD_NS)
		pause_until(running->now);
}

void host_charge(uintptr_t address, bool write)
{
	if (sim_measuring)
		host_spend(sim_access(address, write, current->cpu, running->now) - running->now);
}

static struct fiber **chain_of(const int *word)
{
	return &waiting[hash_ptr(word, FUTEX_BITS)];
}

static void stop_waiting(struct fiber *fiber)
{
	struct fiber **link = chain_of(fiber->word);

	while (*link != fiber)
		link = &(*link)->next;
	*link = fiber->next;
	fiber->word = NULL;
}

void host_wait(int *word, int value, s64 deadline)
{
	struct fiber *self = running;

	if (*word != value)
		return;
	self->word = word;
	self->next = *chain_of(word);
	*chain_of(word) = self;
	self->slept = self->now;
	pause_until(max(deadline, self->now));
	if (self->word)
		stop_waiting(self);
}

void host_wake(int *word)
{
	struct fiber *fiber, *next;

	for (fiber = *chain_of(word); fiber; fiber = next) {
		next = fiber->next;
		if (fiber->word != word)
			continue;
		stop_waiting(fiber);
		resume_at(fiber, max(running->now + SIM_WAKE_NS, fiber->slept));
		sim_wakeups += sim_measuring && !fiber->task->is_interrupt;
	}
	host_spend(SIM_WAKER_NS);
}

struct host_shape host_boot(struct task_struct *first, unsigned int cpus)
{
	running = &fibers[first->number];
	*running = (struct fiber){ .task = first, .started = true };
	return (struct host_shape){ cpus, SIM_PER_CORE, SIM_PER_LLC, SIM_PER_NODE };
}

int host_start(struct task_struct *task, void (*body)(struct task_struct *task))
{
	struct fiber *fiber = &fibers[task->number];
	void *stack = fiber->stack ?: malloc(STACK_SIZE);

	if (!stack)
		return -ENOMEM;
	*fiber = (struct fiber){ .task = task, .body = body, .stack = stack };
	resume_at(fiber, running->now);
	return 0;
}

void host_exit(void)
{
	running->ended = true;
	host_wake(&running->ended);
	run_earliest();
}

void host_join(struct task_struct *task)
{
	while (!fibers[task->number].ended)
		host_wait(&fibers[task->number].ended, false, KTIME_MAX);
}

s64 host_now(void)
{
	host_spend(SIM_CLOCK_NS);
	return running->now;
}

s64 host_roughly_now(void)
{
	return running->now;
}

s64 host_busy_ns(void)
{
	return busy_ns;
}

void host_yield(void)
{
	host_spend(LEAD_NS);
}

/* Memory is sequentially consistent, so this is only the wait for an interrupt's answer. */
void host_barrier(void)
{
	host_spend(SIM_WAKE_NS);
}

/* A task's CPU is only a number. */
void host_confine(struct task_struct *task, const struct cpumask *mask) {}
