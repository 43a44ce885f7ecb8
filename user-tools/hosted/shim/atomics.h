/* SPDX-License-Identifier: GPL-2.0 */
/* Marked accesses, barriers and atomic operations, on the compiler's built-ins. */
#ifndef KWS_SHIM_ATOMICS_H
#define KWS_SHIM_ATOMICS_H

#include "host.h"

#ifdef __SANITIZE_THREAD__
/*
 * ThreadSanitizer knows neither fences nor dependencies. So marked accesses are ordered, and
 * what it checks is that every plain access is ordered by a marked one or by a lock.
 */
#define READ_ONCE(x)		smp_load_acquire(&(x))
#define WRITE_ONCE(x, value)	smp_store_release(&(x), value)
#define SHIM_RELAXED_RMW	__ATOMIC_SEQ_CST

void AnnotateIgnoreWritesBegin(const char *file, int line);
void AnnotateIgnoreWritesEnd(const char *file, int line);
#define data_race(expression)					\
	({							\
		AnnotateIgnoreWritesBegin(__FILE__, __LINE__);	\
		__auto_type __raced = (expression);		\
								\
		AnnotateIgnoreWritesEnd(__FILE__, __LINE__);	\
		__raced;					\
	})
#else
#define READ_ONCE(x)		(*host_touch((const volatile typeof(x) *)&(x), false))
#define WRITE_ONCE(x, value)	((void)(*host_touch((volatile typeof(x) *)&(x), true) = (value)))
#define SHIM_RELAXED_RMW	__ATOMIC_RELAXED
#define data_race(expression)	(expression)
#endif

#define smp_load_acquire(p)		__atomic_load_n(host_touch(p, false), __ATOMIC_ACQUIRE)
#define smp_store_release(p, value) \
	__atomic_store_n(host_touch(p, true), value, __ATOMIC_RELEASE)
#define smp_store_mb(x, value)		((void)xchg(&(x), value))

#define smp_mb()	__atomic_thread_fence(__ATOMIC_SEQ_CST)
#define smp_mb__after_atomic() smp_mb()
#define smp_rmb()	__atomic_thread_fence(__ATOMIC_ACQUIRE)
#define smp_wmb()	__atomic_thread_fence(__ATOMIC_RELEASE)

/* The kernel's value-returning operations are full barriers. C's are so only on x86. */
#ifdef __x86_64__
#define shim_ordered(operation)	(operation)
#else
#define shim_ordered(operation)	({ __auto_type __got = (operation); smp_mb(); __got; })
#endif

#define shim_try(p, expected, value, order) \
	__atomic_compare_exchange_n(host_touch(p, true), expected, value, false, order, \
				    __ATOMIC_RELAXED)
#define shim_cmpxchg(p, old, value, order) \
	({ typeof(*(p)) __seen = (old); shim_try(p, &__seen, value, order); __seen; })

#define shim_rmw(op, p, value, order) __atomic_##op(host_touch(p, true), value, order)
#define xchg(p, value)		shim_ordered(shim_rmw(exchange_n, p, value, __ATOMIC_SEQ_CST))
#define cmpxchg(p, old, value)	shim_ordered(shim_cmpxchg(p, old, value, __ATOMIC_SEQ_CST))
#define cmpxchg_relaxed(p, old, value) shim_cmpxchg(p, old, value, SHIM_RELAXED_RMW)

typedef struct { int counter; } atomic_t;
typedef struct { long counter; } atomic_long_t;
typedef struct { s64 counter; } atomic64_t;

#define ATOMIC_INIT(n) { n }

#define shim_plain(op, n, v)	shim_rmw(op, &(v)->counter, n, SHIM_RELAXED_RMW)
#define shim_full(op, n, v)	shim_ordered(shim_rmw(op, &(v)->counter, n, __ATOMIC_SEQ_CST))

/* Most of these take any of the three types. */
#define atomic_read(v)			READ_ONCE((v)->counter)
#define atomic_read_acquire(v)		smp_load_acquire(&(v)->counter)
#define atomic_set(v, n)		WRITE_ONCE((v)->counter, n)
#define atomic_set_release(v, n)	smp_store_release(&(v)->counter, n)
#define atomic_add(n, v)		((void)shim_plain(fetch_add, n, (atomic_t *)(v)))
#define atomic_sub(n, v)		((void)shim_plain(fetch_sub, n, v))
#define atomic_or(n, v)			((void)shim_plain(fetch_or, n, v))
#define atomic_andnot(n, v)		((void)shim_plain(fetch_and, ~(n), v))
#define atomic_inc(v)			atomic_add(1, v)
#define atomic_dec(v)			atomic_sub(1, (atomic_t *)(v))
#define atomic_fetch_add_relaxed(n, v)	shim_plain(fetch_add, n, v)
#define atomic_add_return(n, v)		shim_full(add_fetch, n, v)
#define atomic_inc_return(v)		shim_full(add_fetch, 1, (atomic_t *)(v))
#define atomic_dec_return(v)		shim_full(sub_fetch, 1, v)
#define atomic_sub_and_test(n, v)	(!shim_full(sub_fetch, n, v))
#define atomic_dec_and_test(v)		atomic_sub_and_test(1, v)
#define atomic_fetch_inc(v)		shim_full(fetch_add, 1, v)
#define atomic_fetch_or(n, v)		shim_full(fetch_or, n, v)
#define atomic_fetch_xor(n, v)		shim_full(fetch_xor, n, v)
#define atomic_fetch_andnot(n, v)	shim_full(fetch_and, ~(n), v)
#define atomic_xchg(v, n)		xchg(&(v)->counter, n)
#define atomic_cmpxchg(v, old, n)	cmpxchg(&(v)->counter, old, n)
#define atomic_try_cmpxchg(v, old, n) \
	shim_ordered(shim_try(&(v)->counter, old, n, __ATOMIC_SEQ_CST))

/* Stronger than they need be. */
#define atomic_cmpxchg_acquire		atomic_cmpxchg
#define atomic_dec_return_release	atomic_dec_return
#define atomic_xchg_acquire		atomic_xchg
#define atomic64_try_cmpxchg_relaxed	atomic_try_cmpxchg

#define atomic_long_add			atomic64_add
#define atomic_long_add_return		atomic_add_return
#define atomic_long_cmpxchg		atomic_cmpxchg
#define atomic_long_or			atomic_or
#define atomic_long_fetch_add_relaxed	atomic_fetch_add_relaxed
#define atomic_long_read		atomic_read
#define atomic_long_read_acquire	atomic_read_acquire
#define atomic_long_set			atomic_set
#define atomic_long_set_release		atomic_set_release
#define atomic_long_sub_and_test	atomic_sub_and_test
#define atomic_long_try_cmpxchg		atomic_try_cmpxchg
#define atomic64_add(n, v)		((void)shim_plain(fetch_add, n, v))
#define atomic64_add_return		atomic_add_return
#define atomic64_inc_return(v)		atomic_add_return(1, v)
#define atomic64_cmpxchg		atomic_cmpxchg
#define atomic64_sub_and_test		atomic_sub_and_test
#define atomic64_read			atomic_read
#define atomic64_read_acquire		atomic_read_acquire
#define atomic64_set			atomic_set
#define atomic64_set_release		atomic_set_release
#define atomic64_try_cmpxchg		atomic_try_cmpxchg
#define atomic64_xchg			atomic_xchg

static inline bool atomic_add_unless(atomic_t *v, int n, int barred)
{
	int seen = atomic_read(v);

	while (seen != barred)
		if (atomic_try_cmpxchg(v, &seen, seen + n))
			return true;
	return false;
}

static inline int atomic_dec_if_positive(atomic_t *v)
{
	int seen = atomic_read(v);

	while (seen > 0 && !atomic_try_cmpxchg(v, &seen, seen - 1))
		;
	return seen - 1;
}

#endif
