# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154,SC2317 # dm-helpers sets its variables; check calls the functions
# dm-completion[:all]: with try_verify_in_tasklet a small read needs no job, whatever context the
# data comes in, and it is checked no less.
. cases/tap
. cases/dm-helpers

finish_if_debug "checks in the completion"
modprobe kws_irq || exit

# 48 blocks of 2 KiB, of which 20 is zeros, and 16 digests in a hash block. The leaves are 2 to 4.
probe fill data $((48 * 2048))
dd if=/dev/zero of=data bs=2048 seek=20 count=1 conv=notrunc 2>/dev/null
make_image 48 2048 512 sha256
flip_data() { probe flip data $(($1 * 2048 + 2047)); }

# start DISK-TARGET DISK-ARGUMENTS OPTIONS: makes "ours" on "disk", and sets queue to its queue.
start() {
	create disk "$1" "$2" && create ours kws-verity "1 /dev/mapper/disk ${args#* * } $3" &&
		queue=$(grep -l '^verity-' /sys/kernel/kws/default/queue*/name) || exit
	queue=${queue%/name}
}

stop() { dmsetup remove ours disk; }

# counted BYTES [WRAPPER]...: the outcome of reads of that size, and whether they made kws any work.
counted() {
	local before after size=$1 result
	shift
	read -r before <"$queue/submitted"
	result=$("$@" "$origin/bin/dm-probe" scan /dev/mapper/ours good "$size" 512)
	read -r after <"$queue/submitted"
	if [ "$after" -eq "$before" ]; then echo "$result, no job"; else echo "$result, jobs"; fi
}

bh_runs() { awk '$1 == "TASKLET:" { for (i = 2; i <= NF; i++) sum += $i; print sum }' /proc/softirqs; }

# in_context NAME EXPECTED DISK-TARGET DISK-ARGUMENTS. Some reads of 6 KiB lie under two leaves.
in_context() {
	start "$3" "$4" '1 try_verify_in_tasklet'
	same "$1: digests that are not cached take a job" "0-15:same, jobs" "$(counted 6144)"
	same "$1: cached ones" "0-15:same, $2" "$(counted 6144)"
	flip_data 16
	flip_data 47
	same "$1: corrupt blocks" "0-4:same 5:EIO 6-14:same 15:EIO C" "$(outcome ours 6144)"
	flip_data 16
	flip_data 47
}

# Without a workqueue for soft interrupts, a hard one leaves the check to a job.
from_hard='no job'
grep -qw workqueue_softirq_action /proc/kallsyms || from_hard='jobs'
before=$(bh_runs)
in_context "a hard interrupt" "$from_hard" kws-irq "$data hard"
# PREEMPT_RT has no hard interrupts for drivers.
if [ "$from_hard" != jobs ] && ! grep -q PREEMPT_RT /proc/version; then
	check "the hashing moved to a soft interrupt" [ $(($(bh_runs) - before)) -ge 16 ]
fi
stop
in_context "a soft interrupt" 'no job' kws-irq "$data soft"
stop
in_context "a thread" 'no job' delay "$data 0 1"
same "8 KiB is small" "0-11:same, no job" "$(counted 8192)"
same "10 KiB is not" "0-9:same, jobs" "$(counted 10240)"
same "a reader of the idle class gets jobs" "0-11:same, jobs" "$(counted 8192 ionice -c 3)"
change_disk error
same "an I/O error is passed on" "0-11:EIO, jobs" "$(counted 8192)"
stop

if thorough; then
	start linear "$data 0" 0
	counted 8192 >/dev/null
	same "without the option, small reads get jobs" "0-11:same, jobs" "$(counted 8192)"
	stop

	start linear "$data 0" '1 try_verify_in_tasklet'
	counted 8192 >/dev/null
	check "a reader that spoils its own buffer gets no error" probe alias /dev/mapper/ours 2
	same "and is not taken for corruption" V "$(state ours)"
	flip_data 5
	check "a failed read leaves no wrong byte in the buffer" probe scan /dev/mapper/ours good 8192
	stop

	flip_data 20
	create_both "$args 3 ignore_zero_blocks check_at_most_once try_verify_in_tasklet"
	both_give "with other options" 4096 "0-1:same 2:EIO 3-23:same C"
	flip_data 7
	both_give "only what has passed is let through" 2048 "0-4:same 5:EIO 6:same 7:differs 8-47:same C"
	remove_both

	# A forged leaf stays in the cache if corruption is ignored, but is never trusted.
	cp good data
	flip_data 16
	make_tree data forged --data-block-size 2048 --hash-block-size 512
	dd if=forged of=hash bs=512 skip=3 seek=3 count=1 conv=notrunc 2>/dev/null
	start linear "$data 0" '2 ignore_corruption try_verify_in_tasklet'
	counted 8192 >/dev/null
	same "a leaf that is cached but not trusted takes a job" "0-3:same 4:differs 5-11:same, jobs" \
		"$(counted 8192)"
	stop
fi
rmmod kws_irq
finish_dm
