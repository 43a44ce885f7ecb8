#!/bin/sh
# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2317 # functions are called through check and gives
# Help, and bad command lines.
# shellcheck source=/dev/null
. cases/tap
# shellcheck source=user-tools/tests/cases/cli-helpers
. cases/cli-helpers

finish_unless_stock "command lines"

helps() { kws "$@" --help >help && grep -q "^usage: kws $*" help && grep -q '^Examples:' help; }
check "--help" helps
for command in info topo stats top trace sum verity batch; do
	check "$command --help" helps $command
done
gives "--version" 0 "kws $(kws info --json | jq -r .version)" '' kws --version

# refused STATUS MESSAGE COMMAND [ARGUMENT]...
refused() {
	local status=$1 message=$2
	shift 2
	gives "$message" "$status" '' "$(lines "kws: $message" "Try 'kws $1 --help'.")" kws "$@"
}
gives "no command" 2 '' "$(lines 'kws: no command given' "Try 'kws --help'.")" kws
gives "an unknown command" 2 '' "$(lines "kws: unknown command 'x\\x1b'" "Try 'kws --help'.")" \
	kws "$(printf 'x\033')"
refused 2 "unknown option '--bad'" topo --bad
refused 2 "unknown option '-x'" stats --json -xy
refused 2 "option '--json' takes no value" info --json=1
refused 2 "unexpected argument 'extra'" stats extra
refused 2 "--prometheus cannot be used with --json" stats --json --prometheus
refused 2 "unexpected argument 'extra'" top extra
refused 2 "count '0' is not a positive number" top -n 0
for delay in 0 1s nan 1e2 1000001; do
	refused 2 "delay '$delay' is not from 0.01 to 1000000 seconds" top -d $delay
done
refused 2 "duration '-1' is not from 0.01 to 1000000 seconds" trace --duration=-1
refused 2 "buffer size '4' is not from 8 to 1048576 KiB" trace -b 4
refused 2 "option '-o' needs a value" trace -o
refused 1 "option '-a' needs a value" sum a -a
refused 1 "unknown algorithm 'md5': use sha256, crc32c or xxh64" sum -a md5 a
refused 1 "more than one algorithm needs --check" sum -a sha256,xxh64 a
refused 1 "--quiet needs --check" sum --quiet a
refused 1 "--tag cannot be used with --check" sum -c --tag a
refused 1 "--zero cannot be used with --json" sum -z --json a
refused 1 "only one list of names can be given" sum --files-from=a --files0-from=b
refused 2 "no manifest given" batch
refused 2 "unexpected argument 'b'" batch a b
refused 2 "--compact cannot be used with --json" verity --compact --json a
refused 2 "no file given" verity
refused 2 "unknown hash algorithm 'md5': use sha256 or sha512" verity --hash-alg=md5 a
for size in 0 32 3000 4k -4096 '' 4194304 2147483648 4294971392 18446744073709555712; do
	refused 2 "block size '$size' is not a power of two from 64 to 2097152" \
		verity --block-size="$size" a
done
refused 2 "block size '64' is not a power of two from 128 to 2097152" \
	verity --block-size=64 --hash-alg=sha512 a
refused 2 "salt 'abc' is not pairs of hex digits" verity --salt=abc a
refused 2 "salt '0x12' is not pairs of hex digits" verity --salt=0x12 a
refused 2 "the salt is longer than 32 bytes" verity --salt="$(printf %066d 0)" a

leave_scratch
finish
