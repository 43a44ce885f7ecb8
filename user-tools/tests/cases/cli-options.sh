#!/bin/sh
# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2317,SC2086 # gives calls the functions; options are lists of words
# The options of sum and verity, against sha256sum, fsverity and find.
# shellcheck source=/dev/null
. cases/tap
# shellcheck source=user-tools/tests/cases/cli-helpers
. cases/cli-helpers

finish_unless_stock "options"

echo first >a
echo second >b
odd=$(printf 'new\nline\\\377')
echo third >"$odd"
sum=$("$ref/sha256sum" a | cut -c-64)

for options in --tag -z '--tag -z' -b '-b -t' '-t --tag' '--tag -t' '-c -z' --status; do
	like_sha256sum "$options" $options a "$odd" -
done
lines "$sum  a" "$sum  b" "$sum  missing" >mixed
lines "$sum  a" 'nonsense' >flawed
lines "$sum  a" "$sum  missing" >partial
lines "$sum  missing" >absent
for options in '--quiet mixed' '--status mixed' '--status --quiet mixed' flawed '--strict flawed' \
	'--status flawed' '--ignore-missing mixed' '--ignore-missing partial' \
	'--ignore-missing absent' '--status b'; do
	like_sha256sum "-c $options" -c $options
done
lines "$sum  b" nonsense >different
gives "-c --status says nothing" 1 '' '' kws sum -c --status different
same "verity --compact" "$("$ref/fsverity" digest --compact a b)" "$(kws verity --compact a b)"

mkdir -p 'tree/sub dir/deep' tree/empty tree/locked
for name in z B 'sub dir/é' 'sub dir/deep/.hidden' locked/x; do
	echo "$name" >"tree/$name"
done
ln -s .. tree/loop
ln -s z tree/link
mkfifo tree/pipe
find tree -type f | sort >names
expected=$(tr '\n' '\0' <names | xargs -0 "$ref/sha256sum")
gives "-r takes what find -type f does, in order" 0 "$expected" '' kws sum -r tree
gives "verity -r" 0 "$(tr '\n' '\0' <names | xargs -0 "$ref/fsverity" digest)" '' kws verity -r tree/
(cd tree && kws sum -r >SUMS)
gives "-r leaves its own output out" 0 "$(echo "$expected" | sed 's/  tree/  ./')" '' cat tree/SUMS
rm tree/SUMS
deep=$(printf 'd/%.0s' $(seq 40))
mkdir -p "$deep" && cp a "$deep"
gives "-r: deeper than the descriptor limit" 0 "$sum  ${deep}a" '' limited 8 kws sum -r d
chmod 700 tree/locked
chmod 666 /dev/kws
gives "-r goes on past a locked folder" 1 "$(echo "$expected" | grep -v locked)" \
	'kws: tree/locked: Permission denied' as_nobody kws sum -r tree
chmod 600 /dev/kws

gives "--files-from follows the arguments" 0 "$(lines "$sum  a" "$expected")" '' \
	kws sum --files-from=names a
{ printf '\357\273\277# saved on Windows\r\n\r\n' && printf %s "$(sed '$!s/$/ \r/' names)"; } >saved
gives "--files-from: a mark, a comment, trailing spaces, CR LF, no last newline" 0 "$expected" '' \
	kws sum --files-from=- <saved
cp a '#a'
lines '#a' '#b' tree >list
gives "--files-from: a file named like a comment, and -r" 0 "$(lines "$sum  #a" "$expected")" '' \
	kws sum -r --files-from=list
printf 'a\0%s\0' "$odd" >list
gives "--files0-from" 0 "$("$ref/sha256sum" a "$odd")" '' kws sum --files0-from=list
gives "--files-from refuses NULs" 1 '' \
	'kws: list:1: this is not text in UTF-8, or in UTF-16 with a byte order mark' kws sum --files-from=list
gives "an empty list is not standard input" 0 '' '' kws sum --files-from=/dev/null <a
gives "a missing list" 1 '' 'kws: missing: No such file or directory' kws verity --files-from=missing a

gives "--json" 1 "$(lines '{"name":"a","algorithm":"sha256","size":6,"digest":"'$sum'"}' \
	'{"name":"missing","algorithm":"sha256","error":"No such file or directory"}')" \
	'kws: missing: No such file or directory' kws sum --json a missing
same "--json: a name that is not UTF-8" '["new\nline\\�","6e65770a6c696e655cff"]' \
	"$(kws sum --json "$odd" | jq -c '[.name, .name_hex]')"
same "verity --json" "$("$ref/fsverity" digest --hash-alg=sha512 a)" \
	"$(kws verity --json --hash-alg=sha512 a | jq -r '"\(.algorithm):\(.digest) \(.name)"')"
same "-c --json" "$(lines 'a ok true' 'b different false' 'missing unreadable false')" \
	"$(kws sum -c --json mixed 2>/dev/null | jq -r '"\(.name) \(.status) \(.digest == .expected)"')"

leave_scratch
finish
