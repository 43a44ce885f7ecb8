/* SPDX-License-Identifier: GPL-2.0 */
/* Memory, bitmaps, random numbers, sorting, strings and messages. */
#ifndef KWS_SHIM_LIBRARY_H
#define KWS_SHIM_LIBRARY_H

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "atomics.h"

#define PAGE_SHIFT	12
#define PAGE_SIZE	BIT(PAGE_SHIFT)

/* Aligned to a cache line. */
void *shim_alloc(size_t size, bool zeroed);
void kfree(const void *memory);
long si_mem_available(void);
unsigned long totalram_pages(void);

#define kmalloc(size, flags)			shim_alloc(size, false)
#define kzalloc(size, flags)			shim_alloc(size, true)
#define kcalloc(count, size, flags)		shim_alloc(size_mul(count, size), true)
#define kvmalloc_array(count, size, flags)	shim_alloc(size_mul(count, size), false)
#define kzalloc_node(size, flags, node)		((void)(node), kzalloc(size, flags))
#define kcalloc_node(count, size, flags, node)	kcalloc(count, size, flags)
#define vzalloc(size)				shim_alloc(size, true)
#define kvmalloc	kmalloc
#define kvzalloc	kzalloc
#define kvzalloc_node	kzalloc_node
#define kvcalloc	kcalloc
#define kvfree		kfree
#define vfree		kfree

/* A cache is only its objects' size. They come from malloc(), as the peers' do. */
struct kmem_cache;
#define kmem_cache_create(name, size, align, flags, construct) \
	((void)(construct), (struct kmem_cache *)(size))
#define kmem_cache_alloc(cache, flags)	__builtin_malloc((size_t)(cache))
#define kmem_cache_free(cache, object)	__builtin_free(object)
#define kmem_cache_destroy(cache)	((void)(cache))

#define BIT_WORD(bit)			((bit) / BITS_PER_LONG)
#define BIT_MASK(bit)			BIT((bit) % BITS_PER_LONG)
#define BITS_TO_LONGS(bits)		DIV_ROUND_UP(bits, BITS_PER_LONG)
#define DECLARE_BITMAP(name, bits)	unsigned long name[BITS_TO_LONGS(bits)]
#define bitmap_zalloc(bits, flags)	kcalloc(BITS_TO_LONGS(bits), sizeof(long), flags)
#define bitmap_zalloc_node(bits, flags, node) bitmap_zalloc(bits, flags)
#define bitmap_free			kfree

static inline bool test_bit(unsigned long bit, const unsigned long *map)
{
	return READ_ONCE(map[BIT_WORD(bit)]) & BIT_MASK(bit);
}

static inline bool test_and_set_bit(unsigned long bit, unsigned long *map)
{
	return shim_ordered(shim_rmw(fetch_or, &map[BIT_WORD(bit)], BIT_MASK(bit),
				     __ATOMIC_SEQ_CST)) & BIT_MASK(bit);
}

static inline bool test_and_clear_bit(unsigned long bit, unsigned long *map)
{
	return shim_ordered(shim_rmw(fetch_and, &map[BIT_WORD(bit)], ~BIT_MASK(bit),
				     __ATOMIC_SEQ_CST)) & BIT_MASK(bit);
}

#define __test_and_set_bit test_and_set_bit

void assign_bit(unsigned long bit, unsigned long *map, bool value);
void bitmap_set(unsigned long *map, unsigned int first, unsigned int count);
unsigned long find_next_bit(const unsigned long *map, unsigned long size, unsigned long from);
unsigned long find_next_zero_bit(const unsigned long *map, unsigned long size, unsigned long from);
#define set_bit(bit, map) assign_bit(bit, map, true)
#define clear_bit_unlock(bit, map) assign_bit(bit, map, false)

/* A flat table, whose pages the host provides as they are touched. */
struct xarray {
	void **entries;
	unsigned long end;	/* no index from here on has had an entry */
};

#define SHIM_XARRAY_SIZE (32 * SZ_1K)

void xa_init(struct xarray *table);
int shim_xa_store(struct xarray *table, unsigned long index, void *entry);
#define xa_insert(table, index, entry, flags)	shim_xa_store(table, index, entry)
#define xa_erase(table, index)			shim_xa_store(table, index, NULL)
/* Pairs with shim_xa_store(). */
#define xa_load(table, index)			smp_load_acquire(&(table)->entries[index])
#define xa_destroy(table)			__builtin_free((table)->entries)
#define xa_for_each(table, index, entry) \
	for ((index) = 0; ((entry) = shim_xa_next(table, &(index))); (index)++)

static inline void *shim_xa_next(struct xarray *table, unsigned long *index)
{
	for (; *index < table->end; ++*index) {
		void *entry = xa_load(table, *index);

		if (entry)
			return entry;
	}
	return NULL;
}

struct rnd_state {
	u64 count;
};

#define prandom_seed_state(state, seed) ((state)->count = (seed))
u32 prandom_u32_state(struct rnd_state *state);
void prandom_bytes_state(struct rnd_state *state, void *bytes, size_t count);
u64 get_random_u64(void);

typedef int (*cmp_func_t)(const void *a, const void *b);
typedef int (*cmp_r_func_t)(const void *a, const void *b, const void *priv);

/* The C library's sort, which is faster than the kernel's. @no_swap must be NULL. */
void sort(void *base, size_t count, size_t size, cmp_func_t cmp, void *no_swap);
void sort_r(void *base, size_t count, size_t size, cmp_r_func_t cmp, void *no_swap,
	    const void *priv);

#define strscpy(to, from, size)	snprintf(to, size, "%s", from)
/* Only sysfs and tracepoints would show the result. */
#define string_escape_str(...)	((void)0)
#define kbasename(path)		(path)
void memset32(u32 *words, u32 value, size_t count);

#define pr_info(...)	printf(__VA_ARGS__)
/* Tests reach limits on purpose. */
#define pr_notice(...)	((void)0)
#define pr_notice_once	pr_notice
#define pr_warn(...)	fprintf(stderr, __VA_ARGS__)
#define pr_err_ratelimited pr_warn

/* A warning ends the program, so that no test can overlook it. */
__noreturn __printf(1, 2) void shim_die(const char *format, ...);

#define WARN(condition, ...)	({ if (unlikely(condition)) shim_die(__VA_ARGS__); false; })
#define WARN_ON(condition)	WARN(condition, "%s:%d: %s\n", __FILE__, __LINE__, #condition)
#define WARN_ONCE	WARN
#define WARN_ON_ONCE	WARN_ON

#endif
