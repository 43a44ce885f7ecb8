#!/bin/sh
# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2016,SC2317
# kws bench: every engine's result against known values, and the shape of the output.
# shellcheck source=/dev/null
. cases/tap

out=/tmp/bench.json
twins='wq-unbound wq-local wq-rr'
trees="serial kws kws-1 kws-frames $twins"
loops="serial kws kws-jobs $twins wq-static wq-shared"

# bench ARG...: leave the output in $out, or nothing there if the command fails.
bench() {
	kws bench "$@" --json >$out || : >$out
}

query() {
	ref/jq -rcs "$@" $out
}

# gives RESULT ENGINES ARG...: exactly those engines ran, and each found RESULT.
gives() {
	local result=$1 engines=$2
	shift 2
	bench "$@" --rounds 1
	same "$*" "$engines: $result" \
		"$(query '"\(map(.engine) | join(" ")): \(map(.result) | unique | join(" "))"')"
}

# holds NAME FILTER: FILTER is true of the latest output, which is not empty.
holds() {
	same "$1" true "$(query "length > 0 and ($2)")"
}

# walks SHAPE ARG...: each engine found the tree's [nodes,depth,leaves].
walks() {
	local shape=$1
	shift
	bench uts "$@" --rounds 1
	same "uts $*" "[$shape]" "$(query 'map([.nodes, .depth, .leaves]) | unique')"
}

gives 0 "$trees" fib --n 0
gives 1 "$trees" fib --n 1
gives 610 "$trees" fib --n 15
holds "only kws engines have counters" 'all(has("steals") == (.engine | startswith("kws")))'
holds "the tiers add up" 'map(select(.steals)) | all(.steals == (.steals_by_tier | add))'
holds "fib forks once for each inner call" \
	'map(select(.tasks)) | all(.units == 986 and .tasks >= 986 and .tasks < 996)'
holds "one worker steals nothing" 'map(select(.engine == "kws-1").steals) == [0]'
holds "frames stay within the CPUs times the depth" \
	'.[] | select(.engine == "kws-frames") | .peak_nodes >= 15 and .peak_nodes <= 15 * .cpus'

gives 2500 "serial kws $twins kthread-worker" flat --n 2500
# The sums of the generator's values were worked out step by step with big integers.
gives 2502513753 "$loops" for --n 301 --steps 7
gives 1327251 "$loops" for --n 1 --steps 7
gives 92 "$trees" nqueens --n 8
holds "nqueens forks once for each queen" '.[1] | .tasks - .units | . >= 0 and . < 10'
gives 0 "$trees" nqueens --n 3
gives 499500 "$trees" skynet --n 3
gives 8 "serial kws $twins" sleepy --n 8 --ms 2
holds "the sleepers do sleep" '.[0].ns >= 16000000 and all(.ns >= 2000000)'
gives 24075886 kws sleepy --n 4 --ms 1 --compute 3 --steps 2 --cold --engine kws

bench skew --n 600 --rounds 1
holds "skew's engines agree" 'length == 8 and (map(.result) | unique | length) == 1'
for n in 1 13 9000; do
	bench sort --n $n --seed 5 --rounds 1
	holds "sort's engines agree on $n keys" 'length == 6 and (map(.result) | unique | length) == 1'
done

if [ "$KERNEL" = debug ]; then
	walks '[16000,6,12839]' --tree T1S --inner-only --engine serial,kws,kws-frames,wq-rr
else
	walks '[16000,6,12839]' --tree T1 --depth 6
	walks '[62689,124,55102]' --b0 2000 --q 0.12 --m 8 --seed 42 --inner-only
	walks '[62689,124,55102]' --engine kws,kws-frames
fi
walks '[1,0,1]' --b0 0
walks '[301,1,300]' --b0 300 --q 0

bench fib --n 12 --rounds 3 --engine kws --engine serial --policy random
holds "each line has the common fields" 'length == 2 and all(.workload == "fib" and .n == 12 and
	.rounds == 3 and 0 < .min_ns and .min_ns <= .ns and .ns <= .max_ns)'
holds "the policy is named" '.[1].policy == "random"'
same "private pools are gone afterwards" "" "$(find /sys/kernel/kws -name 'bench*')"

tasks() {
	kws stats --json | ref/jq '.pools[] | select(.name == "default").tasks'
}
before=$(tasks)
kws bench fib --n 15 --rounds 1 --engine serial,kws >/tmp/bench.txt
check "the default pool does the work" test $(($(tasks) - before)) -ge $((2 * 986))
check "the table gives the result" grep -qx 'fib n=15: result 610' /tmp/bench.txt
check "the table has a row for kws" grep -qE '^kws( +[0-9.]+){4} +[0-9.]+x +1.00x' /tmp/bench.txt

rm -f $out /tmp/bench.txt
finish
