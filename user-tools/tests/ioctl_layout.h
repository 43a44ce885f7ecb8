/* SPDX-License-Identifier: MIT */
/* The released layout, compiled for 32 and for 64 bits. */
#ifndef IOCTL_LAYOUT_H
#define IOCTL_LAYOUT_H

#include <stddef.h>

#pragma GCC diagnostic push
/* Padding could carry kernel memory out, so this header must be the first to include the ABI. */
#pragma GCC diagnostic error "-Wpadded"
#include <linux/kws.h>
#pragma GCC diagnostic pop

#define FIELD(type, field, at) _Static_assert(offsetof(struct type, field) == (at), #field)
#define SIZE(type, size) _Static_assert(sizeof(struct type) == (size), #type)

FIELD(kws_info, size, 0);
FIELD(kws_info, flags, 4);
FIELD(kws_info, features, 8);
FIELD(kws_info, workers, 16);
FIELD(kws_info, max_batch_entries, 20);
FIELD(kws_info, max_struct_size, 24);
FIELD(kws_info, window_bytes, 28);
FIELD(kws_info, max_user_handles, 32);
FIELD(kws_info, max_user_entries, 36);
FIELD(kws_info, max_user_bytes, 40);
FIELD(kws_info, user_handles, 48);
FIELD(kws_info, user_entries, 52);
FIELD(kws_info, user_bytes, 56);
FIELD(kws_info, max_total_entries, 64);
FIELD(kws_info, total_entries, 68);
FIELD(kws_info, max_total_bytes, 72);
FIELD(kws_info, total_bytes, 80);
FIELD(kws_info, ahead_entries, 88);
FIELD(kws_info, ahead_bytes, 92);
SIZE(kws_info, 96);

FIELD(kws_op_info, size, 0);
FIELD(kws_op_info, flags, 4);
FIELD(kws_op_info, id, 8);
FIELD(kws_op_info, params_size, 12);
FIELD(kws_op_info, max_output, 16);
FIELD(kws_op_info, name, 24);
FIELD(kws_op_info, max_input, 56);
SIZE(kws_op_info, 64);

FIELD(kws_buffer, type, 0);
FIELD(kws_buffer, fd, 4);
FIELD(kws_buffer, start, 8);
FIELD(kws_buffer, len, 16);
SIZE(kws_buffer, 24);

FIELD(kws_entry, op, 0);
FIELD(kws_entry, flags, 4);
FIELD(kws_entry, user_data, 8);
FIELD(kws_entry, params, 16);
FIELD(kws_entry, params_len, 24);
FIELD(kws_entry, reserved, 28);
FIELD(kws_entry, src, 32);
FIELD(kws_entry, dst, 56);
FIELD(kws_entry, stream, 80);
FIELD(kws_entry, status, 84);
FIELD(kws_entry, in_len, 88);
FIELD(kws_entry, out_len, 96);
SIZE(kws_entry, 104);

FIELD(kws_batch, size, 0);
FIELD(kws_batch, flags, 4);
FIELD(kws_batch, entries, 8);
FIELD(kws_batch, count, 16);
FIELD(kws_batch, entry_size, 20);
FIELD(kws_batch, id, 24);
FIELD(kws_batch, failed, 28);
FIELD(kws_batch, cpu_ns, 32);
FIELD(kws_batch, user_data, 40);
SIZE(kws_batch, 48);

FIELD(kws_wait, size, 0);
FIELD(kws_wait, flags, 4);
FIELD(kws_wait, id, 8);
FIELD(kws_wait, status, 12);
FIELD(kws_wait, deadline_ns, 16);
FIELD(kws_wait, user_data, 24);
FIELD(kws_wait, cpu_ns, 32);
FIELD(kws_wait, failed, 40);
FIELD(kws_wait, reserved, 44);
SIZE(kws_wait, 48);

FIELD(kws_cancel, size, 0);
FIELD(kws_cancel, flags, 4);
FIELD(kws_cancel, id, 8);
FIELD(kws_cancel, reserved, 12);
SIZE(kws_cancel, 16);

FIELD(kws_verity_params, hash_alg, 0);
FIELD(kws_verity_params, block_size, 4);
FIELD(kws_verity_params, salt_size, 8);
FIELD(kws_verity_params, reserved, 12);
FIELD(kws_verity_params, salt, 16);
SIZE(kws_verity_params, 48);

_Static_assert(KWS_IOCTL_INFO == 0xbd40 && KWS_IOCTL_OP_INFO == 0xbd41 &&
	       KWS_IOCTL_RUN == 0xbd42 && KWS_IOCTL_CANCEL == 0xbd43 &&
	       KWS_IOCTL_SUBMIT == 0xbd44 && KWS_IOCTL_WAIT == 0xbd45, "ioctl numbers");

#endif
