# SPDX-License-Identifier: MIT
# shellcheck shell=dash
# load[:CYCLES]: loading and unloading leaves nothing behind.
. cases/tap

cycles=${1:-100}

cycle() {
	local round
	for round in $(seq "$cycles"); do
		modprobe kws || return
		if [ $((round % 10)) -eq 0 ]; then
			modprobe kws_bench && kws bench sleepy --engine kws --rounds 1 &&
				rmmod kws_bench || return
		fi
		rmmod kws || return
	done
}

busy_unload() {
	local round
	for round in 1 2 3; do
		modprobe kws_bench || return
		kws bench fib --n 20 --engine kws --rounds 20 &
		until rmmod kws_bench 2>/dev/null; do usleep 20000; done
		rmmod kws || return
		wait
	done
}

refuses() { ! "$@"; }

check "the modules unload" rmmod kws_bench kws_ops kws_dev kws
check "$cycles cycles" cycle
check "unloading under load" busy_unload
same "no thread is left" "" "$(grep -s '^kws[-/]' /proc/[0-9]*/comm)"
check "no sysfs folder is left" test ! -e /sys/kernel/kws
check "an unknown policy is refused" refuses modprobe kws policy=nearest
check "a known one is not" modprobe kws policy=random
same "and is used" random "$(cat /sys/kernel/kws/default/policy)"
rmmod kws
check "the modules load again" modprobe -a kws_dev kws_ops kws_bench
finish
