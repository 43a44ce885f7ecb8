# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154 # dm-helpers sets its variables
# What a target reads for a bio, it reads at that bio's I/O priority.
. cases/tap
. cases/dm-helpers

modprobe kws_ioprio || exit
probe fill data $((256 * 4096))
make_image 256 4096 4096 sha256

# priorities TARGET data|hash CLASS LEVEL: prints those that the device sees from such a reader.
# The reader spoils its own buffer, so its data blocks are read twice.
priorities() {
	create data kws-ioprio "$data" &&
		dmsetup create hash --readonly --table "0 $(blockdev --getsz "$hash") kws-ioprio $hash" &&
		create checked "$1" "1 /dev/mapper/data /dev/mapper/hash ${args#* * * }" &&
		ionice -c "$3" -n "$4" "$origin/bin/dm-probe" alias /dev/mapper/checked 16 &&
		dmsetup status "$2" | cut -d' ' -f4
	dmsetup remove checked data hash
}

same "a data block's second read" 2/6 "$(priorities kws-verity data 2 6)"
if grep -qw dm_bufio_read_with_ioprio /proc/kallsyms; then
	for target in verity kws-verity; do
		same "$target: prefetched hash blocks" 1/2 "$(priorities $target hash 1 2)"
		# With one buffer, dm-bufio prefetches nothing.
		echo 1 >$bufio/max_cache_size_bytes
		same "$target: hash blocks that a check asks for" 2/7 "$(priorities $target hash 2 7)"
		echo 0 >$bufio/max_cache_size_bytes
	done
else
	skip "hash blocks" "this kernel's dm-bufio takes no priority"
fi
rmmod kws_ioprio
finish_dm
