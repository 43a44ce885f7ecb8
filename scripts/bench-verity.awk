# SPDX-License-Identifier: GPL-2.0
# Makes a table from the output of guest/verity-race. Each ratio is taken within a round.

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

!($1 in seen) { seen[$1]; order[++workloads] = $1 }
{
	round = ++rounds[$1, $2]
	speed[$1, $2, round] = $3 / 1024 / ($4 / 1000)
	cost[$1, $2, round] = $5 / ($3 / 1024)
}

END {
	if (!workloads)
		exit 1
	printf "%-12s %-40s %s\n", "", "MiB/s", "CPU ms for each MiB"
	printf "%-12s %-7s %-11s %-20s %-7s %-11s %s\n", "workload", "verity", "kws-verity",
		"ratio (range)", "verity", "kws-verity", "ratio"
	for (w = 1; w <= workloads; w++) {
		name = order[w]
		theirs = name SUBSEP "verity"
		ours = name SUBSEP "kws-verity"
		n = rounds[ours]
		for (round = 1; round <= n; round++) {
			speed[name, round] = speed[ours, round] / speed[theirs, round]
			cost[name, round] = cost[ours, round] / cost[theirs, round]
		}
		ratio = sprintf("%.2f", median(speed, name, n))
		ratio = ratio sprintf(" (%.2f to %.2f)", low, high)
		printf "%-12s %-7.1f %-11.1f %-20s %-7.1f %-11.1f %.2f\n", name,
			median(speed, theirs, n), median(speed, ours, n), ratio,
			median(cost, theirs, n), median(cost, ours, n), median(cost, name, n)
	}
}
