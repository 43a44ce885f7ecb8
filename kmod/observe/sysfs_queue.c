// SPDX-License-Identifier: GPL-2.0
/* The files of a queue. Its folder has a number, for names may be anything, and may repeat. */
#include <linux/slab.h>

#include "sysfs.h"

static const char * const priorities[] = { "normal", "high" };

static ssize_t show_name(const struct kws_subject *of, char *buf)
{
	return sysfs_emit(buf, "%s\n", of->queue->label);
}

static ssize_t show_priority(const struct kws_subject *of, char *buf)
{
	return sysfs_emit(buf, "%s\n", priorities[READ_ONCE(of->queue->account.high_priority)]);
}

static int store_priority(const struct kws_subject *of, const char *text)
{
	int index = sysfs_match_string(priorities, text);

	if (index < 0)
		return -EINVAL;
	kws_queue_set_priority(of->queue, index);
	return 0;
}

static ssize_t show_max_active(const struct kws_subject *of, char *buf)
{
	return sysfs_emit(buf, "%u\n", READ_ONCE(of->queue->max_active));
}

static int store_max_active(const struct kws_subject *of, const char *text)
{
	unsigned int limit;

	return kstrtouint(text, 10, &limit) ? -EINVAL : kws_gate_set_limit(of->queue, limit);
}

static ssize_t show_counter(const struct kws_subject *of, char *buf)
{
	struct kws_queue_stats stats;

	kws_meter_read(of->queue, &stats);
	return sysfs_emit(buf, "%llu\n", *(u64 *)((char *)&stats + of->offset));
}

#define COUNTER(field) KWS_FILE(__stringify(field), 0444, .show = show_counter, \
				.offset = offsetof(struct kws_queue_stats, field))

static ssize_t show_count(const struct kws_subject *of, char *buf)
{
	struct kws_activity activity;
	int err = kws_activity_read(of->queue, &activity);

	if (err)
		return err;
	kvfree(activity.threads);
	return sysfs_emit(buf, "%u\n", *(unsigned int *)((char *)&activity + of->offset));
}

#define COUNT(name, field) \
	KWS_FILE(name, 0444, .show = show_count, .offset = offsetof(struct kws_activity, field))

static ssize_t show_cpu_time(const struct kws_subject *of, char *buf)
{
	return sysfs_emit(buf, "%llu\n", kws_activity_cpu_ns(of->queue));
}

/* End a line with the name of @fn. Return: the new @length. */
static ssize_t end_with_name(char *buf, ssize_t length, const void *fn)
{
	char name[128];

	snprintf(name, sizeof(name), "%ps", fn);
	/* Without a symbol that gives the address, and anyone may read these files. */
	return length + sysfs_emit_at(buf, length, " %s\n", strstarts(name, "0x") ? "?" : name);
}

static ssize_t show_oldest(const struct kws_subject *of, char *buf)
{
	struct kws_oldest oldest;

	kws_activity_oldest(of->queue, &oldest);
	if (!oldest.reason)
		return 0;
	return end_with_name(buf, sysfs_emit(buf, "%s %llu", oldest.reason,
					     div_u64(ktime_get_ns() - oldest.due, NSEC_PER_MSEC)),
			     oldest.fn);
}

static ssize_t show_in_progress(const struct kws_subject *of, char *buf)
{
	struct kws_activity activity;
	int err = kws_activity_read(of->queue, &activity);
	ssize_t length = 0;
	unsigned int i;

	if (err)
		return err;
	for (i = 0; i < activity.nr_threads && length < PAGE_SIZE - 1; i++) {
		const struct kws_thread_view *thread = &activity.threads[i];

		length += sysfs_emit_at(buf, length, "%s %d",
					thread->asleep ? "sleeping" : "running", thread->pid);
		length = end_with_name(buf, length, thread->fn);
	}
	kvfree(activity.threads);
	return kws_whole_lines(buf, length);
}

static struct attribute *queue_attrs[] = {
	KWS_FILE_RO("name", show_name),
	KWS_FILE_RW("priority", show_priority, store_priority),
	KWS_FILE_RW("max_active", show_max_active, store_max_active),
	COUNTER(submitted),
	COUNTER(started),
	COUNTER(backlog),
	COUNTER(waits),
	COUNTER(wait_ns),
	COUNT("running", running),
	COUNT("sleeping", sleeping),
	COUNT("threads", nr_threads),
	KWS_FILE_RO("cpu_ns", show_cpu_time),
	KWS_FILE_RO("oldest", show_oldest),
	KWS_FILE_RO("in_progress", show_in_progress),
	NULL
};
ATTRIBUTE_GROUPS(queue);

static const struct kobj_type queue_type = KWS_FOLDER_TYPE(queue_groups);

int kws_sysfs_add_queue(struct kws_queue *queue)
{
	struct kws_pool *pool = queue->pool;
	const struct kws_subject of = { .pool = pool, .queue = queue };

	if (pool->parent)
		return 0;
	return kws_folder_add(&queue->kobj, &queue_type, &of, pool->kobj, "queue", queue->id);
}

void kws_sysfs_remove_queue(struct kws_queue *queue)
{
	kws_folder_remove(queue->kobj);
}
