// SPDX-License-Identifier: MIT
/*
 * ioctl_fuzz SECONDS SEED: a fuzzer of the ioctls that knows their structs.
 *
 * In each round, threads make random calls on one new descriptor, while another
 * changes files, mappings, limits and registrations under them, and sends signals.
 * Batches are built valid. A "wild" one is then damaged, and may give any documented
 * error. A "tame" one is not, and what it gives must be right. After a round nothing
 * may be held. The seed fixes each thread's choices, but not how threads interleave.
 */
#include <pthread.h>
#include <stdatomic.h>

#include "ioctl_rig.h"

#define THREADS 3
#define CALLS_PER_ROUND 100
#define SLOTS 12
#define MAX_ENTRIES 300
/* A round's ids start from 1, and stay well below this. */
#define MAX_ID 3000
#define OUTPUT_SIZE 512
#define WILD_SIZE (6 * MIB)
/* No index into a damaged array, and no damaged length, reaches past this. */
#define MOAT_SIZE (8ULL << 30)

#define PICK(...) ((__VA_ARGS__)[below(ARRAY_SIZE(__VA_ARGS__))])

/* The memory of one tame batch. Whoever gets its report frees it. */
struct slot {
	atomic_bool taken;
	uint32_t count;
	struct kws_entry entries[MAX_ENTRIES];
	uint8_t outputs[MAX_ENTRIES][OUTPUT_SIZE + 1];
};

static struct slot slots[SLOTS];
/* All that a wild batch can address, between two moats. */
static uint8_t *wild;
static int stable_file, changing_file, descriptors[10];
static _Atomic uint32_t ops[32], ids[16], nr_ops, reverse_id;
static atomic_ulong calls, verified, outcomes[256];
static atomic_int at_work;
static pthread_t threads[THREADS];
static uint64_t round_seed;
static __thread uint64_t random_state;

static void __attribute__((noreturn)) die(const char *what, long value)
{
	printf("fuzz: with seed %llu: %s: %ld\n", (unsigned long long)round_seed, what, value);
	exit(1);
}

/* SplitMix64. */
static uint64_t random64(void)
{
	uint64_t z = random_state += 0x9e3779b97f4a7c15;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
	z = (z ^ z >> 27) * 0x94d049bb133111eb;
	return z ^ z >> 31;
}

static uint32_t below(uint64_t limit)
{
	return random64() % limit;
}

static bool one_in(unsigned int n)
{
	return !below(n);
}

/* Never an address of ours, so that the kernel cannot be told to write over the fuzzer. */
static uint64_t edge(void)
{
	static const uint64_t edges[] = {
		1, 2, 32, 104, PAGE, 64 * KIB, MIB, 2 * MIB, 5 * MIB, 1ULL << 31, 1ULL << 32,
		1ULL << 63, 0xffff888000000000, UINT64_MAX,
	};

	return PICK(edges) + below(3) - 1;
}

static void note(int err)
{
	static const int documented[] = {
		0, ENOTTY, E2BIG, EOPNOTSUPP, EINVAL, EMSGSIZE, EOVERFLOW, EFAULT, ENOENT, EPERM,
		ESRCH, EBADF, EISDIR, ESPIPE, ENOSPC, EBADMSG, EAGAIN, EINTR, ETIME, ECANCELED,
		ENOMEM,
	};

	for (size_t i = 0; i < ARRAY_SIZE(documented); i++) {
		if (err == -documented[i]) {
			outcomes[-err]++;
			return;
		}
	}
	die("an error that is not documented", err);
}

static int call(unsigned long request, void *arg)
{
	int err = try_ioctl(request, arg);

	calls++;
	note(err);
	return err;
}

static void remember(uint32_t id)
{
	if (id)
		PICK(ids) = id;
}

static void give_up(uint32_t id)
{
	struct kws_cancel arg = { .size = sizeof(arg), .id = id };

	call(KWS_IOCTL_CANCEL, &arg);
}

static void list_ops(void)
{
	struct kws_op_info op = {};
	uint32_t count = 0;

	while (count < ARRAY_SIZE(ops) && !kws_next_op(dev, op.id, &op)) {
		ops[count++] = op.id;
		if (!strcmp(op.name, "test-reverse"))
			reverse_id = op.id;
	}
	if (count)
		nr_ops = count;
}

static uint32_t some_count(void)
{
	return one_in(30) ? below(MAX_ENTRIES + 1) : below(8);
}

static size_t some_length(void)
{
	return one_in(600) ? 2 * MIB + below(2 * PAGE) - PAGE : below(one_in(8) ? 5 * PAGE : 300);
}

static void build_tame(struct slot *slot)
{
	slot->count = some_count();
	for (uint32_t i = 0; i < slot->count; i++) {
		bool reversing = one_in(3);
		size_t from = below(MIB), len = reversing ? below(OUTPUT_SIZE + 1) : some_length();
		struct kws_buffer src = one_in(3) ? kws_file(stable_file, from, len) :
						    kws_memory(data + from, len);

		slot->entries[i] = entry_for(reversing ? reverse_id : crc32c, src, slot->outputs[i],
					     OUTPUT_SIZE + 1);
		slot->entries[i].user_data = from;
		slot->entries[i].status = 1;
		memset(slot->outputs[i], 0xa5, OUTPUT_SIZE + 1);
	}
}

static void check_tame(const struct slot *slot, uint32_t failed)
{
	for (uint32_t i = 0; i < slot->count; i++) {
		const struct kws_entry *entry = &slot->entries[i];
		const uint8_t *input = data + entry->user_data, *output = slot->outputs[i];
		size_t len = entry->src.len;
		int status = entry->status;

		note(status);
		if (status && status != -ECANCELED && status != -EPERM &&
		    (status != -ENOENT || entry->op == crc32c))
			die("a valid entry failed", status);
		if (entry->in_len != (status ? 0 : len) ||
		    entry->out_len != (status ? 0 : entry->op == crc32c ? 4 : len))
			die("a wrong length in entry", i);
		if (output[entry->out_len] != 0xa5)
			die("a write past the output of entry", i);
		if (!status && !(entry->op == crc32c ? crc_in(output) == crc_extend(0, input, len) :
						       is_reversed(output, input, len)))
			die("a wrong answer in entry", i);
		failed -= status != 0;
		verified += !status;
	}
	if (failed)
		die("the count of failures is off by", (int)failed);
}

static void start_tame(void)
{
	struct slot *slot = &PICK(slots);
	struct kws_batch batch;
	int err;

	if (atomic_exchange(&slot->taken, true))
		return;
	build_tame(slot);
	batch = batch_for(slot->entries, slot->count);
	batch.user_data = (uintptr_t)slot;
	if (one_in(2)) {
		err = call(KWS_IOCTL_SUBMIT, &batch);
		remember(batch.id);
		if (!err)
			return;
	} else {
		while ((err = call(KWS_IOCTL_RUN, &batch)) == -EINTR)
			;
		if (!err)
			check_tame(slot, batch.failed);
	}
	/* Another thread can guess the id of an interrupted run, and take it away. */
	if (err && err != -EAGAIN && err != -ESRCH)
		die("a valid batch was refused", err);
	slot->taken = false;
}

static void take_report(const struct kws_wait *report)
{
	note(report->status);
	for (struct slot *slot = slots; slot < slots + SLOTS; slot++) {
		if (report->user_data != (uintptr_t)slot)
			continue;
		if (!slot->taken || (report->status && report->status != -ECANCELED))
			die("a second or a failed report", report->status);
		check_tame(slot, report->failed);
		slot->taken = false;
	}
}

static struct kws_buffer wild_memory(size_t len)
{
	return kws_memory(wild + (one_in(10) ? WILD_SIZE - below(2 * PAGE) : MIB + below(2 * MIB)),
			  len);
}

static struct kws_buffer wild_source(void)
{
	switch (below(6)) {
	case 0:
		return (struct kws_buffer){};
	case 1:
		return kws_file(PICK(descriptors), below(2 * PAGE), some_length());
	case 2:
		return kws_file(changing_file, below(2 * PAGE), KWS_TO_EOF);
	default:
		return wild_memory(some_length());
	}
}

static void damage(void *object, size_t size)
{
	uint32_t narrow = one_in(4) ? 1U << below(32) : edge();
	size_t at = 8UL * below(size / 8);
	uint64_t old, wide = edge();

	/* A pointer is replaced whole, or it could come to point at anything of ours. */
	memcpy(&old, (uint8_t *)object + at, 8);
	if (old - (uintptr_t)wild <= WILD_SIZE || one_in(3))
		memcpy((uint8_t *)object + at, &wide, 8);
	else
		memcpy((uint8_t *)object + at + 4UL * below(2), &narrow, 4);
}

static struct kws_entry wild_entry(uint32_t *params)
{
	struct kws_entry entry = {
		.op = ops[below(nr_ops)],
		.flags = one_in(5) ? KWS_ENTRY_MORE : 0,
		.src = wild_source(),
		.dst = wild_memory(one_in(8) ? below(64) : 64 * KIB),
		.stream = one_in(6) ? PICK(ids) : 0,
	};

	if (one_in(4)) {
		memset(params, 0, 64);
		for (int i = 0; i < 3; i++)
			params[i] = one_in(2) ? 0 : one_in(2) ? below(4) : 1U << below(15);
		entry.params = (uintptr_t)params;
		entry.params_len = below(17) * 4;
	}
	while (one_in(4))
		damage(&entry, sizeof(entry));
	return entry;
}

/* A struct with room for a tail, sometimes with a wrong size or a wrong field. */
union argument {
	struct kws_info info;
	struct kws_op_info op;
	struct kws_batch batch;
	struct kws_wait wait;
	struct kws_cancel cancel;
	uint8_t bytes[2 * PAGE];
};

static int wild_call(unsigned long request, union argument *arg, uint32_t size)
{
	arg->info.size = one_in(10) ? size + below(33) - 16 : size;
	if (one_in(6))
		damage(arg, size + 8);
	return call(request, arg);
}

static void start_wild(void)
{
	/* Arrays lie in the first MiB, where outputs do not, but threads can collide. */
	uint8_t *area = wild + 64 * KIB * below(16);
	uint32_t count = some_count(), stride = sizeof(struct kws_entry) + (one_in(8) ? 8 : 0);
	union argument arg = { .batch = batch_for(area, count) };
	bool submitting = one_in(2);
	int err;

	memset(area, 0, (size_t)count * stride);
	for (size_t i = 0; i < count; i++) {
		struct kws_entry entry = wild_entry((uint32_t *)(area + 40 * KIB + 64 * i));

		memcpy(area + i * stride, &entry, sizeof(entry));
	}
	arg.batch.entry_size = stride;
	arg.batch.id = one_in(12) ? PICK(ids) : 0;
	err = wild_call(submitting ? KWS_IOCTL_SUBMIT : KWS_IOCTL_RUN, &arg, sizeof(arg.batch));
	for (int tries = 0; err == -EINTR && tries < 3 && !one_in(4); tries++)
		err = call(KWS_IOCTL_RUN, &arg);
	remember(arg.batch.id);
	for (size_t i = 0; !err && !submitting && i < count; i++) {
		const struct kws_entry *entry = (const struct kws_entry *)(area + i * stride);
		int status = entry->status;

		remember(entry->stream);
		/* Counted and not judged, since another batch may have written here. */
		if (status < 0 && status > -(int)ARRAY_SIZE(outcomes))
			outcomes[-status]++;
	}
}

static void wait_a_little(void)
{
	union argument arg = { .wait = { .id = one_in(3) ? PICK(ids) : 0 } };

	arg.wait.deadline_ns = one_in(2) ? 0 : now() + below(SECOND / 200);
	if (!wild_call(KWS_IOCTL_WAIT, &arg, sizeof(arg.wait)))
		take_report(&arg.wait);
}

static void make_a_call(void)
{
	union argument arg = {};

	switch (below(16)) {
	case 0 ... 2:
		return start_tame();
	case 3 ... 7:
		return start_wild();
	case 8 ... 11:
		return wait_a_little();
	case 12:
		return give_up(PICK(ids) + below(2));
	case 13:
		arg.op = (struct kws_op_info){ .flags = below(2), .id = below(64), .name = "nop" };
		wild_call(KWS_IOCTL_OP_INFO, &arg, sizeof(arg.op));
		return list_ops();
	case 14:
		wild_call(KWS_IOCTL_INFO, &arg, sizeof(arg.info));
		poll(&(struct pollfd){ .fd = dev, .events = POLLIN | POLLOUT }, 1, (int)below(2));
		return;
	default:
		arg.cancel.id = PICK(ids);
		wild_call(KWS_IOCTL_CANCEL, &arg, sizeof(arg.cancel));
		call(KWS_IOCTL_INFO - 1 + below(8), one_in(2) ? NULL : wild + WILD_SIZE - 2);
	}
}

static void *make_calls(void *seed)
{
	random_state = *(uint64_t *)seed;
	for (int i = 0; i < CALLS_PER_ROUND; i++)
		make_a_call();
	at_work--;
	return NULL;
}

static void meddle(void)
{
	static const char *const limits[] = {
		PARAMETERS "max_user_handles", PARAMETERS "max_user_entries",
		PARAMETERS "max_user_bytes", PARAMETERS "max_total_entries",
		PARAMETERS "max_total_bytes",
	};
	static const int protections[] = { PROT_NONE, PROT_READ, PROT_READ | PROT_WRITE };
	uint8_t *pages = wild + MIB + PAGE * below(2 * MIB / PAGE);

	switch (below(24)) {
	case 0:
		return set_limit(PICK(limits), one_in(2) ? below(5) : 1U << below(24));
	case 1:
		return write_text(PARAMETERS "operations", one_in(3) ? "nop,test-gate" : "*");
	case 2:
		write_text(TEST_OPS "open", "1");
		write_text(TEST_OPS "registered", "0");
		return write_text(TEST_OPS "registered", "1");
	case 3 ... 4:
		return restore_settings();
	case 5 ... 7:
		return write_text(TEST_OPS "open", one_in(3) ? "0" : "1");
	case 8 ... 10:
		if (ftruncate(changing_file, (off_t)some_length()) ||
		    pwrite(changing_file, data, below(PAGE), 0) < 0)
			die("changing a file", errno);
		return;
	case 11 ... 13:
		if (mmap(pages, PAGE * below(32) + PAGE, PICK(protections),
			 MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != pages)
			die("changing a mapping", errno);
		return;
	default:
		/* This also ends the waits that damage has made endless. */
		pthread_kill(PICK(threads), SIGALRM);
	}
}

/* A wild batch can be all but endless, so after a pause this cancels whatever is left. */
static void drain(void)
{
	struct kws_wait report;
	int64_t start = now();
	int err;

	while ((err = kws_wait_batch(dev, 0, SECOND / 10, &report)) != -ESRCH) {
		if (!err)
			take_report(&report);
		for (uint32_t id = 1; err && id < MAX_ID; id++)
			give_up(id);
		if (now() - start > PATIENCE)
			die("a batch is never reported", err);
	}
	for (int i = 0; i < SLOTS; i++) {
		if (slots[i].taken)
			die("a batch was lost from slot", i);
	}
}

static void run_round(void)
{
	uint64_t seeds[THREADS];
	int64_t start = now();

	random_state = round_seed;
	if (mprotect(wild, WILD_SIZE, PROT_READ | PROT_WRITE))
		die("restoring the mappings", errno);
	list_ops();
	at_work = THREADS;
	for (int i = 0; i < THREADS; i++) {
		seeds[i] = random64();
		if (pthread_create(&threads[i], NULL, make_calls, &seeds[i]))
			die("starting thread", i);
	}
	while (at_work) {
		meddle();
		usleep(below(8000));
		if (now() - start > 10 * PATIENCE)
			die("threads are stuck", at_work);
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);

	open_gate();
	/* Closing with work in flight is the other way to end. */
	if (one_in(2))
		drain();
	close(dev);
	dev = kws_open();
	restore_settings();
	assert_eventually(all_is_released());
	for (int i = 0; i < SLOTS; i++)
		slots[i].taken = false;
}

static void prepare(void)
{
	int ends[2];

	set_up_rig(NULL);
	send_signals(0, 0);
	wild = mmap(NULL, 2 * MOAT_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
		    -1, 0);
	assert_true(wild != MAP_FAILED && !pipe(ends));
	wild += MOAT_SIZE;
	stable_file = data_file("/tmp", DATA_SIZE);
	changing_file = data_file("/disk", PAGE);
	memcpy(descriptors, (int[]){
		stable_file, changing_file, reopen(changing_file, O_RDONLY | O_DIRECT),
		reopen(changing_file, O_WRONLY), reopen(changing_file, O_PATH), ends[0], dev,
		open("/tmp", O_RDONLY), open("/proc/version", O_RDONLY), -1,
	}, sizeof(descriptors));
}

int main(int argc, char **argv)
{
	unsigned long rounds = 0;
	int64_t end;
	long pins;

	if (argc != 3) {
		printf("usage: ioctl_fuzz SECONDS SEED\n");
		return 2;
	}
	/* Outside a test, a failed assertion would otherwise exit without a word. */
	setenv("CMOCKA_TEST_ABORT", "1", 1);
	prepare();
	pins = pins_held();
	round_seed = strtoull(argv[2], NULL, 0) * 1000000;
	end = now() + strtol(argv[1], NULL, 0) * SECOND;
	do {
		run_round();
		round_seed++;
	} while (++rounds < 2 || now() < end);
	write_text(TEST_OPS "open", "0");

	if (pins_held() != pins)
		die("pins are left", pins_held() - pins);
	if (!verified)
		die("no answer was verified in rounds", (long)rounds);
	printf("fuzz: %lu rounds, %lu calls, %lu answers verified\nfuzz:", rounds, calls, verified);
	for (int err = 1; err < (int)ARRAY_SIZE(outcomes); err++) {
		if (outcomes[err])
			printf(" %s %lu", strerrorname_np(err) ?: "?", outcomes[err]);
	}
	printf("\n");
	return 0;
}
