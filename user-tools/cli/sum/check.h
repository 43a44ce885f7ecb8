/* SPDX-License-Identifier: MIT */
/* kws sum -c */
#ifndef KWS_CLI_CHECK_H
#define KWS_CLI_CHECK_H

#include "../common/list.h"
#include "../common/names.h"

struct check_options {
	unsigned int algorithms;	/* hash_bit() of each that -a names, or 0 without it */
	enum { SHOW_ALL, SHOW_FAILURES, SHOW_NOTHING } show;
	bool strict;
	bool ignore_missing;
	bool json;
};

/* Checks the files in each list of @names. Returns an exit status. */
int check_lists(const struct check_options *options, struct names *names);

#endif
