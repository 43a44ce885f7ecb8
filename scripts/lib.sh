# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Sourced by the host scripts. Messages go to standard error, because several
# scripts give their result on standard output.

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${KWS_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/kws}
PATH=$PATH:/usr/sbin:/sbin
export top cache

say() { printf '==> %s\n' "$*" >&2; }

die() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
	exit 2
}

is_debian_12() {
	grep -qx 'ID=debian' /etc/os-release 2>/dev/null &&
		grep -qx 'VERSION_ID="12"' /etc/os-release
}

# lock FILE: hold an exclusive lock until the calling (sub)shell exits.
lock() {
	mkdir -p "$(dirname "$1")"
	exec 9>"$1"
	flock -n 9 || { say "waiting for another run that holds $1" && flock 9; }
}

# quietly LOG COMMAND...: show the command's output only if it fails.
quietly() {
	local log=$1
	shift
	"$@" >"$log" 2>&1 </dev/null && return
	tail -n 60 "$log" >&2
	die "failed: $* (the whole log is $log)"
}

# fetch_packages DIR PACKAGE...: unpack Debian packages without installing them.
# The package lists are private, so this needs no privilege and is never stale.
fetch_packages() (
	local dir=$1 deb
	shift
	say "downloading $*"
	mkdir -p "$dir/debs"
	cd "$dir/debs" || exit
	private_apt apt-get download "$@" >&2
	for deb in *.deb; do
		dpkg-deb -x "$deb" "$dir"
	done
	rm -r "$dir/debs"
)

# private_apt PROGRAM ARG...: for the architecture in apt_arch, or else the host's.
private_apt() {
	local program=$1 state=$cache/apt${apt_arch:+-$apt_arch}
	shift
	mkdir -p "$state/lists/partial"
	[ -z "${apt_arch:-}" ] || set -- -o "APT::Architecture=$apt_arch" \
		-o "APT::Architectures=$apt_arch" -o Dir::State::status=/dev/null "$@"
	"$program" -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state" \
		-o "APT::Sandbox::User=$(id -un)" "$@"
}

refresh_package_lists() (
	lock "$cache/apt.lock"
	quietly "$cache/apt.log" private_apt apt-get update
)
