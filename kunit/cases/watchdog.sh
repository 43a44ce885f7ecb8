# SPDX-License-Identifier: MIT
# shellcheck shell=dash
# The watchdog names each stuck job once, and none that is getting on.
. cases/tap

limit=/sys/module/kws/parameters/watchdog_seconds

reports() {
	dmesg | sed -n 's/.*kws: job \([a-z_]*\) \[kws_stuck\]\(.*\) for [0-9]* s$/\1\2/p' | sort
}

same "it is on by default" 30 "$(cat $limit)"
echo 0 >$limit
dmesg -c >/dev/null
check "jobs get stuck" modprobe kws_stuck
sleep 2
same "0 turns it off" "" "$(reports)"
echo 2 >$limit
for _ in $(seq 60); do
	[ "$(reports | wc -l)" -lt 5 ] || break
	sleep 1
done
sleep 2
same "each is reported once" 'caller_body of queue "wide" on pool default has run
chunk_body of queue "wide" on pool default has run
guest_body of queue "wide" on pool default has run
spinner_body of queue "odd\nname" on pool single has run
waiter_body of queue "odd\nname" on pool single has waited' "$(reports)"
# The compiler may add a suffix such as .isra.0.
for function in linger spinner_body; do
	check "a stack shows $function" sh -c "dmesg | grep -q '[ :]${function}[.a-z0-9]*+0x'"
done
echo 30 >$limit
check "they end" rmmod kws_stuck
finish
