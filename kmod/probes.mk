# SPDX-License-Identifier: GPL-2.0
# What the kernel has, for compat.h. Distributions backport, so its version number would not tell.
# $(call kws-probe,NAME,WORD,FILE)
kws-probe = $(shell grep -qsw $(2) $(3) && echo -DKWS_HAVE_$(1))
kws-linux := $(srctree)/include/linux

subdir-ccflags-y += \
	$(call kws-probe,BDEV_INTEGRITY,security_bdev_setintegrity,$(objtree)/Module.symvers) \
	$(call kws-probe,BLK_MODE,blk_mode_t,$(kws-linux)/blkdev.h) \
	$(call kws-probe,BUFIO_IOPRIO,dm_bufio_read_with_ioprio,$(kws-linux)/dm-bufio.h) \
	$(call kws-probe,CLUSTER_MASK,cpu_clustergroup_mask,$(objtree)/Module.symvers) \
	$(call kws-probe,CRYPTO_DONE_DATA,crypto_completion_t..void,$(kws-linux)/crypto.h) \
	$(call kws-probe,HEX_H,hex2bin,$(kws-linux)/hex.h) \
	$(call kws-probe,HRTIMER_SETUP,hrtimer_setup,$(kws-linux)/hrtimer.h) \
	$(call kws-probe,PER_CPU_LLC_ID,per_cpu_llc_id,$(srctree)/arch/x86/include/asm/processor.h) \
	$(call kws-probe,RCU_EXPEDITE,rcu_unexpedite_gp,$(objtree)/Module.symvers) \
	$(call kws-probe,SAMPLED_IDLE,get_cpu_idle_time_us,$(kws-linux)/kernel_stat.h) \
	$(call kws-probe,SHA256_2X,sha256_finup_2x,$(objtree)/Module.symvers) \
	$(call kws-probe,SKCIPHER_COMMON,skcipher_alg_common,$(srctree)/include/crypto/skcipher.h) \
	$(call kws-probe,SKCIPHER_STATE,statesize,$(srctree)/include/crypto/skcipher.h) \
	$(call kws-probe,SYSTEM_BH_WQ,system_bh_wq,$(kws-linux)/workqueue.h) \
	$(call kws-probe,SYSTEM_DFL_WQ,system_dfl_wq,$(kws-linux)/workqueue.h) \
	$(call kws-probe,THROTTLE_WORK,sched_throttle_work,$(kws-linux)/sched.h) \
	$(call kws-probe,TIMER_DESTROY,timer_destroy_on_stack,$(kws-linux)/timer.h) \
	$(call kws-probe,WQ_PERCPU,WQ_PERCPU,$(kws-linux)/workqueue.h) \
	$(call kws-probe,WQ_SCOPES,WQ_AFFN_CACHE,$(kws-linux)/workqueue.h) \
	$(call kws-probe,WQ_SHARDS,WQ_AFFN_CACHE_SHARD,$(kws-linux)/workqueue.h)
