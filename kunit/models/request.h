/* SPDX-License-Identifier: GPL-2.0 */
/* What a model's thread can ask of the memory. Both Promela and C read this. */

#define OP_LOAD		1
#define OP_AWAIT	2	/* a loop of loads, until one returns the value */
#define OP_AWAIT_NOT	3	/* the same, until one returns any other */
#define OP_STORE	4
#define OP_EARLY	5	/* a store, ahead of its place in the program */
#define OP_CAS		6
#define OP_XCHG		7
#define OP_ADD		8
#define OP_LOCK		9
#define OP_UNLOCK	10
#define OP_MB		11
#define OP_RMB		12
#define OP_WMB		13
#define OP_REST		14	/* wait until nothing else can happen, and every store has landed */
#define OP_EXIT		15

#define RELAXED		0
#define DEPENDENT	1	/* on the loads before it, by its address or by a branch */
#define ACQUIRE		2
#define RELEASE		3
#define FULL		4

/*
 * Or this into an operation to promise that the thread's next load from any other
 * place comes after a full barrier. It only lets old writes be forgotten sooner.
 */
#define THEN_MB		16

/* As the value of an OP_MB: thread 0 runs one too, wherever it has got to. */
#define INTERRUPT	1

/* Values are bytes, and wrap. */
#define REQUEST(op, order, place, value, old) \
	((op) << 25 | (order) << 22 | (place) << 16 | ((value) & 255) << 8 | ((old) & 255))
