if(NOT TARGET ringtrace_readers)
  return()
endif()
ringtrace_add_test(readers_test SOURCES mediapipe_fuzzer.cc
  LIBRARIES ringtrace_readers ZLIB::ZLIB)

if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
  add_executable(mediapipe_fuzzer mediapipe_fuzzer.cc)
  target_link_libraries(mediapipe_fuzzer PRIVATE ringtrace_readers test_base)
  target_link_options(mediapipe_fuzzer PRIVATE -fsanitize=fuzzer)
endif()
