/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The torture test. Actors are threads that each play one random act after another,
 * on pools and queues that they keep replacing, while disturbers upset the machine.
 * An innocent client shares the pools, and must be served whatever the actors do.
 */
#ifndef KWS_TORTURE_H
#define KWS_TORTURE_H

#include <linux/prandom.h>
#include <linux/slab.h>

#include <kws.h>

#define MAX_ACTORS 64

/* All is the actor's own, but others read @act and @since, and its jobs write @since. */
struct actor {
	struct task_struct *thread;
	unsigned int number;
	struct rnd_state script;	/* draws the same whatever the timing */
	struct rnd_state random;	/* the act's, seeded from @script */
	u32 mix;			/* a hash of what @script has chosen */
	struct kws_queue_attr attr;	/* of @queue */
	struct kws_queue *queue;
	bool capped;			/* its pool has a max_spares of its own */
	void *awaited;			/* for programs: an entry for each slot of the pool */
	const char *act;		/* NULL once the actor has left */
	unsigned long since;		/* when @act began, or last made progress */
	unsigned long acts;
	u64 tasks;			/* bodies that a ledger has vouched for */
};

/* verdict.c */
extern struct actor torture_cast[MAX_ACTORS];
extern unsigned int torture_actors, torture_seed;
extern bool torture_faults;
__printf(1, 2) void torture_fail(const char *format, ...);
void torture_show_acts(void);
void torture_end(void);
bool torture_over(void);
bool torture_failed(void);
bool torture_judge(void);

/* Any context. Gives whether @condition holds, and fails the run if not. */
#define torture_check(condition) \
	((condition) ? true : (torture_fail("%s: not %s", __func__, #condition), false))

/* Is @err one that injected failures excuse? */
static inline bool torture_starved(long err)
{
	return torture_faults && err == -ENOMEM;
}

/* Zeroed, and spared from injected failures; so at most two pages. */
static inline void *torture_alloc(size_t size)
{
	return kzalloc(size, GFP_KERNEL | __GFP_NOFAIL);
}

static inline u32 roll(struct actor *actor, u32 sides)
{
	return prandom_u32_state(&actor->random) % sides;
}

/* actor.c */
extern unsigned int torture_acts;
int torture_actors_init(const char *only, bool sieges);
void torture_actors_exit(void);
int torture_actor_main(void *actor);

/* props.c */
void torture_in_some_context(struct actor *actor, void (*fn)(void *arg), void *arg);
kws_near_t torture_near(struct actor *actor);
void torture_check_refusal(const char *what, long err);
void torture_linger(u32 dice);

/* disturb.c */
extern unsigned int torture_hotplugs, torture_hogs;
int torture_hotplug_main(void *seed);
int torture_hog_main(void *seed);
int torture_starver_main(void *seed);
unsigned int torture_famine_begin(void);
bool torture_famine_since(unsigned int begin);

/* innocent.c */
extern unsigned int torture_patience;
extern struct innocent *torture_innocent;	/* the default pool's, while actors are at work */
extern atomic_long_t torture_innocent_runs;
extern atomic_t torture_worst_wait;	/* in ticks */
struct innocent *innocent_start(struct kws_pool *pool, bool bounded, u32 seed);
void innocent_stop(struct innocent *innocent);
bool innocent_is_owed(const struct innocent *innocent, unsigned long when);

/* The acts. jobs.c: */
void act_jobs(struct actor *actor);
void act_parcels(struct actor *actor);
void act_ping(struct actor *actor);
/* trees.c */
void act_fib(struct actor *actor);
void act_program(struct actor *actor);
void act_frames(struct actor *actor);
/* races.c */
void act_lull(struct actor *actor);
void act_relay(struct actor *actor);
/* algorithms.c */
void act_for(struct actor *actor);
void act_reduce(struct actor *actor);
void act_loop(struct actor *actor);
void act_sort(struct actor *actor);
void act_stream(struct actor *actor);
void act_worklist(struct actor *actor);
/* The sieges. sleepers.c: */
void act_sleep(struct actor *actor);
void act_meeting(struct actor *actor);
void act_parents(struct actor *actor);
/* floods.c */
void act_flood(struct actor *actor);
void act_resubmit(struct actor *actor);
/* hogs.c */
void act_long_loop(struct actor *actor);
void act_long_tree(struct actor *actor);
void act_long_chains(struct actor *actor);
void act_long_bodies(struct actor *actor);

#endif
