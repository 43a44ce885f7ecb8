#!/bin/sh
# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2317 # check calls the functions
# cli-scale[:FILES]: many small files in one run under "ulimit -n 256". With FILES,
# the time and the memory are set against those for a tenth.
# shellcheck source=/dev/null
. cases/tap
# shellcheck source=user-tools/tests/cases/cli-helpers
. cases/cli-helpers

[ $# -gt 0 ] || finish_unless_stock "many files"
files=${1:-4500}	# more than the CLI gathers at once

# make_files FOLDER COUNT: all in one folder, which is the worst case for -r.
make_files() {
	mkdir "$1"
	seq "$2" | awk -v folder="$1" '{ name = folder "/" $1; print >name; close(name) }'
	find "$1" -type f | sort >"$1.names"
	xargs "$ref/sha256sum" <"$1.names" >"$1.sums"
}

# measure FOLDER NAME EXPECTED ARGUMENT...: keeps "SECONDS KIB" in FOLDER.NAME.
measure() {
	local record="$1.$2" expected="$3"
	shift 3
	limited 256 time -f '%e %M' -o "$record" kws "$@" >output && cmp "$expected" output
}

run_all() {
	make_files "$1" "$2"
	sed 's/$/: OK/' "$1.names" >"$1.verdicts"
	sed 's/^/sha256 /' "$1.names" >"$1.jobs"
	awk '{ print "SHA256 (" $2 ") = " $1 }' "$1.sums" >"$1.tagged"
	check "$2 files: sum -r" measure "$1" tree "$1.sums" sum -r "$1"
	check "$2 files: sum -c" measure "$1" check "$1.verdicts" sum -c "$1.sums"
	check "$2 files: batch" measure "$1" batch "$1.tagged" batch "$1.jobs"
	[ -n "$long" ] || return 0
	xargs "$ref/fsverity" digest <"$1.names" >"$1.digests"
	check "$2 files: verity --files-from" measure "$1" list "$1.digests" verity --files-from="$1.names"
}

# Ten times the files would take a hundred times as long if time were quadratic.
in_proportion() {
	awk '{ seconds[NR] = $1; memory[NR] = $2 }
		END { exit !(seconds[2] <= 25 * seconds[1] && memory[2] <= '"$2"' * memory[1]) }' \
		"tenth.$1" "all.$1"
}

long=${1:-}
run_all all "$files"
if [ -n "$long" ]; then
	run_all tenth $((files / 10))
	for way in tree:10 check:1.5 batch:1.5 list:1.5; do
		echo "note: ${way%:*}: seconds and KiB go from $(cat "tenth.${way%:*}") to $(cat "all.${way%:*}")"
		check "${way%:*}: linear time, and at most ${way#*:} times the memory" \
			in_proportion "${way%:*}" "${way#*:}"
	done
fi

leave_scratch
finish
