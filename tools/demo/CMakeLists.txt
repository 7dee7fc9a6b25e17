find_library(XNNPACK_LIBRARY XNNPACK)
find_path(XNNPACK_INCLUDE_DIR xnnpack.h)
find_path(PTHREADPOOL_INCLUDE_DIR pthreadpool.h)
ringtrace_needs("the demo" LIBRARIES cli11 simdjson
  FOUND XNNPACK_LIBRARY libxnnpack-dev PTHREADPOOL_INCLUDE_DIR libpthreadpool-dev)

# XNNPACK has no releases, and its interface changes.
if(NOT RINGTRACE_XNNPACK_FITS)
  file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/empty_main.cc" "int main() {}\n")
  try_compile(RINGTRACE_XNNPACK_FITS "${CMAKE_CURRENT_BINARY_DIR}/xnnpack_check"
    SOURCES "${CMAKE_CURRENT_SOURCE_DIR}/kernels.cc"
      "${CMAKE_CURRENT_BINARY_DIR}/empty_main.cc"
    CMAKE_FLAGS
      "-DINCLUDE_DIRECTORIES=${PROJECT_SOURCE_DIR};${XNNPACK_INCLUDE_DIR};${PTHREADPOOL_INCLUDE_DIR}"
    LINK_LIBRARIES "${XNNPACK_LIBRARY}" Threads::Threads
    OUTPUT_VARIABLE output)
  file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/xnnpack_check.log" "${output}")
endif()
ringtrace_needs("the demo" FOUND RINGTRACE_XNNPACK_FITS
  "an XNNPACK that it can use, as in Debian 12 or 13: see ${CMAKE_CURRENT_BINARY_DIR}/xnnpack_check.log")

# The parts that know nothing of ringtrace.
add_library(demo_parts STATIC
  flags.cc kernels.cc mobilenet.cc report.cc stages.cc while_loop.cc)
target_include_directories(demo_parts PUBLIC "${PROJECT_SOURCE_DIR}")
target_include_directories(demo_parts SYSTEM PUBLIC
  "${XNNPACK_INCLUDE_DIR}" "${PTHREADPOOL_INCLUDE_DIR}")
target_link_libraries(demo_parts
  PUBLIC Threads::Threads "${XNNPACK_LIBRARY}"
  PRIVATE CLI11::CLI11 simdjson::simdjson)
# Optimizing CLI11 takes long and gains nothing.
set_source_files_properties(flags.cc PROPERTIES COMPILE_OPTIONS -O0)
# The calls that both XNNPACKs have are deprecated in the newer.
set_source_files_properties(kernels.cc PROPERTIES
  COMPILE_OPTIONS -Wno-deprecated-declarations)

set(instrumented
  main.cc profiled_allocator.cc profiled_model.cc profiled_pipeline.cc)
add_executable(ringtrace_demo ${instrumented})
target_link_libraries(ringtrace_demo PRIVATE demo_parts ringtrace::ringtrace)

# The same sources with the profiler compiled out.
add_executable(ringtrace_demo_off ${instrumented})
target_link_libraries(ringtrace_demo_off PRIVATE demo_parts ringtrace::off)

# In a cross build, this goes through the emulator.
add_custom_target(run_small_demo
  COMMAND ringtrace_demo --size 32 --runs 3 --warmup 1
    --output "${PROJECT_BINARY_DIR}/demo"
  USES_TERMINAL VERBATIM)
