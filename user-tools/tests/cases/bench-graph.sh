#!/bin/sh
# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2016,SC2317
# kws bench deque and graph. The argument, if any, is the size of the generated graphs.
# shellcheck source=/dev/null
. cases/tap
# shellcheck source=user-tools/tests/cases/bench-helpers
. cases/bench-helpers

queues='kws kws-lifo kws-fifo kws-double kws-chase-lev kws-the'
searches="serial $queues wq-unbound wq-rr"
list=/tmp/edges.txt
size=${1:-20000}
[ "$KERNEL" != debug ] || size=${1:-2500}

cmocka bin/graph_tools
cmocka bin/bench_ioctl

gives 2 "serial $queues" deque --n 1
# This many puts pass a turn of the tag, and a burst of this depth needs a larger ring.
gives 1600040000 "serial $queues" deque --n 40000 --depth 999
holds "deque times each operation" 'all(.put_ns > 0 and .take_ns > 0 and .steal_ns > 0)'

# The command holds each round's vertices to a serial search's, and each tree to being one.
bench graph --sweep --n "$size" --rounds 1
holds "every engine solves both problems on every graph" 'length == 54 and
	(group_by(.graph) | length == 3 and all(map(.result) | unique | length == 1))'
holds "the whole torus is reached" 'map(select(.graph == "torus")) | all(.result == .vertices)'
holds "a tree's vertices are each put once" \
	'map(select(.problem == "tree")) | all(.insertions == .result)'
holds "duplicates are extractions minus insertions" \
	'all(.duplicates == .extractions - .insertions and .insertions >= .result)'
holds "exact queues have none" \
	'map(select(.engine | test("serial|chase|the|wq"))) | length == 30 and all(.duplicates == 0)'
kws bench graph --sweep --n 1 --rounds 1 >$out
same "the table has six figures for each engine" "$searches" \
	"$(grep -E '^[a-z-]+( +[0-9.]+){6}$' $out | cut -d' ' -f1 | xargs)"

# reaches RESULT ROOT: on every engine, for both problems.
reaches() {
	local problem
	for problem in closure tree; do
		gives "$1" "$searches" graph --edges $list --root "$2" --problem $problem
	done
}

printf '\357\273\277# links\r\nfrom,to,weight\r\n7,18446744073709551615,0.5\r\n\r\n' >$list
printf '18446744073709551615\t4294967303\n%% more\n7 7\n4294967303 0\n4294967303 0\n9 7' >>$list
reaches 4 7
gives 1 kws graph --edges $list --root 0 --engine kws
gives 3 kws graph --edges - --root 18446744073709551615 --engine kws <$list
refuses 1 "$list: unknown root: no edge has the vertex 8" graph --edges $list --root 8
refuses 2 "--edges needs --root" graph --edges $list
refuses 2 "--root needs --edges" graph --root 7
refuses 2 "--root needs a whole number" graph --edges $list --root -1
refuses 2 "--edges cannot go with" graph --edges $list --root 7 --n 5
printf '\n7 seven\n' >>$list
refuses 1 "$list: line 11: the target vertex 'seven' is not" graph --edges $list --root 7
printf '7 \033[2J\n' >$list
refuses 1 "the target vertex '\\x1b[2J'" graph --edges $list --root 7
printf '%% sym unweighted\n5 6\n7 5\n8 7\n' >$list
gives 4 kws graph --edges $list --root 6 --engine kws
printf '3 3\n2 3\n1 3\n1 2\n' >$list
refuses 1 "$list: this is METIS adjacency" graph --edges $list --root 1
: >$list
refuses 1 "the list has no edges" graph --edges $list --root 7
refuses 1 "/tmp/none: No such file" graph --edges /tmp/none --root 7
refuses 1 "Is a directory" graph --edges /tmp --root 7

# Along a comb, owner and thief keep meeting over the last item. At its end, a star fills a ring.
awk 'BEGIN { for (i = 0; i < 1000; i++) print i, 1000 + i "\n" i, i + 1 "\n" 999, 2000 + i }' >$list
reaches 3000 0
holds "the last item goes to one of them" \
	'map(select(.engine | test("chase|the")).extractions) == [3000, 3000]'

rm -f $out $err $list
finish
