ringtrace_folder(system
  USES layout
  SOURCES
    board.cc board.h cores.cc cores.h guarded_fd.cc guarded_fd.h problems.cc
    problems.h process_watch.cc process_watch.h sysfs.cc sysfs.h)
