// SPDX-License-Identifier: GPL-2.0
/* /sys/kernel/kws: making and removing folders, and the way to their files' functions. */
#include <linux/delay.h>
#include <linux/slab.h>

#include "sysfs.h"

/* Its kobject may outlive what it shows, but no file is in use by then. */
struct folder {
	struct kobject kobj;
	struct kws_subject of;	/* constant */
	bool ready;		/* only ever set */
};

static struct kset *root;
/* Their release is our code, and a debug option delays it. */
static atomic_t nr_folders;
/* Makes looking for a name in the root and adding it one step. */
static DEFINE_MUTEX(names_mutex);
/* Our own, so that any number of readers take no room from those that make threads. */
static struct workqueue_struct *readings;

/* Return: whether @attr may be used; if so, *@of is its subject. */
static bool subject_of(struct kobject *kobj, struct attribute *attr, struct kws_subject *of)
{
	const struct folder *folder = container_of(kobj, struct folder, kobj);

	*of = folder->of;
	of->offset = container_of(attr, struct kws_file, attr)->offset;
	/*
	 * Its maker may hold the mutex, and waits for us if it has to take the folder back.
	 * Pairs with the release in add().
	 */
	return smp_load_acquire(&folder->ready);
}

/* A worker does this, because a reader's cgroup could throttle it while it held the mutex. */
struct reading {
	struct work_struct work;
	const struct kws_file *file;
	struct kws_subject of;
	char *buf;
	ssize_t length;		/* the worker's, until it is flushed; the rest are constant */
};

static void read_locked(struct work_struct *work)
{
	struct reading *reading = container_of(work, struct reading, work);

	mutex_lock(&reading->of.pool->mutex);
	reading->length = reading->file->show(&reading->of, reading->buf);
	mutex_unlock(&reading->of.pool->mutex);
}

static ssize_t show(struct kobject *kobj, struct attribute *attr, char *buf)
{
	struct reading reading = { .file = container_of(attr, struct kws_file, attr), .buf = buf };

	if (!subject_of(kobj, attr, &reading.of))
		return -ENODEV;
	INIT_WORK_ONSTACK(&reading.work, read_locked);
	queue_work(readings, &reading.work);
	flush_work(&reading.work);
	destroy_work_on_stack(&reading.work);
	return reading.length;
}

static ssize_t store(struct kobject *kobj, struct attribute *attr, const char *buf, size_t count)
{
	const struct kws_file *file = container_of(attr, struct kws_file, attr);
	size_t line = strcspn(buf, "\n");
	struct kws_subject of;
	int err;

	/* The parsers would stop at a newline or a NUL, and overlook the rest. */
	if (line + (buf[line] == '\n') != count)
		return -EINVAL;
	if (!subject_of(kobj, attr, &of))
		return -ENODEV;
	if (!file->store)
		return -EACCES;
	mutex_lock(&of.pool->mutex);
	err = file->store(&of, buf);
	if (!err)
		kws_pool_pass_settings(of.pool);
	mutex_unlock(&of.pool->mutex);
	return err ?: count;
}

/* A list that fills the page ends with its last whole line. */
ssize_t kws_whole_lines(const char *buf, ssize_t length)
{
	while (length && buf[length - 1] != '\n')
		length--;
	return length;
}

const struct sysfs_ops kws_folder_ops = { .show = show, .store = store };

void kws_folder_release(struct kobject *kobj)
{
	kfree(container_of(kobj, struct folder, kobj));
	atomic_dec(&nr_folders);
}

static int add(struct kobject **kobj, const struct kobj_type *type, const struct kws_subject *of,
	       struct kobject *parent, const char *name)
{
	struct folder *folder = kzalloc(sizeof(*folder), GFP_KERNEL);
	int err;

	if (!folder)
		return -ENOMEM;
	atomic_inc(&nr_folders);
	folder->of = *of;
	folder->kobj.kset = parent ? NULL : root;
	err = kobject_init_and_add(&folder->kobj, type, parent, "%s", name);
	if (err) {
		kobject_put(&folder->kobj);
		return err;
	}
	*kobj = &folder->kobj;
	/* Pairs with the acquire in subject_of(). */
	smp_store_release(&folder->ready, true);
	return 0;
}

int kws_folder_add_top(struct kobject **kobj, const struct kobj_type *type,
		       const struct kws_subject *of, const char *name)
{
	struct kobject *twin;
	int err;

	/* Look first, because sysfs answers a duplicate with a stack trace. */
	mutex_lock(&names_mutex);
	twin = kset_find_obj(root, name);
	err = twin ? -EEXIST : add(kobj, type, of, NULL, name);
	kobject_put(twin);
	mutex_unlock(&names_mutex);
	return err;
}

int kws_folder_add(struct kobject **kobj, const struct kobj_type *type,
		   const struct kws_subject *of, struct kobject *parent, const char *stem,
		   u64 number)
{
	char name[KWS_NAME_SIZE];

	snprintf(name, sizeof(name), "%s%llu", stem, number);
	return add(kobj, type, of, parent, name);
}

/* Waits for those who use its files. @kobj may be NULL. */
void kws_folder_remove(struct kobject *kobj)
{
	kobject_del(kobj);
	kobject_put(kobj);
}

void kws_folder_remove_top(struct kobject *kobj)
{
	mutex_lock(&names_mutex);
	kws_folder_remove(kobj);
	mutex_unlock(&names_mutex);
}

int kws_sysfs_init(void)
{
	readings = alloc_workqueue("kws-sysfs", WQ_UNBOUND, 0);
	if (!readings)
		return -ENOMEM;
	root = kset_create_and_add("kws", NULL, kernel_kobj);
	if (root)
		return 0;
	destroy_workqueue(readings);
	return -ENOMEM;
}

void kws_sysfs_exit(void)
{
	while (atomic_read(&nr_folders))
		msleep(20);
	kset_unregister(root);
	destroy_workqueue(readings);
}
