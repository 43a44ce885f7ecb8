# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154,SC2317 # helpers set variables; check calls functions
# crypto-stress[:all]: volumes on kws go on through swapping, hotplug, suspend and removal.
. cases/tap
# shellcheck source=kunit/cases/faults
. cases/faults
. cases/client-helpers
. cases/crypto-helpers

veritysetup() { "$origin/ref/veritysetup" "$@"; }
probe() { "$origin/bin/dm-probe" "$@"; }
rounds=1 swap_mib=3
! thorough || rounds=5
key=000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f

# encrypt NAME DEVICE
encrypt() {
	dmsetup create "$1" --table \
		"0 $(blockdev --getsz "$2") crypt capi:kws(xts(aes))-plain64 $key 0 $2 0"
}

# While $1 is 1, every allocation by kws's threads fails, and so does making another thread.
fail_allocations() {
	local name
	arm_fault_injection $(($1 * 100)) || return
	# shellcheck disable=SC2013 # these paths have no spaces
	for name in $(grep -slE '^(kws|kthreadd)' /proc/[0-9]*/comm); do
		# A spare thread may have ended since.
		{ echo "$1" >"${name%comm}make-it-fail"; } 2>/dev/null || true
	done
}

# starved COMMAND...: meanwhile another client's jobs sleep in every worker, and there can be no
# more. That leaves only the threads in reserve.
starved() {
	local status=0
	fail_allocations 1 || return
	client_load shape=flood items=64 naps=1 item_us=600000000
	client_call 0
	eventually client_has begun "$(nproc)" && "$@" && below 64 "$client/begun" || status=1
	fail_allocations 0
	client_unload
	return "$status"
}

# check_starved NAME COMMAND...
check_starved() {
	local name="$1, when kws can get no memory and no thread"
	shift
	if [ -d /sys/kernel/debug/failslab ]; then
		check "$name" starved on_workers "$@"
	else
		skip "$name" "this kernel injects no faults"
	fi
}

modprobe -qa brd dm-crypt dm-bufio
modprobe dm-kws-verity && reload eager=1 || exit

# RAM disks that have all their pages, so that swapping to them needs no memory.
for disk in 0 1 2; do
	dd if=/dev/zero of=/dev/ram$disk bs=1M count=4 oflag=direct 2>/dev/null
	echo "$((disk * 8192)) 8192 linear /dev/ram$disk 0"
done | dmsetup create disks
check "an encrypted swap device" encrypt swap /dev/mapper/disks
mkswap /dev/mapper/swap >/dev/null && swapon /dev/mapper/swap || exit

swapped() { awk -v name="$1" '$1 == name { print $2 }' /proc/vmstat; }

# A file in tmpfs that is larger than its cgroup may hold.
overflow() {
	local out in
	out=$(swapped pswpout) in=$(swapped pswpin)
	sh -c 'echo 0 >groups/small/cgroup.procs && cp pattern copy && cmp pattern copy' &&
		[ "$(swapped pswpout)" -gt "$out" ] && [ "$(swapped pswpin)" -gt "$in" ] && rm copy
}

probe fill pattern $((swap_mib << 20))
mkdir groups && mount -t cgroup2 none groups && echo +memory >groups/cgroup.subtree_control &&
	mkdir groups/small && echo 2M >groups/small/memory.max || exit
check_starved "swapping goes on" overflow
! thorough || check "swapping on workers" on_workers overflow
echo 0 >$settings/eager
check "swapping at the usual pace" overflow
echo 1 >$settings/eager

# The whole machine: the low watermark of every zone becomes its size, so reclaim takes all it can.
squeeze() {
	local minimum scale out tries=3000
	minimum=$(cat /proc/sys/vm/min_free_kbytes) scale=$(cat /proc/sys/vm/watermark_scale_factor)
	out=$(swapped pswpout)
	echo 3000 >/proc/sys/vm/watermark_scale_factor
	awk '/^MemTotal/ { wanted = $2 * 0.7 }
		/^MemFree/ { print int(wanted < $2 * 0.9 ? wanted : $2 * 0.9) }' /proc/meminfo \
		>/proc/sys/vm/min_free_kbytes
	until [ "$(swapped pswpout)" -gt $((out + 256)) ] || [ $((tries -= 1)) -eq 0 ]; do usleep 100000; done
	echo "$minimum" >/proc/sys/vm/min_free_kbytes
	echo "$scale" >/proc/sys/vm/watermark_scale_factor
	[ "$tries" -gt 0 ]
}

! thorough || check "the whole machine swaps" on_workers squeeze
check "swapoff brings everything back" swapoff /dev/mapper/swap
probe fill again $((swap_mib << 20))
check "unchanged" cmp pattern again
rmdir groups/small && umount groups

# kws-verity on an encrypted device on another.
check "encryption stacks on itself" encrypt inner /dev/mapper/swap
probe fill good $((128 * 4096))
cp good image
veritysetup format --salt 00 --no-superblock --data-blocks 128 --hash-offset $((128 * 4096)) \
	--root-hash-file root image image >/dev/null
dd if=image of=/dev/mapper/inner bs=128k conv=fsync 2>/dev/null
check "and kws-verity on that" dmsetup create checked --readonly --table \
	"0 1024 kws-verity 1 /dev/mapper/inner /dev/mapper/inner 4096 4096 128 128 sha256 $(cat root) 00"

progress() { probe random /dev/mapper/checked good "$tap_count" 4; }
aead_flow() { gcm 'kws(gcm(aes))' requests=300 flows=2; }

# Readers, and flows of an AEAD, until the file "stop" appears.
start_load() {
	rm -f stop
	probe random /dev/mapper/checked good 1 0 2>complaints &
	reader=$!
	(until [ -e stop ]; do aead_flow || exit; done) &
	flows=$!
	progress
}

# load_ends STATUS...: the flows were right, and the reader ends with one of these.
load_ends() {
	touch stop
	wait "$flows" || return
	wait "$reader"
	case " $* " in *" $? "*) ;; *) cat complaints && false ;; esac
}

repeat() {
	for _ in $(seq "$rounds"); do
		"$@" && progress || return
	done
}

hotplug() {
	local online=/sys/devices/system/cpu/cpu1/online
	echo 0 >"$online" && progress && echo 1 >"$online"
}

suspend_device() { dmsetup suspend inner && dmsetup resume inner; }

freeze() {
	echo freezer >/sys/power/pm_test && echo 0 >/sys/module/suspend/parameters/pm_test_delay &&
		echo freeze >/sys/power/state && echo none >/sys/power/pm_test
}

check_starved "reads go on" progress

has_sender() { grep -qsx sender /proc/[0-9]*/comm; }
release_sender() { echo 0 >/sys/module/kws_crypto_load/parameters/hold && wait "$flows"; }

# The sender is a thread, so it must be made first.
if [ -d /sys/kernel/debug/failslab ]; then
	gcm 'kws(gcm(aes))' hold=1 &
	flows=$!
	eventually has_sender
	check_starved "an AEAD's flow goes on" release_sender
fi

check "the load starts" start_load
for eager in 1 0; do
	echo $eager >$settings/eager
	check "eager=$eager: suspending a device" repeat suspend_device
	[ ! -e /sys/devices/system/cpu/cpu1/online ] || check "eager=$eager: CPU hotplug" repeat hotplug
	[ ! -e /sys/power/pm_test ] || check "eager=$eager: suspending the system" repeat freeze
	thorough || break
done
check "every read and every flow was right" load_ends 0

# wipe_table puts the error target in its place, and frees the transform.
echo 1 >$settings/eager
start_load
check "rmmod refuses" refuses rmmod kws_crypto
check "removal under load" dmsetup wipe_table inner
check "the reader gets errors, and no wrong byte" load_ends 0 4
check "the devices go" dmsetup remove checked inner swap disks
rmmod dm_kws_verity
finish_crypto
