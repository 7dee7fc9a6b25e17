# The benchmarks. run.sh builds this folder as a project of its own, against
# the installed library. The main tree builds it too, for the warnings.

if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  cmake_minimum_required(VERSION 3.18)
  project(ringtrace_bench LANGUAGES CXX)
  find_package(ringtrace CONFIG REQUIRED)
  find_package(Threads REQUIRED)
  set(standalone ON)
elseif(RINGTRACE_SANITIZE OR (CMAKE_CROSSCOMPILING AND NOT RINGTRACE_SELF_CONTAINED))
  message(STATUS "Leaving out the benchmarks: their times would mean nothing")
  return()
else()
  set(standalone OFF)
endif()

get_filename_component(root "${CMAKE_CURRENT_SOURCE_DIR}" DIRECTORY)
include_directories("${root}")

add_library(bench_common STATIC bursts.cc common.cc)
target_link_libraries(bench_common PUBLIC ringtrace::off Threads::Threads)

function(add_benchmark name)
  add_executable(bench_${name} ${ARGN})
  target_link_libraries(bench_${name} PRIVATE bench_common ringtrace::ringtrace)
endfunction()

if(standalone)
  load_cache("${root}/build-release" READ_WITH_PREFIX "" RINGTRACE_SYSTEM_INCLUDES)
endif()
add_benchmark(span_cost span_cost.cc peers/in_process.cc)
target_include_directories(bench_span_cost SYSTEM PRIVATE ${RINGTRACE_SYSTEM_INCLUDES})
add_benchmark(whole_cost whole_cost.cc)
add_benchmark(soak soak.cc)
add_benchmark(in_flight in_flight.cc)
add_benchmark(kernel_cost kernel_cost.cc)
add_benchmark(job_cost job_cost.cc)

find_library(XNNPACK_LIBRARY XNNPACK)
find_path(XNNPACK_INCLUDE_DIR xnnpack.h)
find_path(PTHREADPOOL_INCLUDE_DIR pthreadpool.h)
if(standalone AND XNNPACK_LIBRARY AND PTHREADPOOL_INCLUDE_DIR)
  add_library(demo_parts STATIC
    "${root}/tools/demo/kernels.cc" "${root}/tools/demo/mobilenet.cc")
  target_include_directories(demo_parts SYSTEM PRIVATE
    "${XNNPACK_INCLUDE_DIR}" "${PTHREADPOOL_INCLUDE_DIR}")
  target_compile_features(demo_parts PRIVATE cxx_std_17)
  target_link_libraries(demo_parts PUBLIC "${XNNPACK_LIBRARY}")
endif()
if(TARGET demo_parts)
  set(executor model_variant.cc "${root}/tools/demo/profiled_model.cc")
  add_library(bench_model_off OBJECT ${executor})
  # Under another name, so that one program can hold both.
  target_compile_definitions(bench_model_off PRIVATE ProfiledModel=BareModel)
  target_link_libraries(bench_model_off PRIVATE ringtrace::off)
  add_benchmark(model_cost model_cost.cc ${executor})
  target_link_libraries(bench_model_cost PRIVATE bench_model_off demo_parts)
endif()

find_library(LTTNG_UST_LIBRARY lttng-ust)
# Its macros have had their present names since 2.13, which added this library.
find_library(LTTNG_UST_COMMON_LIBRARY lttng-ust-common)
if(LTTNG_UST_LIBRARY AND LTTNG_UST_COMMON_LIBRARY)
  add_executable(bench_lttng peers/lttng.cc)
  target_link_libraries(bench_lttng PRIVATE bench_common
    "${LTTNG_UST_LIBRARY}" "${LTTNG_UST_COMMON_LIBRARY}" ${CMAKE_DL_LIBS})
endif()

# These need the command or a runtime, which only the main tree has.
if(NOT standalone)
  if(TARGET ringtrace_cli)
    add_benchmark(truth truth.cc)
    target_link_libraries(bench_truth PRIVATE simdjson::simdjson)
    add_executable(bench_diff_accuracy diff_accuracy.cc)
    target_link_libraries(bench_diff_accuracy PRIVATE ringtrace_diff ringtrace_readers)
  endif()
  if(TARGET bench_truth AND TARGET tflite_model)
    add_benchmark(real_cost real_cost.cc)
    foreach(program bench_truth bench_real_cost)
      target_link_libraries(${program} PRIVATE tflite_model)
      target_compile_definitions(${program} PRIVATE
        "MODELS=\"${RINGTRACE_RUNTIMES}/models\"")
    endforeach()
  endif()
  if(RINGTRACE_SELF_CONTAINED)
    set(folder libexec/ringtrace)
    set(programs bench_span_cost bench_whole_cost bench_soak bench_kernel_cost bench_truth)
    set_target_properties(${programs} PROPERTIES
      INSTALL_RPATH "$ORIGIN/../../${CMAKE_INSTALL_LIBDIR}" BUILD_WITH_INSTALL_RPATH ON)
    install(TARGETS ${programs} DESTINATION ${folder})
    install(FILES parts.sh table.awk DESTINATION ${folder})
    install(PROGRAMS packaged.sh TYPE BIN RENAME ringtrace-bench)
  endif()
  return()
endif()

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND CMAKE_SIZEOF_VOID_P EQUAL 8)
  add_benchmark(instructions
    "${root}/tests/instructions/counts.cc"
    "${root}/tests/instructions/stepper.cc")
endif()
