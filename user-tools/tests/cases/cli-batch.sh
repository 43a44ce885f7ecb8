#!/bin/sh
# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2317,SC1003 # gives calls the functions; a name ends in a backslash
# kws batch, against sha256sum, fsverity, rhash and zstd.
# shellcheck source=/dev/null
. cases/tap
# shellcheck source=user-tools/tests/cases/cli-helpers
. cases/cli-helpers

seq 1000 >a
accents='dé jà  vu #1'
echo second >"$accents"
odd=$(printf ' "new\nline\\')
echo third >"$odd"
tagged() { "$ref/sha256sum" --tag "$@"; }

lines 'sha256 a' "sha256 $accents" 'sha256 " \"new\nline\\"  # odd' 'sha256 offset=0x10 length=99 -' \
	'fsverity params=u32:2,u32:1024,u32:3,00000000,C0ffee a' 'crc32c a' 'nop a' >manifest
gives "each kind of line" 0 "$(
	tagged a "$accents" "$odd"
	tail -c +17 a | head -c 99 | tagged
	echo "FSVERITY (a) = $("$ref/fsverity" digest --compact --hash-alg=sha512 --block-size=1024 \
		--salt=c0ffee a)"
	"$ref/rhash" --crc32c --bsd a
	echo 'NOP (a) = '
)" '' sh -c 'cat a | kws batch manifest'

lines 'zstd-compress params=u32:9 output="a copy.zst" a' 'zstd-decompress output=copy ./a copy.zst' \
	'sha256 copy' >manifest
gives "a line reads what an earlier one wrote" 0 "$(tagged a | sed 's/(a)/(copy)/')" '' kws batch manifest
same "zstd reads the output" "$(cat a)" "$("$ref/zstd" -dc 'a copy.zst')"
seq 2000 >a
gives "and does so with -f" 0 "$(tagged a | sed 's/(a)/(copy)/')" '' kws batch -f manifest
lines 'lz4-compress output=block -' 'lz4-decompress output=- block' >manifest
gives "a whole chunk from a pipe" 0 "$(cat a)" '' sh -c 'cat a | kws batch manifest'

truncate -s 40M long
lines 'lz4-compress long' 'lz4-compress /dev/zero' 'zstd-decompress output=none a' \
	'fsverity params=u32:9 a' 'sha256 missing' 'md5 a' 'sha256 output=copy a' 'sha256 a' >manifest
large="too large for lz4-compress: 'kws info --json' has its limits"
gives "a line fails alone" 1 "$(tagged a)" "$(lines "kws: manifest:1: long: $large" \
	"kws: manifest:2: /dev/zero: $large" 'kws: manifest:3: a: not valid input for zstd-decompress' \
	'kws: manifest:4: a: fsverity does not accept these parameters' \
	'kws: manifest:5: missing: No such file or directory' \
	"kws: manifest:6: the operation 'md5' is not on offer: 'kws info' lists those that are" \
	'kws: copy: already exists: use -f to overwrite it')" kws batch manifest
check "and leaves files as they were" sh -c 'cmp a copy && ! test -e none'

cp a private
chmod 600 private
lines 'zstd-decompress output=copy a' 'sha256 copy' 'xxh64 output=copy private' 'nop copy' >manifest
gives "what a failed line left is not read" 1 'NOP (copy) = ' \
	"$(lines 'kws: manifest:1: a: not valid input for zstd-decompress' \
		'kws: manifest:2: copy: an earlier line failed to write it')" kws batch -f manifest
same "the output of a private file is private" 600 "$(stat -c %a copy)"
mkfifo fifo
lines 'nop a' 'nop fifo' >manifest
same "results do not wait for a later pipe" 'NOP (fifo) = ' \
	"$(timeout 60 kws batch manifest | { read -r _ && : >fifo && cat; })"
printf 'nop \302\233\177\nnop output=- a\n' >manifest
same "--json has no control characters or raw output" 2 \
	"$(kws batch --json manifest 2>/dev/null | grep -cF -e '"\u009b\u007f"' -e 'not for --json')"

finish_unless_stock "the manifest's format"

lines 'crc32c offset=1 length=2 a' 'nop' 'xxh64 output=out a' 'nop missing' >manifest
crc=$(head -c 3 a | tail -c 2 | "$ref/rhash" --printf '%{crc32c}' -)
same "--json" "$(lines \
	'{"line":1,"operation":"crc32c","name":"a","size":2,"result_size":4,"result":"'"$crc"'"}' \
	"{\"line\":2,\"error\":\"the file's name is missing\"}" \
	'{"line":3,"operation":"xxh64","name":"a","output":"out","size":8893,"result_size":8}' \
	'{"line":4,"operation":"nop","name":"missing","error":"No such file or directory"}')" \
	"$(kws batch --json manifest 2>/dev/null)"

cp a 'c:\a'
cp a x=y
printf '\357\273\277# manifest\r\n\r\n  SHA256\tOffset=0 \t%s \r\nsha256 %s\r\nsha256 %s\r\nsha256 x=y' \
	"$accents" "'c:\\a'" 'c:\a' >manifest
gives "as people save it" 0 "$(tagged "$accents" 'c:\a' 'c:\a' x=y)" '' kws batch - <manifest

number=0
: >manifest
: >causes
while IFS='|' read -r line cause; do
	printf '%s\n' "$line" >>manifest
	printf 'kws: standard input:%d: %s\n' $((number += 1)) "$cause" >>causes
done <<'END'
sha256,a|expected 'OPERATION [KEY=VALUE]... FILE'
sha256 ""|the file's name is missing
sha256 "a|a closing " is missing
sha256 'a'b|a space must follow the closing '
sha256 "a" b|only a comment may follow the file's name
sha256 "c:\a"|unknown escape: use \\ for a backslash, or 'single quotes'
sha256 size=1 a|unknown option 'size=': use offset=, length=, output= or params=, or put the name in quotes
sha256 a length=1|put length= before the file, or the name in quotes
sha256 length=1 length=2 a|length= is given twice
sha256 length= 1 a|length= needs a value, with no space before it
sha256 offset=-1 a|offset '-1' is not a number of bytes from 0 to 9223372036854775807
sha256 length=1,024 a|length '1,024' is not a number of bytes from 0 to 9223372036854775807
nop params=abc a|parameter 'abc' is neither pairs of hex digits nor u8:N, u16:N, u32:N or u64:N where N fits
nop params=u8:256 a|parameter 'u8:256' is neither pairs of hex digits nor u8:N, u16:N, u32:N or u64:N where N fits
sha256 a # note|a # note: No such file or directory (a comment needs a line of its own)
sha256 -|'-' cannot be read, because standard input is the manifest
END
gives "bad lines" 1 '' "$(cat causes)" kws batch - <manifest
gives "an empty manifest" 1 '' 'kws: /dev/null: no operations found, so nothing was run' \
	kws batch /dev/null
echo 'sha256 output=./a a' >manifest
gives "-f spares the input" 1 '' 'kws: ./a: is the input too' kws batch -f manifest

leave_scratch
finish
