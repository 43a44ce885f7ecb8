#!/bin/sh
# SPDX-License-Identifier: MIT
# shellcheck shell=dash
# kws sum and kws verity print what the reference programs printed on the host.
# cli-digests:large also takes the inputs of more than 4 MiB.
# shellcheck source=/dev/null
. cases/tap

fixtures=$PWD/fixtures
small=$((4 * 1024 * 1024 + 1))
[ "$KERNEL" != debug ] || small=$((512 * 1024 + 1))
large_sizes=$(awk "\$2 > $small { print \$2 }" "$fixtures"/answers/* | sort -nru)

# compare PLACE LEAST MOST: every way to digest, on the inputs of those sizes.
compare() {
	local number arguments expected names inputs="$3 bytes"
	[ "$2" -eq "$3" ] || inputs="up to $inputs"
	while read -r number arguments; do
		expected=$(awk "\$2 >= $2 && \$2 <= $3" "$fixtures/answers/$number")
		[ -n "$expected" ] || continue
		[ "$1" != /disk ] || echo 1 >/proc/sys/vm/drop_caches
		names=$(echo "$expected" | cut -d' ' -f2-)
		# shellcheck disable=SC2086 # these are lists of words
		same "$1: $arguments, $inputs" "$expected" \
			"$(cd "$1/digests" && kws $arguments $names || echo failed)"
	done <"$fixtures/plan"
}

for place in /tmp /disk; do
	cp -r "$fixtures/small" $place/digests
	# Only clean pages can be dropped.
	sync
	compare $place 0 $small
	rm $place/digests/*
	if [ "${1:-}" = large ]; then
		last=large
		cp "$fixtures/large" $place/digests/$last
		for size in $large_sizes; do
			mv "$place/digests/$last" "$place/digests/$size"
			truncate -s "$size" "$place/digests/$size"
			sync
			compare $place "$size" "$size"
			last=$size
		done
	fi
	rm -r $place/digests
done

# A pipe passes through a buffer of 1 MiB.
for size in 0 1 1048575 1048576 1048577 2097153; do
	[ "$KERNEL" != debug ] || [ $size -le 1 ] || [ $size -eq 1048577 ] || continue
	while read -r number arguments; do
		digest=$(sed -n "s/ $size\$/ -/p" "$fixtures/answers/$number")
		[ -n "$digest" ] || continue
		# shellcheck disable=SC2002,SC2086 # a pipe is the point
		same "pipe: $arguments, $size bytes" "$digest" \
			"$(cat "$fixtures/small/$size" | kws $arguments -)"
	done <<-END
		$(grep -e sum -e size=1024 "$fixtures/plan")
	END
done
finish
