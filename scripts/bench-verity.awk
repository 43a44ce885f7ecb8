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

# Prints kws-verity's row against whichever setting of dm-verity has the highest median.
function row(name, entrant,    ours, best, other, i, n, round, ratio) {
	ours = name SUBSEP entrant
	if (!(ours in rounds))
		return
	n = rounds[ours]
	for (i = 1; i <= 3; i++) {
		other = name SUBSEP settings[i]
		if (i == 1 || median(speed, other, n) > median(speed, best, n))
			best = other
	}
	for (round = 1; round <= n; round++) {
		speed[name, round] = speed[ours, round] / speed[best, round]
		cost[name, round] = cost[ours, round] / cost[best, round]
	}
	ratio = sprintf("%.2f", median(speed, name, n))
	ratio = ratio sprintf(" (%.2f to %.2f)", low, high)
	printf format, name (entrant == "kws" ? "" : ", tasklet"),
		sprintf("%.1f", median(speed, name SUBSEP "verity", n)),
		sprintf("%.1f %s", median(speed, best, n), substr(best, length(name) + 2)),
		sprintf("%.1f", median(speed, ours, n)), ratio,
		sprintf("%.2f", median(cost, best, n)), sprintf("%.2f", median(cost, ours, n)),
		sprintf("%.2f", median(cost, name, n))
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
	split("verity no-prefetch tasklet", settings)
	format = "%-21s %-7s %-18s %-11s %-20s %-7s %-11s %s\n"
	printf "%-21s %-59s %s\n", "", "MiB/s", "CPU ms for each MiB"
	printf format, "workload", "verity", "at its best", "kws-verity", "ratio (range)", "best",
		"kws-verity", "ratio"
	for (w = 1; w <= workloads; w++) {
		row(order[w], "kws")
		row(order[w], "kws-tasklet")
	}
}
