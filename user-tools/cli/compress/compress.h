/* SPDX-License-Identifier: MIT */
/* What the files of kws compress and kws decompress share. */
#ifndef KWS_CLI_COMPRESS_H
#define KWS_CLI_COMPRESS_H

#include <inttypes.h>

#include <libkws.h>
#include <linux/kws_codec.h>

#include "../common/output.h"

#define LZ4_FRAME_MAGIC		0x184d2204U
#define LZ4_LEGACY_MAGIC	0x184c2102U
#define ZSTD_FRAME_MAGIC	0xfd2fb528U
#define MAGIC_SIZE		4

/* A skippable frame is a magic number, a size of 4 bytes, and that many bytes of anything. */
#define SKIPPABLE_HEADER_SIZE	8

/* The largest window that libzstd decodes. */
#define MAX_WINDOW ((uint64_t)1 << (sizeof(size_t) > 4 ? 31 : 30))

/* The starts of messages. Each takes an offset in the input. */
#define CORRUPT_AT "corrupt at byte %" PRIu64 ": "
#define FALSE_SIZE CORRUPT_AT "the frame claims %" PRIu64 " bytes and holds %" PRIu64
#define NEEDS_DICTIONARY "the frame at byte %" PRIu64 " needs a dictionary, and kws takes none"

static inline uint64_t get_le(const uint8_t *bytes, size_t count)
{
	uint64_t value = 0;

	while (count--)
		value = value << 8 | bytes[count];
	return value;
}

/* queue.c: chunks run in parallel, and are retired in the order that they came. */

struct chunk;
struct stream;

/* Called once all earlier chunks are retired, unless the stream has failed. */
typedef bool retire_fn(struct stream *stream, const struct chunk *chunk);

struct chunk {
	uint8_t *in;		/* room for KWS_CODEC_MAX_PACKED bytes */
	size_t in_len;
	uint8_t *out;		/* likewise */
	size_t out_len;		/* the room that the operation gets, then what it wrote */
	uint64_t offset;	/* in the input, for messages */
	retire_fn *retire;
};

enum codec_op {
	OP_NONE,		/* the chunk only takes its turn */
	OP_LZ4_COMPRESS,
	OP_LZ4_DECOMPRESS,
	OP_ZSTD_COMPRESS,
	OP_ZSTD_DECOMPRESS,
	NR_CODEC_OPS
};

struct queue;

struct queue *queue_new(int dev, unsigned int workers);
void queue_free(struct queue *queue);
/* The chunk to fill next, or NULL if the stream has failed. */
struct chunk *queue_next(struct stream *stream);
/* Starts the chunk that queue_next() gave. */
bool queue_push(struct stream *stream, enum codec_op op);
/* Leaves no chunk pushed. False if the stream has failed. */
bool queue_drain(struct stream *stream);

/* stream.c: one input on its way to one output. False means failed, and reported. */

struct codec_settings {
	const char *algorithm;	/* NULL to decompress */
	const char *output;	/* NULL for the default, or "-" */
	size_t chunk_size;
	struct kws_zstd_params zstd;
	uint64_t max_window;
	bool force;
	bool remove;
	bool test;
	bool quiet;
	bool verbose;
};

struct stream {
	const struct codec_settings *settings;
	struct queue *queue;
	struct output *output;	/* NULL to discard */
	const char *name;
	int fd;
	bool may_stall;		/* the input is not a regular file */
	bool failed;
	bool ended;		/* read() has returned 0 */
	void *format;		/* what a format's retire functions share */

	uint8_t *buffer;	/* read and not yet taken: from @start up to @end */
	size_t start;
	size_t end;

	uint64_t taken;
	uint64_t written;
	uint64_t kernel_chunks;
	uint64_t library_frames;
	const char *library_reason;	/* the last one given */
};

/* The most that can be looked at without being taken. */
#define STREAM_MAX_PEEK KWS_CODEC_MAX_PACKED

/* How many of the next @count bytes are at stream_data(): fewer only at the end or on failure. */
size_t stream_peek(struct stream *stream, size_t count);
/* When to stop waiting for a slow input, if the wait starts now. */
uint64_t stream_deadline(void);
/* Holds more than before, unless the input ends or has nothing by @deadline. */
bool stream_peek_more(struct stream *stream, uint64_t deadline);
/* As stream_peek(), and fails the stream if the input ends first. */
bool stream_need(struct stream *stream, size_t count);
void stream_take(struct stream *stream, size_t count);
/* Takes up to @count bytes into @bytes; fewer only at the end or on failure. */
size_t stream_read(struct stream *stream, uint8_t *bytes, size_t count);
bool stream_write(struct stream *stream, const uint8_t *bytes, size_t count);
/* A retire function that writes the operation's output. */
bool stream_write_chunk(struct stream *stream, const struct chunk *chunk);
/* Reports "NAME: MESSAGE", unless the stream has failed already. Returns false. */
bool stream_fail(struct stream *stream, const char *format, ...) PRINTF_LIKE(2, 3);
/* For faults in the input: as stream_fail(), once the chunks before the fault are retired. */
bool stream_refuse(struct stream *stream, const char *format, ...) PRINTF_LIKE(2, 3);
bool stream_refuse_short(struct stream *stream);
/* Reads a chunk to compress and pushes it. False at the end of the input, too. */
bool stream_push_plain(struct stream *stream, enum codec_op op, retire_fn *retire, bool even_empty);
/* Counts a frame that @library decodes, and tells the @reason under -v. */
void stream_note_library(struct stream *stream, uint64_t offset, const char *library,
			 const char *reason);
/* The same for the frame at stream_data(), once all chunks are retired. */
bool stream_use_library(struct stream *stream, const char *library, const char *reason);

/* Good until the next peek or read. */
static inline uint8_t *stream_data(const struct stream *stream)
{
	return stream->buffer + stream->start;
}

static inline size_t stream_held(const struct stream *stream)
{
	return stream->end - stream->start;
}

/* file.c */

/* The algorithm that the suffix of @path stands for, or NULL. */
const char *algorithm_of_name(const char *path);
/* @name may be "-". Reports a failure. */
bool convert_file(const struct codec_settings *settings, struct queue *queue, const char *name);

/* The formats. Each starts at a frame's magic number, and may leave chunks pushed. */

/* frames.c: any frames, up to the end of the input */
bool decode_frames(struct stream *stream);

/* lz4.c */
struct lz4_content;

bool lz4_encode(struct stream *stream);
struct lz4_content *lz4_content_new(void);
void lz4_content_free(struct lz4_content *content);
/* Needs a struct lz4_content as the stream's @format. */
bool lz4_decode_frame(struct stream *stream);

/* zstd.c */
struct zstd_frame {
	uint64_t content_size;	/* if @sized */
	uint64_t window;
	size_t header_size;
	bool sized;
	bool checksum;
};

bool zstd_encode(struct stream *stream);
/* Reads the header at stream_data(), and holds it to the user's limits. */
bool zstd_peek_header(struct stream *stream, struct zstd_frame *frame);
bool zstd_decode_frame(struct stream *stream);

/* marks.c: the frames around the frames of one input, which show a cut between them */

#define START_MARK_SIZE	18
#define END_MARK_SIZE	24

extern const uint8_t start_mark[START_MARK_SIZE];

/* What a reader knows of the marks so far. */
struct marks {
	bool open;	/* a start mark waits for its end mark */
	uint64_t start;	/* the offset of that start mark */
};

/* @distance is from the start mark's first byte to this mark's. */
void end_mark_make(uint8_t bytes[END_MARK_SIZE], uint64_t distance);
/* Whether the frame at stream_data() is a start mark. */
bool marks_at_start(struct stream *stream);
bool marks_take_start(struct stream *stream, struct marks *marks);
/* Checks the skippable frame at stream_data() if it is an end mark. Takes nothing. */
bool marks_check_frame(struct stream *stream, struct marks *marks);
/* For the end of the input. */
bool marks_check_closed(struct stream *stream, const struct marks *marks);

/* library.c: what the kernel does not decode */
bool lz4_decode_linked(struct stream *stream);
bool lz4_decode_legacy(struct stream *stream);
bool zstd_decode_serially(struct stream *stream, const char *reason);
/* A retire function for a whole frame that the kernel has refused. */
bool zstd_decode_refused(struct stream *stream, const struct chunk *chunk);

#endif
