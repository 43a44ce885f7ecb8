# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154,SC2317 # helpers set variables; check calls functions
# crypto-defer[:all]: kws over a child that defers every request, as cryptd does. Run it after the
# other crypto cases, because cryptd takes its child's name over for good.
. cases/tap
. cases/crypto-helpers

# deferring xts|gcm: prints the name of a driver that defers.
deferring() { "$1" "$1(aes)" synchronous=1 requests=1 && echo "cryptd($(counted driver))"; }

for kind in gcm xts; do
	child=$(deferring $kind)
	# Newer kernels have cryptd only for AEADs.
	if [ $kind = xts ] && ! xts "$child" requests=1 >/dev/null 2>&1; then
		skip "a cipher that defers" "this kernel has none"
		continue
	fi
	for eager in 0 1; do
		reload eager=$eager
		check "$kind, eager=$eager" $kind "kws($child)" flows=2 free_early=1
		same "every request was deferred" $((2 * count)) "$(counted deferred)"
		[ $kind = xts ] || check "forged ones fail in their turn" gcm "kws($child)" decrypt=1 forge=8
	done
done
finish_crypto
