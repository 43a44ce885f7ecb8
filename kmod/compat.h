/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between kernels and architectures. probes.mk defines the KWS_HAVE_* names. */
#ifndef KWS_COMPAT_H
#define KWS_COMPAT_H

#include <linux/cgroup.h>
#include <linux/fs_struct.h>
#include <linux/hrtimer.h>
#include <linux/memcontrol.h>
#include <linux/rcupdate.h>
#include <linux/sched/isolation.h>
#include <linux/topology.h>
#include <linux/version.h>
#include <linux/workqueue.h>
#ifdef KWS_HAVE_BDEV_INTEGRITY
#include <linux/security.h>
#endif
#ifdef KWS_HAVE_HEX_H
#include <linux/hex.h>
#endif
#ifdef KWS_HAVE_SHA256_2X
#include <crypto/sha2.h>
#endif

#ifdef CONFIG_STACK_GROWSUP
#error "the stack guard needs a stack that grows down"
#endif

#ifdef KWS_HAVE_BLK_MODE
#define KWS_BLK_OPEN_WRITE BLK_OPEN_WRITE
#else
#define KWS_BLK_OPEN_WRITE FMODE_WRITE
#endif

/* The kernel logs a warning for the old name, and for a workqueue with neither flag. */
#ifdef KWS_HAVE_SYSTEM_DFL_WQ
#define kws_unbound_wq system_dfl_wq
#else
#define kws_unbound_wq system_unbound_wq
#endif

#ifdef KWS_HAVE_WQ_PERCPU
#define KWS_WQ_PERCPU WQ_PERCPU
#else
#define KWS_WQ_PERCPU 0
#endif

#ifndef KWS_HAVE_TIMER_DESTROY
#define timer_destroy_on_stack destroy_timer_on_stack
#endif

/* A crypto request's callback gets its data; on older kernels, the request. */
#ifdef KWS_HAVE_CRYPTO_DONE_DATA
#define KWS_CRYPTO_DONE_ARG void
#define kws_crypto_done_data(arg) (arg)
#else
#define KWS_CRYPTO_DONE_ARG struct crypto_async_request
#define kws_crypto_done_data(arg) ((arg)->data)
#endif

/* The struct that has a symmetric cipher's sizes. */
#ifdef KWS_HAVE_SKCIPHER_COMMON
#define kws_skcipher_facts skcipher_alg_common
#define kws_spawn_skcipher_facts crypto_spawn_skcipher_alg_common
#else
#define kws_skcipher_facts skcipher_alg
#define kws_spawn_skcipher_facts crypto_spawn_skcipher_alg
#endif

#ifdef KWS_HAVE_SKCIPHER_STATE
#define kws_skcipher_statesize(facts) ((facts)->statesize)
#else
#define kws_skcipher_statesize(facts) ((void)(facts), 0)
#endif

/* Where this exists, a kthread has an empty root, and must borrow init's to look up a path. */
#ifndef scoped_with_init_fs
#define scoped_with_init_fs()
#endif

/* An older dm-bufio cannot be told an I/O priority. */
#ifndef KWS_HAVE_BUFIO_IOPRIO
#define dm_bufio_read_with_ioprio(client, block, buffer, ioprio) \
	((void)(ioprio), dm_bufio_read(client, block, buffer))
#define dm_bufio_prefetch_with_ioprio(client, block, count, ioprio) \
	((void)(ioprio), dm_bufio_prefetch(client, block, count))
#endif

/* dm-verity's status has a second field. No header or symbol shows that, so there is no probe. */
#define KWS_VERITY_COUNTS_CORRECTIONS (LINUX_VERSION_CODE >= KERNEL_VERSION(6, 19, 0))

struct block_device;

/* Tell the security modules, if they can be told, that @bdev has this root hash, unsigned. */
static inline int kws_declare_unsigned_verity(struct block_device *bdev, const char *algorithm,
					      const u8 *root, size_t size)
{
#ifdef KWS_HAVE_BDEV_INTEGRITY
	struct dm_verity_digest digest = { .alg = algorithm, .digest = root, .digest_len = size };

	return security_bdev_setintegrity(bdev, LSM_INT_DMVERITY_SIG_VALID, NULL, 0) ?:
	       security_bdev_setintegrity(bdev, LSM_INT_DMVERITY_ROOTHASH, &digest, sizeof(digest));
#else
	return 0;
#endif
}

/* Run @work in this CPU's soft interrupt. Return: false if the kernel has no workqueue for that. */
static inline bool kws_queue_softirq_work(struct work_struct *work)
{
#ifdef KWS_HAVE_SYSTEM_BH_WQ
	return queue_work(system_bh_wq, work);
#else
	return false;
#endif
}

/* SHA-256 of two messages of one size, after a common prefix. Only if the _init() returns true. */
struct kws_sha256_pair {
#ifdef KWS_HAVE_SHA256_2X
	struct sha256_ctx prefix;
#endif
};

static inline bool kws_sha256_pair_init(struct kws_sha256_pair *pair, const u8 *prefix, size_t size)
{
#ifdef KWS_HAVE_SHA256_2X
	sha256_init(&pair->prefix);
	if (size)
		sha256_update(&pair->prefix, prefix, size);
	return true;
#else
	return false;
#endif
}

static inline void kws_sha256_pair(const struct kws_sha256_pair *pair, const u8 *a, const u8 *b,
				   size_t size, u8 *digest_a, u8 *digest_b)
{
#ifdef KWS_HAVE_SHA256_2X
	sha256_finup_2x(&pair->prefix, a, b, size, digest_a, digest_b);
#endif
}

/* Copy the CPUs that the kernel does not isolate. Where that can change, RCU frees the old mask. */
static inline void kws_housekeeping_cpus(struct cpumask *mask)
{
	const struct cpumask *balanced;

	rcu_read_lock();
	balanced = housekeeping_cpumask(HK_TYPE_DOMAIN);
	if (!cpumask_and(mask, balanced, housekeeping_cpumask(HK_TYPE_WQ)))
		cpumask_copy(mask, balanced);
	rcu_read_unlock();
}

/* Return: a number that two tasks share if they are in the same cgroups, in every hierarchy. */
static inline unsigned long kws_cgroups_of(const struct task_struct *task)
{
#ifdef CONFIG_CGROUPS
	return (unsigned long)rcu_access_pointer(task->cgroups);
#else
	return 0;
#endif
}

/* Return: a reference to @task's memory cgroup, or NULL. */
static inline struct mem_cgroup *kws_task_get_memcg(struct task_struct *task)
{
#ifdef CONFIG_MEMCG
	if (!mem_cgroup_disabled())
		return mem_cgroup_from_css(task_get_css(task, memory_cgrp_id));
#endif
	return NULL;
}

/* As set_active_memcg(), for another thread. @memcg must outlive that. */
static inline void kws_task_set_memcg(struct task_struct *task, struct mem_cgroup *memcg)
{
#ifdef CONFIG_MEMCG
	WRITE_ONCE(task->active_memcg, memcg);
#endif
}

/* These two are exported, though only RCU's own header declares them. */
#ifdef KWS_HAVE_RCU_EXPEDITE
void rcu_expedite_gp(void);
void rcu_unexpedite_gp(void);
#endif

static inline void kws_rcu_expedite(bool begin)
{
#ifdef KWS_HAVE_RCU_EXPEDITE
	if (begin)
		rcu_expedite_gp();
	else
		rcu_unexpedite_gp();
#endif
}

/* Has the caller's cgroup passed its cpu.max, on a kernel that throttles only in user mode? */
static inline bool kws_throttle_is_due(void)
{
#if defined(CONFIG_CFS_BANDWIDTH) && defined(KWS_HAVE_THROTTLE_WORK)
	return READ_ONCE(current->sched_throttle_work.next) != &current->sched_throttle_work;
#else
	return false;
#endif
}

/* For a local that the kernel's hardening must not fill. */
#if __has_attribute(__uninitialized__)
#define kws_uninitialized __attribute__((__uninitialized__))
#else
#define kws_uninitialized
#endif

/* Is @task running at this instant? */
static inline bool kws_task_on_cpu(const struct task_struct *task)
{
#ifdef CONFIG_SMP
	return READ_ONCE(task->on_cpu);
#else
	return task == current;
#endif
}

/* Is @task running, or if @or_waiting also waiting for a CPU? If not, we see all that it did. */
static inline bool kws_task_is_active(const struct task_struct *task, bool or_waiting)
{
	/* Pairs with the barrier in __schedule(): one that just left its queue is on a CPU. */
	return (or_waiting && smp_load_acquire(&task->on_rq)) || kws_task_on_cpu(task);
}

static inline void kws_hrtimer_setup(struct hrtimer *timer,
				     enum hrtimer_restart (*fn)(struct hrtimer *),
				     enum hrtimer_mode mode)
{
#ifdef KWS_HAVE_HRTIMER_SETUP
	hrtimer_setup(timer, fn, CLOCK_MONOTONIC, mode);
#else
	hrtimer_init(timer, CLOCK_MONOTONIC, mode);
	timer->function = fn;
#endif
}

/* These two need both CPUs online. */
static inline bool kws_cpus_share_cluster(unsigned int a, unsigned int b)
{
#if defined(CONFIG_X86) && !defined(KWS_HAVE_CLUSTER_MASK)
	return false;
#else
	return cpumask_test_cpu(b, topology_cluster_cpumask(a));
#endif
}

static inline bool kws_cpus_share_llc(unsigned int a, unsigned int b)
{
#if defined(CONFIG_X86) && defined(KWS_HAVE_PER_CPU_LLC_ID)
	return per_cpu_llc_id(a) == per_cpu_llc_id(b);
#elif defined(CONFIG_X86)
	return get_llc_id(a) == get_llc_id(b);
#elif defined(CONFIG_GENERIC_ARCH_TOPOLOGY)
	return cpumask_test_cpu(b, &cpu_topology[a].llc_sibling);
#else
	return cpumask_test_cpu(b, topology_core_cpumask(a));
#endif
}

#endif
