ringtrace_needs("the readers" LIBRARIES simdjson zlib)

ringtrace_folder(reading TOOL
  USES capture compat
  SOURCES
    decimal.cc decimal.h formats.h importer.cc importer.h importer_shapes.cc
    input.cc input.h input_text.cc input_text.h read_options.h reader.cc
    reader.h run_classes.cc run_classes.h
    capture/black_box.cc capture/black_box.h capture/black_box_files.cc
    capture/black_box_files.h capture/capture.cc capture/decoder.cc
    capture/decoder.h capture/entries.cc capture/entries.h
    chrome/event_list.cc chrome/event_list.h chrome/file.h
    chrome/import.cc chrome/import.h chrome/json.cc chrome/json_fields.cc
    chrome/json_fields.h chrome/json_splitter.cc chrome/json_splitter.h
    chrome/one.cc chrome/onnxruntime.cc chrome/own.cc chrome/pairs.cc
    chrome/parser.cc chrome/parts.cc chrome/parts.h chrome/pool_nodes.cc
    chrome/pool_nodes.h chrome/pytorch.cc chrome/repeats.cc chrome/repeats.h
    chrome/runtime_args.cc chrome/runtime_args.h chrome/tensorflow.cc
    mediapipe/mediapipe.cc mediapipe/wire.h tflite/benchmark.cc
    tflite/tables.cc tflite/tables.h)
target_link_libraries(ringtrace_reading PRIVATE simdjson::simdjson ZLIB::ZLIB)

add_library(ringtrace_readers STATIC $<TARGET_OBJECTS:ringtrace_reading>)
target_link_libraries(ringtrace_readers
  INTERFACE ringtrace_internal simdjson::simdjson ZLIB::ZLIB)
