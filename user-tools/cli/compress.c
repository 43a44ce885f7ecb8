// SPDX-License-Identifier: MIT
#include "cli.h"

int cmd_compress(int argc, char **argv)
{
	return usage_error(argv[0], "not built yet");
}

int cmd_decompress(int argc, char **argv)
{
	return usage_error(argv[0], "not built yet");
}
