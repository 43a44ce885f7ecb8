# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154 # dm-helpers sets its variables
# dm-corrupt[:all]: damage has the same outcome through both targets, and no wrong
# byte reaches a reader.
. cases/tap
. cases/dm-helpers

# 160 blocks of 4 KiB, of which 40 to 43 are zeros, and 8 digests in a hash block.
# Hash block 0 is the header, 1 the top, 2 to 4 the middle, and 5 to 24 the leaves.
probe fill data $((160 * 4096))
dd if=/dev/zero of=data bs=4096 seek=40 count=4 conv=notrunc 2>/dev/null
make_image 160 4096 512 sha512

flip_data() { probe flip data $(($1 * 4096 + 4095)); }
flip_hash() { probe flip hash $(($1 * 512 + 511)); }

clean_buffers() { probe scan /dev/mapper/ours good 131072 512; }

create_both "$args"
check "a reader that spoils its own buffer gets no error" probe alias /dev/mapper/ours 16
both_give "and is not taken for corruption" 1048576 "0:same V"
flip_data 100
take_log
both_give "a data block that changes after it was read" 131072 "0-2:same 3:EIO 4:same C"
take_log
same "both log it alike" 2 "$(grep -c 'verity: [0-9:]*: data block 100 is corrupted' log)"
check "a failed read leaves no wrong byte in the buffer" clean_buffers
finish_if_debug "other kinds of damage"
check "nor in the page cache" sh -c '! dd if=/dev/mapper/ours of=got bs=4096 && cmp -n 409600 got good'
both_give "only that block fails" 4096 "0-99:same 100:EIO 101-159:same C"
flip_data 100
flip_data 0
flip_data 159
both_give "the first and the last block" 32768 "0:EIO 1-18:same 19:EIO C"
flip_data 0
flip_data 159
both_give "mended blocks read again, and the state stays" 1048576 "0:same C"
remove_both

# corrupt_hash NAME BLOCK OUTCOME
corrupt_hash() {
	flip_hash "$2"
	create_both "$args"
	both_give "$1" 32768 "$3"
	remove_both
	flip_hash "$2"
}

# heard NAME: prints what a corrupt leaf and a corrupt data block tell udev.
heard() {
	listen
	dd if="/dev/mapper/$1" of=/dev/null bs=4096 skip=16 count=1 iflag=direct 2>/dev/null
	dd if="/dev/mapper/$1" of=/dev/null bs=4096 skip=100 count=1 iflag=direct 2>/dev/null
	await grep -qs 0,100 events
	kill "$listener"
	cat events
}

if thorough && has_uevents; then
	flip_hash 7
	flip_data 100
	create_both "$args"
	same "both send the same uevents" "$(heard theirs || echo none)" "$(heard ours)"
	remove_both
	flip_hash 7
	flip_data 100
fi

corrupt_hash "a corrupt leaf" 7 "0-1:same 2:EIO 3-19:same C"
corrupt_hash "a corrupt middle block" 3 "0-7:same 8-15:EIO 16-19:same C"
corrupt_hash "a corrupt top block, in its padding" 1 "0-19:EIO C"

create_both "${args%% sha512 *} sha512 $salt$salt $salt"
both_give "a wrong root" 131072 "0-4:EIO C"
check "leaves nothing in the buffer" probe scan /dev/mapper/ours blank 131072
remove_both

# A forgery: block 100 is changed, and so is its leaf, 17, to match.
cp data forged-data
probe flip forged-data $((100 * 4096))
make_tree forged-data forged-hash --hash-block-size 512 --hash sha512
cp hash true-hash

# install DATA HASH
install() {
	dd if="$1" of=data bs=4096 skip=100 seek=100 count=1 conv=notrunc 2>/dev/null
	dd if="$2" of=hash bs=512 skip=17 seek=17 count=1 conv=notrunc 2>/dev/null
}

# Once it has shrunk, dm-bufio holds only each target's one buffer in reserve.
cache_is_empty() {
	echo 2 >/proc/sys/vm/drop_caches
	[ "$(cat "$bufio"/current_allocated_bytes)" -le 1024 ]
}

create_both "$args"
both_give "a whole tree is read and trusted" 1048576 "0:same V"
retained=$(cat $bufio/retain_bytes)
echo 0 >$bufio/retain_bytes
check "and evicted" await cache_is_empty
echo "$retained" >$bufio/retain_bytes
install forged-data forged-hash
both_give "a leaf that was forged meanwhile" 32768 "0-11:same 12:EIO 13-19:same C"
remove_both
install good true-hash

# With this setting dm-bufio passes that one buffer from block to block.
echo 1 >$bufio/max_cache_size_bytes
create ours kws-verity "$args"
same "one buffer is enough" "0:same V" "$(outcome ours 1048576)"
install forged-data forged-hash
same "and trust does not pass on with it" "0-11:same 12:EIO 13-19:same C" "$(outcome ours 32768)"
dmsetup remove ours
echo 0 >$bufio/max_cache_size_bytes
install good true-hash

flip_data 100
flip_hash 3
create_both "$args 1 ignore_corruption"
both_give "ignore_corruption" 131072 "0-2:same 3:differs 4:same C"
remove_both
flip_hash 3

flip_data 41
create_both "$args 1 ignore_zero_blocks"
both_give "ignore_zero_blocks" 4096 "0-99:same 100:EIO 101-159:same C"
remove_both

create_both "$args 2 ignore_zero_blocks check_at_most_once"
both_give "check_at_most_once" 4096 "0-99:same 100:EIO 101-159:same C"
flip_data 7
both_give "passes only what it has passed before" 4096 \
	"0-6:same 7:differs 8-99:same 100:EIO 101-159:same C"
remove_both
cp good data

# Devices that fail, or are too short.
dmsetup create holed <<END
0 64 linear $data 0
64 8 error
72 $((sectors - 72)) linear $data 72
END
dmsetup create holed-hash <<END
0 10 linear $hash 0
10 1 error
11 14 linear $hash 11
END
create_both "1 /dev/mapper/holed /dev/mapper/holed-hash ${args#* * * }"
both_give "I/O errors are no corruption" 32768 "0:same 1:EIO 2-4:same 5:EIO 6-19:same V"
remove_both

both_refuse() { ! create theirs verity "$1" && ! create ours kws-verity "$1"; }

dmsetup create short --table "0 $((sectors - 8)) linear $data 0"
dmsetup create short-hash --table "0 24 linear $hash 0"
check "a short data device" both_refuse "1 /dev/mapper/short ${args#* * }"
check "a short hash device" both_refuse "1 $data /dev/mapper/short-hash ${args#* * * }"

create_both "$args"
truncate -s $((150 * 4096)) data
losetup -c "$data"
both_give "a data device that shrinks" 4096 "0-149:same 150-159:EIO V"
finish_dm
