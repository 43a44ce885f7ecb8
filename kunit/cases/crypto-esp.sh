# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154,SC2317 # helpers set variables; check calls functions
# crypto-esp[:all]: an IPsec flow through kws arrives whole and in order.
. cases/tap
. cases/crypto-helpers
. "$origin/cases/esp-helpers"

if [ ! -d /proc/net ]; then
	skip ESP "this kernel has no network"
	finish_crypto
fi
count=1000
! thorough || count=20000
cbc="enc cbc(aes) ${esp_key%????????} auth-trunc hmac(sha256) $esp_key 128"
# Without netfilter, transport mode has one path for packets that complete at once and another
# for the rest, whatever the driver.
modes=tunnel
[ ! -d /proc/net/netfilter ] || modes='tunnel transport'

users() { cat /sys/module/kws_crypto/refcnt; }
failures() { ip -n right -s xfrm state | sed -n 's/.* failed \([0-9]*\).*/\1/p'; }

check "two namespaces" link_up
check "taking ESP's algorithms over" reload 'take_over=rfc4106(gcm(aes)),authenc(hmac(sha256),cbc(aes))'
for mode in $modes; do
	for algorithm in "$esp_gcm" "$cbc"; do
		name="$mode, ${algorithm%% 0x*}"
		check "$name: ip xfrm" protect "$mode" "$algorithm"
		check "$name: it uses kws" test "$(users)" -ge 2
		echo 0 >$settings/eager
		check "$name: a flow is whole and in order" datagrams $count
		echo 1 >$settings/eager
		check "$name: also when all of it is on workers" on_workers datagrams $count
		thorough || break
	done
done

# The sender waits for what never comes, so it is ended once the receiver has counted.
protect tunnel "$esp_gcm" "$(echo "$esp_gcm" | sed s/0x00/0xff/)"
"$origin/bin/crypto-udp" /run/netns/left /run/netns/right 192.0.2.2 100 &
until [ "$(failures)" -ge 100 ] || ! kill -0 $!; do usleep 100000; done
kill $! && wait $! 2>/dev/null
same "under a wrong key, ESP is told of each failed authentication" 100 "$(failures)"

# The associations go while their packets are in flight.
protect tunnel "$esp_gcm"
before=$(jobs_started)
"$origin/bin/crypto-udp" /run/netns/left /run/netns/right 192.0.2.2 100000000 2>/dev/null &
until [ "$(jobs_started)" -gt $((before + 500)) ] || ! kill -0 $!; do usleep 20000; done
check "rmmod refuses while an association exists" refuses rmmod kws_crypto
check "deleting them under load" sh -c "$origin/ref/ip -n right xfrm state flush && $origin/ref/ip -n left xfrm state flush"
kill $! 2>/dev/null && wait $! 2>/dev/null
link_down
finish_crypto
