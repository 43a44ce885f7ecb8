#!/bin/sh
# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2317,SC2016 # functions are called through check; jq has $ too
# device-cgroups[:COUNT]: the device's work is its caller's cgroup's. COUNT cgroups come and go.
# shellcheck source=/dev/null
. cases/tap
# shellcheck source=kunit/cases/client-helpers
. cases/client-helpers
# shellcheck source=kunit/cases/faults
. cases/faults
# shellcheck source=user-tools/tests/cases/cli-helpers
. cases/cli-helpers

count=${1:-40}
cgroups=$scratch/cgroups
dev=/sys/kernel/kws/dev
test_ops=/sys/kernel/debug/kws_test

now_us() { awk '{ printf "%d\n", $1 * 1e6 }' /proc/uptime; }
# figure CGROUP FILE KEY
figure() { awk -v key="$3" '$1 == key { print $2 }' "$cgroups/$1/$2"; }
used_us() { figure "$1" cpu.stat usage_usec; }
# threads CGROUP: the pids of kws's threads in it.
threads() {
	local pid
	while read -r pid; do
		! grep -qs '^kws/' "/proc/$pid/comm" || echo "$pid"
	done <"$cgroups/$1/cgroup.threads"
}
# pids PATTERN: of the tasks whose names match.
pids() { grep -ls "$1" /proc/[0-9]*/comm | cut -d/ -f3; }
has_workers() { [ "$(threads "$1" | wc -l)" -gt 1 ]; }
# inside CGROUP COMMAND...: as an unprivileged user.
inside() {
	local group=$1
	shift
	sh -c 'echo 0 >"$0" && exec su nobody -c "PATH=$PATH; cd $PWD && exec $*"' \
		"$cgroups/$group/cgroup.procs" "$@"
}
# grind CGROUP: keep the device busy from there.
grind() { inside "$1" kws verity endless >/dev/null 2>&1 & }
# remove CGROUP...: kill what is in them, and wait until they can go.
remove() {
	local group
	for group; do
		echo 1 >"$cgroups/$group/cgroup.kill"
		eventually rmdir "$cgroups/$group" 2>/dev/null || return
	done
}
# fresh CGROUP FILE=VALUE...
fresh() {
	local group=$cgroups/$1 setting
	shift
	mkdir "$group"
	for setting; do
		echo "${setting#*=}" >"$group/${setting%%=*}"
	done
}
between() { [ "$2" -ge "$1" ] && [ "$2" -le "$3" ]; }
has_state() { [ "$(figure "$1" cgroup.events "$2")" = "$3" ]; }
others_work() { [ "$(timeout 60 kws verity small)" = "$digest" ] && [ "$(inside other kws verity small)" = "$digest" ]; }

mkdir "$cgroups"
mount -t cgroup2 none "$cgroups" || exit
was=$(cat "$cgroups/cgroup.subtree_control")
has_cpu=$(grep -ow cpu "$cgroups/cgroup.controllers")
echo "+cpuset +memory ${has_cpu:++cpu}" >"$cgroups/cgroup.subtree_control"
chmod 666 /dev/kws
truncate -s 100G endless
truncate -s 24M large
echo small >small
digest=$(kws verity small)
modprobe kws_test_ops
fresh other

# One run, from the caller's start to its end.
fresh quarter cpuset.cpus=0 ${has_cpu:+"cpu.max=25000 100000"}
elsewhere=$(cat $dev/cpu1/tasks $dev/cpu1/busy_ns)
worked=$(cat $dev/queue*/cpu_ns)
tasks=$(cat $dev/cpu0/tasks)
start=$(now_us)
same "a confined caller gets its answer" "$("$ref/fsverity" digest large)" "$(inside quarter kws verity large)"
took=$(($(now_us) - start))
used=$(used_us quarter)
worked=$((($(cat $dev/queue*/cpu_ns) - worked) / 1000))
echo "note: $used us used in $took, of which the workers report $worked"
check "its cgroup is charged for the workers' time" test $((used * 10)) -ge $((worked * 9)) -a "$worked" -gt 0
same "its cpuset keeps them off CPU 1" "$elsewhere" "$(cat $dev/cpu1/tasks $dev/cpu1/busy_ns)"
[ -z "$has_cpu" ] || check "cpu.max 25% holds them under 30%" test $((used * 100)) -le $((took * 30))
check "the cgroup can soon be removed" remove quarter
check "the pool's counters keep what was done" test "$(cat $dev/cpu0/tasks)" -gt $((tasks + 10))

fresh busy
grind busy
check "a busy cgroup has threads" eventually has_workers busy
allowed() { threads busy | while read -r pid; do
	grep -qs '^kws/dev/[0-9]' "/proc/$pid/comm" && awk '/^Cpus_allowed_list/ { print $2 }' "/proc/$pid/status"
done | sort -u; }
only_on() { [ "$(allowed)" = "$1" ]; }
all_nice() { threads busy | while read -r pid; do
	! grep -qs '^kws/dev/[0-9]' "/proc/$pid/comm" || [ "$(awk '{ print $19 }' "/proc/$pid/stat")" = "$1" ] || exit
done; }
check "they are few" test "$(threads busy | wc -l)" -le $((4 * $(nproc) + 16))
check "they show in their queue's folder" eventually grep -q '^running .* kws_runner_turn' $dev/queue*/in_progress
pool_cpus=$(cat $dev/cpus)
echo 1 >$dev/cpus
check "they follow the pool's cpus" eventually only_on 1
echo 0 >"$cgroups/busy/cpuset.cpus"
check "and the cpuset, if that has none of those" eventually only_on 0
echo "$pool_cpus" >$dev/cpus
echo 1 >"$cgroups/busy/cpuset.cpus"
check "and a change of the cpuset" eventually only_on 1
echo 7 >$dev/nice
check "and the pool's nice" eventually all_nice 7
echo 0 >$dev/nice

echo 1 >"$cgroups/busy/cgroup.freeze"
check "freezing it completes" eventually has_state busy frozen 1
same "and leaves no thread there" "" "$(threads busy)"
check "others work meanwhile" others_work
echo 0 >"$cgroups/busy/cgroup.freeze"
check "after thawing its batch goes on" eventually has_workers busy
fresh moved
for pid in $(pids '^kws$'); do
	echo "$pid" >"$cgroups/moved/cgroup.procs"
done
check "its batch follows a process that moves" eventually has_workers moved
check "killing frees the cgroups" remove busy moved

if [ -n "$has_cpu" ]; then
	fresh light cpuset.cpus=0 cpu.weight=100
	fresh heavy cpuset.cpus=0 cpu.weight=300
	grind light
	grind heavy
	eventually has_workers light && eventually has_workers heavy
	light=$(used_us light) heavy=$(used_us heavy)
	sleep 3
	ratio=$((($(used_us heavy) - heavy) * 100 / ($(used_us light) - light)))
	echo "note: weights 100 and 300 get 100 to $ratio"
	check "weights of 100 and 300 get about 1 to 3" between 240 "$ratio" 375
	remove light heavy

	# Unaided, each of these entries would take two seconds.
	fresh starved
	yes 'test-ticket small' | head -n 100000 >tickets
	inside starved kws batch tickets >/dev/null 2>&1 &
	grind starved
	inside starved sh -c "'while :; do read -r n <$dev/cpu0/tasks; done'" &
	eventually has_workers starved
	echo 1000 1000000 >"$cgroups/starved/cpu.max"
	sleep 0.5
	check "a starved cgroup holds up no other" others_work
	check "nor unregistering" timeout 10 sh -c "echo 0 >$test_ops/registered"
	echo 1 >$test_ops/registered
	echo max >"$cgroups/starved/cpu.max"
	check "its threads are back in it afterwards" eventually has_workers starved
	remove starved
else
	skip "cpu.max and cpu.weight" "this kernel has no CPU controller"
fi

# Each entry needs a workspace that is far past the limit.
fresh tight memory.high=1M
inside tight kws compress -c large >/dev/null 2>&1 &
check "a cgroup passes its memory.high" eventually sh -c "! grep -qx 'high 0' $cgroups/tight/memory.events"
check "which holds up no other" others_work
check "nor its removal" remove tight

fresh sample
check "a module's loop runs in its loader's cgroup" \
	sh -c "echo 0 >$cgroups/sample/cgroup.procs && modprobe kws_sample_cgroup"
rmmod kws_sample_cgroup
remove sample

refused=0
# brief COUNT [tolerant]
brief() {
	local n
	for n in $(seq "$1"); do
		mkdir "$cgroups/brief$n"
		sh -c "echo 0 >$cgroups/brief$n/cgroup.procs && exec kws verity small" && continue
		[ -n "$2" ] || return
		refused=$((refused + 1))
	done >/dev/null
	for n in $(seq "$1"); do
		eventually rmdir "$cgroups/brief$n" 2>/dev/null || return
	done
}
dying() { sync && echo 3 >/proc/sys/vm/drop_caches && figure . cgroup.stat nr_dying_descendants; }
# Each CPU's caches may hold on to a few.
none_linger() { [ "$(dying)" -le $((lingering + 8 * $(nproc))) ]; }
lingering=$(dying)
check "$count short-lived cgroups can be removed" brief "$count"
check "and are then freed" eventually none_linger
echo "note: $lingering dying cgroups before, and $(dying) after"
# The threads that make an annex are not the caller's, so fail-nth does not reach them.
fail_in_kworkers() {
	local pid
	for pid in $(pids '^kworker/u'); do
		echo "$1" >"/proc/$pid/make-it-fail"
	done 2>/dev/null
}
if arm_fault_injection 5 && spare_vmalloc; then
	fail_in_kworkers 1
	check "also while allocations fail" brief 20 tolerant
	arm_fault_injection 0
	fail_in_kworkers 0
	check "which some callers are told" test "$refused" -gt 0
fi
remove other
wait
no_threads() { ! grep -qs '^kws/dev/\(cgroup\|[0-9]*+\)' /proc/[0-9]*/comm; }
check "they leave no thread" eventually no_threads

fresh last ${has_cpu:+"cpu.max=50000 100000"}
grind last
eventually has_workers last
echo 1 >"$cgroups/last/cgroup.kill"
wait
[ -z "$has_cpu" ] || echo 1000 100000 >"$cgroups/last/cpu.max"
check "the modules unload just after a kill" eventually rmmod kws_ops 2>/dev/null
check "all of them" timeout 20 rmmod kws_test_ops kws_dev
check "and then that cgroup is empty" rmdir "$cgroups/last"
modprobe -a kws_dev kws_ops

for controller in cpuset memory $has_cpu; do
	echo "$was" | grep -qw "$controller" || echo "-$controller" >"$cgroups/cgroup.subtree_control"
done
umount "$cgroups"
leave_scratch
finish
