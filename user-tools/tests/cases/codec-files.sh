#!/bin/sh
# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2317 # functions are called through check and gives
# kws compress and kws decompress against the lz4 and zstd programs, on good and bad input.
# shellcheck source=/dev/null
. cases/tap
# shellcheck source=user-tools/tests/cases/cli-helpers
. cases/cli-helpers
set -o pipefail
PATH=$ref:$PATH

head -c 400000 /bin/busybox >code

# is FILE: as cmp on standard input, which in busybox is slow.
is() {
	local sum
	sum=$(xxhsum) && [ "$sum" = "$(xxhsum <"$1")" ]
}

# writes ALGORITHM FILE [OPTION]...: both the program and kws read it back.
writes() {
	kws compress -c -a "$@" >packed && "$1" -dc <packed | is "$2" &&
		kws decompress -c packed | is "$2"
}

# reads FILE DECODER COMMAND: kws reads what COMMAND writes, with the kernel or a library.
reads() {
	local expected='kernel chunks: [1-9][0-9]*; library frames: 0$'
	[ "$2" = kernel ] || expected="decoding the frame at byte [0-9]* with $2, on one CPU: "
	eval "$3" >packed && kws decompress -vc packed 2>said | is "$1" && cat said &&
		grep -q "$expected" said
}

# refuses NAME MESSAGE: the file "bad" gets that message, and leaves no output.
refuses() {
	gives "$1" 1 '' "kws: bad: $2" sh -c 'kws decompress -o out bad || { [ ! -e out ] && exit 1; }; exit 9'
}

# flip FILE OFFSET: writes "bad", with a bit of that byte inverted.
flip() {
	cp "$1" bad
	printf '%b' "\\0$(printf %o $(($(od -An -tu1 -j "$2" -N1 "$1") ^ 1)))" |
		dd of=bad bs=1 seek="$2" conv=notrunc 2>/dev/null
}

for algorithm in lz4 zstd; do
	check "$algorithm reads ours: many chunks" writes $algorithm code --chunk=64K
done
finish_if_debug "the other formats and faults"

# "big" is past a chunk of 4 MiB, and has code, zeros and bytes that do not compress.
: >empty
echo one line >tiny
zstd -1 <code >noise
head -c 4000000 /dev/zero >zeros
cat code noise zeros code noise >big
cat big zeros >huge
head -c 65536 code >64K

for algorithm in lz4 zstd; do
	for arguments in empty tiny '64K --chunk=64K' 'big --chunk=4M'; do
		# shellcheck disable=SC2086 # a list of words
		check "$algorithm reads ours: $arguments" writes $algorithm $arguments
	done
	check "$algorithm: pipes all the way" sh -c \
		"cat code | kws compress -a $algorithm | $algorithm -d | $algorithm | kws decompress | cmp - code"
	check "$algorithm: nothing, from the program" sh -c \
		"$algorithm <empty | kws decompress -o nothing.$algorithm && cmp empty nothing.$algorithm"
done
check "zstd reads ours: level 9" writes zstd code -9
check "level 9 is smaller than level 1" test "$(wc -c <packed)" -lt "$(kws compress -1 <code | wc -c)"

skippable() { printf '\137\052\115\030\003\0\0\0abc'; }
cat tiny code tiny tiny code >joined
while read -r file decoder command; do
	check "we read: $command" reads "$file" "$decoder" "$command"
done <<'END'
big kernel lz4 -c big
code kernel lz4 -c -9 -B4 -BX --content-size code
code kernel lz4 -B5 --no-frame-crc <code
code kernel lz4 -c -B1000 code
code liblz4 lz4 -c -B4 -BD -BX --content-size code
huge liblz4 lz4 -c -l huge
code kernel zstd -c code
code kernel zstd --no-check --fast=5 <code
64K kernel zstd -c --ultra -22 64K
code kernel zstd -c --target-compressed-block-size=2000 --zstd=wlog=12 code
zeros kernel zstd <zeros
big libzstd zstd -c -1 big
big libzstd zstd -1 --rsyncable <big
code libzstd zstd -1 --long=27 <code
joined kernel skippable; zstd <tiny; lz4 <code; skippable; lz4 <tiny; zstd -c tiny code; skippable
joined liblz4 lz4 -l <tiny; lz4 -l <code; skippable; lz4 -l <tiny; zstd <tiny; lz4 -B4 -BD <code
END

zstd -1 --long=28 <tiny >bad
refuses "a long window" \
	'the frame at byte 0 needs a window of 256 MiB, past the limit: allow it with --memory=256M'
gives "the advice works" 0 'one line' '' kws decompress --memory=256M -c bad
gives "and so does --long" 0 'one line' '' kws decompress --long=28 -c bad

# 48 MiB passes through two processes, neither of which may ever hold 32.
feed() {
	local pid
	dd if=/dev/zero bs=1M count=48 2>/dev/null
	for pid in $(pidof kws); do
		awk '/^VmHWM/ { print ($2 < 32768 ? "small" : $0) }' "/proc/$pid/status"
	done >peaks
}
feed 3>&1 | kws compress -a lz4 --chunk=256K | kws decompress |
	dd of=/dev/null bs=1M iflag=fullblock 2>said
same "memory is bounded" "$(lines small small '48+0 records in')" "$(cat peaks && head -n 1 said)"

lz4 -qc -B4 -BX --content-size code >good.lz4
lz4 -qc -B4 -BD code >linked.lz4
lz4 -c -l code >legacy.lz4
zstd -c code >good.zst
zstd --long=27 <code >long.zst
for file in good.lz4 linked.lz4 legacy.lz4 good.zst long.zst; do
	for length in 5 1000 $(($(wc -c <$file) - 1)); do
		head -c "$length" $file >bad
		refuses "$file cut to $length" "truncated: it ends inside a frame, after $length bytes"
	done
done
skippable | head -c 10 >bad
refuses "a cut skippable frame" 'truncated: it ends inside a frame, after 10 bytes'

flip good.lz4 6
refuses "lz4: a bad header" "corrupt at byte 0: the header's checksum is wrong"
flip good.lz4 1000
refuses "lz4: a bad block" "corrupt at byte 15: the block's checksum is wrong"
flip good.lz4 $(($(wc -c <good.lz4) - 1))
refuses "lz4: a bad checksum" "corrupt at byte 0: the frame's checksum is wrong"
flip linked.lz4 $(($(wc -c <linked.lz4) - 1))
refuses "lz4: a bad linked frame" 'corrupt in the frame at byte 0: ERROR_contentChecksum_invalid'
flip good.zst $(($(wc -c <good.zst) - 1))
refuses "zstd: a bad frame" "corrupt in the frame at byte 0: Restored data doesn't match checksum"
flip long.zst $(($(wc -c <long.zst) - 1))
refuses "zstd: a bad long frame" "corrupt in the frame at byte 0: Restored data doesn't match checksum"

lz4_header() { printf '\004\042\115\030\140\100\202'; }
{ lz4_header && printf '\377\377\377\177'; } >bad
refuses "lz4: a block that claims 2 GiB" \
	"corrupt at byte 7: a block claims 2147483647 bytes, past its frame's limit of 65536"
{ lz4_header && printf '\011\0\0\0\020a\377\377\100bcde\0\0\0\0'; } >bad
refuses "lz4: a match from before the start" 'corrupt at byte 7: the block does not decode'
{ lz4_header && lz4 -c --no-frame-crc zeros | tail -c +8; } >bad
refuses "lz4: a block that outgrows its frame" \
	'corrupt at byte 7: the block holds more than its limit of 65536 bytes'
{ head -c 15 good.lz4 && printf '\0\0\0\0\0\0\0\0'; } >bad
refuses "lz4: a false size" 'corrupt at byte 0: the frame claims 400000 bytes and holds 0'
printf '\050\265\057\375\340\0\0\0\0\0\001\0\0' >bad
refuses "zstd: a frame that claims 1 TiB" \
	'the frame at byte 0 claims a window of 1048576 MiB, past the limit of 2048 MiB'
printf '\050\265\057\375\0\377\001\0\0' >bad
refuses "zstd: the largest window" 'the frame at byte 0 claims a window past the limit of 2048 MiB'
printf '\050\265\057\375\010\0\001\0\0' >bad
refuses "zstd: a reserved flag" "corrupt at byte 0: the frame's header is not valid"
printf '\050\265\057\375\041\007\0\001\0\0' >bad
refuses "zstd: a dictionary" 'the frame at byte 0 needs a dictionary, and kws takes none'
cat good.zst tiny >bad
refuses "bytes after the last frame" "the data from byte $(wc -c <good.zst) on is not lz4 or zstd"
gzip <tiny >bad
refuses "another format" 'not lz4 or zstd: it looks like gzip'
: >bad
refuses "an empty file" 'empty, so not lz4 or zstd'

leave_scratch
finish
