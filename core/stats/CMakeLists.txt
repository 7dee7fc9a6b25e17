ringtrace_folder(stats
  USES model
  SOURCES
    analysis.cc analysis.h by_slot.h deadlines.cc deadlines.h detail_stats.cc detail_stats.h
    envelope.cc envelope.h exec_time.cc exec_time.h held_runs.cc held_runs.h histogram.cc
    histogram.h statistics.cc statistics.h summary.cc summary.h use_stats.cc use_stats.h
    costs/breakdown.cc costs/breakdown.h costs/op_groups.cc costs/op_groups.h costs/roof.cc
    costs/roof.h
    memory/account.h memory/ledger.cc memory/ledger.h memory/summary.h
    memory/tracker.cc memory/tracker.h
    packets/device_clock.h packets/figures.cc
    packets/figures.h packets/profiler_config.cc packets/profiler_config.h
    packets/recent_map.h packets/rows.cc packets/rows.h packets/timeline.cc
    packets/timeline.h packets/trace_builder.cc packets/trace_builder.h
    packets/tracker.cc packets/tracker.h
    runs/frames.cc runs/frames.h runs/history.cc runs/history.h runs/interference.cc
    runs/interference.h runs/kept_run.h runs/open_runs.cc runs/open_runs.h
    runs/recent_spans.cc runs/recent_spans.h runs/run_log.cc runs/run_log.h
    runs/run_profile.cc runs/run_profile.h runs/slow_runs.cc runs/slow_runs.h)
