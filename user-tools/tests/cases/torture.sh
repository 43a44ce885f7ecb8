# SPDX-License-Identifier: MIT
# shellcheck shell=dash
# torture[:SECONDS[,SEED]]: the torture module, while the system freezes now and then.
. cases/tap
. cases/faults
. cases/torture-helpers

seconds=${1:-8}
seed=1
[ "${seconds#*,}" = "$seconds" ] || seed=${seconds#*,} seconds=${seconds%,*}

faults=N
if arm_fault_injection 20; then
	faults=Y
	check "allocations can fail" spare_vmalloc
fi
if [ -e /sys/power/pm_test ]; then
	echo freezer >/sys/power/pm_test
	echo 0 >/sys/module/suspend/parameters/pm_test_delay
fi

check "it starts" start_torture seconds="$seconds" seed="$seed" faults=$faults
ticks=0 freezes=0 refusals=0
until [ -n "$(verdict)" ]; do
	sleep 1
	if [ ! -e /sys/power/pm_test ] || [ $((ticks % 5)) -ne 1 ]; then
		:
	elif echo freeze >/sys/power/state; then
		freezes=$((freezes + 1))
	else
		refusals=$((refusals + 1))
	fi
	ticks=$((ticks + 1))
done
[ ! -e /sys/power/pm_test ] || echo none >/sys/power/pm_test
[ $faults = N ] || arm_fault_injection 0

same "the verdict" SUCCESS "$(verdict | sed 's/^SUCCESS .*/SUCCESS/')"
same "the system froze whenever it was asked to" 0 $refusals
echo "note: $(verdict) freezes=$freezes"
# After a failure its threads may never end.
[ "$tap_failed" -gt 0 ] || check "it unloads" rmmod kws_torture
finish
