/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's dialect of C: types, attributes, arithmetic and error pointers. */
#ifndef KWS_SHIM_LANGUAGE_H
#define KWS_SHIM_LANGUAGE_H

#include <asm/errno.h>
#include <limits.h>
#include <linux/types.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s32 s32;
typedef __s64 s64;

#define U32_MAX		UINT32_MAX
#define U64_MAX		ULLONG_MAX
#define S64_MAX		LLONG_MAX
#define BITS_PER_LONG	(__SIZEOF_LONG__ * 8)
#define SZ_1K		1024
#define SZ_1M		(SZ_1K * SZ_1K)
#define SZ_1G		(SZ_1M * SZ_1K)

#define L1_CACHE_BYTES	64
#define SMP_CACHE_BYTES	L1_CACHE_BYTES
#define L1_CACHE_ALIGN(size) round_up(size, L1_CACHE_BYTES)

#define noinline	__attribute__((__noinline__))
#define __aligned(n)	__attribute__((__aligned__(n)))
#define __maybe_unused	__attribute__((__unused__))
#define __must_check	__attribute__((__warn_unused_result__))
#define __noreturn	__attribute__((__noreturn__))
#define __printf(a, b)	__attribute__((__format__(printf, a, b)))
/* Renamed, or the linker would scatter a ".data." section among the rest of the data. */
#define __section(name)	__attribute__((__section__("shim" name)))
#define __used		__attribute__((__used__))
#define ____cacheline_aligned		__aligned(L1_CACHE_BYTES)
#define ____cacheline_aligned_in_smp	____cacheline_aligned
#define __read_mostly	__section("_read_mostly")
#define __acquires(lock)
#define __releases(lock)
#define __must_hold(lock)
#define __exit
#define __init
#define __percpu
#define __user

#define likely(x)		__builtin_expect(!!(x), 1)
#define unlikely(x)		__builtin_expect(!!(x), 0)
#define barrier()		__asm__ __volatile__("" : : : "memory")
#define barrier_data(p)		__asm__ __volatile__("" : : "r"(p) : "memory")
#define _RET_IP_		((unsigned long)__builtin_return_address(0))
#define OPTIMIZER_HIDE_VAR(x)	__asm__("" : "+r"(x))
#define prefetchw(address)	__builtin_prefetch(address, 1)
#define static_assert		_Static_assert

#define CONFIG_PREEMPT_NOTIFIERS 1
#define CONFIG_SMP		1

#define IS_ENABLED(option)	SHIM_##option
#define SHIM_CONFIG_64BIT	(BITS_PER_LONG == 64)
#define SHIM_CONFIG_DEBUG_ATOMIC_SLEEP 0
#define SHIM_CONFIG_HOTPLUG_CPU	1
#define SHIM_CONFIG_KCSAN	0
#define SHIM_CONFIG_KUNIT	0
#define SHIM_CONFIG_PREEMPT_NOTIFIERS 1
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SHIM_CONFIG_KASAN	1
#else
#define SHIM_CONFIG_KASAN	0
#endif

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define container_of(pointer, type, member) \
	((type *)((uintptr_t)(pointer) - offsetof(type, member)))
#define struct_size(pointer, member, count) \
	(sizeof(*(pointer)) + size_mul(count, sizeof(*(pointer)->member)))

#define shim_choose(a, op, b, x, y) ({ __auto_type x = (a); __auto_type y = (b); x op y ? x : y; })
#define shim_join(a, b)		a##b
#define __PASTE(a, b)		shim_join(a, b)
#define shim_fresh(number)	shim_join(shim_value_, number)
#define min(a, b)	shim_choose(a, <, b, shim_fresh(__COUNTER__), shim_fresh(__COUNTER__))
#define max(a, b)	shim_choose(a, >, b, shim_fresh(__COUNTER__), shim_fresh(__COUNTER__))
#define min_t(type, a, b)	min((type)(a), (type)(b))
#define max_t(type, a, b)	max((type)(a), (type)(b))
#define min_not_zero(a, b)	min((a) ?: (b), (b) ?: (a))
#define clamp(x, low, high)	min(max(x, low), high)
#define clamp_t(type, x, low, high) min_t(type, max_t(type, x, low), high)
#define swap(a, b)		({ __auto_type __was = (a); (a) = (b); (b) = __was; })
#define abs(x)			__builtin_llabs(x)

#define BIT(n)			(1UL << (n))
#define BIT_ULL(n)		(1ULL << (n))
#define DIV_ROUND_UP(n, d)	(((n) + (d) - 1) / (d))
#define round_up(n, step)	(DIV_ROUND_UP(n, step) * (step))
#define div_u64(n, d)		((u64)(n) / (d))
#define hweight64(n)		__builtin_popcountll(n)
#define __ffs(n)		((unsigned long)__builtin_ctzl(n))
#define ilog2(n)		(63 - __builtin_clzll(n))
#define order_base_2(n)		((n) > 1 ? ilog2((n) - 1) + 1 : 0)

static inline size_t size_mul(size_t a, size_t b)
{
	size_t product;

	return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

static inline u32 reciprocal_scale(u32 fraction, u32 range)
{
	return (u64)fraction * range >> 32;
}

/* Fibonacci hashing. */
#define __hash_32(n)		((u32)(n) * 2654435769U)
#define hash_32(n, bits)	(__hash_32(n) >> (32 - (bits)))
#define hash_64(n, bits)	((u32)((u64)(n) * 0x9e3779b97f4a7c15ULL >> (64 - (bits))))
#define hash_ptr(p, bits)	hash_64((uintptr_t)(p), bits)

#define ERESTARTSYS		512
#define ERR_PTR(error)		((void *)(long)(error))
#define ERR_CAST(pointer)	((void *)(pointer))
#define PTR_ERR(pointer)	((long)(pointer))
#define IS_ERR(pointer)		((unsigned long)(pointer) > -4096UL)
#define IS_ERR_OR_NULL(pointer)	(!(pointer) || IS_ERR(pointer))
#define PTR_ERR_OR_ZERO(pointer) (IS_ERR(pointer) ? PTR_ERR(pointer) : 0)

#endif
