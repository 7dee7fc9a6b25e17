# Makes the Markdown table of what the benchmarks printed. The targets are here.
# A row whose figure was not measured is left out.

BEGIN {
  FS = "\t"
  peer_count = split("queue mutex lttng", peer, " ")
  peer_name["queue"] = "moodycamel queue"
  peer_name["mutex"] = "mutex and strings"
  peer_name["lttng"] = "LTTng-UST"
}

$1 == "about" { about = about "- " $2 "\n"; next }
$1 == "note" { notes = notes "\n" $2 "\n"; next }
$1 == "instructions" { add_instructions($2, $3, $4, $5); next }
$1 == "truth" { add_truth(); next }
$1 == "read" {
  reads = reads line("`ringtrace report` on " $3 " million spans, `" $2 "`",
    sprintf("%.2f s, %.0f MiB; %.1f bytes a span", $5, $6 / 1024, $4 / $3 / 1e6))
  next
}
{
  value[$1] = $2 + 0
  if (NF == 4) { low[$1] = $3 + 0; high[$1] = $4 + 0 }
}

function add_instructions(name, edges, idle, recording) {
  recording_counts = join(recording_counts, name " " recording)
  if (name ~ /^Begin \+ End/) return  # Calls, not macros.
  idle_counts = join(idle_counts, name " " idle / edges)
  if (idle / edges > most_idle) most_idle = idle / edges
}

function off_by(reported, truth) { return 100 * (reported / truth - 1) }

# A figure below 0 is unknown. A session without faults is held against those of
# its neighbour, which comes before it.
function add_truth(    good, between, on_core, faults, delegated) {
  good = off_by($5, $6) ^ 2 < 1 && ($12 < 0 || $7 / $5 < 0.03)
  # A delegate reports its ops afterwards, when it is too late for a sample.
  delegated = $4 == "sampled" && $2 ~ /real models/
  between = $12 < 0 ? "no ops" : sprintf("%.2f%%", 100 * $7 / $5)
  on_core = $8 < 0 ? "unknown" : sprintf("%.1f", $8 / 1000)
  if ($8 >= 0) good = good && off_by($8, $9) ^ 2 < 9
  faults = sprintf("%.0f / %.0f", $10, $11)
  if ($4 == "sampled" && $3 == "pooled") {
    faults = faults ", the workers' apart"
  } else if ($11 > 1000) {
    good = good && off_by($10, $11) ^ 2 < 1
    neighbour_faults = $11
  } else {
    good = good && $10 - $11 < neighbour_faults / 200
  }
  truths = truths sprintf("| %s | %s | %s | %.1f / %.1f | %s | %s / %.1f | %s | %s | %s |\n",
    $2, $3, $4, $5 / 1000, $6 / 1000, between, on_core, $9 / 1000, faults,
    $12 < 0 ? "" : $12 + 0 " of " $13, met(good && $12 != 0) (delegated ? ": no sample covers a delegate's ops" : ""))
}

function kernel_cost(what, key) {
  ratio(sprintf("%s (%.2f µs), with the kernel's records", what, value[key "/ns"] / 1000),
    key, "", "", " ×")
}

function join(list, item) { return list == "" ? item : list ", " item }

function line(what, figure, target, verdict, others) {
  return "| " what " | " figure " | " target " | " verdict " | " others " |\n"
}

function met(good) { return good ? "met" : "MISSED" }

function judge(key, limit,    unsure) {
  if (limit == "") return ""
  unsure = (key in low) && low[key] <= limit && high[key] > limit
  return met(value[key] <= limit) (unsure ? ", within noise" : "")
}

function interval(key, format) {
  return key in low ? sprintf(" (" format " to " format ")", low[key], high[key]) : ""
}

function peers(before, after,    i, key, list) {
  for (i = 1; i <= peer_count; ++i) {
    key = before peer[i] after
    if (!(key in value)) continue
    list = join(list, sprintf(value[key] < 10 ? "%s %.2f" : "%s %.0f",
      peer_name[peer[i]], value[key]))
  }
  return list
}

function ratio(what, key, limit, others, unit) {
  if (!(key in value)) return
  if (unit == "") unit = " × floor"
  rows = rows line(what, sprintf("%.2f", value[key]) unit interval(key, "%.2f"),
    limit == "" ? "" : limit unit, judge(key, limit == "" ? "" : limit + 0), others)
}

function spans(what, name, limit, with_peers,    n) {
  for (n = 1; n <= 2; ++n) {
    ratio(what ", " n (n == 1 ? " thread" : " threads"), "mean/" name "/" n,
      limit, with_peers ? peers("mean/", "/" n) : "")
  }
}

function slowdown(what, key, limit,    control) {
  if (!(key in value)) return
  control = key "/control"
  rows = rows line(what, sprintf("%.2f%% slower%s; A/A control %.2f%%%s",
    value[key], interval(key, "%.2f"), value[control], interval(control, "%.2f")),
    limit ? "under " limit "%" : "", limit ? judge(key, limit) : "")
}

function memory(what, threads, limit,    few, many) {
  if (!(("memory/" threads "/100") in value)) return
  few = value["memory/" threads "/10"]
  many = value["memory/" threads "/100"]
  rows = rows line("Peak memory, " what ", 10 and 100 million spans",
    sprintf("%.1f and %.1f MiB", few, many), limit ? limit " MiB" : "",
    limit ? met(few <= limit && many <= limit) : "")
}

END {
  spans("`RINGTRACE_SCOPE`", "scope", "1.08", 1)
  spans("`RINGTRACE_OP`", "op", "1.08")
  spans("`RINGTRACE_STEP`", "step", "0.56")
  spans("An op by `Begin` and `End`", "token", "1.20")
  spans("The same from C", "c_token", "1.35")
  spans("`RINGTRACE_ALLOC` and `RINGTRACE_FREE`", "alloc")
  spans("`RINGTRACE_PACKET`", "packet")
  ratio("p99.9 of a scope", "tail/scope", 2.5, peers("tail/"), " × the floor's")
  ratio("p99.9 of an op", "tail/op", 2.5, "", " × the floor's")
  if (idle_counts != "") {
    rows = rows line("Instructions per macro edge, not recording", idle_counts,
      4, met(most_idle <= 4))
    rows = rows line("Instructions per use, recording", recording_counts)
  }
  what = "Lossless wall time per op, "
  ratio(what "`capture`", "lossless/capture", 1.2)
  ratio(what "`snpe`", "lossless/snpe", 2)
  ratio(what "`perfetto`", "lossless/perfetto", 5)
  ratio(what "the default three", "lossless/chrome,markdown,snpe", 5)
  memory("1 thread", 1, 16)
  memory("8 threads", 8)
  if ("memory/1/2/graph" in value) {
    megabytes = value["memory/1/2/graph"] * 1.048576
    rows = rows line("Peak memory for a graph of 50,000 ops",
      sprintf("%.0f MB", megabytes), "60 MB", met(megabytes <= 60))
  }
  slowdown(sprintf("MobileNetV2 (%.0f ms), on against compiled out",
    value["model/ms"]), "model", 1)
  slowdown("Face detection in TensorFlow Lite, against no profiler", "face/xnnpack", 1)
  slowdown("The same without XNNPACK", "face/builtin", 2)
  slowdown("Hand landmarks in TensorFlow Lite, against no profiler", "hand/xnnpack", 1)
  slowdown("The same without XNNPACK", "hand/builtin", 2)
  slowdown("Silero VAD under `record`, ONNX Runtime 1.24", "record/silero_1.24", 5)
  slowdown("The same, 1.26", "record/silero_1.26", 5)
  slowdown("The same, with `--detail all`", "record/silero_all")
  slowdown("The same with ONNX Runtime's own profiler, and no ringtrace", "record/silero_own")
  slowdown("A tiny llama on two threads under `record`", "record/llama", 5)
  slowdown("The same, with `--detail all`", "record/llama_all")
  if ("record/start" in value) {
    rows = rows line("Starting and ending under `record`, once",
      sprintf("%.0f ms", value["record/once/more_ms"]))
    added_ms = value["record/start/more_ms"] / 100
    rows = rows line("The preload, in a process without a runtime",
      sprintf("%.2f ms", added_ms), "under 1 ms", met(added_ms < 1))
  }
  kernel_cost("A page fault", "fault")
  kernel_cost("A context switch", "switch")
  what = sprintf("500 ops of %.2f µs by `RINGTRACE_STEP`, ", value["tiny/op_ns"] / 1000)
  slowdown(what "200 runs", "tiny/burst", 8)
  slowdown(what "4,000 runs in block mode", "tiny/lasting", 8)
  slowdown(what "4,000 runs in block mode, `capture`", "tiny/capture", 8)
  if ("idle/percent" in value) {
    rows = rows line("The flusher beside an idle host",
      sprintf("%.3f%% of a core, %d page faults", value["idle/percent"], value["idle/faults"]),
      "under 0.1%, and none", met(value["idle/percent"] < 0.1 && value["idle/faults"] == 0))
  }

  printf "%s- Floor: %.1f ns, for two reads of the clock\n", about, value["floor"]
  print "- In brackets: the 95% confidence interval of the median of the rounds\n"
  printf "%s", line("What", "Figure", "Target", "Verdict", "Peers")
  printf "|---|---|---|---|---|\n%s%s", rows, reads
  if (truths != "") {
    print "\nReported / true. The targets: runs within 1%, under 3% between ops, time on core within"
    print "3%, faults within 1% or 0.5% of the neighbour's, and every op covered.\n"
    printf "| Case | Session | Source | Runs, ms | Between ops | On core, ms | Faults |"
    printf " Least covered op | Verdict |\n|---|---|---|---|---|---|---|---|---|\n%s", truths
  }
  printf "%s", notes
}
