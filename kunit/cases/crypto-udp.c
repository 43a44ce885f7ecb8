// SPDX-License-Identifier: MIT
/*
 * crypto-udp FROM TO ADDRESS COUNT [BYTES]
 *
 * Sends COUNT numbered datagrams from the network namespace FROM to ADDRESS in the namespace TO,
 * and fails unless each arrives whole and in its turn. Without BYTES their lengths vary, so that
 * a short one would overtake. Prints the nanoseconds that it took.
 */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#define MAX_BYTES 1400
#define BATCH 64L
/* Unread datagrams. The receiver's buffer and the kernel's queues hold more, so none may drop. */
#define WINDOW (4 * BATCH)
#define PATIENCE_SECONDS 120

static unsigned char buffers[BATCH][MAX_BYTES + 1];
static struct mmsghdr messages[BATCH];
static struct iovec vectors[BATCH];
static long fixed_bytes;

static long parse(const char *text, long least, long most)
{
	char *end;
	long value = strtol(text, &end, 10);

	if (end == text || *end || value < least || value > most)
		errx(2, "not a number from %ld to %ld: %s", least, most, text);
	return value;
}

static int socket_in(const char *namespace)
{
	int fd = open(namespace, O_RDONLY | O_CLOEXEC), room = 8 << 20;
	struct timeval patience = { .tv_sec = PATIENCE_SECONDS };

	if (fd < 0 || setns(fd, CLONE_NEWNET))
		err(2, "%s", namespace);
	close(fd);
	fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &room, sizeof(room)) ||
	    setsockopt(fd, SOL_SOCKET, SO_SNDBUFFORCE, &room, sizeof(room)) ||
	    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)))
		err(2, "socket");
	return fd;
}

/* Return: its length. */
static size_t make_datagram(unsigned char *data, long serial)
{
	size_t bytes = fixed_bytes ?: (long)sizeof(serial) + serial * 7919 % (MAX_BYTES - 7);

	memset(data, (int)(serial % 251), bytes);
	memcpy(data, &serial, sizeof(serial));
	return bytes;
}

static void set_message(int i, size_t bytes)
{
	vectors[i] = (struct iovec){ buffers[i], bytes };
	messages[i].msg_hdr = (struct msghdr){ .msg_iov = &vectors[i], .msg_iovlen = 1 };
}

static long send_some(int fd, long next, long count)
{
	int i;

	for (i = 0; i < BATCH && next + i < count; i++)
		set_message(i, make_datagram(buffers[i], next + i));
	i = sendmmsg(fd, messages, i, 0);
	if (i < 0)
		err(1, "sending datagram %ld", next);
	return i;
}

static long receive_some(int fd, long next, long sent)
{
	unsigned char expected[MAX_BYTES];
	int count;

	for (count = 0; count < BATCH && next + count < sent; count++)
		set_message(count, sizeof(buffers[count]));
	count = recvmmsg(fd, messages, count, 0, NULL);
	if (count < 0)
		err(1, "waiting for datagram %ld", next);
	for (int i = 0; i < count; i++) {
		size_t bytes = make_datagram(expected, next + i);
		long serial;

		memcpy(&serial, buffers[i], sizeof(serial));
		if (serial != next + i)
			errx(1, "datagram %ld came in the place of %ld", serial, next + i);
		if (messages[i].msg_len != bytes || memcmp(buffers[i], expected, bytes) != 0)
			errx(1, "datagram %ld has changed", serial);
	}
	return count;
}

/* The stack has queues on each CPU, so it reorders a sender that moves, whatever the cipher. */
static void stay_on_this_cpu(void)
{
	cpu_set_t here;

	CPU_ZERO(&here);
	CPU_SET(sched_getcpu(), &here);
	if (sched_setaffinity(0, sizeof(here), &here))
		err(2, "sched_setaffinity");
}

static long long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

int main(int argc, char **argv)
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = htons(4000) };
	long count, sent = 0, received = 0;
	int sender, receiver;
	long long begin;

	if (argc < 5 || argc > 6 || inet_pton(AF_INET, argv[3], &address.sin_addr) != 1)
		errx(2, "usage: crypto-udp FROM TO ADDRESS COUNT [BYTES]");
	count = parse(argv[4], 1, 100000000);
	if (argc == 6)
		fixed_bytes = parse(argv[5], sizeof(long), MAX_BYTES);
	sender = socket_in(argv[1]);
	receiver = socket_in(argv[2]);
	if (bind(receiver, (struct sockaddr *)&address, sizeof(address)) ||
	    connect(sender, (struct sockaddr *)&address, sizeof(address)))
		err(2, "%s", argv[3]);

	stay_on_this_cpu();
	begin = now_ns();
	while (received < count) {
		if (sent < count && sent - received + BATCH <= WINDOW)
			sent += send_some(sender, sent, count);
		else
			received += receive_some(receiver, received, sent);
	}
	printf("%lld\n", now_ns() - begin);
	return 0;
}
