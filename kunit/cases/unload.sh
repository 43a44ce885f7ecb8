# SPDX-License-Identifier: MIT
# shellcheck shell=dash
# A module's jobs on the default queue end before it goes, and it waits for no other module's.
. cases/tap

story() {
	dmesg -c | sed -n 's/.*kws_lodger: \(all ended\|exit returns\)$/\1/p' | xargs
}

check "another module's job sleeps there" modprobe kws_stalls
dmesg -c >/dev/null
check "it loads" modprobe kws_lodger drain=1
check "it drains and unloads" timeout 60 rmmod kws_lodger
same "its jobs end within its exit function" "all ended exit returns" "$(story)"

check "it loads again" modprobe kws_lodger
check "it unloads without draining" timeout 60 rmmod kws_lodger
same "its jobs end before its text is freed" "exit returns all ended" "$(story)"

# modprobe may try twice.
timeout 60 modprobe kws_lodger fail=1 2>/dev/null
same "so they do if it fails to load" "all ended" "$(story | cut -d' ' -f1,2)"
same "the other job sleeps on" 1 "$(cat /sys/kernel/kws/default/queue0/sleeping)"
check "until its own module goes" rmmod kws_stalls
finish
