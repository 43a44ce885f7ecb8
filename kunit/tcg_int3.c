// SPDX-License-Identifier: GPL-2.0
/*
 * For emulated guests only: mends a fault of multi-threaded TCG in QEMU 7.2.
 *
 * The kernel patches live code by way of an int3 in its first byte. If one vCPU
 * translates that int3 just as another replaces it, the emulator keeps the stale
 * translation, and the kernel dies of a breakpoint that is no longer in memory.
 * Writing the byte once more drops the translation. A real int3 is left alone.
 */
#include <linux/kdebug.h>
#include <linux/module.h>
#include <linux/notifier.h>
#include <linux/ptrace.h>

#include <asm/special_insns.h>
#include <asm/text-patching.h>

/* Racy, and only for the curious. */
static unsigned int mended;
module_param(mended, uint, 0444);

/* The kernel's write_cr0() refuses to clear the bit that protects its text. */
static void set_cr0(unsigned long cr0)
{
	asm volatile("mov %0, %%cr0" : : "r" (cr0) : "memory");
}

/* Runs in the trap, with interrupts off. */
static int mend(struct notifier_block *block, unsigned long event, void *data)
{
	struct pt_regs *regs = ((struct die_args *)data)->regs;
	unsigned long cr0;
	u8 *site, byte;

	if (event != DIE_INT3 || user_mode(regs))
		return NOTIFY_DONE;
	site = (u8 *)regs->ip - INT3_INSN_SIZE;
	byte = READ_ONCE(*site);
	if (byte == INT3_INSN_OPCODE)
		return NOTIFY_DONE;
	cr0 = native_read_cr0();
	set_cr0(cr0 & ~X86_CR0_WP);
	/* Not a plain store, which could undo the start of the next patch. */
	cmpxchg(site, byte, byte);
	set_cr0(cr0);
	regs->ip -= INT3_INSN_SIZE;
	mended++;
	return NOTIFY_STOP;
}

static struct notifier_block mender = { .notifier_call = mend };

static int __init tcg_int3_init(void)
{
	return register_die_notifier(&mender);
}

module_init(tcg_int3_init);
MODULE_DESCRIPTION("Lets a guest survive a stale int3 under multi-threaded TCG");
MODULE_LICENSE("GPL");
