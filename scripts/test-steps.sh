# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # lib.sh sets top, and scripts/test sets cases and work
# Sourced by scripts/test: the kinds of step that a plan is made of. Each appends
# "PASSED FAILED SKIPPED" to $work/counts.

# Under emulation, programs start four times as fast without these defences.
quick='mitigations=off norandmaps init_on_alloc=0'

references=(fsverity sha256sum xxhsum rhash jq lz4 zstd mkfs.xfs veritysetup dmsetup fio mke2fs kmod cryptsetup ip)

# pack DIR CASE...: put in DIR what the cases speak of. A guest is slow to unpack the rest.
pack() {
	local dir=$1 text name
	shift
	text=$(cd "$cases" && cat "${@/%/.sh}")
	for name in "$cases"/*-helpers; do
		[[ $text != *"${name##*/}"* ]] || text+=$(<"$name")
	done
	mkdir -p "$dir/ref"
	for name in "${references[@]}"; do
		! grep -qw "$name" <<<"$text" || ln -s "$(command -v "$name")" "$dir/ref/$name"
	done
	[[ $text != *bin/* ]] || ln -s "$work/bin" "$dir"
	[[ $text != *origin/verity.md* ]] || ln -s "$top/docs/verity.md" "$dir"
	[[ $text != *manual/* ]] ||
		on_host "the manual's examples build" "$top/user-tools/tests/examples" "$dir/manual"
	if [[ $text = *fixtures/* ]]; then
		(lock "$work/fixtures.lock" &&
			{ [ -d "$work/fixtures" ] || "$top/user-tools/tests/fixtures" "$work/fixtures"; })
		ln -s "$work/fixtures" "$dir"
	fi
	ln -s "$cases" "$top/scripts/guest/run-cases" "$dir"
}

# guest [VM-OPTION VALUE]... CASE...
guest() {
	local kernel='' options=() status=0 luggage name
	while [[ $1 = --* ]]; do
		[ "$1" != --lopsided ] || { options+=("$1") && shift && continue; }
		[ $# -ge 3 ] || die "$1 needs a value, and then a case"
		if [ "$1" = --kernel ]; then kernel=$2; else options+=("$1" "$2"); fi
		shift 2
	done
	for name in "${@%%:*}"; do
		[ -f "$cases/$name.sh" ] || die "no case named '$name' in kunit/cases or user-tools/tests/cases"
		[[ $name != kunit* ]] || kernel=${kernel:-debug}
	done
	kernel=${kernel:-stock}
	luggage=$(mktemp -dp "$work")
	pack "$luggage" "${@%%:*}"
	echo "$kernel kernel${options[*]:+ ${options[*]}}"
	for name in "$luggage"/*; do
		options+=(--add "$name")
	done
	"$top/scripts/vm" --kernel "$kernel" --disk 256M --memory 3G --timeout 1500 \
		--append "$quick" "${options[@]}" -- ./run-cases "$kernel" "$@" |
		awk -v counts="$work/counts" -f "$top/scripts/tally.awk" || status=$?
	if [ $status -ne 0 ]; then
		echo "  FAIL the guest ended with status $status"
		echo 0 1 0 >>"$work/counts"
	fi
}

# on_host NAME COMMAND...: a test that needs no guest. Shows the command's output if it fails.
on_host() {
	local name=$1 output=$work/$BASHPID.host
	shift
	if "$@" >"$output" 2>&1; then
		echo "ok: $name"
		echo 1 0 0 >>"$work/counts"
	else
		sed 's/^/    | /' "$output"
		echo "FAIL $name"
		echo 0 1 0 >>"$work/counts"
	fi
}

# must_fail [VM-OPTION VALUE] CASE TIMEOUT PATTERN...: a test run of CASE fails, and for the right reasons.
must_fail() {
	local options=()
	[[ $1 != --* ]] || { options=("$1" "$2") && shift 2; }
	local name=$1 timeout=$2 pattern problem='' fault=$work/$BASHPID.fault
	shift 2
	if "$0" "${options[@]}" --append kmemleak=off --timeout "$timeout" --log "$fault.log" "$name" >"$fault.out" 2>&1; then
		problem='the run passed'
	fi
	for pattern; do
		grep -aq "$pattern" "$fault".{out,log} || problem=${problem:-"nothing says '$pattern'"}
	done
	if [ -z "$problem" ]; then
		echo "ok: $name fails a test run, as it must"
		echo 1 0 0 >>"$work/counts"
	else
		sed 's/^/    | /' "$fault.out"
		echo "FAIL $name must fail a test run, but $problem"
		echo 0 1 0 >>"$work/counts"
	fi
}

# Most steps keep only one core busy.
max_running=${KWS_TEST_JOBS:-$(($(nproc) > 4 ? 4 : $(nproc)))}
[[ $max_running =~ ^[1-9][0-9]?$ ]] || die "KWS_TEST_JOBS must be from 1 to 99, not '$max_running'"
running=()

# settle COUNT: wait until at most COUNT steps run, and show the output of those that end.
settle() {
	local pid
	while [ ${#running[@]} -gt "$1" ]; do
		sleep 0.2
		for pid in "${!running[@]}"; do
			! kill -0 "$pid" 2>/dev/null || continue
			cat "${running[pid]}"
			wait "$pid" || { echo "FAIL that step broke off" && echo 0 1 0 >>"$work/counts"; }
			unset "running[pid]"
		done
	done
}

timed() {
	local TIMEFORMAT='  took %0R s, and %0U s of user CPU time'
	time "$@"
}

# beside STEP...: start a step that can share the host with others.
beside() {
	local output
	settle $((max_running - 1))
	output=$(mktemp -p "$work")
	# In a process group of its own, for stop_steps.
	set -m
	timed "$@" >"$output" 2>&1 </dev/null &
	set +m
	running[$!]=$output
}

stop_steps() {
	local pid
	for pid in "${!running[@]}"; do
		kill -- "-$pid" 2>/dev/null || true
	done
}
