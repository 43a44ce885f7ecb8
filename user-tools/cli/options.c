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
