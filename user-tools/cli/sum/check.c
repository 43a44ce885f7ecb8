// SPDX-License-Identifier: MIT
/* kws sum -c: what is printed and what fails follow sha256sum. */
#include <errno.h>
#include <string.h>

#include "../common/digests.h"
#include "check.h"

enum verdict { GOOD, DIFFERENT, UNREADABLE, VERDICT_COUNT };

struct checker {
	const struct check_options *options;
	struct runner runner;
	uint32_t ops[HASH_COUNT];	/* 0 until a line needs it */
	struct list_reader reader;
	/* What became of the current list's lines. */
	struct {
		unsigned long verdicts[VERDICT_COUNT];
		unsigned long entries;
		unsigned long bad_lines;
	} tally;
};

static void print_verdict(const struct check_options *options, const struct request *request,
			  enum verdict verdict, const char *error)
{
	static const char *const as_text[] = { "OK", "FAILED", "FAILED open or read" };
	static const char *const as_json[] = { "ok", "different", "unreadable" };
	const struct list_entry *expected = request->note;
	struct json_object *object;

	if (options->show == SHOW_NOTHING || (options->show == SHOW_FAILURES && verdict == GOOD))
		return;
	if (!options->json) {
		list_print_verdict(request->name, as_text[verdict]);
		return;
	}
	object = digest_to_json(request, expected->hash->op, error);
	json_add_hex(object, "expected", expected->digest, expected->hash->size);
	json_add_text(object, "status", as_json[verdict]);
	json_print(object);
}

static void judge(const struct request *request, void *context)
{
	const struct list_entry *expected = request->note;
	const struct kws_input *input = &request->input;
	struct checker *checker = context;
	enum verdict verdict = UNREADABLE;
	char *error;

	if (checker->options->ignore_missing && !input->opened && input->status == -ENOENT)
		return;
	error = request_error(request);
	if (error)
		report("%s: %s", request->name, error);
	else
		verdict = memcmp(input->out, expected->digest, input->out_size) ? DIFFERENT : GOOD;
	checker->tally.verdicts[verdict]++;
	print_verdict(checker->options, request, verdict, error);
	free(error);
}

static bool summarise(const struct checker *checker, const char *name)
{
	const unsigned long *verdicts = checker->tally.verdicts;
	unsigned long bad_lines = checker->tally.bad_lines;
	bool failed = verdicts[DIFFERENT] || verdicts[UNREADABLE];

	if (!checker->tally.entries) {
		report("%s: no checksums found, so nothing was checked", name);
	} else if (checker->options->show != SHOW_NOTHING) {
		if (!verdicts[GOOD] && !failed)
			report("%s: every file is missing, so nothing was checked", name);
		else if (failed || bad_lines)
			report("%s: %lu OK, %lu different, %lu unreadable, %lu bad line%s", name,
			       verdicts[GOOD], verdicts[DIFFERENT], verdicts[UNREADABLE], bad_lines,
			       bad_lines == 1 ? "" : "s");
	}
	return verdicts[GOOD] && !failed && !(checker->options->strict && bad_lines);
}

static bool add_entry(struct checker *checker, const struct list_entry *entry)
{
	uint32_t *id = &checker->ops[entry->hash - hashes];
	struct request request = {
		.name = entry->name,
		.listed = true,
		.input.out_size = entry->hash->size,
		.note = entry,
		.note_size = sizeof(*entry),
	};
	struct kws_op_info op;

	if (!*id) {
		if (!runner_flush(&checker->runner) ||
		    !device_find_op(checker->runner.dev, entry->hash->op, &op))
			return false;
		*id = op.id;
	}
	request.input.op = *id;
	checker->tally.entries++;
	return runner_add(&checker->runner, &request);
}

/* Returns false if the rest of the list is not worth reading. */
static bool take_line(struct checker *checker, const struct lines *lines, char *line)
{
	const struct check_options *options = checker->options;
	struct list_entry entry;
	const char *error = list_parse(&checker->reader, line, &entry);

	if (!error && lines->file == stdin && !strcmp(entry.name, "-"))
		error = "'-' cannot be checked, because standard input is the list";
	if (!error)
		return add_entry(checker, &entry);

	checker->tally.bad_lines++;
	if (options->show == SHOW_NOTHING)
		return true;
	if (!runner_flush(&checker->runner))
		return false;
	report("%s:%lu: %s", lines->name, lines->number, error);
	return true;
}

/* Even with --status, since files went unchecked and the user did not choose that. */
static void suggest_algorithms(const struct list_reader *reader, const char *name)
{
	char names[64] = "", *end = names;

	if (!(reader->seen & ~reader->accepted))
		return;
	for (const struct hash *hash = hashes; hash < hashes + HASH_COUNT; hash++)
		if (reader->seen & hash_bit(hash))
			end = stpcpy(stpcpy(end, end == names ? "" : ","), hash->op);
	report("%s: weaker digests than SHA-256 were not checked: to accept them, give -a %s", name,
	       names);
}

static bool check_list(struct checker *checker, const char *path)
{
	unsigned int algorithms = checker->options->algorithms;
	struct lines lines;
	bool whole;
	char *line;

	if (!lines_open(&lines, path))
		return false;
	/* Before version 9, sha256sum did not escape a CR in a name. */
	lines.prefer_lf = true;
	checker->reader = (struct list_reader){ .accepted = algorithms ?: hash_bit(&hashes[0]) };
	memset(&checker->tally, 0, sizeof(checker->tally));
	do {
		line = lines_read_content(&lines);
	} while (line && take_line(checker, &lines, line));
	lines_close(&lines);
	whole = runner_flush(&checker->runner) && !line;
	if (lines.error)
		report("%s:%lu: %s", lines.name, lines.number, lines.error);
	if (!algorithms)
		suggest_algorithms(&checker->reader, lines.name);
	return whole && summarise(checker, lines.name) && !lines.error;
}

int check_lists(const struct check_options *options, struct names *names)
{
	struct checker checker = { options, .runner = { .done = judge, .context = &checker } };
	struct name name;
	bool good;

	if (!runner_open(&checker.runner, 0))
		return EXIT_FAILURE;
	good = names_open(names);
	while (!checker.runner.stopped && names_next(names, &name)) {
		if (name.error)
			report("%s: %s", name.path, name.error);
		if (name.error || !check_list(&checker, name.path))
			good = false;
	}
	names_close(names);
	return runner_close(&checker.runner) && good ? EXIT_SUCCESS : EXIT_FAILURE;
}
