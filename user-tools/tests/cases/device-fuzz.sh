#!/bin/sh
# SPDX-License-Identifier: MIT
# device-fuzz[:SECONDS[,SEED]]: the fuzzer of the ioctls.
# shellcheck source=/dev/null
. cases/tap

arguments=${1:-4}
seed=1
[ "${arguments#*,}" = "$arguments" ] || seed=${arguments#*,}

check "the test operations load" modprobe kws_test_ops
check "the fuzzer finds nothing" bin/ioctl_fuzz "${arguments%,*}" "$seed"
[ $# -eq 0 ] || grep '^fuzz: ' /run/tap.out
check "the test operations unload" rmmod kws_test_ops
finish
