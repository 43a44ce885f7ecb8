# SPDX-License-Identifier: GPL-2.0
# Builds the samples as any client outside the tree is built. In a copy of this folder:
#
#   make [KWS=CHECKOUT] [KWS_SYMVERS=FILE] [KDIR=KERNEL-HEADERS]
#
# Without KWS, a copy uses the installed kws. KWS_SYMVERS is the Module.symvers that came of
# building kws for KDIR; kws/client.mk says where it looks by default.
KDIR ?= /lib/modules/$(shell uname -r)/build
KWS ?= $(if $(wildcard ../include/kws/client.mk),../..)

fragment := $(wildcard $(if $(KWS),$(KWS)/kmod/include/kws/client.mk,$(.INCLUDE_DIRS:=/kws/client.mk)))
# kbuild works in another folder.
paths := $(foreach name,KWS KWS_SYMVERS,$(if $($(name)),$(name)=$(abspath $($(name)))))
# A distribution's headers ask for pahole, which a module can do without.
NO_BTF := $(if $(shell command -v pahole),,CONFIG_DEBUG_INFO_BTF_MODULES=)

.PHONY: modules clean

modules clean:
	@test -f '$(KDIR)/Makefile' || { echo 'No kernel headers in $(KDIR): set KDIR.' >&2; exit 1; }
	@test -n '$(fragment)' || \
		{ echo 'No kws $(if $(KWS),in $(KWS),is installed): set KWS to a checkout.' >&2; exit 1; }
	$(MAKE) -C $(KDIR) M=$(CURDIR) $(paths) $(NO_BTF) $@
