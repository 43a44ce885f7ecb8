/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoints. Tools depend on their names and fields: docs/administration.md lists them. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM kws

#if !defined(KWS_JOB_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define KWS_JOB_TRACE_H

#include <linux/tracepoint.h>

#include "job.h"

TRACE_DEFINE_ENUM(KWS_VACANT);
TRACE_DEFINE_ENUM(KWS_PRIMARY);
TRACE_DEFINE_ENUM(KWS_SPARE);
TRACE_DEFINE_ENUM(KWS_RESCUER);
TRACE_DEFINE_ENUM(KWS_GUEST);
#define show_role(role) __print_symbolic(role, { KWS_VACANT, "retired" }, \
	{ KWS_PRIMARY, "primary" }, { KWS_SPARE, "spare" }, { KWS_RESCUER, "rescuer" }, \
	{ KWS_GUEST, "guest" })

TRACE_DEFINE_ENUM(KWS_WORK_ROOT);
TRACE_DEFINE_ENUM(KWS_WORK_SPAWN);
TRACE_DEFINE_ENUM(KWS_WORK_FORK);
#define show_kind(kind) __print_symbolic(kind, { KWS_WORK_ROOT, "job" }, \
	{ KWS_WORK_SPAWN, "spawn" }, { KWS_WORK_FORK, "fork" })

TRACE_DEFINE_ENUM(KWS_TIER_CPU);
TRACE_DEFINE_ENUM(KWS_TIER_SMT);
TRACE_DEFINE_ENUM(KWS_TIER_CLUSTER);
TRACE_DEFINE_ENUM(KWS_TIER_LLC);
TRACE_DEFINE_ENUM(KWS_TIER_NODE);
TRACE_DEFINE_ENUM(KWS_TIER_REMOTE);
#define show_tier(tier) __print_symbolic(tier, { KWS_TIER_CPU, "cpu" }, { KWS_TIER_SMT, "smt" }, \
	{ KWS_TIER_CLUSTER, "cluster" }, { KWS_TIER_LLC, "llc" }, { KWS_TIER_NODE, "node" }, \
	{ KWS_TIER_REMOTE, "remote" })

/* __string() in all but name: the macro that fills those takes other arguments from 6.10 on. */
#define text_field(field, text)		__dynamic_array(char, field, strlen(text) + 1)
#define fill_text(field, text)		memcpy(__get_str(field), text, strlen(text) + 1)

#define worker_fields(worker)			\
	text_field(pool, (worker)->pool->name)	\
	__field(unsigned int, slot)		\
	__field(unsigned int, home)		\
	__field(unsigned int, role)
#define fill_worker(worker) ({				\
	fill_text(pool, (worker)->pool->name);		\
	__entry->slot = (worker)->id;		\
	__entry->home = (worker)->station->cpu;		\
	__entry->role = (worker)->role; })
#define WORKER_FORMAT	"pool=%s slot=%u home=%u role=%s"
#define WORKER_VALUES	__get_str(pool), __entry->slot, __entry->home, show_role(__entry->role)

TRACE_EVENT(kws_submit,
	TP_PROTO(const struct kws_queue *queue, const struct kws_job *job),
	TP_ARGS(queue, job),
	TP_STRUCT__entry(
		text_field(pool, queue->pool->name)
		text_field(queue, queue->label)
		__field(u64, queue_id)
		__field(const void *, job)
		__field(const void *, fn)
	),
	TP_fast_assign(
		fill_text(pool, queue->pool->name);
		fill_text(queue, queue->label);
		__entry->queue_id = queue->id;
		__entry->job = job;
		__entry->fn = kws_job_fn(job);
	),
	TP_printk("pool=%s job=%p fn=%ps queue_id=%llu queue=%s", __get_str(pool), __entry->job,
		  __entry->fn, __entry->queue_id, __get_str(queue))
);

TRACE_EVENT(kws_start,
	TP_PROTO(const struct kws_worker *worker, const struct kws_run *run,
		 const struct kws_task *task, unsigned int kind),
	TP_ARGS(worker, run, task, kind),
	TP_STRUCT__entry(
		worker_fields(worker)
		text_field(queue, run->epoch->queue->label)
		__field(unsigned int, kind)
		__field(u64, queue_id)
		__field(const void *, job)
		__field(const void *, fn)
	),
	TP_fast_assign(
		fill_worker(worker);
		fill_text(queue, run->epoch->queue->label);
		__entry->kind = kind;
		__entry->queue_id = run->epoch->queue->id;
		__entry->job = run->job;
		/* A loop's or a frame's tasks have bodies of kws's own. */
		__entry->fn = kind == KWS_WORK_ROOT ||
			      within_module((unsigned long)task->fn, THIS_MODULE) ?
			      run->fn : task->fn;
	),
	TP_printk(WORKER_FORMAT " kind=%s job=%p fn=%ps queue_id=%llu queue=%s", WORKER_VALUES,
		  show_kind(__entry->kind), __entry->job, __entry->fn, __entry->queue_id,
		  __get_str(queue))
);

TRACE_EVENT(kws_end,
	TP_PROTO(const struct kws_worker *worker, const struct kws_run *run),
	TP_ARGS(worker, run),
	TP_STRUCT__entry(
		worker_fields(worker)
		__field(const void *, job)
		__field(int, error)
	),
	TP_fast_assign(
		fill_worker(worker);
		__entry->job = run->job;
		__entry->error = READ_ONCE(run->error);
	),
	TP_printk(WORKER_FORMAT " job=%p error=%d", WORKER_VALUES, __entry->job, __entry->error)
);

TRACE_EVENT(kws_steal,
	TP_PROTO(const struct kws_worker *thief, const struct kws_worker *victim, unsigned int tier,
		 unsigned int count),
	TP_ARGS(thief, victim, tier, count),
	TP_STRUCT__entry(
		worker_fields(thief)
		__field(unsigned int, victim_slot)
		__field(unsigned int, victim_home)
		__field(unsigned int, victim_role)
		__field(unsigned int, tier)
		__field(unsigned int, count)
	),
	TP_fast_assign(
		fill_worker(thief);
		__entry->victim_slot = victim->id;
		__entry->victim_home = READ_ONCE(victim->station)->cpu;
		__entry->victim_role = READ_ONCE(victim->role);
		__entry->tier = tier;
		__entry->count = count;
	),
	TP_printk(WORKER_FORMAT " victim_slot=%u victim_home=%u victim_role=%s tier=%s count=%u",
		  WORKER_VALUES, __entry->victim_slot, __entry->victim_home,
		  show_role(__entry->victim_role), show_tier(__entry->tier), __entry->count)
);

DECLARE_EVENT_CLASS(kws_rest,
	TP_PROTO(const struct kws_worker *worker, bool joining),
	TP_ARGS(worker, joining),
	TP_STRUCT__entry(
		worker_fields(worker)
		__field(unsigned int, joining)
	),
	TP_fast_assign(
		fill_worker(worker);
		__entry->joining = joining;
	),
	TP_printk(WORKER_FORMAT " joining=%u", WORKER_VALUES, __entry->joining)
);

DEFINE_EVENT(kws_rest, kws_sleep,
	TP_PROTO(const struct kws_worker *worker, bool joining),
	TP_ARGS(worker, joining)
);

DEFINE_EVENT(kws_rest, kws_wake,
	TP_PROTO(const struct kws_worker *worker, bool joining),
	TP_ARGS(worker, joining)
);

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH job
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
