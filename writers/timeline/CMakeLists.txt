ringtrace_folder(timeline
  USES text file
  SOURCES
    chrome.cc lanes.cc lanes.h parted_file.cc parted_file.h perfetto.cc
    perfetto_fields.h
    perfetto_packets.h put_text.h tie_order.cc tie_order.h timeline.h)
