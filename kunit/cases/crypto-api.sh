# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154,SC2317 # helpers set variables; check calls functions
# crypto-api[:all]: kws_crypto as the kernel's other users of the crypto API see it.
. cases/tap
. cases/crypto-helpers

testmgr=/sys/module/cryptomgr/parameters

# Prints whose driver served the last flow.
server() { case $(counted driver) in *kws*) echo kws ;; '') echo none ;; *) echo kernel ;; esac }

check "the module is not loaded" refuses loaded
check "asking for kws() loads the module" xts 'kws(xts(aes))'
same "which serves" kws "$(server)"
xts 'xts(aes)'
same "but takes nothing over" kernel "$(server)"
check "a lone request is right" xts 'kws(xts(aes))' window=1 pause_us=20000 requests=20
same "and runs in its caller" 0 "$(counted deferred)"
check "an AEAD's flow is right, and in order" gcm 'kws(gcm(aes))' decrypt=1 forge=8
check "no synchronous caller gets kws()" refuses xts 'kws(xts(aes))' synchronous=1
for name in 'kws(nothing)' 'kws(sha256)' 'kws(kws(xts(aes)))' 'kws(xts(aes),xts(aes))'; do
	check "$name is refused" refuses xts "$name"
done

check "eager=1 backlog=8" reload eager=1 backlog=8
for way in decrypt=0 'decrypt=1 softirq=1'; do
	# shellcheck disable=SC2086 # several parameters
	check "ciphers on workers: $way" on_workers xts 'kws(xts(aes))' vary=1 flows=2 free_early=1 $way
	same "none is refused or backlogged" '0 0' "$(counted refused) $(counted backlogged)"
done
check "forged requests among good ones" on_workers gcm 'kws(gcm(aes))' decrypt=1 forge=8 backlog=1 cpu=1
same "each failure reaches the caller" $((count / 8)) "$(counted rejected)"
same "every callback is on the sender's CPU" 0 "$(counted strays)"
check "several flows, whose last callbacks free them" gcm 'kws(gcm(aes))' flows=3 softirq=1 free_early=1

# With a bound of one, the second request of a burst finds the flow full.
reload eager=1 backlog=1
check "a full flow stays in order" gcm 'kws(gcm(aes))' softirq=1
check "it refuses requests" test "$(counted refused)" -gt 0
check "or backlogs those that allow it" gcm 'kws(gcm(aes))' softirq=1 backlog=1
check "and says so" test "$(counted backlogged)" -gt 0

unload
for list in 'xts(nothing)' sha256 'xts(aes' 'xts(aes),,gcm(aes)' 'kws(xts(aes))'; do
	dmesg -c >/dev/null
	check "take_over=$list is refused" refuses modprobe kws_crypto "take_over=$list"
	check "with a reason" sh -c 'dmesg | grep "kws_crypto: take_over: "'
done
check "backlog=0 is refused" refuses modprobe kws_crypto backlog=0

# The kernel tests an instance by its child's name, and logs a warning if it fails.
self_tests_pass() {
	local status
	# Once without the tests, so that the child exists and they are of kws alone.
	reload "take_over=$1" && unload || return
	echo 0 >"$testmgr/notests"
	dmesg -c >/dev/null
	on_workers modprobe kws_crypto eager=1 "take_over=$1"
	status=$?
	echo 1 >"$testmgr/notests"
	[ "$status" -eq 0 ] && dmesg | grep -F "$1 is now kws-" && ! dmesg | grep 'alg: .*kws' &&
		grep -A5 '^driver *: kws-' /proc/crypto | grep '^selftest *: passed'
}

names='xts(aes) rfc4106(gcm(aes))'
! thorough || names="$names cbc(aes) ctr(aes) adiantum(xchacha12,aes) gcm(aes) authenc(hmac(sha256),cbc(aes))
	rfc7539esp(chacha20,poly1305) essiv(cbc(aes),sha256)"
thorough || [ ! -e "$testmgr/fuzz_iterations" ] || echo 2 >"$testmgr/fuzz_iterations"
for name in $names; do
	check "the kernel's self-tests pass on workers for $name" self_tests_pass "$name"
done

check "taking several over" reload 'take_over=adiantum(xchacha12,aes),xts(aes),gcm(aes)'
xts 'xts(aes)'
same "the cipher's own name gives kws" kws "$(server)"
gcm 'gcm(aes)'
same "so does the AEAD's" kws "$(server)"
xts 'xts(aes)' synchronous=1
same "but not to a synchronous caller" kernel "$(server)"
xts 'kws(xts(aes))'
same "and kws() does not wrap it again" 1 "$(counted driver | grep -o kws | wc -l)"
unload
xts 'xts(aes)'
same "unloading gives the name back" kernel "$(server)"
finish_crypto
