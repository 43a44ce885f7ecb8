// SPDX-License-Identifier: GPL-2.0
/* suites CPUS [SUITE]: run the KUnit suites that need no more of a kernel than the shim has. */
#include <stdlib.h>

#include "shim/kernel.h"

int main(int argc, char **argv)
{
	unsigned long cpus = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;

	if (!cpus || cpus > SHIM_MAX_ONLINE || argc > 3) {
		fputs("usage: suites CPUS [SUITE]\n", stderr);
		return 2;
	}
	if (argc > 2)
		*shim_param_filter_glob = argv[2];
	setlinebuf(stdout);
	shim_boot(cpus);
	WARN_ON(kws_load() || suites_load());
	kws_unload();
	return 0;
}
