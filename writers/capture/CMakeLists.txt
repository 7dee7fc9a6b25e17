ringtrace_folder(capture
  USES text file
  SOURCES
    black_box_format.h capture.cc encoder.cc encoder.h format.cc format.h
    idle.cc idle.h)
