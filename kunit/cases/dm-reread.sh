# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154,SC2317 # dm-helpers sets its variables; check calls the functions
# Both targets read a data block again if it does not match. Here that second read fails, or is slow.
. cases/tap
. cases/dm-helpers

probe fill data $((256 * 4096))
make_image 256 4096 4096 sha256

# unreadable TARGET OPTIONS OUTCOME: the disk gives a wrong block 100, and then only errors.
unreadable() {
	local reader
	stage "$1" "$2"
	take_log
	probe scan /dev/mapper/staged good 1048576 >scanned &
	reader=$!
	proceed "$sectors" error
	wait $reader
	same "$1${2:+ $2}: a wrong block that cannot be read again is corrupt" "$3" \
		"$(cat scanned) $(state staged)"
	take_log
	check "and is logged" grep 'verity: [0-9:]*: data block 100 is corrupted' log
	unstage
}

heard_twice() { [ "$(grep -c '^change 0,100$' events)" -eq 2 ]; }

probe flip data $((100 * 4096))
! has_uevents || listen
for target in verity kws-verity; do
	unreadable $target '' "0:EIO C"
done
if has_uevents; then
	check "both tell udev" await heard_twice
	kill "$listener"
fi
for target in verity kws-verity; do
	unreadable $target '1 ignore_corruption' "0:differs C"
done
probe flip data $((100 * 4096))

# dm-delay's status begins with the number of reads that it holds.
disk_holds() { [ "$(dmsetup status disk | cut -d' ' -f4)" -ge "$1" ]; }

# Six readers each name one page 256 times, so nearly every block must be read again.
# The disk then holds on to those reads until its table changes.
for target in verity kws-verity; do
	stage $target
	chmod a+r /dev/mapper/staged
	readers=
	for _ in 1 2 3 4 5 6; do
		su nobody -c "exec $origin/bin/dm-probe alias /dev/mapper/staged 256" &
		readers="$readers $!"
	done
	proceed $((6 * sectors)) "delay $data 0 3600000"
	# In Linux 6.1, dm-verity checks only as many reads at once as there are CPUs.
	overlap=6
	[ $target = kws-verity ] || [ "$(nproc)" -ge 6 ] || overlap=$(nproc)
	check "$target: $overlap second reads are in flight at once" await disk_holds "$overlap"
	change_disk "linear $data 0"
	failures=0
	for reader in $readers; do
		wait "$reader" || failures=$((failures + 1))
	done
	same "$target: they succeed, and nothing is corrupt" "0 V" "$failures $(state staged)"
	unstage
done
finish_dm
