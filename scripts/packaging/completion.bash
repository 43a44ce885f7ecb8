# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Completion for kws. It reads the program's own help, and so cannot fall behind it.

# _kws_values HELP OPTION: the words that the option takes, if they can be listed.
_kws_values() {
	case $2 in
	-a | --algorithm)
		if [[ $1 = *xxh64* ]]; then echo sha256 crc32c xxh64; else echo lz4 zstd; fi ;;
	--hash-alg) echo sha256 sha512 ;;
	--chunk) echo 64K 256K 1M 4M ;;
	--policy) echo topology random ;;
	--*) sed -n "s/.*\[$2 \([[:alnum:]]*|[[:alnum:]|]*\)\].*/\1/p" <<<"$1" | tr '|' ' ' ;;
	esac
}

_kws() {
	local program=${1/#\~\//$HOME/} word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}
	local command=${COMP_WORDS[1]} help words i
	COMPREPLY=()

	for ((i = 2; i < COMP_CWORD; i++)); do
		[ "${COMP_WORDS[i]}" = -- ] || continue
		[[ $command != trace || $before != -- ]] || mapfile -t COMPREPLY < <(compgen -c -- "$word")
		return 0
	done
	# Bash makes a word of its own of the = in --option=value.
	[ "$word" != = ] || word=
	[ "$before" != = ] || before=${COMP_WORDS[COMP_CWORD - 2]}

	if ((COMP_CWORD == 1)); then
		help=$("$program" --help 2>/dev/null)
	else
		help=$("$program" "$command" --help 2>/dev/null)
	fi
	# The examples have other programs' options.
	help=${help%%$'\n'Examples:*}

	if [[ $word = -* ]]; then
		words="--help $(grep -oE -e '--[a-z][a-z0-9-]*' <<<"$help")"
	elif ((COMP_CWORD == 1)) || [[ $COMP_CWORD = 2 && $command = bench ]]; then
		words=$(sed -n 's/^  \([a-z][a-z0-9-]*\) .*/\1/p' <<<"$help")
	elif [[ $before =~ ^-[a-z0-9-]+$ ]]; then
		words=$(_kws_values "$help" "$before")
	fi
	mapfile -t COMPREPLY < <(compgen -W "${words:-}" -- "$word" | sort -u)
}

complete -o bashdefault -o default -F _kws kws
