# SPDX-License-Identifier: MIT
# shellcheck shell=dash
# Runs the KUnit suites that match the argument, or all the usual ones.
# modprobe succeeds whatever they find, so their reports are what counts.
. cases/tap

echo "${1:-kws_*}" >/sys/module/kunit/parameters/filter_glob
check "the suites load" modprobe kws_kunit
suites=0
for report in /sys/kernel/debug/kunit/*/results; do
	[ -s "$report" ] || continue
	suites=$((suites + 1))
	suite=$(basename "${report%/results}")
	# A failure's explanation comes before its result; the runner wants it after.
	awk '/^    (not )?ok / { sub(/^ */, ""); print; if (/^not/) printf "%s", notes; notes = ""; next }
	     /^not ok / { print; next }
	     { notes = notes $0 "\n" }' "$report" >/run/kunit.out
	tap_relay /run/kunit.out "$suite: "
done
check "a suite ran" test $suites -gt 0
check "the suites unload" rmmod kws_kunit
finish
