# SPDX-License-Identifier: GPL-2.0
# A client module's Kbuild file includes this, and needs nothing else to use kws:
#
#   include kws/client.mk
#   obj-m += client.o
#
# KWS_SYMVERS names the Module.symvers that came of building kws for the same kernel. By
# default it is that of the checkout that this file is in, or else the one that DKMS keeps.
#
# Once installed, what make finds in its include folders is a link to this file.
include $(dir $(realpath $(lastword $(MAKEFILE_LIST))))layout.mk

KWS_DKMS_TREE ?= /var/lib/dkms
KWS_SYMVERS ?= $(firstword $(wildcard $(kws-headers)../../../build/modules/Module.symvers \
	$(KWS_DKMS_TREE)/kws/kernel-$(KERNELRELEASE)-$(shell uname -m)/module/Module.symvers))

# Only the last step needs it, and cleaning must work without.
ifneq ($(filter %/Makefile.modpost,$(MAKEFILE_LIST)),)
ifeq ($(wildcard $(KWS_SYMVERS)),)
$(error kws is not built for $(KERNELRELEASE): install it with DKMS, or set KWS_SYMVERS$(if \
	$(KWS_SYMVERS), to another file than the missing $(KWS_SYMVERS)))
endif
endif

subdir-ccflags-y += -I$(abspath $(kws-headers)..) -DKWS_LAYOUT_SUM=$(kws-layout-sum)
override KBUILD_EXTRA_SYMBOLS += $(abspath $(KWS_SYMVERS))
