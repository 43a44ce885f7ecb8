#!/bin/sh
# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2317 # functions are called through check and gives
# Bad files, lost output, no permission and no modules.
# shellcheck source=/dev/null
. cases/tap
# shellcheck source=user-tools/tests/cases/cli-helpers
. cases/cli-helpers

echo first >a
sum=$("$ref/sha256sum" a)
echo "$sum" >sums

ln -s ./loop loop
causes=$(lines 'kws: missing: No such file or directory' 'kws: .: Is a directory' \
	'kws: loop: Too many levels of symbolic links' 'kws: /proc/self/mem: Input/output error')
gives "sum: bad files" 1 "$(lines "$sum" "$sum")" "$causes" \
	kws sum missing a . loop /proc/self/mem a
gives "verity: bad files" 1 "$("$ref/fsverity" digest a a)" "$causes" \
	kws verity missing a . loop /proc/self/mem a
same "errors keep their place among results" \
	"$(lines "$sum" 'kws: missing: No such file or directory' "$sum")" \
	"$(kws sum a missing a 2>&1)"
gives "a name cannot forge a message" 1 '' \
	'kws: x\nkws: é\x1b\xff\xc2\x9b: No such file or directory' \
	kws sum "$(printf 'x\nkws: é\033\377\302\233')"
gives "closed standard input" 1 '' 'kws: -: Bad file descriptor' sh -c 'kws sum <&-'
gives "closed standard output" 1 '' 'kws: cannot write to standard output: Bad file descriptor' \
	sh -c 'kws sum a >&-'
for command in --help info topo 'stats --json' 'sum a' 'sum -c sums' 'verity a'; do
	gives "$command: a full disk" 1 '' \
		'kws: cannot write to standard output: No space left on device' \
		sh -c "kws $command >/dev/full"
done

denied='kws: /dev/kws: Permission denied: '
denied=$denied'run as root, or have root grant read and write access to it'
for command in 'sum a' 'sum -c sums' 'verity a'; do
	gives "nobody: $command" 1 '' "$denied" as_nobody kws "$command"
done
gives "nobody: info shows the rest" 1 "$(kws info | sed '/^device/,$d; s/, [0-9]* spares*$//')" \
	"$denied" as_nobody "set -o pipefail; kws info | sed 's/, [0-9]* spares*\$//'"
gives "nobody: topo" 0 "$(kws topo)" '' as_nobody kws topo
same "nobody: stats" number "$(as_nobody kws stats --json | jq -r '.tasks | type')"
echo secret >private
chmod 600 private
chmod 666 /dev/kws
gives "nobody, once permitted" 1 "$sum" 'kws: private: Permission denied' \
	as_nobody kws sum private a
chmod 600 /dev/kws

mv /dev/kws /dev/kws.away
gives "no device node" 1 '' "kws: /dev/kws: No such file or directory, though kws_dev is loaded: \
mount devtmpfs, or pass the device into this container" kws sum a
mv /dev/kws.away /dev/kws

rmmod kws_ops
for command in 'sum a' 'sum -c sums' 'verity a'; do
	# shellcheck disable=SC2086 # a list of words
	gives "no kws_ops: $command" 1 '' \
		"kws: the kws_ops module is not loaded: run 'modprobe kws_ops' as root" kws $command
done
same "no kws_ops: info" "operations: none; run 'modprobe kws_ops' as root" \
	"$(kws info | grep ^operations)"
rmmod kws_dev
advice="modules are not loaded: run 'modprobe kws_ops' as root to load them"
gives "no kws_dev: sum" 1 '' "kws: the kws_dev and kws_ops $advice" kws sum a
same "no kws_dev: info" '[["kws","kws_bench"],null]' \
	"$(kws info --json 2>/dev/null | jq -c '[.modules, .device]')"
rmmod kws_bench kws
gives "no kws: verity" 1 '' "kws: the kws, kws_dev and kws_ops $advice" kws verity a
for command in info topo stats; do
	gives "no kws: $command" 1 '' \
		"kws: the kws module is not loaded: run 'modprobe kws' as root" kws $command --json
done
modprobe kws_ops
gives "the advice works" 0 "$sum" '' kws sum a
modprobe kws_bench

leave_scratch
finish
