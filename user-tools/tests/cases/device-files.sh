#!/bin/sh
# SPDX-License-Identifier: MIT
# device-files[:all]: sources on each kind of file system; very large ones on stock, or with "all".
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=/dev/null
. cases/tap

# on NAME FOLDER: the tests of one file system, under its name.
on() {
	ln -s "$PWD/bin/ioctl_files" "/run/$1"
	cmocka "/run/$1" "$2"
	rm "/run/$1"
}

mount_xfs() {
	mkdir /tmp/xfs && truncate -s 320M /tmp/xfs.image && ref/mkfs.xfs -q /tmp/xfs.image &&
		modprobe loop && mount -t xfs -o loop /tmp/xfs.image /tmp/xfs
}

mount_overlay() {
	mkdir -p /tmp/overlay /disk/layers/lower /disk/layers/upper /disk/layers/work &&
		cp bin/ioctl_files /disk/layers/lower/below &&
		mount -t overlay overlay /tmp/overlay \
			-o lowerdir=/disk/layers/lower,upperdir=/disk/layers/upper,workdir=/disk/layers/work
}

for module in xfs overlay fuse; do
	modprobe -q $module
done
check "the test operations load" modprobe kws_test_ops

on tmpfs /tmp
on ext4 /disk
if grep -qw xfs /proc/filesystems; then
	check "XFS mounts" mount_xfs
	on xfs /tmp/xfs
	umount -d /tmp/xfs
	rm -r /tmp/xfs /tmp/xfs.image
else
	skip xfs "this kernel has none"
fi
check "overlayfs mounts" mount_overlay
on overlayfs /tmp/overlay
cmocka bin/ioctl_files --read /tmp/overlay/below /proc/version /proc/filesystems \
	/proc/sys/kernel/ostype /proc/self/cmdline /sys/devices/system/cpu/possible
umount /tmp/overlay
rm -r /tmp/overlay /disk/layers
cmocka bin/ioctl_fuse

if [ "$KERNEL" = stock ] || [ "${1:-}" = all ]; then
	chmod 666 /dev/kws
	cmocka bin/ioctl_files --large
	chmod 600 /dev/kws
fi
check "the test operations unload" rmmod kws_test_ops
finish
