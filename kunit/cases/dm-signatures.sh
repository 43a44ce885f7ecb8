# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154,SC2317 # dm-helpers sets its variables; check calls the functions
# dm-signatures[:booted]: letting kws-verity answer to "verity" weakens no system that requires
# signatures. With "booted", the guest's command line has dm_verity.require_signatures=1.
. cases/tap
. cases/dm-helpers
# shellcheck source=kunit/cases/dm-name-helpers
. "$origin/cases/dm-name-helpers"

refusal='as_verity is refused: require_signatures is set'
by_hand() { /sbin/modprobe dm-kws-verity as_verity=1; }

# enforced HOW
enforced() {
	check "$1: an unsigned volume does not open" says "$refusal" open_volume
	check "$1: dm-verity has come, and refused it" grep 'verity: Root hash verification failed' log
	unload
}

if [ "$depth" = booted ]; then
	enforced "the command line"
	check "nor can the name be taken by hand" says "$refusal" by_hand
	check "the module's own name still works" create ours kws-verity "$args"
	finish_name
fi

for name in dm_verity dm-verity; do
	echo "options $name require_signatures=1" >/etc/modprobe.d/signed.conf
	enforced "options $name"
done
rm /etc/modprobe.d/signed.conf

: >cmdline
mount --bind cmdline /proc/cmdline
check "an empty command line is not believed" says 'cannot read /proc/cmdline' by_hand
for words in dm-verity.require-signatures 'a="b c" "dm_verity.require_signatures=Y" d' \
	'dm_verity.require_signatures="on"' 'dm_verity.require_signatures=0 dm_verity.require_signatures=1'; do
	echo "$words" >cmdline
	check "by hand, with $words" says "$refusal" by_hand
done
echo "$(seq 2000 | xargs) dm_verity.require_signatures=1" >cmdline
check "or at the end of a long line" says "$refusal" by_hand
for words in dm_verity.require_signatures=0 'xdm_verity.require_signatures=1 a=dm_verity.require_signatures'; do
	echo "$words" >cmdline
	open_volume
	same "$words requires nothing" dm_kws_verity "$(serving)"
	unload
done
umount /proc/cmdline

# A policy for IPE must be signed by the kernel's maker. So see what IPE is told, by each module.
tracing=/sys/kernel/debug/tracing

# Prints the kind of each declaration, its size, and a root hash's algorithm and bytes.
# A signature has neither, and the trace then holds leftovers.
declared() {
	: >$tracing/trace
	open_volume && sed -n 's/ algorithm=(fault).*//; s/.* kind=/kind=/p' $tracing/trace | sort
}

if grep -qw ipe_bdev_setintegrity /proc/kallsyms; then
	# shellcheck disable=SC2016 # the kernel expands these
	echo 'p:declared ipe_bdev_setintegrity kind=$arg2:u32 size=$arg4:u64' \
		'algorithm=+0(+0($arg3)):string root=+0(+8($arg3)):x64[4]' >$tracing/kprobe_events
	echo 1 >$tracing/events/kprobes/declared/enable
	/sbin/modprobe --ignore-install dm-verity
	theirs=$(declared)
	unload
	check "dm-verity tells IPE the root hash" grep 'algorithm="sha256"' <<-END
		$theirs
	END
	same "and kws-verity tells it the same" "$theirs dm_kws_verity" "$(declared) $(serving)"
	echo 0 >$tracing/events/kprobes/declared/enable
	: >$tracing/kprobe_events
else
	skip "declaring the root hash" "this kernel has no IPE"
fi
finish_name
