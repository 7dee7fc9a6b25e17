ringtrace_folder(model
  USES layout
  SOURCES
    assembler.cc assembler.h assembler_points.cc builtin_counters.cc
    builtin_counters.h catalog.cc catalog.h coverage.cc coverage.h directory.cc
    directory.h events.h finished_runs.cc finished_runs.h merger.h nesting.cc
    nesting.h op_series.h open_spans.cc open_spans.h packet_event.cc
    packet_event.h pairer.cc pairer.h record_sink.h run_table.cc run_table.h
    sink.h span_player.cc span_player.h timebase.cc timebase.h trace.cc trace.h)
