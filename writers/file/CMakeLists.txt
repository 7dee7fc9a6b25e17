ringtrace_folder(file
  USES writers
  SOURCES
    output_file.cc output_file.h output_set.cc output_set.h rewritten_file.cc
    rewritten_file.h)
