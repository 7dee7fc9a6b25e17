ringtrace_folder(timeline
  USES text file
  SOURCES
    chrome.cc lanes.cc lanes.h parted_file.cc parted_file.h perfetto.cc
    perfetto_fields.h tie_order.cc tie_order.h timeline.h)
