// SPDX-License-Identifier: GPL-2.0
/*
 * kws_sort(): an introsort in place, whose larger slices thieves may take,
 * and help to partition.
 *
 * Elements move only by whole swaps, so the array is a permutation wherever the
 * sort stops. Every scan tests its index, and none relies on the comparison to
 * stop it.
 */
#include <linux/bitops.h>
#include <linux/container_of.h>
#include <linux/export.h>
#include <linux/log2.h>
#include <linux/minmax.h>
#include <linux/overflow.h>
#include <linux/string.h>

#include <kws/algo.h>
#include <kws/job.h>
#include <kws/task.h>

#define KWS_SORT_INSERTION	10	/* the most elements to sort by insertion */
#define KWS_SORT_NINTHER	64	/* the fewest to deserve a pivot from nine samples */
#define KWS_SORT_BLOCK		16	/* elements compared in a row, without a branch */
#define KWS_SORT_FORK		128	/* the fewest worth a steal */
#define KWS_SORT_SHARE		2048	/* the fewest worth a thief's help to partition */
#define KWS_SORT_POLL_BYTES	8192	/* of elements compared between looks at the job */
#define KWS_SORT_STACK		(THREAD_SIZE / 32)	/* needed for one more level */

/* Constant while the job runs. */
struct kws_order {
	size_t size;
	cmp_r_func_t cmp;
	const void *priv;
};

/* One thread's state; private to it. */
struct kws_sorter {
	struct kws_order order;
	struct kws_ctx *ctx;
	size_t credit;		/* comparisons until the next poll */
	int error;
};

struct kws_slice {
	char *base;
	size_t num;
	unsigned int depth;	/* partitions left before heapsort takes over */
};

/* A slice on offer. It belongs to whoever runs its task, until the join. */
struct kws_sort_fork {
	struct kws_task task;
	const struct kws_sorter *owner;	/* others read only its order and ctx */
	struct kws_slice slice;
	bool stolen;
};

/* The first and the last of some elements. */
struct kws_span {
	char *low;
	char *high;
};

/* The middle of a partition, on offer. Only @border is written between fork and join. */
struct kws_sort_middle {
	struct kws_task task;
	const struct kws_sorter *owner;	/* others read only its order and ctx */
	const char *pivot;
	struct kws_span span;
	char *border;			/* set by a thief: where the upper side begins */
};

struct kws_sort_job {
	struct kws_job job;
	struct kws_order order;
	struct kws_slice slice;
};

static noinline int kws_sort_poll(struct kws_sorter *sorter)
{
	cond_resched();
	sorter->error = sorter->error ?: kws_error(sorter->ctx);
	sorter->credit = sorter->error ? 0 : KWS_SORT_POLL_BYTES / sorter->order.size + 1;
	return sorter->error;
}

static __always_inline bool kws_sort_has_stack(const struct kws_sorter *sorter, int levels)
{
	return __kws_stack_pointer() >= sorter->ctx->stack_limit + levels * KWS_SORT_STACK;
}

/* Return: whether @a belongs after @b. Always false after an error, which ends every scan. */
static __always_inline bool kws_sort_after(struct kws_sorter *sorter, const char *a, const char *b)
{
	if (unlikely(!sorter->credit) && kws_sort_poll(sorter))
		return false;
	sorter->credit--;
	return sorter->order.cmp(a, b, sorter->order.priv) > 0;
}

static __always_inline void kws_sort_swap_word(char *a, char *b, size_t width)
{
	u64 x, y;

	memcpy(&x, a, width);
	memcpy(&y, b, width);
	memcpy(a, &y, width);
	memcpy(b, &x, width);
}

static __always_inline void kws_sort_swap(char *a, char *b, size_t size)
{
	if (size == sizeof(u32)) {
		kws_sort_swap_word(a, b, sizeof(u32));
		return;
	}
	for (; size >= sizeof(u64); size -= sizeof(u64))
		kws_sort_swap_word(a + size - sizeof(u64), b + size - sizeof(u64), sizeof(u64));
	if (size >= sizeof(u32)) {
		size -= sizeof(u32);
		kws_sort_swap_word(a + size, b + size, sizeof(u32));
	}
	while (size--)
		swap(a[size], b[size]);
}

static noinline void kws_sort_insertion(struct kws_sorter *sorter, char *base, size_t num)
{
	size_t size = sorter->order.size, i;
	char *at;

	for (i = 1; i < num; i++)
		for (at = base + i * size; at > base && kws_sort_after(sorter, at - size, at);
		     at -= size)
			kws_sort_swap(at - size, at, size);
}

static void kws_sort_sift(struct kws_sorter *sorter, char *base, size_t node, size_t num)
{
	size_t size = sorter->order.size, child;

	for (; node < num / 2; node = child) {
		child = 2 * node + 1;
		if (child + 1 < num &&
		    kws_sort_after(sorter, base + (child + 1) * size, base + child * size))
			child++;
		if (!kws_sort_after(sorter, base + child * size, base + node * size))
			return;
		kws_sort_swap(base + child * size, base + node * size, size);
	}
}

/* Not sort_r(), which can neither reschedule nor stop. */
static noinline void kws_sort_heap(struct kws_sorter *sorter, char *base, size_t num)
{
	size_t size = sorter->order.size, node = num / 2;

	while (node && !sorter->error)
		kws_sort_sift(sorter, base, --node, num);
	while (num > 1 && !sorter->error) {
		kws_sort_swap(base, base + --num * size, size);
		kws_sort_sift(sorter, base, 0, num);
	}
}

static char *kws_sort_median(struct kws_sorter *sorter, char *a, char *b, char *c)
{
	if (kws_sort_after(sorter, a, b))
		swap(a, b);
	if (!kws_sort_after(sorter, b, c))
		return b;
	return kws_sort_after(sorter, a, c) ? a : c;
}

static char *kws_sort_pivot(struct kws_sorter *sorter, char *base, size_t num)
{
	size_t size = sorter->order.size, gap = num / 8 * size;
	char *middle = base + num / 2 * size, *last = base + (num - 1) * size;

	if (num < KWS_SORT_NINTHER)
		return kws_sort_median(sorter, base + size, middle, last);
	return kws_sort_median(sorter, kws_sort_median(sorter, base, base + gap, base + 2 * gap),
			       kws_sort_median(sorter, middle - gap, middle, middle + gap),
			       kws_sort_median(sorter, last - 2 * gap, last - gap, last));
}

/*
 * Return: a bit for each element of a block that must change sides. The block begins at
 * @edge, and goes up from it if @upward. A branch on each answer would be mispredicted
 * half of the time, which costs more than a simple comparison does.
 */
static __always_inline unsigned long kws_sort_strays(struct kws_sorter *sorter, const char *pivot,
						     const char *edge, bool upward)
{
	const struct kws_order order = sorter->order;
	unsigned long strays = 0;
	unsigned int i;

	for (i = 0; i < KWS_SORT_BLOCK; i++) {
		int after = upward ? order.cmp(pivot, edge + i * order.size, order.priv) :
				     order.cmp(edge - i * order.size, pivot, order.priv);

		strays |= (unsigned long)(after <= 0) << i;
	}
	sorter->credit -= min_t(size_t, sorter->credit, KWS_SORT_BLOCK);
	return strays;
}

/*
 * Partition from both ends by whole blocks, and narrow @todo to what is left.
 * @middle, unless it is NULL, is not to be touched.
 */
static __always_inline void kws_sort_blocks(struct kws_sorter *sorter, const char *pivot,
					    struct kws_span *todo, const struct kws_span *middle)
{
	size_t size = sorter->order.size, block = KWS_SORT_BLOCK * size;
	char *low = todo->low, *high = todo->high;
	unsigned long lower = 0, upper = 0;

	while ((middle ? low + block <= middle->low && middle->high + block <= high :
			 (size_t)(high + size - low) / 2 >= block) &&
	       (sorter->credit || !kws_sort_poll(sorter))) {
		lower = lower ?: kws_sort_strays(sorter, pivot, low, true);
		upper = upper ?: kws_sort_strays(sorter, pivot, high, false);
		for (; lower && upper; lower &= lower - 1, upper &= upper - 1)
			kws_sort_swap(low + __ffs(lower) * size, high - __ffs(upper) * size, size);
		low += lower ? 0 : block;
		high -= upper ? 0 : block;
	}
	todo->low = low;
	todo->high = high;
}

/* Swap as few bytes as will put the elements of [@between, @end) before those from @start. */
static void kws_sort_trade(struct kws_sorter *sorter, char *start, const char *between, char *end)
{
	size_t size = sorter->order.size, left = min(between - start, end - between);
	size_t most = (KWS_SORT_POLL_BYTES / size + 1) * size, step;

	for (; left && !kws_sort_poll(sorter); left -= step, start += step) {
		step = min(left, most);
		kws_sort_swap(start, end - left, step);
	}
}

static int kws_sort_middle_body(struct kws_ctx *ctx, struct kws_task *task);

/* Offer the middle half of @todo to a thief, work on the ends meanwhile, and narrow @todo. */
static noinline void kws_sort_share(struct kws_sorter *sorter, const char *pivot,
				    struct kws_span *todo)
{
	size_t size = sorter->order.size, quarter = (size_t)(todo->high - todo->low) / size / 4;
	struct kws_sort_middle middle = {
		.owner = sorter,
		.pivot = pivot,
		.span = { todo->low + quarter * size, todo->high - quarter * size },
	};
	int err;

	kws_fork(sorter->ctx, &middle.task, kws_sort_middle_body);
	kws_sort_blocks(sorter, pivot, todo, &middle.span);
	err = kws_join(sorter->ctx, &middle.task, kws_sort_middle_body);
	if (err) {
		sorter->error = err;
		sorter->credit = 0;
	} else if (middle.border) {
		/* Each side of the middle moves outwards, past what is left of that end. */
		kws_sort_trade(sorter, todo->low, middle.span.low, middle.border);
		kws_sort_trade(sorter, middle.border, middle.span.high + size, todo->high + size);
		todo->low += middle.border - middle.span.low;
		todo->high -= middle.span.high + size - middle.border;
	}
}

/*
 * Both scans stop at keys that equal the pivot, so many equal keys split evenly.
 *
 * Return: the last element of the lower side; the one before @todo if that is empty.
 */
static noinline char *kws_sort_partition(struct kws_sorter *sorter, const char *pivot,
					 struct kws_span todo)
{
	size_t size = sorter->order.size;

	/* A block of large elements could go too long without a look at the job. */
	if (size <= KWS_SORT_POLL_BYTES / KWS_SORT_BLOCK) {
		if ((size_t)(todo.high - todo.low) >= KWS_SORT_SHARE * size &&
		    kws_sort_has_stack(sorter, 2))
			kws_sort_share(sorter, pivot, &todo);
		kws_sort_blocks(sorter, pivot, &todo, NULL);
	}
	for (;;) {
		while (todo.low <= todo.high && kws_sort_after(sorter, pivot, todo.low))
			todo.low += size;
		while (todo.low <= todo.high && kws_sort_after(sorter, todo.high, pivot))
			todo.high -= size;
		if (todo.low >= todo.high || sorter->error)
			return todo.high;
		kws_sort_swap(todo.low, todo.high, size);
		todo.low += size;
		todo.high -= size;
	}
}

static int kws_sort_middle_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct kws_sort_middle *middle = container_of(task, struct kws_sort_middle, task);
	struct kws_sorter sorter = { .order = middle->owner->order, .ctx = ctx };

	/* Not stolen: the owner's scans run on into it. */
	if (ctx != middle->owner->ctx)
		middle->border = kws_sort_partition(&sorter, middle->pivot, middle->span) +
				 sorter.order.size;
	return sorter.error;
}

/* Return: the final index of the pivot that it chose. */
static noinline size_t kws_sort_split(struct kws_sorter *sorter, char *base, size_t num)
{
	size_t size = sorter->order.size;
	struct kws_span rest = { base + size, base + (num - 1) * size };
	char *place;

	kws_sort_swap(base, kws_sort_pivot(sorter, base, num), size);
	place = kws_sort_partition(sorter, base, rest);
	kws_sort_swap(base, place, size);
	return (size_t)(place - base) / size;
}

static int kws_sort_fork_body(struct kws_ctx *ctx, struct kws_task *task);

/* Recurses on the smaller side and loops on the larger, so it nests at most log2(num) deep. */
static void kws_sort_slice(struct kws_sorter *sorter, struct kws_slice *slice)
{
	struct kws_sort_fork larger = { .owner = sorter };
	struct kws_ctx *ctx = sorter->ctx;
	struct kws_slice smaller;
	bool forked;
	int err;

	while (slice->num > KWS_SORT_INSERTION) {
		if (!slice->depth || !kws_sort_has_stack(sorter, 1)) {
			kws_sort_heap(sorter, slice->base, slice->num);
			return;
		}
		slice->depth--;
		smaller = *slice;
		smaller.num = kws_sort_split(sorter, slice->base, slice->num);
		if (sorter->error)
			return;
		slice->base += (smaller.num + 1) * sorter->order.size;
		slice->num -= smaller.num + 1;
		if (smaller.num > slice->num)
			swap(smaller, *slice);

		forked = slice->num >= KWS_SORT_FORK;
		if (forked) {
			larger.slice = *slice;
			kws_fork(ctx, &larger.task, kws_sort_fork_body);
		}
		kws_sort_slice(sorter, &smaller);
		if (forked) {
			err = kws_join(ctx, &larger.task, kws_sort_fork_body);
			sorter->error = sorter->error ?: err;
		}
		if (sorter->error || larger.stolen)
			return;
	}
	kws_sort_insertion(sorter, slice->base, slice->num);
}

static int kws_sort_start(struct kws_ctx *ctx, const struct kws_order *order,
			  struct kws_slice slice)
{
	struct kws_sorter sorter = { .order = *order, .ctx = ctx };

	kws_sort_slice(&sorter, &slice);
	return sorter.error;
}

static int kws_sort_fork_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct kws_sort_fork *fork = container_of(task, struct kws_sort_fork, task);

	/* Not stolen: the owner's loop goes on with it, on no more stack. */
	if (ctx == fork->owner->ctx)
		return 0;
	fork->stolen = true;
	return kws_sort_start(ctx, &fork->owner->order, fork->slice);
}

static int kws_sort_body(struct kws_ctx *ctx, struct kws_task *task)
{
	struct kws_sort_job *sort = container_of(task, struct kws_sort_job, job.task);

	return kws_sort_start(ctx, &sort->order, sort->slice);
}

/**
 * kws_sort() - sort an array in parallel, and wait for it
 * @queue: where it runs, as one job
 * @base: the array
 * @num: how many elements it has
 * @size: of an element, in bytes
 * @cmp: as for sort_r(). Several threads call it at once.
 * @priv: passed to @cmp
 *
 * Not stable. Makes O(n log n) comparisons at worst and allocates nothing. If
 * @cmp is inconsistent or the sort is cancelled, the array holds the same
 * elements in an unspecified order.
 *
 * Context: As kws_run(); a body will do. May sleep.
 * Return: 0; -ECANCELED or -EOVERFLOW as for kws_for(); or -EINVAL if @size is
 * 0, a pointer is NULL or the array's size overflows.
 */
int kws_sort(struct kws_queue *queue, void *base, size_t num, size_t size, cmp_r_func_t cmp,
	     const void *priv)
{
	struct kws_sort_job sort = {
		.order = { .size = size, .cmp = cmp, .priv = priv },
		.slice = { .base = base, .num = num },
	};

	if (!size || !cmp || (num && !base) || size_mul(num, size) > SIZE_MAX / 2)
		return -EINVAL;
	if (num < 2)
		return 0;
	sort.slice.depth = 2 * ilog2(num);
	__kws_job_init(&sort.job, kws_sort_body, cmp, NULL, NULL, "(kws sort)", __KWS_SITE_KEY);
	return kws_run(queue, &sort.job);
}
EXPORT_SYMBOL_GPL(kws_sort);
