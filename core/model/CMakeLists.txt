ringtrace_folder(model
  USES layout
  SOURCES
    assembler.cc assembler.h assembler_points.cc builtin_counters.cc
    builtin_counters.h catalog.cc catalog.h coverage.cc coverage.h directory.cc
    directory.h events.h finished_runs.cc finished_runs.h merger.h nesting.cc
    nesting.h op_series.h open_spans.cc open_spans.h packet_event.cc
    packet_event.h pairer.cc pairer.h printed.h recent_events.cc recent_events.h
    record_sink.h run_table.cc run_table.h samples.cc samples.h sink.h
    span_player.cc span_player.h span_series.h thread_tracker.cc
    thread_tracker.h timebase.cc timebase.h trace.cc trace.h)
