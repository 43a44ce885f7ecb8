// SPDX-License-Identifier: GPL-2.0
/*
 * Operations that the tests of /dev/kws can steer and watch, through debugfs.
 *
 *   test-gate     takes any input, and gives no output until "open" is set
 *   test-ticket   uses 2 ms of CPU time, and gives the count of those before it
 *   test-reverse  a transform that reverses up to 5 MiB
 */
#include <linux/debugfs.h>
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/slab.h>

#include <kws.h>
#include <kws/op.h>

#define REVERSE_MAX (5 * SZ_1M)

static bool fail_load;
module_param(fail_load, bool, 0444);
MODULE_PARM_DESC(fail_load, "Register, wait until an operation is in use, and then fail to load");

static struct dentry *folder;
static atomic_t open;
static atomic_t deaf;		/* the gate does not heed cancellation */
static atomic_t waiting;	/* at the gate */
static atomic_t live;		/* states between init and exit */
static atomic_t tickets;

static DEFINE_MUTEX(lock);
static bool registered;		/* written under the lock */

/* On the heap, so that the checkers see a missing, early or second exit. */
struct state {
	int *token;
};

static int state_init(void *data, const void *params)
{
	struct state *state = data;

	state->token = kzalloc(sizeof(*state->token), GFP_KERNEL_ACCOUNT);
	if (!state->token)
		return -ENOMEM;
	atomic_inc(&live);
	return INT_MAX;
}

static void state_use(void *data)
{
	struct state *state = data;

	WARN_ON_ONCE(!READ_ONCE(registered));
	++*state->token;
}

static void state_exit(void *data)
{
	struct state *state = data;

	state_use(state);
	kfree(state->token);
	state->token = NULL;
	atomic_dec(&live);
}

static int gate_update(struct kws_ctx *ctx, void *state, const struct kws_window *window)
{
	state_use(state);
	return 0;
}

static int gate_final(struct kws_ctx *ctx, void *state, u8 *out)
{
	atomic_inc(&waiting);
	while (!atomic_read(&open) && (atomic_read(&deaf) || !kws_error(ctx)))
		msleep(20);
	atomic_dec(&waiting);
	state_use(state);
	*out = 1;
	return 1;
}

static int ticket_final(struct kws_ctx *ctx, void *state, u8 *out)
{
	u32 ticket = atomic_fetch_inc(&tickets);

	memcpy(out, &ticket, sizeof(ticket));
	mdelay(2);
	return sizeof(ticket);
}

static size_t reverse_bound(const void *state, size_t src_len)
{
	return src_len;
}

static int reverse_transform(struct kws_ctx *ctx, void *state, const struct kws_chunk *chunk)
{
	size_t i;

	state_use(state);
	WARN_ON_ONCE(kws_slot(ctx) >= kws_op_slots());
	WARN_ON_ONCE(chunk->src_len > REVERSE_MAX || memchr_inv(chunk->dst, 0, chunk->dst_len));
	if (chunk->dst_len < chunk->src_len)
		return -ENOSPC;
	for (i = 0; i < chunk->src_len; i++) {
		chunk->dst[i] = chunk->src[chunk->src_len - 1 - i];
		if (!(i % SZ_64K))
			cond_resched();
	}
	return chunk->src_len;
}

static const struct kws_op ops[] = {
	{
		.name = "test-gate",
		.owner = THIS_MODULE,
		.state_size = sizeof(struct state),
		.max_output = 1,
		.init = state_init,
		.update = gate_update,
		.final = gate_final,
		.exit = state_exit,
	}, {
		.name = "test-ticket",
		.owner = THIS_MODULE,
		.max_output = sizeof(u32),
		.final = ticket_final,
	}, {
		.name = "test-reverse",
		.owner = THIS_MODULE,
		.state_size = sizeof(struct state),
		.max_input = REVERSE_MAX,
		.max_output = REVERSE_MAX,
		.init = state_init,
		.bound = reverse_bound,
		.transform = reverse_transform,
		.exit = state_exit,
	},
};

static void withdraw(size_t count)
{
	while (count--)
		kws_op_unregister(&ops[count]);
	WRITE_ONCE(registered, false);
	WARN_ON_ONCE(atomic_read(&live) || atomic_read(&waiting));
}

static int offer(void)
{
	size_t i;

	WRITE_ONCE(registered, true);
	for (i = 0; i < ARRAY_SIZE(ops); i++) {
		int err = kws_op_register(&ops[i]);

		if (err) {
			withdraw(i);
			return err;
		}
	}
	return 0;
}

static int registered_set(void *unused, u64 wanted)
{
	int err = 0;

	mutex_lock(&lock);
	if (wanted && !registered)
		err = offer();
	else if (!wanted && registered)
		withdraw(ARRAY_SIZE(ops));
	mutex_unlock(&lock);
	return err;
}

static int registered_get(void *unused, u64 *value)
{
	*value = READ_ONCE(registered);
	return 0;
}

DEFINE_DEBUGFS_ATTRIBUTE(registered_fops, registered_get, registered_set, "%llu\n");

static int __init test_ops_init(void)
{
	int err = registered_set(NULL, true);

	if (err)
		return err;
	if (fail_load) {
		while (!atomic_read(&live) && !msleep_interruptible(20))
			;
		registered_set(NULL, false);
		return -EIO;
	}
	folder = debugfs_create_dir("kws_test", NULL);
	debugfs_create_atomic_t("open", 0600, folder, &open);
	debugfs_create_atomic_t("deaf", 0600, folder, &deaf);
	debugfs_create_atomic_t("waiting", 0400, folder, &waiting);
	debugfs_create_atomic_t("live", 0400, folder, &live);
	debugfs_create_atomic_t("tickets", 0400, folder, &tickets);
	debugfs_create_file_unsafe("registered", 0600, folder, NULL, &registered_fops);
	return 0;
}

static void __exit test_ops_exit(void)
{
	debugfs_remove(folder);
	registered_set(NULL, false);
}

module_init(test_ops_init);
module_exit(test_ops_exit);

MODULE_DESCRIPTION("Operations for the tests of /dev/kws");
MODULE_LICENSE("GPL");
