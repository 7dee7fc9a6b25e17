// Every option, in one row:
//
//   RINGTRACE_INTERNAL_OPTION(kind, field, NAME, default, rule, help)
//
// `field` is its name in ringtrace::Options, and RINGTRACE_<NAME> that of its
// environment variable. In Options, a Text or a List is a std::string, and a
// Number a std::optional<int64_t>. New rows go at the end.
//
// There is no include guard: each user of the table says what a row expands to.

#ifdef RINGTRACE_INTERNAL_OPTION

// %p is the process id.
RINGTRACE_INTERNAL_OPTION(Text, output, OUTPUT, "", AnyText(),
                          "the path of the outputs, less their endings")
// A comma list; by default "chrome,markdown,snpe".
RINGTRACE_INTERNAL_OPTION(List, formats, FORMATS, DefaultFormats(),
                          FormatList(), "the outputs to write")
// "auto" takes samples, and the kernel's records where it is safe to ask for
// them. "kernel" always asks, and "sampled" never. "edge" samples every span.
RINGTRACE_INTERNAL_OPTION(Text, usage, USAGE, "auto",
                          OneOf("auto, kernel, sampled, edge, off"),
                          "how page faults and switches are found")
RINGTRACE_INTERNAL_OPTION(Text, overflow, OVERFLOW, "drop",
                          OneOf("drop, block"),
                          "what a thread does when its ring is full")
// "auto" is the cycle counter, where it can be trusted.
RINGTRACE_INTERNAL_OPTION(Text, clock, CLOCK, "auto", OneOf("auto, os"),
                          "the clock that events are stamped with")
RINGTRACE_INTERNAL_OPTION(Number, ring_kb, RING_KB, 2048, Between(1, 1 << 20),
                          "the size of each thread's ring")
RINGTRACE_INTERNAL_OPTION(
    Number, warmup, WARMUP, 0, Between(0, 1'000'000'000),
    "first runs of each session to leave out of the statistics")
RINGTRACE_INTERNAL_OPTION(Number, table_runs, TABLE_RUNS, 5, Between(0, 10'000),
                          "how many first and slowest runs get a table")
RINGTRACE_INTERNAL_OPTION(Number, part_mb, PART_MB, 256, Between(1, 1'000'000),
                          "the size of a part of the timeline")
RINGTRACE_INTERNAL_OPTION(Number, max_parts, MAX_PARTS, 4,
                          Between(2, 1'000'000),
                          "how many parts of the timeline to keep")
RINGTRACE_INTERNAL_OPTION(
    Number, refresh_s, REFRESH_S, 10, Between(0, 1'000'000),
    "seconds between rewrites of the reports, or 0 for none")
// Fields of MediaPipe's ProfilerConfig, as "trace_log_count: 4 ...".
RINGTRACE_INTERNAL_OPTION(Text, mediapipe, MEDIAPIPE, "", ProfilerConfigText(),
                          "how packets are traced")
// Counts the outermost runs of each subgraph.
RINGTRACE_INTERNAL_OPTION(Number, one_run_in, ONE_RUN_IN, 1,
                          Between(1, 1'000'000),
                          "of how many runs one is recorded")
// These three are for the format "flight".
RINGTRACE_INTERNAL_OPTION(Number, flight_mb, FLIGHT_MB, 8, Between(1, 1024),
                          "the memory of the flight recorder")
RINGTRACE_INTERNAL_OPTION(
    Number, flight_limit_us, FLIGHT_LIMIT_US, 0, Between(0, 1'000'000'000'000),
    "the latency above which it writes a timeline, or 0 for none")
RINGTRACE_INTERNAL_OPTION(Number, flight_max_dumps, FLIGHT_MAX_DUMPS, 10,
                          Between(1, 1'000'000),
                          "how many timelines it writes at most")
// It should be on tmpfs.
RINGTRACE_INTERNAL_OPTION(Text, blackbox, BLACKBOX, "", AnyText(),
                          "a folder in which the latest events survive a crash")
// A list such as "0-3,6". By default, those that the process started with.
RINGTRACE_INTERNAL_OPTION(Text, flusher_cores, FLUSHER_CORES, "", CoreList(),
                          "the cores that ringtrace's own threads run on")
// With "model", sessions of one name share their warm-ups.
RINGTRACE_INTERNAL_OPTION(Text, warmup_by, WARMUP_BY, "session",
                          OneOf("session, model"),
                          "whose first runs are warm-ups")
// As in "frame=33ms,face=10ms". A name is that of a scope or a session.
RINGTRACE_INTERNAL_OPTION(Text, deadlines, DEADLINES, "", DeadlineList(),
                          "how long scopes and runs may take")

#undef RINGTRACE_INTERNAL_OPTION
#endif
