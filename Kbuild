# SPDX-License-Identifier: GPL-2.0
subdir-ccflags-y := -I$(src)/kmod/include -I$(src)/kmod -I$(src)/uapi

include $(src)/kmod/include/kws/layout.mk
subdir-ccflags-y += -DKWS_LAYOUT_SUM=$(kws-layout-sum)

# Feature probes for kmod/compat.h. $(call kws-probe,NAME,WORD,FILE)
kws-probe = $(shell grep -qsw $(2) $(3) && echo -DKWS_HAVE_$(1))
subdir-ccflags-y += $(call kws-probe,PER_CPU_LLC_ID,per_cpu_llc_id,$(srctree)/arch/x86/include/asm/processor.h)
subdir-ccflags-y += $(call kws-probe,CLUSTER_MASK,cpu_clustergroup_mask,$(objtree)/Module.symvers)
subdir-ccflags-y += $(call kws-probe,HRTIMER_SETUP,hrtimer_setup,$(srctree)/include/linux/hrtimer.h)
subdir-ccflags-y += $(call kws-probe,WQ_SCOPES,WQ_AFFN_CACHE,$(srctree)/include/linux/workqueue.h)
subdir-ccflags-y += $(call kws-probe,BLK_MODE,blk_mode_t,$(srctree)/include/linux/blkdev.h)

# The torture test's build: see <kws/chaos.h>.
subdir-ccflags-$(KWS_CHAOS) += -DKWS_CHAOS

obj-y += kmod/
obj-$(KWS_TESTS) += kunit/
