# What is written is checked by reading it back.
if(NOT TARGET ringtrace_readers)
  message(STATUS "Leaving out the tests of the writers: the readers are missing")
  return()
endif()

add_executable(dying_host live/dying_host.cc)
target_link_libraries(dying_host PRIVATE ringtrace::ringtrace Threads::Threads)

ringtrace_add_test(writers_test SOURCES ../tools/readers/fuzz.cc
  LIBRARIES ringtrace_readers PROGRAMS dying_host)
