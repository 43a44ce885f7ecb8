/* SPDX-License-Identifier: GPL-2.0 */
/* Private: hooks for the torture test. They are nothing unless kws is built with KWS_CHAOS=y. */
#ifndef KWS_CHAOS_H
#define KWS_CHAOS_H

#include <linux/types.h>

enum kws_flaw {
	KWS_FLAW_NONE,
	KWS_FLAW_SKIPPED_RECHECK,
	KWS_FLAW_MISSING_CAS,
	KWS_FLAW_LOST_WAKEUP,
	KWS_FLAW_EARLY_COMPLETION,
};

#ifdef KWS_CHAOS

extern enum kws_flaw __kws_flaw;
void __kws_dawdle(u32 *site);

/* Another CPU could get in between the steps before and after this: sometimes, wait for it. */
#define kws_racy() ({ static u32 __site; __kws_dawdle(&__site); })

#else

#define kws_racy() do {} while (0)
#define __kws_flaw KWS_FLAW_NONE

#endif

/* Is this flaw switched on, to prove that the torture test finds it? */
#define kws_flawed(name) (__kws_flaw == KWS_FLAW_##name)

#endif
