// SPDX-License-Identifier: MIT
/* Going through a command's files. No folder stays open, so a deep tree needs no descriptors. */
#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "names.h"

struct branch {
	char *path;
	bool folder;
};

int names_take_option(struct names *names, const char *command, int option)
{
	if (option == 'r') {
		names->recursive = true;
		return CARRY_ON;
	}
	if (names->list)
		return usage_error(command, "only one list of names can be given");
	names->list = optarg;
	names->list_zero = option == '0';
	return CARRY_ON;
}

bool names_take_arguments(struct names *names, char *const *arguments, int count)
{
	static char *const defaults[] = { "-", "." };
	bool named = count || names->list;

	names->arguments = named ? arguments : &defaults[names->recursive];
	names->count = named ? count : 1;
	return named;
}

bool names_open(struct names *names)
{
	if (names->list && !lines_open(&names->lines, names->list))
		return false;
	names->lines.zero = names->list_zero;
	return true;
}

static void push(struct names *names, char *path, bool folder)
{
	if (names->depth == names->capacity)
		names->stack = grow(names->stack, names->capacity++, sizeof(*names->stack));
	names->stack[names->depth++] = (struct branch){ path, folder };
}

static int backwards(const void *a, const void *b)
{
	return strcmp(((const struct branch *)b)->path, ((const struct branch *)a)->path);
}

/*
 * DT_REG, DT_DIR, or anything else for what is to be left out. That includes the
 * file that results are going to, whose checksum could never be right.
 */
static int entry_type(DIR *folder, const struct dirent *entry, const struct stat *output)
{
	struct stat file;

	if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))
		return DT_UNKNOWN;
	if (entry->d_type != DT_UNKNOWN && entry->d_ino != output->st_ino)
		return entry->d_type;
	/* Opening it will fail in the same way, and be reported. */
	if (fstatat(dirfd(folder), entry->d_name, &file, AT_SYMLINK_NOFOLLOW))
		return DT_REG;
	if (file.st_dev == output->st_dev && file.st_ino == output->st_ino)
		return DT_UNKNOWN;
	return IFTODT(file.st_mode);
}

/* Returns 0 or an errno. */
static int push_contents(struct names *names, const char *path)
{
	const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
	size_t first = names->depth;
	struct stat output = {};
	DIR *folder = opendir(path);
	int error;

	if (!folder)
		return errno;
	fstat(STDOUT_FILENO, &output);
	for (;;) {
		struct dirent *entry;
		int type;

		errno = 0;
		entry = readdir(folder);
		if (!entry)
			break;
		type = entry_type(folder, entry, &output);
		if (type == DT_REG || type == DT_DIR)
			push(names, format_text("%s%s%s", path, slash, entry->d_name),
			     type == DT_DIR);
	}
	error = errno;
	closedir(folder);
	qsort(names->stack + first, names->depth - first, sizeof(*names->stack), backwards);
	return error;
}

static bool next_in_tree(struct names *names, struct name *name)
{
	while (names->depth) {
		struct branch branch = names->stack[--names->depth];
		int error = branch.folder ? push_contents(names, branch.path) : 0;

		if (!branch.folder || error) {
			names->last = branch.path;
			*name = (struct name){ branch.path, error ? strerror(error) : NULL, false };
			return true;
		}
		free(branch.path);
	}
	return false;
}

/* A program that lists a folder does not know of comments, so a file of that name wins. */
static bool is_filler(const char *line)
{
	char first = line[strspn(line, BLANKS)];
	struct stat file;

	return (!first || first == '#' || first == ';') && lstat(line, &file) &&
	       (errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG);
}

/* Drops white space from the end of a listed name, if only then does it name a file. */
static void trim(char *name)
{
	size_t whole = strlen(name), length = whole;
	struct stat file;
	char blank;

	while (length && isblank((unsigned char)name[length - 1]))
		length--;
	if (length == whole || !lstat(name, &file) || errno != ENOENT)
		return;
	blank = name[length];
	name[length] = '\0';
	if (lstat(name, &file))
		name[length] = blank;
}

static bool next_in_list(struct names *names, struct name *name)
{
	struct lines *lines = &names->lines;
	char *line;

	if (!lines->file)
		return false;
	do {
		line = lines_read(lines);
	} while (line && (lines->zero ? !*line : is_filler(line)));
	if (line && !lines->zero)
		trim(line);

	*name = (struct name){ .path = line, .error = lines->error, .listed = true };
	if (line && lines->file == stdin && !strcmp(line, "-"))
		name->error = "'-' cannot be read, because standard input is the list";
	if (name->error) {
		names->last = format_text("%s:%lu", lines->name, lines->number);
		name->path = names->last;
	}
	if (!line)
		lines_close(lines);
	return name->path;
}

static bool is_folder(const char *path)
{
	struct stat file;

	return strcmp(path, "-") != 0 && !stat(path, &file) && S_ISDIR(file.st_mode);
}

bool names_next(struct names *names, struct name *name)
{
	free(names->last);
	names->last = NULL;
	while (!next_in_tree(names, name)) {
		if (names->count) {
			*name = (struct name){ .path = *names->arguments++ };
			names->count--;
		} else if (!next_in_list(names, name)) {
			return false;
		}
		if (name->error || !names->recursive || !is_folder(name->path))
			break;
		push(names, must(strdup(name->path)), true);
	}
	return true;
}

uint64_t names_total_size(const struct names *names)
{
	uint64_t total = 0;

	if (names->list || names->count > 1000)
		return 0;
	for (int i = 0; i < names->count; i++) {
		const char *path = names->arguments[i];
		struct stat file;

		if (!strcmp(path, "-") ? fstat(STDIN_FILENO, &file) : stat(path, &file))
			continue;
		if (!S_ISREG(file.st_mode))
			return 0;
		total += file.st_size;
	}
	return total;
}

void names_close(struct names *names)
{
	while (names->depth)
		free(names->stack[--names->depth].path);
	free(names->stack);
	free(names->last);
	lines_close(&names->lines);
}

/* Editors change names in other ways that are hard to see, and harder to undo. */
const char *name_hint(const char *name)
{
	if (!*name)
		return "";
	if (isblank((unsigned char)name[0]) || isblank((unsigned char)name[strlen(name) - 1]))
		return " (the list has white space around this name)";
	if (strchr(name, '\r'))
		return " (does the list mix CR and LF line endings?)";
	if (!is_utf8(name))
		return " (this name is not UTF-8: was the list saved in another encoding?)";
	if (strstr(name, " #") || strstr(name, "\t#"))
		return " (a comment needs a line of its own)";
	/* The combining accents, U+0300 to U+036F, as macOS writes them. */
	for (const unsigned char *at = (const unsigned char *)name; *at; at++)
		if (*at == 0xcc || (*at == 0xcd && at[1] < 0xb0))
			return " (its accents are decomposed, and the file's may not be)";
	return "";
}
