if(NOT TARGET ringtrace_readers)
  return()
endif()
ringtrace_add_test(readers_test SOURCES fuzz.cc
  LIBRARIES ringtrace_readers ZLIB::ZLIB)

# As fuzz.sh configures it.
if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
  add_executable(readers_fuzzer fuzz.cc)
  target_link_libraries(readers_fuzzer PRIVATE ringtrace_readers test_base)
  target_link_options(readers_fuzzer PRIVATE -fsanitize=fuzzer)
endif()
