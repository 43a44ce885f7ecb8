#!/bin/sh
# SPDX-License-Identifier: MIT
# The lz4 and zstd operations. codec:N tries N times as many random inputs.
# shellcheck source=/dev/null
. cases/tap

# Chunks of 4 MiB are slow under KASAN, so there they wait for the long form.
[ "$KERNEL" != debug ] || [ $# -gt 0 ] || set -- 1 '*input*'
cmocka bin/codec_ops "$@"
finish
