/* SPDX-License-Identifier: MIT */
/* Sending files to /dev/kws in batches, and getting their digests back in order. */
#ifndef KWS_CLI_DEVICE_H
#define KWS_CLI_DEVICE_H

#include <libkws.h>

#include "cli.h"

/* Opens the device and fills in @info, or says what to do and returns -1. */
int device_open(struct kws_info *info);

struct hash {
	const char *op;
	size_t size;			/* of a digest */
	const void *params;
	size_t params_len;
	uint32_t id;			/* set by digester_prepare() */
};

struct request {
	const struct hash *hash;
	char *name;			/* "-" is standard input */
	uint8_t expected[KWS_MAX_DIGEST_SIZE];	/* the caller's own */
	uint8_t digest[KWS_MAX_DIGEST_SIZE];
	const char *error;		/* why there is no digest, or NULL */
};

struct digester {
	/* Set by the caller. Called once for each request, in the order that they came. */
	void (*done)(const struct request *request, void *context);
	void *context;

	int dev;
	struct kws_info info;
	/* The batch that is being gathered: an open file for each request. */
	struct request *requests;
	struct kws_entry *entries;
	size_t count;
	size_t capacity;
	uint64_t bytes;
};

/* These two report a failure themselves. */
bool digester_open(struct digester *digester);
bool digester_prepare(struct digester *digester, struct hash *hash);
/* Takes a copy of @request. Returns false once output is being lost, so that work can stop. */
bool digester_add(struct digester *digester, const struct request *request);
/* Finishes every request so far. */
void digester_flush(struct digester *digester);
void digester_close(struct digester *digester);

/* Calls @print for each file that has a digest and reports the rest. Returns an exit status. */
int digest_files(struct hash *hash, char *const *names, int count,
		 void (*print)(const struct request *request));

#endif
