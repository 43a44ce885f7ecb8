// SPDX-License-Identifier: MIT
/*
 * The dm cases' hands: makes and damages images, and reads devices directly.
 *
 *   fill FILE BYTES                 write the same random bytes each time
 *   flip FILE OFFSET                invert one bit; doing it again undoes it
 *   scan DEVICE FILE BYTES [SKEW]   read it all, BYTES at a time, SKEW bytes into a page
 *   random DEVICE FILE SEED COUNT   make COUNT reads; if 0, until a file "stop" appears
 *   alias DEVICE PAGES              read that many pages of it into one page of memory
 *
 * FILE holds what DEVICE should. scan prints runs of reads with one outcome, such as
 * "0-6:same 7:EIO 8:differs".
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#define SECTOR 512L
#define PAGE 4096L
#define MAX_READ (1024L * 1024)

enum {
	EXIT_MISUSE = 2,
	EXIT_WRONG_BYTES,	/* in the reader's buffer, whether or not the read failed */
	EXIT_READ_FAILED,
};

struct subject {
	int device;
	long size;
	const char *expected;
};

static char buffer[MAX_READ + PAGE] __attribute__((aligned(PAGE)));

static int must_open(const char *path, int flags)
{
	int fd = open(path, flags | O_CLOEXEC, 0644);

	if (fd < 0)
		err(EXIT_MISUSE, "%s", path);
	return fd;
}

static long number(const char *text)
{
	char *end;
	long value = strtol(text, &end, 10);

	if (end == text || *end || value < 0)
		errx(EXIT_MISUSE, "bad argument: %s", text);
	return value;
}

/* Return: the start of @path, which is made at least @size bytes long. */
static char *map_file(const char *path, long size)
{
	int fd = must_open(path, O_RDWR | O_CREAT);
	char *data;

	if (lseek(fd, 0, SEEK_END) < size && ftruncate(fd, size))
		err(EXIT_MISUSE, "%s", path);
	data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (data == MAP_FAILED)
		err(EXIT_MISUSE, "%s", path);
	close(fd);
	return data;
}

static struct subject open_subject(const char *device, const char *file)
{
	struct subject subject = { .device = must_open(device, O_RDONLY | O_DIRECT) };

	subject.size = lseek(subject.device, 0, SEEK_END);
	subject.expected = map_file(file, subject.size);
	return subject;
}

static int fill(const char *path, long size)
{
	unsigned int *words = (unsigned int *)map_file(path, size), seed = 1;

	for (size /= sizeof(*words); size--;)
		words[size] = rand_r(&seed);
	return 0;
}

static int flip(const char *path, long offset)
{
	map_file(path, offset + 1)[offset] ^= 1;
	return 0;
}

/* Return: whether some sector of @data is neither right nor blank. */
static bool holds_wrong_bytes(const char *data, const char *expected, long size)
{
	static const char blank[SECTOR];

	for (long at = 0; at < size; at += SECTOR)
		if (memcmp(data + at, expected + at, SECTOR) != 0 &&
		    memcmp(data + at, blank, SECTOR) != 0)
			return true;
	return false;
}

static const char *read_once(const struct subject *subject, long offset, long size, char *data)
{
	memset(data, 0, size);
	errno = 0;
	if (pread(subject->device, data, size, offset) != size)
		return errno ? strerrorname_np(errno) : "short";
	return memcmp(data, subject->expected + offset, size) ? "differs" : "same";
}

static void print_run(long first, long last, const char *outcome, char after)
{
	if (first != last)
		printf("%ld-", first);
	printf("%ld:%s%c", last, outcome, after);
}

static int scan(struct subject subject, long step, long skew)
{
	const char *running = NULL;
	long first = 0, index;
	int status = 0;

	if (!step || step > MAX_READ || skew >= PAGE)
		errx(EXIT_MISUSE, "the read does not fit the buffer");
	for (index = 0; index * step < subject.size; index++) {
		long offset = index * step;
		long size = subject.size - offset < step ? subject.size - offset : step;
		const char *outcome = read_once(&subject, offset, size, buffer + skew);

		if (holds_wrong_bytes(buffer + skew, subject.expected + offset, size))
			status = EXIT_WRONG_BYTES;
		if (running && strcmp(running, outcome) != 0) {
			print_run(first, index - 1, running, ' ');
			first = index;
		}
		running = outcome;
	}
	print_run(first, index - 1, running ?: "empty", '\n');
	return status;
}

static int read_at_random(struct subject subject, unsigned int seed, long count)
{
	long blocks;
	int block;

	if (ioctl(subject.device, BLKSSZGET, &block))
		err(EXIT_MISUSE, "BLKSSZGET");
	blocks = subject.size / block;
	for (long done = 0; count ? done < count : access("stop", F_OK) != 0; done++) {
		long first = rand_r(&seed) % blocks;
		/* Up to 4 KiB, 16 KiB, 64 KiB or 256 KiB. */
		long most = (PAGE << 2 * (rand_r(&seed) % 4)) / block;
		long length = 1 + rand_r(&seed) % (most < blocks - first ? most : blocks - first);
		char *data = buffer + rand_r(&seed) % (PAGE / SECTOR) * SECTOR;
		const char *outcome = read_once(&subject, first * block, length * block, data);

		if (strcmp(outcome, "same") != 0)
			errx(strcmp(outcome, "differs") ? EXIT_READ_FAILED : EXIT_WRONG_BYTES,
			     "%ld blocks at %ld: %s", length, first, outcome);
	}
	return 0;
}

static int alias(const char *device, long count)
{
	struct iovec pages[MAX_READ / PAGE];

	if (count > MAX_READ / PAGE)
		errx(EXIT_MISUSE, "too many pages");
	for (int i = 0; i < count; i++)
		pages[i] = (struct iovec){ .iov_base = buffer, .iov_len = PAGE };
	if (readv(must_open(device, O_RDONLY | O_DIRECT), pages, (int)count) != count * PAGE)
		err(EXIT_READ_FAILED, "%s", device);
	return 0;
}

int main(int argc, char **argv)
{
	const char *verb = argc > 1 ? argv[1] : "";

	if (!strcmp(verb, "fill") && argc == 4)
		return fill(argv[2], number(argv[3]));
	if (!strcmp(verb, "flip") && argc == 4)
		return flip(argv[2], number(argv[3]));
	if (!strcmp(verb, "scan") && (argc == 5 || argc == 6))
		return scan(open_subject(argv[2], argv[3]), number(argv[4]),
			    argc == 6 ? number(argv[5]) : 0);
	if (!strcmp(verb, "random") && argc == 6)
		return read_at_random(open_subject(argv[2], argv[3]), number(argv[4]),
				      number(argv[5]));
	if (!strcmp(verb, "alias") && argc == 4)
		return alias(argv[2], number(argv[3]));
	errx(EXIT_MISUSE, "see the top of dm-probe.c for the usage");
}
