# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # lib.sh sets top and cache
# Sourced by scripts/test: which cases run in which guests.

# Cases that need a guest of a special shape, or a special place in the order.
special=' fallback gcov-dump isolated kunit late-cpus leaks load locality '
special+='dm-fatal text-patching torture torture-flaw torture-replay '

usual_cases() {
	local file name
	for file in "$top"/user-tools/tests/cases/*.sh; do
		name=$(basename "$file" .sh)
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
	"$top/scripts/setup" disk fuzz hosted models
	for kernel in stock 6.1 debug; do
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
	beside guest --kernel debug kunit fallback kunit:kws_spare torture \
		device device-batches device-faults device-fuzz samples dm-stress load:10 leaks
	beside guest --kernel stock "${others[@]}" load
	beside guest --kernel stock "${commands[@]}"
	beside models quick
	for build in thread address plain sim; do
		beside on_host "the hosted build works: $build" "$top/user-tools/tests/hosted" $build
	done
	beside guest --kernel 6.1 --cpus 3 --append preempt=none kunit device codec samples dm-stress load:20
	beside must_fail --stop-at 'kws_faults: hanging' kunit:fault_hang 300 \
		'vm: timed out' 'kws_faults: hanging'
	beside guest --kernel stock --cpus 3 kunit fallback kunit:kws_spare kunit:kws_program
	beside must_fail kunit:fault_expectation 300 'FAIL kunit:fault_expectation: .*failed_expectation'
	beside must_fail kunit:fault_warning 300 'vm: the kernel warned'
	beside must_fail kunit:fault_misuse 300 'possible circular locking dependency' \
		'kws: forget_join .* returned without joining' 'is joined out of order' \
		'sleeping function called from invalid context at .*finish.c' \
		'ODEBUG: free active .* kws_job' 'vm: the kernel warned'
	beside guest --kernel stock --build chaos torture-replay torture
	beside guest --kernel stock --cpus 4 --append 'isolcpus=1 nohz_full=3' isolated
	beside on_host "the CLI's parsers stand brief fuzzing" fuzz 2
	beside on_host "libkws installs, and the manual's examples build" "$top/user-tools/tests/installed"
	for kernel in stock 6.1; do
		beside on_host "idempotent owners have no fence on $kernel" "$top/scripts/owner-paths" \
			"$top/build/$(cat "$("$top/scripts/kernel" $kernel)/id")"
	done
	settle 0
	guest --kernel stock --cpus 16 --nodes 2 cli-topo locality kunit:kws_spawn
}

plan_slow() {
	local usual flaw
	mapfile -t usual < <(usual_cases)

	guest --kernel 6.1 "${usual[@]}" load:20
	guest --kernel debug "${usual[@]}" load leaks
	guest --kernel stock fallback "${usual[@]}" torture:30
	guest --kernel 6.1 device-files:all
	guest --kernel 6.1 --cpus 3 text-patching
	guest --kernel stock --cpus 3 text-patching
	guest --kernel debug --timeout 1800 device-fuzz:900 leaks
	guest --kernel rt "${usual[@]}" kunit torture:60
	guest --kernel arm64 --cpus 3 samples watchdog kunit torture:60
	guest --kernel kcsan kunit torture:60
	must_fail --kernel kcsan kunit:fault_race 300 'KCSAN: data-race in race_body'
	guest --kernel debug --cpus 8 --nodes 2 kunit leaks
	guest --kernel debug --cpus 3 --build chaos torture:60
	guest --kernel debug codec:5 leaks
	guest --kernel 6.1 --append preempt=none torture:30
	guest --kernel stock --cpus 1 kunit torture:20
	guest --kernel stock --cpus 8 --append preempt=full kunit torture:30
	guest --kernel stock --cpus 4 --nodes 2 --lopsided kunit torture:30
	guest --kernel stock --cpus 4 --append maxcpus=1 late-cpus torture:20
	guest --kernel stock --cpus 4 --append 'isolcpus=1 nohz_full=3' torture:20
	guest --kernel stock --cpus 64 --nodes 4 cli-topo kunit:kws_join
	guest --kernel stock --cpus 4 dm-formats:all dm-stress:10
	guest --kernel debug dm-formats:more dm-corrupt:all dm-table:all dm-stress:3 leaks
	must_fail dm-fatal:panic 300 'alive after good reads' 'not syncing: dm-verity device corrupted'
	must_fail dm-fatal:restart 300 'alive after good reads' "system with command 'dm-verity device"
	guest --kernel stock cli-scale:100000 bench-graph:1000000
	on_host "the CLI's parsers stand longer fuzzing" fuzz 60
	on_host "the modules build for 32 bits" "$top/scripts/lint" 32_bits
	models slow

	for flaw in skipped-recheck missing-cas lost-wakeup early-completion; do
		must_fail --build chaos torture-flaw:$flaw 300 'kws-torture: FAILURE'
	done
}
