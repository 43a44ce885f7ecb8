// SPDX-License-Identifier: GPL-2.0
/* Filling windows from user memory and from files. All of it runs in the submitter. */
#include <linux/bvec.h>
#include <linux/file.h>
#include <linux/fsnotify.h>
#include <linux/fs.h>
#include <linux/highmem.h>
#include <linux/magic.h>
#include <linux/mm.h>
#include <linux/pipe_fs_i.h>
#include <linux/sched/signal.h>
#include <linux/splice.h>
#include <linux/uaccess.h>
#include <linux/uio.h>

#include "dev.h"

#define PAGES_PER_PIN 32

int kws_buffer_check(const struct kws_buffer *buffer)
{
	u64 end;

	switch (buffer->type) {
	case KWS_BUFFER_NONE:
		return buffer->fd || buffer->start || buffer->len ? -EINVAL : 0;
	case KWS_BUFFER_MEMORY:
		if (buffer->fd)
			return -EINVAL;
		if (check_add_overflow(buffer->start, buffer->len, &end))
			return -EOVERFLOW;
		if (end != (unsigned long)end ||
		    !access_ok(u64_to_user_ptr(buffer->start), buffer->len))
			return -EFAULT;
		return 0;
	case KWS_BUFFER_FILE:
		if (buffer->start > OFFSET_MAX ||
		    (buffer->len != KWS_TO_EOF && buffer->len > OFFSET_MAX - buffer->start))
			return -EOVERFLOW;
		return 0;
	default:
		return -EOPNOTSUPP;
	}
}

static bool is_interruption(int err)
{
	return err == -EINTR || (err <= -ERESTARTSYS && err >= -ERESTART_RESTARTBLOCK);
}

/* Unlike read(), splicing trusts a network file's cached size. */
static int refresh_size(struct kws_source *source)
{
	struct kstat stat;
	int err = vfs_getattr(&source->file->f_path, &stat, STATX_SIZE, AT_STATX_SYNC_AS_STAT);

	source->stale = err;
	return err;
}

static int file_check(struct kws_source *source)
{
	struct file *file = source->file;
	umode_t mode = file_inode(file)->i_mode;
	int err;

	if (!(file->f_mode & FMODE_READ))
		return -EBADF;
	if (S_ISDIR(mode))
		return -EISDIR;
	if (!S_ISREG(mode) || !file->f_op->splice_read || !(file->f_mode & FMODE_LSEEK) ||
	    !(file->f_mode & FMODE_PREAD))
		return -ESPIPE;
	err = refresh_size(source);
	return is_interruption(err) ? 0 : err;
}

/* @source starts as zeros, and needs kws_source_close() even after a failure. */
int kws_source_open(struct kws_source *source, const struct kws_buffer *buffer)
{
	int err = kws_buffer_check(buffer);

	if (err)
		return err;
	source->pos = buffer->start;
	source->left = buffer->len;
	if (buffer->type != KWS_BUFFER_FILE)
		return 0;

	source->left = min_t(u64, buffer->len, OFFSET_MAX - buffer->start);
	/* fget() does not find O_PATH descriptors. */
	source->file = fget(buffer->fd);
	return source->file ? file_check(source) : -EBADF;
}

void kws_source_close(struct kws_source *source)
{
	if (source->file)
		fput(source->file);
	source->file = NULL;
}

/* The bytes that are left, if a file is to be believed. */
u64 kws_source_expected(const struct kws_source *source)
{
	u64 size;

	if (!source->file)
		return source->left;
	size = i_size_read(file_inode(source->file));
	return size > source->pos ? min(source->left, size - source->pos) : 0;
}

/* The capacity for the next window: small for a small input, and never zero. */
unsigned int kws_source_pages(const struct kws_source *source)
{
	u64 bytes = min_t(u64, source->left, KWS_WINDOW_BYTES);

	if (source->file) {
		u64 size = i_size_read(file_inode(source->file));

		/*
		 * Only a hint: /proc files claim to be empty, and any file can
		 * grow. The page more lets the same window find the end.
		 */
		if (size >= source->pos)
			bytes = min(bytes, size - source->pos + PAGE_SIZE);
	}
	return min_t(u64, DIV_ROUND_UP(offset_in_page(source->pos) + bytes, PAGE_SIZE),
		     KWS_WINDOW_PAGES);
}

/* The most bytes that one step can add. */
static size_t room(const struct kws_source *source, const struct kws_window *window)
{
	size_t pages = window->capacity - window->nr;

	return min_t(u64, source->left, pages * PAGE_SIZE - offset_in_page(source->pos));
}

static void advance(struct kws_source *source, size_t len)
{
	source->pos += len;
	source->left -= len;
	source->taken += len;
}

/* A short-term pin, as for O_DIRECT, which RLIMIT_MEMLOCK does not count. */
static int pin_some(struct kws_source *source, struct kws_window *window)
{
	size_t span = offset_in_page(source->pos) + room(source, window);
	struct page *pages[PAGES_PER_PIN];
	int i, nr;

	nr = min_t(size_t, DIV_ROUND_UP(span, PAGE_SIZE), PAGES_PER_PIN);
	nr = pin_user_pages_fast(source->pos & PAGE_MASK, nr, 0, pages);
	if (nr <= 0)
		return nr ?: -EFAULT;

	window->pinned = true;
	for (i = 0; i < nr; i++) {
		unsigned int offset = offset_in_page(source->pos);
		unsigned int len = min_t(u64, source->left, PAGE_SIZE - offset);

		kws_window_add(window, pages[i], offset, len);
		advance(source, len);
	}
	return 0;
}

struct splice_step {
	struct kws_source *source;
	struct kws_window *window;
	size_t skip;	/* bytes read only for alignment */
	int error;
};

/*
 * Returns a reference to a page that has these bytes of @page, or NULL. One that is in no page
 * cache was made for this read, and the kernel has charged it to nobody.
 */
static struct page *keep_bytes(struct page *page, unsigned int offset, size_t len)
{
	struct page *copy;

	if (READ_ONCE(page_folio(page)->mapping) || page == ZERO_PAGE(0)) {
		get_page(page);
		return page;
	}
	copy = alloc_page(GFP_KERNEL_ACCOUNT);
	if (copy)
		memcpy_page(copy, offset, page, offset, len);
	return copy;
}

/* Returns how much of @buf it is done with. A buffer can span the pages of a large folio. */
static size_t take_buffer(struct splice_step *step, const struct pipe_buffer *buf)
{
	struct kws_window *window = step->window;
	struct kws_source *source = step->source;
	size_t done = min_t(size_t, step->skip, buf->len);

	step->skip -= done;
	while (done < buf->len && source->left && window->nr < window->capacity) {
		unsigned long pfn = page_to_pfn(buf->page) + ((buf->offset + done) >> PAGE_SHIFT);
		struct page *page = pfn_to_page(pfn);
		unsigned int offset = offset_in_page(buf->offset + done);
		size_t len = min_t(size_t, buf->len - done, PAGE_SIZE - offset);

		len = min_t(u64, len, source->left);
		page = keep_bytes(page, offset, len);
		if (!page) {
			step->error = -ENOMEM;
			break;
		}
		kws_window_add(window, page, offset, len);
		advance(source, len);
		done += len;
	}
	return done;
}

/*
 * Not __splice_from_pipe(), which gives up when a signal is pending: a read
 * that takes longer than the time between signals would be repeated for ever.
 * A short count makes the caller stop and release what is left in the pipe.
 */
static int take_pipe(struct pipe_inode_info *pipe, struct splice_desc *desc)
{
	struct splice_step *step = desc->u.data;
	int total = 0;

	while (!pipe_empty(pipe->head, pipe->tail)) {
		struct pipe_buffer *buf = &pipe->bufs[pipe->tail & (pipe->ring_size - 1)];
		size_t done;

		step->error = pipe_buf_confirm(pipe, buf);
		if (step->error)
			break;
		done = take_buffer(step, buf);
		total += done;
		if (done < buf->len)
			break;
		pipe_buf_release(pipe, buf);
		pipe->tail++;
	}
	return total;
}

static int splice_some(struct kws_source *source, struct kws_window *window)
{
	struct splice_step step = { .source = source, .window = window };
	struct splice_desc desc = {
		.total_len = room(source, window),
		.pos = source->pos,
		.u.data = &step,
	};
	u64 before = source->taken;
	ssize_t ret;

	/* Direct I/O takes only aligned ranges, so read whole pages and trim them. */
	if (READ_ONCE(source->file->f_flags) & O_DIRECT) {
		step.skip = offset_in_page(desc.pos);
		desc.pos -= step.skip;
		desc.total_len = min_t(u64, PAGE_ALIGN(step.skip + desc.total_len),
				       OFFSET_MAX - desc.pos);
	}
	ret = rw_verify_area(READ, source->file, &desc.pos, desc.total_len);
	if (ret)
		return ret;
	ret = splice_direct_to_actor(source->file, &desc, take_pipe);

	/* A short count may hide an error, so only a read that gives nothing is the end. */
	if (source->taken != before) {
		fsnotify_access(source->file);
		return 0;
	}
	if (ret < 0)
		return ret;
	/* -ENODATA says that the page was truncated away. */
	if (step.error && step.error != -ENODATA)
		return step.error;
	source->left = 0;
	return 0;
}

/* Read into new pages, which hold their bytes at the same offsets as the file's own would. */
static int copy_some(struct kws_source *source, struct kws_window *window)
{
	unsigned int offset = offset_in_page(source->pos), nr = 0, i;
	size_t most = room(source, window), total = 0;
	struct bio_vec vecs[PAGES_PER_PIN];
	loff_t pos = source->pos;
	struct iov_iter iter;
	struct page *page;
	ssize_t ret;

	while (total < most && nr < ARRAY_SIZE(vecs) && (page = alloc_page(GFP_KERNEL_ACCOUNT))) {
		vecs[nr].bv_page = page;
		vecs[nr].bv_offset = nr ? 0 : offset;
		vecs[nr].bv_len = min_t(size_t, most - total, PAGE_SIZE - vecs[nr].bv_offset);
		total += vecs[nr++].bv_len;
	}
	if (!nr)
		return -ENOMEM;
	iov_iter_bvec(&iter, READ, vecs, nr, total);
	ret = vfs_iter_read(source->file, &iter, &pos, 0);
	if (!ret)
		source->left = 0;

	total = max_t(ssize_t, ret, 0);
	for (i = 0; i < nr; i++) {
		size_t len = min_t(size_t, total, vecs[i].bv_len);

		if (len)
			kws_window_add(window, vecs[i].bv_page, vecs[i].bv_offset, len);
		else
			put_page(vecs[i].bv_page);
		advance(source, len);
		total -= len;
	}
	return min_t(ssize_t, ret, 0);
}

static int add_some(struct kws_source *source, struct kws_window *window)
{
	const struct file *file = source->file;

	if (!file)
		return pin_some(source, window);
	/*
	 * Many kernels splice a FUSE file through the page cache even if its server has asked for
	 * direct I/O, and so take a short read for its end. Only FUSE knows which files those are.
	 */
	if (file_inode(file)->i_sb->s_magic == FUSE_SUPER_MAGIC &&
	    !(READ_ONCE(file->f_flags) & O_DIRECT))
		return copy_some(source, window);
	return splice_some(source, window);
}

/*
 * Adds to @window until it is full or the source ends. A signal can cut that
 * short, even at no bytes; it is not an error, and the next fill goes on.
 */
int kws_source_fill(struct kws_source *source, struct kws_window *window)
{
	while (source->left && window->nr < window->capacity) {
		int err = source->stale ? refresh_size(source) : 0;

		if (!err)
			err = add_some(source, window);
		if (is_interruption(err))
			return signal_pending(current) ? 0 : -EIO;
		if (err)
			return err;
		cond_resched();
	}
	return 0;
}
