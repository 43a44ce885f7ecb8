# SPDX-License-Identifier: GPL-2.0
# Reads the output of guest/run-cases. Shows each case and its failures, and
# appends "PASSED FAILED SKIPPED" to the file named by "counts".
# A case also fails if it stops early, miscounts or checks nothing.

function fail(why) {
	failed++
	bad++
	print "  FAIL " name ": " why
	fflush()
}

/^case / { name = $2; open = 1; results = bad = showing = 0; plan = -1; next }
/^ok .*# SKIP/ { skipped++; results++; showing = 0; next }
/^ok / { passed++; results++; showing = 0; next }
/^not ok / { results++; showing = 1; sub(/^not ok [0-9]* - /, ""); fail($0); next }
/^1\.\.[0-9]+$/ { plan = substr($0, 4) + 0; next }
/^end [0-9]+ [0-9]+$/ {
	if (!bad && (plan != results || !results || $2))
		fail("stopped early, or checked nothing (status " $2 ")")
	printf "  %-4s %s: %d checks in %d s\n", bad ? "FAIL" : "ok", name, results, $3
	fflush()
	open = 0
	next
}
showing || !/^#/ { print "       " $0 }

END {
	if (open)
		fail("never ended")
	print passed + 0, failed + 0, skipped + 0 >> counts
}
