KWS(1)

; SPDX-License-Identifier: MIT

# NAME

kws - use and inspect the kernel's work-stealing executor

# SYNOPSIS

*kws* _COMMAND_ [_OPTION_]... [_ARGUMENT_]...

# DESCRIPTION

*sum*, *verity*, *compress*, *decompress* and *batch* have the kernel's workers
process files. They need access to */dev/kws*, as does *info*: see *kws*(4).
*topo*, *stats* and *top* read sysfs, and need no privilege. *trace* and *bench*
need root. *modprobe kws_ops* loads all the modules that any command but *bench*
needs.

Each command has *--help*, with examples. *kws --version* prints the version.

# KWS SUM

*kws sum* [_OPTION_]... [_FILE_]...

Prints checksums. The output and exit status are those of *sha256sum*(1): a
digest, two spaces and the name. If the name has a backslash, newline or
carriage return, these are written \\\\, \\n and \\r, and the line starts with a
backslash. The digests are those of *sha256sum*, *rhash --crc32c* and
*xxhsum -H1*. No file, or *-*, means standard input.

Workers share the files, and results come in the order given. CRC32C also splits
a single file; SHA-256 and XXH64 cannot. Pipes, devices and most of /proc are
streamed one at a time, in constant memory.

*-a*, *--algorithm*=_NAME_
	*sha256* (the default), *crc32c* or *xxh64*. With *--check*, the algorithms
	to accept, with commas between them.

*--tag*
	Print "SHA256 (NAME) = DIGEST".

*-z*, *--zero*
	End each line with a NUL, and escape nothing.

*-b*, *--binary*; *-t*, *--text*
	Put \* or a space before the name. Files are read alike.

*-r*, *--files-from*, *--files0-from*, *--json*
	See NAMING FILES and JSON.

*-c*, *--check*
	Each _FILE_ is a list of checksums. For each entry, print "NAME: OK",
	"NAME: FAILED" or "NAME: FAILED open or read". Names are relative to the
	working folder.

These go with *--check*:

*--quiet*
	Print nothing for a file that is OK.

*--status*
	Print no verdicts, bad lines or summary. A list that needs *-a* still says so.

*-w*, *--warn*
	Print all verdicts and bad lines, which is the default.

*--strict*
	Fail if the list has a bad line.

*--ignore-missing*
	Pass over files that do not exist.

A list may have plain lines, and tagged lines, also in OpenSSL's form
"SHA2-256(NAME)= DIGEST". The tags are SHA256, CRC32C and XXH64. Digests may be
in either case. A plain line has two spaces, a space and \*, or only one space
or tab between digest and name. As in *sha256sum*, the first plain line decides
for its list. If it has only one, later names may start with a space or \*;
otherwise a line with only one is a bad line.

The tag or the digest's length gives a line's algorithm. Any but SHA-256 makes
it a bad line, unless *-a* names it: CRC32C and XXH64 are easy to forge. Each
bad line is reported by number, and the others are still checked. A list fails
if no file in it was checked. For a signed list, pipe the output of
*gpg --decrypt* in, and give *--strict*.

# KWS VERITY

*kws verity* [_OPTION_]... _FILE_...

Prints fs-verity file digests, as *fsverity digest* does: "sha256:DIGEST NAME".
Even one file is split across workers, and its file system need not support
fs-verity.

*--hash-alg*=_NAME_
	*sha256* (the default) or *sha512*.

*--block-size*=_N_
	A power of two from 64 (128 for SHA-512) to 2,097,152. The default is 4096.

*--salt*=_HEX_
	Up to 32 bytes.

*--compact*
	Print only the digests.

*-r*, *--files-from*, *--files0-from*, *--json*
	See NAMING FILES and JSON.

Unlike *fsverity digest* 1.5, it goes on after a bad file, takes *-* for
standard input, and digests what a pipe holds instead of treating it as empty.
It has no *--for-builtin-sig*, *--out-merkle-tree* or *--out-descriptor*.

# KWS COMPRESS, KWS DECOMPRESS

*kws compress* [_OPTION_]... [_FILE_]...++
*kws decompress* [_OPTION_]... [_FILE_]...

Write and read standard .lz4 and .zst files. With no file, or with *-*, they
read standard input and write standard output. Files are taken one after
another, and a bad one does not stop the rest. *decompress* knows a format by
its contents, and names the output by dropping .zst, .zstd or .lz4, or by
turning .tzst or .tlz4 into .tar. compression.md, in the manual, says which
frames are written and read, and how output files appear.

*compress* begins a .zst file of several frames with an empty frame and ends it
with a skippable one, so that *decompress* can tell if it has been cut between
two frames. To standard output, *decompress* writes every complete block before
it reports a fault, and while its input pauses.

*-o*, *--output*=_OUT_
	Write to _OUT_; for one file only.

*-c*, *--stdout*
	Write to standard output.

*-f*, *--force*
	Overwrite a file, and let a terminal carry compressed data.

*--rm*; *-k*, *--keep*
	Remove the input, or keep it, which is the default.

*-v*, *--verbose*
	Tell the sizes, and which frames the kernel did not decode and why.

*-q*, *--quiet*
	Show no progress on a terminal.

Only for *compress*:

*-a*, *--algorithm*=_NAME_
	*lz4* or *zstd*. By default as the suffix of _OUT_ says, or else *zstd*.

*-1* to *-9*, *--level*=_N_
	zstd's level, by default 3; lz4 has only level 1. A level ends its word:
	*-c9*, not *-9c*.

*--chunk*=_SIZE_
	*64K*, *256K*, *1M* (the default for lz4) or *4M* (for zstd).

Only for *decompress*:

*-t*, *--test*
	Check the file and write nothing.

*--memory*=_SIZE_, *--long*[=_N_]
	The largest zstd window to accept: 128 MiB by default, and 2 GiB at most.

# KWS BATCH

*kws batch* [*-f*|*--force*] [*--json*] _MANIFEST_

Runs any operations, those of other modules too; *kws info* lists them. Each
line of the manifest is _OPERATION_ [_KEY_=_VALUE_]... _FILE_.

; sh
```
kws batch - <<'END'
# FILE is the rest of the line, so it seldom needs quotes.
sha256    holiday photos.tar
crc32c    offset=512 length=4096 disk.img
fsverity  params=u32:2,u32:1024 app.apk
zstd-compress params=u32:9 output="my notes.zst" notes
END
```

*offset*, *length*
	The bytes of _FILE_ to take, in decimal or as 0x and hex. A range stops at
	the file's end.

*output*
	A file for the result, or *-* for standard output (not with *--json*). It
	gets the input's owner and read and write permissions, appears whole or not
	at all, and replaces another only with *-f*.

*params*
	The operation's parameter block, up to 4,096 bytes, as fields between
	commas. A field is hex bytes, or *u8:*_N_, *u16:*_N_, *u32:*_N_ or *u64:*_N_
	in the machine's byte order. Nothing is padded, and fields left off the end
	are zero.

The built-in operations' blocks are in <linux/kws.h> and <linux/kws_codec.h>.
Above, *fsverity* gets SHA-512 and blocks of 1,024 bytes, and *zstd-compress*
gets level 9. A line is one entry for the device, so a codec takes one chunk
here; *kws compress* handles whole files.

_FILE_ or a value may be in single quotes, which are literal, or in double
quotes, with the escapes \\\\, \\", \\n, \\r, \\t and \\xHH. A # comment may
follow a _FILE_ that is in quotes. As _FILE_, *-* is standard input.

A line without *output* prints "OPERATION (FILE) = HEX", which for checksums of
whole files is what *kws sum -c* reads, given their algorithms with *-a*. Lines
run in parallel and print in order. One that reads an earlier line's output
waits for it, and fails if that was not written. A bad line is reported by
number, and the rest still run.

# KWS INFO

*kws info* [*--json*]

Shows the loaded modules, the pools, the operations on offer, and the device's
limits beside what this user and all users now hold. If the device cannot be
opened, it shows the rest, says why, and exits with 1.

# KWS TOPO

*kws topo* [*--json*]

Shows where each worker steals, nearest first. On 16 CPUs in two nodes, it
begins:

; text
```
pool default: CPUs 0-15, topology policy
CPU  NODE  STATE   VICTIMS
  0     0  online  smt 1; llc 2-3; node 4-7; remote 8-15 (20)
  1     0  online  smt 0; llc 2-3; node 4-7; remote 8-15 (20)
```

A tier is the nearest thing that two CPUs share: a core (*smt*), a *cluster*,
the last-level cache (*llc*), a NUMA *node*, or nothing (*remote*, with the NUMA
distance in brackets). The order is shown even for a pool whose policy is
*random*, and so ignores it. A CPU that has left the pool, by hotplug or with a
new mask, is shown as offline. It stays among the victims, because it may have
left work behind.

# KWS STATS

*kws stats* [*--json*|*--prometheus*]

Shows a block like this for each pool, and a last line with the totals:

; text
```
pool default: 1456722 tasks, 93 steals
CPU   TASKS  STEALS  FAILED  LEAPFROGS  SLEEPS  FROM
  0  736235      51      34         18      15  1:51
  1  720487      42      45         35      13  0:42
steals by tier: cpu 0, smt 0, cluster 0, llc 93, node 0, remote 0
ID STARTED BACKLOG RUN SLEEP THREADS CPU/s OLDEST/ms WHY QUEUE
 0      12       0   0     0       0 0.094         - -   default
```

Counts start when a pool is made and go when it is destroyed. They are read one
by one, so on a busy pool they need not add up exactly.

*TASKS*
	Jobs, tasks and frames run.

*STEALS*
	Those taken from another worker. The tier *cpu* is between threads of one
	CPU.

*FAILED*
	Looks at another CPU's work that found nothing.

*LEAPFROGS*
	Steals made while waiting in a join.

*SLEEPS*
	Times that the worker slept.

*FROM*
	This worker's steals by victim, as CPU:STEALS.

Each queue has its runs *STARTED*, its *BACKLOG*, its CPU time in seconds, and
the columns and lines that *kws top* has for its jobs.

*--prometheus* prints the text exposition format. The names of queues appear in
labels as a terminal would show them. The metrics, with their labels:

; text
```
kws_pool_spares                                          pool
kws_worker_{online,depth}                                pool, cpu
kws_worker_{busy_seconds,tasks,sleeps}_total             pool, cpu
kws_worker_{failed_steals,leapfrogs}_total               pool, cpu
kws_worker_steals_total                                  pool, cpu, tier
kws_queue_{high_priority,max_active,backlog}             pool, queue, id
kws_queue_{submitted,started,waits,wait_seconds}_total   pool, queue, id
kws_queue_{running,sleeping,threads,cpu_seconds_total}   pool, queue, id
kws_queue_oldest_wait_seconds                            the same, why
```

# KWS TOP

*kws top* [_OPTION_]...

Shows what the workers and the queues are doing now.

Each CPU of a pool has its *BUSY* share of the time, or *off*; the *DEPTH* of
its inboxes and deques; its tasks a second; and its steals a second in each tier.
The row *all* is the pool's sum, with BUSY averaged. If the rows do not fit,
they become cells of "CPU: BUSY DEPTH", and then an idle pool shows only its
sum.

Each queue has its priority, its *LIMIT* (max_active), its runs submitted and
started a second, its *BACKLOG*, and the mean *WAIT* of the runs that started
since the last update.

A third table has the queues that are busy or waiting: the jobs in progress that
*RUN* and that *SLEEP*, the *THREADS* that work on them, and their share of one
*CPU*; how long the *OLDEST* job of the backlog has waited, and *WHY*. Indented
lines name the functions in progress, with a thread of each, and after 0.1 s the
function that waits. The figures of a row are read one after another, so under
load they need not add up. The reasons are:

; text
```
max_active     the queue is at its limit of jobs in progress
previous_run   the same job's previous run has not ended
queue_threads  the queue has all the threads that it may have
pool_threads   the pool has all the threads that it may have
new_thread     a thread is being made, which takes memory
cpu            its CPU is busy with other work
frozen         the queue is frozen for suspend
```

*-d*, *--delay*=_SECONDS_
	The time between updates, from 0.01. The default is 1.

*-n*, *--count*=_N_
	Stop after so many updates.

*-s*, *--sort*
	Put the busiest workers and queues first.

*-b*, *--batch*
	Print plain text, with numbers in full and waits in microseconds. This is
	implied unless standard input and output are both a terminal.

The arrows, *j*, *k*, PgUp, PgDn, Home and End scroll, and Tab moves to the
next table. *c* switches between cells and rows, *s* sorts, *+* and *-* double
and halve the delay, Space pauses, *h* shows the keys, and *q* quits.

# KWS TRACE

*kws trace* [_OPTION_]... [*--* _COMMAND_ [_ARGUMENT_]...]

Records the tracepoints while _COMMAND_ runs, or until interrupted, and writes a
timeline in the Chrome JSON format, which Perfetto opens. It mounts tracefs if
need be, and uses an instance of its own.

Each pool appears as a process, with a track for each worker and one for
submissions. A slice is a sleep, or is named after the body that ran; its
argument *cut* says that its real end is not in the trace. An arrow leads from
victim to thief for each steal, and its *count* says how many jobs or tasks went
together. No kernel address is written: where kallsyms hides them, bodies are
numbered. Lost events are reported, and marked on a track of their own.

*-o*, *--output*=_FILE_
	By default kws-trace.json. With *-*, the trace goes to standard output and
	the command's output to standard error.

*-d*, *--duration*=_SECONDS_
	Stop recording after so long. The command runs on, and is waited for.

*-b*, *--buffer*=_KIB_
	The kernel's buffer for each CPU, from 8 to 1048576. By default the CPUs
	share 128 MiB, with 1 to 16 MiB each.

SIGINT, SIGTERM, SIGHUP and SIGQUIT end the trace in order, and reach the
command. A second one, over a second later, ends it at once. After SIGKILL, the
next run removes the instance. The exit status is the command's: 128 plus its
signal if one ended it, and 126 or 127 if it could not be run. A trace fails if
kws is unloaded meanwhile.

# KWS BENCH

*kws bench* [_WORKLOAD_ [_OPTION_]...]

Times kws beside serial code and workqueues, and fails if an engine gives a
wrong result. It needs the kws_bench module. *--help* lists the workloads and
their own options, and benchmarks.md, in the manual, describes them.

The workload *neighbours* measures no speed. It shows how long an empty job
waits while another client of the pool misbehaves: in each of eight ways, or in
the one that *--kind* names.

*--engine*=_NAME_
	Run only this engine. Repeat it or use commas for several. Without a
	workload, those that lack it are passed over.

*--rounds*=_N_
	Timed rounds, from 1 to 1000. The default is 5; 3 if the warm-up took 3 s,
	and 1 if it took 10 s. *neighbours* has no warm-up, and one round by default.

*--policy*=_NAME_
	Use a private pool whose policy is *topology* or *random*. Otherwise the
	default pool works, and *kws stats* shows it.

*--json*
	Print one object a line, for each workload and engine.

# NAMING FILES

*-r*, *--recursive*
	Take every regular file below each folder that is named, or below . if
	nothing is. It goes depth first, and through each folder in the byte order
	of its names. It follows a symbolic link only if that is named itself, and
	leaves out the file that standard output goes to.

*--files-from*=_LIST_
	Take a name from each line of _LIST_, after the arguments; *-* is standard
	input. A line that looks blank or like a comment is a name if such a file
	exists.

*--files0-from*=_LIST_
	Likewise, but a NUL ends each name and no other byte is special.

There is no limit on the number of files, and one free descriptor beside the
device's and the list's is enough. Memory does not grow with their number,
except that *-r* holds the names in the folders that it is inside.

# TEXT FILES

Checksum lists, lists of names and manifests are read alike.

- Lines end with LF, CR LF or CR, or with nothing if they are the last. In a
  checksum list that has LFs, a lone CR is part of a name.
- A byte order mark may come first: of UTF-8, or of UTF-16 in either order,
  which *iconv*(3) converts to UTF-8.
- Lines that are blank, or start with # or ;, are skipped.
- White space after a name is dropped in a manifest, and is part of the name in
  a checksum list. In a list of names, it is dropped if only the name without it
  exists.

A NUL byte, or a line of more than 16,640 bytes, ends the file with an error. If
a listed file is missing and its name has a likely flaw, such as another
encoding, the message says so.

# PROGRESS

After a second of work, *sum*, *verity* and *batch* show the files and bytes
done and the rate on standard error, if that is a terminal and the command is in
the foreground. The line is erased at the end. TERM=dumb turns it off. If the
user is at the device's limits, they say so once and wait.

# JSON

Later versions may add keys. *sum*, *verity* and *batch* print one object a
line, for each file or manifest line. One that failed has *error* in place of
its results, and a manifest line that cannot be run has only that and *line*.

; text
```
sum, verity  {name, algorithm, size, digest}
sum -c       {name, algorithm, size, digest, expected,
              status: "ok", "different" or "unreadable"}
batch        {line, operation, name, size, result_size,
              and result (in hex) or output}
```

Bytes of a *name* or *output* that are not UTF-8 become U+FFFD, and *name_hex*
or *output_hex* then has the exact bytes.

*info*, *topo* and *stats* print one object. The default pool comes first, and
*cpus* is always an array of numbers.

; text
```
POOL      name, cpus, policy, spares
COUNTERS  tasks, steals, failed_steals, leapfrogs, sleeps,
          steals_by_tier: {cpu, smt, cluster, llc, node, remote}

topo   {pools: [{POOL, workers: [{cpu, online, node,
           victims: [{tier, distance, cpus}]}]}]}
stats  {COUNTERS, pools: [{POOL, COUNTERS, nice, spin_us,
           workers: [{cpu, online, COUNTERS, busy_ns, depth,
              stolen_from: [{cpu, steals}]}],
           queues: [{id, name, priority, max_active, submitted,
              started, backlog, waits, wait_ns, running, sleeping,
              threads, cpu_ns, oldest: {why, wait_ms, function},
              in_progress: [{state, pid, function}]}]}]}
info   {version, modules: [NAME], pools: [{POOL}],
        device: {path, workers, LIMITS, operations: [{name,
           params_size, max_input, max_output}]}}
```

*oldest* is null if no job waits, and *device* if it cannot be opened. Its limits have the names of the fields
of struct kws_info.

# DIAGNOSTICS

A message on standard error names the file and the cause, and the other files
are still done. In messages, and in any output to a terminal, control characters
and bytes that are not UTF-8 are shown as \\n, \\r, \\t or \\xHH. *kws sum -c*
reads these escapes back.

# EXIT STATUS

*0*
	All went well.

*1*
	Something failed, which includes writing the output.

*2*
	A bad command line. *kws sum* gives 1 for this too, as *sha256sum* does.

# EXAMPLES

; sh
```
kws sum -r src >SHA256SUMS && kws sum -c --quiet SHA256SUMS
kws top -b -n 1 -d 0.1
kws stats --prometheus >kws.prom
```

# SEE ALSO

*libkws*(3), *kws*(4), and the manual in the docs folder of the source.
