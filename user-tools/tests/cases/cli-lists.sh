#!/bin/sh
# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2016 # awk has $ too
# kws sum -c against sha256sum -c, on random lists of odd lines. The argument is LISTS[,SEED].
# shellcheck source=/dev/null
. cases/tap
# shellcheck source=user-tools/tests/cases/cli-helpers
. cases/cli-helpers

finish_unless_stock "random lists"

IFS=, read -r lists seed <<END
${1:-}
END

# Names that a careless reader takes for one another. Each file has its own contents.
for name in a ' a' '  a' '*a' '**a' ' *a' 'a ' 'a\t' '\ta' ' ' '*' b 'b\rc' 'b c' 'b) = (c' '#b'; do
	# shellcheck disable=SC2059 # the names are formats
	name=$(printf "$name")
	echo "$name" >"$name"
	printf '%s/%s\n' "$("$ref/sha256sum" <"$name" | cut -c-64)" "$name"
done >../digests

# Most lines of a list have the same form. Some have a wrong digest, or another name.
awk -F/ -v lists="${lists:-80}" -v seed="${seed:-1}" -v crc="$("$ref/rhash" --printf '%{crc32c}' a)" '
function pick(choices,    all) { return all[1 + int(rand() * split(choices, all, "/"))] }
function entry(form,    i, digest, name) {
	i = 1 + int(rand() * NR)
	digest = rand() < 0.05 ? digests[i % NR + 1] : digests[i]
	name = names[i] (rand() < 0.1 ? pick(" /\t/  /\r") : "")
	if (rand() < 0.1)
		digest = toupper(digest)
	if (form == "tag")
		return "SHA256" pick(" /") "(" name ")" pick(" = /= /=") digest
	return digest form name
}
{ digests[NR] = $1; names[NR] = $2 }
END {
	srand(seed)
	forms = "  / */ / /\t/\t /tag"
	others = "# note//nonsense/" crc "  a/" crc " a/CRC32C (a) = " crc "/" digests[1] "/" digests[1] " "
	for (list = 1; list <= lists; list++) {
		usual = pick(forms)
		ending = pick("\n/\n/\r\n")
		for (left = 1 + int(rand() * 5); left; left--) {
			line = rand() < 0.15 ? pick(others) : \
			       pick("/////// /\\") entry(rand() < 0.15 ? pick(forms) : usual)
			printf "%s%s", line, ending >("../list" list)
		}
		close("../list" list)
	}
}' ../digests

# verdicts COMMAND...: for every list, with its status. Half are checked with --strict.
verdicts() {
	local list strict=
	for list in ../list*; do
		[ -n "$strict" ] && strict= || strict=--strict
		"$@" -c $strict "$list" 2>/dev/null
		echo "$list $strict: status $?"
	done
}
verdicts "$ref/sha256sum" >../theirs
verdicts kws sum >../ours
check "the same verdicts and statuses" diff -a ../theirs ../ours
for outcome in ': OK' ': FAILED' ': FAILED open or read' 'status 0' 'status 1'; do
	check "some end in '$outcome'" grep -aq "$outcome\$" ../theirs
done

leave_scratch
finish
