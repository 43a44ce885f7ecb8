# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154 # dm-helpers sets its variables
# dm-stress[:ROUNDS]: the target, stacked on itself, goes on reading through everything.
. cases/tap
# shellcheck source=kunit/cases/faults
. cases/faults
. cases/dm-helpers

rounds=${1:-1}
top=/dev/mapper/ours

# Both the data and the tree of "ours" are on "lower", so its jobs wait for lower's.
# Each reaches its tree through dm-delay.
probe fill good $((136 * 4096))
cp good data
make_tree data data --data-blocks 136 --hash-offset $((136 * 4096)) --no-superblock
upper_root=$root
make_image 139 4096 2048 sha256
dmsetup create slow-hash --readonly --table "0 $(($(stat -c %s hash) / 512)) delay $hash 0 2"
create lower kws-verity "1 $data /dev/mapper/slow-hash ${args#* * * }"
create slow-lower delay "/dev/mapper/lower 0 2"
sectors=$((136 * 8))
args="1 /dev/mapper/lower /dev/mapper/slow-lower 4096 4096 136 136 sha256 $upper_root $salt"
# Its small reads are checked as the jobs of "lower" end them.
args="$args 1 try_verify_in_tasklet"
check "the target stacks on itself" create ours kws-verity "$args"

start_readers() {
	rm -f stop
	readers=
	for seed in 1 2 3; do
		probe random "$top" good "$seed" 0 &
		readers="$readers $!"
	done
	await readers_are_in
}

readers_are_in() { [ "$(dmsetup info -c --noheadings -o open ours)" -ge 3 ]; }

# readers_end STATUS...: each ends with one of these.
readers_end() {
	local reader wrong=0
	touch stop
	for reader in $readers; do
		wait "$reader"
		case " $* " in *" $? "*) ;; *) wrong=1 ;; esac
	done
	return "$wrong"
}

round=0
progress() { probe random "$top" good $((tap_count + round)) 4; }

# repeat COMMAND...: reads must complete after each round, while the next is still to come.
repeat() {
	for round in $(seq "$rounds"); do
		"$@" && progress || return
	done
}

suspend_and_resume() { dmsetup suspend "$1" && dmsetup resume "$1"; }

reload() {
	dmsetup load ours --readonly --table "0 $sectors kws-verity $args" && dmsetup resume ours
}

hotplug() {
	local online=/sys/devices/system/cpu/cpu1/online
	echo 0 >"$online" && progress && echo 1 >"$online" && cmp -n 65536 "$top" good
}

# Every allocation by kws's threads fails, and so does making another thread.
fail_allocations() {
	local name
	arm_fault_injection $(($1 * 100))
	# shellcheck disable=SC2013 # these paths have no spaces
	for name in $(grep -slE '^(kws|kthreadd)' /proc/[0-9]*/comm); do
		# A spare thread may have ended since.
		{ echo "$1" >"${name%comm}make-it-fail"; } 2>/dev/null
	done
}

reclaimed() { awk '/^pgsteal_(kswapd|direct) / { sum += $2 } END { print sum }' /proc/vmstat; }

# Reading fills the page cache, and so gives reclaim something to take.
reclaims() { head -c 16384 "$top" >/dev/null; [ "$(reclaimed)" -gt "$1" ]; }

# Before the first read, so that the pool has no spare threads to fall back on.
[ "$KERNEL" != debug ] || fail_allocations 1
check "readers start" start_readers
if [ "$KERNEL" = debug ]; then
	check "reads go on when kws can get no memory and no thread" repeat true
	check "so do second reads of a block" probe alias "$top" 64
	fail_allocations 0
fi
check "suspend and resume" repeat suspend_and_resume ours
check "the same, of the lower one" repeat suspend_and_resume lower
check "a new table" repeat reload

# Memory pressure: dm-bufio gets one buffer for each target, and the low watermark
# of every zone is its whole size (70% + 30%), so that reclaim takes all that it can.
echo 1 >$bufio/max_cache_size_bytes
minimum=$(cat /proc/sys/vm/min_free_kbytes)
scale=$(cat /proc/sys/vm/watermark_scale_factor)
before=$(reclaimed)
echo 3000 >/proc/sys/vm/watermark_scale_factor
# The minimum stays below what is free, or the OOM killer would come.
awk '/^MemTotal/ { wanted = $2 * 0.7 }
	/^MemFree/ { print int(wanted < $2 * 0.9 ? wanted : $2 * 0.9) }' /proc/meminfo \
	>/proc/sys/vm/min_free_kbytes
check "a new table, with one buffer" reload
check "reclaim is at work" await reclaims "$before"
check "reads go on, through CPU hotplug as well" repeat hotplug
echo "$minimum" >/proc/sys/vm/min_free_kbytes
echo "$scale" >/proc/sys/vm/watermark_scale_factor
echo 0 >$bufio/max_cache_size_bytes
check "every read was right" readers_end 0
same "and nothing was taken for corruption" "V V" "$(state ours) $(state lower)"

gone() { ! dmsetup info ours; }

# wipe_table puts the error target in its place, which goes at the last close.
removal() {
	start_readers && progress && dmsetup wipe_table ours && dmsetup remove --deferred ours &&
		readers_end 0 4 && await gone && create ours kws-verity "$args"
}

check "removal under load" repeat removal
finish_dm
