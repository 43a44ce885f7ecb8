/* SPDX-License-Identifier: MIT */
/* Knowing the graph formats that are not edge lists, so that none is read as one. */
#ifndef KWS_CLI_GRAPH_FOREIGN_H
#define KWS_CLI_GRAPH_FOREIGN_H

#include "../common/lines.h"

/* Start from all zeros. */
struct foreign {
	bool begun; /* a line has been seen that is no comment */
	const char *format; /* the one that such a first line showed */
	/* While the lines so far fit METIS. */
	struct metis {
		uint64_t vertices, edges; /* as declared; no edges if it does not fit */
		uint64_t leading; /* numbers before a row's first neighbour */
		bool weighted; /* a weight follows each neighbour */
		uint64_t rows, neighbours;
		uint64_t balance; /* 0 if every edge has its reverse */
	} metis;
};

/* Takes each line. Returns false once no further line can change foreign_verdict(). */
bool foreign_watch(struct foreign *foreign, const char *text);
/* Why the file is not to be read as an edge list, or NULL. */
const char *foreign_verdict(const struct foreign *foreign);

#endif
