# SPDX-License-Identifier: GPL-2.0
# Builds the samples as any client outside the tree is built. In a copy of this folder:
#
#   make KWS=CHECKOUT [KWS_SYMVERS=FILE] [KDIR=KERNEL-HEADERS]
#
# KWS_SYMVERS is the Module.symvers that came of building kws for KDIR.
KDIR ?= /lib/modules/$(shell uname -r)/build
KWS ?= ../..
KWS_SYMVERS ?= $(KWS)/build/modules/Module.symvers

# A distribution's headers ask for pahole, which a module can do without.
NO_BTF := $(if $(shell command -v pahole),,CONFIG_DEBUG_INFO_BTF_MODULES=)

.PHONY: modules clean

modules:
	@test -f '$(KDIR)/Makefile' || { echo 'No kernel headers in $(KDIR): set KDIR.' >&2; exit 1; }
	@test -f '$(KWS)/kmod/include/kws.h' || { echo 'No kws in $(KWS): set KWS.' >&2; exit 1; }
	@test -f '$(KWS_SYMVERS)' || \
		{ echo 'No $(KWS_SYMVERS): build kws, or set KWS_SYMVERS.' >&2; exit 1; }
	$(MAKE) -C $(KDIR) M=$(CURDIR) KWS_INCLUDE=$(abspath $(KWS))/kmod/include \
		KBUILD_EXTRA_SYMBOLS=$(abspath $(KWS_SYMVERS)) $(NO_BTF) modules

clean:
	$(MAKE) -C $(KDIR) M=$(CURDIR) clean
