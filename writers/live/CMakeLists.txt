ringtrace_folder(live
  USES timeline report capture compat
  SOURCES
    black_box.cc black_box.h flight_recorder.cc flight_recorder.h job.cc job.h
    outputs.cc outputs.h pipeline.cc pipeline.h snapshot.cc snapshot.h start.cc
    start.h)
