/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note OR MIT */
#ifndef _UAPI_LINUX_KWS_CODEC_H
#define _UAPI_LINUX_KWS_CODEC_H

#include <linux/types.h>

/**
 * DOC: The compression operations of /dev/kws
 *
 * "lz4-compress" and "lz4-decompress" write and read one block in the LZ4 block
 * format. "zstd-compress" and "zstd-decompress" write and read one Zstandard
 * frame. An entry depends on no other, so none takes %KWS_ENTRY_MORE.
 *
 * An entry's status may be:
 *
 * - EBADMSG: the source is corrupt, is cut short, or has bytes past its end.
 * - ENOSPC: the destination is too small. One of &kws_entry.out_len bytes is not.
 * - EMSGSIZE: the source has, or claims, a size past one of the limits below.
 * - EOPNOTSUPP: the frame names a dictionary, or a parameter's flag is unknown.
 * - EINVAL: the level is out of range.
 */

/* The most plain bytes in an entry: its source to compress, or its output. */
#define KWS_CODEC_MAX_PLAIN	0x400000U
/* The most compressed bytes in an entry. Data that does not compress grows a little. */
#define KWS_CODEC_MAX_PACKED	0x408000U

/* What a frame may have, to be decompressed. Its compressed blocks must be under 128 KiB. */
#define KWS_ZSTD_MAX_WINDOW	0x800000U
#define KWS_ZSTD_MAX_BLOCKS	4096U

#define KWS_ZSTD_DEFAULT_LEVEL	3
#define KWS_ZSTD_MAX_LEVEL	9

/* Leave the content's checksum out of the frame. */
#define KWS_ZSTD_NO_CHECKSUM	0x1U

/**
 * struct kws_zstd_params - the parameters of "zstd-compress"; the others take none
 * @level: from 1 to %KWS_ZSTD_MAX_LEVEL; 0 means %KWS_ZSTD_DEFAULT_LEVEL
 * @flags: 0 or %KWS_ZSTD_NO_CHECKSUM
 */
struct kws_zstd_params {
	__s32 level;
	__u32 flags;
};

#endif
