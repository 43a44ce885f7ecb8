#!/bin/sh
# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2317 # functions are called through check and gives
# kws decompress on frames that are rare, unfinished, slow to arrive or missing.
# shellcheck source=/dev/null
. cases/tap
# shellcheck source=user-tools/tests/cases/cli-helpers
. cases/cli-helpers
PATH=$ref:$PATH

# bytes HEX...
bytes() { echo "$@" | xxd -r -p; }
size() { wc -c <"$1"; }
# part FILE FROM TO
part() { head -c "$3" "$1" | tail -c +$(($2 + 1)); }

# frame WINDOW BLOCKS: a zstd frame that has these blocks between two lines.
frame() { bytes 28b52ffd 00 "$1" 200000 6f6e650a "$2" 210000 74776f0a; }
kernel_window=38
library_window=70

# decodes FILE EXPECTED COUNTS: with so many kernel chunks and library frames.
decodes() {
	kws decompress -vc "$1" >out 2>said
	cat said
	cmp out "$2" && grep -q "kernel chunks: ${3%,*}; library frames: ${3#*,}$" said
}

lines one two >two-lines
while read -r block name; do
	frame $kernel_window "$block" >rare
	check "the kernel decodes $name" decodes rare two-lines 1,0
	frame $library_window "$block" >rare
	check "libzstd decodes $name" decodes rare two-lines 0,1
done <<'END'
1400000000 an empty compressed block
1c0000008000 a count of no sequences in two bytes
24000004008000 the same after a longer header
END
finish_if_debug "the other frames"
same "zstd decodes an empty compressed block" "$(lines one two)" \
	"$(frame $kernel_window 1400000000 | zstd -d)"

head -c 400000 /bin/busybox >code
head -c 131068 code >literals
{ bytes 28b52ffd 00 38 050010 ccff1f && cat literals && bytes 00; } >full
check "zstd decodes a compressed block of 128 KiB" sh -c 'zstd -d <full | cmp - literals'
{ frame 38 '' && cat full && frame 38 ''; } >rare
cat two-lines literals two-lines >expected
check "libzstd decodes it when the kernel refuses, in its turn" decodes rare expected 2,1
frame 38 "$(yes 000000 | head -n 5000)" >rare
check "and a frame of too many blocks" decodes rare two-lines 0,1

# Bad frames get the same output and message from either decoder.
for window in $kernel_window $library_window; do
	frame "$window" 140000ffff >bad
	gives "window $window: a bad block" 1 one '' sh -c 'kws decompress <bad 2>said'
	check "window $window: and its message" grep 'corrupt in the frame at byte 0: ' said
	frame "$window" 060000 >bad
	gives "window $window: a reserved type of block" 1 one \
		"kws: bad: corrupt at byte 13: the block's header is not valid" kws decompress -c bad
	bytes 28b52ffd 80 "$window" 09000000 200000 6f6e650a 010000 >bad
	gives "window $window: a false size before an empty block" 1 one \
		'kws: bad: corrupt at byte 0: the frame claims 9 bytes and holds 4' kws decompress -c bad
done

# begins A B: the file A is a start of the file B, and not empty.
begins() { [ -s "$1" ] && head -c "$(size "$1")" "$2" | cmp - "$1"; }

# like_program PROGRAM PLAIN: the file "short" gives as much of PLAIN as with PROGRAM, and an error.
# It may give more, since zstd 1.5.4 leaves its last blocks in a buffer.
like_program() {
	! "$1" -dc <short >theirs && ! kws decompress <short >ours 2>said && begins theirs ours &&
		begins ours "$2" && grep 'truncated: it ends inside a frame' said
}

# pausing FILE AT COUNT: writes FILE, and waits at byte AT until "out" has COUNT bytes.
pausing() {
	local tries=600
	head -c "$2" "$1"
	until [ "$(size out)" -ge "$3" ]; do
		[ $((tries -= 1)) -gt 0 ] || return
		usleep 50000
	done
	tail -c +$(($2 + 1)) "$1"
}

# survives_pause FILE AT COUNT EXPECTED
survives_pause() {
	: >out
	pausing "$1" "$2" "$3" | kws decompress >out && cmp out "$4"
}

zstd -1 <code >noise
while read -r program file options; do
	# shellcheck disable=SC2086 # a list of words
	"$program" -qc $options "$file" >whole
	for at in $(($(size whole) - 1)) $(($(size whole) * 7 / 8)); do
		head -c "$at" whole >short
		check "$program $options $file, cut at $at" like_program "$program" "$file"
	done
	check "$program $options $file, with a pause" survives_pause whole "$at" 131072 "$file"
done <<'END'
zstd code -1
zstd code --no-content-size
zstd noise -1
lz4 code -B4
lz4 noise -B4 -BX
lz4 code -B4 -BD -BX
END
frame $kernel_window '' >whole
head -c 13 whole >short
check "a frame that lacks its last block" like_program zstd two-lines
check "a pause after a small block" survives_pause whole 13 4 two-lines

# A frame whose blocks keep coming, each too soon to count as a pause.
trickle() {
	local tries=600
	head -c 13 whole
	until [ -s out ]; do
		[ $((tries -= 1)) -gt 0 ] || return
		bytes 000000
		usleep 50000
	done
	tail -c +14 whole
}
: >out
trickle | kws decompress >out
check "a frame that trickles in" cmp out two-lines

lz4 -qc -B4 -BD code >whole
{ head -c -4 whole && bytes 00000000; } >bad
check "linked lz4 gives every block before a fault" sh -c '! kws decompress <bad >out && cmp out code'

# Three chunks. Without the marks, these are the frames that kws 0.2 wrote.
head -c 150000 code >plain
kws compress --chunk=64K plain
end=18
ends=$end
: >unmarked
for from in 0 65536 131072; do
	part plain $from $((from + 65536)) | kws compress >frame
	cat frame >>unmarked
	end=$((end + $(size frame)))
	ends="$ends $end"
done
start_mark=28b52ffdc00000000000000000000300006b
# end_mark SIZE VERSION DISTANCE
end_mark() { bytes 5b2a4d18 "$1" 6b777372756e "$2" "$3"; }
distance=$(printf %016x $end | sed 's/../& /g' | awk '{ for (i = NF; i; i--) printf "%s", $i }')
{ bytes $start_mark && cat unmarked && end_mark 10000000 0100 "$distance"; } >expected
check "the file is as the manual says" cmp plain.zst expected
same "it begins with the magic number that tar looks for" 28b52ffd "$(head -c 4 plain.zst | xxd -p)"
check "zstd lists its size" sh -c 'zstd -lv plain.zst | grep "^Decompressed Size: .*(150000 B)"'
check "zstd reads it" sh -c 'zstd -dc plain.zst | cmp - plain'
check "frames without marks are read whole" decodes unmarked plain 3,0
check "an input shorter than a chunk gets no marks" sh -c 'zstd -lv frame | grep "Zstandard Frames: 1$"'

# Older releases give the start mark to the kernel. With another byte to repeat, so does this one.
bytes "${start_mark%6b}" 00 | cat - unmarked >rare
check "a frame like the start mark is only an empty frame" decodes rare plain 4,0
bytes "${start_mark%0300006b}" 010000 >rare
check "so is a shorter one, at the end of the input" decodes rare /dev/null 1,0

# fails NAME MESSAGE: the file "bad" gets that message.
fails() { gives "$1" 1 '' "kws: bad: $2" kws decompress -t bad; }
no_end() { echo "truncated: the frames from byte $1 stop at byte $2, without their end mark"; }

for at in $ends; do
	head -c "$at" plain.zst >bad
	check "zstd takes a cut at $at for the end" zstd -tq bad
	fails "and kws does not" "$(no_end 0 "$at")"
done
# shellcheck disable=SC2086 # a list of words
set -- $ends
head -c "$2" plain.zst >first
gives "a cut file leaves no output" 1 '' "kws: first: $(no_end 0 "$2")" \
	sh -c 'kws decompress -o none first || { [ ! -e none ] && exit 1; }; exit 9'
check "in a pipe, it gives its frames and an error" sh -c \
	'! cat first | kws decompress >out && head -c 65536 plain | cmp - out'
cat first plain.zst >bad
fails "a cut file, and then a whole one" "$(no_end 0 "$2")"
bytes $start_mark | cat - plain.zst >bad
fails "only a start mark, and then a whole file" "$(no_end 0 "$1")"
cat first frame >bad
fails "a cut file, and then a plain frame" "$(no_end 0 "$(size bad)")"
cat plain.zst first >bad
fails "a whole file, and then a cut one" "$(no_end "$(size plain.zst)" "$(size bad)")"
tail -c +$(($2 + 1)) plain.zst >bad
fails "a lost start" "corrupt at byte $(($4 - $2)): the end mark has no start mark before it"
{ cat first && tail -c +$(($3 + 1)) plain.zst; } >bad
at=$(($2 + $4 - $3))
fails "a lost frame" \
	"corrupt at byte $at: the mark was written after $4 bytes of frames, and comes after $at"
for at in 4 10 17 $(($4 + 20)); do
	head -c "$at" plain.zst >bad
	fails "a cut in a mark" "truncated: it ends inside a frame, after $at bytes"
done
end_mark 10000000 0200 0000000000000000 >bad
fails "a later version" 'the mark at byte 0 has version 2: use a newer kws, or zstd -d'
end_mark 11000000 0100 000000000000000000 >bad
fails "a mark of the wrong size" 'corrupt at byte 0: the mark is not valid'

{
	cat plain.zst unmarked
	bytes 5b2a4d18 00000000 5b2a4d18 08000000 0102030405060708
	kws compress </dev/null
	kws compress --chunk=64K -c plain two-lines
} >joined
kws compress --chunk=64K <plain >>joined
cat plain plain plain two-lines plain >expected
check "joined and appended files, and others' skippable frames" decodes joined expected 14,0
check "zstd reads those too" sh -c 'zstd -d <joined | cmp - expected'

# One lz4 frame holds all the blocks, and has its own end mark.
kws compress -a lz4 --chunk=64K plain
for at in 7 $(($(size plain.lz4) - 8)); do
	head -c "$at" plain.lz4 >bad
	fails "lz4, cut between blocks" "truncated: it ends inside a frame, after $at bytes"
done

leave_scratch
finish
