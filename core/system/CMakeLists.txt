ringtrace_folder(system
  USES layout
  SOURCES
    board.cc board.h cores.cc cores.h guarded_fd.cc guarded_fd.h problems.cc
    problems.h kernel_ring.cc kernel_ring.h own_descriptors.cc own_descriptors.h
    process_usage.cc process_usage.h process_watch.cc process_watch.h sysfs.cc sysfs.h)
