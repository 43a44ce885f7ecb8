// SPDX-License-Identifier: MIT
/* Sending files to /dev/kws in batches, and getting their digests back in order. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "device.h"

/*
 * A batch prints nothing until it ends. So it closes at BATCH_FILES, or at
 * BATCH_BYTES if by then it has enough files to keep every worker busy.
 */
#define BATCH_FILES 1024
#define BATCH_BYTES ((uint64_t)1 << 30)
#define BATCH_FILES_PER_WORKER 4

static void report_open_error(int error)
{
	bool absent = error == ENOENT || error == ENODEV || error == ENXIO;

	if (error == EACCES || error == EPERM)
		report("%s: %s: run as root, or have root grant read and write access to it",
		       KWS_DEVICE_PATH, strerror(error));
	else if (!absent)
		report("%s: %s", KWS_DEVICE_PATH, strerror(error));
	else if (module_loaded("kws_dev"))
		report("%s: %s, though kws_dev is loaded: mount devtmpfs, or %s", KWS_DEVICE_PATH,
		       strerror(error), "pass the device into this container");
	else
		report("the %s modules are not loaded: run 'modprobe kws_ops' as root to load them",
		       module_loaded("kws") ? "kws_dev and kws_ops" : "kws, kws_dev and kws_ops");
}

int device_open(struct kws_info *info)
{
	int dev = kws_open();
	int err;

	if (dev < 0) {
		report_open_error(-dev);
		return -1;
	}
	err = kws_get_info(dev, info);
	if (err) {
		report("%s: %s", KWS_DEVICE_PATH, strerror(-err));
		close(dev);
		return -1;
	}
	return dev;
}

bool digester_open(struct digester *digester)
{
	digester->dev = device_open(&digester->info);
	if (digester->dev < 0)
		return false;
	digester->capacity = MIN(BATCH_FILES, digester->info.max_batch_entries);
	digester->requests = must(calloc(digester->capacity, sizeof(*digester->requests)));
	digester->entries = must(calloc(digester->capacity, sizeof(*digester->entries)));
	digester->count = 0;
	digester->bytes = 0;
	return true;
}

bool digester_prepare(struct digester *digester, struct hash *hash)
{
	struct kws_op_info op;
	int err;

	if (hash->id)
		return true;
	err = kws_find_op(digester->dev, hash->op, &op);
	if (!err)
		hash->id = op.id;
	else if (err == -ENOENT && !module_loaded("kws_ops"))
		report_not_loaded("kws_ops");
	else
		report("cannot find the operation '%s': %s", hash->op, strerror(-err));
	return !err;
}

/* The device gives some errnos a meaning that strerror() would hide. */
static const char *device_error(int error)
{
	switch (error) {
	case ENOENT:
		return "the operation has been unloaded: run 'modprobe kws_ops' as root";
	case ENOPKG:
		return "the kernel lacks this hash algorithm: load its crypto module";
	case EAGAIN:
		return "this user has too much open on the device: see 'kws info', and try again";
	default:
		return strerror(error);
	}
}

static void digest_alone(struct digester *digester, struct request *request, int fd)
{
	const struct hash *hash = request->hash;
	int ret = kws_digest_fd(digester->dev, hash->id, hash->params, hash->params_len, fd,
				request->digest, hash->size);

	request->error = ret < 0 ? device_error(-ret) : NULL;
}

void digester_flush(struct digester *digester)
{
	int ret;

	if (!digester->count)
		return;
	ret = kws_run_batch(digester->dev, digester->entries, digester->count, NULL);
	for (size_t i = 0; i < digester->count; i++) {
		const struct kws_entry *entry = &digester->entries[i];
		struct request *request = &digester->requests[i];

		if (entry->status == -ESPIPE)
			digest_alone(digester, request, entry->src.fd);
		else if (entry->status == -ECANCELED && ret < 0)
			request->error = device_error(-ret);
		else if (entry->status)
			request->error = device_error(-entry->status);
		close(entry->src.fd);
		digester->done(request, digester->context);
		free(request->name);
	}
	digester->count = 0;
	digester->bytes = 0;
	flush_output();
}

static void add_to_batch(struct digester *digester, const struct request *original, int fd,
			 uint64_t size)
{
	struct request *request = &digester->requests[digester->count];
	const struct hash *hash = original->hash;

	*request = *original;
	request->name = must(strdup(original->name));
	digester->entries[digester->count++] = (struct kws_entry){
		.op = hash->id,
		.params = (uintptr_t)hash->params,
		.params_len = hash->params_len,
		.src = kws_file(fd, 0, KWS_TO_EOF),
		.dst = kws_memory(request->digest, hash->size),
	};
	digester->bytes += size;
	if (digester->count == digester->capacity ||
	    (digester->bytes >= BATCH_BYTES &&
	     digester->count / BATCH_FILES_PER_WORKER >= digester->info.workers))
		digester_flush(digester);
}

/* Meeting the descriptor limit is the one sure way to learn how much of it is free. */
static int open_input(struct digester *digester, const char *name)
{
	for (;;) {
		int fd = open(name, O_RDONLY | O_CLOEXEC | O_NOCTTY);

		if (fd >= 0 || (errno != EMFILE && errno != ENFILE) || !digester->count)
			return fd < 0 ? -errno : fd;
		digester_flush(digester);
	}
}

bool digester_add(struct digester *digester, const struct request *request)
{
	bool standard_input = !strcmp(request->name, "-");
	int fd = standard_input ? STDIN_FILENO : open_input(digester, request->name);
	struct request alone = *request;
	struct stat file;

	if (fd >= 0 && !standard_input && !fstat(fd, &file) && S_ISREG(file.st_mode)) {
		add_to_batch(digester, request, fd, file.st_size);
		return !ferror(stdout);
	}
	/* A pipe is drained before the next file is opened, since one writer may feed both. */
	digester_flush(digester);
	if (fd < 0)
		alone.error = strerror(-fd);
	else
		digest_alone(digester, &alone, fd);
	if (fd >= 0 && !standard_input)
		close(fd);
	digester->done(&alone, digester->context);
	return flush_output();
}

void digester_close(struct digester *digester)
{
	digester_flush(digester);
	free(digester->entries);
	free(digester->requests);
	close(digester->dev);
}

struct printer {
	void (*print)(const struct request *request);
	int status;
};

static void print_or_report(const struct request *request, void *context)
{
	struct printer *printer = context;

	if (request->error) {
		report("%s: %s", request->name, request->error);
		printer->status = EXIT_FAILURE;
	} else {
		printer->print(request);
	}
}

int digest_files(struct hash *hash, char *const *names, int count,
		 void (*print)(const struct request *request))
{
	struct printer printer = { print, EXIT_SUCCESS };
	struct digester digester = { .done = print_or_report, .context = &printer };
	bool good;

	if (!digester_open(&digester))
		return EXIT_FAILURE;
	good = digester_prepare(&digester, hash);
	for (int i = 0; good && i < count; i++)
		good = digester_add(&digester, &(struct request){ .hash = hash, .name = names[i] });
	digester_close(&digester);
	return good ? printer.status : EXIT_FAILURE;
}
