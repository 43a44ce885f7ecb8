# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154 # dm-helpers sets its variables
# dm-fatal:panic|restart[,unreadable]: that corruption mode ends the guest, so this case must fail.
# With "unreadable", the device fails when a block is read again.
. cases/tap
. cases/dm-helpers

probe fill data $((64 * 4096))
make_image 64 4096 4096 sha256
option="1 ${1%,*}_on_corruption"
create ours kws-verity "$args $option"
probe alias /dev/mapper/ours 16 && probe scan /dev/mapper/ours good 262144 &&
	echo "dm-fatal: alive after good reads" >/dev/kmsg
# Every block, so that several CPUs find one at once.
dd if=/dev/zero of=data bs=4096 count=64 conv=notrunc
if [ "${1#*,}" = unreadable ]; then
	stage kws-verity "$option"
	probe scan /dev/mapper/staged good 262144 &
	proceed "$sectors" error
	wait
else
	probe scan /dev/mapper/ours good 262144
fi
finish_dm
