# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154 # dm-helpers sets its variables
# dm-formats[:more|all]: what veritysetup makes reads the same through both targets.
. cases/tap
. cases/dm-helpers

# migrate [OPEN-OPTION]...: veritysetup opens "theirs", and "ours" is its table, renamed.
# shellcheck disable=SC2120 # check passes the options
migrate() {
	veritysetup open "$@" "$data" theirs "$hash" "$root" &&
		table=$(dmsetup table theirs | sed 's/ verity / kws-verity /') &&
		dmsetup create ours --readonly --table "$table"
}

agree() {
	[ "$(dmsetup table ours)" = "$table" ] &&
		probe scan /dev/mapper/theirs good 1048576 | grep -x '[-0-9]*:same' &&
		probe scan /dev/mapper/ours good 1048576 | grep -x '[-0-9]*:same' &&
		probe random /dev/mapper/ours good "$tap_count" 12 &&
		[ "$(state ours)" = V ]
}

# try BLOCKS DATA-BLOCK-SIZE [FORMAT-OPTION]...
try() {
	local blocks=$1 size=$2
	shift 2
	make_tree "$data" "$hash" --data-blocks "$blocks" --data-block-size "$size" "$@" &&
		migrate && agree
}

format() {
	check "blocks, their size and options: $*" try "$@"
	remove_both
}

finish_if_debug formats

probe fill good $((2 << 20))
cp good data
truncate -s 2M hash
attach data && data=$device && attach hash && hash=$device

format 600 512 --hash-block-size 512 --hash sha1 --format 0
if thorough; then
	format 300 4096
	format 1 4096
	format 128 4096 --salt -
	format 129 4096 --hash sha1
	format 513 1024 --hash-block-size 512 --hash sha512 --salt "$salt$salt$salt$salt$salt"
	format 257 2048 --hash-block-size 1024 --hash sha224 --format 0 --salt -
	format 2100 512 --hash-block-size 65536
	# The debug and native kernels have no SHA-3.
	[ "$KERNEL" = debug ] || [ "$KERNEL" = native ] || format 70 4096 --hash sha3-384
fi
if [ "$depth" = all ]; then
	for version in 0 1; do
		for algorithm in sha1 sha256 sha384; do
			for size in 512 1024 2048 4096; do
				for hash_size in 512 4096 524288; do
					format 273 $size --hash-block-size $hash_size --hash $algorithm --format $version
				done
			done
		done
	done
fi

hash=$data
area="--hash-offset $((300 * 4096)) --data-blocks 300 --no-superblock --salt $salt"
# shellcheck disable=SC2086 # several options
make_tree "$data" "$hash" $area
# shellcheck disable=SC2086
check "a tree without a header, behind the data, with options" \
	migrate $area --check-at-most-once --ignore-zero-blocks --ignore-corruption
check "reads through the page cache" cmp -n $((300 * 4096)) /dev/mapper/ours good
check "and directly" agree
same "the block size is the tree's" 4096 "$(blockdev --getss /dev/mapper/ours)"
clear_away

mkdir -p tree/folder mounted
probe fill tree/large $((1500 << 10))
cp "$origin"/cases/dm-* tree/folder
# The steps of docs/verity.md, on plain files.
data=image hash=image-tree
mke2fs -q -t ext4 -b 4096 -O ^has_journal -d tree $data 3M >/dev/null
make_tree $data $hash && migrate && veritysetup close theirs
check "an ext4 image mounts" mount -t ext4 -o ro /dev/mapper/ours mounted
mkdir tree/lost+found
check "and reads back whole" diff -r tree mounted
check "and unmounts" umount mounted
finish_dm
