// SPDX-License-Identifier: MIT
/*
 * A FUSE server that misbehaves on request.
 *
 * Packages: fuse3
 */
#define FUSE_USE_VERSION 31

#include <errno.h>
#include <fuse.h>
#include <string.h>
#include <unistd.h>

#include "fuse_server.h"

static const char *content;
static size_t content_size;
static int stall_report;

static void *configure(struct fuse_conn_info *connection, struct fuse_config *config)
{
	(void)connection;
	config->attr_timeout = 0;
	return NULL;
}

static int get_attributes(const char *path, struct stat *stat, struct fuse_file_info *file)
{
	(void)file;
	*stat = (struct stat){
		.st_mode = strcmp(path, "/") ? S_IFREG | 0444 : S_IFDIR | 0555,
		.st_nlink = 1,
		.st_size = (off_t)content_size,
	};
	return 0;
}

static int open_file(const char *path, struct fuse_file_info *file)
{
	file->direct_io = !strcmp(path, "/direct");
	return 0;
}

static int read_file(const char *path, char *buffer, size_t len, off_t offset,
		     struct fuse_file_info *file)
{
	(void)file;
	if (!strcmp(path, "/stalled") && write(stall_report, "", 1) == 1) {
		for (;;)
			pause();
	}
	if (!strcmp(path, "/broken") && offset + len > 65536)
		return -EIO;
	if (!strcmp(path, "/direct") && offset && len > 3000)
		len = 3000;
	if ((size_t)offset >= content_size)
		return 0;
	if (len > content_size - offset)
		len = content_size - offset;
	memcpy(buffer, content + offset, len);
	return (int)len;
}

int serve_fuse(const char *folder, const void *bytes, size_t size, int stall_fd)
{
	static const struct fuse_operations operations = {
		.init = configure,
		.getattr = get_attributes,
		.open = open_file,
		.read = read_file,
	};
	const char *const arguments[] = { "fuse_server", "-f", "-s", folder, NULL };

	content = bytes;
	content_size = size;
	stall_report = stall_fd;
	return fuse_main(4, (char **)arguments, &operations, NULL);
}
