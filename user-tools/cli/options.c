// SPDX-License-Identifier: MIT
/* Command-line parsing. */
#include <errno.h>
#include <string.h>

#include "cli.h"

int next_option(int argc, char **argv, const char *letters, const struct option *options)
{
	int before = optind;
	int option = getopt_long(argc, argv, letters, options, NULL);
	const char *word = argv[optind - 1];

	if (option != ':' && option != '?')
		return option;
	/* getopt's own messages would send the user's bytes to the terminal as they are. */
	if (option == ':')
		usage_error(argv[0], "option '%s' needs a value", word);
	else if (optind == before || strncmp(word, "--", 2) != 0)
		usage_error(argv[0], "unknown option '-%c'", optopt);
	else if (optopt)
		usage_error(argv[0], "option '%.*s' takes no value", (int)strcspn(word, "="), word);
	else
		usage_error(argv[0], "unknown option '%s'", word);
	return '?';
}

bool parse_u64(const char *text, uint64_t *value)
{
	if (!*text || text[strspn(text, "0123456789")])
		return false;
	errno = 0;
	*value = strtoull(text, NULL, 10);
	return !errno;
}

int parse_json_option(int argc, char **argv, const char *help, bool *json)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};

	*json = false;
	for (;;) {
		switch (next_option(argc, argv, ":h", options)) {
		case -1:
			if (optind == argc)
				return CARRY_ON;
			return usage_error(argv[0], "unexpected argument '%s'", argv[optind]);
		case 'j':
			*json = true;
			break;
		case 'h':
			puts(help);
			return EXIT_SUCCESS;
		default:
			return EXIT_USAGE;
		}
	}
}
