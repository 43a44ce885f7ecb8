// SPDX-License-Identifier: MIT
/* kws info: what is loaded and what it offers. */
#include "cli.h"

int cmd_info(int argc, char **argv)
{
	if (argc > 1)
		return usage_error(NULL, "unexpected argument '%s'", argv[1]);
	if (!module_loaded("kws")) {
		report_not_loaded("kws");
		return EXIT_FAILURE;
	}
	puts("kws is loaded");
	return EXIT_SUCCESS;
}
