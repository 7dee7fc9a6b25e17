ringtrace_folder(compat
  USES text file
  SOURCES
    exec_time.cc exec_time_api.cc exec_time_file.cc exec_time_file.h
    exec_time_parser.cc mediapipe.cc mediapipe_encoder.cc mediapipe_encoder.h
    mediapipe_fields.h nntrainer.cc one.cc)
