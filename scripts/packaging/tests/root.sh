# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # lib.sh sets top and cache
# Sourced by "run", as root and with mounts of its own: a Debian 12 system in a folder.

# confined [UNSHARE-OPTION]... COMMAND...: nothing in it can load a module or outlive it.
confined() {
	env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin HOME=/root LC_ALL=C.UTF-8 \
		DEBIAN_FRONTEND=noninteractive ${http_proxy:+"http_proxy=$http_proxy"} \
		setpriv --bounding-set -sys_module,-sys_boot --inh-caps -all \
		unshare --mount --pid --ipc --uts --kill-child "$@"
}

# enter ROOT [UNSHARE-OPTION]... COMMAND...: without the host's /dev, /run or /sys, and so
# without a way to its udev.
enter() { confined --root="$1" --mount-proc "${@:2}"; }

# mirror SUITE: where the host's apt gets it.
mirror() {
	# shellcheck disable=SC2016 # apt expands it
	private_apt apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' "Codename: $1" |
		grep -m1 . || die "apt has no source for $1"
}

# Only what the packages declare, so that a build shows that to be enough.
root_packages() {
	sed -n '/^Build-Depends:/,/^[A-Z]/ { /debhelper\|dh-/d; s/^ \([^ ,]*\).*/\1/p }' \
		"$top/scripts/packaging/debian/control"
	echo libc6-dev dkms openssl udev systemd-sysv initramfs-tools linux-{image,headers}-{,6.12-}amd64
}

# fill_root ROOT MIRROR SECURITY-MIRROR
fill_root() {
	local root=$1 packages
	read -rd '' -a packages < <(root_packages) || true
	confined debootstrap --variant=minbase bookworm "$root" "$2" || return
	echo "deb $3 bookworm-security main" >>"$root/etc/apt/sources.list"
	printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$root/usr/sbin/policy-rc.d"
	# A guest boots from this folder, which QEMU shares with it.
	echo MODULES=list | install -Dm644 /dev/stdin "$root/etc/initramfs-tools/conf.d/guest"
	printf '%s\n' virtio_pci 9pnet_virtio 9p >"$root/etc/initramfs-tools/modules"
	# A mount point is needed for a private /proc.
	mount --bind "$root" "$root" &&
		enter "$root" apt-get update &&
		enter "$root" apt-get install -y --no-install-recommends -o Dpkg::Use-Pty=0 \
			-o Dpkg::Options::=--force-unsafe-io "${packages[@]}" &&
		enter "$root" apt-get clean &&
		umount "$root"
}

# cached_root: print the folder, which has DKMS, udev, and Linux 6.1 and 6.12 with their headers.
cached_root() (
	local dir main security
	dir=$cache/roots/bookworm-$(root_packages | cksum | cut -d' ' -f1)
	lock "$dir.lock"
	if [ ! -d "$dir" ]; then
		is_debian_12 || die "the root is made from the host's apt sources, which must be Debian 12's"
		"$top/scripts/setup" root || exit
		main=$(mirror bookworm) && security=$(mirror bookworm-security) || exit
		say "making a Debian 12 root, once (about 5 minutes and 2 GiB)"
		rm -rf --one-file-system "$dir.new"
		quietly "$dir.log" fill_root "$dir.new" "$main" "$security"
		mv "$dir.new" "$dir"
	fi
	echo "$dir"
)
