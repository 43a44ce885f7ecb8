#!/bin/sh
# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2016 # jq has $ too
# kws topo agrees with /sys/devices/system, on whatever machine this is.
# shellcheck source=/dev/null
. cases/tap

system=/sys/devices/system

# An awk function that turns "0-2,8" into the keys of an array.
expand='function expand(list, set,  parts, ends, i, n, cpu) {
	split("", set)
	for (i = split(list, parts, ","); i; i--) {
		n = split(parts[i], ends, "-")
		for (cpu = ends[1] + 0; cpu <= ends[n] + 0; cpu++)
			set[cpu] = 1
	}
}'

# Prints "THIEF NODE VICTIM TIER DISTANCE" for each pair of the default pool's online CPUs.
from_sysfs() {
	grep -s '' /sys/kernel/kws/default/cpus $system/cpu/online $system/node/online \
		$system/cpu/cpu[0-9]*/topology/thread_siblings_list \
		$system/cpu/cpu[0-9]*/topology/cluster_cpus_list \
		$system/cpu/cpu[0-9]*/cache/index[0-9]/shared_cpu_list \
		$system/node/node[0-9]*/cpulist $system/node/node[0-9]*/distance |
		awk -F: "$expand"'
		function shares(list, cpu,  set) { expand(list, set); return cpu in set }
		{ split($1, path, "/"); id = path[6]; gsub(/[a-z]/, "", id) }
		/default\/cpus/ { expand($2, pool) }
		/cpu\/online/ { expand($2, online) }
		/node\/online/ {
			expand($2, nodes)
			for (n = 0; n < 1024; n++) if (n in nodes) column[n] = ++seen
		}
		/thread_siblings/ { smt[id] = $2 }
		/cluster_cpus/ { cluster[id] = $2 }
		/shared_cpu/ { llc[id] = $2 }
		/cpulist/ { expand($2, members); for (cpu in members) node[cpu] = id }
		/distance/ { distances[id] = $2 }
		END {
			for (a in pool) for (b in pool) {
				if (a == b || !(a in online) || !(b in online))
					continue
				tier = node[a] == node[b] ? "node" : "remote"
				if (shares(llc[a], b)) tier = "llc"
				if (shares(cluster[a], b)) tier = "cluster"
				if (shares(smt[a], b)) tier = "smt"
				distance = 10
				if (split(distances[node[a]], row, " "))
					distance = row[column[node[b]]]
				print a, node[a] + 0, b, tier, distance
			}
		}' | sort
}

# An offline CPU stays a victim, as it may have left work, but sysfs forgets where it is.
online_victims() {
	awk -v list="$(cat $system/cpu/online)" "$expand"'
		BEGIN { expand(list, online) }
		$3 in online' | sort
}

from_json() {
	kws topo --json | ref/jq -r '.pools[0].workers[] | select(.online) | . as $thief |
		.victims[] | "\($thief.cpu) \($thief.node) \(.cpus[]) \(.tier) \(.distance)"' |
		online_victims
}

# The text gives a distance only for other nodes.
from_text() {
	kws topo | sed '/^$/q' | tr -d '();' | awk "$expand"'
		$3 == "online" {
			for (i = 4; i < NF; i += 2 + remote) {
				remote = $i == "remote"
				expand($(i + 1), cpus)
				for (cpu in cpus)
					print $1, $2, cpu, $i (remote ? " " $(i + 2) : "")
			}
		}' | online_victims
}

compare() {
	local expected
	expected=$(from_sysfs)
	same "$1: every pair's tier and distance" "$expected" "$(from_json)"
	same "$1: the text says the same" "$(echo "$expected" | sed '/remote/!s/ [0-9]*$//')" \
		"$(from_text)"
	same "$1: the online workers" \
		"$(awk "$expand"'{ expand($0, set); for (cpu in set) print cpu }' \
			$system/cpu/online | sort -n)" \
		"$(kws topo --json | ref/jq '.pools[0].workers[] | select(.online) | .cpu')"
}

cpus=$(nproc)
same "sysfs describes every pair" $((cpus * (cpus - 1))) "$(from_sysfs | wc -l)"
compare "$cpus CPUs"
same "victims come nearest first" true "$(kws topo --json | ref/jq '
	{smt: 0, cluster: 1, llc: 2, node: 3, remote: 4} as $rank |
	all(.pools[].workers[]; [.victims[] | [$rank[.tier], .distance]] | . == unique)')"

switch=$system/cpu/cpu$((cpus - 1))/online
if [ "$cpus" -gt 1 ] && echo 0 >"$switch"; then
	compare "one CPU offline"
	echo 1 >"$switch"
	compare "back online"
else
	skip "hotplug" "no CPU can go offline"
fi
finish
