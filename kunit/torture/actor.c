// SPDX-License-Identifier: GPL-2.0
/* An actor's life: set a scene, which is a queue and perhaps a pool; play some acts; again. */
#include <linux/delay.h>
#include <linux/hash.h>

#include "torture.h"

static const struct act {
	const char *name;
	void (*play)(struct actor *actor);
	unsigned int weight;
} repertoire[] = {
	{ "jobs", act_jobs, 30 },
	{ "parcels", act_parcels, 15 },
	{ "ping", act_ping, 15 },
	{ "fib", act_fib, 20 },
	{ "program", act_program, 40 },
	{ "frames", act_frames, 10 },
	{ "lull", act_lull, 5 },
	{ "relay", act_relay, 10 },
	{ "for", act_for, 10 },
	{ "reduce", act_reduce, 5 },
	{ "loop", act_loop, 10 },
	{ "sort", act_sort, 5 },
	{ "stream", act_stream, 10 },
	{ "worklist", act_worklist, 15 },
	/* The sieges come last. Each takes many times as long as another act. */
	{ "sleep", act_sleep, 1 },
	{ "meeting", act_meeting, 1 },
	{ "parents", act_parents, 1 },
	{ "flood", act_flood, 1 },
	{ "resubmit", act_resubmit, 1 },
	{ "long-loop", act_long_loop, 1 },
	{ "long-tree", act_long_tree, 1 },
	{ "long-chains", act_long_chains, 1 },
	{ "long-bodies", act_long_bodies, 1 },
};

unsigned int torture_acts;
#define FIRST_SIEGE "sleep"

/* The choice of acts; constant once the actors have started. */
static const struct act *only_act, *acts_end;

/* Shared, so that a join on the default pool notices any actor's program as a stranger. */
static void *default_awaited;

static void *alloc_awaited(struct kws_queue *queue)
{
	return kvcalloc(kws_queue_slots(queue), sizeof(void *), GFP_KERNEL | __GFP_NOWARN);
}

static const struct act *find_act(const char *name)
{
	const struct act *act;

	for (act = repertoire; act < repertoire + ARRAY_SIZE(repertoire); act++)
		if (!strcmp(act->name, name))
			return act;
	return NULL;
}

/* @only names the one act to play, or is NULL for all. */
int torture_actors_init(const char *only, bool sieges)
{
	acts_end = sieges ? repertoire + ARRAY_SIZE(repertoire) : find_act(FIRST_SIEGE);
	if (only) {
		only_act = find_act(only);
		if (!only_act || only_act >= acts_end)
			return -EINVAL;
	}
	default_awaited = alloc_awaited(NULL);
	return default_awaited ? 0 : -ENOMEM;
}

void torture_actors_exit(void)
{
	kvfree(default_awaited);
}

static void begin(struct actor *actor, const char *what)
{
	WRITE_ONCE(actor->since, jiffies);
	/* Pairs with the acquire in watch_actors(). */
	smp_store_release(&actor->act, what);
}

/* Return: a number from the script. What follows gets its own stream of them. */
static u32 cue(struct actor *actor)
{
	u32 number = prandom_u32_state(&actor->script);

	actor->mix = __hash_32(actor->mix) + number;
	prandom_seed_state(&actor->random, number);
	return number;
}

/* Return: a pool with a sparse mask, or NULL for the default one. */
static struct kws_pool *make_pool(struct actor *actor)
{
	static const int spares[] = { -1, 0, 1, 3 };
	struct kws_pool_attr attr = {};
	char name[KWS_NAME_SIZE];
	struct kws_pool *pool;
	cpumask_var_t cpus;
	unsigned int i;

	if (roll(actor, 2) || !zalloc_cpumask_var(&cpus, GFP_KERNEL | __GFP_NOWARN))
		return NULL;
	for (i = 1 + roll(actor, 6); i; i--)
		cpumask_set_cpu(roll(actor, nr_cpu_ids), cpus);
	attr.cpus = cpus;
	attr.policy = roll(actor, KWS_POLICY_RANDOM + 1);
	attr.nice = (int)roll(actor, 5) - 2;
	attr.max_spares = spares[roll(actor, ARRAY_SIZE(spares))];
	snprintf(name, sizeof(name), "torture%u", actor->number);
	pool = kws_pool_create(name, &attr);
	free_cpumask_var(cpus);
	if (!IS_ERR(pool)) {
		actor->capped = attr.max_spares;
		return pool;
	}
	/* Its CPUs may all be offline. */
	if (PTR_ERR(pool) != -EINVAL)
		torture_check_refusal("pool", PTR_ERR(pool));
	return NULL;
}

static bool set_scene(struct actor *actor)
{
	struct kws_queue_attr *attr = &actor->attr;

	actor->capped = false;
	*attr = (struct kws_queue_attr) { .pool = make_pool(actor) };
	attr->flags |= roll(actor, 5) ? 0 : KWS_QUEUE_HIGHPRI;
	attr->flags |= roll(actor, 5) ? 0 : KWS_QUEUE_FREEZABLE;
	attr->flags |= roll(actor, 5) ? 0 : KWS_QUEUE_RECLAIM;
	attr->max_active = roll(actor, 4) ? 0 : 1 + roll(actor, 3);
	attr->bound = roll(actor, 4) ? 0 : 1 + roll(actor, 16);
	attr->near = torture_near(actor);
	actor->queue = kws_queue_create("torture", attr);
	actor->awaited = NULL;
	if (IS_ERR(actor->queue)) {
		torture_check_refusal("queue", PTR_ERR(actor->queue));
		return false;
	}
	actor->awaited = attr->pool ? alloc_awaited(actor->queue) : default_awaited;
	return actor->awaited;
}

static void strike_scene(struct actor *actor)
{
	struct kws_stats stats;

	kws_queue_destroy(actor->queue);
	kws_pool_stats(actor->attr.pool, &stats);
	kws_pool_destroy(actor->attr.pool);
	if (actor->awaited != default_awaited)
		kvfree(actor->awaited);
}

static const struct act *choose_act(u32 number)
{
	const struct act *act;
	unsigned int total = 0;

	if (only_act)
		return only_act;
	for (act = repertoire; act < acts_end; act++)
		total += act->weight;
	for (act = repertoire, number %= total; number >= act->weight; act++)
		number -= act->weight;
	return act;
}

static bool may_act(const struct actor *actor)
{
	return !torture_over() && (!torture_acts || actor->acts < torture_acts);
}

int torture_actor_main(void *data)
{
	struct actor *actor = data;

	while (may_act(actor)) {
		unsigned int length = 1 + cue(actor) % 64;
		bool ready;

		begin(actor, "setting a scene");
		ready = set_scene(actor);
		/* A scene that failed uses up its part of the script all the same. */
		for (; length && may_act(actor); length--, actor->acts++) {
			const struct act *act = choose_act(cue(actor));

			begin(actor, act->name);
			if (ready)
				act->play(actor);
			/* Let the workers fall asleep now and then. */
			if (!roll(actor, 8))
				usleep_range(100, 2000);
			cond_resched();
		}
		begin(actor, "striking a scene");
		strike_scene(actor);
	}
	begin(actor, NULL);
	return 0;
}
