# SPDX-License-Identifier: GPL-2.0
# Private: the checksum of layout.h, over the other headers without comments and white space.
kws-headers := $(dir $(abspath $(lastword $(MAKEFILE_LIST))))
kws-layout-sum := $(shell cat $(filter-out %/layout.h,$(sort $(wildcard $(kws-headers)*.h))) | \
	LC_ALL=C sed -Ez 's:/\*([^*]|\*+[^*/])*\*+/::g; s:[[:space:]]::g' | cksum | cut -d' ' -f1)
