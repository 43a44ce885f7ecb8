/* SPDX-License-Identifier: GPL-2.0 */
/* Modules, and the one misc device. The build defines SHIM_MODULE as each module's name. */
#ifndef KWS_SHIM_MODULE_H
#define KWS_SHIM_MODULE_H

#include "library.h"

#define shim_symbol(module, what) shim_join(module, what)
#define module_init(fn)	int (*const shim_symbol(SHIM_MODULE, _load))(void) = fn
#define module_exit(fn)	void (*const shim_symbol(SHIM_MODULE, _unload))(void) = fn

extern int (*const kws_load)(void), (*const suites_load)(void);
extern void (*const kws_unload)(void);

#define shim_nothing			_Static_assert(true, "")
#define EXPORT_SYMBOL_GPL(symbol)	shim_nothing
#define MODULE_DESCRIPTION(text)	shim_nothing
#define MODULE_LICENSE(text)		shim_nothing
#define MODULE_PARM_DESC(name, text)	shim_nothing
#define THIS_MODULE			NULL

/* No other module comes or goes. */
enum { MODULE_STATE_GOING, NOTIFY_DONE };

struct notifier_block {
	int (*notifier_call)(struct notifier_block *block, unsigned long state, void *module);
};

#define register_module_notifier(block)		(!(block)->notifier_call)
#define unregister_module_notifier(block)	((void)(block))

/* A program sets a parameter through this pointer, before it loads the module. */
#define module_param_named(name, variable, type, mode) \
	typeof(variable) *const shim_param_##name = &(variable)
#define module_param(name, type, mode) module_param_named(name, name, type, mode)

extern char **const shim_param_filter_glob;

/* Tracepoints are never on. */
#define TP_PROTO(...)				__VA_ARGS__
#define TRACE_EVENT(name, proto, ...) \
	static inline void trace_##name(proto) {} shim_nothing
#define DEFINE_EVENT(class, name, proto, args)	TRACE_EVENT(name, TP_PROTO(proto))
#define DECLARE_EVENT_CLASS(...)		shim_nothing
#define TRACE_DEFINE_ENUM(value)		shim_nothing

struct file;
struct inode;

struct file_operations {
	void *owner;
	int (*open)(struct inode *inode, struct file *file);
	int (*release)(struct inode *inode, struct file *file);
	long (*unlocked_ioctl)(struct file *file, unsigned int command, unsigned long address);
	void *compat_ioctl;
};

struct miscdevice {
	int minor, mode;
	const char *name;
	const struct file_operations *fops;
};

extern const struct miscdevice *const shim_device;

#define module_misc_device(device)	const struct miscdevice *const shim_device = &(device)
#define MISC_DYNAMIC_MINOR		0
#define compat_ptr_ioctl		NULL
#define capable(capability)		true
#define u64_to_user_ptr(address)	((void *)(uintptr_t)(address))
#define copy_to_user(to, from, size)	(memcpy(to, from, size), 0)
#define copy_from_user			copy_to_user

static inline void *memdup_user(const void *from, size_t size)
{
	void *copy = kmalloc(size, GFP_KERNEL);

	return copy ? memcpy(copy, from, size) : ERR_PTR(-ENOMEM);
}

#endif
