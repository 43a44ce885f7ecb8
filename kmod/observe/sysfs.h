/* SPDX-License-Identifier: GPL-2.0 */
/* What the folders under /sys/kernel/kws are made of. */
#ifndef KWS_OBSERVE_SYSFS_H
#define KWS_OBSERVE_SYSFS_H

#include <linux/kobject.h>
#include <linux/sysfs.h>

#include "observe.h"

/* What a file is about. */
struct kws_subject {
	struct kws_pool *pool;	/* its mutex is held around each show and store */
	struct kws_station *station;
	struct kws_queue *queue;
	size_t offset;		/* the file's */
};

struct kws_file {
	struct attribute attr;
	ssize_t (*show)(const struct kws_subject *of, char *buf);
	/* Gets one line of text. After an error the setting is as it was. */
	int (*store)(const struct kws_subject *of, const char *text);
	size_t offset;
};

#define KWS_FILE(file, access, ...) \
	(&(&(struct kws_file) { .attr = { .name = file, .mode = access }, __VA_ARGS__ })->attr)
#define KWS_FILE_RO(file, get)		KWS_FILE(file, 0444, .show = get)
#define KWS_FILE_RW(file, get, set)	KWS_FILE(file, 0644, .show = get, .store = set)

#define KWS_FOLDER_TYPE(groups) \
	{ .release = kws_folder_release, .sysfs_ops = &kws_folder_ops, .default_groups = groups }

extern const struct sysfs_ops kws_folder_ops;
void kws_folder_release(struct kobject *kobj);
ssize_t kws_whole_lines(const char *buf, ssize_t length);

int kws_folder_add_top(struct kobject **kobj, const struct kobj_type *type,
		       const struct kws_subject *of, const char *name);
int kws_folder_add(struct kobject **kobj, const struct kobj_type *type,
		   const struct kws_subject *of, struct kobject *parent, const char *stem,
		   u64 number);
void kws_folder_remove(struct kobject *kobj);
void kws_folder_remove_top(struct kobject *kobj);

#endif
