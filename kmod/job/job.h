/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The job layer follows a job from its submission to its end, and keeps the books of its queue.
 * It calls no body or handler; only a job's callback.
 */
#ifndef KWS_JOB_JOB_H
#define KWS_JOB_JOB_H

#include "cpu/cpu.h"
#include "meter.h"
#include "queue.h"
#include "state.h"

enum kws_work_kind {
	KWS_WORK_ROOT,
	KWS_WORK_SPAWN,
	KWS_WORK_FORK,
};

/* post.c */
void kws_job_post(struct kws_queue *queue, struct kws_job *job, bool caller_sleeps);
void kws_job_post_all(struct kws_queue *queue, struct list_head *jobs, int count);

/* gate.c */
int kws_gate_set_limit(struct kws_queue *queue, unsigned int max_active);
void kws_gate_hold(struct kws_job *job, bool caller_sleeps);
bool kws_gate_pass(struct kws_job *job);
void kws_gate_resume(struct kws_queue *queue);
void kws_gate_leave(struct kws_queue *queue);
bool kws_gate_remove(struct kws_queue *queue, struct kws_job *job);
bool kws_gate_freeze(struct kws_queue *queue);
void kws_gate_thaw(struct kws_queue *queue);

/* budget.c */
bool kws_budget_pass(struct kws_worker *spare, struct kws_job *job);
void kws_budget_charge(struct kws_worker *spare, struct kws_queue *queue);
void kws_budget_report(struct kws_queue *queue);
void kws_budget_discharge(struct kws_worker *spare);
struct kws_job *kws_budget_oldest(struct kws_queue *queue);
void kws_budget_recall(struct kws_queue *queue);
bool kws_budget_remove(struct kws_queue *queue, struct kws_job *job);
void kws_queue_put(struct kws_queue *queue);

/* take.c */
struct kws_run *kws_job_take(struct kws_worker *worker, struct kws_station *from);
struct kws_run *kws_job_rescue(struct kws_worker *rescuer);

/* watch.c */
#define KWS_NR_BUCKETS 256
extern struct kws_bucket kws_buckets[KWS_NR_BUCKETS];
void kws_buckets_init(void);
struct kws_bucket *kws_bucket_of(const struct kws_job *job);
int kws_job_watch(struct kws_job *job);
void kws_job_unwatch(struct kws_bucket *bucket, struct kws_job *job);
struct kws_upcall *kws_upcall_watch(struct kws_job *job);
const void *kws_job_stage(struct kws_job *job);
void kws_bucket_advance(struct kws_bucket *bucket, const void *from, const void *to, int error);

/* upcall.c; these may sleep */
struct kws_upcall *kws_upcall_get(int node);
void kws_upcall_put(struct kws_upcall *upcall);
void kws_upcalls_exit(void);

/* tenant.c */
int kws_tenants_init(void);
void kws_tenants_exit(void);
void kws_tenant_enter(struct kws_job *job);
void kws_tenant_leave(u8 tenant);
bool kws_tenant_is_idle(const struct module *module);
void kws_tenant_forget(const struct module *module);

/* finish.c */
bool kws_job_defer(struct kws_job *job);
void kws_job_finish_locking(struct kws_run *run);
void kws_job_finish_upcall(struct kws_run *run, struct kws_upcall *upcall);

/*
 * The last task of a run without an upcall has returned. The caller still has to leave the gate,
 * the tenant and the epoch.
 */
static __always_inline void kws_job_finish(struct kws_run *run)
{
	struct kws_job *job = run->job;

	kws_job_set_error(job, READ_ONCE(run->error));
	kws_debug_job_idle(kws_running_key(job));
	kws_racy();
	/* Has the partners of pass_on(). Any other flag asks for the bucket lock. */
	if (atomic_cmpxchg(&job->state, KWS_JOB_RUNNING, 0) != KWS_JOB_RUNNING)
		kws_job_finish_locking(run);
}

/* submit.c */
int kws_job_reserve(struct kws_queue *queue, struct kws_job *job);
int kws_job_make_pending(struct kws_queue *queue, struct kws_job *job, u8 scope);
void kws_job_aim(struct kws_queue *queue, struct kws_job *job, u8 scope);
void kws_job_release(struct kws_queue *queue, struct kws_job *job);

/* wait.c */
void kws_job_might_wait(struct kws_job *job);
bool kws_job_looks_busy(const struct kws_job *job);
int kws_job_wait(struct kws_job *job);
int kws_waiter_submit(struct kws_waiter *waiter, struct kws_queue *queue, u8 scope);
bool kws_waiter_sleep(struct kws_waiter *waiter, long patience);

/* cancel.c */
void kws_run_fail(struct kws_run *run, int error);
bool kws_waiter_withdraw(const struct kws_waiter *waiter);
bool kws_job_cancel(struct kws_job *job, void (*on_withdrawal)(struct kws_job *job));

/* delay.c */
void kws_delay_init(struct kws_queue *queue);
void kws_delay_place(struct kws_queue *queue, struct kws_job *job, ktime_t delay);
bool kws_delay_remove(struct kws_queue *queue, struct kws_job *job);
void kws_delay_drain(struct kws_queue *queue, struct kws_drain *drain);
void kws_delay_resume(struct kws_queue *queue, struct kws_drain *drain);

#endif
