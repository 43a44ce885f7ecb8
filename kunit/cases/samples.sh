#!/bin/sh
# SPDX-License-Identifier: MIT
# Each sample checks its own answer, and fails to load if that is wrong.
# shellcheck disable=SC2317 # check calls the function
# shellcheck source=scripts/guest/cases/tap
. cases/tap

load_and_unload() {
	modprobe "$1" && [ -d "/sys/module/$1" ] && rmmod "$1"
}

for file in /lib/modules/*/kws_sample_*.ko; do
	name=$(basename "$file" .ko)
	check "$name gets its answer and unloads" load_and_unload "$name"
done

# It warns if it has lost a request, and a warning fails the guest.
for round in 1 2 3 4 5; do
	modprobe kws_sample_driver
	sleep 0.$round
	check "the driver unloads under load, round $round" rmmod kws_sample_driver
done
finish
