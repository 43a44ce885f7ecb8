/* SPDX-License-Identifier: GPL-2.0 */
/* The pool layer makes and destroys pools, queues and threads, and follows CPUs and the freezer. */
#ifndef KWS_POOL_POOL_H
#define KWS_POOL_POOL_H

#include "sched/sched.h"

#define KWS_MAX_SPARES		4096
#define KWS_MAX_RESCUERS	256
#define KWS_MAX_SPIN_US		10000

/* For what a pool's attributes leave open. Constant once the module is loaded. */
struct kws_defaults {
	struct cpumask cpus;	/* if empty, all that are not isolated */
	enum kws_policy policy;
	int nice;
	int spin_us;
};

/* Who shows pools and queues to the administrator. All of these may sleep. */
struct kws_observer {
	int (*add_pool)(struct kws_pool *pool);
	int (*add_station)(struct kws_station *station);	/* under the pool's mutex */
	void (*remove_pool)(struct kws_pool *pool);		/* no setting changes afterwards */
	void (*pool_stopped)(struct kws_pool *pool);		/* no timer is armed afterwards */
	int (*add_queue)(struct kws_queue *queue);
	void (*remove_queue)(struct kws_queue *queue);
};

/* Both are constant once the module is loaded. */
extern struct kws_defaults kws_defaults;
extern const struct kws_observer *kws_observer;

/* pool.c */
struct kws_pool *kws_pool_create_child(const struct kws_queue *origin, struct kws_annex *annex,
				       const struct task_struct *keeper);

/* child.c */
void kws_pool_adopt(struct kws_queue *branch);
void kws_pool_disown(struct kws_pool *pool);
void kws_pool_pass_settings(struct kws_pool *parent);
struct kws_queue *kws_next_branch(struct kws_queue *queue);

/* The parent's mutex is held. */
static inline void kws_child_lock(struct kws_pool *child)
{
	mutex_lock_nested(&child->mutex, SINGLE_DEPTH_NESTING);
}

/* annex.c and cgroup.c */
extern struct mutex kws_annex_mutex;
int kws_annexes_init(void);
void kws_annexes_exit(void);
void kws_annexes_await(struct kws_queue *queue);
int kws_cgroup_admit(struct kws_annex *annex, struct task_struct *task);
void kws_cgroup_dismiss(struct task_struct *task);

/* queue.c */
struct kws_queue *kws_queue_create_branch(struct kws_queue *origin, struct kws_pool *pool);
void kws_queue_set_priority(struct kws_queue *queue, bool high);

/* hotplug.c */
int kws_hotplug_init(void);
void kws_hotplug_exit(void);
int kws_hotplug_attach(struct kws_pool *pool);
void kws_hotplug_detach(struct kws_pool *pool);
int kws_pool_set_cpus(struct kws_pool *pool, const struct cpumask *cpus);
void kws_isolation_work(struct work_struct *work);

/* stations.c */
struct kws_station *kws_station_create(struct kws_pool *pool, unsigned int cpu);
void kws_station_free(struct kws_station *station);

/* spare.c */
void kws_spare_work(struct work_struct *work);
void kws_reap_work(struct work_struct *work);

/* rescuer.c */
int kws_rescuer_attach(struct kws_queue *queue);
void kws_rescuer_detach(struct kws_queue *queue);

/* freezer.c */
int kws_freezer_add(struct kws_queue *queue);
void kws_freezer_remove(struct kws_queue *queue);
void kws_freezer_exit(void);

/* thread.c; the pool's mutex is held, unless the pool is being freed */
struct kws_worker *kws_worker_alloc(struct kws_station *station, unsigned int id);
void kws_worker_free(struct kws_worker *worker);
int kws_thread_create(struct kws_worker *worker, enum kws_role role, const char *name);
void kws_thread_stop(struct kws_worker *worker);
struct kws_worker *kws_extra_create(struct kws_station *station, enum kws_role role,
				    const char *name);
void kws_extra_destroy(struct kws_worker *worker);
void kws_pool_set_nice(struct kws_pool *pool, int nice);

/* thread.c; the mutex is not held */
void kws_pool_move_threads(struct kws_pool *pool);
void kws_float_work(struct work_struct *work);

/* stats.c; the mutex is held. All include what the pool's children do at that CPU. */
void kws_station_stats(struct kws_station *station, struct kws_stats *sum);
unsigned long kws_station_stolen_from(struct kws_station *station, unsigned int cpu);
unsigned int kws_pool_spares(struct kws_pool *pool);
void kws_stats_retire(struct kws_worker *worker);
void kws_stats_bequeath(struct kws_pool *child);
u64 kws_station_busy_ns(struct kws_station *station);
unsigned long kws_station_depth(struct kws_station *station);

#endif
