# SPDX-License-Identifier: GPL-2.0
subdir-ccflags-y := -I$(src)/kmod/include -I$(src)/kmod -I$(src)/uapi

obj-y += kmod/
ifneq ($(CONFIG_KUNIT),)
obj-y += kunit/
endif
