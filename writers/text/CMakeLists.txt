ringtrace_folder(text
  USES stats
  SOURCES
    answer_tables.cc answer_tables.h answers.cc answers.h caveats.cc caveats.h cell.cc cell.h
    columns.cc columns.h escape.cc escape.h faults.h fit.cc fit.h message.h numbers.cc
    numbers.h op_text.cc op_text.h run_tables.h table.cc table.h table_views.cc table_views.h
    titles.cc titles.h)
