# SPDX-License-Identifier: GPL-2.0
# Makes a table from the output of guest/crypto-race. Each ratio is taken within a round.

# Sets low and high too.
function median(values, key, count,    sorted, i, j) {
	for (i = 1; i <= count; i++) {
		for (j = i; j > 1 && sorted[j - 1] > values[key, i]; j--)
			sorted[j] = sorted[j - 1]
		sorted[j] = values[key, i]
	}
	low = sorted[1]
	high = sorted[count]
	return (sorted[int((count + 1) / 2)] + sorted[int(count / 2) + 1]) / 2
}

function row(name, peer,    theirs, ours, n, round, ratio) {
	theirs = name SUBSEP peer
	ours = name SUBSEP "kws"
	n = rounds[theirs]
	if (!n)
		return
	for (round = 1; round <= n; round++) {
		speed[name, round] = speed[ours, round] / speed[theirs, round]
		cost[name, round] = cost[ours, round] / cost[theirs, round]
	}
	ratio = sprintf("%.2f", median(speed, name, n))
	ratio = ratio sprintf(" (%.2f to %.2f)", low, high)
	printf format, name, peer, sprintf("%.1f", median(speed, theirs, n)),
		sprintf("%.1f", median(speed, ours, n)), ratio, sprintf("%.2f", median(cost, theirs, n)),
		sprintf("%.2f", median(cost, ours, n)), sprintf("%.2f", median(cost, name, n))
}

!($1 in seen) { seen[$1]; order[++workloads] = $1 }
{
	round = ++rounds[$1, $2]
	speed[$1, $2, round] = $3 / 1024 / ($4 / 1000)
	cost[$1, $2, round] = $5 / ($3 / 1024)
}

END {
	if (!workloads) {
		print "bench-crypto: no workload has run" >"/dev/stderr"
		exit 1
	}
	format = "%-26s %-7s %-7s %-7s %-20s %-7s %-7s %s\n"
	printf "%-34s %-36s %s\n", "", "MiB/s", "CPU ms for each MiB"
	printf format, "workload", "peer", "peer", "kws", "ratio (range)", "peer", "kws", "ratio"
	for (w = 1; w <= workloads; w++) {
		row(order[w], "plain")
		row(order[w], "pcrypt")
	}
}
