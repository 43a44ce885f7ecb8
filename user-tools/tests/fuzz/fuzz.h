/* SPDX-License-Identifier: MIT */
/* What libFuzzer targets share. Each is linked with all of cli/ and lib/ but main(). */
#ifndef KWS_FUZZ_H
#define KWS_FUZZ_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A property that must hold for any input. */
#define require(condition) ((condition) ? (void)0 : abort())

/* The input as a stream, for fclose() to release. */
static inline FILE *fuzz_open(const void *data, size_t size)
{
	FILE *file = fmemopen((void *)data, size, "r");

	require(file);
	return file;
}

#endif
