# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154,SC2317 # dm-helpers sets its variables; check calls the functions
# With the manual's rule for modprobe, veritysetup uses kws-verity, unchanged.
. cases/tap
. cases/dm-helpers
# shellcheck source=kunit/cases/dm-name-helpers
. "$origin/cases/dm-name-helpers"

options='--use-tasklets --ignore-zero-blocks --restart-on-corruption'

# Loading the module by its own name changes nothing.
/sbin/modprobe dm-kws-verity
# shellcheck disable=SC2086 # several options
open_volume $options
same "without as_verity, dm-verity gets the volume" dm_verity "$(serving)"
theirs=$(veritysetup status volume || echo none)
unload

# shellcheck disable=SC2086
check "veritysetup open" open_volume $options
same "has loaded kws-verity on demand" dm_kws_verity "$(serving)"
same "veritysetup status says the same as before" "$theirs" "$(veritysetup status volume)"
same "the volume reads" "0-1:same V" "$(outcome volume 131072)"
check "the module cannot be removed meanwhile" sh -c '! rmmod dm_kws_verity'
check "modprobe dm-verity still succeeds" /sbin/modprobe dm-verity
check "its own name works beside it" create ours kws-verity "$args"
check "veritysetup close" veritysetup close volume
dmsetup remove ours

probe flip data $((40 * 4096))
open_volume
same "corruption fails a read" "0:same 1:EIO C" "$(outcome volume 131072)"
same "and veritysetup status tells" corrupted "$(veritysetup status volume | sed -n 's/^ *status: *//p')"
veritysetup close volume

truncate -s 64k parity
check "error correction is refused by name" \
	says 'option use_fec_from_device is not supported' open_volume --fec-device parity
check "and so is a signature" \
	says 'option root_hash_sig_key_desc is not supported' open_volume --root-hash-signature root
same "neither has opened" none "$(serving)"

unload
echo 'install dm-kws-verity false' >/etc/modprobe.d/broken.conf
open_volume
same "if the module cannot be loaded, dm-verity gets the volume" dm_verity "$(serving)"
finish_name
