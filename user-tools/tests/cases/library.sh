#!/bin/sh
# SPDX-License-Identifier: MIT
# libkws on many files, from many threads, and on a device with no room.
# shellcheck source=/dev/null
. cases/tap

# A low limit is quick to reach.
handles=/sys/module/kws_dev/parameters/max_user_handles
usual=$(cat $handles)
echo 16 >$handles
cmocka bin/lib_inputs
echo "$usual" >$handles
finish
