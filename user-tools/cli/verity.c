// SPDX-License-Identifier: MIT
/* kws verity: print fs-verity file digests. */
#include <string.h>

#include "device.h"

static const char help[] =
	"usage: kws verity [--hash-alg=A] [--block-size=N] [--salt=HEX] FILE...\n"
	"\n"
	"Print fs-verity digests as 'fsverity digest' does. The kernel spreads even one\n"
	"file over all idle CPUs. The file system need not support fs-verity.\n"
	"Where FILE is -, read standard input.\n"
	"\n"
	"  --hash-alg=A    sha256 (the default) or sha512\n"
	"  --block-size=N  a power of two from 64 (128 for sha512) to 2097152;\n"
	"                  4096 by default\n"
	"  --salt=HEX      up to 32 bytes; none by default\n"
	"\n"
	"Examples:\n"
	"  kws verity system.img\n"
	"  kws verity --hash-alg=sha512 --block-size=1024 --salt=c0ffee *.apk";

static const struct algorithm {
	const char *name;
	size_t size;
} algorithms[] = {
	[KWS_VERITY_SHA256] = { "sha256", 32 },
	[KWS_VERITY_SHA512] = { "sha512", 64 },
};

static void print_digest(const struct request *request)
{
	const struct kws_verity_params *params = request->hash->params;

	printf("%s:", algorithms[params->hash_alg].name);
	put_hex(request->digest, request->hash->size);
	putchar(' ');
	put_name(request->name);
	putchar('\n');
}

/* The options' values as they were typed. They are checked together, as they interact. */
struct settings {
	const char *hash_alg;
	const char *block_size;
	const char *salt;
};

static int parse_settings(const struct settings *settings, struct kws_verity_params *params)
{
	size_t digits = strlen(settings->salt);
	uint64_t size;
	size_t least;

	for (size_t i = KWS_VERITY_SHA256; i < ARRAY_SIZE(algorithms); i++)
		if (!strcasecmp(settings->hash_alg, algorithms[i].name))
			params->hash_alg = i;
	if (!params->hash_alg)
		return usage_error("verity", "unknown hash algorithm '%s': use sha256 or sha512",
				   settings->hash_alg);

	least = 2 * algorithms[params->hash_alg].size;
	if (!parse_u64(settings->block_size, &size) || size < least ||
	    size > KWS_VERITY_MAX_BLOCK_SIZE || (size & (size - 1)))
		return usage_error("verity", "block size '%s' is not a power of two from %zu to %u",
				   settings->block_size, least, KWS_VERITY_MAX_BLOCK_SIZE);
	params->block_size = size;

	if (digits > 2 * sizeof(params->salt))
		return usage_error("verity", "the salt is longer than %zu bytes",
				   sizeof(params->salt));
	if (digits % 2 || !parse_hex(settings->salt, params->salt, digits / 2))
		return usage_error("verity", "salt '%s' is not pairs of hex digits",
				   settings->salt);
	params->salt_size = digits / 2;
	return CARRY_ON;
}

static int run(const struct settings *settings, char *const *names, int count)
{
	struct kws_verity_params params = {};
	struct hash hash = { .op = "fsverity", .params = &params, .params_len = sizeof(params) };
	int status = parse_settings(settings, &params);

	if (status != CARRY_ON)
		return status;
	if (!count)
		return usage_error("verity", "no file given");
	hash.size = algorithms[params.hash_alg].size;
	return digest_files(&hash, names, count, print_digest);
}

int cmd_verity(int argc, char **argv)
{
	static const struct option options[] = {
		{ "hash-alg", required_argument, NULL, 'a' },
		{ "block-size", required_argument, NULL, 'b' },
		{ "salt", required_argument, NULL, 's' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	struct settings settings = { "sha256", "4096", "" };

	for (;;) {
		switch (next_option(argc, argv, ":h", options)) {
		case -1:
			return run(&settings, argv + optind, argc - optind);
		case 'a':
			settings.hash_alg = optarg;
			break;
		case 'b':
			settings.block_size = optarg;
			break;
		case 's':
			settings.salt = optarg;
			break;
		case 'h':
			puts(help);
			return EXIT_SUCCESS;
		default:
			return EXIT_USAGE;
		}
	}
}
