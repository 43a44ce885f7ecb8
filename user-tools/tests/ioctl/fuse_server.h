/* SPDX-License-Identifier: MIT */
#ifndef FUSE_SERVER_H
#define FUSE_SERVER_H

#include <stddef.h>

/*
 * Mounts a file system whose files all hold @bytes, and serves it until killed.
 * A file's name says how it behaves:
 *
 *   cached   through the page cache
 *   direct   past the page cache, and in short reads except at the start
 *   broken   EIO past the first 64 KiB
 *   stalled  a read writes a byte to @stall_fd, and never returns
 */
int serve_fuse(const char *folder, const void *bytes, size_t size, int stall_fd);

#endif
