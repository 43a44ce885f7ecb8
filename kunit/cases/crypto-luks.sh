# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154,SC2317 # helpers set variables; check calls functions
# crypto-luks[:all]: volumes of the real cryptsetup are the same with kws and without.
. cases/tap
. cases/crypto-helpers

cryptsetup() { "$origin/ref/cryptsetup" --batch-mode --disable-locks --key-file key "$@"; }
volume=/dev/mapper/volume
kib=256
! thorough || kib=2048

modprobe -qa loop dm-crypt
echo secret >key
truncate -s 8M image
device=$(losetup -f) && losetup "$device" image || exit

format() {
	cryptsetup luksFormat --type luks2 --pbkdf pbkdf2 --pbkdf-force-iterations 1000 \
		--luks2-keyslots-size 512k --offset 2048 "$@" "$device" >/dev/null
}

open_volume() { cryptsetup open --disable-keyring "$@" "$device" volume; }
close_volume() { cryptsetup close volume; }

write_anew() {
	head -c $((kib * 1024)) /dev/urandom >data &&
		dd if=data of="$volume" bs=128k oflag=direct conv=fsync
}

reads_back() { dd if="$volume" bs=128k count=$((kib / 128)) iflag=direct | cmp - data; }
in_use() { [ "$(cat /sys/module/kws_crypto/refcnt)" -gt 0 ]; }

# round_trip NAME ALGORITHM FORMAT-OPTION...
round_trip() {
	local name=$1 algorithm=$2
	shift 2
	unload && format "$@" && open_volume && write_anew 2>/dev/null && close_volume
	tap_result $? "$name: written without kws"
	modprobe kws_crypto "take_over=$algorithm" && open_volume
	check "$name: cryptsetup open uses kws" in_use
	check "$name: it reads back" reads_back
	echo 1 >$settings/eager
	check "$name: also on workers" on_workers reads_back
	check "$name: written on workers" on_workers write_anew
	check "$name: rmmod refuses while it is open" refuses rmmod kws_crypto
	close_volume && unload && open_volume
	check "$name: it reads back without kws" reads_back
	close_volume
}

sizes=512
! thorough || sizes='512 1024 2048 4096'
for size in $sizes; do
	round_trip "XTS, $size" 'xts(aes)' --cipher aes-xts-plain64 --sector-size "$size"
done
thorough || sizes=4096
for size in $sizes; do
	round_trip "Adiantum, $size" 'adiantum(xchacha12,aes)' --cipher xchacha12,aes-adiantum-plain64 \
		--key-size 256 --sector-size "$size"
done

# The last volume again, by a table that names the template.
open_volume
table=$(dmsetup table --showkeys volume | sed 's/ [^ ]*adiantum[^ ]* / capi:kws(adiantum(xchacha12,aes))-plain64 /')
close_volume
check "a table with capi:kws() loads the module" dmsetup create volume --table "$table"
check "and uses it" in_use
check "and reads the same" reads_back
dmsetup remove volume

if thorough; then
	round_trip ESSIV 'essiv(cbc(aes),sha256)' --cipher aes-cbc-essiv:sha256
	reload eager=1 'take_over=adiantum(xchacha12,aes)'
	format --cipher xchacha12,aes-adiantum-plain64 --key-size 256
	open_volume --perf-no_read_workqueue --perf-no_write_workqueue
	check "without dm-crypt's workqueues: writing" on_workers write_anew
	check "without dm-crypt's workqueues: reading" on_workers reads_back
	close_volume
fi

if thorough && modprobe -q dm-integrity; then
	authenticated='--cipher aes-gcm-random --key-size 256 --integrity aead --sector-size 4096'
	# shellcheck disable=SC2086 # several options
	round_trip GCM 'gcm(aes)' $authenticated
	dd if=/dev/urandom of="$device" bs=4k seek=512 count=512 conv=fsync 2>/dev/null
	reload eager=1 'take_over=gcm(aes)' && open_volume
	dmesg -c >/dev/null
	check "a damaged sector cannot be read" on_workers refuses dd if="$volume" of=/dev/null bs=128k iflag=direct
	check "and dm-crypt is told why" sh -c 'dmesg | grep "INTEGRITY AEAD ERROR"'
	close_volume
fi
losetup -d "$device"
finish_crypto
