# SPDX-License-Identifier: MIT
# shellcheck shell=dash
# Puts the cases after it into a cgroup, where the device has other threads than for the root's.
. cases/tap

mkdir /run/confined
check "cgroups mount" mount -t cgroup2 none /run/confined
mkdir /run/confined/cases
check "the cases move" sh -c "echo $PPID >/run/confined/cases/cgroup.procs"
finish
