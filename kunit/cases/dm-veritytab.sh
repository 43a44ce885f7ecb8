# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154,SC2317 # dm-helpers sets its variables; check calls the functions
# systemd makes a unit from a veritytab, and that unit's commands use kws-verity. Add
# systemd-veritysetup and its generator to the guest.
. cases/tap
. cases/dm-helpers
# shellcheck source=kunit/cases/dm-name-helpers
. "$origin/cases/dm-name-helpers"

if [ ! -x "$origin/systemd-veritysetup-generator" ]; then
	skip veritytab "the guest has no systemd-veritysetup"
	finish_name
fi

# run_unit KEY: the program is not where the unit expects it.
run_unit() {
	local command
	command=$(sed -n "s|^$1=[^ ]*/|$origin/|p" units/systemd-veritysetup@volume.service)
	[ -n "$command" ] && sh -c "$command"
}

mkdir units
echo "volume $data $hash $root ignore-zero-blocks,check-at-most-once" >/etc/veritytab
check "the generator takes the table" "$origin/systemd-veritysetup-generator" "$PWD/units" "$PWD/units" "$PWD/units"
rm /etc/veritytab
check "its unit starts" run_unit ExecStart
same "kws-verity has the volume" dm_kws_verity "$(serving)"
same "with the options" "2 ignore_zero_blocks check_at_most_once" "$(dmsetup table volume | cut -d' ' -f14-)"
same "it reads" "0-1:same V" "$(outcome volume 131072)"
check "the unit stops" run_unit ExecStop
same "and the volume is gone" none "$(serving)"
finish_name
