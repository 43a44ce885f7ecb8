#!/bin/sh
# SPDX-License-Identifier: MIT
# The lz4 and zstd operations. codec:N tries N times as many random inputs.
# shellcheck source=/dev/null
. cases/tap

cmocka bin/codec_ops "$@"
finish
