#!/bin/sh
# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2317,SC2016 # gives calls the functions; awk has $ too
# Names, kinds of input, batches, and checking lists.
# shellcheck source=/dev/null
. cases/tap
# shellcheck source=user-tools/tests/cases/cli-helpers
. cases/cli-helpers

echo first >a
echo second >b
accents='dé jà 😀'
echo third >"$accents"
mkdir odd
for name in 'back\\slash' 'new\nline' 'car\rriage' 'tab\tbed' 'esc\033[1m' 'bad\377' ' lead' \
	'trail ' '*star' 'x) = (y'; do
	# shellcheck disable=SC2059 # the names are formats
	echo "$name" >"odd/$(printf "$name")"
done

like_sha256sum "odd names" odd/* "$accents"
same "verity: odd names" "$("$ref/fsverity" digest odd/*)" "$(kws verity odd/*)"
like_sha256sum "no file is standard input"
like_sha256sum "standard input is read once" b - - b
like_sha256sum "failures leave the rest in order" a missing b odd '' a
like_sha256sum "options after files, and --" a -- -c
like_sha256sum "devices, proc and sysfs" /dev/null /proc/version a /sys/kernel/kws/default/cpus
like_sha256sum "a bad option" --bad
same "standard input from its position" "$(echo st | "$ref/sha256sum")" \
	"$({ dd bs=3 count=1 of=/dev/null 2>/dev/null && kws sum; } <a)"

mkdir pipes
mkfifo pipes/a pipes/b
{ dd if=/dev/zero bs=1k count=200 2>/dev/null >pipes/a && cat b >pipes/b; } &
same "one writer feeds two pipes in turn" \
	"$(dd if=/dev/zero bs=1k count=200 2>/dev/null | "$ref/sha256sum" - b | cut -c-64)" \
	"$(timeout 20 kws sum pipes/a pipes/b | cut -c-64)"

mkdir many
files=1100
[ "$KERNEL" != debug ] || files=50
for name in $(seq $files); do
	echo "$name" >"many/$name"
done
"$ref/sha256sum" many/* >many.sums
same "$files files" "$(cat many.sums)" "$(ulimit -n 2048 && kws sum many/*)"
same "few descriptors" "$(cat many.sums)" "$(limited 12 kws sum many/*)"
same "-c: one spare descriptor" "$(sed 's/.*  //; s/$/: OK/' many.sums)" \
	"$(limited 6 kws sum -c many.sums)"
gives "no spare descriptor" 1 '' 'kws: a: Too many open files' limited 4 kws sum a

finish_unless_stock "list formats and terminals"

# Releases of sha256sum differ on whether a verdict escapes a backslash or a carriage return.
mkdir disputed
mv odd/back* odd/car* disputed
for style in --text --binary --tag; do
	"$ref/sha256sum" $style odd/* "$accents" >list
	like_sha256sum "-c: odd names, $style" -c list
	"$ref/sha256sum" $style disputed/* >list
	same "-c: a backslash and a carriage return, $style" "$(printf '%s: OK\n' disputed/*)" "$(kws sum -c list)"
done
mv disputed/* odd

"$ref/sha256sum" a "$accents" >sums
both=$(lines 'a: OK' "$accents: OK")

# saved NAME FILTER...: the list still passes after FILTER.
saved() {
	local name=$1
	shift
	"$@" <sums >list
	gives "-c: $name" 0 "$both" '' kws sum -c list
}
with_marks() { sed "s/^/$(printf '\357\273\277')/"; }
with_notes() { printf '# made today\n\n \t\n; and signed\n' && sed G; }
unfinished() { printf %s "$(cat)"; }
# utf16 UNIT-FORMAT MARK NAME
# shellcheck disable=SC2059 # these are formats
utf16() {
	local byte
	printf "$2"
	for byte in $(sed '2s/  .*/  /' | unfinished | od -An -v -to1); do
		printf "$(printf "$1" "$byte")"
	done
	printf "$3"
}
saved "CR LF" sed 's/$/\r/'
saved "CR" tr '\n' '\r'
saved "byte order marks" with_marks
saved "comments and blank lines" with_notes
saved "no final newline" unfinished
saved "upper case" awk '{ print toupper(substr($0, 1, 64)) substr($0, 65) }'
saved "one space" sed 's/  / /'
saved "a tab, and indented" sed 's/  /\t/; s/^/  /'
saved "OpenSSL's tags" sed -E 's/(.{64})  (.*)/SHA2-256(\2)= \1 /'
saved "UTF-16LE" utf16 '\\%s\\000' '\377\376' 'd\0\351\0 \0j\0\340\0 \0\075\330\0\336'
saved "UTF-16BE" utf16 '\\000\\%s' '\376\377' '\0d\0\351\0 \0j\0\340\0 \330\075\336\0'
gives "-c: from standard input" 0 "$both" '' kws sum -c <sums

{
	"$ref/rhash" --crc32c a
	"$ref/rhash" --crc32c --bsd a
	"$ref/xxhsum" -q -H1 b
	"$ref/xxhsum" -q -H1 --tag b
} >mixed
gives "-c: each line has its algorithm" 0 "$(lines 'a: OK' 'a: OK' 'b: OK' 'b: OK')" '' \
	kws sum -a crc32c,xxh64 -c mixed
other='the digest is of an algorithm that was not asked for with -a'
gives "-c: -a admits no other" 0 "$(lines 'b: OK' 'b: OK')" \
	"$(lines "kws: mixed:1: $other" "kws: mixed:2: $other" \
		'kws: mixed: 2 OK, 0 different, 0 unreadable, 2 bad lines')" \
	kws sum -a xxh64 -c mixed
weaker='weaker digests than SHA-256 were not checked: to accept them, give -a'
gives "-c: a list of weaker digests names the option" 1 '' \
	"$(lines "kws: mixed: $weaker crc32c,xxh64" \
		'kws: mixed: no checksums found, so nothing was checked')" kws sum -c --status mixed
cat sums >>mixed
like_sha256sum "-c: weaker digests are bad lines" -c mixed
like_sha256sum "-c: weaker digests fail --strict" -c --strict mixed
gives "-c: --status does not hide them" 0 '' "kws: mixed: $weaker sha256,crc32c,xxh64" \
	kws sum -c --status mixed
check "-c: the option that it names works" kws sum -c --strict -a sha256,crc32c,xxh64 mixed

sum=$("$ref/sha256sum" a | cut -c-64)
lines "$sum  b" "$sum  missing" "$sum  a" >list
gives "-c: different and missing" 1 "$(lines 'b: FAILED' 'missing: FAILED open or read' 'a: OK')" \
	"$(lines 'kws: missing: No such file or directory' \
		'kws: list: 1 OK, 1 different, 1 unreadable, 0 bad lines')" kws sum -c list
like_sha256sum "-c: different and missing, as sha256sum" -c list
lines "$(echo "$sum" | sed 's/0$/1/; t; s/.$/0/')  a" >list
like_sha256sum "-c: only the last digit differs" -c list
lines "$sum  -" >list
like_sha256sum "-c: a list names standard input" -c list

# bad LINE MESSAGE
bad() {
	lines "$sum  a" "$1" "$sum  a" >list
	gives "-c: $2" 0 "$(lines 'a: OK' 'a: OK')" "$(lines "kws: standard input:2: $2" \
		'kws: standard input: 2 OK, 0 different, 0 unreadable, 1 bad line')" \
		kws sum -c <list
}
bad "${sum%?}  a" 'a digest has 64 (sha256), 16 (xxh64) or 8 (crc32c) hex digits'
bad "${sum%?}g  a" "expected 'DIGEST  NAME' or 'ALGORITHM (NAME) = DIGEST'"
bad "$sum a" 'expected two spaces, or a space and *, before the name, as above'
bad "$sum" "the file's name is missing"
bad "\\$sum  a\\" "the file's name has an unknown escape"
bad "MD5 (a) = $sum" 'the algorithm is not SHA256, CRC32C or XXH64'
bad "XXH64 (a) = $sum" "the digest does not fit the line's algorithm"
bad "$sum  -" "'-' cannot be checked, because standard input is the list"

# unchecked NAME LIST [MESSAGE]
unchecked() {
	gives "-c: $1" 1 '' "${3:+kws: $2:1: $3
}kws: $2: no checksums found, so nothing was checked" kws sum -c "$2"
}
unchecked "an empty list" /dev/null
with_notes </dev/null >list
unchecked "only comments" list
unchecked "endless zeros" /dev/zero 'this is not text in UTF-8, or in UTF-16 with a byte order mark'
unchecked "a folder" odd 'Is a directory'
printf %020000d 0 >list
unchecked "a long line" list 'the line is too long'
gives "-c: a good list does not hide a missing one" 1 "$both" \
	'kws: missing: No such file or directory' kws sum -c missing sums
cp b 'a  '
lines "$sum  a " "$sum  a  " >list
gives "-c: space after a name is part of it" 1 \
	"$(lines 'a : FAILED open or read' 'a  : FAILED')" \
	"$(lines 'kws: a : No such file or directory (the list has white space around this name)' \
		'kws: list: 0 OK, 1 different, 1 unreadable, 0 bad lines')" kws sum -c list
like_sha256sum "-c: space after a name, as sha256sum" -c list
printf '%s  a\rb\n' "$sum" >list
gives "-c: a CR within a line is part of the name" 1 "$(printf 'a\rb: FAILED open or read')" \
	"$(lines 'kws: a\rb: No such file or directory (does the list mix CR and LF line endings?)' \
		'kws: list: 0 OK, 0 different, 1 unreadable, 0 bad lines')" kws sum -c list
cp a ' lead'
cp a '*star'
lines "$sum a" "$sum  lead" "$sum *star" >list
like_sha256sum "-c: one space, and names that start with a space or *" -c --strict list
gives "-c: each list has its own form" 0 "$(lines "$both" 'a: OK' ' lead: OK' '*star: OK')" '' \
	kws sum -c sums list

cmocka "$origin/bin/text_tools"

mkdir -p /dev/pts
mount -t devpts none /dev/pts
cmocka "$origin/bin/cli-terminal"
umount /dev/pts

leave_scratch
finish
