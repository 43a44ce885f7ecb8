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

/* Shows into @out, or else stores @in. */
static ssize_t use_file(struct kobject *kobj, struct attribute *attr, char *out, const char *in)
{
	const struct kws_file *file = container_of(attr, struct kws_file, attr);
	const struct folder *folder = container_of(kobj, struct folder, kobj);
	struct kws_subject of = folder->of;
	ssize_t ret;

	/*
	 * Its maker may hold the mutex, and waits for us if it has to take the folder back.
	 * Pairs with the release in add().
	 */
	if (!smp_load_acquire(&folder->ready))
		return -ENODEV;
	if (!out && !file->store)
		return -EACCES;
	of.offset = file->offset;
	mutex_lock(&of.pool->mutex);
	ret = out ? file->show(&of, out) : file->store(&of, in);
	if (!out && !ret)
		kws_pool_pass_settings(of.pool);
	mutex_unlock(&of.pool->mutex);
	return ret;
}

static ssize_t show(struct kobject *kobj, struct attribute *attr, char *buf)
{
	return use_file(kobj, attr, buf, NULL);
}

static ssize_t store(struct kobject *kobj, struct attribute *attr, const char *buf, size_t count)
{
	size_t line = strcspn(buf, "\n");

	/* The parsers would stop at a newline or a NUL, and overlook the rest. */
	if (line + (buf[line] == '\n') != count)
		return -EINVAL;
	return use_file(kobj, attr, NULL, buf) ?: count;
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
	/* Pairs with the acquire in use_file(). */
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
	root = kset_create_and_add("kws", NULL, kernel_kobj);
	return root ? 0 : -ENOMEM;
}

void kws_sysfs_exit(void)
{
	while (atomic_read(&nr_folders))
		msleep(20);
	kset_unregister(root);
}
