// SPDX-License-Identifier: GPL-2.0
/*
 * What a queue's jobs are doing now. Nothing is counted for this as they run: it looks at the
 * pool's workers and at the lists where jobs wait, one after another, while all goes on.
 */
#include <linux/slab.h>
#include <linux/sort.h>

#include "observe.h"

/* Fill *@thread in, if @worker works for @queue. */
static bool look_at(struct kws_worker *worker, const struct kws_queue *queue,
		    struct kws_thread_view *thread)
{
	struct task_struct *task;
	bool ours;

	/* A task is cleared before it is stopped, and freed a grace period after that. */
	rcu_read_lock();
	task = READ_ONCE(worker->task);
	/* Pairs with the release in kws_show_run(). */
	ours = task && smp_load_acquire(&worker->account) == &queue->account;
	if (ours)
		*thread = (struct kws_thread_view) {
			.run = READ_ONCE(worker->root),
			.fn = READ_ONCE(worker->fn),
			.pid = task_pid_nr(task),
			.asleep = !task_is_running(task),
		};
	rcu_read_unlock();
	return ours;
}

static int by_run_and_state(const void *left, const void *right)
{
	const struct kws_thread_view *a = left, *b = right;

	return a->run != b->run ? (a->run < b->run ? -1 : 1) : a->asleep - b->asleep;
}

/* Fill in up to @room @threads, unless that is NULL. Return: how many. */
static unsigned int gather(struct kws_queue *queue, struct kws_thread_view *threads,
			   unsigned int room)
{
	unsigned int cursor, count = 0;
	struct kws_thread_view unused;
	struct kws_worker *worker;

	for (; queue; queue = kws_next_branch(queue)) {
		cursor = 0;
		while (count < room && (worker = kws_pool_next_worker(queue->pool, &cursor)))
			count += look_at(worker, queue, threads ? &threads[count] : &unused);
	}
	return count;
}

/* The caller must kvfree() @activity->threads, unless this fails. */
int kws_activity_read(struct kws_queue *queue, struct kws_activity *activity)
{
	/* Short jobs come and go between the two passes. */
	unsigned int room = gather(queue, NULL, UINT_MAX) + 2 * queue->pool->capacity, count, i;
	struct kws_thread_view *threads = kvmalloc_array(room, sizeof(*threads), GFP_KERNEL);

	if (!threads)
		return -ENOMEM;
	count = gather(queue, threads, room);
	/* A job sleeps if all its threads do, and then so does the first. */
	sort(threads, count, sizeof(*threads), by_run_and_state, NULL);
	*activity = (struct kws_activity) { .threads = threads, .nr_threads = count };
	for (i = 0; i < count; i++) {
		if (i && threads[i].run == threads[i - 1].run)
			continue;
		activity->sleeping += threads[i].asleep;
		activity->running += !threads[i].asleep;
	}
	return 0;
}

/* Return: the CPU time that @queue has used. It never falls, as the sum behind it can. */
u64 kws_activity_cpu_ns(struct kws_queue *queue)
{
	u64 used = kws_usage_paid(&queue->account);
	struct kws_queue *branch;

	for (branch = queue; branch; branch = kws_next_branch(branch))
		used += kws_usage_owed(branch->pool, &branch->account);
	queue->cpu_ns_shown = max(queue->cpu_ns_shown, used);
	return queue->cpu_ns_shown;
}

/* The lock of the list that holds @job is held. */
static void consider(struct kws_oldest *oldest, const struct kws_job *job, const char *reason)
{
	if (!oldest->reason || kws_meter_due(job) < oldest->due)
		*oldest = (struct kws_oldest) { reason, kws_job_fn(job), kws_meter_due(job) };
}

static const char *gate_reason(const struct kws_queue *queue, const struct kws_job *job)
{
	if (atomic_read(&job->state) & KWS_JOB_DEFERRED)
		return "previous_run";
	return queue->frozen ? "frozen" : "max_active";
}

static void search_queue(struct kws_queue *queue, struct kws_oldest *oldest)
{
	const struct kws_job *job;

	raw_spin_lock_irq(&queue->lock);
	job = list_first_entry_or_null(&queue->unstaffed, struct kws_job, link);
	if (job)
		consider(oldest, job, "queue_threads");
	job = list_first_entry_or_null(&queue->line, struct kws_job, link);
	if (job)
		consider(oldest, job, gate_reason(queue, job));
	raw_spin_unlock_irq(&queue->lock);
}

static void search_bucket(struct kws_bucket *bucket, const struct kws_queue *queue,
			  struct kws_oldest *oldest)
{
	const struct kws_job *job;

	/* A run that we miss has only just been deferred. */
	if (data_race(list_empty(&bucket->deferred)))
		return;
	raw_spin_lock_irq(&bucket->lock);
	list_for_each_entry(job, &bucket->deferred, link)
		if (kws_pending_queue(job)->origin == queue)
			consider(oldest, job, "previous_run");
	raw_spin_unlock_irq(&bucket->lock);
}

struct search {
	const struct kws_account *account;
	const char *reason;
	struct kws_oldest *oldest;
};

static void search_inbox(struct kws_inbox *inbox, void *arg)
{
	const struct search *search = arg;

	if (inbox->account == search->account)
		consider(search->oldest, list_first_entry(&inbox->ready, struct kws_job, link),
			 search->reason);
}

static const char *station_reason(const struct kws_station *station)
{
	const struct kws_pool *pool = station->pool;

	if (READ_ONCE(station->server))
		return "cpu";
	if (READ_ONCE(station->spare_ordered))
		return "new_thread";
	return READ_ONCE(pool->nr_spares) >= pool->max_spares ? "pool_threads" : "cpu";
}

static void search_stations(const struct kws_queue *queue, struct kws_oldest *oldest)
{
	const struct kws_account *account = &queue->account;
	unsigned int i;

	for (i = 0; i < kws_nr_stations(queue->pool); i++) {
		struct kws_station *station = queue->pool->stations[i];
		struct search search = { account, station_reason(station), oldest };

		if (READ_ONCE(kws_inbox_at(account, station->cpu, false)->enrolled) ||
		    READ_ONCE(kws_inbox_at(account, station->cpu, true)->enrolled))
			kws_rota_for_each(&station->rota, search_inbox, &search);
	}
}

/* Find the run of @queue that fell due first and has not started. Its reason is NULL if none. */
void kws_activity_oldest(struct kws_queue *queue, struct kws_oldest *oldest)
{
	struct kws_queue *branch;
	unsigned int i;

	*oldest = (struct kws_oldest) {};
	/* Of runs with one time, those that are further on are older. */
	for (branch = queue; branch; branch = kws_next_branch(branch)) {
		search_stations(branch, oldest);
		search_queue(branch, oldest);
	}
	for (i = 0; i < KWS_NR_BUCKETS; i++)
		search_bucket(&kws_buckets[i], queue, oldest);
}
