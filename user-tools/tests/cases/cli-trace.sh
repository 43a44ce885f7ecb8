#!/bin/sh
# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2317,SC2016 # functions are called through check; jq has $ too
# kws trace: timelines agree with the counters, and the tracer is always left clean.
# shellcheck source=/dev/null
. cases/tap
# shellcheck source=user-tools/tests/cases/cli-helpers
. cases/cli-helpers

tracing=/sys/kernel/tracing
[ -d $tracing ] || finish_early "timelines"
finish_if_debug "timelines"
[ -d $tracing/instances ] || mount -t tracefs none $tracing

# digest TRACE: prints KEY=VALUE for what the checks need. jq is slow here, so it runs once.
# "sound" is what Perfetto needs: slices that nest and end, in order of time, on named tracks.
digest() {
	jq -r '.otherData.lost_events as $lost | .traceEvents[1:] as $all |
	($all | map(select(.name == "thread_name") | { key: "\(.tid)", value: .args.name }) |
		from_entries) as $tracks |
	def all_of(f): [$all[] | select(f)];
	def set(f): [f] | unique | join(",");
	all_of(.ph == "s") as $tails | all_of(.ph == "f") as $heads | {
	sound: (all_of(.ph != "M" and .ph != "X" and .ph != "i") | group_by(.tid) | all(
		$tracks["\(.[0].tid)"] and (reduce .[] as $e ({ depth: 0, ts: 0, good: true };
			.depth += ({ B: 1, E: -1 }[$e.ph] // 0) |
			.good = (.good and .depth >= (if $e.id then 1 else 0 end) and
				($e.cat == "steal" or $e.ph == "E" or $e.ts >= .ts)) |
			if $e.ph == "B" and $e.cat != "steal" then .ts = $e.ts else . end) |
		.good and .depth == 0))),
	paired: ([$tails, $heads] | transpose | all(.[0].id == .[1].id and .[0].ts == .[1].ts and
		.[0].tid != .[1].tid and .[1].bp == "e") and (map(.[0].id) | unique | length) == length),
	arrows: $heads | length,
	stolen: (all_of(.ph == "B" and .name == "steal") | group_by($tracks["\(.tid)"] | split(" ")[1]) |
		map("cpu\($tracks["\(.[0].tid)"] | split(" ")[1]):\(map(.args.count) | add)") | join(" ")),
	jobs: all_of(.cat == "job") | length,
	submits: all_of(.cat == "submit") | length,
	sleeps: all_of(.cat == "sleep") | length,
	bodies: set(all_of(.cat == "job" or .cat == "fork")[].name),
	paced: set(all_of(.name == "paced_body" and .ph == "B")[] | "\($tracks["\(.tid)"]) \(.args.queue)"),
	pools: set(all_of(.name == "process_name")[].args.name),
	errors: set(all_of(.args.error)[].args.error | tostring),
	earlier: all_of(.cat == "earlier") | length,
	cut: all_of(.args.cut) | length,
	gaps: all_of(.cat == "lost") | length,
	$lost } | to_entries[] | "\(.key)=\(.value)"' "$1" >digest
}
fact() { sed -n "s/^$1=//p" digest; }
positive() { [ "$(fact "$1")" -gt 0 ] || { cat digest && false; }; }

# The command itself reads the counters, so that they grow only while the trace is on.
cat >work <<'END'
count() { grep '' /sys/kernel/kws/*/cpu*/steals_* /sys/kernel/kws/*/queue*/started; }
count >before
for _ in 1 2 3 4 5 6 7 8 9 10; do
	kws verity input input input >/dev/null
	count >after
	[ "$(grep steals_ before)" = "$(grep steals_ after)" ] || break
done
exit 3
END
# growth PATTERN: of the counters whose files match, for each folder that has any.
growth() {
	awk -F '[/:]' -v pattern="$1" '$7 ~ pattern { sum[$6] += $8 * (FILENAME == "after" ? 1 : -1) }
		END { for (folder in sum) if (sum[folder]) print folder ":" sum[folder] }' before after |
		sort -V | xargs
}
total() { growth "$1" | tr ' ' '\n' | awk -F : '{ sum += $2 } END { print sum + 0 }'; }

dd if=/dev/zero of=input bs=1M count=1 2>/dev/null
mkdir $tracing/instances/kws-trace-4000000
kws trace -- sh work 2>said
same "the command's status is passed on" 3 $?
digest kws-trace.json
same "slices are sound, and each arrow joins two tracks" "true true 0" \
	"$(fact sound) $(fact paired) $(fact lost)"
check "there are arrows" positive arrows
same "they carry what each CPU's steal counters grew by" "$(growth ^steals_)" "$(fact stolen)"
same "each job is submitted and has a slice" "$(total started) $(total started)" \
	"$(fact submits) $(fact jobs)"
check "there are sleeps" positive sleeps
check "the summary counts the steals" grep -x \
	"kws: wrote [0-9]* slices and $(total ^steals_) steals to kws-trace.json" said
same "the instance is gone, and so is one that a killed run left" '' "$(ls $tracing/instances)"

# The first module's bodies begin before the trace, and the second's are new to it.
modprobe kws_stuck
kws trace -o - -- sh -c 'echo noise; modprobe kws_paced; rmmod kws_stuck; sleep 0.2
	kill -INT $PPID; exec sleep 60' >edges.json 2>said
same "SIGINT is passed on to the command" 130 $?
digest edges.json
same "slices are sound at both ends" true "$(fact sound)"
check "those that began earlier are shown" positive earlier
check "those that go on are cut" positive cut
same "a new module's body is named, with its track and queue" \
	'cpu 0 a"b\x5cc\x0a\x1b[2J\xc3\xa9\xff' "$(fact paced)"
check "so is one of a module that has gone" grep '^bodies=.*waiter_body' digest
check "pools are named" grep -x 'pools=pool default,pool paced,pool single' digest
check "a body's error is kept" grep '^errors=.*-33' digest

# This is how kptr_restrict looks. It also saves the time that reading the symbols takes.
printf '0000000000000000 t paced_body\t[kws_paced]\n' >hidden
mount -o bind hidden /proc/kallsyms
trap 'umount /proc/kallsyms' EXIT

# Stopping the reader makes a small buffer overflow.
kws trace -b 8 -o lossy.json -- sh -c 'kill -STOP $PPID
	kws bench flat --n 2000 --engine kws --rounds 1 >/dev/null; kill -CONT $PPID' 2>said
digest lossy.json
same "slices are sound after a loss" "true true" "$(fact sound) $(fact paired)"
check "the gap is drawn" positive gaps
check "the loss is reported" grep -x "kws: $(fact lost) events were lost: try a larger --buffer" said
check "with most of the events in it" test "$(fact lost)" -gt 5000
check "bodies whose names are hidden are numbered" grep -x 'bodies=\(,\?body [0-9]*\)\+' digest
check "and that is explained" grep kptr_restrict said

[ "$KERNEL" = stock ] || rmmod kws_paced
finish_unless_stock "ways to stop, and errors"

kws trace -o ended.json 2>said &
until grep -qs 1 $tracing/instances/kws-trace-$!/events/module/module_load/enable; do
	kill -0 $! || break
	usleep 50000
done
kill -TERM $!
wait $!
same "SIGTERM ends a trace in good order" "0 0" "$? $(jq .otherData.lost_events ended.json)"

kws trace -d 0.2 -o timed.json -- sh -c \
	"while [ -d $tracing/instances/kws-trace-\$PPID ]; do usleep 50000; done; exit 4" 2>said
same "--duration stops the trace, and the command is waited for" "4 true" \
	"$? $(jq '.traceEvents | map(.ts // empty) | max - min | . >= 150000 and . <= 200001' timed.json)"

gives "a full disk ends it" 1 '' 'kws: cannot write to /dev/full: No space left on device' \
	kws trace -o /dev/full
rmmod kws_paced
gives "a file that cannot be made" 1 '' 'kws: cannot write to no/file: No such file or directory' \
	kws trace -o no/file -- echo ran
gives "a command that is not there" 127 '' 'kws: cannot run nonesuch: No such file or directory' \
	kws trace nonesuch -o x
gives "without root" 1 '' \
	"kws: cannot make an instance in $tracing: Permission denied; tracing needs root" as_nobody kws trace
mount -t tmpfs none /sys/module
gives "without kws" 1 '' "kws: the kws module is not loaded: run 'modprobe kws' as root" kws trace
umount /sys/module
mount -t tmpfs none /sys/kernel
gives "without tracefs" 1 '' 'kws: this kernel has no tracefs: it needs CONFIG_FTRACE' kws trace
umount /sys/kernel
gives "unloading kws" 1 '' 'kws: kws was unloaded during the trace, which ends there' \
	kws trace -- sh -c 'for name in kws_bench kws_ops kws_dev kws; do rmmod $name; done
		modprobe -a kws_ops kws_bench'
same "none of that leaves an instance" '' "$(ls $tracing/instances)"

leave_scratch
finish
