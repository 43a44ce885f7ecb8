#!/bin/sh
# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2317,SC2016 # functions are called through check; jq has $ too
# kws stats and kws info say what the kernel does.
# shellcheck source=/dev/null
. cases/tap
# shellcheck source=user-tools/tests/cases/cli-helpers
. cases/cli-helpers

holds() { jq -e "$@" >/dev/null; }

kws stats --json >before
dd if=/dev/zero of=input bs=1M count=2 2>/dev/null
# Whether a second worker gets a share is up to the scheduler, so allow several tries.
for _ in $(seq 20); do
	kws verity input >/dev/null
	kws stats --json | holds --slurpfile old before '.steals > $old[0].steals' && break
done

# Workers count failed steals and sleeps for a moment after their work ends.
for _ in $(seq 20); do
	kws stats --json >after
	kws stats >text
	kws stats --prometheus >metrics
	grep '' /sys/kernel/kws/*/cpu[0-9]*/* >sysfs
	grep '' /sys/kernel/kws/*/queue[0-9]*/* >queues
	kws stats --json | cmp -s - after && break
done

check "one object, with numbers" holds -s \
	'length == 1 and (.[0] | [.tasks, .steals] | map(type) == ["number", "number"])' after
check "work shows as tasks and steals" holds -s \
	'.[1].tasks > .[0].tasks and .[1].steals > .[0].steals' before after
check "totals are sums of their parts" holds '
	def counters: del(.steals_by_tier) + .steals_by_tier | [.tasks, .steals, .failed_steals,
		.leapfrogs, .sleeps, .smt, .cluster, .llc, .node, .remote];
	def sums(parts): counters == ([parts | counters] | transpose | map(add));
	sums(.pools[]) and all(.pools[]; sums(.workers[])) and
	all(., .pools[], .pools[].workers[]; .steals == (.steals_by_tier | add))' after

same "each worker's figures are those of sysfs" \
	"$(grep -v -e /node: -e /victims: sysfs | sort)" "$(jq -r '
	.pools[] | .name as $pool | .workers[] | "/sys/kernel/kws/\($pool)/cpu\(.cpu)/" + (
		({tasks, failed_steals, leapfrogs, sleeps, busy_ns, depth} |
			to_entries[] | "\(.key):\(.value)"),
		(.steals_by_tier | to_entries[] | "steals_\(.key):\(.value)"),
		(.stolen_from[] | "stolen_from:\(.cpu) \(.steals)"),
		"online:\(if .online then 1 else 0 end)")' after | sort)"

same "so are each queue's" "$(sort queues)" "$(jq -r '
	.pools[] | .name as $pool | .queues[] | "/sys/kernel/kws/\($pool)/queue\(.id)/" +
		(del(.id, .oldest, .in_progress) | to_entries[] | "\(.key):\(.value)")' after | sort)"

same "Prometheus gets the same figures" "$(jq -r '
	def seconds: "\(. / 1e9 | floor).\("00000000\(.)"[-9:])";
	def samples(stem; labels): to_entries[] | "kws_\(stem)_\(.key){\(labels)} \(.value)";
	.pools[] | "pool=\"\(.name)\"" as $pool | ({spares} | samples("pool"; $pool)),
	(.workers[] | "\($pool),cpu=\"\(.cpu)\"" as $cpu |
		({online: (if .online then 1 else 0 end), busy_seconds_total: .busy_ns | seconds, depth,
			tasks_total: .tasks, failed_steals_total: .failed_steals,
			leapfrogs_total: .leapfrogs, sleeps_total: .sleeps} | samples("worker"; $cpu)),
		(.steals_by_tier | to_entries[] |
			"kws_worker_steals_total{\($cpu),tier=\"\(.key)\"} \(.value)")),
	(.queues[] | "\($pool),queue=\"\(.name)\",id=\"\(.id)\"" as $queue |
		{high_priority: (if .priority == "high" then 1 else 0 end), max_active, backlog,
			submitted_total: .submitted, started_total: .started, waits_total: .waits,
			running, sleeping, threads, cpu_seconds_total: .cpu_ns | seconds,
			wait_seconds_total: .wait_ns | seconds} | samples("queue"; $queue))' after | sort)" \
	"$(grep -v '^#' metrics | sort)"
same "each metric follows its own type" '' "$(awk -F '[ {]' '$2 == "TYPE" { name = $3 }
	$2 == "TYPE" && (seen[name]++ || $4 != (name ~ /_total$/ ? "counter" : "gauge"))
	$1 != "#" && $1 != name' metrics)"

modprobe kws_paced
kws stats --json >odd.json
kws stats --prometheus >odd.metrics
rmmod kws_paced
check "JSON has a pool's tuning, and a name's exact bytes" holds '.pools[] | select(.name == "paced") |
	.nice == -3 and (.queues | map(.priority) == ["normal", "high"] and all(.max_active == 1 and
	.name == "a\"b\\c\n\u001b[2Jé\ufffd" and .name_hex == "6122625c630a1b5b324ac3a9ff"))' odd.json
same "labels are text, and tell namesakes apart" 2 "$(sort -u odd.metrics |
	grep -cF 'kws_queue_max_active{pool="paced",queue="a\"b\\c\\n\\x1b[2Jé\\xff",id="')"

same "the text has the same figures" "$(jq -r '
	(.pools[] |
		"pool \(.name): \(.tasks) tasks, \(.steals) steals",
		"CPU TASKS STEALS FAILED LEAPFROGS SLEEPS FROM",
		(.workers[] | [.cpu, .tasks, .steals, .failed_steals, .leapfrogs, .sleeps,
			((.stolen_from[] | "\(.cpu):\(.steals)") // "-")] | join(" ")),
		"steals by tier: " +
			([.steals_by_tier | to_entries[] | "\(.key) \(.value)"] | join(", ")),
		"ID STARTED BACKLOG RUN SLEEP THREADS CPU/s OLDEST/ms WHY QUEUE",
		(.queues[] | [.id, .started, .backlog, .running, .sleeping, .threads,
			(.cpu_ns / 1e6 | round | "\(. / 1000 | floor).\("00\(.)"[-3:])"), "-", "-", .name] |
			join(" ")),
		""),
	"total: \(.tasks) tasks, \(.steals) steals"' after)" "$(tr -s ' ' <text | sed 's/^ //')"

kws info --json >info.json
same "info: modules" "kws kws_dev kws_ops kws_bench" "$(jq -r '.modules | join(" ")' info.json)"
same "info: pools" "$(ls /sys/kernel/kws)" "$(jq -r '.pools[].name' info.json | sort)"
same "info: workers" "$(nproc)" "$(jq .device.workers info.json)"
same "info: operations" "crc32c:4 fsverity:64 lz4-compress:4227072 lz4-decompress:4194304 \
nop:0 sha256:32 xxh64:8 zstd-compress:4227072 zstd-decompress:4194304" \
	"$(jq -r '[.device.operations[] | "\(.name):\(.max_output)"] | sort | join(" ")' info.json)"
same "info: the text lists them too" \
	"operations: $(jq -r '[.device.operations[].name] | join(" ")' info.json)" \
	"$(kws info | grep ^operations)"

leave_scratch
finish
