#!/bin/sh
# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2317,SC2016 # functions are called through check; jq has $ too
# sysfs, kws stats, kws top and the traces say what each queue's jobs do, and why they wait.
# shellcheck source=/dev/null
. cases/tap
# shellcheck source=user-tools/tests/cases/cli-helpers
. cases/cli-helpers

# folder NAME: of the queue with that name.
folder() { dirname "$(grep -lx "$1" /sys/kernel/kws/*/queue*/name)"; }
# figures NAME: its running and sleeping jobs, its threads, and its oldest job without the time.
figures() {
	(cd "$(folder "$1")" && cat running sleeping threads && cut -d' ' -f1,3- oldest) | xargs
}
shows() { grep -qE "$1" "$2" || { cat "$2" && false; }; }

tracing=/sys/kernel/tracing
[ -d $tracing/events ] || mount -t tracefs none $tracing 2>/dev/null
[ ! -d $tracing/events ] || echo 1 >$tracing/events/kws/kws_submit/enable
[ ! -d $tracing/events ] || echo 1 >$tracing/events/kws/kws_start/enable
check "queues stall" modprobe kws_stalls
for _ in $(seq 120); do
	[ "$(figures queue_threads)" = "0 385 385 queue_threads holder [kws_stalls]" ] && break
	sleep 0.5
done
if [ -d $tracing/events ]; then
	echo 0 >$tracing/events/kws/enable
	same "traces name a loop's own function" "job:napping_chunk spawn:napping_chunk submit:napping_chunk" \
		"$(sed -n '/queue=loop$/{s/kws_submit:/kind=submit/;s/.*kind=\([a-z]*\).* fn=\([a-z_]*\).*/\1:\2/p}' \
			$tracing/trace | sort -u | xargs)"
	echo >$tracing/trace
else
	skip "traces name a loop's own function" "no tracing"
fi
sleep 0.2

same "sysfs: a queue at its limit" "0 1 1 max_active latecomer [kws_stalls]" "$(figures max_active)"
same "a job behind itself" "0 1 1 previous_run holder [kws_stalls]" "$(figures previous_run)"
same "a spent budget" "0 385 385 queue_threads holder [kws_stalls]" "$(figures queue_threads)"
same "a pool without spares" "0 1 1 pool_threads latecomer [kws_stalls]" "$(figures pool_threads)"
same "a loop is one job on three threads" "0 1 3" "$(figures loop)"
read -r _ pid _ <"$(folder pool_threads)/in_progress"
same "a thread's pid is right" kws/capped/0 "$(cat "/proc/$pid/comm")"
same "a long list ends with a whole line" "sleeping holder [kws_stalls]" \
	"$(cut -d' ' -f1,3- "$(folder queue_threads)/in_progress" | sort -u)"
read -r _ before _ <"$(folder max_active)/oldest"
sleep 0.5
read -r _ after _ <"$(folder max_active)/oldest"
check "the wait grows" test $((after - before)) -ge 450

# The job sleeps for 50 times as long as it computes. The rest is for waking and searching.
computed=$(cat /sys/module/kws_stalls/parameters/burst_us)
used=$(($(cat "$(folder bursts)/cpu_ns") / 1000))
check "CPU time counts short bursts, and no sleep: $used us for $computed" \
	test "$used" -ge $((computed * 8 / 10)) -a "$used" -le $((computed * 25))

kws top -b -n 1 -d 0.1 >frame
kws stats >text
kws stats --json >json
kws stats --prometheus >metrics
check "top has the figures" shows '^capped +[0-9]+ +0 +1 +1 +0% +[0-9.]+ pool_threads +pool_threads$' frame
check "stats has them" shows '^ *[0-9]+ +1 +1 +0 +1 +1 +0\.[0-9]+ +[0-9]+ +max_active +max_active$' text
for file in frame text; do
	check "$file gives the cause" shows \
		'^  latecomer \[kws_stalls\] waits: the pool has all the threads that it may have$' $file
	check "$file names the culprit" shows "^  holder \\[kws_stalls\\] is sleeping in thread $pid\$" $file
	check "$file names a loop's function" shows '^  napping_chunk .* and others$' $file
done
same "JSON has both" "pool_threads latecomer [kws_stalls] true sleeping $pid" "$(jq -r '
	.pools[].queues[] | select(.name == "pool_threads") |
	[(.oldest | .why, .function, .wait_ms > 500), (.in_progress[] | .state, .pid)] |
	map(tostring) | join(" ")' json)"
check "Prometheus has the wait" shows \
	'^kws_queue_oldest_wait_seconds\{pool="capped",.*,why="pool_threads"\} [0-9]+\.[0-9]{3}$' metrics
check "they end" rmmod kws_stalls

modprobe kws_stuck
sleep 0.3
single=$(echo /sys/kernel/kws/single/queue*)
same "a job that spins is running" "1 0 1" "$(cat "$single/running" "$single/sleeping" "$single/threads" | xargs)"
before=$(cat "$single/cpu_ns")
sleep 0.5
check "its CPU time grows while it runs" test $(($(cat "$single/cpu_ns") - before)) -ge 100000000
rmmod kws_stuck

leave_scratch
finish
