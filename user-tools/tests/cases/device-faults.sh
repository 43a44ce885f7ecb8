#!/bin/sh
# SPDX-License-Identifier: MIT
# Fault injection into every call on /dev/kws. The "leaks" case then asks kmemleak.
# shellcheck source=/dev/null
. cases/tap

if [ ! -e /proc/self/fail-nth ]; then
	skip "fault injection" "this kernel has none"
	finish
fi

# set_injectors SETTING VALUE
set_injectors() {
	for file in /sys/kernel/debug/fail*/"$1"; do
		echo "$2" >"$file"
	done
}

set_injectors verbose 0
set_injectors ignore-gfp-wait 0
check "the test operations load" modprobe kws_test_ops
cmocka bin/ioctl_faults
check "and unload" rmmod kws_test_ops
set_injectors ignore-gfp-wait 1
finish
