#!/bin/sh
# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2016 # the inner shell, awk and bpftrace expand these
# perf and bpftrace see the tracepoints, and count what sysfs does. Both must be added to the guest.
# shellcheck source=/dev/null
. cases/tap
# shellcheck source=user-tools/tests/cases/cli-helpers
. cases/cli-helpers

PATH=$PATH:$origin
if [ ! -x "$origin/perf" ] && [ ! -x "$origin/bpftrace" ]; then
	skip "perf and bpftrace" "they were not added to the guest"
	leave_scratch
	finish
fi
[ -d /sys/kernel/tracing/events ] || mount -t tracefs none /sys/kernel/tracing

cat >work <<'END'
count() { cat /sys/kernel/kws/*/$1 | awk '{ sum += $1 } END { print sum }'; }
steals=$(count 'cpu[0-9]*/steals_*')
for _ in 1 2 3 4 5 6 7 8 9 10; do
	kws verity input input input >/dev/null
	[ "$(count 'cpu[0-9]*/steals_*')" = "$steals" ] || break
done
modprobe kws_paced
sleep 0.2
echo $(($(count 'cpu[0-9]*/steals_*') - steals)) >steals
END
dd if=/dev/zero of=input bs=1M count=1 2>/dev/null
events='kws_end kws_sleep kws_start kws_steal kws_submit kws_wake'

check "perf records" perf record -a -e 'kws:*' -m 8M --no-buildid --synth=no -o perf.data -- sh work
perf script -i perf.data -F event,trace >perf.txt 2>perf.errors
rmmod kws_paced
same "perf: every tracepoint fires" "$events" "$(awk -F : '{ print $2 }' perf.txt | sort -u | xargs)"
same "perf: steals add up to the counters" "$(cat steals)" \
	"$(awk -F count= '/kws_steal:/ { sum += $2 } END { print sum }' perf.txt)"
check "perf: fields are decoded" grep \
	'kws_start: pool=paced slot=0 home=0 role=primary kind=job .* queue=a"b\\x5cc\\x0a' perf.txt

check "bpftrace attaches" bpftrace -o bpf.txt -c '/bin/sh work' -e '
	tracepoint:kws:* { @fired[probe] = count(); }
	tracepoint:kws:kws_steal { @steals = sum(args->count); }
	tracepoint:kws:kws_start { @bodies[str(args->pool), ksym(args->fn)] = count(); }'
rmmod kws_paced
same "bpftrace: every tracepoint fires" "$events" \
	"$(sed -n 's/^@fired\[tracepoint:kws:\(.*\)\].*/\1/p' bpf.txt | sort | xargs)"
same "bpftrace: steals add up to the counters" "@steals: $(cat steals)" "$(grep ^@steals bpf.txt)"
check "bpftrace: fields are decoded" sh -c 'grep "^@bodies\[paced, paced_body" bpf.txt || ! cat bpf.txt'

cp input disk.img
for script in "$origin"/manual/*.sh-tracers; do
	check "${script##*/}" sh -e "$script"
done

leave_scratch
finish
