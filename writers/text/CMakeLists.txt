ringtrace_folder(text
  USES stats
  SOURCES
    caveats.cc caveats.h cell.cc cell.h columns.cc columns.h escape.cc escape.h
    faults.h message.h numbers.cc numbers.h op_text.cc op_text.h run_tables.h table.cc
    table.h table_views.cc table_views.h titles.cc titles.h)
