// SPDX-License-Identifier: MIT
/* kws top: a frame as lines of text. Columns keep their widths, so that nothing jumps. */
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "top.h"

/* A worker's line but for its pool and its bar. */
#define WORKER_WIDTH	63
#define MIN_POOL_WIDTH	7
#define MIN_BAR_WIDTH	4
#define MAX_BAR_WIDTH	20
#define CELL_WIDTH	13
/* Of one CPU. Less than this is shown as 0%. */
#define IDLE_SHARE	0.005

/* Returned by value, so that a call of printf() can have several. */
struct word {
	char text[40];
};

struct layout {
	int pool;
	int bar;
	bool rounded;		/* for people, rather than for programs */
};

static struct layout lay_out(const struct frame *frame, int width)
{
	struct layout layout = { .pool = MIN_POOL_WIDTH, .rounded = width };
	int spare = width - WORKER_WIDTH;

	for (size_t i = 0; i < frame->pools.count; i++)
		layout.pool = MAX(layout.pool, (int)strlen(frame->pools.pool[i].name));
	if (width)
		layout.pool = MIN(layout.pool, MAX(spare - MIN_BAR_WIDTH - 1, MIN_POOL_WIDTH));
	if (spare - layout.pool > MIN_BAR_WIDTH)
		layout.bar = MIN(spare - layout.pool - 1, MAX_BAR_WIDTH);
	return layout;
}

/* Pools' names are ASCII. One that is cut ends in a plus. */
static struct word pool_name(const struct layout *layout, const char *name)
{
	struct word word;

	snprintf(word.text, sizeof(word.text), "%-*.*s", layout->pool, layout->pool, name);
	if (strlen(name) > strlen(word.text))
		word.text[strlen(word.text) - 1] = '+';
	return word;
}

/* Rounded, this takes at most four columns. */
static struct word amount(const struct layout *layout, double value)
{
	const char *unit = " kMGTPE";
	struct word word;
	bool tenths;

	for (; layout->rounded && value >= (*unit == ' ' ? 9999.5 : 999.5) && unit[1]; unit++)
		value /= 1000;
	tenths = value < 9.95 && (*unit != ' ' || value != floor(value));
	snprintf(word.text, sizeof(word.text), "%.*f%.*s", tenths, value, *unit != ' ', unit);
	return word;
}

static struct word duration(const struct layout *layout, double ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	struct word word = { "-" };
	size_t unit = 0;

	if (ns < 0)
		return word;
	if (!layout->rounded) {
		snprintf(word.text, sizeof(word.text), "%.1f", ns / 1000);
		return word;
	}
	for (; ns >= 999.5 && unit < ARRAY_SIZE(units) - 1; unit++)
		ns /= 1000;
	snprintf(word.text, sizeof(word.text), "%.*f%s", unit && ns < 99.95, ns, units[unit]);
	return word;
}

static struct word cpu_name(const struct worker_rates *rates)
{
	struct word word = { "all" };

	if (rates->worker)
		snprintf(word.text, sizeof(word.text), "%" PRIu64, rates->worker->cpu);
	return word;
}

static struct word busy_share(const struct worker_rates *rates)
{
	struct word word = { "off" };

	/* A worker that has lost its CPU still finishes what it had begun. */
	if (!rates->worker || rates->worker->online || rates->busy > 0)
		snprintf(word.text, sizeof(word.text), "%.0f%%", 100 * rates->busy);
	return word;
}

/* With a space before it, unless there is no room for one. */
static struct word bar(const struct layout *layout, double busy)
{
	struct word word = {};

	if (layout->bar) {
		memset(word.text, ' ', 1 + layout->bar);
		memset(word.text + 1, '|', lround(busy * layout->bar));
	}
	return word;
}

static void add_line(struct lines *lines, bool strong, char *text)
{
	lines->line = grow(lines->line, lines->count, sizeof(*lines->line));
	lines->line[lines->count++] = (struct line){ printable_text(text), strong };
	free(text);
}

#define WORKER_FORMAT "%s %4s %4s%s %5s %7s %5s %5s %7s %5s %5s %6s"

static struct lines worker_headings(const struct layout *layout, const char *legend)
{
	int indent = layout->pool + (int)strlen(bar(layout, 0).text) + 24;
	struct lines lines = { .headings = 2 };

	add_line(&lines, false,
		 format_text("%-*s ------ steals a second, by tier ------", indent, legend));
	add_line(&lines, true,
		 format_text(WORKER_FORMAT, pool_name(layout, "POOL").text, "CPU", "BUSY",
			     bar(layout, 0).text, "DEPTH", "TASKS/s", "CPU", "SMT", "CLUSTER",
			     "LLC", "NODE", "REMOTE"));
	return lines;
}

static void add_worker(struct lines *lines, const struct layout *layout,
		       const struct worker_rates *rates)
{
	struct word steals[NR_TIERS];

	for (int tier = 0; tier < NR_TIERS; tier++)
		steals[tier] = amount(layout, rates->steals[tier]);
	add_line(lines, !rates->worker,
		 format_text(WORKER_FORMAT, pool_name(layout, rates->pool->name).text,
			     cpu_name(rates).text, busy_share(rates).text,
			     bar(layout, rates->busy).text,
			     amount(layout, (double)rates->depth).text,
			     amount(layout, rates->tasks).text, steals[TIER_CPU].text,
			     steals[TIER_SMT].text, steals[TIER_CLUSTER].text,
			     steals[TIER_LLC].text, steals[TIER_NODE].text,
			     steals[TIER_REMOTE].text));
}

struct lines worker_lines(const struct frame *frame, int width)
{
	struct layout layout = lay_out(frame, width);
	struct lines lines = worker_headings(&layout, "workers");

	for (size_t i = 0; i < frame->nr_workers; i++)
		add_worker(&lines, &layout, &frame->workers[i]);
	return lines;
}

static void add_cells(struct lines *lines, const struct layout *layout,
		      const struct worker_rates *rates, size_t count)
{
	char *text = NULL;
	size_t size = 0;
	FILE *line = must(open_memstream(&text, &size));

	for (size_t i = 0; i < count; i++)
		fprintf(line, "%3s:%4s %-4s", cpu_name(&rates[i]).text, busy_share(&rates[i]).text,
			amount(layout, (double)rates[i].depth).text);
	fclose(line);
	add_line(lines, false, must(text));
}

static struct lines grid_lines(const struct frame *frame, int width, bool fold)
{
	struct layout layout = lay_out(frame, width);
	struct lines lines = worker_headings(&layout, "workers, as CPU: BUSY DEPTH");
	size_t across = MAX(width / CELL_WIDTH, 1);

	for (size_t i = 0; i < frame->nr_workers; i += 1 + frame->workers[i].pool->nr_workers) {
		const struct worker_rates *sum = &frame->workers[i];
		size_t count = sum->pool->nr_workers;

		add_worker(&lines, &layout, sum);
		if (fold && sum->busy * (double)count < IDLE_SHARE && !sum->depth)
			continue;
		for (size_t done = 0; done < count; done += across)
			add_cells(&lines, &layout, sum + 1 + done, MIN(across, count - done));
	}
	return lines;
}

struct lines compact_lines(const struct frame *frame, int width, int height)
{
	struct lines lines = grid_lines(frame, width, false);

	if ((int)lines.count <= height)
		return lines;
	lines_free(&lines);
	return grid_lines(frame, width, true);
}

static struct word queue_id(const struct queue *queue)
{
	struct word word;

	snprintf(word.text, sizeof(word.text), "%" PRIu64, queue->id);
	return word;
}

/* The name is last, since it can hold anything, spaces and wide characters too. */
#define QUEUE_FORMAT "%s %4s %-6s %5s %8s %7s %7s %7s  %s"

struct lines queue_lines(const struct frame *frame, int width)
{
	struct layout layout = lay_out(frame, width);
	struct lines lines = { .headings = 1 };

	add_line(&lines, true,
		 format_text(QUEUE_FORMAT, pool_name(&layout, "POOL").text, "ID", "PRIO", "LIMIT",
			     "SUBMIT/s", "START/s", "BACKLOG", layout.rounded ? "WAIT" : "WAIT/us",
			     "QUEUE"));
	for (size_t i = 0; i < frame->nr_queues; i++) {
		const struct queue_rates *rates = &frame->queues[i];
		const struct queue *queue = rates->queue;
		struct word limit = { "-" };

		if (queue->max_active)
			limit = amount(&layout, (double)queue->max_active);
		add_line(&lines, false,
			 format_text(QUEUE_FORMAT, pool_name(&layout, rates->pool->name).text,
				     queue_id(queue).text, queue->priority, limit.text,
				     amount(&layout, rates->submitted).text,
				     amount(&layout, rates->started).text,
				     amount(&layout, (double)queue->backlog).text,
				     duration(&layout, rates->wait_ns).text, queue->name));
	}
	return lines;
}

#define JOB_FORMAT "%s %4s %4s %5s %7s %5s %*s %-13s  %s"

struct lines job_lines(const struct frame *frame, int width)
{
	struct layout layout = lay_out(frame, width);
	const char *oldest = layout.rounded ? " OLDEST" : "OLDEST/ms";
	struct lines lines = { .headings = 1 };

	add_line(&lines, true,
		 format_text(JOB_FORMAT, pool_name(&layout, "POOL").text, "ID", "RUN", "SLEEP",
			     "THREADS", "CPU", 0, oldest, "WHY", "QUEUE"));
	for (size_t i = 0; i < frame->nr_queues; i++) {
		const struct queue_rates *rates = &frame->queues[i];
		const struct queue *queue = rates->queue;
		const char *why = queue->oldest.state;
		double waited = why ? 1e6 * (double)queue->oldest.number : -1;
		struct word cpu, age = duration(&layout, waited);
		char *text;

		if (!queue->threads && !why && rates->cpus < IDLE_SHARE)
			continue;
		if (why && !layout.rounded)
			age = amount(&layout, (double)queue->oldest.number);
		snprintf(cpu.text, sizeof(cpu.text), "%.0f%%", 100 * rates->cpus);
		add_line(&lines, false,
			 format_text(JOB_FORMAT, pool_name(&layout, rates->pool->name).text,
				     queue_id(queue).text,
				     amount(&layout, (double)queue->running).text,
				     amount(&layout, (double)queue->sleeping).text,
				     amount(&layout, (double)queue->threads).text, cpu.text,
				     (int)strlen(oldest), age.text, why ?: "-", queue->name));
		text = describe_queue(queue);
		for (char *rest = text; rest && *rest;)
			add_line(&lines, false, must(strdup(strsep(&rest, "\n"))));
		free(text);
	}
	return lines;
}

void lines_free(struct lines *lines)
{
	for (size_t i = 0; i < lines->count; i++)
		free(lines->line[i].text);
	free(lines->line);
}
