// SPDX-License-Identifier: GPL-2.0
/* Joins. Pools here have no spares, so who can run a task is known. */
#include "compat.h"
#include "sched/sched.h"
#include "../common/fib.h"
#include "rig.h"

struct scene;

/* A task that notes who ran it, and then plays its part. */
struct actor {
	struct kws_task task;
	struct scene *scene;
	int (*part)(struct kws_ctx *ctx, struct scene *scene);
	struct task_struct *thread;
};

struct scene {
	struct kws_job job;
	struct actor root, child, grandchild, last;
	struct kws_queue *queue;
	struct rig_job *other;
	bool late;
};

static int act(struct kws_ctx *ctx, struct kws_task *task)
{
	struct actor *actor = container_of(task, struct actor, task);

	WRITE_ONCE(actor->thread, current);
	return actor->part ? actor->part(ctx, actor->scene) : 0;
}

static int open_scene(struct kws_ctx *ctx, struct kws_task *task)
{
	return act(ctx, &container_of(task, struct scene, job.task)->root.task);
}

static int play(struct scene *scene, bool help)
{
	struct kws_job_attr attr = { .help = help };

	scene->root.scene = scene;
	scene->child.scene = scene;
	scene->grandchild.scene = scene;
	scene->last.scene = scene;
	kws_job_init(&scene->job, open_scene, &attr);
	return rig_on_worker(scene->queue, &scene->job);
}

/* Fork @actor, and join it only once a thief has it. */
static int hand_over(struct kws_ctx *ctx, struct actor *actor)
{
	bool stolen;

	kws_fork(ctx, &actor->task, act);
	stolen = rig_spin_until(READ_ONCE(actor->thread));
	return kws_join(ctx, &actor->task, act) ?: stolen ? 0 : -ETIME;
}

static int hand_over_child(struct kws_ctx *ctx, struct scene *scene)
{
	return hand_over(ctx, &scene->child);
}

static bool asleep(const struct actor *actor)
{
	return READ_ONCE(actor->thread->__state) == TASK_IDLE;
}

static int hand_over_grandchild(struct kws_ctx *ctx, struct scene *scene)
{
	if (scene->late && !rig_spin_until(asleep(&scene->root)))
		return -ETIME;
	return hand_over(ctx, &scene->grandchild);
}

static int fail(struct kws_ctx *ctx, struct scene *scene)
{
	return -EILSEQ;
}

static void a_stolen_childs_error_reaches_its_join(struct kunit *test)
{
	struct scene scene = { .root.part = hand_over_child, .child.part = fail };

	scene.queue = rig_private(test, 2, -1);
	KUNIT_EXPECT_EQ(test, play(&scene, false), -EILSEQ);
	KUNIT_EXPECT_TRUE(test, scene.child.thread != scene.root.thread);
}

static int forgive_child(struct kws_ctx *ctx, struct scene *scene)
{
	kws_fork(ctx, &scene->child.task, act);
	if (kws_join(ctx, &scene->child.task, act) != -EILSEQ)
		return -EINVAL;
	return kws_call(ctx, &scene->last.task, act);
}

static void a_handled_error_does_not_fail_the_job(struct kunit *test)
{
	struct scene scene = { .root.part = forgive_child, .child.part = fail };

	KUNIT_EXPECT_EQ(test, play(&scene, false), 0);
	KUNIT_EXPECT_TRUE(test, scene.last.thread);
}

static void expect_leapfrog(struct kunit *test, bool late)
{
	struct scene scene = { .root.part = hand_over_child, .child.part = hand_over_grandchild,
			       .late = late };
	struct kws_queue_attr attr = { .pool = rig_pool(test, 2, -1) };
	struct kws_stats stats;

	scene.queue = rig_queue(test, &attr);
	KUNIT_EXPECT_EQ(test, play(&scene, false), 0);
	KUNIT_EXPECT_PTR_EQ(test, scene.grandchild.thread, scene.root.thread);
	kws_pool_stats(attr.pool, &stats);
	KUNIT_EXPECT_EQ(test, stats.leapfrogs, 1);
	KUNIT_EXPECT_EQ(test, stats.tasks, 3);
}

static void a_joiner_leapfrogs(struct kunit *test)
{
	expect_leapfrog(test, false);
}

static void a_late_fork_wakes_the_joiner(struct kunit *test)
{
	expect_leapfrog(test, true);
}

/* Keeps the root from joining, and so from taking the grandchild itself. */
static int stand_back(struct kws_ctx *ctx, struct scene *scene)
{
	bool ready;

	kws_fork(ctx, &scene->child.task, act);
	ready = rig_spin_until(READ_ONCE(scene->late));
	return kws_join(ctx, &scene->child.task, act) ?: ready ? 0 : -ETIME;
}

static int wait_without_helping(struct kws_ctx *ctx, struct scene *scene)
{
	struct kws_worker *worker = kws_worker_of(ctx);
	long slack = worker->slack;
	int err;

	worker->slack = 0;
	err = hand_over(ctx, &scene->grandchild);
	worker->slack = slack;
	return err;
}

static int hand_over_last(struct kws_ctx *ctx, struct scene *scene)
{
	bool ready = rig_spin_until(asleep(&scene->child));

	kws_fork(ctx, &scene->last.task, act);
	WRITE_ONCE(scene->late, true);
	ready &= rig_spin_until(READ_ONCE(scene->last.thread));
	return kws_join(ctx, &scene->last.task, act) ?: ready ? 0 : -ETIME;
}

static void leapfrogging_is_transitive(struct kunit *test)
{
	struct scene scene = { .root.part = stand_back, .child.part = wait_without_helping,
			       .grandchild.part = hand_over_last };

	scene.queue = rig_private(test, 3, -1);
	KUNIT_EXPECT_EQ(test, play(&scene, false), 0);
	KUNIT_EXPECT_PTR_EQ(test, scene.last.thread, scene.root.thread);
}

static int tempt_with_a_job(struct kws_ctx *ctx, struct scene *scene)
{
	int err = kws_submit(scene->queue, &scene->other->job);

	if (!rig_spin_until(asleep(&scene->root)))
		return -ETIME;
	return err ?: atomic_read(&scene->other->started) ? -EPERM : 0;
}

static void a_join_runs_no_other_job(struct kunit *test)
{
	struct scene scene = { .root.part = hand_over_child, .child.part = tempt_with_a_job };

	scene.other = rig_jobs(test, 1);
	scene.queue = rig_private(test, 2, -1);
	KUNIT_EXPECT_EQ(test, play(&scene, false), 0);
	KUNIT_EXPECT_EQ(test, kws_wait(&scene.other->job), 0);
}

/* Here "child" and "grandchild" are siblings. The root waits for one while the other has work. */
static int fork_siblings(struct kws_ctx *ctx, struct scene *scene)
{
	bool ready;
	int err;

	kws_fork(ctx, &scene->child.task, act);
	kws_fork(ctx, &scene->grandchild.task, act);
	ready = rig_spin_until(READ_ONCE(scene->late) && READ_ONCE(scene->grandchild.thread));
	err = kws_join(ctx, &scene->grandchild.task, act);
	return kws_join(ctx, &scene->child.task, act) ?: err ?: ready ? 0 : -ETIME;
}

static int offer_last(struct kws_ctx *ctx, struct scene *scene)
{
	bool taken = rig_spin_until(READ_ONCE(scene->grandchild.thread));

	kws_fork(ctx, &scene->last.task, act);
	WRITE_ONCE(scene->late, true);
	taken &= rig_spin_until(READ_ONCE(scene->last.thread));
	return kws_join(ctx, &scene->last.task, act) ?: taken ? 0 : -ETIME;
}

/* Succeeds if the root ran its nephew while waiting for us; -EAGAIN if it slept instead. */
static int outwait_root(struct kws_ctx *ctx, struct scene *scene)
{
	if (!rig_spin_until(asleep(&scene->root)))
		return -ETIME;
	return READ_ONCE(scene->last.thread) == scene->root.thread ? 0 : -EAGAIN;
}

static int play_siblings(struct kunit *test, bool help)
{
	struct scene scene = { .root.part = fork_siblings, .child.part = offer_last,
			       .grandchild.part = outwait_root };

	scene.queue = rig_private(test, 3, -1);
	return play(&scene, help);
}

static void by_default_a_join_leaves_a_siblings_work_alone(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, play_siblings(test, false), -EAGAIN);
}

static void a_helping_join_takes_a_siblings_work(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, play_siblings(test, true), 0);
}

static void both_policies_compute_fib(struct kunit *test)
{
	unsigned int round;
	u64 result;

	for (round = 0; round < rig_rounds(200); round++) {
		KUNIT_ASSERT_EQ(test, rig_fib(NULL, 18, round % 2, &result), 0);
		KUNIT_ASSERT_EQ(test, result, 2584);
	}
}

#define WIDTH (4 * KWS_DEQUE_SLOTS)

struct fan {
	struct kws_job job;
	struct rig_job *thief;
	struct kws_worker *forker;
	struct completion stolen;
	bool sleeps;
	struct blade {
		struct kws_task task;
		atomic_t runs;
	} blades[WIDTH];
};

static int blade_body(struct kws_ctx *ctx, struct kws_task *task)
{
	atomic_inc(&container_of(task, struct blade, task)->runs);
	return 0;
}

static int fan_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct fan *fan = container_of(task, struct fan, job.task);
	int err = 0, i;

	for (i = 0; i < WIDTH; i++)
		kws_fork(ctx, &fan->blades[i].task, blade_body);
	while (i--)
		err = kws_join(ctx, &fan->blades[i].task, blade_body) ?: err;
	return err;
}

static void forks_past_a_full_deque_run_once(struct kunit *test)
{
	struct fan *fan = rig_alloc(test, sizeof(*fan));
	int rounds = rig_rounds(200), i;

	kws_job_init(&fan->job, fan_body, NULL);
	for (i = 0; i < rounds; i++)
		KUNIT_ASSERT_EQ(test, kws_run(NULL, &fan->job), 0);
	for (i = 0; i < WIDTH; i++)
		KUNIT_ASSERT_EQ(test, atomic_read(&fan->blades[i].runs), rounds);
}

#define IDLE_WIDTH 32

/* The thief is let go after the last fork, so it must seize all but the first few. */
static int idle_fan_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct fan *fan = container_of(task, struct fan, job.task);
	int err = 0, i;

	for (i = 0; i < IDLE_WIDTH; i++)
		kws_fork(ctx, &fan->blades[i].task, blade_body);
	WRITE_ONCE(fan->forker, kws_worker_of(ctx));
	if (fan->sleeps)
		wait_for_completion(&fan->stolen);
	else if (!rig_spin_until(completion_done(&fan->stolen)))
		err = -ETIME;
	while (i--)
		err = kws_join(ctx, &fan->blades[i].task, blade_body) ?: err;
	return err;
}

static bool has_forked(const struct fan *fan)
{
	const struct kws_worker *forker = READ_ONCE(fan->forker);

	if (!forker || !fan->sleeps)
		return forker;
	return READ_ONCE(forker->state) == KWS_ASLEEP && !kws_task_is_active(forker->task, true);
}

/* Return: how often the forker was interrupted. */
static unsigned long steal_all(struct kunit *test, bool sleeps)
{
	struct fan *fan = rig_alloc(test, sizeof(*fan));
	struct kws_queue *queue;
	int i;

	fan->sleeps = sleeps;
	init_completion(&fan->stolen);
	fan->thief = rig_jobs(test, 1);
	queue = rig_private(test, 2, -1);
	rig_hold(test, queue, fan->thief, RIG_SPIN);
	kws_job_init(&fan->job, idle_fan_body, NULL);
	KUNIT_ASSERT_EQ(test, kws_submit(queue, &fan->job), 0);
	KUNIT_EXPECT_TRUE(test, rig_sleep_until(has_forked(fan)));
	rig_release(fan->thief);
	KUNIT_EXPECT_TRUE(test, rig_sleep_until(atomic_read(&fan->blades[IDLE_WIDTH - 1].runs)));
	complete(&fan->stolen);
	KUNIT_EXPECT_EQ(test, kws_wait(&fan->job), 0);
	for (i = 0; i < IDLE_WIDTH; i++)
		KUNIT_EXPECT_EQ(test, atomic_read(&fan->blades[i].runs), 1);
	return READ_ONCE(fan->forker->interrupts);
}

static void a_busy_forker_loses_its_forks_for_one_interrupt(struct kunit *test)
{
	KUNIT_EXPECT_LE(test, steal_all(test, false), 1);
}

static void a_sleeping_forker_loses_its_forks_for_none(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, steal_all(test, true), 0);
}

/* Long enough, with interrupts off, for a thief to take what is on offer and insist on more. */
static int fork_without_interrupts(struct kws_ctx *ctx, struct kws_task *task)
{
	struct fan *fan = container_of(task, struct fan, job.task);
	ktime_t end = ktime_get() + 2 * NSEC_PER_MSEC;
	int err = 0, i;

	local_irq_disable();
	for (i = 0; i < IDLE_WIDTH; i++) {
		kws_fork(ctx, &fan->blades[i].task, blade_body);
		if (i == IDLE_WIDTH / 2)
			rig_release(fan->thief);
		while (i == IDLE_WIDTH / 2 && ktime_get() < end)
			cpu_relax();
	}
	local_irq_enable();
	while (i--)
		err = kws_join(ctx, &fan->blades[i].task, blade_body) ?: err;
	return err;
}

static void a_body_may_fork_with_interrupts_off(struct kunit *test)
{
	struct fan *fan = rig_alloc(test, sizeof(*fan));
	struct kws_queue *queue;
	int i;

	fan->thief = rig_jobs(test, 1);
	queue = rig_private(test, 2, -1);
	rig_hold(test, queue, fan->thief, RIG_SPIN);
	kws_job_init(&fan->job, fork_without_interrupts, NULL);
	KUNIT_EXPECT_EQ(test, rig_on_worker(queue, &fan->job), 0);
	for (i = 0; i < IDLE_WIDTH; i++)
		KUNIT_EXPECT_EQ(test, atomic_read(&fan->blades[i].runs), 1);
}

/* A handler's thread waits for a spawn, and may take only its own job's forks meanwhile. */
struct decoy {
	struct kws_job outer, inner;
	struct kws_task spawn;
	struct blade own[KWS_FORKS_ON_OFFER], foreign;
	struct kws_queue *queue;
	struct kws_worker *waiter, *forker;
	int runs_before_join;
};

static int keep_a_foreign_fork(struct kws_ctx *ctx, struct kws_task *task)
{
	struct decoy *decoy = container_of(task, struct decoy, inner.task);
	bool ready;
	int err;

	/* A nested run's first fork is offered at once. */
	kws_fork(ctx, &decoy->foreign.task, blade_body);
	err = kws_join(ctx, &decoy->foreign.task, blade_body);
	kws_fork(ctx, &decoy->foreign.task, blade_body);
	WRITE_ONCE(decoy->forker, kws_worker_of(ctx));
	ready = rig_spin_until(atomic_read(&decoy->own[KWS_FORKS_ON_OFFER - 1].runs) &&
			       READ_ONCE(decoy->waiter->state) == KWS_ASLEEP);
	decoy->runs_before_join = atomic_read(&decoy->foreign.runs);
	return kws_join(ctx, &decoy->foreign.task, blade_body) ?: err ?: ready ? 0 : -ETIME;
}

static int fork_and_nest(struct kws_ctx *ctx, struct kws_task *task)
{
	struct decoy *decoy = container_of(task, struct decoy, spawn);
	int err, i;

	for (i = 0; i < KWS_FORKS_ON_OFFER; i++)
		kws_fork(ctx, &decoy->own[i].task, blade_body);
	err = kws_run(decoy->queue, &decoy->inner);
	while (i--)
		err = kws_join(ctx, &decoy->own[i].task, blade_body) ?: err;
	return err;
}

static void lose_a_spawn(struct kws_ctx *ctx, struct kws_job *job)
{
	struct decoy *decoy = container_of(job, struct decoy, outer);

	decoy->waiter = kws_worker_of(ctx);
	if (!kws_spawn(ctx, &decoy->spawn, fork_and_nest) &&
	    !rig_spin_until(READ_ONCE(decoy->forker)))
		kws_fail(ctx, -ETIME);
}

static void no_thief_interrupts_for_a_fork_that_it_may_not_take(struct kunit *test)
{
	struct decoy *decoy = rig_alloc(test, sizeof(*decoy));

	decoy->queue = rig_private(test, 2, -1);
	kws_job_init(&decoy->outer, lose_a_spawn, NULL);
	kws_job_init(&decoy->inner, keep_a_foreign_fork, NULL);
	KUNIT_ASSERT_EQ(test, kws_run(decoy->queue, &decoy->outer), 0);
	KUNIT_EXPECT_EQ(test, decoy->runs_before_join, 1);
	KUNIT_EXPECT_EQ(test, READ_ONCE(decoy->forker->interrupts), 0);
}

static int fork_and_cancel(struct kws_ctx *ctx, struct kws_task *task)
{
	struct fan *fan = container_of(task, struct fan, job.task);
	int err = 0, i;

	for (i = 0; i < IDLE_WIDTH; i++)
		kws_fork(ctx, &fan->blades[i].task, blade_body);
	kws_cancel(&fan->job);
	while (i--)
		err = kws_join(ctx, &fan->blades[i].task, blade_body) ?: err;
	return err;
}

static void a_cancellation_reaches_the_very_next_join(struct kunit *test)
{
	struct fan *fan = rig_alloc(test, sizeof(*fan));
	int i;

	kws_job_init(&fan->job, fork_and_cancel, NULL);
	KUNIT_EXPECT_EQ(test, rig_on_worker(rig_private(test, 1, -1), &fan->job), -ECANCELED);
	for (i = 0; i < IDLE_WIDTH; i++)
		KUNIT_EXPECT_EQ(test, atomic_read(&fan->blades[i].runs), 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_stolen_childs_error_reaches_its_join),
	KUNIT_CASE(a_handled_error_does_not_fail_the_job),
	KUNIT_CASE(a_joiner_leapfrogs),
	KUNIT_CASE(a_late_fork_wakes_the_joiner),
	KUNIT_CASE(leapfrogging_is_transitive),
	KUNIT_CASE(a_join_runs_no_other_job),
	KUNIT_CASE(by_default_a_join_leaves_a_siblings_work_alone),
	KUNIT_CASE(a_helping_join_takes_a_siblings_work),
	KUNIT_CASE(both_policies_compute_fib),
	KUNIT_CASE(forks_past_a_full_deque_run_once),
	KUNIT_CASE(a_busy_forker_loses_its_forks_for_one_interrupt),
	KUNIT_CASE(a_sleeping_forker_loses_its_forks_for_none),
	KUNIT_CASE(a_body_may_fork_with_interrupts_off),
	KUNIT_CASE(no_thief_interrupts_for_a_fork_that_it_may_not_take),
	KUNIT_CASE(a_cancellation_reaches_the_very_next_join),
	{}
};

static struct kunit_suite suite = { .name = "kws_join", .test_cases = cases };

kunit_test_suite(suite);
