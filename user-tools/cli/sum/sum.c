// SPDX-License-Identifier: MIT
/* kws sum: print and check checksums. */
#include <string.h>

#include "../common/digests.h"
#include "check.h"

static const char help[] =
	"usage: kws sum [OPTION]... [FILE]...\n"
	"\n"
	"Print checksums as sha256sum does, computed by the kernel on all idle CPUs.\n"
	"With no FILE, or where FILE is -, read standard input.\n"
	"\n"
	"  -a, --algorithm=A    sha256 (the default), crc32c or xxh64\n"
	NAMES_HELP
	"  --tag                print 'ALGORITHM (NAME) = DIGEST'\n"
	"  -z, --zero           end each line with a NUL, and do not escape names\n"
	"  -b, --binary         put a * before each name; -t or --text undoes this\n"
	JSON_HELP
	"\n"
	"  -c, --check          each FILE is a list of checksums: check the files in it.\n"
	"                       Accepts only sha256, or what -a lists: -a sha256,xxh64\n"
	"  --quiet              print nothing for a file that is OK\n"
	"  --status             print no results: the exit status tells\n"
	"  -w, --warn           print all results and bad lines (the default)\n"
	"  --strict             fail if a list has a bad line\n"
	"  --ignore-missing     pass over files that do not exist\n"
	"\n"
	"Examples:\n"
	"  kws sum -r photos >SHA256SUMS\n"
	"  kws sum -c --quiet SHA256SUMS\n"
	"  tar c src | kws sum -a xxh64\n"
	"  git ls-files -z | kws sum --files0-from=- --json\n"
	"\n"
	"The exit status is 0 if all went well, else 1.";

struct settings {
	bool check;
	const struct hash *hash;	/* the last that -a names */
	struct list_style style;
	struct check_options checking;
	struct names names;
	/* The last option given of each kind, for messages. */
	const char *for_printing;
	const char *for_checking;
	bool text;
};

static int take_algorithms(struct settings *settings, char *names)
{
	settings->checking.algorithms = 0;
	while (names) {
		const char *name = strsep(&names, ",");

		settings->hash = list_find_hash(name);
		if (!settings->hash)
			return usage_error("sum", "unknown algorithm '%s': use %s", name,
					   "sha256, crc32c or xxh64");
		settings->checking.algorithms |= hash_bit(settings->hash);
	}
	return CARRY_ON;
}

static int take_option(int option, void *context)
{
	struct settings *settings = context;

	switch (option) {
	case 'a':
		return take_algorithms(settings, optarg);
	case 'c':
		settings->check = true;
		break;
	case 'j':
		settings->checking.json = true;
		break;
	case 'T':
		settings->for_printing = "--tag";
		settings->style.tag = true;
		settings->text = false;
		break;
	case 'z':
		settings->for_printing = "--zero";
		settings->style.zero = true;
		break;
	case 'b':
	case 't':
		settings->text = option == 't';
		settings->for_printing = settings->text ? "--text" : "--binary";
		settings->style.binary = !settings->text;
		break;
	case 'q':
		settings->for_checking = "--quiet";
		settings->checking.show = SHOW_FAILURES;
		break;
	case 's':
		settings->for_checking = "--status";
		settings->checking.show = SHOW_NOTHING;
		break;
	case 'w':
		settings->for_checking = "--warn";
		settings->checking.show = SHOW_ALL;
		break;
	case 'S':
		settings->for_checking = "--strict";
		settings->checking.strict = true;
		break;
	case 'i':
		settings->for_checking = "--ignore-missing";
		settings->checking.ignore_missing = true;
		break;
	default:
		return names_take_option(&settings->names, "sum", option);
	}
	return CARRY_ON;
}

static int refuse_conflicts(const struct settings *settings)
{
	if (settings->check && (settings->for_printing || settings->names.recursive))
		return usage_error("sum", "%s cannot be used with --check",
				   settings->for_printing ?: "--recursive");
	if (!settings->check && settings->for_checking)
		return usage_error("sum", "%s needs --check", settings->for_checking);
	if (!settings->check && __builtin_popcount(settings->checking.algorithms) > 1)
		return usage_error("sum", "more than one algorithm needs --check");
	if (settings->checking.json && settings->for_printing)
		return usage_error("sum", "%s cannot be used with --json", settings->for_printing);
	if (settings->style.tag && settings->text)
		return usage_error("sum", "--text cannot be used with --tag");
	return CARRY_ON;
}

static void print_line(const struct request *request, const void *style)
{
	const struct settings *settings = style;

	list_print(&settings->style, settings->hash->tag, request->name, request->input.out,
		   request->input.out_len);
}

static int run(struct settings *settings)
{
	struct digests digests = { .print = print_line, .style = settings };

	if (settings->check)
		return check_lists(&settings->checking, &settings->names);
	settings->hash = settings->hash ?: &hashes[0];
	digests.op = settings->hash->op;
	digests.algorithm = settings->hash->op;
	digests.json = settings->checking.json;
	return print_digests(&digests, &settings->names);
}

int cmd_sum(int argc, char **argv)
{
	static const struct option options[] = {
		{ "algorithm", required_argument, NULL, 'a' },
		{ "binary", no_argument, NULL, 'b' },
		{ "check", no_argument, NULL, 'c' },
		{ "ignore-missing", no_argument, NULL, 'i' },
		{ "json", no_argument, NULL, 'j' },
		{ "quiet", no_argument, NULL, 'q' },
		{ "status", no_argument, NULL, 's' },
		{ "strict", no_argument, NULL, 'S' },
		{ "tag", no_argument, NULL, 'T' },
		{ "text", no_argument, NULL, 't' },
		{ "warn", no_argument, NULL, 'w' },
		{ "zero", no_argument, NULL, 'z' },
		{ "recursive", no_argument, NULL, 'r' },
		{ "files-from", required_argument, NULL, 'F' },
		{ "files0-from", required_argument, NULL, '0' },
		{}
	};
	static const struct syntax syntax = { help, "a:bctwz" NAMES_LETTERS, options, take_option };
	struct settings settings = {};
	int status = read_options(argc, argv, &syntax, &settings);

	if (status == CARRY_ON)
		status = refuse_conflicts(&settings);
	/* As with sha256sum, a bad command line is a failure like any other. */
	if (status != CARRY_ON)
		return status == EXIT_USAGE ? EXIT_FAILURE : status;
	names_take_arguments(&settings.names, argv + optind, argc - optind);
	return run(&settings);
}
