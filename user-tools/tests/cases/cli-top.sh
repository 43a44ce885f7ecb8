#!/bin/sh
# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2317,SC2016 # functions are called through check; awk has $ too
# kws top: its arithmetic, its figures under a known load, and its screen.
# shellcheck source=/dev/null
. cases/tap
# shellcheck source=user-tools/tests/cases/cli-helpers
. cases/cli-helpers

# has FILE CONDITION: some line meets awk's CONDITION. Shows the file if none does.
has() {
	awk "function near(a, b, share) { return a >= b * (1 - share) && a <= b * (1 + share) }
		function rounds(a, b) { return a - b < 0.6 && b - a < 0.6 }
		$2 { found = 1 } END { exit !found }" "$1" || { cat "$1" && false; }
}

modprobe kws_paced
modprobe kws_stuck
kws top -n 1 >loaded
rmmod kws_stuck kws_paced
check "a worker that spins is busy, with a job waiting" has loaded \
	'$1 == "single" && $2 == "0" && $3 + 0 >= 90 && $4 == 1'
check "its queue has a backlog, and a name on one line" has loaded \
	'$1 == "single" && $3 == "normal" && $6 == 0 && $7 == 1 && $8 == "-" && $9 == "odd\\nname"'
check "a worker whose jobs sleep is not busy" has loaded \
	'$1 == "paced" && $2 == "0" && $3 + 0 < 60 && $5 > 0 && $5 <= 52'
# Little's law, with room for a feeder that is kept from its CPU.
check "rate times wait is the three jobs in line" has loaded \
	'$1 == "paced" && $4 == 1 && near($6 * $8 / 1e6, 2.5, 0.6) && near($5, $6, 0.5) && $7 <= 4'
same "a name controls no terminal" 'a"b\c\n\x1b[2Jé\xff' \
	"$(awk '$1 == "paced" && $3 == "high" { print $9 }' loaded)"

finish_unless_stock "arithmetic and the screen"

# fill FOLDER NAME=TEXT...
fill() {
	local folder=$1 file
	shift
	[ -d "$folder" ] || mkdir -p "$folder"
	for file; do
		echo "${file#*=}" >"$folder/${file%%=*}"
	done
}
worker() {
	fill "$1" node=0 online=1 failed_steals=0 leapfrogs=0 sleeps=0 depth="$2" busy_ns="$3" tasks="$4" \
		steals_cpu="$5" steals_smt="$6" steals_cluster="$7" steals_llc="$8" steals_node="$9" \
		steals_remote="${10}"
}
queue() {
	fill "$1" name="${1##*/}" priority=normal max_active=0 submitted="$2" started="$3" backlog="$4" \
		waits="$5" wait_ns="$6" cpu_ns="${7:-0}" running=0 sleeping=0 threads=0 oldest= in_progress=
}

# The last pool's FIFO holds the first reading up while the first pool's figures change.
for pool in default last; do
	fill fake/$pool cpus=0-1 policy=topology nice=0 spin_us=0
done
fill fake/default spares=0
mkfifo fake/last/spares
worker fake/default/cpu0 0 7000000000 9000000 1 1 1 1 1 1
worker fake/default/cpu1 0 0 500 0 0 0 0 0 0
queue fake/default/queue0 0 0 0 0 0
queue fake/default/queue1 5 5 0 5 5
queue fake/default/queue2 5000 4000 0 10 9000000
mount -o bind fake /sys/kernel/kws
kws top -b -s -d 0.2 -n 1 >exact &
# shellcheck disable=SC2094 # the open FIFO gives way to a file, for the second reading
{
	rm -r fake/default/queue1 fake/last/spares
	fill fake/last spares=0
	worker fake/default/cpu0 7 7100000000 9100000 10001 20001 30001 40001 50001 60001
	worker fake/default/cpu1 2 0 499 0 0 0 0 0 0
	queue fake/default/queue2 25000 14000 11 14 9010000 100000000
	queue fake/default/queue3 300 100 200 100 700000
	mkdir fake/default/queue4
	# The delay runs from the start of a frame, so alone it puts no floor under a worker's interval.
	usleep 200000
	echo 0
} >fake/last/spares
wait $!
same "it exits with 0 after --count" 0 $?
rm fake/default/queue0/oldest
gives "an older module is named as the cause" 1 '' \
	'kws: the kws module that is loaded is older than this program: reload it' kws top -n 1
umount /sys/kernel/kws
check "busy time, tasks and each tier are growth over time" has exact \
	'$2 == "0" && $4 == 7 && $5 <= 500000 && rounds($3, $5 / 1e4) && near($6 * 10, $5, 0.01) &&
	near($7, 2 * $6, 0.01) && near($8, 3 * $6, 0.01) && near($9, 4 * $6, 0.01) &&
	near($10, 5 * $6, 0.01) && near($11, 6 * $6, 0.01)'
check "a pool sums its workers, and averages their time" has exact \
	'$1 == "default" && $2 == "all" && $4 == 9 && $5 > 0 && rounds($3, $5 / 2e4)'
check "a counter that wraps gives no rate" has exact '$2 == "1" && $4 == 2 && $5 == "0"'
check "a wait is the mean of the interval" has exact '$9 == "queue2" && near($5, 2 * $6, 0.01) && $8 == 2.5'
check "CPU time is growth over time" has exact '$9 == "queue2" && $3 == "normal" { started = $6 }
	$9 == "queue2" && $6 ~ /%$/ && rounds($6, started / 1000)'
check "a new queue counts from zero" has exact '$9 == "queue3" && near($5, 3 * $6, 0.01) && $8 == 7'
same "queues that vanish are left out, and the busiest is first" "queue3 queue2 queue0" \
	"$(awk '$3 == "normal" { print $9 }' exact | xargs)"

gives "it stops when it cannot write" 1 '' \
	'kws: cannot write to standard output: No space left on device' sh -c 'kws top -d 0.01 >/dev/full'

mkdir -p /dev/pts
mount -t devpts none /dev/pts
cmocka "$origin/bin/cli-screen"
umount /dev/pts

leave_scratch
finish
