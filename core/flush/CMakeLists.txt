ringtrace_folder(flush HOT
  USES record system model
  SOURCES
    backlog.cc backlog.h own_cores.cc own_cores.h
    flusher.cc flusher.h listeners.cc listeners.h pace.h sweeper.cc sweeper.h
    watcher.cc watcher.h)
