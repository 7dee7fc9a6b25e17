ringtrace_folder(text
  USES stats
  SOURCES
    caveats.cc caveats.h escape.cc escape.h faults.h numbers.cc numbers.h
    op_text.cc op_text.h titles.cc titles.h)
