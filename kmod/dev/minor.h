/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KWS_DEV_MINOR_H
#define KWS_DEV_MINOR_H

/* Only a fixed number can load a module when it is opened. 243 to 254 are for local use. */
#define KWS_DEV_MINOR 246

#endif
