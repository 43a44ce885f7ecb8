# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154 # dm-helpers sets its variables
# dm-table[:all]: a malformed table is refused, and the kernel's log names the argument.
. cases/tap
. cases/dm-helpers

finish_if_debug tables

probe fill data $((8 * 4096))
make_image 8 4096 4096 sha256
dmsetup create ours --notable
take_log

load() { dmsetup load ours --readonly --table "0 $sectors kws-verity $1"; }

# says TEXT COMMAND...: it fails, and the target logs TEXT.
says() {
	local text=$1
	shift
	! "$@" && take_log && grep -F -- "$text" log
}

# bad POSITION VALUE TEXT: the table, with that value for one argument.
bad() {
	local position=0 word line=''
	for word in $args; do
		[ $((position += 1)) -ne "$1" ] || word=$2
		line="$line $word"
	done
	check "argument $1 as $2" says "kws-verity: $3" load "$line"
}

# bad_options OPTIONS TEXT
bad_options() { check "options $1" says "$2" load "$args $1"; }

bad 1 2 '<version>'
bad 3 /dev/none '<hash_dev>'
bad 7 2 '<hash_dev> is too short for the tree at <hash_start_block>'
bad 10 0g '<salt>'
bad_options '1 use_fec_from_device' 'option use_fec_from_device is not supported'
if thorough; then
	bad 1 1x '<version>'
	bad 2 /dev/none '<dev>'
	for size in 0 256 3072 8192 4k -4096 4294971392; do
		bad 4 "$size" '<data_block_size>'
	done
	for size in 256 4097 1048576; do
		bad 5 $size '<hash_block_size>'
	done
	for count in 0 7 eight 2305843009213693960 18446744073709551624; do
		bad 6 $count '<num_data_blocks>'
	done
	bad 6 2251799813685247 '<hash_dev> is too short'
	bad 7 -1 '<hash_start_block>'
	bad 7 18446744073709551615 '<hash_dev> is too short'
	for algorithm in sha257 'hmac(sha256)' digest_null; do
		bad 8 "$algorithm" '<algorithm>'
	done
	for digest in "${root}00" "${root#??}" "${root%?}g" -; do
		bad 9 "$digest" '<digest>'
	done
	bad 10 abc '<salt>'
	check "no arguments" says '<version> is missing' load ''
	check "no salt" says '<salt> is missing' load "${args% *}"

	for options in 1 '2 ignore_corruption' '0 ignore_corruption' ignore_corruption; do
		bad_options "$options" '<#opt_params>'
	done
	for option in fec_roots fec_blocks fec_start root_hash_sig_key_desc; do
		bad_options "2 $option 2" "option $option is not supported"
	done
	bad_options '1 panic_on_error' 'option panic_on_error is not supported'
	bad_options '2 ignore_zero_blocks ignore' 'option ignore is unknown'
	bad_options '2 ignore_corruption panic_on_corruption' 'option panic_on_corruption conflicts'
	check "an option is logged as text" says 'option a\e[2J is' load "$args 1 $(printf 'a\033[2J')"

	check "a writable table" says read-only dmsetup load ours --table "0 $sectors kws-verity $args"
	check "a part of a block" says '<data_block_size> does not divide' \
		dmsetup load ours --readonly --table "0 63 kws-verity $args"
	check "a short data device" says '<dev> is shorter' \
		dmsetup load ours --readonly --table "0 72 kws-verity $args"

	for options in 0 '1 restart_on_corruption' \
		'4 try_verify_in_tasklet check_at_most_once PANIC_ON_CORRUPTION ignore_zero_blocks'; do
		create theirs verity "$args $options" && load "$args $options" && dmsetup resume ours
		same "options $options are printed alike" \
			"$(dmsetup table theirs | sed 's/ verity / kws-verity /')" "$(dmsetup table ours)"
		same "and so is the status" \
			"$(dmsetup status theirs | sed 's/ verity / kws-verity /')" "$(dmsetup status ours)"
		same "and IMA's measurement" "$(dmsetup measure theirs | grep -o 'hash_failed.*' || echo none)" \
			"$(dmsetup measure ours | grep -o 'hash_failed.*')"
		dmsetup remove theirs
	done
fi

check "a good table loads after all that" load "$args"
dmsetup resume ours
same "and reads" "0:same V" "$(outcome ours 32768)"
check "it cannot be swapped for an unchecked one" says immutable \
	dmsetup load ours --readonly --table "0 $sectors linear $data 0"
check "nor written to" sh -c 'blockdev --setrw /dev/mapper/ours
	! dd if=/dev/zero of=/dev/mapper/ours bs=4096 count=1 oflag=direct && cmp data good'
finish_dm
