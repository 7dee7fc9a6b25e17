ringtrace_folder(flush HOT
  USES record system model
  SOURCES
    flusher.cc flusher.h listeners.cc listeners.h pace.h sweeper.cc sweeper.h
    watcher.cc watcher.h)
