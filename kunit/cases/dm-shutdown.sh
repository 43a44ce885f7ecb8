# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154 # dm-helpers sets its variables
# dm-shutdown[:all]: while the machine shuts down, corruption fails the read and does not restart
# or panic. "all" tries dm-verity too, which on older kernels ends the guest.
. cases/tap
. cases/dm-helpers

probe fill data $((8 * 4096))
make_image 8 4096 4096 sha256
probe flip data $((3 * 4096))

for target in ${depth:+verity} kws-verity; do
	for mode in restart panic; do
		create $mode "$target" "$args 1 ${mode}_on_corruption"
	done
	for kind in halt poweroff restart; do
		modprobe kws_shutdown kind=$kind || exit
		same "$target, during a $kind" "0:EIO C, 0:EIO C" \
			"$(outcome restart 32768), $(outcome panic 32768)"
		rmmod kws_shutdown
	done
	dmsetup remove restart panic
done
finish_dm
