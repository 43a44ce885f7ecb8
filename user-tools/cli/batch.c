// SPDX-License-Identifier: MIT
#include "cli.h"

int cmd_batch(int argc, char **argv)
{
	return usage_error(argv[0], "not built yet");
}
