// SPDX-License-Identifier: MIT
/* kws sum: print and check checksums. */
#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "list.h"

static const char help[] =
	"usage: kws sum [-a ALGORITHM] [-c] [FILE]...\n"
	"\n"
	"Print checksums as sha256sum does, computed by the kernel on all idle CPUs.\n"
	"With no FILE, or where FILE is -, read standard input.\n"
	"\n"
	"  -a, --algorithm=A  sha256 (the default), crc32c or xxh64\n"
	"  -c, --check        each FILE is a list of checksums: check the files in it.\n"
	"                     Without -a, each line's tag or length gives its algorithm.\n"
	"\n"
	"Examples:\n"
	"  kws sum *.iso >SHA256SUMS\n"
	"  kws sum -c SHA256SUMS\n"
	"  tar c src | kws sum -a xxh64\n"
	"\n"
	"The exit status is 0 if all went well, else 1. A list that is empty or has a bad\n"
	"line fails.";

/* What became of one list's lines. */
struct tally {
	unsigned long good;
	unsigned long different;
	unsigned long unreadable;
	unsigned long bad_lines;
};

/* Editors change names in ways that are hard to see. Guessing might check the wrong file. */
static const char *name_hint(const char *name)
{
	if (!access(name, F_OK) || errno != ENOENT)
		return "";
	if (isblank((unsigned char)name[0]) || isblank((unsigned char)name[strlen(name) - 1]))
		return " (the list has white space around this name)";
	for (; *name; name += utf8_length(name))
		if (!utf8_length(name))
			return " (this name is not UTF-8: was the list saved in another encoding?)";
	return "";
}

static void judge(const struct request *request, void *context)
{
	struct tally *tally = context;

	if (request->error) {
		report("%s: %s%s", request->name, request->error, name_hint(request->name));
		list_print_verdict(request->name, "FAILED open or read");
		tally->unreadable++;
	} else if (memcmp(request->digest, request->expected, request->hash->size) != 0) {
		list_print_verdict(request->name, "FAILED");
		tally->different++;
	} else {
		list_print_verdict(request->name, "OK");
		tally->good++;
	}
}

static bool summarise(const char *name, const struct tally *tally)
{
	if (tally->good && !tally->different && !tally->unreadable && !tally->bad_lines)
		return true;
	if (tally->good || tally->different || tally->unreadable)
		report("%s: %lu OK, %lu different, %lu unreadable, %lu bad line%s", name,
		       tally->good, tally->different, tally->unreadable, tally->bad_lines,
		       tally->bad_lines == 1 ? "" : "s");
	else
		report("%s: no checksums found, so nothing was checked", name);
	return false;
}

static bool check_list(struct digester *digester, struct list *list, const char *name)
{
	struct tally tally = {};
	struct list_entry entry;
	enum list_item item;
	bool stopped = false;

	digester->context = &tally;
	do {
		item = list_read(list, &entry);
		if (item == LIST_ENTRY) {
			struct request request = { .hash = entry.hash, .name = entry.name };

			memcpy(request.expected, entry.digest, entry.hash->size);
			stopped = !digester_prepare(digester, entry.hash) ||
				  !digester_add(digester, &request);
		} else if (item != LIST_END) {
			digester_flush(digester);
			report("%s:%lu: %s", name, list->number, list->error);
			tally.bad_lines++;
		}
	} while (!stopped && item != LIST_END && item != LIST_BROKEN);
	digester_flush(digester);
	digester->context = NULL;
	return !stopped && summarise(name, &tally);
}

static int check_lists(const struct hash *only, char *const *names, int count)
{
	struct digester digester = { .done = judge };
	int status = EXIT_SUCCESS;

	if (!digester_open(&digester))
		return EXIT_FAILURE;
	for (int i = 0; i < count; i++) {
		bool standard_input = !strcmp(names[i], "-");
		struct list list = { .only = only };

		list.file = standard_input ? stdin : fopen(names[i], "re");
		if (!list.file) {
			report("%s: %s", names[i], strerror(errno));
			status = EXIT_FAILURE;
			continue;
		}
		if (!check_list(&digester, &list, standard_input ? "standard input" : names[i]))
			status = EXIT_FAILURE;
		if (!standard_input)
			fclose(list.file);
	}
	digester_close(&digester);
	return status;
}

static int run(struct hash *hash, bool check, char *const *names, int count)
{
	static char *const standard_input[] = { "-" };

	if (!count) {
		names = standard_input;
		count = 1;
	}
	if (check)
		return check_lists(hash, names, count);
	return digest_files(hash ?: list_find_hash("sha256"), names, count, list_print);
}

/* As with sha256sum, a bad command line is a failure like any other. */
int cmd_sum(int argc, char **argv)
{
	static const struct option options[] = {
		{ "algorithm", required_argument, NULL, 'a' },
		{ "check", no_argument, NULL, 'c' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	struct hash *hash = NULL;
	bool check = false;

	for (;;) {
		switch (next_option(argc, argv, ":a:ch", options)) {
		case -1:
			return run(hash, check, argv + optind, argc - optind);
		case 'a':
			hash = list_find_hash(optarg);
			if (hash)
				break;
			usage_error(argv[0], "unknown algorithm '%s': use sha256, crc32c or xxh64",
				    optarg);
			return EXIT_FAILURE;
		case 'c':
			check = true;
			break;
		case 'h':
			puts(help);
			return EXIT_SUCCESS;
		default:
			return EXIT_FAILURE;
		}
	}
}
