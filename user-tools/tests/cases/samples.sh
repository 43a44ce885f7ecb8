#!/bin/sh
# SPDX-License-Identifier: MIT
# Each sample checks its own answer, and fails to load if that is wrong.
# shellcheck disable=SC2317 # check calls the function
# shellcheck source=user-tools/tests/cases/tap
. cases/tap

load_and_unload() {
	modprobe "$1" && [ -d "/sys/module/$1" ] && rmmod "$1"
}

for name in fib for async_for reduce sort stream spawn frames submit bounded delayed; do
	check "the $name sample gets its answer and unloads" load_and_unload "kws_sample_$name"
done
finish
