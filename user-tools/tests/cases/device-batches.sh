#!/bin/sh
# SPDX-License-Identifier: MIT
# Batches on /dev/kws over their lifetime, between users, and with other modules' operations.
# shellcheck source=/dev/null
. cases/tap

check "registering accepts and refuses what it should" modprobe kws_test_register
check "the test operations load" modprobe kws_test_ops
cmocka bin/ioctl_lifetime
cmocka bin/ioctl_async
cmocka bin/ioctl_sharing
cmocka bin/ioctl_modules
check "and unload" rmmod kws_test_ops kws_test_register
finish
