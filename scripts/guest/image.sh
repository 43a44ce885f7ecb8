# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # lib.sh sets top and cache
# Sourced by scripts/vm: fills the folder that becomes the guest's initramfs.

# Kernel modules that guests need, where they are not built in.
guest_modules=(virtio_pci virtio_console virtio_blk ext4 crc32c_generic crc32c-intel crc32c-cryptoapi
	sha1_generic sha256_generic sha512_generic lz4_compress lz4_decompress zstd_compress
	fuse overlay xfs loop dm-mod dm-bufio dm-verity dm-delay brd sha3_generic sha3
	dm-crypt dm-integrity aes_generic aes aesni-intel ecb cbc ctr xts essiv adiantum chacha_generic chacha
	nhpoly1305 poly1305_generic chacha20poly1305 gcm ghash-generic hmac authenc authencesn crypto_null
	seqiv echainiv drbg jitterentropy_rng cryptd pcrypt algif_skcipher algif_aead veth xfrm_user esp4)

# image_libraries ROOT PATH: copy what the programs at or under PATH link to.
image_libraries() {
	local library
	find -L "$2" -type f -perm -u+x -exec ldd {} + 2>/dev/null |
		sed -n 's|^\t\(.*\) (0x.*|\1|p' | sed 's/ => /\n/' | grep ^/ | sort -u |
		while read -r library; do
			install -D "$library" "$1$library"
		done || true
}

# image_program ROOT PROGRAM FOLDER
image_program() {
	install -D "$2" "$1$3/${2##*/}"
	image_libraries "$1" "$2"
}

# unpacked_modules KERNEL: print a folder with guest_modules and all that they
# need, decompressed for busybox. Made once for each list.
unpacked_modules() (
	local kernel=$1 dir name file wanted=("${guest_modules[@]}")
	dir=$kernel/guest-modules-$(echo "${guest_modules[*]}" | cksum | cut -d' ' -f1)
	lock "$dir.lock"
	if [ ! -d "$dir" ]; then
		mkdir -p "$dir.new"
		while [ -e "$kernel/modules" ] && [ ${#wanted[@]} -gt 0 ]; do
			name=${wanted[0]}
			wanted=("${wanted[@]:1}")
			file=$(find "$kernel/modules/kernel" -name "${name//[-_]/[-_]}.ko*" -print -quit)
			[ -n "$file" ] || continue
			case $file in
			*.xz) xz -dc "$file" ;;
			*.zst) zstd -dc "$file" ;;
			*.gz) gzip -dc "$file" ;;
			*) cat "$file" ;;
			esac >"$dir.new/$name.ko"
			for name in $(modinfo -F depends "$file" | tr , ' '); do
				wanted+=("$name")
			done
		done
		mv "$dir.new" "$dir"
	fi
	echo "$dir"
)

# image_modules ROOT KERNEL BUILD OBJCOPY: the kernel's modules and ours, findable by modprobe.
image_modules() {
	local root=$1 kernel=$2 build=$3 objcopy=$4 release dir module
	release=$(sed -n 's/.*UTS_RELEASE "\(.*\)"/\1/p' "$kernel/build/include/generated/utsrelease.h")
	dir=$root/lib/modules/$release
	mkdir -p "$dir"
	cp -r "$(unpacked_modules "$kernel")" "$dir/kernel"
	while read -r module; do
		module=${module%.*}.ko
		"$objcopy" --strip-debug "$(cd "$build" && realpath "$module")" "$dir/${module##*/}"
	done <"$build/modules.order"
	touch "$dir"/modules.{order,builtin,builtin.modinfo}
	depmod -b "$root" "$release"
}

# image_terminal ROOT TYPE: copy the host's description of a terminal. Fails if it has none.
image_terminal() {
	local file
	[[ $2 =~ ^[[:alnum:]][[:alnum:]._+-]*$ ]] || return
	for file in {/etc,/lib,/usr/share}/terminfo/"${2:0:1}/$2"; do
		[ ! -f "$file" ] || { install -Dm644 "$file" "$1/lib/terminfo/${2:0:1}/$2" && return; }
	done
	false
}

# image_utf16 ROOT: glibc's iconv loads this converter as a module, which ldd does not show.
image_utf16() {
	local folder
	folder=$(dirname "$(realpath -m "$(gcc -print-file-name=gconv/UTF-16.so)")")
	[ ! -f "$folder/UTF-16.so" ] ||
		install -Dm644 -t "$1$folder" "$folder"/{UTF-16.so,gconv-modules}
}

# image_base ROOT BUSYBOX
image_base() {
	mkdir -p "$1"/{dev,disk,etc,proc,run,sys,tmp,work}
	chmod 755 "$1"
	chmod 1777 "$1/work"
	image_program "$1" "$2" /bin
	install "$top/scripts/guest/init" "$1/init"
	printf '%s\n' root:x:0:0::/work:/bin/sh nobody:x:65534:65534::/tmp:/bin/sh >"$1/etc/passwd"
	printf '%s\n' root:x:0: nogroup:x:65534: >"$1/etc/group"
	image_terminal "$1" vt100 || true
	image_utf16 "$1"
}

# image_add ROOT PATH: put a file or folder in the working folder, under its base name.
image_add() {
	local name
	name=$(basename "$(realpath -s -- "$2")")
	[ ! -e "$1/work/$name" ] || die "two added paths are both named '$name'"
	cp -RL --preserve=mode,timestamps -- "$2" "$1/work/$name"
	image_libraries "$1" "$1/work/$name"
}
