# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # lib.sh sets top and cache
# Sourced by scripts/test: which cases run in which guests.

# Cases that are slow, or need a guest of a special shape or a special place in the order.
special=' coarse-clock confine fallback gcov-dump isolated kunit late-cpus leaks load locality partition '
special+='crypto-defer dm-fatal dm-neighbour dm-signatures dm-veritytab text-patching torture torture-flaw torture-replay tracers '

# Then sched_clock() counts jiffies.
no_tsc='clearcpuid=tsc no-kvmclock'

usual_cases() {
	local name
	basename -s .sh "$top"/{kunit,user-tools/tests}/cases/*.sh | sort | while read -r name; do
		[[ $special = *" $name "* ]] || echo "$name"
	done
}

# fuzz SECONDS: run each libFuzzer target for that long.
fuzz() {
	"$top/scripts/setup" fuzz && make -s -C "$top/user-tools" -j"$(nproc)" fuzz FUZZ_SECONDS="$1"
}

# models SPEED: each search counts as a test.
models() { "$top/scripts/models" --counts "$work/counts" "$1" || echo 0 1 0 >>"$work/counts"; }

# Whatever installs packages or keeps every core busy comes before steps run side by side.
build_all() {
	local kernel
	"$top/scripts/setup" disk fuzz hosted manual models
	for kernel in stock newest 6.1 debug; do
		"$top/scripts/vm" --kernel $kernel --no-boot
	done
	"$top/scripts/vm" --build chaos --no-boot
	make -s -C "$top/user-tools" -j"$(nproc)" fuzzers
}

# Every usual case once, and a slice of them on the other kernels. Longer steps come first.
plan_usual() {
	local build commands others kernel
	mapfile -t commands < <(usual_cases | grep '^cli-\|^codec-')
	mapfile -t others < <(usual_cases | grep -v '^cli-\|^codec-')

	build_all
	beside guest --kernel debug kunit torture device-faults device-cgroups:5 confine device device-fuzz samples \
		load:10 leaks
	beside guest --kernel newest kunit device cli-digests codec samples bench dm-formats:more dm-table:all \
		dm-completion torture partition device-cgroups crypto-esp load:2
	beside guest --kernel stock "${others[@]}" crypto-defer partition load:10 fallback kunit:kws_spare
	beside guest --kernel stock "${commands[@]}"
	beside guest --kernel 6.1 --cpus 3 --append preempt=none kunit device codec samples dm-stress \
		crypto-defer load:2
	beside models quick
	for build in thread address plain sim; do
		beside on_host "the hosted build works: $build" "$top/user-tools/tests/hosted" $build
	done
	beside guest --kernel stock --cpus 16 --nodes 2 cli-topo locality
	beside guest --kernel stock --build chaos torture-replay torture
	beside must_fail --stop-at 'kws_faults: hanging' kunit:fault_hang 300 \
		'vm: timed out' 'kws_faults: hanging'
	beside must_fail kunit:fault_expectation 300 'FAIL kunit:fault_expectation: .*failed_expectation'
	beside must_fail kunit:fault_warning 300 'vm: the kernel warned'
	beside must_fail kunit:fault_misuse 300 'possible circular locking dependency' \
		'kws: forget_join .* returned without joining' 'is joined out of order' \
		'sleeping function called from invalid context at .*wait.c' \
		'ODEBUG: free active .* kws_job' 'vm: the kernel warned'
	beside guest --kernel stock --cpus 4 --append 'isolcpus=1 nohz_full=3' isolated:0,2
	beside guest --kernel stock --append "$no_tsc" coarse-clock kunit:kws_clock
	beside guest --kernel stock --append "$no_tsc clocksource=jiffies" coarse-clock kunit:kws_clock
	beside on_host "the CLI's parsers stand brief fuzzing" fuzz 2
	beside on_host "libkws exports what its header declares" "$top/user-tools/tests/installed"
	beside on_host "make install and uninstall leave nothing" "$top/user-tools/tests/make-install"
	for kernel in stock newest 6.1; do
		beside on_host "idempotent owners have no fence on $kernel" "$top/scripts/owner-paths" \
			"$top/build/$(cat "$("$top/scripts/kernel" $kernel)/id")"
	done
	settle 0
}

# Other kernels and other shapes of machine, and the broken variants.
plan_matrix() {
	local flaw
	"$top/scripts/setup" disk arm64 kernel packaged

	beside guest --kernel rt kunit device samples dm-stress torture:20
	beside guest --kernel kcsan kunit torture:20
	beside guest --kernel arm64 --cpus 3 samples watchdog kunit torture:20
	beside guest --kernel stock --cpus 1 kunit torture:10
	beside guest --kernel stock --cpus 4 --nodes 2 --lopsided --append preempt=full kunit torture:20
	beside guest --kernel 6.1 --append preempt=none torture:20
	beside guest --kernel stock --cpus 4 --append maxcpus=1 late-cpus torture:10
	beside guest --kernel stock --cpus 4 --append 'isolcpus=1 nohz_full=3' torture:10
	beside guest --kernel newest --cpus 4 --append 'isolcpus=1 nohz_full=3' isolated:0,2
	# A kernel that boots on CPU 0 alone, as emulated guests otherwise do, will not isolate it.
	beside guest --kernel stock --cpus 4 --append 'isolcpus=0,1 maxcpus=4' isolated:2,3
	beside must_fail --kernel kcsan kunit:fault_race 300 'KCSAN: data-race in race_body'
	beside on_host "the modules build for 32 bits" "$top/scripts/lint" 32_bits
	for flaw in skipped-recheck missing-cas lost-wakeup early-completion; do
		beside must_fail --build chaos torture-flaw:$flaw 300 'kws-torture: FAILURE'
	done
	settle 0
	guest --kernel native kunit device samples bench dm-formats torture:20 load:10
	guest --kernel native crypto-{api,luks,esp}:all
	guest --kernel stock --cpus 16 --nodes 2 kunit:kws_spawn kunit:kws_control torture:10
	guest --kernel stock --cpus 64 --nodes 4 cli-topo kunit:kws_join
}

# Every usual case on the other kernels, and the long forms of tests.
plan_long() {
	local how kernel program systemd=() usual suite
	mapfile -t usual < <(usual_cases)
	for program in /lib/systemd/{,system-generators/}systemd-veritysetup*; do
		[ ! -x "$program" ] || systemd+=(--add "$program")
	done
	"$top/scripts/setup" disk fuzz kernel models packaged tracers

	beside guest --kernel debug --timeout 3600 "${usual[@]}" load fallback kunit:kws_spare leaks
	beside guest --kernel debug --timeout 2400 device-faults device-fuzz:450 confine device-fuzz:450 leaks
	beside guest --kernel 6.1 "${usual[@]}" device-files:all load:20
	beside guest --kernel newest "${usual[@]}" cli-digests:large device-files:all dm-corrupt:all load:20
	beside guest --kernel rt "${usual[@]}"
	beside guest --kernel stock --append mitigations=auto --cpus 3 kunit cli-digests:large load
	beside guest --kernel stock fallback "${usual[@]}" kunit:kws_program torture:30
	beside guest --kernel stock fallback kunit:kws_{isolation,sleepers,stranded}
	beside guest --kernel stock dm-neighbour device-cgroups:1000
	beside guest --kernel newest dm-neighbour dm-shutdown:all
	for kernel in stock newest 6.1; do
		beside guest --kernel $kernel --append dm_verity.require_signatures=1 dm-signatures:booted
		beside guest --kernel $kernel "${systemd[@]}" dm-signatures dm-veritytab
	done
	beside guest --kernel 6.1 --cpus 3 text-patching
	beside guest --kernel stock --cpus 3 text-patching
	beside guest --kernel debug --cpus 3 --build chaos torture:60
	beside guest --kernel debug codec:5 leaks
	beside guest --kernel stock --cpus 4 dm-formats:all dm-stress:10
	beside guest --kernel debug dm-formats:more dm-corrupt:all dm-table:all dm-stress:3 leaks
	beside guest --kernel debug dm-completion:all leaks
	beside guest --kernel debug --timeout 3600 crypto-{stress,defer}:all leaks
	beside guest --kernel stock --cpus 4 crypto-{api,luks,esp,stress,defer}:all
	for how in '' ,unreadable; do
		beside must_fail dm-fatal:panic$how 300 'alive after good reads' 'not syncing: dm-verity device corrupted'
		beside must_fail dm-fatal:restart$how 300 'alive after good reads' "system with command 'dm-verity device"
	done
	beside on_host "the CLI's parsers stand longer fuzzing" fuzz 60
	beside guest --kernel stock --add "$(command -v perf)" --add "$(command -v bpftrace)" tracers
	beside models slow
	settle 0
	guest --kernel debug --cpus 8 --nodes 2 kunit leaks
	guest --kernel stock cli-scale:100000 bench-graph:1000000
	for suite in bookworm trixie; do
		on_host "the packages upgrade, run and go on $suite" "$top/scripts/packaging/tests/run" $suite deb
		on_host "a clone upgrades, runs and goes on $suite" "$top/scripts/packaging/tests/run" $suite source
	done
	on_host "the manual's commands for a checkout work" "$top/user-tools/tests/examples" --host
}
