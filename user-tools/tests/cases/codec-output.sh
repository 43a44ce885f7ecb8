#!/bin/sh
# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2317 # functions are called through check and gives
# What kws compress and kws decompress leave on the disk, whatever happens to them.
# shellcheck source=/dev/null
. cases/tap
# shellcheck source=user-tools/tests/cases/cli-helpers
. cases/cli-helpers
PATH=$ref:$PATH
head -c 400000 /bin/busybox >../code
mkfifo ../pipe

listing() { find . -mindepth 1 | cut -c3- | sort | xargs; }

# Whether the process in ../pid has written to a file in this folder.
has_output() {
	local fd
	for fd in "/proc/$(cat ../pid)"/fd/*; do
		case $(readlink "$fd") in "$PWD"/*) [ ! -s "$fd" ] || return 0 ;; esac
	done
	return 1
}

# midway INPUT ACTION COMMAND: runs ACTION once COMMAND has written some output, and
# before its input ends. COMMAND is in the foreground, where SIGINT is not ignored.
midway() {
	: >../pid
	(
		cat "$1"
		tries=1200
		until has_output 2>/dev/null; do
			[ $((tries -= 1)) -gt 0 ] && [ -d "/proc/$(cat ../pid)" ] || exit
			usleep 50000
		done
		pid=$(cat ../pid) sh -c "$2" >&2
	) >../pipe 3>&1 &
	sh -c "echo \$\$ >../pid; exec $3" <../pipe
	echo "status $?, left: $(listing)"
	wait
}

# shellcheck disable=SC2016 # for the shell that runs the action
send() { echo "kill -$1" '$pid'; }
compress='kws compress --chunk=64K -o out.zst'
same "Ctrl-C leaves nothing" 'status 130, left: ' "$(midway ../code "$(send INT)" "$compress")"
finish_if_debug "names, modes and other faults"

lz4 -q -B4 <../code >../code.lz4
same "nor does SIGKILL" 'status 137, left: ' \
	"$(midway ../code.lz4 "$(send KILL)" 'kws decompress -o out' 2>/dev/null)"
# Without /proc the output needs a name from the start, as on file systems without O_TMPFILE.
named="unshare -m sh -c 'mount -t tmpfs none /proc && exec $compress'"
for signal in INT:130 TERM:143 HUP:129; do
	same "SIG${signal%:*} removes a hidden name" "status ${signal#*:}, left: " \
		"$(midway ../code "ls .kws-* && $(send "${signal%:*}")" "$named" 2>/dev/null)"
done
for command in "$compress" "$named"; do
	same "a name that is taken meanwhile is not overwritten" \
		"$(lines 'kws: out.zst: already exists: use -f to overwrite it' \
			'status 1, left: out.zst' mine)" \
		"$(midway ../code 'echo mine >out.zst' "$command" 2>&1 && cat out.zst)"
	rm out.zst
done
check "a hidden name becomes the output" sh -c "$named <../code && zstd -dc out.zst | cmp - ../code"
echo old >out.zst
same "Ctrl-C under -f keeps the old file" "$(lines 'status 130, left: out.zst' old)" \
	"$(midway ../code "$(send INT)" "$compress -f" && cat out.zst)"
midway ../code "$(send KILL)" 'kws compress --chunk=64K >out.zst' >/dev/null 2>&1
check "what a killed writer sent on is seen to be cut short" \
	sh -c 'zstd -t out.zst 2>&1 | grep "premature end"'
rm out.zst

name='é a.txt'
cp ../code "$name"
chown nobody:nogroup "$name"
chmod 640 "$name"
touch -d '2001-02-03 04:05:06' "$name"
attributes=$(stat -c '%U %G %a %Y' "$name")
gives "compress, and say nothing" 0 '' '' kws compress "$name"
gives "compress --rm" 0 '' '' kws compress -a lz4 --rm "$name"
same "the outputs' names" "$name.lz4 $name.zst" "$(listing)"
gives "-t" 0 '' '' kws decompress -t "$name.lz4" "$name.zst"
gives "the second file would overwrite the first" 1 '' \
	"kws: $name: already exists: use -f to overwrite it" kws decompress --rm "$name.lz4" "$name.zst"
same "so only the first is removed" "$name $name.zst" "$(listing)"
check "the contents come back" cmp "$name" ../code
same "and the owner, mode and time" "$attributes" "$(stat -c '%U %G %a %Y' "$name")"
echo old >"$name"
head -c 1000 "$name.zst" >cut.zst
kws decompress -f --rm -o "$name" cut.zst 2>/dev/null
same "an error under -f --rm keeps both files" "old cut.zst" "$(cat "$name") $(ls cut.zst)"
check "-f overwrites" sh -c "kws decompress -f '$name.zst' && cmp '$name' ../code"
rm ./*

cp ../code a
ln a link
ln -s nowhere dangling
gives "the input is not the output, even under -f" 1 '' 'kws: link: is the input too' \
	kws compress -f -o link a
gives "a dangling link is not followed" 1 '' \
	'kws: dangling: already exists: use -f to overwrite it' kws compress -o dangling a
gives "bad files do not stop good ones" 1 '' \
	"$(lines 'kws: missing: No such file or directory' 'kws: .: Is a directory')" \
	kws compress missing . a
gives "a read error" 1 '' 'kws: /proc/self/mem: Input/output error' \
	kws compress -o mem.zst /proc/self/mem
gives "an unknown suffix" 1 '' \
	'kws: a: does not end in .lz4 or .zst: use -o or -c' kws decompress a
gives "/dev/null stays a device" 0 '' '' \
	sh -c 'kws compress --rm -f -o /dev/null a && test -c /dev/null'
gives "a terminal" 1 '' \
	'kws: a: compressed data is not written to a terminal: redirect it, or use -o or -f' \
	sh -c 'kws compress -c a >/dev/console'
gives "lost standard output" 1 '' 'kws: standard output: No space left on device' \
	sh -c 'kws decompress -c a.zst >/dev/full'
gives "a limit on file size" 1 '' 'kws: b: File too large' \
	sh -c 'ulimit -f 100; kws decompress -o b a.zst'
mkdir small
mount -t tmpfs -o size=64k none small
gives "a full disk" 1 '' 'kws: small/a: No space left on device' kws decompress --rm -o small/a a.zst
same "none of those made or removed a file" 'a a.zst dangling link small' "$(listing)"
ln -s /dev/full b
cp a.zst b.zst
gives "a device in the way is not written to" 1 '' \
	'kws: b: already exists: use -f to overwrite it' kws decompress b.zst
check "and -f replaces the link to it" sh -c 'kws decompress -f b.zst && test ! -L b && cmp a b'
ln -s a soft
gives "--rm leaves a link" 1 '' 'kws: soft: not removed: it is a symbolic link' kws compress --rm soft
check "a descriptor's name is written through" sh -c \
	'kws decompress -f -o /dev/stderr a.zst 2>b && kws decompress -o /dev/fd/3 a.zst 3>>b &&
		test -L /dev/stderr && cat a a | cmp - b'
truncate -s 3M holes
echo middle | dd of=holes bs=1k seek=1000 conv=notrunc 2>/dev/null
check "zeros become holes, and the suffix chooses lz4" sh -c \
	'kws compress -o h.lz4 holes && lz4 -tq h.lz4 && kws decompress -o small/h h.lz4 && cmp small/h holes'
umount small

try="Try 'kws compress --help'."
gives "a level past the limit" 2 '' "$(lines "kws: the level must be from 1 to 9, not '19'" "$try")" \
	kws compress -19 a
gives "an unknown algorithm" 2 '' "$(lines "kws: unknown algorithm 'xz': use lz4 or zstd" "$try")" \
	kws compress -a xz a
gives "-o with two files" 2 '' "$(lines 'kws: -o takes one FILE: to join several, use -c' "$try")" \
	kws compress -o out a link

for limit in max_user_bytes:65536 max_user_entries:1 max_user_handles:1; do
	parameter=/sys/module/kws_dev/parameters/${limit%:*}
	before=$(cat "$parameter")
	echo "${limit#*:}" >"$parameter"
	check "two commands share $limit" sh -c \
		'kws compress -a lz4 --chunk=64K <a | kws decompress | cmp - a'
	echo "$before" >"$parameter"
done

chmod 666 /dev/kws
check "an unprivileged user" as_nobody 'kws compress <a | kws decompress | cmp - a'
chmod 600 /dev/kws
rmmod kws_ops
gives "no kws_ops" 1 '' "kws: the kws_ops module is not loaded: run 'modprobe kws_ops' as root" \
	kws compress -o out a
modprobe kws_ops

leave_scratch
finish
